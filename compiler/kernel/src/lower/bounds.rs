//! Finds the ranges that a filter confines columns to, by which a source skips what it need not read.

use flinkc_connectors::{Bound, Range, Table};
use flinkc_core::value::Fixed;
use flinkc_core::{Kind, Value};
use flinkc_plan::expr::Comparison;
use flinkc_plan::{Expr, Op};

/// The filter is over the table's columns. What follows a condition that can fail is left out, since that must fail.
pub fn of(filter: &Expr, table: &Table) -> Vec<Bound> {
    filter.conjuncts().iter().take_while(|it| !it.can_fail()).flat_map(|condition| implied(condition, table)).collect()
}

fn implied(condition: &Expr, table: &Table) -> Vec<Bound> {
    match condition.as_call() {
        Some((Op::And, parts)) => parts.iter().flat_map(|part| implied(part, table)).collect(),
        Some((Op::Or, branches)) => {
            let either = |ours: Vec<Bound>, theirs: Vec<Bound>| {
                let widen = |mut bound: Bound| {
                    let other = theirs.iter().find(|other| other.column == bound.column)?;
                    bound.ranges.extend(other.ranges.iter().cloned());
                    Some(Bound { admits_null: bound.admits_null || other.admits_null, ..bound })
                };
                ours.into_iter().filter_map(widen).collect()
            };
            branches.iter().map(|branch| implied(branch, table)).reduce(either).unwrap_or_default()
        }
        _ => Vec::from_iter(single(condition, table)),
    }
}

fn single(condition: &Expr, table: &Table) -> Option<Bound> {
    let bound = |column, ranges| Some(Bound { column, ranges, admits_null: false });
    let limit = |column: usize, literal: &Expr| encode(literal.as_value()?, &table.columns[column].ty.kind);
    let point = |value: Vec<u8>| Range { least: Some(value.clone()), most: Some(value) };
    let Some((op, arguments)) = condition.as_call() else {
        return bound(condition.as_column()?, vec![point(vec![1])]);
    };
    match (op, arguments) {
        (Op::IsNull, [operand]) => Some(Bound { column: operand.widened_column()?, ranges: vec![], admits_null: true }),
        (Op::Not, [operand]) => match operand.as_call() {
            Some((Op::IsNull, [operand])) => bound(operand.widened_column()?, vec![Range::default()]),
            _ => bound(operand.as_column()?, vec![point(vec![0])]),
        },
        (Op::In, [operand, values @ ..]) => {
            let column = operand.widened_column()?;
            bound(column, values.iter().map(|value| limit(column, value).map(point)).collect::<Option<_>>()?)
        }
        (Op::Compare(comparison), [left, right]) => {
            let (operand, literal) = if right.is_literal() { (left, right) } else { (right, left) };
            let column = operand.widened_column()?;
            let mut value = limit(column, literal)?;
            let is_upper = matches!(comparison, Comparison::Lt | Comparison::Le) == right.is_literal();
            if matches!(comparison, Comparison::Lt | Comparison::Gt) {
                value =
                    neighbour(literal, &table.columns[column].ty.kind, if is_upper { -1 } else { 1 }).unwrap_or(value);
            }
            let range = match comparison {
                Comparison::Eq => point(value),
                Comparison::Ne => Range::default(),
                _ if is_upper => Range { least: None, most: Some(value) },
                _ => Range { least: Some(value), most: None },
            };
            bound(column, vec![range])
        }
        _ => None,
    }
}

/// The next integer or date, which makes a strict comparison one that holds its end.
fn neighbour(literal: &Expr, kind: &Kind, step: i128) -> Option<Vec<u8>> {
    let value = literal.as_value().filter(|value| value.ty.kind.is_integer() || value.ty.kind == Kind::Date)?;
    let next = Fixed::integer(&value.ty.kind, value.integer() + step);
    let next = Value::new(value.ty, &next);
    encode(next, kind).filter(|_| next.integer() == value.integer() + step)
}

/// The value in a column's type. Rounding it to that loses no value of the column from a range that holds its ends.
fn encode(value: Value<'_>, kind: &Kind) -> Option<Vec<u8>> {
    Some(match (kind, kind.exact_digits()) {
        (_, Some((precision, scale))) => {
            let unscaled = value.decimal().fit(precision, scale)?.unscaled();
            let fixed = Fixed::integer(kind, unscaled);
            (Value::new(&kind.clone().not_null(), &fixed).integer() == unscaled).then(|| fixed.to_vec())?
        }
        (&Kind::Timestamp(precision) | &Kind::TimestampLtz(precision), _) => {
            Fixed::timestamp(kind, value.timestamp().truncate(precision)).to_vec()
        }
        _ if kind.is_nested() => return None,
        _ => value.bytes.into(),
    })
}
