//! What a back end is given: the runtime's operators, how they connect, and their kernels.

use std::sync::{Arc, LazyLock};

use flinkc_connectors::console::ResultTable;
use flinkc_connectors::{Bound, Table};
use flinkc_core::checkpoint::{Identity, StateOptions};
use flinkc_core::operator::MemoryOptions;
use flinkc_core::parallel::Placement;
use flinkc_core::watch::Outline;
use flinkc_plan::catalog::UserFunction;
use flinkc_plan::job::Sink;
use flinkc_plan::logical::Source;

use crate::ir::KernelSet;
use crate::operators::Blueprint;

/// One job, ready for code generation.
#[derive(Debug)]
pub struct JobDescription {
    /// The time zone's name, or `None` for the machine's.
    pub zone: Option<String>,
    /// The budget of its batch operators.
    pub memory: MemoryOptions,
    /// Where its streaming state lives, and how that survives a failure.
    pub state: StateOptions,
    /// What each node is, unless the job is in batch mode.
    pub identities: Vec<Identity>,
    /// Where each node runs if the job may have several workers, and the kernels that those refer to.
    pub placements: Vec<Placement>,
    /// See [`Placement::routers`].
    pub routers: Vec<KernelsId>,
    /// What it is told of itself for those who watch it.
    pub outline: Outline,
    /// The operators, each after its inputs.
    pub nodes: Vec<Node>,
    /// The kernels of all operators.
    pub kernels: Vec<Arc<KernelSet>>,
}

/// The position of a [`KernelSet`] in its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelsId(pub usize);

/// An operator with its place in the graph.
#[derive(Debug)]
pub struct Node {
    /// Words from the query that say what it is for.
    pub name: String,
    /// Its line in the plan.
    pub summary: String,
    /// The positions of the nodes that it reads.
    pub inputs: Vec<usize>,
    /// What it does.
    pub work: Work,
}

/// What a node of a job does.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant describes its fields")]
#[expect(clippy::large_enum_variant, reason = "most nodes are operators")]
pub enum Work {
    /// Reads `columns` of a table. The `filter` is a predicate with the columns that it takes, and implies the `bounds`.
    Scan { source: Arc<Source>, columns: Vec<usize>, filter: Option<(KernelsId, Vec<usize>)>, bounds: Vec<Bound> },
    /// Packed rows.
    Values(Vec<Vec<u8>>),
    /// Computes changes from changes.
    Operator(Blueprint),
    /// Writes to a table.
    Sink(Arc<Sink>),
    /// Hands rows to whoever runs the job.
    Result(ResultTable),
}

impl JobDescription {
    /// Each user function that it calls, with whether that is an aggregate which must take rows back.
    pub fn user_functions(&self) -> Vec<(&UserFunction, bool)> {
        let mut functions: Vec<(&UserFunction, bool)> = Vec::new();
        for site in self.kernels.iter().flat_map(|set| &set.sites) {
            let Some(function) = site.user.as_deref() else { continue };
            let retracts = *site.function == flinkc_functions::user::retract::DECLARATION;
            match functions.iter_mut().find(|(other, _)| *other == function) {
                Some((_, known)) => *known |= retracts,
                None => functions.push((function, retracts)),
            }
        }
        functions
    }

    /// The tables that it reads or writes through a connector.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.nodes.iter().filter_map(|node| match &node.work {
            Work::Scan { source, .. } if !source.is_host => Some(&source.table),
            Work::Operator(Blueprint::RemoteJoin { table, .. }) => Some(&table.table),
            Work::Sink(sink) => Some(&sink.table),
            _ => None,
        })
    }

    /// The columns of its result, if it is a query or is analyzed.
    pub fn result(&self) -> Option<&ResultTable> {
        static TEXT: LazyLock<ResultTable> = LazyLock::new(ResultTable::of_text);
        if self.outline.analysis.is_some() {
            return Some(&TEXT);
        }
        self.nodes.iter().find_map(|node| if let Work::Result(result) = &node.work { Some(result) } else { None })
    }
}
