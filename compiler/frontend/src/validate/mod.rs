//! Resolves names, checks types, and builds logical plans.

mod aggregate;
mod aggregate_call;
mod definition;
mod expr;
mod from;
mod function;
mod host;
mod json;
mod scope;
mod select;
mod sink;
mod table;
mod view;

use flinkc_core::Kind;
use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::logical::identity;
use flinkc_plan::types::{common_kind, common_type};
use flinkc_plan::{Column, Diagnostic, Expr, Plan, Relation, Result, Span};

pub use self::definition::{check_distinct, find_column, too_many_columns};
use self::expr::Binder;
pub use self::expr::built_in_functions;
use self::scope::Scope;
pub use self::sink::{Enforcers, LengthEnforcer};
use crate::Options;
use crate::ast::{self, Name, Path, Query, QueryKind};
use crate::catalog::{Catalog, Identifier, Namespace, Object};

/// Validates the queries and expressions of one statement.
pub struct Validator<'a> {
    catalog: &'a Catalog,
    /// Where a name without a database is looked up.
    namespace: &'a Namespace,
    options: &'a Options,
    notes: &'a mut Vec<String>,
    /// The queries of the enclosing `WITH` clauses, innermost last.
    named_queries: Vec<(String, Plan)>,
    /// The tables and views that have been read.
    reads: Vec<Identifier>,
}

impl<'a> Validator<'a> {
    pub fn new(catalog: &'a Catalog, options: &'a Options, notes: &'a mut Vec<String>) -> Self {
        Self { catalog, namespace: catalog.current(), options, notes, named_queries: Vec::new(), reads: Vec::new() }
    }

    pub fn query(&mut self, query: &Query) -> Result<Plan> {
        let plan = match &query.kind {
            QueryKind::Select(select) => self.select(select, query.span)?,
            QueryKind::Values(rows) => self.values(rows, query.span)?,
            QueryKind::Union { inputs, distinct } => {
                let union = self.union(inputs, query.span)?;
                if *distinct { deduplicate(&union, query.span) } else { union }
            }
            QueryKind::With(named, body) => {
                let outer = self.named_queries.len();
                for (alias, query) in named {
                    let plan = rename(self.query(query)?, &alias.columns)?;
                    self.named_queries.push((alias.name.text.clone(), plan));
                }
                let plan = self.query(body)?;
                self.named_queries.truncate(outer);
                plan
            }
        };
        if plan.size > MAX_PLAN_SIZE { Err(plan_too_large(query.span)) } else { Ok(plan) }
    }

    /// An expression over these columns. `clause` names its place, for errors.
    pub fn scalar(&mut self, expr: &ast::Expr, columns: &[Column], clause: &'static str) -> Result<Expr> {
        Binder::new(self, &Scope::of(Vec::new(), columns), clause).bind(expr)
    }

    /// The table or view with this name, and that name in full.
    pub fn object(&self, path: &Path) -> Result<(Identifier, &'a Object)> {
        let identifier = self.namespace.identify(path)?;
        let named_queries = self.named_queries.iter().map(|(name, _)| name.as_str());
        let missing = || self.catalog.missing("table or view", &identifier, path, named_queries);
        self.catalog.visible(&identifier).ok_or_else(missing).map(|object| (identifier, object))
    }

    fn values(&mut self, rows: &[Vec<ast::Expr>], span: Span) -> Result<Plan> {
        let mut columns: Vec<Column> =
            (0..rows[0].len()).map(|index| Column::new(unnamed(index), Kind::Null.not_null())).collect();
        let mut bound = Vec::new();
        for row in rows {
            if row.len() != columns.len() {
                let place = row.iter().map(|value| value.span).reduce(Span::to).unwrap_or(span);
                return Err(Diagnostic::new(
                    place,
                    format!("this row has {} values, and the first has {}", row.len(), columns.len()),
                ));
            }
            let mut values = Vec::new();
            for (value, column) in row.iter().zip(&mut columns) {
                let expr = self.scalar(value, &[], "VALUES")?;
                column.ty = common_type(&column.ty, &expr.ty)
                    .ok_or_else(|| no_common_type(value.span, &column.ty.kind, &expr.ty.kind))?;
                values.push(expr);
            }
            bound.push(values);
        }
        let widen =
            |row: Vec<Expr>| row.into_iter().zip(&columns).map(|(value, column)| value.cast(&column.ty.kind)).collect();
        Ok(Plan::new(Relation::Values(bound.into_iter().map(widen).collect()), Vec::new(), columns, span))
    }

    fn union(&mut self, queries: &[Query], span: Span) -> Result<Plan> {
        let inputs = queries.iter().map(|query| self.query(query)).collect::<Result<Vec<_>>>()?;
        let mut kinds: Vec<Kind> = inputs[0].columns.iter().map(|column| column.ty.kind.clone()).collect();
        for (input, query) in inputs.iter().zip(queries).skip(1) {
            if input.columns.len() != kinds.len() {
                return Err(Diagnostic::new(span, "the two sides of UNION have different numbers of columns")
                    .label(queries[0].span, format!("this has {}", kinds.len()))
                    .label(query.span, format!("this has {}", input.columns.len())));
            }
            for (kind, column) in kinds.iter_mut().zip(&input.columns) {
                let mismatch = || {
                    no_common_type(span, kind, &column.ty.kind)
                        .label(query.span, format!("in the column `{}`", column.name))
                };
                *kind = common_kind(kind, &column.ty.kind).ok_or_else(mismatch)?;
            }
        }
        let widen = |input: &Plan| {
            input.project(
                kinds
                    .iter()
                    .enumerate()
                    .map(|(index, kind)| (input.columns[index].name.clone(), input.column(index).cast(kind))),
            )
        };
        Ok(Plan::union(inputs.iter().map(widen).collect(), span))
    }
}

/// Gives all of a plan's columns new names, unless there are none.
pub fn rename(plan: Plan, names: &[Name]) -> Result<Plan> {
    let Some(span) = names.iter().map(|name| name.span).reduce(Span::to) else { return Ok(plan) };
    if names.len() != plan.columns.len() {
        return Err(Diagnostic::new(
            span,
            format!("there are {} names for {} columns", names.len(), plan.columns.len()),
        ));
    }
    let mut seen = std::collections::HashSet::new();
    if let Some(name) = names.iter().find(|name| !seen.insert(&name.text)) {
        return Err(Diagnostic::new(name.span, format!("the name `{}` is given twice", name.text)));
    }
    Ok(plan.project(names.iter().map(|name| name.text.clone()).zip(identity(&plan.columns))))
}

pub fn plan_too_large(span: Span) -> Diagnostic {
    Diagnostic::new(
        span,
        format!("with its views spelled out, this query is over the limit of {MAX_PLAN_SIZE} operators"),
    )
    .help("write a part of it to a table, and read that")
}

fn deduplicate(plan: &Plan, span: Span) -> Plan {
    plan.aggregate(identity(&plan.columns), Vec::new(), span)
}

/// Flink's name for a column that has none.
fn unnamed(position: usize) -> String {
    format!("EXPR${position}")
}

fn no_common_type(span: Span, a: &Kind, b: &Kind) -> Diagnostic {
    Diagnostic::new(span, format!("{a} and {b} have no common type")).help("CAST one to the type of the other")
}
