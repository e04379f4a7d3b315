//! Merges a projection into the projection or aggregation above it, which saves writing its rows.

use flinkc_plan::{Plan, Relation};

use super::inline;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let input =
        plan.inputs.first().filter(|_| matches!(plan.relation, Relation::Project(_) | Relation::Aggregate { .. }))?;
    let Relation::Project(definitions) = &input.relation else { return None };
    // Such a projection is fused into the operator below it, which would otherwise write all of its columns.
    let is_fused = matches!(input.inputs[0].relation, Relation::Filter(_) | Relation::Join(_) | Relation::Unnest(_));
    let only_narrows = definitions.iter().all(|definition| definition.as_column().is_some());
    if is_fused && only_narrows && matches!(plan.relation, Relation::Aggregate { .. }) {
        return None;
    }
    let mut inlines_all = true;
    let relation = plan.relation.map_expressions(|expr| {
        let inlined = inline(expr, definitions);
        inlines_all &= inlined.is_some();
        inlined.unwrap_or_else(|| expr.clone())
    });
    inlines_all.then(|| plan.replace(relation, input.inputs.clone()))
}
