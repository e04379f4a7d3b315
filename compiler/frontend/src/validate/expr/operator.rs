//! Logic, and arithmetic on numbers.

use flinkc_core::Kind;
use flinkc_plan::expr::Arithmetic;
use flinkc_plan::types::{arithmetic_type, common_kind};
use flinkc_plan::{Expr, Op, Result, Span};

use super::{Form, Operand, exactly};

pub const FORMS: &[(&str, Form)] = &[
    ("AND", |operands, _| Ok(Some(Expr::and(conditions(operands)?)))),
    ("OR", |operands, _| Ok(Some(Expr::or(conditions(operands)?)))),
    ("NOT", |operands, span| Ok(Some(only(operands, span)?.condition()?.negated()))),
    ("IS NULL", |operands, span| Ok(Some(only(operands, span)?.expr.clone().is_null()))),
    ("IS TRUE", |operands, span| Ok(Some(only(operands, span)?.condition()?.is_true()))),
    ("IS FALSE", |operands, span| Ok(Some(only(operands, span)?.condition()?.negated().is_true()))),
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
