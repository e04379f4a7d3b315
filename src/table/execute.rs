//! Runs tables with the JIT, on the caller's thread.

use std::fmt;

use super::{Pipeline, Table, TableEnvironment, Target};
use crate::jit::{Compiler, Job, Query, Row};
use crate::{Change, Diagnostic};

/// Why a table gave no result.
#[non_exhaustive]
pub enum Error {
    /// The query is wrong.
    Query(Diagnostic),
    /// It failed while it ran.
    Run(crate::Error),
}

/// Compiles and runs a [`Table`] or a [`StatementSet`](super::StatementSet).
pub trait Execute: Pipeline {
    /// A job that can be started, fed and restored. It touches no data.
    #[track_caller]
    fn compile(&self) -> Result<Job, Diagnostic> {
        self.compile_with(&Compiler::new())
    }

    /// The same for one that calls functions of `CREATE FUNCTION`, whose code a compiler has been given.
    #[track_caller]
    fn compile_with(&self, compiler: &Compiler) -> Result<Job, Diagnostic> {
        let (environment, program) = self.program();
        environment.reporting(program.and_then(|program| compiler.link(program))).map(|mut jobs| jobs.remove(0))
    }

    /// Starts the job. It goes on as it is fed, polled or run.
    #[track_caller]
    fn start(&self) -> Result<Query, Error> {
        Ok(self.compile()?.start()?)
    }

    /// Runs the job to its end. A table's result is printed, as `flinkc run` prints it.
    #[track_caller]
    fn execute(&self) -> Result<(), Error> {
        Ok(self.compile()?.print()?)
    }
}

impl<T: Pipeline> Execute for T {}

/// What only a [`Table`] can do.
pub trait ExecuteQuery {
    /// Runs it to its end, and returns its changelog.
    fn collect(&self) -> Result<Vec<Change<Row>>, Error>;

    /// Writes it to a table, and returns when that is done.
    fn execute_insert(&self, target: impl Into<Target>) -> Result<(), Error>;
}

impl ExecuteQuery for Table {
    #[track_caller]
    fn collect(&self) -> Result<Vec<Change<Row>>, Error> {
        Ok(self.start()?.finish()?.owned().collect())
    }

    #[track_caller]
    fn execute_insert(&self, target: impl Into<Target>) -> Result<(), Error> {
        self.insert_into(target).execute()
    }
}

/// Runs SQL in a [`TableEnvironment`].
pub trait ExecuteSql {
    /// Runs any statements in order, each to its end, as `flinkc run` does.
    fn execute_sql(&self, sql: &str) -> Result<(), Error>;
}

impl ExecuteSql for TableEnvironment {
    #[track_caller]
    fn execute_sql(&self, sql: &str) -> Result<(), Error> {
        let jobs = self.reporting(self.compile_sql(sql).and_then(|program| Compiler::new().link(program)))?;
        Ok(jobs.iter().try_for_each(Job::print)?)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Query(diagnostic)
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Self::Run(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Query(diagnostic) => diagnostic.fmt(f),
            Self::Run(error) => error.fmt(f),
        }
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` show the place too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
