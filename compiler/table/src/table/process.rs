//! Process functions between tables.

use flinkc_frontend::ast::{self, TableKind, TableRef};
use flinkc_plan::{Diagnostic, Result};

use super::Table;
use crate::api::Process;
use crate::expr::{Expr, list};

/// One or more tables, each with a key, for a process function.
#[derive(Clone, Debug)]
#[must_use]
pub struct PartitionedTable {
    pub(crate) inputs: Vec<(Table, Vec<Expr>)>,
}

impl Table {
    /// Divides the rows by these columns, for a process function. With none, all rows have one key.
    pub fn partition_by(&self, columns: impl IntoIterator<Item: Into<Expr>>) -> PartitionedTable {
        PartitionedTable { inputs: vec![(self.clone(), list(columns))] }
    }

    /// A side output of the process function that gives this table. In one job, the function runs once for all outputs.
    #[track_caller]
    pub fn side_output(&self, name: &str) -> Self {
        self.environment.table(|it| {
            if let Some(TableRef { kind: TableKind::Process(call), .. }) = self.source()? {
                let call = ast::Process { output: Some(it.name(name)), ..*call };
                return Ok(it.select_all(TableKind::Process(call.into())));
            }
            Err(Diagnostic::new(it.span(), "this table has no side outputs")
                .help("ask the very table that `process` gave"))
        })
    }
}

impl PartitionedTable {
    /// Adds another input, whose rows share the state and the timers of those with an equal key.
    pub fn connect(&self, other: &Self) -> Self {
        Self { inputs: [&self.inputs[..], &other.inputs].concat() }
    }

    /// What a process function emits: the key, the function's own columns, and `rowtime` if each input has an event time.
    #[track_caller]
    pub fn process(&self, function: &Process) -> Table {
        self.inputs[0].0.environment.table(|it| {
            let function = it.process_function(function)?.into();
            let mut input = |(table, key): &(Table, Vec<Expr>)| {
                it.columns.clear();
                let table = it.input(table)?;
                let name = |column: &Expr| {
                    it.position(column).map(|at| it.name_at(&it.columns[at].name.clone(), &column.0.origin))
                };
                Ok((table, key.iter().map(name).collect::<Result<_>>()?))
            };
            let inputs = self.inputs.iter().map(&mut input).collect::<Result<_>>()?;
            Ok(it.select_all(TableKind::Process(ast::Process { function, inputs, output: None }.into())))
        })
    }
}
