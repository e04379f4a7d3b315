//! Makes a filter above an inner temporal join a part of its condition, which is tested after the version is chosen.

use flinkc_plan::logical::{JoinKind, TemporalJoin, Timed};
use flinkc_plan::{Expr, Plan, Relation};

use super::{as_filter, split};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (filter, input) = as_filter(plan)?;
    let Relation::Timed(Timed::Join(TemporalJoin { join, times })) = &input.relation else { return None };
    let (pushed, kept) = split(filter, |conjunct| (join.kind == JoinKind::Inner).then(|| conjunct.clone()))?;
    let join = join.with_condition(Expr::and([join.condition.conjuncts(), pushed.conjuncts()].concat()));
    let temporal = Relation::Timed(Timed::Join(TemporalJoin { join, times: times.clone() }));
    Some(input.replace(temporal, input.inputs.clone()).filter(kept))
}
