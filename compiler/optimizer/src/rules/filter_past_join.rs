//! Filters the input of an outer, semi or anti join that is never padded.

use flinkc_plan::logical::{JoinKind, Side};
use flinkc_plan::{Expr, Plan, Relation};

use super::{as_filter, split};
use crate::condition::side_of;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, join) = as_filter(plan)?;
    let Relation::Join(operator) = &join.relation else { return None };
    let side = match operator.kind {
        JoinKind::Left | JoinKind::Semi | JoinKind::Anti => Side::Left,
        JoinKind::Right => Side::Right,
        JoinKind::Inner | JoinKind::Full => return None,
    };
    let translate = |conjunct: &Expr| {
        let (reads, below) = side_of(conjunct, join.inputs[0].columns.len())?;
        // A semi or anti join may drop the very rows that a conjunct would fail on.
        (reads == side && (operator.kind.pairs() || !below.can_fail())).then_some(below)
    };
    let (pushed, kept) = split(condition, translate)?;
    let mut inputs = join.inputs.clone();
    inputs[side as usize] = inputs[side as usize].filter(pushed);
    Some(join.replace(join.relation.clone(), inputs).filter(kept))
}
