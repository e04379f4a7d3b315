//! What each operator holds on to, and whether that can grow without end.

use std::fmt::{self, Display};

use flinkc_core::Kind;

use super::{Hold, Operator, PhysicalNode, PhysicalPlan, TimeOperator};
use crate::aggregate::{AggregateCall, AggregateFunction};
use crate::logical::{Rank, RankFunction};
use crate::{Diagnostic, Expr, Span};

/// The state of an operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// What it holds, in words.
    pub holds: String,
    /// What limits that.
    pub bound: StateBound,
}

/// What limits the state of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateBound {
    /// The query and its options, whatever the input.
    Query,
    /// The memory budget. The rest goes to disk.
    Memory,
    /// The watermark, which lets it forget what is old.
    Watermark,
    /// How much comes within its time to live.
    TimeToLive,
    /// The size of an input that ends.
    Input,
    /// Nothing, since the table at this place never ends.
    Nothing(Span),
}

impl PhysicalPlan {
    /// The state of each node that has any.
    pub fn states(&self) -> Vec<Option<State>> {
        let mut endless: Vec<Option<Span>> = Vec::new();
        let state = |node: &PhysicalNode| {
            let table = node.inputs.iter().find_map(|&input| endless[input]);
            let is_lookup = matches!(node.operator, Operator::Time(TimeOperator::LookupJoin(_)));
            let expires = node.ttls.iter().take(node.inputs.len()).all(Option::is_some);
            let state = self.holdings(node).map(|(holds, bound)| State {
                holds,
                bound: match table {
                    _ if bound != StateBound::Input => bound,
                    _ if expires => StateBound::TimeToLive,
                    Some(table) if !is_lookup => StateBound::Nothing(table),
                    _ => bound,
                },
            });
            endless.push(match &node.operator {
                Operator::Scan { source, .. } => (!source.traits.bounded || source.is_host).then_some(node.span),
                Operator::Limit { count: Some(_), .. } => None,
                _ => table,
            });
            state
        };
        self.nodes.iter().map(state).collect()
    }

    /// A warning for each operator whose state has no bound.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let warning = |(node, state): (&PhysicalNode, Option<State>)| {
            let State { holds, bound: StateBound::Nothing(table) } = state? else { return None };
            let warning = Diagnostic::new(node.span, format!("state can grow without bound: this keeps {holds}"));
            let help =
                "SET 'table.exec.state.ttl' to let it expire, or 'state.backend.type' = 'rocksdb' to keep it on disk";
            Some(warning.label(table, "this table is unbounded").help(help))
        };
        self.nodes.iter().zip(self.states()).filter_map(warning).collect()
    }

    /// What a node holds, and its bound if its input ends.
    fn holdings(&self, node: &PhysicalNode) -> Option<(String, StateBound)> {
        let input = self.input_columns(node);
        let updates = || self.nodes[node.inputs[0]].updates();
        let for_each = |what: &str, keys: &[Expr]| {
            let names: Vec<String> = keys.iter().map(|key| key.display(&input).to_string()).collect();
            let each = if keys.is_empty() { String::new() } else { format!(" for each [{}]", names.join(", ")) };
            (
                format!("{what}{each}"),
                if keys.iter().all(has_few_values) { StateBound::Query } else { StateBound::Input },
            )
        };
        let (holds, bound) = match &node.operator {
            _ if self.fetch_of(node).is_some() => return None,
            Operator::GroupAggregate { keys, calls } => {
                return Some(match calls.iter().find(|call| keeps_values(call, updates())) {
                    Some(call) => {
                        (for_each(&format!("the values of {}", call.display(&input)), keys).0, StateBound::Input)
                    }
                    None => for_each("a row", keys),
                });
            }
            Operator::TopN(Rank { window, function, last, .. }) if !updates() && *last < u64::MAX => {
                let rows = if *last == 1 { "a row".into() } else { format!("{last} rows") };
                return Some(match function {
                    RankFunction::RowNumber => for_each(&rows, &window.partition),
                    _ => (for_each(&format!("{rows} and all ties"), &window.partition).0, StateBound::Input),
                });
            }
            Operator::TopN(_) | Operator::MaterializeUpserts(_) => ("every row of its input", StateBound::Input),
            Operator::StreamOver(_) => ("every row of its input and its result", StateBound::Input),
            Operator::StreamJoin(_) => ("every row of both inputs", StateBound::Input),
            Operator::Normalize(key) => {
                let key: Vec<Expr> = key.iter().map(|&column| Expr::column(column, input[column].ty.clone())).collect();
                return Some(for_each("a row", &key));
            }
            Operator::Coalesce(Hold::UntilEnd) => ("every row of its result", StateBound::Input),
            Operator::Coalesce(Hold::MiniBatch { .. }) => ("one mini-batch", StateBound::Query),
            Operator::Sort { limit: Some(_), .. } => ("the first rows", StateBound::Memory),
            Operator::Sort { .. } => ("every row", StateBound::Memory),
            Operator::HashAggregate { is_partial: true, .. } => ("a small table of groups", StateBound::Query),
            Operator::HashAggregate { keys, .. } if !keys.is_empty() => ("every group", StateBound::Memory),
            Operator::HashAggregate { calls, .. } | Operator::SortAggregate { calls, .. } => {
                match calls.iter().any(|call| keeps_values(call, false)) {
                    true => ("the values of one group", StateBound::Input),
                    false => ("one group", StateBound::Query),
                }
            }
            Operator::HashJoin { .. } | Operator::NestedLoopJoin { .. } => ("the build side", StateBound::Memory),
            Operator::MergeJoin(_) => ("the rows that await the other input", StateBound::Memory),
            Operator::Over(_) => ("a partition", StateBound::Memory),
            Operator::Time(operator) => {
                let (holds, is_transient) = operator.holdings()?;
                (holds, if is_transient { StateBound::Watermark } else { StateBound::Input })
            }
            _ => return None,
        };
        Some((holds.into(), bound))
    }
}

/// Whether the accumulator of a call can grow with its group.
fn keeps_values(call: &AggregateCall, is_retracted: bool) -> bool {
    use AggregateFunction::*;
    match call.function {
        _ if call.distinct => !call.arguments.iter().all(has_few_values),
        Count | Sum | Sum0 | Avg | VarPop | VarSamp | StddevPop | StddevSamp | BoolAnd | BoolOr | SingleValue => false,
        Min | Max | FirstValue | LastValue | MinBy | MaxBy | AnyValue => is_retracted,
        // Only its author knows.
        User(_) => false,
        _ => true,
    }
}

fn has_few_values(key: &Expr) -> bool {
    key.is_literal() || matches!(key.ty.kind, Kind::Boolean | Kind::TinyInt | Kind::SmallInt)
}

impl Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = match self.bound {
            StateBound::Query => "bounded",
            StateBound::Memory => "bounded by the memory budget",
            StateBound::Watermark => "bounded by the watermark",
            StateBound::TimeToLive => "bounded by its time to live",
            StateBound::Input => "bounded by the input",
            StateBound::Nothing(_) => "UNBOUNDED",
        };
        write!(f, "keeps {}: {bound}", self.holds)
    }
}
