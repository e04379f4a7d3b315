//! Types one call of an aggregate function, over a group or over a window.

use flinkc_functions::accumulator::sorted::check_fraction;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction, Nulls};
use flinkc_plan::catalog::FunctionKind;
use flinkc_plan::logical::SortKey;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::expr::{Binder, Operand};
use super::function;
use crate::ast::Call;

/// The names of the built-in aggregates.
pub fn names() -> impl Iterator<Item = &'static str> {
    AggregateFunction::names()
}

impl Binder<'_, '_> {
    /// The aggregate function that `call` names, if it names one. Of a user's it is the first overload.
    pub(super) fn aggregate_function(&self, call: &Call) -> Option<AggregateFunction> {
        match self.overloads(call).first() {
            Some(declared) => {
                (declared.kind == FunctionKind::Aggregate).then(|| AggregateFunction::User(declared.clone()))
            }
            None => AggregateFunction::named(&call.name.text),
        }
    }

    /// Binds all of a call but its `OVER`. `may_be_empty` says whether its group or frame may have no rows.
    pub(super) fn aggregate_call(
        &mut self,
        function: AggregateFunction,
        call: &Call,
        may_be_empty: bool,
        span: Span,
    ) -> Result<AggregateCall> {
        let mut bound = self.apply_aggregate(function, call, span)?;
        bound.distinct = call.distinct && !bound.function.declaration().ignores_repeats;
        bound.keeps_nulls = keeps_nulls(&bound.function, call, span)?;
        bound.order = self.aggregate_order(&bound, call, span)?;
        if let Some(filter) = &call.filter {
            bound = bound.filtered(self.condition(filter)?);
        }
        Ok(if may_be_empty { bound } else { bound.over_some_rows() })
    }

    /// The call without its clauses.
    fn apply_aggregate(&mut self, function: AggregateFunction, call: &Call, span: Span) -> Result<AggregateCall> {
        let name = &call.name.text;
        if call.star {
            if function != AggregateFunction::Count || call.distinct {
                let what = if function == AggregateFunction::Count { "COUNT(DISTINCT ...)" } else { name };
                return Err(Diagnostic::new(span, format!("{what} takes no `*`")).help("name the columns instead"));
            }
            return Ok(AggregateCall::new(function, Vec::new()));
        }
        let operands = self.operands(&call.arguments)?;
        if let AggregateFunction::User(_) = function {
            let arguments = operands.into_iter().map(|operand| operand.expr).collect();
            let (overload, arguments) = function::resolve(self.overloads(call), arguments, span)?;
            return Ok(AggregateCall::new(AggregateFunction::User(overload), arguments));
        }
        let arguments = function::aggregate_arguments(name, function.declaration(), &operands, span)?;
        if let Some(operand) = function.declaration().constant.and_then(|index| operands.get(index)) {
            check_constant(&function, operand)?;
        }
        Ok(AggregateCall::new(function, arguments))
    }

    /// The keys of `ORDER BY` or `WITHIN GROUP`, or none if they make no difference.
    fn aggregate_order(&mut self, bound: &AggregateCall, call: &Call, span: Span) -> Result<Vec<SortKey>> {
        if !call.order.is_empty() && !call.within_group.is_empty() {
            return Err(
                Diagnostic::new(span, "the rows of this aggregate are ordered twice").help("remove WITHIN GROUP")
            );
        }
        let mut order = Vec::new();
        for written in call.order.iter().chain(&call.within_group) {
            let (key, span) = (self.sort_key(written)?, written.expr.span);
            match bound.function {
                AggregateFunction::User(_) => {
                    return Err(Diagnostic::unsupported(span, "ORDER BY in a user's aggregate"));
                }
                _ if !bound.depends_on_arrival() => {}
                _ if bound.distinct && !follows_from(&key.expr, &bound.arguments) => {
                    return Err(Diagnostic::new(
                        span,
                        "equal values of a DISTINCT aggregate can differ in this sort key",
                    )
                    .help("order by the aggregate's own argument, or remove DISTINCT"));
                }
                _ => order.push(key),
            }
        }
        Ok(order)
    }
}

fn keeps_nulls(function: &AggregateFunction, call: &Call, span: Span) -> Result<bool> {
    match (function.declaration().nulls, call.ignore_nulls) {
        (nulls, None) => Ok(nulls.are_kept()),
        (Nulls::Skipped, Some(true)) => Ok(false),
        (Nulls::Kept, Some(false)) => Ok(true),
        (Nulls::SkippedByDefault | Nulls::KeptByDefault, Some(ignores)) => Ok(!ignores),
        (Nulls::Skipped, _) => Err(Diagnostic::new(span, format!("{} always leaves out NULL", call.name.text))
            .help("remove RESPECT NULLS, or replace NULL with COALESCE")),
        (Nulls::Kept, _) => Err(Diagnostic::new(span, format!("{} takes no IGNORE NULLS", call.name.text))
            .help("write FILTER (WHERE ... IS NOT NULL) after the call")),
    }
}

/// Checks the separator of `LISTAGG` or the fraction of `PERCENTILE`.
fn check_constant(function: &AggregateFunction, Operand { expr, span }: &Operand) -> Result<()> {
    let mut varies = expr.is_volatile();
    expr.walk(&mut |part| varies |= part.as_column().is_some() || matches!(part.as_call(), Some((Op::Outer(..), _))));
    if varies || expr.is_null_literal() {
        let message = format!("this argument of {} must be a constant other than NULL", function.name());
        return Err(Diagnostic::new(*span, message).help("write a literal"));
    }
    match expr.as_value() {
        Some(value) if *function == AggregateFunction::Percentile && value.ty.kind.is_numeric() => {
            let fraction = if value.ty.kind.is_float() { value.float() } else { value.decimal().to_f64() };
            check_fraction(Some(fraction)).map(drop).map_err(|error| Diagnostic::from_error(*span, &error))
        }
        _ => Ok(()),
    }
}

/// Whether rows with equal `arguments` have an equal `key`. A value can be told from its text.
fn follows_from(key: &Expr, arguments: &[Expr]) -> bool {
    let is_key = |argument: &Expr| match argument.as_call() {
        Some((Op::Cast, [value])) if argument.ty.kind == flinkc_core::Kind::STRING && value == key => true,
        _ => argument == key,
    };
    let is_computed = || key.as_column().is_none() && key.arguments().iter().all(|part| follows_from(part, arguments));
    !key.is_volatile() && (arguments.iter().any(is_key) || is_computed())
}
