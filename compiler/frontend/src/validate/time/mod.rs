//! Watermarks, windows, temporal joins and patterns.
//!
//! Any timestamp passes for a time here. Whether watermarks still speak of it depends on the operators that the
//! optimizer chooses, so that is checked there.

mod group_window;
mod navigation;
mod pattern;
mod process;
mod registers;
mod temporal_join;
mod windows;

use flinkc_core::Kind;
use flinkc_plan::logical::{TimeAttribute, Timed, Watermark, identity};
use flinkc_plan::{Column, Diagnostic, Expr, Op, Plan, Relation, Result, Span};

pub use self::group_window::GroupWindow;
pub use self::navigation::Navigation;
use super::expr::Operand;
use crate::catalog::Table;

/// Ten thousand years.
const LONGEST_MILLIS: i128 = 10_000 * 366 * 86_400_000;

/// The names of the functions that only a window or a pattern gives a meaning.
pub fn names() -> impl Iterator<Item = &'static str> {
    group_window::NAMES.into_iter().chain(navigation::NAMES)
}

/// The rows of a table with its watermarks, if it declares any.
pub fn with_watermark(rows: Plan, table: &Table) -> Plan {
    let time = rows.columns.iter().position(|column| column.time == Some(TimeAttribute::Event));
    let (Some(time), Some(watermark)) = (time, table.watermark.clone()) else { return rows };
    let watermark = Watermark { table: table.name.text.clone(), time: rows.column(time), watermark };
    rows.replace(Relation::Timed(Timed::Watermark(watermark)), vec![rows.clone()])
}

/// A time as a column of whole milliseconds, which is added to `plan` if it has none.
fn time_column(plan: &mut Plan, time: &Operand) -> Result<Expr> {
    let exact = match time.kind() {
        Kind::Timestamp(..=3) | Kind::TimestampLtz(..=3) => time.expr.clone(),
        Kind::Timestamp(_) | Kind::Date => time.expr.clone().cast(&Kind::Timestamp(3)),
        Kind::TimestampLtz(_) => time.expr.clone().cast(&Kind::TimestampLtz(3)),
        other => {
            return Err(Diagnostic::new(time.span, format!("a time is needed here, and this is of type {other}"))
                .help("name a TIMESTAMP column, such as that of the table's WATERMARK"));
        }
    };
    if exact.as_column().is_some() {
        return Ok(exact);
    }
    let names = plan.columns.iter().map(|column| column.name.clone()).chain([exact.display(&plan.columns).to_string()]);
    *plan = plan.project(names.zip(identity(&plan.columns).into_iter().chain([exact.clone()])));
    Ok(plan.column(plan.columns.len() - 1))
}

/// A constant length of time.
fn millis(length: &Operand) -> Result<i64> {
    let (sign, literal) = match length.expr.as_call() {
        Some((Op::Negate, [literal])) => (-1, literal),
        Some((Op::Builtin(function), [literal])) if function.name() == "-" => (-1, literal),
        _ => (1, &length.expr),
    };
    match literal.as_value().map(|value| (&value.ty.kind, value)) {
        Some((Kind::IntervalMillis, value)) if value.integer().abs() <= LONGEST_MILLIS => {
            Ok(sign * value.integer() as i64)
        }
        Some((Kind::IntervalMillis, _)) => Err(Diagnostic::new(length.span, "this is over the limit of 10,000 years")),
        Some((Kind::IntervalMonths, _)) => Err(Diagnostic::new(length.span, "months and years have no fixed length")
            .help("give it in days, or GROUP BY FLOOR(time TO MONTH)")),
        _ => Err(Diagnostic::new(length.span, "a constant length of time is needed here")
            .help("write it like INTERVAL '10' MINUTE")),
    }
}

fn positive_millis(length: &Operand) -> Result<i64> {
    Some(millis(length)?)
        .filter(|&millis| millis > 0)
        .ok_or_else(|| Diagnostic::new(length.span, "this length of time must be above 0"))
}

fn timed(timed: Timed, inputs: Vec<Plan>, columns: Vec<Column>, span: Span) -> Plan {
    Plan::new(Relation::Timed(timed), inputs, columns, span)
}
