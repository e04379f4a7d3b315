//! Types one call of an aggregate function, over a group or over a window.

use flinkc_core::Kind;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::types::{average_type, sum_type};
use flinkc_plan::{Diagnostic, Expr, Result, Span};

use super::expr::Binder;
use crate::ast::Call;

/// The names of the built-in aggregates.
pub fn names() -> impl Iterator<Item = &'static str> {
    AggregateFunction::ALL.into_iter().map(AggregateFunction::name)
}

impl Binder<'_, '_> {
    /// The aggregate function that `call` names, if it names one.
    pub(super) fn aggregate_function(&self, call: &Call) -> Option<AggregateFunction> {
        AggregateFunction::ALL.into_iter().find(|function| function.name() == call.name.text)
    }

    /// Binds all of a call but its `OVER`. `may_be_empty` says whether its group or frame may have no rows.
    pub(super) fn aggregate_call(
        &mut self,
        function: AggregateFunction,
        call: &Call,
        may_be_empty: bool,
        span: Span,
    ) -> Result<AggregateCall> {
        let name = function.name();
        if !call.order.is_empty() || !call.within_group.is_empty() || call.ignore_nulls.is_some() {
            return Err(Diagnostic::unsupported(span, "ordering or skipping the rows of an aggregate"));
        }
        let arguments = call.arguments.iter().map(|argument| self.bind(argument)).collect::<Result<Vec<_>>>()?;
        let filter = call.filter.as_ref().map_or(Ok(Expr::boolean(true)), |filter| self.condition(filter))?;
        let kind = match (function, &arguments[..]) {
            (AggregateFunction::Count, []) if call.star && !call.distinct => Kind::BigInt,
            (AggregateFunction::Count, [_, ..]) => Kind::BigInt,
            (AggregateFunction::Sum, [value]) if value.ty.kind.is_numeric() => sum_type(&value.ty.kind),
            (AggregateFunction::Avg, [value]) if value.ty.kind.is_numeric() => average_type(&value.ty.kind),
            (AggregateFunction::Sum | AggregateFunction::Avg, [value]) => {
                let message = format!("{name} needs a number, and this is of type {}", value.ty.kind);
                return Err(Diagnostic::new(call.arguments[0].span, message).help("CAST it to a numeric type"));
            }
            (AggregateFunction::Min | AggregateFunction::Max, [value]) => value.ty.kind.clone(),
            _ => return Err(Diagnostic::new(span, format!("{name} takes one argument"))),
        };
        let may_see_no_value = may_be_empty || call.filter.is_some() || arguments.iter().any(|value| value.ty.nullable);
        let ty = kind.with_nullable(function != AggregateFunction::Count && may_see_no_value);
        let distinct = call.distinct && !matches!(function, AggregateFunction::Min | AggregateFunction::Max);
        Ok(AggregateCall { function, arguments, distinct, filter, ty })
    }
}
