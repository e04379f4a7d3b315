//! The frame of an aggregate with `OVER`.

use flinkc_core::Kind;
use flinkc_plan::logical::{Bound, SortKey};
use flinkc_plan::types::common_kind;
use flinkc_plan::{Diagnostic, Expr, Result};

use super::function::whole_number;
use crate::ast::{self, Frame};
use crate::validate::expr::{Binder, Operand};

impl Binder<'_, '_> {
    /// Its start and end. The key of a `RANGE` is widened to a type that holds both.
    pub(super) fn frame(&mut self, frame: Option<&Frame>, order: &mut [SortKey]) -> Result<[Bound; 2]> {
        let Some(frame) = frame else {
            return Ok([Bound::Unbounded, if order.is_empty() { Bound::Unbounded } else { Bound::Peers }]);
        };
        check_order(frame)?;
        let mut bound = |bound: &ast::Bound| match bound {
            ast::Bound::Preceding(None) | ast::Bound::Following(None) => Ok(Bound::Unbounded),
            ast::Bound::CurrentRow => Ok(if frame.is_range { Bound::Peers } else { Bound::Rows(0) }),
            ast::Bound::Preceding(Some(distance)) | ast::Bound::Following(Some(distance)) => {
                let (distance, is_back) = (self.operand(distance)?, matches!(bound, ast::Bound::Preceding(_)));
                if frame.is_range { self.range_bound(order, distance, is_back) } else { row_bound(&distance, is_back) }
            }
        };
        let mut bounds = [bound(&frame.start)?, bound(&frame.end)?];
        let values =
            bounds.iter_mut().filter_map(|bound| if let Bound::Value(value) = bound { Some(value) } else { None });
        let alike: Vec<&mut Expr> = values.chain(order.first_mut().map(|key| &mut key.expr)).collect();
        let kind = alike.iter().try_fold(Kind::Null, |kind, value| common_kind(&kind, &value.ty.kind));
        let kind =
            kind.ok_or_else(|| Diagnostic::new(frame.span, "the ends of this frame are not of the sort key's type"))?;
        alike.into_iter().for_each(|value| *value = value.clone().cast(&kind));
        Ok(bounds)
    }

    fn range_bound(&mut self, order: &[SortKey], distance: Operand, is_back: bool) -> Result<Bound> {
        let span = distance.span;
        let [key] = order else {
            return Err(Diagnostic::new(span, "a RANGE with a distance needs exactly one ORDER BY key")
                .help("count rows instead, with ROWS"));
        };
        let kind = &key.expr.ty.kind;
        let is_time = kind.is_timestamp() || matches!(kind, Kind::Date | Kind::Time(_));
        if !(kind.is_numeric() && distance.kind().is_numeric() || is_time && distance.kind().is_interval()) {
            return Err(Diagnostic::new(span, format!("this is no distance between two values of type {kind}"))
                .help("a number measures numbers, an INTERVAL measures times, and ROWS counts rows"));
        }
        let is_negative = |value: flinkc_core::Value<'_>| {
            if value.ty.kind.is_float() { value.float() < 0.0 } else { value.integer() < 0 }
        };
        if distance.expr.as_value().is_none_or(is_negative) {
            return Err(Diagnostic::new(span, "the distance must be a literal that is not negative"));
        }
        // An end of the frame can lie beyond the range of the key's own type.
        let is_long = [kind, distance.kind()].contains(&&Kind::BigInt);
        let wider = if is_long { Kind::Decimal(19, 0) } else { Kind::BigInt };
        let expr = if kind.is_integer() { key.expr.clone().cast(&wider) } else { key.expr.clone() };
        let operator = if is_back == key.direction.descending { "+" } else { "-" };
        self.apply(operator, &[Operand { expr, span }, distance], span).map(Bound::Value)
    }
}

fn row_bound(distance: &Operand, is_back: bool) -> Result<Bound> {
    match whole_number(&distance.expr) {
        Some(rows @ 0..) => Ok(Bound::Rows(if is_back { -rows } else { rows })),
        _ => Err(Diagnostic::new(distance.span, "ROWS needs a whole number that is not negative")
            .help("to measure the sort key, use RANGE")),
    }
}

fn check_order(frame: &Frame) -> Result<()> {
    use ast::Bound::{CurrentRow, Following, Preceding};
    match (&frame.start, &frame.end) {
        (Following(None), _)
        | (_, Preceding(None))
        | (Following(_), CurrentRow | Preceding(_))
        | (CurrentRow, Preceding(_)) => Err(Diagnostic::new(frame.span, "this frame ends before it starts")
            .help("write the earlier end first, as in BETWEEN 1 PRECEDING AND CURRENT ROW")),
        _ => Ok(()),
    }
}

/// Whether it can leave out the current row.
pub fn may_be_empty(frame: &Frame) -> bool {
    matches!(frame.start, ast::Bound::Following(_)) || matches!(frame.end, ast::Bound::Preceding(_))
}
