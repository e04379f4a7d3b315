//! Fits the rows of a query to the table that they are written to.

use std::sync::Arc;

use flinkc_connectors as connectors;
use flinkc_core::types::{MAX_LENGTH, Zone};
use flinkc_core::value::BytesAs;
use flinkc_core::{DataType, Kind};
use flinkc_functions::cast::is_castable;
use flinkc_functions::string::slice::{char_length, octet_length};
use flinkc_plan::expr::{Comparison, Failure};
use flinkc_plan::job::{Sink, Target};
use flinkc_plan::types::is_assignable;
use flinkc_plan::{Diagnostic, Expr, Op, Plan, Result, Span};

use super::Validator;
use super::definition::{check_distinct, find_column};
use super::table::{Access, require_not_null};
use crate::ast::{self, ExprKind, Insert, Name, Query, QueryKind, SelectItem};
use crate::catalog::Table;

/// What becomes of a value that its column's type rules out.
#[derive(Clone, Copy, Default)]
pub struct Enforcers {
    /// Whether a row with NULL in a NOT NULL column is dropped. Otherwise it stops the job.
    pub drop_nulls: bool,
    pub length: LengthEnforcer,
}

/// For text and bytes that already have their column's type, and not its length, as a file can give them.
/// A value of another type is cast, which always trims and pads.
#[derive(Clone, Copy, Default)]
pub enum LengthEnforcer {
    #[default]
    Ignore,
    TrimPad,
    Error,
}

impl Validator<'_> {
    /// Writes `plan`, which is that of the statement's query.
    pub fn write(
        &mut self,
        plan: &Plan,
        insert: &Insert,
        table: &Table,
        enforcers: Enforcers,
    ) -> Result<(Plan, Target)> {
        let span = insert.table.span();
        let access = Access::new(table, &insert.options, ast::Column::is_writable, span)?;
        let mut values: Vec<Option<Expr>> = vec![None; access.columns.len()];
        let mut how = connectors::Insert { overwrite: insert.overwrite, static_partition: Vec::new() };
        let fixed = insert.partition.iter().filter(|(_, value)| value.is_some()).map(|(name, _)| name);
        check_distinct(fixed.chain(&insert.columns), "is given two values")?;
        for (name, value) in &insert.partition {
            let index = partition_key(table, &access, name)?;
            if let Some(value) = value {
                let (value, text) = static_value(value, access.columns[index].1)?;
                values[index] = Some(value);
                how.static_partition.push((index, text));
            }
        }
        let targets: Vec<usize> = match insert.columns.is_empty() {
            true => (0..values.len()).filter(|&index| values[index].is_none()).collect(),
            false => insert.columns.iter().map(|name| writable(table, &access, name)).collect::<Result<_>>()?,
        };
        if targets.len() != plan.columns.len() {
            return Err(wrong_width(plan, insert, targets.iter().map(|&index| &access.columns[index].0.name)));
        }
        for (position, &index) in targets.iter().enumerate() {
            values[index] = Some(assign(plan.column(position), access.columns[index], &insert.query, position)?);
        }
        let or_null = |(value, &(column, ty)): (Option<Expr>, &(&ast::Column, &DataType))| match value {
            Some(value) => Ok((column.name.text.clone(), value)),
            None if ty.nullable => Ok((column.name.text.clone(), Expr::null(ty.kind.clone()))),
            None => {
                Err(Diagnostic::new(span, format!("the column `{}` is NOT NULL, and gets no value", column.name.text))
                    .help("add it to the list of columns"))
            }
        };
        let typed = plan.project(values.into_iter().zip(&access.columns).map(or_null).collect::<Result<Vec<_>>>()?);

        let table = access.for_connector(|metadata, declared| is_castable(declared, metadata))?;
        let table = self.guard_secrets(table);
        let accepts = connectors::check_sink(&table, &how, self.notes).map_err(|error| access.explain(&error))?;
        let plan = enforcers.apply(&typed, &access, &table);
        Ok((plan, Target::Table(Arc::new(Sink { table, insert: how, accepts, span, stand_in: None }))))
    }
}

fn writable(table: &Table, access: &Access<'_>, name: &Name) -> Result<usize> {
    let column = &table.declared.columns[find_column(&table.declared, name)?];
    access.position(name).ok_or_else(|| {
        let kind = if column.stored_type().is_some() { "virtual" } else { "computed" };
        Diagnostic::new(name.span, format!("the column `{}` is {kind}, and cannot be written", name.text))
            .help("leave it out")
    })
}

fn partition_key(table: &Table, access: &Access<'_>, name: &Name) -> Result<usize> {
    let keys = &table.declared.partition_keys;
    access.position(name).filter(|_| keys.iter().any(|key| key.text == name.text)).ok_or_else(|| {
        Diagnostic::new(name.span, format!("`{}` is not partitioned by `{}`", table.name.text, name.text))
            .help("declare it with PARTITIONED BY")
            .suggest(&name.text, keys.iter().map(|key| &key.text))
    })
}

/// The value of a partition column, and its text.
fn static_value(value: &ast::Expr, ty: &DataType) -> Result<(Expr, String)> {
    let literal = if let ExprKind::Literal(literal) = &value.kind { Some(literal) } else { None };
    let Some((literal, constant)) = literal.and_then(|literal| Some((literal, literal.as_value()?))) else {
        return Err(Diagnostic::new(value.span, "the value of a partition must be a literal other than NULL")
            .help("to compute it, select it in the query and leave it out of PARTITION"));
    };
    if !is_castable(&literal.ty.kind, &ty.kind) {
        return Err(Diagnostic::new(value.span, format!("this partition column is of type {}", ty.kind)));
    }
    Ok((literal.clone().cast(&ty.kind), constant.display(&Zone::UTC, BytesAs::Utf8).to_string()))
}

fn assign(value: Expr, (column, ty): (&ast::Column, &DataType), query: &Query, position: usize) -> Result<Expr> {
    let (from, to) = (&value.ty.kind, &ty.kind);
    if is_assignable(from, to) {
        return Ok(value.cast(to));
    }
    let message = format!("the column `{}` takes {to}, and the query gives it {from}", column.name.text);
    let order = "values are matched to columns by position, not by name";
    Err(Diagnostic::new(item_span(query, position), message).help(if is_castable(from, to) {
        format!("write CAST(... AS {to}); {order}")
    } else {
        order.into()
    }))
}

/// Where a query computes one of its columns, as closely as that is known.
fn item_span(query: &Query, position: usize) -> Span {
    match &query.kind {
        QueryKind::Select(select) => {
            let spans = select.items.iter().take(position + 1).map(|item| match item {
                SelectItem::Expr(expr, _) => Ok(expr.span),
                SelectItem::Star(_, span) => Err(*span),
            });
            spans.reduce(Result::and).map_or(query.span, |span| span.unwrap_or_else(|star| star))
        }
        QueryKind::Values(rows) => rows[0].get(position).map_or(query.span, |value| value.span),
        QueryKind::With(_, body) | QueryKind::Ordered(body, _) => item_span(body, position),
        _ => query.span,
    }
}

fn wrong_width<'n>(plan: &Plan, insert: &Insert, targets: impl ExactSizeIterator<Item = &'n Name>) -> Diagnostic {
    const MOST_LISTED: usize = 20;
    let (found, wanted) = (plan.columns.len(), targets.len());
    let names: Vec<_> = targets.take(MOST_LISTED).map(|name| format!("`{}`", name.text)).collect();
    let takes = format!("takes {}{}", names.join(", "), if wanted > MOST_LISTED { ", ..." } else { "" });
    let (columns, table) = (if found == 1 { "column" } else { "columns" }, &insert.table);
    let span = if found > wanted { item_span(&insert.query, wanted) } else { insert.query.span };
    let error = Diagnostic::new(span, format!("the query has {found} {columns}, and `{table}` takes {wanted}"));
    error.label(table.span(), takes).help(match found < wanted && insert.columns.is_empty() {
        true => format!("to leave the others NULL, list the columns that it fills: INSERT INTO {table} (a, b) ..."),
        false => "select one value for each column, in this order".into(),
    })
}

impl Enforcers {
    /// From rows of the declared types, apart from their nullability, to rows for the connector.
    fn apply(self, typed: &Plan, access: &Access<'_>, table: &connectors::Table) -> Plan {
        let may_fail = |&index: &usize| typed.columns[index].ty.nullable && !access.columns[index].1.nullable;
        let dropped = (0..typed.columns.len()).filter(may_fail).filter(|_| self.drop_nulls);
        let kept = typed.filter(Expr::and(dropped.map(|index| typed.column(index).is_null().negated())));
        kept.project(table.columns.iter().enumerate().map(|(index, column)| {
            let subject = format!("the column `{}` of `{}`", column.name, table.name);
            let value = self.length.apply(kept.column(index), &subject);
            let value = require_not_null(value, access.columns[index].1, || Failure {
                message: format!("{subject} is NOT NULL, and the query gave it NULL"),
                help: "fill the value in with COALESCE, or SET 'table.exec.sink.not-null-enforcer' = 'DROP'".into(),
            });
            (column.name.clone(), value.cast(&column.ty.kind))
        }))
    }
}

impl LengthEnforcer {
    fn apply(self, value: Expr, subject: &str) -> Expr {
        let kind = value.ty.kind.clone();
        let (length, comparison) = match kind {
            Kind::Char(length) | Kind::Binary(length) => (length, Comparison::Eq),
            Kind::Varchar(length) | Kind::Varbinary(length) if length < MAX_LENGTH => (length, Comparison::Le),
            _ => return value,
        };
        let (unbounded, measure) = match kind.is_text() {
            true => (Kind::STRING, &char_length::DECLARATION),
            false => (Kind::BYTES, &octet_length::DECLARATION),
        };
        match self {
            Self::Ignore => value,
            Self::TrimPad => value.cast(&unbounded).cast(&kind),
            Self::Error => {
                let size = Expr::strict(Op::Builtin(measure), vec![value.clone().cast(&unbounded)], Kind::Int);
                let fits = size.compare(comparison, Expr::scalar(Kind::Int, length as i32));
                let fitting = Expr::case(vec![(fits, value.clone())], Expr::null(kind.clone()));
                let checked = require_not_null(fitting, &kind.clone().not_null(), || Failure {
                    message: format!("{subject} is {kind}, and the query gave it a value of another length"),
                    help: "SET 'table.exec.sink.type-length-enforcer' = 'TRIM_PAD' makes it fit".into(),
                });
                Expr::case(vec![(value.clone().is_null(), value)], checked)
            }
        }
    }
}
