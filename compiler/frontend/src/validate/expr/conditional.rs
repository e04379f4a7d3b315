//! Forms that choose among their arguments, or that look at a query rather than at a row.

use flinkc_core::Kind;
use flinkc_plan::expr::Comparison;
use flinkc_plan::types::common_kind;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::{Form, Operand, compare, exactly};
use crate::validate::no_common_type;

pub const FORMS: &[(&str, Form)] = &[
    ("COALESCE", |operands, span| Ok(Some(Expr::coalesce(unify(operands, span)?)))),
    ("IFNULL", |operands, span| Ok(Some(Expr::coalesce(unify(exactly::<2>(operands, span)?, span)?)))),
    ("IF", |operands, span| {
        let [condition, then, otherwise] = exactly(operands, span)?;
        case(vec![(condition.condition()?, then.clone())], otherwise.clone()).map(Some)
    }),
    ("NULLIF", |operands, span| {
        let [value, other] = exactly(operands, span)?;
        let null = Expr::null(value.kind().clone());
        Ok(Some(Expr::case(vec![(compare(Comparison::Eq, value, other)?, null)], value.expr.clone())))
    }),
    ("TYPEOF", |operands, span| {
        let value = operands.first().ok_or_else(|| Diagnostic::new(span, "TYPEOF needs an argument"))?;
        Ok(Some(Expr::literal(Kind::STRING, value.expr.ty.to_string().as_bytes())))
    }),
    ("PROCTIME", |operands, span| {
        exactly::<0>(operands, span)?;
        Ok(Some(Expr::call(Op::ProcessingTime, Vec::new(), Kind::TimestampLtz(3).not_null())))
    }),
];

pub fn case(branches: Vec<(Expr, Operand)>, otherwise: Operand) -> Result<Expr> {
    let span = otherwise.span;
    let (conditions, mut results): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    results.push(otherwise);
    let mut results = unify(&results, span)?;
    let otherwise = results.remove(conditions.len());
    Ok(Expr::case(conditions.into_iter().zip(results).collect(), otherwise))
}

/// Casts one or more operands to their common type.
fn unify(operands: &[Operand], span: Span) -> Result<Vec<Expr>> {
    if operands.is_empty() {
        return Err(Diagnostic::new(span, "this needs at least one argument"));
    }
    let widen = |kind: Kind, operand: &Operand| {
        common_kind(&kind, operand.kind()).ok_or_else(|| no_common_type(operand.span, &kind, operand.kind()))
    };
    let kind = operands.iter().try_fold(Kind::Null, widen)?;
    Ok(operands.iter().map(|operand| operand.expr.clone().cast(&kind)).collect())
}
