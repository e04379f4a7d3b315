//! Filters before a sort that keeps all of its rows.

use flinkc_plan::logical::Sort;
use flinkc_plan::{Plan, Relation};

use super::{as_filter, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, sort) = as_filter(plan)?;
    let Relation::Sort(Sort { offset: 0, limit: None, .. }) = sort.relation else { return None };
    push_conjuncts(condition, sort, |conjunct| Some(conjunct.clone()))
}
