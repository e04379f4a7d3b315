//! Removes the keys of a sort that decide nothing, and then a sort without keys.
//!
//! A subquery's `ORDER BY` without a limit never becomes a part of the plan.

use flinkc_plan::logical::{Sort, SortKey};
use flinkc_plan::{Plan, Relation};

use crate::properties::is_unique;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let Relation::Sort(sort) = &plan.relation else { return None };
    let mut order: Vec<SortKey> = Vec::new();
    for key in &sort.order {
        if !key.expr.is_literal() && order.iter().all(|earlier| earlier.expr != key.expr) {
            order.push(key.clone());
        }
    }
    if is_unique(&plan.inputs[0], &[]) {
        order.clear();
    }
    if order.is_empty() && sort.offset == 0 && sort.limit.is_none() {
        return Some(plan.inputs[0].clone());
    }
    (order != sort.order).then(|| plan.replace(Relation::Sort(Sort { order, ..*sort }), plan.inputs.clone()))
}
