//! Removes a filter that is always true, and a projection that only copies its input.

use flinkc_plan::logical::is_identity;
use flinkc_plan::{Plan, Relation};

use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let input = plan.inputs.first()?;
    match &plan.relation {
        Relation::Filter(condition) if condition.as_boolean() == Some(true) => Some(input.clone()),
        Relation::Project(exprs) if is_identity(exprs, input.columns.len()) => Some(match input.relation {
            Relation::Scan(..) | Relation::Filter(_) => input.clone(),
            // The names that the user gave are the better ones.
            _ => Plan::new(input.relation.clone(), input.inputs.clone(), plan.columns.clone(), input.span),
        }),
        _ => None,
    }
}
