//! Splits an aggregation into one over parts of each group, and one that combines the parts.

use std::sync::Arc;

use flinkc_core::{DataType, Kind};

use super::{AggregateCall, AggregateFunction};
use crate::expr::{Arithmetic, Comparison, Failure};
use crate::types::sum_can_overflow;
use crate::{Expr, Op};

/// The calls of an aggregation in two phases, which have the same keys.
#[derive(Debug)]
pub struct TwoPhases {
    /// The calls over the input.
    pub partial: Vec<AggregateCall>,
    /// The calls over the keys and results of the first phase.
    pub combining: Vec<AggregateCall>,
    /// For each original call its value, over the keys and results of the second phase.
    pub results: Vec<Expr>,
    keys: usize,
}

impl TwoPhases {
    /// The phases of an aggregation with so many keys, if each of its calls can be split.
    pub fn of(calls: &[AggregateCall], keys: usize) -> Option<Self> {
        let mut phases = Self { partial: Vec::new(), combining: Vec::new(), results: Vec::new(), keys };
        for call in calls {
            let result = phases.split(call)?;
            phases.results.push(with_type(result, &call.ty));
        }
        Some(phases)
    }

    fn split(&mut self, call: &AggregateCall) -> Option<Expr> {
        use AggregateFunction::*;
        Some(match &call.function {
            _ if call.distinct => return None,
            Count | Sum0 => self.in_both(call, Sum0),
            Min | Max | BoolAnd | BoolOr | AnyValue => self.in_both(call, call.function.clone()),
            Sum => self.sum(call, call.arguments[0].clone()),
            Avg => self.average(call),
            _ => return None,
        })
    }

    fn in_both(&mut self, partial: &AggregateCall, combine: AggregateFunction) -> Expr {
        let part = self.part(partial.clone());
        self.combine(combine, part)
    }

    fn sum(&mut self, call: &AggregateCall, value: Expr) -> Expr {
        let can_overflow = sum_can_overflow(&value.ty.kind);
        let part = self.part(instead_of(call, AggregateFunction::Sum, value));
        let sum = self.combine(AggregateFunction::Sum, part.clone());
        if !can_overflow {
            return sum;
        }
        // A part that overflowed is NULL, and must not pass for one without values.
        let count = self.part(instead_of(call, AggregateFunction::Count, call.arguments[0].clone()));
        let has_values = count.compare(Comparison::Gt, Expr::scalar(Kind::BigInt, 0i64));
        let overflowed = self.combine(AggregateFunction::BoolOr, Expr::and([part.is_null(), has_values]));
        Expr::case(vec![(overflowed, Expr::null(sum.ty.kind.clone()))], sum)
    }

    fn average(&mut self, call: &AggregateCall) -> Expr {
        let value = call.arguments[0].clone();
        let count = self.in_both(&instead_of(call, AggregateFunction::Count, value.clone()), AggregateFunction::Sum0);
        let (value, count, quotient) = match &value.ty.kind {
            Kind::Decimal(..) => (value, count.cast(&Kind::Decimal(19, 0)), call.ty.kind.clone()),
            kind if kind.is_float() => (value.cast(&Kind::Double), count.cast(&Kind::Double), Kind::Double),
            _ => (value.cast(&Kind::BigInt), count, Kind::BigInt),
        };
        let operands = vec![self.sum(call, value), count];
        Expr::call(Op::Arithmetic(Arithmetic::Div), operands, quotient.nullable()).cast(&call.ty.kind)
    }

    fn part(&mut self, call: AggregateCall) -> Expr {
        column_of(&mut self.partial, call, self.keys)
    }

    fn combine(&mut self, function: AggregateFunction, part: Expr) -> Expr {
        column_of(&mut self.combining, AggregateCall::new(function, vec![part]), self.keys)
    }
}

/// Another function over the rows that `call` counts.
fn instead_of(call: &AggregateCall, function: AggregateFunction, value: Expr) -> AggregateCall {
    let counts_rows = function == AggregateFunction::Count && !value.ty.nullable;
    AggregateCall::new(function, if counts_rows { Vec::new() } else { vec![value] }).filtered(call.filter.clone())
}

/// The column of a call's result. The call joins `calls` unless it is among them.
fn column_of(calls: &mut Vec<AggregateCall>, call: AggregateCall, keys: usize) -> Expr {
    let position = calls.iter().position(|other| *other == call).unwrap_or_else(|| {
        calls.push(call);
        calls.len() - 1
    });
    Expr::column(keys + position, calls[position].ty.clone())
}

/// Only an overflow makes a result NULL that one phase gives as NOT NULL.
fn with_type(result: Expr, ty: &DataType) -> Expr {
    if result.ty == *ty {
        return result;
    }
    let op = if ty.nullable { Op::Cast } else { Op::RequireNotNull(Arc::new(overflow(ty))) };
    Expr::call(op, vec![result], ty.clone())
}

/// The error for an aggregate that needs more digits than its type has, which cannot be NULL.
pub fn overflow(ty: &DataType) -> Failure {
    Failure {
        message: format!("the result of an aggregate does not fit {ty}"),
        help: "CAST its argument to DOUBLE, or to a DECIMAL with fewer digits after the point".into(),
    }
}
