//! Tables, and the operations on one table.

mod combine;
mod grouped;
mod process;

use std::fmt;
use std::sync::Arc;

use flinkc_driver::{Program, Report};
use flinkc_frontend::ast::{Ordering, Query, QueryKind, Select, StatementKind, TableRef};
use flinkc_plan::catalog::UserFunction;
use flinkc_plan::{Diagnostic, Plan, Result};

pub use self::grouped::{GroupedTable, OverWindowedTable, WindowedTable};
pub use self::process::PartitionedTable;
use crate::api::{StatementSet, TableEnvironment, Target, Window, col, without_columns};
use crate::expr::{Expr, Form, list, names};
use crate::statement_set::explained;
use crate::translate::Translator;

/// The name of a column that lives only from one step of an operation to the next.
const RESULT: &str = "$result";

/// A query that can be built upon. It is immutable and cheap to clone, and computes nothing until it is executed.
///
/// Each call is checked at once. A table keeps the first mistake on the way to it, with the place in the program where
/// that was made, and whatever needs the table's plan returns it.
#[derive(Clone)]
#[must_use]
pub struct Table {
    pub(crate) environment: TableEnvironment,
    /// Its last step, which a limit or a side output amends, and its plan.
    rows: Result<(Arc<Query>, Plan)>,
}

/// A column of a [`Table`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type as `DESCRIBE` prints it, with any `NOT NULL` and the mark of a time attribute.
    pub sql_type: String,
}

impl Table {
    /// Its columns.
    pub fn columns(&self) -> Result<Vec<Column>, Report> {
        let columns = self.environment.reporting(self.plan())?.columns.iter();
        Ok(columns.map(|column| Column { name: column.name.clone(), sql_type: column.type_name() }).collect())
    }

    /// The logical and the physical plan, as `EXPLAIN` prints them.
    #[track_caller]
    pub fn explain(&self) -> Result<String, Report> {
        self.environment.reporting(self.to_program(false)).map(|program| explained(&program))
    }

    /// Computes these columns of each row. With an aggregate among them, all rows are one group.
    #[track_caller]
    pub fn select(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> Self {
        let columns = list(columns);
        self.project(|_| Ok(columns))
    }

    /// Keeps the rows for which a condition is true.
    #[track_caller]
    pub fn filter(&self, condition: impl Into<Expr>) -> Self {
        let condition = condition.into();
        self.amend(|it, select| Ok(Select { filter: Some(it.expr(&condition)?), ..select }))
    }

    /// Keeps one of each set of equal rows.
    #[track_caller]
    pub fn distinct(&self) -> Self {
        self.amend(|it, select| Ok(Select { distinct: Some(it.span()), ..select }))
    }

    /// Gives the first columns these names.
    #[track_caller]
    pub fn alias(&self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        let mut columns = names(columns);
        self.environment.table(|it| {
            let query = it.query(self)?;
            columns.extend(self.plan()?.columns.iter().skip(columns.len()).map(|column| column.name.clone()));
            Ok(it.renamed(query, &columns))
        })
    }

    /// Adds columns, whose names must be new.
    #[track_caller]
    pub fn add_columns(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> Self {
        self.extend(list(columns), false)
    }

    /// Adds columns. One whose name is taken replaces that column in its place.
    #[track_caller]
    pub fn add_or_replace_columns(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> Self {
        self.extend(list(columns), true)
    }

    /// Renames columns, each given as `col("old").alias("new")`.
    #[track_caller]
    pub fn rename_columns(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> Self {
        let renamed = list(columns);
        self.environment.table(|it| {
            let (query, _) = (it.query(self)?, it.input(self)?);
            let mut columns = Vec::from_iter(it.columns.iter().map(|column| column.name.clone()));
            for column in &renamed {
                let (old, [new]) = column.unaliased() else {
                    return Err(Diagnostic::new(it.span_at(&column.0.origin), "this has no new name")
                        .help("give one with `alias`"));
                };
                columns[it.position(old)?].clone_from(new);
            }
            Ok(it.renamed(query, &columns))
        })
    }

    /// Leaves columns out.
    #[track_caller]
    pub fn drop_columns(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> Self {
        let dropped = list(columns);
        self.project(|it| Ok(vec![without_columns(it.expand(&dropped)?)]))
    }

    /// Replaces each row with the result of a scalar function, whose fields become the columns if it is a `ROW`.
    #[track_caller]
    pub fn map(&self, call: impl Into<Expr>) -> Self {
        let call = call.into();
        self.select([call.alias(RESULT)]).spread_result(call.unaliased().1)
    }

    /// Sorts the rows.
    #[track_caller]
    pub fn order_by(&self, keys: impl IntoIterator<Item: Into<Expr>>) -> Self {
        let keys = list(keys);
        self.environment.table(|it| {
            let (query, _) = (it.query(self)?, it.input(self)?);
            let keys = it.expand(&keys).and_then(|keys| it.sort_keys(&keys))?;
            let ordering = Ordering { keys, span: it.span(), ..Ordering::default() };
            Ok(Query { span: ordering.span, kind: QueryKind::Ordered(query.into(), ordering) })
        })
    }

    /// Skips so many rows.
    #[track_caller]
    pub fn offset(&self, rows: u64) -> Self {
        self.bound(|ordering| {
            ordering.offset = ordering.offset.saturating_add(rows);
            ordering.limit = ordering.limit.map(|limit| limit.saturating_sub(rows));
        })
    }

    /// Keeps at most so many rows.
    #[track_caller]
    pub fn fetch(&self, rows: u64) -> Self {
        self.bound(|ordering| ordering.limit = Some(ordering.limit.map_or(rows, |limit| limit.min(rows))))
    }

    /// Each row with each of its windows, as the columns `window_start`, `window_end` and `window_time`.
    #[track_caller]
    pub fn with_windows(&self, window: Window) -> Self {
        self.environment.table(|it| {
            let windowing = it.input(self).and_then(|input| it.windowing(input, &window))?;
            Ok(it.select_all(windowing))
        })
    }

    /// The insert of its rows into a table, which runs when it is executed.
    #[track_caller]
    pub fn insert_into(&self, target: impl Into<Target>) -> StatementSet {
        self.environment.create_statement_set().add_insert(target, self)
    }
}

/// What the other surfaces use.
#[doc(hidden)]
impl Table {
    pub fn environment(&self) -> &TableEnvironment {
        &self.environment
    }

    pub fn plan(&self) -> Result<&Plan> {
        self.rows.as_ref().map(|(_, plan)| plan).map_err(Clone::clone)
    }

    #[track_caller]
    pub fn to_program(&self, will_run: bool) -> Result<Program> {
        let statement =
            |it: &mut Translator<'_>| it.query(self).map(|query| vec![it.statement_of(StatementKind::Query(query))]);
        self.environment.compile(statement, will_run)
    }
}

impl Table {
    #[track_caller]
    pub(crate) fn new(
        environment: &TableEnvironment,
        functions: &[Arc<UserFunction>],
        query: impl FnOnce(&mut Translator<'_>) -> Result<Query> + Send,
    ) -> Self {
        let rows = environment.translate(|it| {
            let query = query(it)?;
            it.state.session.plan(&query, functions).map(|plan| (query.into(), plan))
        });
        Self { environment: environment.clone(), rows }
    }

    /// What its last step reads.
    pub(crate) fn source(&self) -> Result<Option<TableRef>> {
        Ok(if let QueryKind::Select(select) = &self.rows.clone()?.0.kind { select.from.clone() } else { None })
    }

    /// The result of `SELECT *` of this table, once that has been changed.
    #[track_caller]
    fn amend(&self, change: impl FnOnce(&mut Translator<'_>, Select) -> Result<Select> + Send) -> Self {
        self.environment.table(|it| {
            let select = it.input(self).map(|input| it.star(input))?;
            change(it, select).map(|select| it.select(select))
        })
    }

    #[track_caller]
    fn project(&self, columns: impl FnOnce(&mut Translator<'_>) -> Result<Vec<Expr>> + Send) -> Self {
        self.amend(|it, select| Ok(Select { items: columns(it).and_then(|columns| it.items(&columns))?, ..select }))
    }

    #[track_caller]
    fn extend(&self, added: Vec<Expr>, replaces: bool) -> Self {
        self.project(|it| {
            let mut columns =
                Vec::from_iter(it.columns.iter().map(|column| (Some(column.name.clone()), own_column(&column.name))));
            for column in it.expand(&added)? {
                let name = it.own_name(&column)?;
                match columns.iter().position(|(other, _)| other.is_some() && *other == name) {
                    None => columns.push((name, column)),
                    Some(taken) if replaces => columns[taken].1 = column,
                    Some(_) => {
                        let message = format!("there is a column `{}` already", name.unwrap_or_default());
                        return Err(
                            Diagnostic::new(it.span_at(&column.0.origin), message).help("use `add_or_replace_columns`")
                        );
                    }
                }
            }
            Ok(columns.into_iter().map(|(_, column)| column).collect())
        })
    }

    /// Replaces the last column, which is the result of a function, with its fields under these names or their own.
    #[track_caller]
    fn spread_result(&self, names: &[String]) -> Self {
        self.project(|it| {
            let kept = it.columns[..it.columns.len() - 1].iter().map(|column| own_column(&column.name)).collect();
            let fields = match it.kind_of(&col(RESULT))?.as_row() {
                Some(row) => row.fields().iter().map(|field| col(RESULT).get(&field.name).alias(&field.name)).collect(),
                None => vec![col(RESULT).alias("f0")],
            };
            if !names.is_empty() && names.len() != fields.len() {
                return Err(Diagnostic::new(
                    it.span(),
                    format!("there are {} names for {} columns", names.len(), fields.len()),
                ));
            }
            let named = fields
                .iter()
                .enumerate()
                .map(|(at, field)| names.get(at).map_or(field.clone(), |name| field.alias(name)));
            Ok([kept, named.collect::<Vec<_>>()].concat())
        })
    }

    /// Changes the bounds of the sort that gives this table, so that the two are one Top-N.
    #[track_caller]
    fn bound(&self, change: impl FnOnce(&mut Ordering) + Send) -> Self {
        self.environment.table(|it| {
            let (input, mut ordering) = match &self.rows.clone()?.0.kind {
                QueryKind::Ordered(input, ordering) if matches!(input.kind, QueryKind::Planned(_)) => {
                    (input.clone(), ordering.clone())
                }
                _ => (it.query(self)?.into(), Ordering { span: it.span(), ..Ordering::default() }),
            };
            change(&mut ordering);
            Ok(Query { kind: QueryKind::Ordered(input, ordering), span: it.span() })
        })
    }
}

/// The column of this name, even if that is `*`.
fn own_column(name: &str) -> Expr {
    Expr::new(Form::Column(name.into()), [])
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("columns", &self.columns()).finish()
    }
}
