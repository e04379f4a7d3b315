//! What each operator requires of the distribution and the order of its input.

use flinkc_functions::math::random::is_sequence;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::job::Target;
use flinkc_plan::logical::{Rank, RankFunction, RowPattern, Side, SortKey, Window, WindowShape, Windows, identity};
use flinkc_plan::physical::{EquiJoin, Hold, Operator, PhysicalNode, PhysicalPlan, TimeOperator, WindowKey};
use flinkc_plan::{Expr, Op};

/// Which rows an operator must see together.
pub enum Need {
    /// None: it takes each row by itself.
    Nothing,
    /// None, but it keeps what it has seen.
    Rounds,
    /// Those with one key. It is given for each input, and then the positions that may decide a row's worker.
    Key(Vec<Vec<Expr>>, Vec<usize>),
    /// Each row with all of the other input, which is this one.
    Whole(Side),
    /// All.
    Everything,
}

/// How much its answer depends on the order in which the rows of a key arrive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    None,
    /// Only in which of the rows that tie it takes, or in how floats are rounded.
    Slight,
    Full,
}

pub fn need(plan: &PhysicalPlan, index: usize, broadcast_bytes: u64) -> Need {
    let node = &plan.nodes[index];
    if draws_from_sequence(&node.operator) {
        return Need::Everything;
    }
    let columns = |key: &[usize]| key.iter().map(|&at| Expr::column(at, node.columns[at].ty.clone())).collect();
    let of_join = |join: &EquiJoin, window| by_key(Side::BOTH.map(|side| join.key_of(side)).into(), window);
    let can_copy =
        |join: &EquiJoin, side| !join.kind.tracks(side) && !join.kind.keeps_unmatched(side) && are_apart(plan, node);
    let is_small = |input: &PhysicalNode| input.size.is_some_and(|size| size.bytes <= broadcast_bytes as f64);
    match &node.operator {
        Operator::Sink(Target::Table(sink)) if sink.table.is_written_anywhere() => Need::Nothing,
        Operator::Sink(_) | Operator::Values(_) | Operator::Limit { .. } | Operator::Coalesce(Hold::UntilEnd) => {
            Need::Everything
        }
        Operator::Scan { .. }
        | Operator::Calc { .. }
        | Operator::Unnest(..)
        | Operator::Union
        | Operator::Coalesce(_) => Need::Nothing,
        Operator::HashAggregate { calls, is_partial: true, .. } if of_calls(calls, false) == Sensitivity::None => {
            Need::Rounds
        }
        Operator::GroupAggregate { keys, .. }
        | Operator::HashAggregate { keys, .. }
        | Operator::SortAggregate { keys, .. } => by_key(vec![keys.clone()], None),
        Operator::TopN(Rank { window, .. }) => by_key(vec![window.partition.clone()], None),
        Operator::StreamOver(over) | Operator::Over(over) => by_key(vec![over.window.partition.clone()], None),
        Operator::Normalize(key) | Operator::MaterializeUpserts(key) => by_key(vec![columns(key)], None),
        &Operator::HashJoin { ref join, build, broadcast: true } | &Operator::NestedLoopJoin { ref join, build }
            if can_copy(join, build) =>
        {
            Need::Whole(build)
        }
        Operator::StreamJoin(join) | Operator::MergeJoin(join) => of_join(join, None),
        Operator::HashJoin { join, .. } | Operator::NestedLoopJoin { join, .. } => of_join(join, None),
        Operator::Sort { limit: Some(_), .. } => Need::Everything,
        Operator::Sort { .. } => of_sorted_consumer(plan, index, broadcast_bytes),
        Operator::Time(operator) => match operator {
            TimeOperator::AssignWatermarks { .. } | TimeOperator::ReplaceWatermarks { .. } => Need::Nothing,
            TimeOperator::Windows(Windows { shape: WindowShape::Grid(_), .. }) => Need::Nothing,
            TimeOperator::Windows(Windows { shape: WindowShape::Session(_, partition), .. }) => {
                by_key(vec![partition.clone()], None)
            }
            TimeOperator::WindowAggregate { keys, window, .. } | TimeOperator::FusedAggregate { keys, window, .. } => {
                by_key(vec![keys.clone()], Some(window))
            }
            TimeOperator::WindowTopN(rank, window) => by_key(vec![rank.window.partition.clone()], Some(window)),
            TimeOperator::WindowJoin(join, window) => of_join(join, Some(window)),
            TimeOperator::LookupJoin(_) if plan.fetch_of(node).is_some() => Need::Whole(Side::Right),
            TimeOperator::LookupJoin(join) if is_small(&plan.nodes[node.inputs[1]]) && can_copy(join, Side::Right) => {
                Need::Whole(Side::Right)
            }
            TimeOperator::LookupJoin(join)
            | TimeOperator::IntervalJoin { join, .. }
            | TimeOperator::TemporalJoin { join, .. } => of_join(join, None),
            TimeOperator::SortByTime { .. } => of_sorted_consumer(plan, index, broadcast_bytes),
            TimeOperator::Frame(frame) => by_key(vec![frame.partition.clone()], None),
            TimeOperator::Process(process) => {
                by_key((0..node.inputs.len()).map(|port| process.key(port)).collect(), None)
            }
            TimeOperator::Match(found) => {
                let row = identity(&plan.nodes[node.inputs[0]].columns);
                by_key(vec![row[RowPattern::PARTITION..][..found.pattern.partition_keys].into()], None)
            }
        },
    }
}

/// `is_ordered` tells whether the job has an `ORDER BY`.
pub fn sensitivity(plan: &PhysicalPlan, index: usize, is_ordered: bool) -> Sensitivity {
    let node = &plan.nodes[index];
    let Some(input) = node.inputs.first().map(|&input| &plan.nodes[input]) else { return Sensitivity::None };
    let of_ties = |partition: &[Expr], order: &[SortKey]| {
        let sorted_by = partition.iter().chain(order.iter().map(|key| &key.expr));
        let columns: Vec<usize> = sorted_by.filter_map(Expr::as_column).collect();
        match order {
            _ if input.keys.iter().any(|key| key.iter().all(|column| columns.contains(column))) => Sensitivity::None,
            [] => Sensitivity::Full,
            _ => Sensitivity::Slight,
        }
    };
    let of_rank = |Rank { window: Window { partition, order, .. }, function, .. }: &Rank| {
        if *function == RankFunction::RowNumber { of_ties(partition, order) } else { Sensitivity::None }
    };
    match &node.operator {
        operator if draws_from_sequence(operator) => Sensitivity::Full,
        Operator::Sink(Target::Table(sink)) if sink.table.is_written_anywhere() => Sensitivity::None,
        Operator::Sink(_) if is_ordered && !node.updates() => Sensitivity::Full,
        Operator::SortAggregate { keys, calls } if keys.is_empty() => of_calls(calls, false),
        Operator::GroupAggregate { calls, .. } | Operator::HashAggregate { calls, .. } => {
            of_calls(calls, input.updates())
        }
        Operator::TopN(rank) => of_rank(rank),
        Operator::StreamOver(over) => of_ties(&over.window.partition, &over.window.order).max(Sensitivity::Slight),
        // The rows that tie reach its consumers in their order of arrival.
        Operator::Sort { order, .. } => {
            let of_consumer = |consumer: &PhysicalNode| match &consumer.operator {
                Operator::SortAggregate { calls, .. } => of_calls(calls, false),
                Operator::Over(over) => of_ties(&over.window.partition, &over.window.order),
                _ => Sensitivity::Slight,
            };
            let consumers = plan.nodes.iter().filter(|consumer| consumer.inputs.contains(&index));
            consumers
                .map(of_consumer)
                .max()
                .filter(|_| of_ties(&[], order) > Sensitivity::None)
                .unwrap_or(Sensitivity::None)
        }
        Operator::Limit { .. } | Operator::Normalize(_) | Operator::MaterializeUpserts(_) => Sensitivity::Full,
        Operator::SortAggregate { .. } | Operator::MergeJoin(_) | Operator::Over(_) => Sensitivity::Full,
        Operator::Time(operator) => match operator {
            TimeOperator::WindowAggregate { calls, .. } | TimeOperator::FusedAggregate { calls, .. } => {
                of_calls(calls, input.updates())
            }
            TimeOperator::WindowTopN(rank, _) => of_rank(rank),
            TimeOperator::SortByTime { .. } => Sensitivity::Slight,
            // Of two versions with one time, the later counts.
            TimeOperator::TemporalJoin { .. } if input.updates() => Sensitivity::Full,
            TimeOperator::TemporalJoin { .. } => Sensitivity::Slight,
            TimeOperator::Frame(_) | TimeOperator::Match(_) | TimeOperator::Process(_) => Sensitivity::Full,
            _ => Sensitivity::None,
        },
        _ => Sensitivity::None,
    }
}

pub fn of_calls(calls: &[AggregateCall], retracts: bool) -> Sensitivity {
    let of_call = |call: &AggregateCall| match call.function {
        // It fails if the row that replaces another comes first.
        AggregateFunction::SingleValue if retracts => Sensitivity::Full,
        AggregateFunction::AnyValue | AggregateFunction::JsonObjectAgg => Sensitivity::Slight,
        AggregateFunction::MinBy | AggregateFunction::MaxBy => Sensitivity::Slight,
        _ if call.depends_on_arrival() && call.order.is_empty() => Sensitivity::Full,
        _ if call.depends_on_arrival() || call.rounds_by_arrival() => Sensitivity::Slight,
        _ => Sensitivity::None,
    };
    calls.iter().map(of_call).max().unwrap_or(Sensitivity::None)
}

/// The nodes whose rows reach any of `nodes`, and those themselves.
pub fn upstream(plan: &PhysicalPlan, nodes: &[usize]) -> Vec<bool> {
    let mut is_upstream: Vec<bool> = (0..plan.nodes.len()).map(|index| nodes.contains(&index)).collect();
    for (index, node) in plan.nodes.iter().enumerate().rev() {
        node.inputs.iter().for_each(|&input| is_upstream[input] |= is_upstream[index]);
    }
    is_upstream
}

/// Whether the inputs of a join have no node in common, so that one can be read before the other.
fn are_apart(plan: &PhysicalPlan, join: &PhysicalNode) -> bool {
    let [left, right] = [0, 1].map(|port| upstream(plan, &[join.inputs[port]]));
    !left.into_iter().zip(right).any(|(left, right)| left && right)
}

/// The columns of a window are left out: an operator may fill them in itself, and few windows are open at a time.
fn by_key(keys: Vec<Vec<Expr>>, window: Option<&WindowKey>) -> Need {
    let is_window = |at: usize| window.is_some_and(|it| [Some(it.start), Some(it.end), it.time].contains(&Some(at)));
    let is_stable = |at: usize| keys.iter().all(|key| !key[at].is_volatile() && !key[at].is_literal());
    let usable: Vec<usize> = (0..keys[0].len()).filter(|&at| !is_window(at) && is_stable(at)).collect();
    if usable.is_empty() { Need::Everything } else { Need::Key(keys, usable) }
}

/// A sort only has to order the rows that its consumer sees together.
fn of_sorted_consumer(plan: &PhysicalPlan, index: usize, broadcast_bytes: u64) -> Need {
    let mut consumers = (0..plan.nodes.len()).filter(|&consumer| plan.nodes[consumer].inputs.contains(&index));
    let (Some(consumer), None) = (consumers.next(), consumers.next()) else { return Need::Everything };
    match need(plan, consumer, broadcast_bytes) {
        Need::Key(keys, usable) if keys.len() == 1 => Need::Key(keys, usable),
        _ => Need::Everything,
    }
}

/// Whether it has a call such as `RAND(1)`, whose result depends on how many rows came before.
fn draws_from_sequence(operator: &Operator) -> bool {
    let mut found = false;
    let mut visit = |expr: &Expr| {
        if expr.is_volatile() {
            expr.walk(&mut |expr| {
                found |= matches!(expr.as_call(), Some((Op::Builtin(function), _)) if is_sequence(function))
            });
        }
        expr.clone()
    };
    let mut exprs: Vec<&Expr> = Vec::new();
    match operator {
        Operator::Calc { filter, projections } => exprs.extend(projections.iter().flatten().chain([filter])),
        Operator::Unnest(unnest, selection) => {
            exprs.extend(selection.projection.iter().chain([&selection.filter, &unnest.collection]))
        }
        Operator::GroupAggregate { keys, calls }
        | Operator::HashAggregate { keys, calls, .. }
        | Operator::SortAggregate { keys, calls }
        | Operator::Time(
            TimeOperator::WindowAggregate { keys, calls, .. } | TimeOperator::FusedAggregate { keys, calls, .. },
        ) => {
            exprs.extend(keys.iter().chain(calls.iter().flat_map(AggregateCall::expressions)));
        }
        Operator::Time(TimeOperator::Frame(frame)) => {
            exprs.extend(frame.calls.iter().flat_map(AggregateCall::expressions))
        }
        Operator::Sort { order, .. } => exprs.extend(order.iter().map(|key| &key.expr)),
        Operator::TopN(rank) | Operator::Time(TimeOperator::WindowTopN(rank, _)) => {
            _ = rank.map_expressions(&mut visit)
        }
        Operator::StreamOver(over) | Operator::Over(over) => _ = over.map_expressions(&mut visit),
        Operator::Time(TimeOperator::Match(found)) => {
            exprs.extend(found.pattern.measures.iter().chain([&found.pattern.takes]))
        }
        _ => {}
    }
    if let Some(EquiJoin { condition, selection, .. }) = operator.join() {
        exprs.extend(selection.projection.iter().chain([condition, &selection.filter]));
    }
    exprs.into_iter().for_each(|expr| _ = visit(expr));
    found
}
