//! Inserts that run together.

use flinkc_driver::{Program, Report};
use flinkc_frontend::ast::{Insert, Path, Statement, StatementKind};
use flinkc_plan::explain::explain;
use flinkc_plan::limits::with_deep_stack;
use flinkc_plan::{Diagnostic, Result};

use crate::api::{Table, TableDescriptor, TableEnvironment};
use crate::translate::Translator;

/// A table to write to. It converts from a name and from a [`TableDescriptor`].
#[derive(Clone, Debug)]
pub struct Target(Destination);

#[derive(Clone, Debug)]
enum Destination {
    Named(String),
    Described(Box<TableDescriptor>),
}

impl From<&str> for Target {
    fn from(path: &str) -> Self {
        Self(Destination::Named(path.into()))
    }
}

impl From<TableDescriptor> for Target {
    fn from(descriptor: TableDescriptor) -> Self {
        Self(Destination::Described(descriptor.into()))
    }
}

impl From<&TableDescriptor> for Target {
    fn from(descriptor: &TableDescriptor) -> Self {
        descriptor.clone().into()
    }
}

/// Inserts that run as one job, and compute once what they have in common. Like a [`Table`], it keeps its first mistake.
#[derive(Clone, Debug)]
#[must_use]
pub struct StatementSet {
    pub(crate) environment: TableEnvironment,
    pub(crate) inserts: Result<Vec<Insert>>,
}

impl StatementSet {
    pub(crate) fn new(environment: TableEnvironment) -> Self {
        Self { environment, inserts: Ok(Vec::new()) }
    }

    /// Adds `INSERT INTO`.
    #[track_caller]
    pub fn add_insert(self, target: impl Into<Target>, table: &Table) -> Self {
        let target = target.into();
        self.with(|it| it.insert(&target, table, false))
    }

    /// Adds `INSERT OVERWRITE`.
    #[track_caller]
    pub fn add_insert_overwrite(self, target: impl Into<Target>, table: &Table) -> Self {
        let target = target.into();
        self.with(|it| it.insert(&target, table, true))
    }

    /// Adds an `INSERT` in SQL.
    #[track_caller]
    pub fn add_insert_sql(self, sql: &str) -> Self {
        self.with(|it| match it.statement(sql)? {
            Statement { kind: StatementKind::Inserts(inserts), explain: false, .. } => Ok(inserts),
            other => Err(Diagnostic::new(other.span, "this is no INSERT")),
        })
    }

    /// Adds the inserts of another set.
    #[track_caller]
    pub fn add_all(self, other: &Self) -> Self {
        self.with(|it| it.check_own(&other.environment).and_then(|()| other.inserts.clone()))
    }

    /// The logical and the physical plan, as `EXPLAIN` prints them.
    #[track_caller]
    pub fn explain(&self) -> Result<String, Report> {
        self.environment.reporting(self.to_program(false)).map(|program| explained(&program))
    }

    #[doc(hidden)]
    pub fn environment(&self) -> &TableEnvironment {
        &self.environment
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn to_program(&self, will_run: bool) -> Result<Program> {
        let statement = |it: &mut Translator<'_>| match self.inserts.clone()? {
            none if none.is_empty() => {
                Err(Diagnostic::new(it.span(), "the statement set is empty").help("add an insert"))
            }
            inserts => Ok(vec![it.statement_of(StatementKind::Inserts(inserts))]),
        };
        self.environment.compile(statement, will_run)
    }

    #[track_caller]
    fn with(self, more: impl FnOnce(&mut Translator<'_>) -> Result<Vec<Insert>> + Send) -> Self {
        let Self { environment, inserts } = self;
        let inserts = environment.translate(|it| Ok(inserts?.into_iter().chain(more(it)?).collect()));
        Self { environment, inserts }
    }
}

pub(crate) fn explained(program: &Program) -> String {
    let text = || program.jobs.iter().map(|job| explain(&job.outputs, &job.plan)).collect();
    with_deep_stack(text)
}

impl Translator<'_> {
    fn insert(&mut self, target: &Target, source: &Table, overwrite: bool) -> Result<Vec<Insert>> {
        let (table, definition) = match &target.0 {
            Destination::Named(path) => (self.path(path)?, None),
            Destination::Described(descriptor) => {
                (Path(vec![self.anonymous(descriptor)]), Some(self.definition(descriptor)?.into()))
            }
        };
        let (options, partition, columns) = Default::default();
        Ok(vec![Insert { table, definition, overwrite, options, partition, columns, query: self.query(source)? }])
    }
}
