//! Resolves names, checks types, and builds logical plans.

mod aggregate_call;
mod definition;
mod expr;
mod file;
mod from;
mod function;
mod group;
mod hint;
mod host;
mod join;
mod json;
mod order;
mod over;
mod pending;
mod scope;
mod select;
mod set;
mod sink;
mod spread;
mod statistics;
mod subquery;
mod table;
mod time;
mod view;

use flinkc_core::Kind;
use flinkc_plan::durability::TtlHint;
use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::logical::identity;
use flinkc_plan::{Column, Diagnostic, Expr, Plan, Relation, Result, Span};

pub use self::definition::{check_distinct, find_column, too_many_columns};
use self::expr::Binder;
pub use self::expr::built_in_functions;
pub use self::file::{check_declared, marked_as_inferred, only_sums_up_files};
use self::pending::Pending;
use self::scope::Scope;
pub use self::sink::{Enforcers, LengthEnforcer};
use self::subquery::Enclosing;
use crate::Options;
use crate::ast::{self, Name, Ordering, Path, Query, QueryKind};
use crate::catalog::{Catalog, Identifier, Namespace, Object};

/// Validates the queries and expressions of one statement.
pub struct Validator<'a> {
    catalog: &'a Catalog,
    /// Where a name without a database is looked up.
    namespace: &'a Namespace,
    options: &'a Options,
    notes: &'a mut Vec<String>,
    ttl_hints: &'a mut Vec<TtlHint>,
    /// The queries of the enclosing `WITH` clauses, innermost last.
    named_queries: Vec<(String, Plan)>,
    /// The tables and views that have been read.
    reads: Vec<Identifier>,
    is_batch: bool,
    /// What each pending part of an expression stands for, and where that is written.
    pending: Vec<(Pending, Span)>,
    /// The queries around the current one, innermost last.
    enclosing: Vec<Enclosing>,
    /// How many correlations have been given a number.
    correlations: usize,
    /// The columns that are named outside an aggregate, to point at one that is not grouped.
    mentions: Vec<Name>,
}

impl<'a> Validator<'a> {
    pub fn new(
        catalog: &'a Catalog,
        options: &'a Options,
        is_batch: bool,
        notes: &'a mut Vec<String>,
        ttl_hints: &'a mut Vec<TtlHint>,
    ) -> Self {
        Self {
            catalog,
            namespace: catalog.current(),
            options,
            notes,
            ttl_hints,
            named_queries: Vec::new(),
            reads: Vec::new(),
            is_batch,
            pending: Vec::new(),
            enclosing: Vec::new(),
            correlations: 0,
            mentions: Vec::new(),
        }
    }

    /// The query of a statement.
    pub fn query(&mut self, query: &Query) -> Result<Plan> {
        self.plan(query, true)
    }

    /// A query whose rows another one reads, in no particular order.
    fn relation(&mut self, query: &Query) -> Result<Plan> {
        self.plan(query, false)
    }

    /// `is_observed` says whether the order of the rows matters even without a limit.
    fn plan(&mut self, query: &Query, is_observed: bool) -> Result<Plan> {
        let plan = match &query.kind {
            QueryKind::Select(select) => self.select(select, &Ordering::default(), false, query.span)?,
            QueryKind::Planned(plan) => plan.clone(),
            QueryKind::Values(rows) => self.values(rows, query.span)?,
            QueryKind::SetOperation { operator, distinct, inputs } => {
                self.set_operation(*operator, *distinct, inputs, query.span)?
            }
            QueryKind::With(named, body) => {
                let outer = self.named_queries.len();
                for (alias, query) in named {
                    let plan = rename(self.relation(query)?, &alias.columns)?;
                    self.named_queries.push((alias.name.text.clone(), plan));
                }
                let plan = self.plan(body, is_observed)?;
                self.named_queries.truncate(outer);
                plan
            }
            QueryKind::Ordered(body, ordering) => match &body.kind {
                QueryKind::Select(select) => self.select(select, ordering, is_observed, body.span)?,
                _ => {
                    let rows = self.plan(body, ordering.keys.is_empty())?;
                    self.order_result(&rows, ordering, is_observed)?
                }
            },
        };
        check_size(&plan, query.span).map(|()| plan)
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
}

/// Gives all of a plan's columns new names, unless there are none.
pub fn rename(plan: Plan, names: &[Name]) -> Result<Plan> {
    check_names(names, plan.columns.len())?;
    Ok(if names.is_empty() {
        plan
    } else {
        plan.project(names.iter().map(|name| name.text.clone()).zip(identity(&plan.columns)))
    })
}

/// Checks any new names for so many columns.
fn check_names(names: &[Name], width: usize) -> Result<()> {
    let Some(span) = names.iter().map(|name| name.span).reduce(Span::to) else { return Ok(()) };
    if names.len() != width {
        return Err(Diagnostic::new(span, format!("there are {} names for {width} columns", names.len())));
    }
    check_distinct(names, "names two columns")
}

fn check_size(plan: &Plan, span: Span) -> Result<()> {
    if plan.size > MAX_PLAN_SIZE { Err(plan_too_large(span)) } else { Ok(()) }
}

pub fn plan_too_large(span: Span) -> Diagnostic {
    Diagnostic::new(
        span,
        format!("with its views spelled out, this query is over the limit of {MAX_PLAN_SIZE} operators"),
    )
    .help("write a part of it to a table, and read that")
}

/// What a query without `FROM` reads.
fn one_row(span: Span) -> Plan {
    Plan::new(Relation::Values(vec![Vec::new()]), Vec::new(), Vec::new(), span)
}

fn deduplicate(plan: &Plan, span: Span) -> Plan {
    plan.aggregate(identity(&plan.columns), Vec::new(), span)
}

/// Where an item is in a list, to which it is added if it is new.
fn position<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// Flink's name for a column that has none.
fn unnamed(position: usize) -> String {
    format!("EXPR${position}")
}

fn no_common_type(span: Span, a: &Kind, b: &Kind) -> Diagnostic {
    Diagnostic::new(span, format!("{a} and {b} have no common type")).help("CAST one to the type of the other")
}
