//! Removes a `DISTINCT` over rows that a key already tells apart.

use flinkc_core::Kind;
use flinkc_plan::{Plan, Relation};

use crate::properties::{copied, is_unique, only_inserts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, rewriter: &Rewriter) -> Option<Plan> {
    let Relation::Aggregate { keys, calls } = &plan.relation else { return None };
    let input = &plan.inputs[0];
    // Grouping has a row for no input if it has no keys, and it turns -0.0 into 0.0.
    let only_drops_repeats =
        calls.is_empty() && !keys.is_empty() && !keys.iter().any(|key| key.ty.kind.contains(&Kind::is_float));
    // It also turns an update into a delete and an insert.
    (only_drops_repeats && is_unique(input, &copied(keys)) && (rewriter.settings.batch || only_inserts(input)))
        .then(|| plan.replace(Relation::Project(keys.clone()), vec![input.clone()]))
}
