//! Physical plans as text.

use std::fmt::{self, Display};

use flinkc_core::Kind;
use flinkc_core::error::printable;

use super::{ChangelogMode, EquiJoin, Hold, Operator, PhysicalNode, PhysicalPlan, Selection};
use crate::explain::{Clauses, list, names, sink};

impl PhysicalPlan {
    /// What a node does, in one line.
    pub fn describe(&self, node: &PhysicalNode) -> String {
        printable(&self.line(node)).into_owned()
    }

    /// For each node, one line with its changes, its keys, its estimated rows, its state and its exchanges.
    pub fn properties(&self) -> Vec<String> {
        let line = |(index, (node, state)): (usize, (&PhysicalNode, Option<_>))| {
            let mut parts = vec![node.changelog.to_string()];
            parts.extend(node.keys.iter().take(2).map(|key| format!("key [{}]", named(node, key))));
            // An operator that only converts changes has the rows of its input.
            let mut chain = std::iter::successors(Some(node), |node| Some(&self.nodes[*node.inputs.first()?]));
            parts.extend(chain.find_map(|node| node.size).map(|size| rows(size.rows)));
            parts.extend(state.as_ref().map(super::State::to_string));
            parts.extend(self.exchanges(index));
            printable(&parts.join("; ")).into_owned()
        };
        self.nodes.iter().zip(self.states()).enumerate().map(line).collect()
    }

    /// A tree for each sink. Each line has the position of its node, unless an earlier line has shown that.
    pub fn lines(&self) -> Vec<(String, Option<usize>)> {
        let mut unseen: Vec<Option<String>> = self.properties().into_iter().map(Some).collect();
        let sinks = (0..self.nodes.len()).filter(|&index| matches!(self.nodes[index].operator, Operator::Sink(_)));
        let (mut stack, mut lines) = (Vec::from_iter(sinks.rev().map(|sink| (sink, 0))), Vec::new());
        while let Some((index, depth)) = stack.pop() {
            let (node, indent) = (&self.nodes[index], "  ".repeat(depth));
            let Some(properties) = unseen[index].take() else {
                lines.push((format!("{indent}#{index} as above"), None));
                continue;
            };
            lines.push((format!("{indent}#{index} {} ({properties})", self.describe(node)), Some(index)));
            stack.extend(node.inputs.iter().rev().map(|&input| (input, depth + 1)));
        }
        lines
    }

    fn line(&self, node: &PhysicalNode) -> String {
        let clauses = Clauses { input: self.input_columns(node), output: &node.columns };
        let selected = |Selection { filter, projection }: &Selection| {
            format!(" select {}{}", clauses.named(projection), clauses.condition("where", filter))
        };
        let joined = |join: &EquiJoin| {
            let condition = clauses.condition("and", &join.condition);
            format!("{} on [{}]{condition}{}", join.kind, self.join_keys(node, join), selected(&join.selection))
        };
        match &node.operator {
            Operator::Scan { source, filter, .. } => {
                let filter = filter.as_ref().map(|filter| clauses.condition("where", filter));
                let name = if source.is_looked_up { "Lookup" } else { "Scan" };
                format!("{name} {} [{}]{}", source.table.name, decoded(node), filter.unwrap_or_default())
            }
            Operator::Values(rows) => format!("Values [{}] rows {}", names(&node.columns), rows.len()),
            Operator::Calc { filter, projections } => {
                let selects: String =
                    projections.iter().map(|exprs| format!(" select {}", clauses.named(exprs))).collect();
                format!("Calc{selects}{}", clauses.condition("where", filter))
            }
            Operator::Unnest(unnest, selection) => clauses.unnest(unnest) + &selected(selection),
            Operator::Union => "Union".into(),
            Operator::Limit { offset, count } => {
                format!("Limit {} after {offset}", count.map_or("all".into(), |count| count.to_string()))
            }
            Operator::Sink(target) => sink(target, &node.columns),
            Operator::GroupAggregate { keys, calls } => clauses.aggregate("GroupAggregate", keys, calls),
            Operator::StreamJoin(join) => format!("StreamJoin {}", joined(join)),
            Operator::TopN(rank) => clauses.rank("TopN", rank),
            Operator::Normalize(key) => format!("Normalize by [{}]", named(node, key)),
            Operator::MaterializeUpserts(key) => format!("MaterializeUpserts by [{}]", named(node, key)),
            Operator::Coalesce(Hold::UntilEnd) => "Coalesce until the end".into(),
            Operator::Coalesce(Hold::MiniBatch { changes, millis }) => {
                format!("Coalesce up to {changes} changes or {millis} ms")
            }
            Operator::Sort { order, limit, .. } => {
                let limit = limit.map_or(String::new(), |rows| format!(" first {rows}"));
                format!("Sort by [{}]{limit}", clauses.order(order))
            }
            Operator::HashAggregate { keys, calls, is_partial } => {
                clauses.aggregate(if *is_partial { "PartialAggregate" } else { "HashAggregate" }, keys, calls)
            }
            Operator::SortAggregate { keys, calls } => clauses.aggregate("SortAggregate", keys, calls),
            Operator::HashJoin { join, build, broadcast } => {
                format!("{}HashJoin {} building {build}", if *broadcast { "Broadcast" } else { "" }, joined(join))
            }
            Operator::MergeJoin(join) => format!("MergeJoin {}", joined(join)),
            Operator::NestedLoopJoin { join, build } => format!("NestedLoopJoin {} building {build}", joined(join)),
            Operator::Time(operator) => operator.line(&clauses, joined),
            Operator::StreamOver(over) => format!("Stream{}", clauses.over(&over.window)),
            Operator::Over(over) => clauses.over(&over.window),
        }
    }

    fn join_keys(&self, node: &PhysicalNode, join: &EquiJoin) -> String {
        let [left, right] = [0, 1].map(|side| &self.nodes[node.inputs[side]].columns);
        list(join.keys.iter().map(|key| {
            let operator = if key.null_matches { "IS NOT DISTINCT FROM" } else { "=" };
            format!("{} {operator} {}", key.sides[0].display(left), key.sides[1].display(right))
        }))
    }
}

fn named(node: &PhysicalNode, columns: &[usize]) -> String {
    list(columns.iter().map(|&index| &node.columns[index].name))
}

/// The columns of a scan, each `ROW` with the fields that are read of it.
fn decoded(scan: &PhysicalNode) -> String {
    fn with_fields(name: &str, kind: &Kind) -> String {
        let Kind::Row(row) = kind else { return name.into() };
        format!("{name}({})", list(row.fields().iter().map(|field| with_fields(&field.name, &field.ty.kind))))
    }
    list(scan.columns.iter().map(|column| with_fields(&column.name, &column.ty.kind)))
}

/// An estimate, to two or three digits.
fn rows(rows: f64) -> String {
    let scaled = |unit: f64, letter| format!("~{:.*}{letter} rows", usize::from(rows < 9.95 * unit), rows / unit);
    match rows {
        0.5..1.5 => "~1 row".into(),
        ..999.5 => format!("~{rows:.0} rows"),
        ..999.5e3 => scaled(1e3, 'k'),
        ..999.5e6 => scaled(1e6, 'M'),
        ..999.5e9 => scaled(1e9, 'G'),
        _ => format!("~{rows:.0e} rows"),
    }
}

impl Display for PhysicalPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines().iter().try_for_each(|(line, _)| writeln!(f, "{line}"))
    }
}

impl Display for ChangelogMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["+I", "+I +U -D", "+I -U +U -D"][*self as usize])
    }
}
