//! Tests a condition on a row once, and not for each of its windows. Sessions form before a filter, unless that
//! keeps or drops whole partitions.

use flinkc_plan::logical::{Timed, WindowShape};
use flinkc_plan::{Plan, Relation};

use super::{as_filter, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, input) = as_filter(plan)?;
    let Relation::Timed(Timed::Windows(windows)) = &input.relation else { return None };
    let is_free = |column: usize| match &windows.shape {
        WindowShape::Grid(_) => column < input.inputs[0].columns.len(),
        WindowShape::Session(_, partition) => partition.iter().any(|key| key.as_column() == Some(column)),
    };
    push_conjuncts(condition, input, |conjunct| conjunct.columns().into_iter().all(is_free).then(|| conjunct.clone()))
}
