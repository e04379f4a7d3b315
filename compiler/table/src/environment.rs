//! The definitions and options that tables are built in.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flinkc_driver::{Numbering, Options, Program, Report, compile_jobs};
use flinkc_frontend::Session;
use flinkc_frontend::ast::{
    self, Alias, Create, Definition, IfTaken, Property, Query, QueryKind, StatementKind, TableKind,
};
use flinkc_plan::limits::with_deep_stack;
use flinkc_plan::{Diagnostic, Result};

use crate::api::{Expr, Function, StatementSet, Table, TableDescriptor};
use crate::expr::list;
use crate::sources::{Origin, Sources};
use crate::translate::Translator;

/// Holds tables, views, functions and options, as a script does. Its clones share them.
#[derive(Clone)]
pub struct TableEnvironment {
    state: Arc<Mutex<State>>,
    /// The place of the next call, if that is not where Rust sees it.
    origin: Option<Origin>,
}

pub(crate) struct State {
    pub session: Session,
    pub sources: Sources,
    /// How many tables have had no name.
    pub anonymous: usize,
    numbering: Numbering,
}

impl Default for TableEnvironment {
    fn default() -> Self {
        Self::with_options(Options::hosted())
    }
}

impl TableEnvironment {
    /// An environment in streaming mode.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets an option, as `SET` does. Set `execution.runtime-mode` before making any table.
    #[track_caller]
    pub fn set(&self, key: &str, value: &str) -> Result<(), Report> {
        self.apply(|it| {
            Ok(StatementKind::Set(Property { key: it.name(key), value: value.into(), value_span: it.span() }))
        })
    }

    /// Applies statements that run nothing, such as `CREATE TABLE`, `CREATE FUNCTION` and `SET`.
    #[track_caller]
    pub fn define(&self, sql: &str) -> Result<(), Report> {
        self.reporting(self.translate(|it| {
            it.statements(sql)?.into_iter().try_for_each(|statement| {
                let runs = match &statement.kind {
                    StatementKind::Create(_, definition) => matches!(**definition, Definition::TableAs(..)),
                    kind => {
                        matches!(kind, StatementKind::Query(_) | StatementKind::Inserts(_) | StatementKind::Show(_))
                    }
                };
                let error = Diagnostic::new(statement.span, "this statement is a job, and no definition");
                if runs {
                    Err(error.help("use `sql_query` or `execute_sql`"))
                } else {
                    it.state.session.apply(statement)
                }
            })
        }))
    }

    /// Defines a table.
    #[track_caller]
    pub fn create_table(&self, path: &str, descriptor: &TableDescriptor) -> Result<(), Report> {
        self.create(path, Creation::PLAIN, |it| Ok(Definition::Table(it.definition(descriptor)?, None)))
    }

    /// Gives a table a name, by which SQL can read it.
    #[track_caller]
    pub fn create_view(&self, path: &str, table: &Table) -> Result<(), Report> {
        self.create(path, Creation::PLAIN, |it| it.view(table))
    }

    /// Gives a function a name, by which SQL and [`call`](crate::api::call) can call it.
    #[track_caller]
    pub fn create_function(&self, name: &str, function: &Function) -> Result<(), Report> {
        self.create(name, Creation::PLAIN, |it| Ok(Definition::Function(function.named(&it.path(name)?.last().text))))
    }

    /// The table or view with this name, which is written as in SQL.
    #[track_caller]
    pub fn from_path(&self, path: &str) -> Table {
        self.table(|it| it.path(path).map(|path| it.select_all(TableKind::Named(path, Default::default()))))
    }

    /// The rows of a file, a folder or a glob, whose columns are inferred from a sample, as with `FROM 'path'`.
    ///
    /// The options are those of that form's `OPTIONS` hint, such as `format`, `csv.field-delimiter` and `type.COLUMN`.
    #[track_caller]
    pub fn from_file(
        &self,
        path: &str,
        options: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Table {
        let options: Vec<(String, String)> =
            options.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        self.table(|it| {
            let option = |(key, value): (String, String)| {
                let property = Property { key: it.name(&key), value, value_span: it.span() };
                (key, property)
            };
            let options = options.into_iter().map(option).collect();
            let file = ast::File { path: it.name(path), options };
            Ok(it.select_all(TableKind::File(file)))
        })
    }

    /// A table that has no name.
    #[track_caller]
    pub fn from_descriptor(&self, descriptor: &TableDescriptor) -> Table {
        self.table(|it| {
            let kind = TableKind::Anonymous(it.anonymous(descriptor), it.definition(descriptor)?.into());
            Ok(it.select_all(kind))
        })
    }

    /// A table of these rows, each a tuple, a [`row`](crate::api::row) or one value. Its columns are `f0`, `f1` and so on.
    #[track_caller]
    pub fn from_values(&self, rows: impl IntoIterator<Item: Into<Expr>>) -> Table {
        let rows = list(rows);
        self.table(|it| {
            let rows = rows.iter().map(|row| it.expr(row).map(ast::Expr::into_fields)).collect::<Result<Vec<_>>>()?;
            let Some(width) = rows.first().map(Vec::len) else {
                return Err(Diagnostic::new(it.span(), "there are no rows to take the columns from")
                    .help("give one, and `fetch(0)`"));
            };
            let values = Query { kind: QueryKind::Values(rows), span: it.span() };
            Ok(it.renamed(values, &Vec::from_iter((0..width).map(|index| format!("f{index}")))))
        })
    }

    /// The result of a query.
    #[track_caller]
    pub fn sql_query(&self, sql: &str) -> Table {
        self.sql_query_with(sql, &[], &[])
    }

    /// A set of inserts that run as one job. It starts empty.
    pub fn create_statement_set(&self) -> StatementSet {
        StatementSet::new(self.clone())
    }
}

/// The words around the name in a `CREATE`.
#[derive(Clone, Copy)]
pub(crate) struct Creation {
    pub temporary: bool,
    pub keeps_older: bool,
}

impl Creation {
    const PLAIN: Self = Self { temporary: false, keeps_older: false };
}

/// What the other surfaces use.
#[doc(hidden)]
impl TableEnvironment {
    pub fn with_options(options: Options) -> Self {
        let (sources, anonymous, numbering) = Default::default();
        let state = State { session: Session::new(options), sources, anonymous, numbering };
        Self { state: Arc::new(Mutex::new(state)), origin: None }
    }

    /// The same environment, for a call at this place.
    #[must_use]
    pub fn at(&self, origin: Origin) -> Self {
        Self { state: self.state.clone(), origin: Some(origin) }
    }

    /// Applies any statements, and compiles their jobs.
    #[track_caller]
    pub fn compile_sql(&self, sql: &str) -> Result<Program> {
        self.compile(|it| it.statements(sql), true)
    }

    /// A query in which some names stand for these tables and functions.
    #[track_caller]
    pub fn sql_query_with(&self, sql: &str, tables: &[(String, Table)], functions: &[(String, Function)]) -> Table {
        let functions = Vec::from_iter(functions.iter().map(|(name, function)| Arc::new(function.named(name))));
        Table::new(self, &functions, |it| {
            let query = match it.statement(sql)? {
                ast::Statement { kind: StatementKind::Query(query), explain: false, .. } => query,
                other => return Err(Diagnostic::new(other.span, "this is no query").help("run it with `execute_sql`")),
            };
            let named = |(name, table): &(String, Table)| {
                Ok((Alias { name: it.name(name), columns: Vec::new() }, it.query(table)?))
            };
            let named = tables.iter().map(named).collect::<Result<Vec<_>>>()?;
            Ok(if named.is_empty() {
                query
            } else {
                Query { span: query.span, kind: QueryKind::With(named, query.into()) }
            })
        })
    }

    /// Looks at the session.
    pub fn inspect<T>(&self, look: impl FnOnce(&Session) -> T) -> T {
        look(&self.state().session)
    }

    /// The diagnostic of a call in this environment, as its user sees it.
    pub fn report(&self, diagnostic: Diagnostic, colored: bool) -> Report {
        self.state().sources.report(diagnostic, colored)
    }

    pub fn reporting<T>(&self, outcome: Result<T>) -> Result<T, Report> {
        outcome.map_err(|diagnostic| self.report(diagnostic, false))
    }
}

impl TableEnvironment {
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.state, &other.state)
    }

    /// Does the work of one call, on a stack that fits any expression.
    #[track_caller]
    pub(crate) fn translate<T: Send>(&self, work: impl FnOnce(&mut Translator<'_>) -> Result<T> + Send) -> Result<T> {
        let origin = self.origin.clone().unwrap_or(Origin::here());
        with_deep_stack(|| work(&mut Translator::new(self, &mut self.state(), origin)))
    }

    #[track_caller]
    pub(crate) fn table(&self, query: impl FnOnce(&mut Translator<'_>) -> Result<Query> + Send) -> Table {
        Table::new(self, &[], query)
    }

    #[track_caller]
    pub(crate) fn create(
        &self,
        path: &str,
        Creation { temporary, keeps_older }: Creation,
        definition: impl FnOnce(&mut Translator<'_>) -> Result<Definition> + Send,
    ) -> Result<(), Report> {
        let if_taken = if keeps_older { IfTaken::Keep } else { IfTaken::Fail };
        self.apply(|it| {
            Ok(StatementKind::Create(Create { name: it.path(path)?, temporary, if_taken }, definition(it)?.into()))
        })
    }

    #[track_caller]
    pub(crate) fn apply(
        &self,
        kind: impl FnOnce(&mut Translator<'_>) -> Result<StatementKind> + Send,
    ) -> Result<(), Report> {
        self.reporting(self.translate(|it| {
            kind(it).and_then(|kind| {
                let statement = it.statement_of(kind);
                it.state.session.apply(statement)
            })
        }))
    }

    /// Only jobs that are going to run take up a number, by which they find their checkpoints.
    #[track_caller]
    pub(crate) fn compile(
        &self,
        statements: impl FnOnce(&mut Translator<'_>) -> Result<Vec<ast::Statement>> + Send,
        will_run: bool,
    ) -> Result<Program> {
        self.translate(|it| {
            let (statements, State { session, numbering, .. }) = (statements(it)?, &mut *it.state);
            let applied = statements.into_iter().try_for_each(|statement| session.apply(statement));
            let (script, mut next) = (session.take_script(), numbering.clone());
            let program = applied.and_then(|()| compile_jobs(script, session.options(), &mut next))?;
            if will_run {
                *numbering = next;
            }
            Ok(program)
        })
    }
}

impl fmt::Debug for TableEnvironment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableEnvironment").finish_non_exhaustive()
    }
}
