//! The functions that only a window has.

use flinkc_core::Kind;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::logical::{Bound, OverCall, RankFunction};
use flinkc_plan::types::common_kind;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use crate::ast::Call;
use crate::validate::expr::{Binder, Operand};
use crate::validate::{aggregate_call, built_in_functions, no_common_type};

pub const NAMES: [&str; 8] = ["CUME_DIST", "DENSE_RANK", "LAG", "LEAD", "NTILE", "PERCENT_RANK", "RANK", "ROW_NUMBER"];

impl Binder<'_, '_> {
    pub(super) fn window_function(&mut self, call: &Call, span: Span) -> Result<OverCall> {
        let name = call.name.text.as_str();
        if name == "NTH_VALUE" {
            return Err(Diagnostic::unsupported(call.name.span, name));
        }
        if !NAMES.contains(&name) {
            let error = Diagnostic::new(call.name.span, format!("there is no aggregate or window function {name}"));
            return Err(match built_in_functions().any(|known| known == name) {
                true => error.help("put OVER right after the call of an aggregate, as in ROUND(SUM(x) OVER (...))"),
                false => error.suggest(name, NAMES.into_iter().chain(aggregate_call::names())),
            });
        }
        let skips_nulls = call.ignore_nulls == Some(true) && matches!(name, "LAG" | "LEAD");
        match skips_nulls {
            true => Call { ignore_nulls: None, ..call.clone() }.check_is_plain(name, span)?,
            false => call.check_is_plain(name, span)?,
        }
        let operands = self.operands(&call.arguments)?;
        let misused = |usage: &str| Diagnostic::new(span, format!("{name} takes {usage}"));
        Ok(match (name, &operands[..]) {
            ("ROW_NUMBER", []) => OverCall::Rank(RankFunction::RowNumber),
            ("RANK", []) => OverCall::Rank(RankFunction::Rank),
            ("DENSE_RANK", []) => OverCall::Rank(RankFunction::DenseRank),
            ("PERCENT_RANK", []) => OverCall::PercentRank,
            ("CUME_DIST", []) => OverCall::CumeDist,
            ("NTILE", [buckets]) if let Some(buckets @ 1..) = whole_number(&buckets.expr) => {
                OverCall::Ntile(buckets as u64)
            }
            ("NTILE", _) => return Err(misused("the number of buckets, as a whole number above 0")),
            (_, [value]) if skips_nulls => nearest_value(name == "LAG", value),
            _ if skips_nulls => {
                return Err(Diagnostic::unsupported(span, format!("{name} with IGNORE NULLS and more arguments"))
                    .help("for a default, put COALESCE around the call"));
            }
            ("LAG" | "LEAD", [value, rest @ ..]) if rest.len() <= 2 => {
                shift(name == "LAG", value, rest.first(), rest.get(1))?
            }
            ("LAG" | "LEAD", _) => return Err(misused("a value, and perhaps a number of rows and a default")),
            _ => return Err(misused("no argument").help("name what is ranked in OVER (ORDER BY ...)")),
        })
    }
}

fn shift(is_back: bool, value: &Operand, offset: Option<&Operand>, default: Option<&Operand>) -> Result<OverCall> {
    let offset = match offset {
        None => Expr::scalar(Kind::BigInt, 1i64),
        Some(offset) if offset.kind().is_integer() || *offset.kind() == Kind::Null => {
            offset.expr.clone().cast(&Kind::BigInt)
        }
        Some(offset) => {
            let message = format!("a number of rows is needed here, and this is of type {}", offset.kind());
            return Err(Diagnostic::new(offset.span, message).help("the default value comes third"));
        }
    };
    let offset = if is_back { Expr::strict(Op::Negate, vec![offset], Kind::BigInt) } else { offset };
    let default = default.cloned().unwrap_or(Operand { expr: Expr::null(Kind::Null), span: value.span });
    let kind = common_kind(value.kind(), default.kind())
        .ok_or_else(|| no_common_type(default.span, value.kind(), default.kind()))?;
    // As in Flink, a number or time keeps its own type. Text is not cut short for that.
    let kind = if kind.is_text() || *value.kind() == Kind::Null { kind } else { value.kind().clone() };
    Ok(OverCall::Shift { value: value.expr.clone().cast(&kind), offset, default: default.expr.cast(&kind) })
}

/// `LAG` or `LEAD` with `IGNORE NULLS`.
fn nearest_value(is_back: bool, value: &Operand) -> OverCall {
    let (function, start, end) = match is_back {
        true => (AggregateFunction::LastValue, Bound::Unbounded, Bound::Rows(-1)),
        false => (AggregateFunction::FirstValue, Bound::Rows(1), Bound::Unbounded),
    };
    OverCall::Aggregate { call: AggregateCall::new(function, vec![value.expr.clone()]), start, end }
}

/// The value, if this is an integer literal.
pub fn whole_number(expr: &Expr) -> Option<i64> {
    expr.as_value().filter(|_| expr.ty.kind.is_integer()).map(|value| value.integer() as i64)
}
