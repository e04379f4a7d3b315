//! Comparisons, and the forms that are made of them.

use flinkc_core::Kind;
use flinkc_functions::collection::construct::row;
use flinkc_functions::operator::{greater, greater_integer, lesser, lesser_integer};
use flinkc_plan::expr::Comparison;
use flinkc_plan::types::{comparison_kind, stores_alike, widest_kind};
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::conditional::unify;
use super::{Form, Operand, exactly};

pub const FORMS: &[(&str, Form)] = &[
    ("=", |operands, span| comparison(Comparison::Eq, operands, span)),
    ("<>", |operands, span| comparison(Comparison::Ne, operands, span)),
    ("<", |operands, span| comparison(Comparison::Lt, operands, span)),
    ("<=", |operands, span| comparison(Comparison::Le, operands, span)),
    (">", |operands, span| comparison(Comparison::Gt, operands, span)),
    (">=", |operands, span| comparison(Comparison::Ge, operands, span)),
    ("IS NOT DISTINCT FROM", |operands, span| {
        exactly(operands, span).and_then(|[left, right]| not_distinct(left, right)).map(Some)
    }),
    ("BETWEEN", |operands, span| {
        exactly(operands, span).and_then(|[value, low, high]| between(value, low, high)).map(Some)
    }),
    ("BETWEEN SYMMETRIC", |operands, span| {
        let [value, low, high] = exactly(operands, span)?;
        Ok(Some(Expr::or([between(value, low, high)?, between(value, high, low)?])))
    }),
    ("IN", in_list),
    ("ALL OF LIST", |operands, span| Ok(Some(Expr::and(compare_with_each(operands, span)?)))),
    ("ANY OF LIST", |operands, span| Ok(Some(Expr::or(compare_with_each(operands, span)?)))),
    ("GREATEST", |operands, span| Ok(Some(extreme(Comparison::Gt, &unify(operands, widest_kind, span)?)))),
    ("LEAST", |operands, span| Ok(Some(extreme(Comparison::Lt, &unify(operands, widest_kind, span)?)))),
];

fn comparison(comparison: Comparison, operands: &[Operand], span: Span) -> Result<Option<Expr>> {
    exactly(operands, span).and_then(|[left, right]| compare(comparison, left, right)).map(Some)
}

/// Casts two operands as far as needed, and compares them.
pub fn compare(comparison: Comparison, left: &Operand, right: &Operand) -> Result<Expr> {
    if let Some(pairs) = written_fields(left, right) {
        return compare_fields(comparison, &pairs);
    }
    let kind = comparison_kind(left.kind(), right.kind()).ok_or_else(|| {
        Diagnostic::new(left.span.to(right.span), format!("{} cannot be compared with {}", left.kind(), right.kind()))
            .help("CAST one to the type of the other")
    })?;
    let keeps_own_digits = loses_digits(left.kind(), &kind) || loses_digits(right.kind(), &kind);
    let [left, right] = [left, right].map(|operand| match operand.kind().exact_digits() {
        Some((precision, scale)) if keeps_own_digits => operand.expr.clone().cast(&Kind::Decimal(precision, scale)),
        _ => comparable(operand, &kind),
    });
    Ok(left.compare(comparison, right))
}

/// The fields of two rows of one width that are both written out, as in `(a, b) = (1, 2)`.
fn written_fields(left: &Operand, right: &Operand) -> Option<Vec<[Operand; 2]>> {
    let fields = |operand: &Operand| match operand.expr.as_call() {
        Some((Op::Builtin(function), fields)) if **function == row::DECLARATION && !fields.is_empty() => {
            Some(fields.iter().map(|field| Operand { expr: field.clone(), span: operand.span }).collect::<Vec<_>>())
        }
        _ => None,
    };
    let (left, right) = (fields(left)?, fields(right)?);
    (left.len() == right.len()).then(|| left.into_iter().zip(right).map(<[Operand; 2]>::from).collect())
}

/// A NULL field makes the result NULL unless other fields settle it. In stored rows it is a value like any other.
fn compare_fields(comparison: Comparison, pairs: &[[Operand; 2]]) -> Result<Expr> {
    let each = |comparison| pairs.iter().map(move |[left, right]| compare(comparison, left, right));
    match comparison {
        Comparison::Eq => Ok(Expr::and(each(comparison).collect::<Result<Vec<_>>>()?)),
        Comparison::Ne => Ok(Expr::or(each(comparison).collect::<Result<Vec<_>>>()?)),
        _ => {
            let is_open = each(Comparison::Eq).map(|equal| Ok(equal?.is_true().negated()));
            let mut branches = is_open.zip(each(comparison)).map(|(when, then)| Ok((when?, then?)));
            let (_, last) = branches.next_back().expect("a written row has a field")?;
            Ok(Expr::case(branches.collect::<Result<_>>()?, last))
        }
    }
}

/// Whether 38 digits were too few for a common type of exact numbers.
fn loses_digits(from: &Kind, to: &Kind) -> bool {
    from.exact_digits().zip(to.exact_digits()).is_some_and(|((_, from), (_, to))| to < from)
}

fn comparable(operand: &Operand, kind: &Kind) -> Expr {
    if stores_alike(operand.kind(), kind) { operand.expr.clone() } else { operand.expr.clone().cast(kind) }
}

fn not_distinct(left: &Operand, right: &Operand) -> Result<Expr> {
    if let Some(pairs) = written_fields(left, right) {
        return Ok(Expr::and(pairs.iter().map(|[left, right]| not_distinct(left, right)).collect::<Result<Vec<_>>>()?));
    }
    let both_null = Expr::and([left, right].map(|operand| operand.expr.clone().is_null()));
    Ok(Expr::coalesce(vec![compare(Comparison::Eq, left, right)?, both_null]))
}

fn between(value: &Operand, low: &Operand, high: &Operand) -> Result<Expr> {
    Ok(Expr::and([compare(Comparison::Ge, value, low)?, compare(Comparison::Le, value, high)?]))
}

fn in_list(operands: &[Operand], span: Span) -> Result<Option<Expr>> {
    let [value, list @ ..] = operands else { return Err(Diagnostic::new(span, "IN needs a value")) };
    let holds_all = |kind: &Kind| operands.iter().all(|operand| !loses_digits(operand.kind(), kind));
    Ok(Some(match list_kind(value, list).filter(holds_all) {
        Some(kind) => {
            let arguments: Vec<_> = operands.iter().map(|item| comparable(item, &kind)).collect();
            let nullable = matches!(kind, Kind::Row(_)) || arguments.iter().any(|argument| argument.ty.nullable);
            Expr::call(Op::In, arguments, Kind::Boolean.with_nullable(nullable))
        }
        None => Expr::or(list.iter().map(|item| compare(Comparison::Eq, value, item)).collect::<Result<Vec<_>>>()?),
    }))
}

/// The one type in which a value is looked for in a list, unless separate comparisons serve better.
fn list_kind(value: &Operand, list: &[Operand]) -> Option<Kind> {
    // The optimizer can move the comparisons of single fields, and could not move one of whole rows.
    const FEW_ROWS: usize = 100;
    let items = list.iter().try_fold(Kind::Null, |kind, item| widest_kind(&kind, item.kind()))?;
    match comparison_kind(value.kind(), &items).filter(|_| list.len() > 1)? {
        // As in Flink, `x IN (0.1, 0.2)` finds the FLOAT that is nearest to 0.1, although `x = 0.1` does not.
        _ if *value.kind() == Kind::Float && list.iter().all(|item| item.expr.is_literal()) => Some(Kind::Float),
        Kind::Row(_) if list.len() <= FEW_ROWS || items.children().iter().any(|field| field.nullable) => None,
        Kind::Row(_) if written_fields(value, &list[0]).is_none() => None,
        kind => Some(kind),
    }
}

/// The operands are an operator's symbol, a value and a list.
fn compare_with_each(operands: &[Operand], span: Span) -> Result<Vec<Expr>> {
    let named = |symbol: &Operand| {
        let symbol = symbol.expr.as_value()?;
        FORMS.iter().find(|(name, _)| name.as_bytes() == symbol.bytes)
    };
    match operands {
        [symbol, value, list @ ..] if let Some((_, form)) = named(symbol) => {
            list.iter().filter_map(|item| form(&[value.clone(), item.clone()], span).transpose()).collect()
        }
        _ => Err(Diagnostic::new(span, "expected a comparison such as `x > ALL (1, 2)`")),
    }
}

/// The value that stands in this relation to all others. It is found by halves, which keeps the expression shallow.
fn extreme(relation: Comparison, values: &[Expr]) -> Expr {
    let (left, right) = values.split_at(values.len() / 2);
    if left.is_empty() {
        return right[0].clone();
    }
    let kind = right[0].ty.kind.clone();
    let function = match (relation, kind.repr().is_integer()) {
        (Comparison::Gt, true) => &greater_integer::DECLARATION,
        (Comparison::Gt, false) => &greater::DECLARATION,
        (_, true) => &lesser_integer::DECLARATION,
        (_, false) => &lesser::DECLARATION,
    };
    Expr::strict(Op::Builtin(function), vec![extreme(relation, left), extreme(relation, right)], kind)
}
