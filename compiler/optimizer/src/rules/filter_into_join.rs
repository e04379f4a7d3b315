//! Makes a filter above an inner join a part of its condition.

use flinkc_plan::logical::{Join, JoinKind};
use flinkc_plan::{Expr, Plan, Relation};

use super::{as_filter, split};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (filter, join) = as_filter(plan)?;
    let Relation::Join(inner @ Join { kind: JoinKind::Inner, condition, .. }) = &join.relation else { return None };
    let (pushed, kept) = split(filter, |conjunct| Some(conjunct.clone()))?;
    let condition = Expr::and([condition.conjuncts(), pushed.conjuncts()].concat());
    Some(join.replace(Relation::Join(inner.with_condition(condition)), join.inputs.clone()).filter(kept))
}
