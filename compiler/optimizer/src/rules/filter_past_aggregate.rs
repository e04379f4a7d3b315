//! Tests a condition on the keys before an aggregation, so that unwanted groups take no state.

use flinkc_plan::{Plan, Relation};

use super::{as_filter, inline, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, aggregate) = as_filter(plan)?;
    let Relation::Aggregate { keys, .. } = &aggregate.relation else { return None };
    push_conjuncts(condition, aggregate, |conjunct| {
        conjunct.columns().last().filter(|&&last| last < keys.len()).and_then(|_| inline(conjunct, keys))
    })
}
