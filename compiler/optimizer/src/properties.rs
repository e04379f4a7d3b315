//! What is certain of the rows of a logical plan.

use flinkc_plan::logical::{Join, JoinKind, RankFunction, Side};
use flinkc_plan::{Expr, Plan, Relation};

use crate::condition::as_key;

/// Whether no two rows agree in all of these columns. Without any, whether there is at most one row.
pub fn is_unique(plan: &Plan, columns: &[usize]) -> bool {
    let in_input = || {
        let own = columns.iter().copied().filter(|&column| column < plan.inputs[0].columns.len());
        is_unique(&plan.inputs[0], &own.collect::<Vec<_>>())
    };
    match &plan.relation {
        Relation::Scan(source, read) => {
            let key = &source.table.primary_key;
            !key.is_empty() && key.iter().all(|part| columns.iter().any(|&column| read[column] == *part))
        }
        Relation::Values(rows) => rows.len() <= 1,
        Relation::Project(exprs) => is_unique(&plan.inputs[0], &copied(columns.iter().map(|&column| &exprs[column]))),
        Relation::Aggregate { keys, .. } => (0..keys.len()).all(|key| columns.contains(&key)),
        Relation::Sort(sort) => sort.limit.is_some_and(|limit| limit <= 1) || in_input(),
        Relation::Rank(rank) => {
            let is_listed = |key: &Expr| key.as_column().is_some_and(|column| columns.contains(&column));
            let keeps_one = rank.function == RankFunction::RowNumber && rank.first == rank.last;
            keeps_one && rank.window.partition.iter().all(is_listed) || in_input()
        }
        Relation::Filter(_) | Relation::Over(_) => in_input(),
        Relation::Join(join) => match join.kind {
            JoinKind::Semi | JoinKind::Anti => in_input(),
            JoinKind::Inner | JoinKind::Left => has_one_partner(plan, join, Side::Left) && in_input(),
            JoinKind::Right | JoinKind::Full => false,
        },
        _ => false,
    }
}

/// Whether no row of this input of a join matches more than one row of the other.
pub fn has_one_partner(plan: &Plan, join: &Join, side: Side) -> bool {
    let (other, left_width) = (side.other() as usize, plan.inputs[0].columns.len());
    let keys: Vec<_> = join.condition.conjuncts().iter().filter_map(|conjunct| as_key(conjunct, left_width)).collect();
    is_unique(&plan.inputs[other], &copied(keys.iter().map(|key| &key.sides[other])))
}

/// The columns among these expressions.
pub fn copied<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
    exprs.into_iter().filter_map(Expr::as_column).collect()
}

/// Whether it never takes a row back in streaming mode.
pub fn only_inserts(plan: &Plan) -> bool {
    let adds_no_updates = match &plan.relation {
        Relation::Scan(source, _) => !source.traits.updating,
        Relation::Aggregate { calls, .. } => calls.is_empty(),
        Relation::Join(join) => matches!(join.kind, JoinKind::Inner | JoinKind::Semi),
        Relation::Rank(rank) => rank.window.order.is_empty() && !rank.window.latest_first,
        Relation::Sort(_) | Relation::Over(_) => false,
        _ => true,
    };
    adds_no_updates && plan.inputs.iter().all(only_inserts)
}

/// Whether an answer can wait for the end of its tables. A host expects changes while it feeds its own.
pub fn can_wait(plan: &Plan) -> bool {
    match &plan.relation {
        Relation::Scan(source, _) => source.traits.bounded && !source.is_host,
        _ => plan.inputs.iter().all(can_wait),
    }
}

/// Whether its rows come straight from an aggregation without keys.
pub fn is_global_aggregate(plan: &Plan) -> bool {
    match &plan.relation {
        Relation::Project(_) | Relation::Filter(_) | Relation::Expand(_) => is_global_aggregate(&plan.inputs[0]),
        Relation::Aggregate { keys, .. } => keys.is_empty(),
        _ => false,
    }
}
