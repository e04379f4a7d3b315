//! Tests the parts of an inner join's condition that concern one input on that input, before its rows take state.

use flinkc_plan::logical::{Join, JoinKind};
use flinkc_plan::{Expr, Plan, Relation};

use crate::physical::side_of;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let Relation::Join(join @ Join { kind: JoinKind::Inner, condition, .. }) = &plan.relation else { return None };
    let (mut pushed, mut kept) = ([Vec::new(), Vec::new()], Vec::new());
    for conjunct in condition.conjuncts() {
        match side_of(&conjunct, plan) {
            Some((side, own)) => pushed[side].push(own),
            None => kept.push(conjunct),
        }
    }
    if pushed.iter().all(Vec::is_empty) {
        return None;
    }
    let inputs = plan.inputs.iter().zip(pushed).map(|(input, conjuncts)| input.filter(Expr::and(conjuncts)));
    Some(plan.replace(Relation::Join(join.with_condition(Expr::and(kept))), inputs.collect()))
}
