//! Takes what all branches of an `OR` test out of it: `(a AND b) OR (a AND c)` is `a AND (b OR c)`.
//!
//! The common part can then be pushed down, or be the key of a join.

use flinkc_plan::expr::Comparison;
use flinkc_plan::{Expr, Op, Plan};

use super::map_condition;
use crate::condition::disjuncts;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    map_condition(plan, |condition| Expr::and(condition.conjuncts().into_iter().flat_map(factor)))
}

fn factor(condition: Expr) -> Vec<Expr> {
    let mut branches: Vec<Vec<Expr>> = disjuncts(&condition).iter().map(Expr::conjuncts).collect();
    let is_common = |part: &&Expr| {
        branches.iter().all(|branch| branch.iter().any(|other| is_same(part, other)))
            && !part.is_volatile()
            && !part.can_fail()
    };
    let mut common: Vec<Expr> = branches[0].iter().filter(is_common).cloned().collect();
    if branches.len() == 1 || common.is_empty() {
        return vec![condition];
    }
    branches.iter_mut().for_each(|branch| branch.retain(|part| !common.iter().any(|other| is_same(part, other))));
    common.push(Expr::or(branches.into_iter().map(Expr::and)));
    common
}

fn is_same(a: &Expr, b: &Expr) -> bool {
    let is_equality = |expr: &Expr| matches!(expr.as_call(), Some((Op::Compare(Comparison::Eq), _)));
    a == b || is_equality(a) && is_equality(b) && a.arguments().iter().eq(b.arguments().iter().rev())
}
