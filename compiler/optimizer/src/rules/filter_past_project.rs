//! Filters before a projection, so that it computes nothing for the rows that go.

use flinkc_plan::{Plan, Relation};

use super::{as_filter, inline, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, project) = as_filter(plan)?;
    let Relation::Project(definitions) = &project.relation else { return None };
    push_conjuncts(condition, project, |conjunct| inline(conjunct, definitions))
}
