//! The functions of an `OVER` window that sees a whole partition.

use flinkc_core::operator::{Edge, Frame, OverFunction, OverOptions, Sliding};
use flinkc_core::state::Collection;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::aggregate::AggregateFunction::{Avg, Count, Sum, Sum0, User};
use flinkc_plan::logical::{Bound, Over, OverCall};
use flinkc_plan::physical::PhysicalNode;
use flinkc_plan::{Column, Expr};

use super::{Lowering, accumulator, empty_set, transform};
use crate::ir::Statement;
use crate::operators::Blueprint;

/// A frame of up to this many rows is quicker to aggregate again than to slide.
const NARROW_FRAME: i64 = 4;

/// The aggregates that share an accumulator.
struct Shared {
    edges: [Edge; 2],
    sliding: Sliding,
    calls: Vec<AggregateCall>,
}

/// What the kernels must compute for the functions so far.
#[derive(Default)]
struct Needs {
    /// Each with whether the operator compares it.
    facts: Vec<(Expr, bool)>,
    frames: Vec<Shared>,
}

impl Lowering<'_> {
    pub(super) fn over(&mut self, node: &PhysicalNode, name: &str, Over { window, calls }: &Over) -> Blueprint {
        let input = &self.input(node, 0).columns;
        let mut needs = Needs::default();
        needs.facts.extend(window.order.iter().map(|key| (key.expr.clone(), true)));
        let functions = calls.iter().map(|call| needs.function(call, input)).collect();
        let partition = self.key(format!("{name} partition"), &window.partition, input);
        let facts = transform(format!("{name} facts"), input, |builder| {
            let lower = |(fact, is_key): &(Expr, bool)| {
                if *is_key { builder.lower_as_key(fact) } else { builder.lower(fact) }
            };
            let fields = needs.facts.iter().map(lower).collect();
            builder.push(Statement::Emit(fields));
        });
        let lower = |Shared { edges: [start, end], sliding, calls }| {
            let mut set = empty_set(format!("{name} frame"), "Accumulator");
            let (layout, _) = accumulator::lower(&mut set, &calls, input, &[], sliding == Sliding::Retract);
            (self.add(set, layout.size), Frame { start, end, layout, sliding })
        };
        let (accumulators, frames) = needs.frames.into_iter().map(lower).unzip();
        let options = OverOptions {
            columns: node.columns.iter().map(|column| column.ty.clone()).collect(),
            facts: needs.facts.into_iter().map(|(fact, _)| fact.ty).collect(),
            order: window.order.iter().map(|key| key.direction).collect(),
            functions,
            frames,
        };
        let facts = self.add(facts, 0);
        if node.operator.is_batch() {
            return Blueprint::Over { partition, facts, accumulators, options };
        }
        let ((order, collation), latest_first) = (self.sort_keys(name, &window.order, input), window.latest_first);
        Blueprint::StreamOver {
            partition,
            order,
            facts,
            accumulators,
            options,
            collation,
            latest_first,
            ttl: node.ttls[0],
        }
    }
}

impl Needs {
    fn function(&mut self, call: &OverCall, input: &[Column]) -> OverFunction {
        match call {
            OverCall::Rank(function) => OverFunction::Rank(*function),
            OverCall::PercentRank => OverFunction::PercentRank,
            OverCall::CumeDist => OverFunction::CumeDist,
            OverCall::Ntile(buckets) => OverFunction::Ntile(*buckets),
            OverCall::Shift { value, offset, default } => {
                let first = self.facts.len();
                self.facts.extend([value, offset, default].map(|fact| (fact.clone(), false)));
                OverFunction::Shift(first)
            }
            OverCall::Aggregate { call, start, end } => {
                let edges = [start, end].map(|bound| self.edge(bound));
                let sliding = sliding(call, edges, input);
                let found = self.frames.iter().position(|frame| (frame.edges, frame.sliding) == (edges, sliding));
                let number = found.unwrap_or_else(|| {
                    self.frames.push(Shared { edges, sliding, calls: Vec::new() });
                    self.frames.len() - 1
                });
                self.frames[number].calls.push(call.clone());
                OverFunction::Aggregate(number)
            }
        }
    }

    fn edge(&mut self, bound: &Bound) -> Edge {
        match bound {
            Bound::Unbounded => Edge::Unbounded,
            Bound::Rows(offset) => Edge::Rows(*offset),
            Bound::Peers => Edge::Peers,
            Bound::Value(value) => {
                let fact = (value.clone(), true);
                Edge::Value(self.facts.iter().position(|known| *known == fact).unwrap_or_else(|| {
                    self.facts.push(fact);
                    self.facts.len() - 1
                }))
            }
        }
    }
}

/// The cheapest way to slide that gives what aggregating the frame again would.
fn sliding(call: &AggregateCall, edges: [Edge; 2], input: &[Column]) -> Sliding {
    match edges {
        [Edge::Unbounded, _] | [Edge::Peers, Edge::Peers] => return Sliding::Repeat,
        [Edge::Rows(start), Edge::Rows(end)] if end.saturating_sub(start) < NARROW_FRAME => return Sliding::Repeat,
        _ => {}
    }
    let (layout, _) =
        accumulator::lower(&mut empty_set(String::new(), ""), std::slice::from_ref(call), input, &[], false);
    let keeps_rows = layout.collections.iter().any(|&(_, collection)| collection != Collection::Value);
    let is_exact_sum = matches!(call.function, Count | Sum | Sum0 | Avg) && !call.ty.kind.is_float();

    match keeps_rows {
        _ if is_exact_sum => Sliding::Retract,
        false => Sliding::Merge,
        // A distinct value would keep the place of a copy that has left, or leave its rounding in a sum.
        true if !matches!(call.function, User(_)) && !call.distinct => Sliding::Retract,
        true => Sliding::Repeat,
    }
}
