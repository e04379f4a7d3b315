//! Compiles SQL that is known only at run time to machine code. It needs the feature `jit`.
//!
//! ```
//! use flinkc::jit::{Compiler, Value};
//!
//! let sql = "CREATE TABLE orders (name STRING, amount INT);
//!            SELECT name, SUM(amount) AS total FROM orders GROUP BY name";
//! let mut query = Compiler::new().compile(sql)?.start()?;
//! let change = query.insert("orders", ["Alice".into(), 10.into()])?.next().unwrap();
//! assert_eq!(change.row.get(1), Some(Value::Integer(10)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod job;
mod query;
mod registry;
mod row;
mod value;

use std::sync::Arc;

use flinkc_driver::{CompiledJob, Options, Program};
use flinkc_functions::user::Implementation;
use flinkc_plan::Span;
use flinkc_plan::catalog::FunctionKind;
pub use job::{Column, Job};
pub use query::Query;
pub use row::{Row, RowRef};
pub use value::Value;

use self::registry::{Registered, Registry};
use crate::function::{Aggregating, Scalar, Signature, Tabular};
use crate::{Aggregate, Diagnostic, Retract, ScalarFunction, TableFunction};

/// Compiles scripts, which may call the Rust functions that it has been given.
///
/// A script declares such a function with `CREATE FUNCTION ... AS 'path'`, where the path is the one that it was
/// given under. Functions may share a path if their types differ.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    functions: Registry,
}

impl Compiler {
    /// A compiler without user functions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a scalar function.
    #[must_use]
    pub fn function<S: 'static>(self, path: &str, function: impl ScalarFunction<S>) -> Self {
        let function = Scalar::new(function);
        self.with(path, FunctionKind::Scalar, function.signature, Implementation::Callable(Arc::new(function)))
    }

    /// Adds a table function.
    #[must_use]
    pub fn table_function<S: 'static>(self, path: &str, function: impl TableFunction<S>) -> Self {
        let function = Tabular::new(function);
        self.with(path, FunctionKind::Table, function.signature, Implementation::Callable(Arc::new(function)))
    }

    /// Adds an aggregate function for inputs that only insert.
    #[must_use]
    pub fn aggregate<A: Aggregate>(self, path: &str) -> Self {
        self.with_aggregate(path, Aggregating::<A>::inserting())
    }

    /// Adds an aggregate function for any input.
    #[must_use]
    pub fn retractable_aggregate<A: Retract>(self, path: &str) -> Self {
        self.with_aggregate(path, Aggregating::<A>::retracting())
    }

    /// Compiles a script of definitions and one query, `INSERT` or statement set. It touches no data.
    pub fn compile(&self, script: &str) -> Result<Job, Diagnostic> {
        let mut jobs = self.compile_all(script)?.into_iter();
        let error = match (jobs.next(), jobs.next()) {
            (Some(job), None) => return Ok(job),
            (Some(_), Some(second)) => flinkc_plan::Diagnostic::new(second.span(), "this is the script's second job")
                .help("use `compile_all`, or put INSERTs that run together in an EXECUTE STATEMENT SET"),
            (None, _) => flinkc_plan::Diagnostic::new(Span { start: script.len(), end: script.len() }, NO_JOB),
        };
        Err(Diagnostic::new(error, ORIGIN, script))
    }

    /// Compiles a script of any number of jobs. To do as `flinkc run` does, run each to its end, in order.
    pub fn compile_all(&self, script: &str) -> Result<Vec<Job>, Diagnostic> {
        let jobs = flinkc_driver::compile(script, &Options::hosted()).and_then(|program| self.link(program));
        jobs.map_err(|error| Diagnostic::new(error, ORIGIN, script))
    }

    pub(crate) fn link(&self, program: Program) -> flinkc_plan::Result<Vec<Job>> {
        let link = |job: CompiledJob| {
            let functions = self.functions.link(&job.description)?;
            Ok(Job::new(job, functions, program.notes.clone()))
        };
        program.jobs.into_iter().map(link).collect()
    }

    fn with_aggregate<A: Aggregate>(self, path: &str, function: Aggregating<A>) -> Self {
        let signature = function.signature;
        self.with(path, FunctionKind::Aggregate, signature, Implementation::Accumulating(Arc::new(function)))
    }

    fn with(mut self, path: &str, kind: FunctionKind, signature: Signature, code: Implementation) -> Self {
        self.functions.add(Registered { path: path.into(), kind, signature, code });
        self
    }
}

/// What a diagnostic calls the script.
const ORIGIN: &str = "<script>";
const NO_JOB: &str = "the script ends without a query or an INSERT";
