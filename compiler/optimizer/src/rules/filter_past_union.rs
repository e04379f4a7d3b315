//! Filters each input of a union.

use flinkc_plan::{Plan, Relation};

use super::{as_filter, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, union) = as_filter(plan).filter(|(_, input)| input.relation == Relation::Union)?;
    push_conjuncts(condition, union, |conjunct| Some(conjunct.clone()))
}
