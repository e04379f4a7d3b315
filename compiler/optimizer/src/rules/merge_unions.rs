//! Makes one union of a union of unions.

use flinkc_plan::{Plan, Relation};

use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let is_union = |plan: &Plan| plan.relation == Relation::Union;
    let spread = |input: &Plan| if is_union(input) { input.inputs.clone() } else { vec![input.clone()] };
    (is_union(plan) && plan.inputs.iter().any(is_union))
        .then(|| plan.replace(Relation::Union, plan.inputs.iter().flat_map(spread).collect()))
}
