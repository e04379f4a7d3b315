//! Drops whole partitions before a Top-N or an `OVER` window, which changes nothing in the others.

use flinkc_plan::logical::{Over, Rank};
use flinkc_plan::{Expr, Plan, Relation};

use super::{as_filter, push_conjuncts};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (condition, input) = as_filter(plan)?;
    let (Relation::Over(Over { window, .. }) | Relation::Rank(Rank { window, .. })) = &input.relation else {
        return None;
    };
    push_conjuncts(condition, input, |conjunct| {
        (depends_only_on(conjunct, &window.partition) && !conjunct.can_fail()).then(|| conjunct.clone())
    })
}

fn depends_only_on(expr: &Expr, keys: &[Expr]) -> bool {
    let is_key = |key: &Expr| key.node == expr.node && key.ty.kind == expr.ty.kind;
    keys.iter().any(is_key) || expr.as_column().is_none() && expr.arguments().iter().all(|it| depends_only_on(it, keys))
}
