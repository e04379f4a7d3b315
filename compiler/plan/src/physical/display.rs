//! Physical plans as text.

use std::fmt::{self, Display};

use flinkc_core::error::printable;

use super::{ChangelogMode, EquiJoin, Hold, Operator, PhysicalNode, PhysicalPlan};
use crate::aggregate::AggregateCall;
use crate::job::Target;
use crate::logical::{Rank, SortKey, Window};
use crate::{Column, Expr};

impl PhysicalPlan {
    /// One line about a node.
    pub fn describe(&self, node: &PhysicalNode) -> String {
        printable(&Describer { plan: self, node, input: self.input_columns(node) }.line()).into_owned()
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

struct Describer<'a> {
    plan: &'a PhysicalPlan,
    node: &'a PhysicalNode,
    input: Vec<Column>,
}

impl Describer<'_> {
    fn line(&self) -> String {
        let names = join(self.node.columns.iter().map(|column| &column.name));
        let named = |columns: &[usize]| join(columns.iter().map(|&index| &self.node.columns[index].name));
        match &self.node.operator {
            Operator::Scan { source, filter, .. } => {
                let filter = filter.as_ref().map(|filter| self.condition("where", filter));
                format!("Scan {} [{names}]{}", source.table.name, filter.unwrap_or_default())
            }
            Operator::Values(rows) => format!("Values [{names}] rows {}", rows.len()),
            Operator::Calc { filter, projections } => {
                let selects: String = projections.iter().map(|projection| self.select(projection)).collect();
                format!("Calc{selects}{}", self.condition("where", filter))
            }
            Operator::Unnest(unnest, selection) => format!(
                "Unnest{} [{}]{}{}",
                if unnest.is_outer { " outer" } else { "" },
                unnest.collection.display(&self.input),
                self.select(&selection.projection),
                self.condition("where", &selection.filter)
            ),
            Operator::Union => "Union".into(),
            Operator::Limit { offset, count } => {
                format!("Limit {} after {offset}", count.map_or("all".into(), |count| count.to_string()))
            }
            Operator::Sink(Target::Result) => format!("Result [{names}]"),
            Operator::Sink(Target::Table(sink)) => format!("Sink {} [{names}]", sink.table.name),
            Operator::GroupAggregate { keys, calls } => self.aggregate("GroupAggregate", keys, calls),
            Operator::StreamJoin(join) => format!("StreamJoin {}", self.join(join)),
            Operator::TopN(rank) => self.rank(rank),
            Operator::Normalize(key) => format!("Normalize by [{}]", named(key)),
            Operator::MaterializeUpserts(key) => format!("MaterializeUpserts by [{}]", named(key)),
            Operator::Coalesce(Hold::UntilEnd) => "Coalesce until the end".into(),
            Operator::Coalesce(Hold::MiniBatch { changes, millis }) => {
                format!("Coalesce up to {changes} changes or {millis} ms")
            }
            Operator::Sort { order, limit, .. } => {
                format!(
                    "Sort by [{}]{}",
                    self.order(order),
                    limit.map_or(String::new(), |rows| format!(" first {rows}"))
                )
            }
            Operator::HashAggregate { keys, calls, is_partial } => {
                self.aggregate(if *is_partial { "PartialAggregate" } else { "HashAggregate" }, keys, calls)
            }
            Operator::SortAggregate { keys, calls } => self.aggregate("SortAggregate", keys, calls),
            Operator::HashJoin { join, build, broadcast } => {
                format!("{}HashJoin build {build} {}", if *broadcast { "Broadcast" } else { "" }, self.join(join))
            }
            Operator::MergeJoin(join) => format!("MergeJoin {}", self.join(join)),
            Operator::NestedLoopJoin { join, build } => format!("NestedLoopJoin build {build} {}", self.join(join)),
            Operator::Over(over) => {
                let results = self.node.columns[self.input.len()..].iter().map(|column| &column.name);
                format!("Over {} compute [{}]", self.window(&over.window), join(results))
            }
        }
    }

    fn aggregate(&self, name: &str, keys: &[Expr], calls: &[AggregateCall]) -> String {
        let calls = join(calls.iter().map(|call| call.display(&self.input)));
        format!("{name} by [{}] compute [{calls}]", self.list(keys))
    }

    fn join(&self, EquiJoin { kind, keys, condition, selection }: &EquiJoin) -> String {
        let [left, right] = [0, 1].map(|side| &self.plan.nodes[self.node.inputs[side]].columns);
        let keys = keys.iter().map(|key| {
            let operator = if key.null_matches { "IS NOT DISTINCT FROM" } else { "=" };
            format!("{} {operator} {}", key.sides[0].display(left), key.sides[1].display(right))
        });
        let (condition, filter) = (self.condition("and", condition), self.condition("where", &selection.filter));
        format!("{kind} on [{}]{condition}{}{filter}", join(keys), self.select(&selection.projection))
    }

    fn rank(&self, Rank { window, function, first, last, numbered }: &Rank) -> String {
        let last = if *last == u64::MAX { String::new() } else { format!(" to {last}") };
        let numbered = if *numbered { " numbered" } else { "" };
        format!("TopN {} from {first}{last} {}{numbered}", function.name(), self.window(window))
    }

    fn window(&self, window: &Window) -> String {
        let ties = if window.latest_first { " latest first" } else { "" };
        format!("by [{}] order [{}]{ties}", self.list(&window.partition), self.order(&window.order))
    }

    fn order(&self, order: &[SortKey]) -> String {
        join(order.iter().map(|key| format!("{}{}", key.expr.display(&self.input), key.direction)))
    }

    fn select(&self, exprs: &[Expr]) -> String {
        let item = |(expr, column): (&Expr, &Column)| match expr.display(&self.input).to_string() {
            sql if sql == column.name => sql,
            sql => format!("{sql} AS {}", column.name),
        };
        format!(" select [{}]", join(exprs.iter().zip(&self.node.columns).map(item)))
    }

    fn condition(&self, word: &str, condition: &Expr) -> String {
        match condition.as_boolean() {
            Some(true) => String::new(),
            _ => format!(" {word} [{}]", condition.display(&self.input)),
        }
    }

    fn list(&self, exprs: &[Expr]) -> String {
        join(exprs.iter().map(|expr| expr.display(&self.input)))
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
