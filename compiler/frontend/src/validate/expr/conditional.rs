//! Forms that choose among their arguments, or that look at a query rather than at a row.

use flinkc_core::Kind;
use flinkc_functions::declaration::Function;
use flinkc_functions::math::random::{rand_in_sequence, rand_integer_in_sequence};
use flinkc_plan::expr::Comparison;
use flinkc_plan::types::{common_kind, widest_kind};
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::{Form, Operand, compare, exactly};
use crate::validate::no_common_type;

pub const FORMS: &[(&str, Form)] = &[
    ("COALESCE", |operands, span| Ok(Some(Expr::coalesce(unify(operands, widest_kind, span)?)))),
    ("IFNULL", |operands, span| Ok(Some(Expr::coalesce(unify(exactly::<2>(operands, span)?, widest_kind, span)?)))),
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
        let name = match operands {
            [value] => value.expr.ty.to_string(),
            [value, in_full] if let Some(in_full) = in_full.expr.as_boolean() => {
                if in_full {
                    value.expr.ty.full_name()
                } else {
                    value.expr.ty.to_string()
                }
            }
            _ => return Err(Diagnostic::new(span, "TYPEOF takes a value, and after it perhaps TRUE or FALSE")),
        };
        Ok(Some(Expr::literal(Kind::STRING, name.as_bytes())))
    }),
    ("RAND", |operands, _| Ok(seeded(&rand_in_sequence::DECLARATION, operands, Kind::Double))),
    ("RAND_INTEGER", |operands, _| Ok(seeded(&rand_integer_in_sequence::DECLARATION, operands, Kind::Int))),
    ("PROCTIME", |operands, span| {
        exactly::<0>(operands, span)?;
        Ok(Some(Expr::call(Op::ProcessingTime, Vec::new(), Kind::TimestampLtz(3).not_null())))
    }),
];

/// A literal seed starts one sequence for all rows. Any other is left to the declared function, and seeds each row.
fn seeded(function: &'static Function, operands: &[Operand], result: Kind) -> Option<Expr> {
    let fits = operands.len() == function.abi.parameters.len() && operands.iter().all(|it| it.kind().is_integer());
    let (seed, bound) = operands.split_first().filter(|_| fits)?;
    let seed = Expr::text(&seed.expr.as_value()?.integer().to_string());
    let arguments = [seed].into_iter().chain(bound.iter().map(|bound| bound.expr.clone().cast(&Kind::Int)));
    Some(Expr::strict(Op::Builtin(function), arguments.collect(), result))
}

pub fn case(branches: Vec<(Expr, Operand)>, otherwise: Operand) -> Result<Expr> {
    let span = otherwise.span;
    let (conditions, mut results): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    results.push(otherwise);
    let mut results = unify(&results, common_kind, span)?;
    let otherwise = results.remove(conditions.len());
    Ok(Expr::case(conditions.into_iter().zip(results).collect(), otherwise))
}

/// Casts one or more operands to their common type.
pub fn unify(operands: &[Operand], common: fn(&Kind, &Kind) -> Option<Kind>, span: Span) -> Result<Vec<Expr>> {
    if operands.is_empty() {
        return Err(Diagnostic::new(span, "this needs at least one argument"));
    }
    let widen = |kind: Kind, operand: &Operand| {
        common(&kind, operand.kind()).ok_or_else(|| no_common_type(operand.span, &kind, operand.kind()))
    };
    let kind = operands.iter().try_fold(Kind::Null, widen)?;
    Ok(operands.iter().map(|operand| operand.expr.clone().cast(&kind)).collect())
}
