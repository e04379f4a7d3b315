//! `ORDER BY` and `OVER` in order of time. Every window function is spelled as aggregates over frames.

use flinkc_core::Kind;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::expr::{Arithmetic, Comparison};
use flinkc_plan::logical::{Bound, Over, OverCall, Rank, RankFunction, SortKey, Window, identity};
use flinkc_plan::physical::{Frame, FrameEdge, Operator, PhysicalNode, TimeOperator};
use flinkc_plan::{Column, Expr, Op};

use super::attributes::Attribute;
use super::{Planner, as_offset, column_of};
use crate::search::order::Order;

type Edges = (Option<FrameEdge>, FrameEdge);

impl Planner<'_> {
    pub(super) fn sort_by_time(&mut self, node: &PhysicalNode, order: &[SortKey]) -> Option<usize> {
        let (time, rest) = self.leading_time(node.inputs[0], order)?;
        Some(self.replace(node, TimeOperator::SortByTime { time, order: rest.to_vec(), late_from: Some(0) }))
    }

    /// The first row of each key by event time is certain once the watermark has passed it, and a row's number too.
    pub(super) fn rank_by_time(&mut self, node: &PhysicalNode, rank: &Rank) -> Option<usize> {
        if (rank.first, rank.last, rank.numbered) == (1, u64::MAX, true) {
            return self.frames(
                node,
                node.inputs[0],
                &Over { window: rank.window.clone(), calls: vec![OverCall::Rank(rank.function)] },
            );
        }
        let (time, rest) = self.leading_time(node.inputs[0], &rank.window.order)?;
        if (rank.function, rank.last) != (RankFunction::RowNumber, 1) || !rest.is_empty() {
            return None;
        }
        let sorted = self.then(
            node.inputs[0],
            Operator::Time(TimeOperator::SortByTime { time, order: Vec::new(), late_from: Some(1) }),
            node.span,
        );
        let first = Rank { window: Window { order: Vec::new(), ..rank.window.clone() }, ..rank.clone() };
        Some(self.add(PhysicalNode { operator: Operator::TopN(first), inputs: vec![sorted], ..node.clone() }))
    }

    pub(super) fn over(&mut self, node: &PhysicalNode, over: &Over) -> usize {
        let below = &self.plan.nodes[node.inputs[0]];
        let is_sort = matches!(
            below.operator,
            Operator::Sort { limit: None, .. } | Operator::Time(TimeOperator::SortByTime { .. })
        );
        let unsorted = if is_sort { below.inputs[0] } else { node.inputs[0] };
        self.frames(node, unsorted, over).unwrap_or_else(|| {
            if self.streams[unsorted].endless.is_some() || self.streams[unsorted].is_fed {
                let operator = Operator::StreamOver(over.clone());
                return self.add(PhysicalNode { operator, inputs: vec![unsorted], ..node.clone() });
            }
            // Whatever had put the rows in order may have been replaced.
            let sort = Order::of_window(&over.window).sort(None);
            let is_unordered = over.window == Window::default();
            let sorted = if is_unordered { unsorted } else { self.then(unsorted, sort, node.span) };
            self.add(PhysicalNode { inputs: vec![sorted], ..node.clone() })
        })
    }

    /// The event time that an order starts with, and its other keys, if the input only inserts.
    fn leading_time<'k>(&self, input: usize, order: &'k [SortKey]) -> Option<(usize, &'k [SortKey])> {
        let (first, rest) = order.split_first().filter(|_| self.streams[input].updates.is_none())?;
        (self.attribute(input, &first.expr).is_event_time() && !first.direction.descending)
            .then(|| (column_of(&first.expr), rest))
    }

    fn frames(&mut self, node: &PhysicalNode, mut input: usize, Over { window, calls }: &Over) -> Option<usize> {
        let by_event_time = self.leading_time(input, &window.order);
        let time = match (&window.order[..], by_event_time) {
            _ if window.latest_first || self.streams[input].updates.is_some() => return None,
            (_, Some((time, _))) => Some(time),
            ([], _) => None,
            ([key], _) if self.attribute(input, &key.expr) == Attribute::Processing && !key.direction.descending => {
                Some(column_of(&key.expr))
            }
            _ => return None,
        };
        let columns = &self.plan.nodes[input].columns;
        let peers = time.filter(|_| window.order.len() == 1).map(|time| Expr::column(time, columns[time].ty.clone()));
        let (mut projection, mut speller) =
            (identity(columns), Speller { peers, width: columns.len(), calls: Vec::new() });
        let results = calls.iter().map(|call| speller.spell(call)).collect::<Option<Vec<_>>>()?;

        // As in Flink, frames that all have a start take a late row, unless its partition is already past it.
        let takes_late = by_event_time.is_some()
            && calls.iter().all(|call| matches!(call, OverCall::Aggregate { start, .. } if *start != Bound::Unbounded));
        input = match (by_event_time, time) {
            (Some((time, rest)), _) => self.then(
                input,
                Operator::Time(TimeOperator::SortByTime {
                    time,
                    order: rest.to_vec(),
                    late_from: (!takes_late).then_some(0),
                }),
                node.span,
            ),
            (None, Some(time)) => self.clocked(input, time, "OVER", node.span).ok()?,
            (None, None) => input,
        };
        // A frame that looks ahead holds rows back, so it comes last.
        let mut order: Vec<usize> = (0..speller.calls.len()).collect();
        let first_alike = |index: usize| speller.calls.iter().position(|(edges, _)| *edges == speller.calls[index].0);
        order.sort_by_key(|&index| {
            (matches!(speller.calls[index].0.1, FrameEdge::Rows(1..) | FrameEdge::Millis(1..)), first_alike(index))
        });
        for (number, group) in order.chunk_by(|&a, &b| speller.calls[a].0 == speller.calls[b].0).enumerate() {
            let ((start, end), calls) = (
                speller.calls[group[0]].0,
                group.iter().map(|&index| speller.calls[index].1.clone()).collect::<Vec<_>>(),
            );
            let mut columns = self.plan.nodes[input].columns.clone();
            columns
                .extend(calls.iter().map(|call| Column::new(call.display(&node.columns).to_string(), call.ty.clone())));
            let frame = Frame {
                partition: window.partition.clone(),
                time,
                start,
                end,
                calls,
                drops_late: takes_late && number == 0,
            };
            input = self.add(PhysicalNode::new(
                Operator::Time(TimeOperator::Frame(frame)),
                vec![input],
                columns,
                node.span,
            ));
        }
        let position = |column: usize| {
            order.iter().position(|index| speller.width + index == column).map_or(column, |at| speller.width + at)
        };
        projection.extend(results.iter().map(|result| result.renumber(position)));
        Some(self.project(input, projection, node.columns.clone(), node.span))
    }
}

/// Collects the aggregates that window functions come down to. Their results follow the input's columns.
struct Speller {
    /// The time, if rows tie exactly when that is equal.
    peers: Option<Expr>,
    width: usize,
    calls: Vec<(Edges, AggregateCall)>,
}

impl Speller {
    fn spell(&mut self, call: &OverCall) -> Option<Expr> {
        let count = || AggregateCall::new(AggregateFunction::Count, Vec::new());
        let number = |value: i64| Expr::scalar(Kind::BigInt, value);
        Some(match call {
            OverCall::Aggregate { call, start, end } => {
                let start = if *start == Bound::Unbounded { None } else { Some(self.edge(start)?) };
                self.add((start, self.edge(end)?), call.clone())
            }
            OverCall::Rank(RankFunction::RowNumber) => self.add((None, FrameEdge::Rows(0)), count()),
            OverCall::Rank(RankFunction::Rank) => {
                let earlier = self.add((None, self.peers.as_ref().map(|_| FrameEdge::Millis(-1))?), count());
                Expr::strict(Op::Arithmetic(Arithmetic::Add), vec![earlier, number(1)], Kind::BigInt)
            }
            OverCall::Rank(RankFunction::DenseRank) => {
                let times = AggregateCall {
                    distinct: true,
                    ..AggregateCall::new(AggregateFunction::Count, vec![self.peers.clone()?])
                };
                self.add((None, FrameEdge::Rows(0)), times)
            }
            OverCall::Shift { value, offset, default } => {
                let edge = FrameEdge::Rows(offset.as_value()?.integer() as i64);
                let found =
                    self.add((Some(edge), edge), AggregateCall::new(AggregateFunction::Max, vec![value.clone()]));
                if default.is_null_literal() {
                    return Some(found);
                }
                let is_absent = self.add((Some(edge), edge), count()).compare(Comparison::Eq, number(0));
                Expr::case(vec![(is_absent, default.clone())], found)
            }
            OverCall::PercentRank | OverCall::CumeDist | OverCall::Ntile(_) => return None,
        })
    }

    fn edge(&self, bound: &Bound) -> Option<FrameEdge> {
        match bound {
            Bound::Unbounded => None,
            Bound::Rows(rows) => Some(FrameEdge::Rows(*rows)),
            Bound::Peers => self.peers.as_ref().map(|_| FrameEdge::Millis(0)),
            Bound::Value(value) => {
                let (column, offset) = as_offset(value)?;
                (Some(column) == self.peers.as_ref()?.as_column()).then_some(FrameEdge::Millis(offset))
            }
        }
    }

    fn add(&mut self, edges: Edges, call: AggregateCall) -> Expr {
        let ty = call.ty.clone();
        self.calls.push((edges, call));
        Expr::column(self.width + self.calls.len() - 1, ty)
    }
}
