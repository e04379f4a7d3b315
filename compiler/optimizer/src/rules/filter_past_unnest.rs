//! Tests a condition on a row once, and not for each element of its collection.

use flinkc_plan::{Plan, Relation};

use super::{as_filter, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, unnest) = as_filter(plan).filter(|(_, input)| matches!(input.relation, Relation::Unnest(_)))?;
    push_conjuncts(condition, unnest, |conjunct| {
        let reads_row = conjunct.columns().iter().all(|&column| column < unnest.inputs[0].columns.len());
        // It may fail on a row that has no elements, and so never came to be tested.
        (reads_row && !conjunct.can_fail()).then(|| conjunct.clone())
    })
}
