//! Tests the parts of a join's condition that concern one input on that input, before its rows take state.
//!
//! An input whose rows are kept even without a match takes none.

use flinkc_plan::logical::Side;
use flinkc_plan::{Expr, Plan, Relation};

use crate::condition::side_of;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let Relation::Join(join) = &plan.relation else { return None };
    let (mut pushed, mut kept) = ([Vec::new(), Vec::new()], Vec::new());
    let takes_filter = |side: &Side| !join.kind.keeps_unmatched(*side);
    for (earlier, conjunct) in join.condition.conjuncts().into_iter().enumerate() {
        let place = match conjunct.is_literal() {
            true => Side::BOTH.into_iter().find(takes_filter).map(|side| (side, conjunct.clone())),
            false => side_of(&conjunct, plan.inputs[0].columns.len()).filter(|(side, _)| takes_filter(side)),
        };
        // What can fail goes only where all the conjuncts before it have gone.
        match place.filter(|&(side, _)| pushed[side as usize].len() == earlier || !conjunct.can_fail()) {
            Some((side, below)) => pushed[side as usize].push(below),
            None => kept.push(conjunct),
        }
    }
    if pushed.iter().all(Vec::is_empty) {
        return None;
    }
    let inputs = plan.inputs.iter().zip(pushed).map(|(input, conjuncts)| input.filter(Expr::and(conjuncts)));
    Some(plan.replace(Relation::Join(join.with_condition(Expr::and(kept))), inputs.collect()))
}
