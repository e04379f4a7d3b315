//! Merges a projection into the projection or aggregation above it, which saves writing its rows.

use flinkc_plan::{Plan, Relation};

use super::inline;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let input =
        plan.inputs.first().filter(|_| matches!(plan.relation, Relation::Project(_) | Relation::Aggregate { .. }))?;
    let Relation::Project(definitions) = &input.relation else { return None };
    let mut inlines_all = true;
    let relation = plan.relation.map_expressions(|expr| {
        let inlined = inline(expr, definitions);
        inlines_all &= inlined.is_some();
        inlined.unwrap_or_else(|| expr.clone())
    });
    inlines_all.then(|| plan.replace(relation, input.inputs.clone()))
}
