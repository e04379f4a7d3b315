//! Physical plans: the operators that will run, as a graph in which equal work is shared.

mod display;
mod distribution;
mod lookup;
mod operator;
mod state;

pub use distribution::{Distribution, Home, Route};
pub use lookup::Fetch;
pub use operator::*;
pub use state::{State, StateBound};
mod time;

pub use time::*;

use crate::{Column, Span};

/// The operators of one job. Each comes after its inputs.
#[derive(Clone, Debug, Default)]
pub struct PhysicalPlan {
    /// The operators.
    pub nodes: Vec<PhysicalNode>,
    /// Where each runs, if the job may have several workers.
    pub distributions: Vec<Distribution>,
    /// Whether the script asks for several, so that its text should show those.
    pub shows_distributions: bool,
}

/// An operator with its place in the graph.
#[derive(Clone, Debug)]
pub struct PhysicalNode {
    /// What it does.
    pub operator: Operator,
    /// The positions of the nodes that it reads.
    pub inputs: Vec<usize>,
    /// What it produces, or for a sink consumes.
    pub columns: Vec<Column>,
    /// The changes that it produces, or for a sink consumes.
    pub changelog: ChangelogMode,
    /// Sets of columns, each of which no two rows of its result share at any moment.
    pub keys: Vec<Vec<usize>>,
    /// An estimate of its result, unless that is its input's.
    pub size: Option<Size>,
    /// For how many milliseconds it keeps the state of each input, if not for ever.
    pub ttls: [Option<u64>; 2],
    /// The clause that it comes from.
    pub span: Span,
}

/// How large a result is expected to be.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// The number of its rows.
    pub rows: f64,
    /// The size of all of them.
    pub bytes: f64,
}

impl PhysicalNode {
    /// A node whose changes and keys are still to be inferred.
    pub fn new(operator: Operator, inputs: Vec<usize>, columns: Vec<Column>, span: Span) -> Self {
        Self {
            operator,
            inputs,
            columns,
            changelog: ChangelogMode::Inserts,
            keys: Vec::new(),
            size: None,
            ttls: [None; 2],
            span,
        }
    }

    /// Whether it takes rows back.
    pub fn updates(&self) -> bool {
        self.changelog != ChangelogMode::Inserts
    }
}

/// The kinds of change in a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangelogMode {
    /// Only `+I`.
    Inserts,
    /// `+I`, `+U` and `-D`. Nothing downstream needs a `-U`.
    Upserts,
    /// All four kinds.
    Retractions,
}

impl PhysicalPlan {
    /// The columns that a node's expressions refer to.
    pub fn input_columns(&self, node: &PhysicalNode) -> Vec<Column> {
        match &node.operator {
            Operator::Scan { source, .. } => {
                source.table.columns.iter().map(|column| Column::new(&column.name, column.ty.clone())).collect()
            }
            Operator::Unnest(unnest, _) => [self.nodes[node.inputs[0]].columns.clone(), unnest.columns()].concat(),
            _ => node.inputs.iter().flat_map(|&input| self.nodes[input].columns.iter().cloned()).collect(),
        }
    }

    /// For each node, how many inputs of other nodes it is.
    pub fn consumer_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.inputs).for_each(|&input| counts[input] += 1);
        counts
    }

    /// Whether the rows of a node go to sinks and nowhere else, with at most filters and projections on the way.
    pub fn ends_query(&self, index: usize) -> bool {
        let mut consumers = self.nodes.iter().enumerate().filter(|(_, node)| node.inputs.contains(&index));
        consumers.all(|(consumer, node)| match node.operator {
            Operator::Sink(_) => true,
            Operator::Calc { .. } | Operator::Coalesce(Hold::MiniBatch { .. }) => self.ends_query(consumer),
            Operator::Normalize(_) | Operator::MaterializeUpserts(_) => self.ends_query(consumer),
            _ => false,
        })
    }

    /// Removes the nodes whose rows reach no sink.
    pub fn remove_unused(&mut self) {
        let mut is_used = vec![false; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if is_used[index] || matches!(node.operator, Operator::Sink(_)) {
                node.inputs.iter().chain([&index]).for_each(|&used| is_used[used] = true);
            }
        }
        let mut moved = Vec::new();
        for (mut node, is_used) in std::mem::take(&mut self.nodes).into_iter().zip(is_used) {
            node.inputs.iter_mut().for_each(|input| *input = moved[*input]);
            moved.push(self.nodes.len());
            self.nodes.extend(is_used.then_some(node));
        }
    }

    /// Whether every source of the job ends.
    pub fn is_bounded(&self) -> bool {
        self.nodes.iter().all(|node| !matches!(&node.operator, Operator::Scan { source, .. } if !source.traits.bounded))
    }
}
