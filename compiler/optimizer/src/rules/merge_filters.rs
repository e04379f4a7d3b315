//! Merges a filter into the filter below it, whose condition is still tested first.

use flinkc_plan::{Expr, Plan};

use super::as_filter;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let (outer, input) = as_filter(plan)?;
    let (inner, input) = as_filter(input)?;
    Some(input.filter(Expr::and([inner.conjuncts(), outer.conjuncts()].concat())))
}
