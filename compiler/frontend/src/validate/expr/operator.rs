//! Logic, comparisons and arithmetic on numbers.

use flinkc_core::Kind;
use flinkc_plan::expr::{Arithmetic, Comparison};
use flinkc_plan::types::{arithmetic_type, common_kind, comparison_kind, stores_alike};
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::{Form, Operand, exactly};

pub const FORMS: &[(&str, Form)] = &[
    ("AND", |operands, _| Ok(Some(Expr::and(conditions(operands)?)))),
    ("OR", |operands, _| Ok(Some(Expr::or(conditions(operands)?)))),
    ("NOT", |operands, span| Ok(Some(only(operands, span)?.condition()?.negated()))),
    ("IS NULL", |operands, span| Ok(Some(only(operands, span)?.expr.clone().is_null()))),
    ("IS TRUE", |operands, span| Ok(Some(only(operands, span)?.condition()?.is_true()))),
    ("IS FALSE", |operands, span| Ok(Some(only(operands, span)?.condition()?.negated().is_true()))),
    ("=", |operands, span| comparison(Comparison::Eq, operands, span)),
    ("<>", |operands, span| comparison(Comparison::Ne, operands, span)),
    ("<", |operands, span| comparison(Comparison::Lt, operands, span)),
    ("<=", |operands, span| comparison(Comparison::Le, operands, span)),
    (">", |operands, span| comparison(Comparison::Gt, operands, span)),
    (">=", |operands, span| comparison(Comparison::Ge, operands, span)),
    ("IS NOT DISTINCT FROM", not_distinct),
    ("BETWEEN", |operands, span| {
        exactly(operands, span).and_then(|[value, low, high]| between(value, low, high)).map(Some)
    }),
    ("BETWEEN SYMMETRIC", |operands, span| {
        let [value, low, high] = exactly(operands, span)?;
        Ok(Some(Expr::or([between(value, low, high)?, between(value, high, low)?])))
    }),
    ("IN", in_list),
    ("+", |operands, _| Ok(arithmetic(Arithmetic::Add, operands))),
    ("-", |operands, _| Ok(arithmetic(Arithmetic::Sub, operands))),
    ("*", |operands, _| Ok(arithmetic(Arithmetic::Mul, operands))),
    ("/", |operands, _| Ok(arithmetic(Arithmetic::Div, operands))),
    ("%", |operands, _| Ok(arithmetic(Arithmetic::Rem, operands))),
    ("MOD", |operands, _| Ok(arithmetic(Arithmetic::Rem, operands))),
];

fn only(operands: &[Operand], span: Span) -> Result<&Operand> {
    exactly(operands, span).map(|[operand]| operand)
}

fn conditions(operands: &[Operand]) -> Result<Vec<Expr>> {
    operands.iter().map(Operand::condition).collect()
}

fn comparison(comparison: Comparison, operands: &[Operand], span: Span) -> Result<Option<Expr>> {
    exactly(operands, span).and_then(|[left, right]| compare(comparison, left, right)).map(Some)
}

/// Casts two operands as far as needed, and compares them.
pub fn compare(comparison: Comparison, left: &Operand, right: &Operand) -> Result<Expr> {
    let kind = comparison_kind(left.kind(), right.kind()).ok_or_else(|| {
        Diagnostic::new(left.span.to(right.span), format!("{} cannot be compared with {}", left.kind(), right.kind()))
            .help("CAST one to the type of the other")
    })?;
    let [left, right] = [left, right].map(|operand| match operand.kind().exact_digits() {
        Some((precision, scale))
            if loses_digits(operand.kind(), &kind)
                || loses_digits(left.kind(), &kind)
                || loses_digits(right.kind(), &kind) =>
        {
            operand.expr.clone().cast(&Kind::Decimal(precision, scale))
        }
        _ => comparable(operand, &kind),
    });
    Ok(left.compare(comparison, right))
}

/// Whether 38 digits were too few for a common type of exact numbers.
fn loses_digits(from: &Kind, to: &Kind) -> bool {
    from.exact_digits().zip(to.exact_digits()).is_some_and(|((_, from), (_, to))| to < from)
}

fn comparable(operand: &Operand, kind: &Kind) -> Expr {
    if stores_alike(operand.kind(), kind) { operand.expr.clone() } else { operand.expr.clone().cast(kind) }
}

fn not_distinct(operands: &[Operand], span: Span) -> Result<Option<Expr>> {
    let [left, right] = exactly(operands, span)?;
    let both_null = Expr::and([left, right].map(|operand| operand.expr.clone().is_null()));
    Ok(Some(Expr::coalesce(vec![compare(Comparison::Eq, left, right)?, both_null])))
}

fn between(value: &Operand, low: &Operand, high: &Operand) -> Result<Expr> {
    Ok(Expr::and([compare(Comparison::Ge, value, low)?, compare(Comparison::Le, value, high)?]))
}

fn in_list(operands: &[Operand], span: Span) -> Result<Option<Expr>> {
    let [value, list @ ..] = operands else { return Err(Diagnostic::new(span, "IN needs a value")) };
    let common = list.iter().try_fold(value.kind().clone(), |kind, item| common_kind(&kind, item.kind()));
    match common.filter(|kind| list.len() > 1 && operands.iter().all(|operand| !loses_digits(operand.kind(), kind))) {
        Some(kind) => {
            Ok(Some(Expr::strict(Op::In, operands.iter().map(|item| comparable(item, &kind)).collect(), Kind::Boolean)))
        }
        None => Ok(Some(Expr::or(
            list.iter().map(|item| compare(Comparison::Eq, value, item)).collect::<Result<Vec<_>>>()?,
        ))),
    }
}

fn arithmetic(op: Arithmetic, operands: &[Operand]) -> Option<Expr> {
    let (left, right) = match (op, operands) {
        (Arithmetic::Add, [value]) if value.kind().is_numeric() || value.kind().is_interval() => {
            return Some(value.expr.clone());
        }
        (Arithmetic::Sub, [value]) if value.kind().is_numeric() => {
            return Some(Expr::strict(Op::Negate, vec![value.expr.clone()], value.kind().clone()));
        }
        (_, [left, right]) => (left, right),
        _ => return None,
    };
    let typed = |operand: &Operand, other: &Operand| match operand.kind() {
        Kind::Null => Expr::null(other.kind().clone()),
        _ => operand.expr.clone(),
    };
    let (left, right) = (typed(left, right), typed(right, left));
    let (result, _) = arithmetic_type(op, &left.ty.kind, &right.ty.kind)?;
    // A remainder has the type of its divisor, and is computed in one that holds both operands.
    let common = common_kind(&left.ty.kind, &right.ty.kind)?;
    let operands = [left, right].map(|operand| match (&common, operand.ty.kind.exact_digits()) {
        (Kind::Decimal(..), Some((precision, scale))) => operand.cast(&Kind::Decimal(precision, scale)),
        _ => operand.cast(&common),
    });
    let computed = match (&common, result.exact_digits()) {
        (Kind::Decimal(..), Some((precision, scale))) => Kind::Decimal(precision, scale),
        _ => common,
    };
    Some(Expr::strict(Op::Arithmetic(op), operands.into(), computed).cast(&result))
}
