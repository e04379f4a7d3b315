//! Unique keys. One holds at every moment, and not only between updates, so it can serve as an upsert key.

use flinkc_plan::logical::{JoinKind, Rank, RankFunction, Side};
use flinkc_plan::physical::{EquiJoin, Hold, Operator, PhysicalNode, PhysicalPlan, TimeOperator};
use flinkc_plan::{Expr, Op};

type Key = Vec<usize>;

/// A join of many tables has very many keys, of which the shortest are enough.
const MOST_KEYS: usize = 8;

/// The keys of a node whose inputs have theirs: shortest first, and none within another.
pub fn of(plan: &PhysicalPlan, node: &PhysicalNode) -> Vec<Key> {
    let input = |port: usize| &plan.nodes[node.inputs[port]];
    let keys = match &node.operator {
        Operator::Scan { source, columns, .. } => {
            let position = |column: &usize| columns.iter().position(|read| read == column);
            let declared = Some(&source.table.primary_key).filter(|key| !key.is_empty());
            declared.and_then(|key| key.iter().map(position).collect()).into_iter().collect()
        }
        Operator::Values(rows) if rows.len() <= 1 => vec![Vec::new()],
        Operator::Calc { projections, .. } if let [projection] = &projections[..] => {
            project(&input(0).keys, projection, &[])
        }
        Operator::Unnest(unnest, selection) if unnest.numbered => {
            let number = input(0).columns.len() + unnest.columns().len() - 1;
            project(&extended(&input(0).keys, &[vec![number]]), &selection.projection, &[])
        }
        Operator::HashAggregate { is_partial: true, .. } => Vec::new(),
        Operator::GroupAggregate { keys, .. }
        | Operator::HashAggregate { keys, .. }
        | Operator::SortAggregate { keys, .. } => {
            vec![(0..keys.len()).collect()]
        }
        Operator::StreamJoin(join)
        | Operator::MergeJoin(join)
        | Operator::HashJoin { join, .. }
        | Operator::NestedLoopJoin { join, .. } => of_join(join, [input(0), input(1)]),
        Operator::Time(operator) => match operator {
            TimeOperator::WindowAggregate { keys, window, .. } | TimeOperator::FusedAggregate { keys, window, .. } => {
                vec![(0..keys.len()).filter(|&key| Some(key) != window.time).collect()]
            }
            TimeOperator::AssignWatermarks { .. } | TimeOperator::ReplaceWatermarks { .. } => input(0).keys.clone(),
            TimeOperator::SortByTime { .. } | TimeOperator::Frame(_) => input(0).keys.clone(),
            TimeOperator::WindowTopN(rank, _) => of_rank(rank, input(0)),
            // The halves of an update can have different times, and then leave in another order.
            TimeOperator::TemporalJoin { .. } if input(0).updates() => Vec::new(),
            TimeOperator::TemporalJoin { join, .. } => project(&input(0).keys, &join.selection.projection, &[]),
            _ => operator.join().map(|join| of_join(join, [input(0), input(1)])).unwrap_or_default(),
        },
        Operator::TopN(rank) => of_rank(rank, input(0)),
        Operator::Normalize(key) | Operator::MaterializeUpserts(key) => vec![key.clone()],
        // It keeps the order of changes only under the key that it uses.
        Operator::Coalesce(Hold::MiniBatch { .. }) => input(0).keys.iter().take(1).cloned().collect(),
        Operator::Coalesce(_)
        | Operator::Limit { .. }
        | Operator::Sort { .. }
        | Operator::Over(_)
        | Operator::StreamOver(_)
        | Operator::Sink(_) => input(0).keys.clone(),
        Operator::Values(_) | Operator::Calc { .. } | Operator::Unnest(..) | Operator::Union => Vec::new(),
    };
    minimal(keys)
}

pub fn is_subset(part: &[usize], whole: &[usize]) -> bool {
    part.iter().all(|column| whole.contains(column))
}

fn of_join(join: &EquiJoin, inputs: [&PhysicalNode; 2]) -> Vec<Key> {
    let width = inputs[0].columns.len();
    let shifted = inputs[1].keys.iter().map(|key| key.iter().map(|column| width + column).collect());
    let own = [inputs[0].keys.clone(), shifted.collect()];
    let mut keys = Vec::new();
    for side in Side::BOTH {
        let joined_on: Vec<usize> = join.key_of(side.other()).iter().filter_map(Expr::as_column).collect();
        let has_one_partner = inputs[side.other() as usize].keys.iter().any(|key| is_subset(key, &joined_on));
        let keeps_keys = if join.kind.pairs() { has_one_partner } else { side == Side::Left };
        // The rows in which this input is padding all look alike.
        if keeps_keys && !join.kind.keeps_unmatched(side.other()) {
            keys.extend_from_slice(&own[side as usize]);
        }
    }
    if join.kind.pairs() && join.kind != JoinKind::Full {
        keys.extend(extended(&own[0], &own[1]));
    }
    let equal_pair = |[left, right]: &[Expr; 2]| Some([left.as_column()?, width + right.as_column()?]);
    let equal = join.keys.iter().filter(|_| join.kind == JoinKind::Inner).filter_map(|key| equal_pair(&key.sides));
    project(&keys, &join.selection.projection, &equal.collect::<Vec<_>>())
}

fn of_rank(rank: &Rank, input: &PhysicalNode) -> Vec<Key> {
    if rank.function != RankFunction::RowNumber {
        return input.keys.clone();
    }
    let partition = rank.window.partition.iter().map(Expr::as_column).collect::<Option<Key>>();
    let by_rank = match (rank.first == rank.last, rank.numbered) {
        (true, _) => partition,
        (false, true) => partition.map(|partition| [partition, vec![input.columns.len()]].concat()),
        (false, false) => None,
    };
    // While numbered rows move up, one is briefly at two ranks.
    let inherited = if rank.numbered && rank.first != rank.last { &[][..] } else { &input.keys };
    by_rank.into_iter().chain(inherited.iter().cloned()).collect()
}

/// Each key of `left` together with each of `right`.
fn extended(left: &[Key], right: &[Key]) -> Vec<Key> {
    left.iter().flat_map(|left| right.iter().map(move |right| [&left[..], right].concat())).collect()
}

/// The keys whose columns a projection copies. Either column of an `equal` pair stands for the other.
fn project(keys: &[Key], projection: &[Expr], equal: &[[usize; 2]]) -> Vec<Key> {
    // A sink checks its key for NULL, which changes no value.
    let copied = |expr: &Expr| match expr.as_call() {
        Some((Op::RequireNotNull(_), [checked])) => checked.as_column(),
        _ => expr.as_column(),
    };
    let copy_of = |column: usize| projection.iter().position(|expr| copied(expr) == Some(column));
    let find = |&column: &usize| {
        let mut alike = equal.iter().filter(|pair| pair.contains(&column)).flatten();
        copy_of(column).or_else(|| alike.find_map(|&other| copy_of(other)))
    };
    keys.iter().filter_map(|key| key.iter().map(find).collect()).collect()
}

fn minimal(mut keys: Vec<Key>) -> Vec<Key> {
    for key in &mut keys {
        key.sort_unstable();
        key.dedup();
    }
    keys.sort_by_key(Vec::len);
    let mut kept: Vec<Key> = Vec::new();
    for key in keys {
        if kept.len() < MOST_KEYS && kept.iter().all(|shorter| !is_subset(shorter, &key)) {
            kept.push(key);
        }
    }
    kept
}
