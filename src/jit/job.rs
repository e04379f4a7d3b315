//! A compiled job that has not started.

use std::fmt;
use std::sync::Arc;

use flinkc_connectors::Instance;
use flinkc_connectors::console::Format;
use flinkc_core::{DataType, Environment};
use flinkc_driver::{CompiledJob, HostTable};
use flinkc_jit::MachineCode;
use flinkc_plan::Span;
use flinkc_plan::limits::with_deep_stack;

use super::Query;
use super::registry::Linked;
use crate::Result;
use crate::engine::{Engine, Feed, Snapshot};

/// A compiled query, `INSERT` or statement set. It can be started any number of times.
pub struct Job {
    compiled: Arc<CompiledJob>,
    functions: Linked,
    notes: Vec<String>,
}

/// A column of a table or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type as SQL writes it, without `NOT NULL`.
    pub sql_type: String,
    /// Whether it can be NULL.
    pub nullable: bool,
}

impl Column {
    fn new(name: &str, ty: &DataType) -> Self {
        Self { name: name.into(), sql_type: ty.kind.to_string(), nullable: ty.nullable }
    }
}

impl Job {
    pub(super) fn new(compiled: CompiledJob, functions: Linked, notes: Vec<String>) -> Self {
        Self { compiled: Arc::new(compiled), functions, notes }
    }

    pub(super) fn span(&self) -> Span {
        self.compiled.span
    }

    /// The columns of its result. An `INSERT` has none.
    pub fn columns(&self) -> Vec<Column> {
        let fields = self.compiled.description.result().into_iter().flat_map(|result| &result.fields);
        fields.map(|field| Column::new(&field.name, &field.ty)).collect()
    }

    /// The name of each table that the program feeds, with the columns that a row of it gives values for.
    pub fn tables(&self) -> impl Iterator<Item = (&str, Vec<Column>)> {
        self.compiled.host_tables.iter().map(|HostTable { source, .. }| {
            let columns = source.table.columns.iter().map(|column| Column::new(&column.name, &column.ty));
            (source.table.name.as_str(), columns.collect())
        })
    }

    /// The compiler's remarks on the script, such as that an option has no effect.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Generates machine code, opens the connectors, and starts as [`crate::Query::new`] does.
    pub fn start(&self) -> Result<Query> {
        self.begin(None)
    }

    /// The same for [`crate::Query::restore`].
    pub fn restore(&self, snapshot: &[u8]) -> Result<Query> {
        self.begin(Some((snapshot, false)))
    }

    /// The same for [`crate::Query::restore_allowing_loss`].
    pub fn restore_allowing_loss(&self, snapshot: &[u8]) -> Result<Query> {
        self.begin(Some((snapshot, true)))
    }

    /// Runs it to its end, and prints any result.
    pub(crate) fn print(&self) -> Result<()> {
        self.open(None, true)?.finish().map(drop)
    }

    fn begin(&self, snapshot: Snapshot<'_>) -> Result<Query> {
        self.open(snapshot, false)
    }

    fn open(&self, snapshot: Snapshot<'_>, prints: bool) -> Result<Query> {
        let CompiledJob { description, host_tables, .. } = &*self.compiled;
        let code = with_deep_stack(|| MachineCode::compile(description))?;
        let (compiled, functions) = (self.compiled.clone(), self.functions.clone());
        let open = move |seat| {
            let environment = Environment::new(compiled.description.zone.as_deref())?.seated(seat);
            let link = |function: &_| functions.get(function).cloned();
            let instance = with_deep_stack(|| code.start(&compiled.description, environment, &link))?;
            if !prints {
                return Ok(instance);
            }
            let inputs = instance.inputs.clone();
            Ok(Instance { job: instance.printing(Format::Table, Box::new(std::io::stdout())), inputs, result: None })
        };
        let feeds = host_tables.iter().map(|table| Feed {
            name: &table.source.table.name,
            fields: table.used_fields(),
            scans: table.scans.clone(),
        });
        let (options, reads_connectors) = (description.state.clone(), self.compiled.reads_connectors());
        let engine = Engine::start(Box::new(open), options, feeds.collect(), reads_connectors, snapshot)?;
        Ok(Query { engine, tables: host_tables.clone() })
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("columns", &self.columns()).finish_non_exhaustive()
    }
}
