//! Physical plans: the operators that will run, as a graph in which equal work is shared.

use std::fmt::{self, Display};
use std::sync::Arc;

use flinkc_core::error::printable;

use crate::aggregate::AggregateCall;
use crate::job::Target;
use crate::logical::Source;
use crate::{Column, Expr, Span};

/// The operators of one job. Each comes after its inputs.
#[derive(Clone, Debug, Default)]
pub struct PhysicalPlan {
    /// The operators.
    pub nodes: Vec<PhysicalNode>,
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
    /// The clause that it comes from.
    pub span: Span,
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

/// A way to compute a relation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Operator {
    /// Reads `columns` of the records that pass `filter`, a condition over all of the table's columns.
    Scan { source: Arc<Source>, columns: Vec<usize>, filter: Option<Expr> },
    /// Rows of literals.
    Values(Vec<Vec<Expr>>),
    /// For each row that passes `filter`, a row from each of the `projections`.
    Calc { filter: Expr, projections: Vec<Vec<Expr>> },
    /// Keeps an accumulator for each key, and emits each change of its result.
    GroupAggregate { keys: Vec<Expr>, calls: Vec<AggregateCall> },
    /// Keeps both inputs by their `keys`, and emits `projection` of each pair with equal keys that passes `filter`.
    HashJoin { keys: [Vec<Expr>; 2], filter: Expr, projection: Vec<Expr> },
    /// Passes on the rows of all inputs.
    Union,
    /// Hands rows to their target.
    Sink(Target),
}

impl PhysicalPlan {
    /// The columns that a node's expressions refer to.
    pub fn input_columns(&self, node: &PhysicalNode) -> Vec<Column> {
        match &node.operator {
            Operator::Scan { source, .. } => {
                source.table.columns.iter().map(|column| Column::new(&column.name, column.ty.clone())).collect()
            }
            _ => node.inputs.iter().flat_map(|&input| self.nodes[input].columns.iter().cloned()).collect(),
        }
    }

    /// For each node, how many inputs of other nodes it is.
    pub fn consumer_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.inputs).for_each(|&input| counts[input] += 1);
        counts
    }

    /// Whether every source of the job ends.
    pub fn is_bounded(&self) -> bool {
        self.nodes.iter().all(|node| !matches!(&node.operator, Operator::Scan { source, .. } if !source.traits.bounded))
    }

    /// One line about a node.
    pub fn describe(&self, node: &PhysicalNode) -> String {
        let input = self.input_columns(node);
        let list = |exprs: &[Expr], input: &[Column]| join(exprs.iter().map(|expr| expr.display(input)));
        let select = |exprs: &Vec<Expr>| {
            let item = |(expr, column): (&Expr, &Column)| match expr.display(&input).to_string() {
                sql if sql == column.name => sql,
                sql => format!("{sql} AS {}", column.name),
            };
            format!(" select [{}]", join(exprs.iter().zip(&node.columns).map(item)))
        };
        let condition = |filter: &Expr| match filter.as_boolean() {
            Some(true) => String::new(),
            _ => format!(" where [{}]", filter.display(&input)),
        };
        let names = join(node.columns.iter().map(|column| &column.name));
        let line = match &node.operator {
            Operator::Scan { source, filter, .. } => {
                format!("Scan {} [{names}]{}", source.table.name, filter.as_ref().map(condition).unwrap_or_default())
            }
            Operator::Values(rows) => format!("Values [{names}] rows {}", rows.len()),
            Operator::Calc { filter, projections } => {
                format!("Calc{}{}", projections.iter().map(select).collect::<String>(), condition(filter))
            }
            Operator::GroupAggregate { keys, calls } => {
                let calls = join(calls.iter().map(|call| call.display(&input)));
                format!("GroupAggregate by [{}] compute [{calls}]", list(keys, &input))
            }
            Operator::HashJoin { keys, filter, projection } => {
                let [left, right] = [0, 1].map(|side| list(&keys[side], &self.nodes[node.inputs[side]].columns));
                format!("HashJoin on [{left}] = [{right}]{}{}", select(projection), condition(filter))
            }
            Operator::Union => "Union".into(),
            Operator::Sink(Target::Result) => format!("Result [{names}]"),
            Operator::Sink(Target::Table(sink)) => format!("Sink {} [{names}]", sink.table.name),
        };
        printable(&line).into_owned()
    }

    fn write_tree(&self, f: &mut fmt::Formatter<'_>, index: usize, depth: usize, seen: &mut [bool]) -> fmt::Result {
        let (node, indent) = (&self.nodes[index], "  ".repeat(depth));
        if std::mem::replace(&mut seen[index], true) {
            return writeln!(f, "{indent}#{index} as above");
        }
        writeln!(f, "{indent}#{index} {} ({})", self.describe(node), node.changelog)?;
        node.inputs.iter().try_for_each(|&input| self.write_tree(f, input, depth + 1, seen))
    }
}

fn join(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A tree for each sink.
impl Display for PhysicalPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut seen = vec![false; self.nodes.len()];
        let mut sinks = (0..self.nodes.len()).filter(|&index| matches!(self.nodes[index].operator, Operator::Sink(_)));
        sinks.try_for_each(|sink| self.write_tree(f, sink, 0, &mut seen))
    }
}

impl Display for ChangelogMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["+I", "+I +U -D", "+I -U +U -D"][*self as usize])
    }
}
