//! The aggregate calls that stand in for subqueries.

use flinkc_core::Kind;

use crate::Expr;
use crate::aggregate::{AggregateCall, AggregateFunction};

impl AggregateCall {
    /// `COUNT`, `MIN` or `MAX` of all rows.
    pub fn new(function: AggregateFunction, arguments: Vec<Expr>) -> Self {
        let is_count = function == AggregateFunction::Count;
        let ty = if is_count { Kind::BigInt.not_null() } else { arguments[0].ty.with_nullable(true) };
        Self { function, arguments, distinct: false, filter: Expr::boolean(true), ty }
    }

    /// The result for an empty group.
    pub fn over_no_rows(&self) -> Expr {
        let is_count = self.function == AggregateFunction::Count;
        if is_count { Expr::scalar(Kind::BigInt, 0i64) } else { Expr::null(self.ty.kind.clone()) }
    }
}
