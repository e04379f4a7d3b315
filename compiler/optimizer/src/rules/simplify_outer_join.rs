//! Stops an outer join from making padded rows that a filter or a join above it would drop.

use flinkc_plan::logical::{Join, JoinKind, Side};
use flinkc_plan::{Plan, Relation};

use crate::condition::{Nulls, is_null, rejects};
use crate::rewrite::Rewriter;

/// Tells whether a row is dropped if it has these NULLs.
type Drops<'a> = &'a dyn Fn(Nulls<'_>) -> bool;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    match &plan.relation {
        Relation::Filter(condition) => in_input(plan, Side::Left, &|nulls| rejects(condition, nulls)),
        Relation::Join(join) => Side::BOTH
            .into_iter()
            .filter(|&side| !join.kind.keeps_unmatched(side))
            .find_map(|side| in_input(plan, side, &|nulls| rejects(&join.condition, nulls))),
        _ => None,
    }
}

fn simplify(plan: &Plan, drops: Drops<'_>) -> Option<Plan> {
    match &plan.relation {
        Relation::Filter(_) => in_input(plan, Side::Left, drops),
        Relation::Project(exprs) => {
            in_input(plan, Side::Left, &|nulls| drops(&|column| is_null(&exprs[column], nulls)))
        }
        Relation::Join(join) if !join.kind.pairs() => in_input(plan, Side::Left, drops),
        Relation::Join(join) => {
            let is_right = |column| column >= plan.inputs[0].columns.len();
            let keeps = |side| join.kind.keeps_unmatched(side) && !drops(&|at| is_right(at) == (side == Side::Left));
            let kind = match Side::BOTH.map(keeps) {
                [true, true] => JoinKind::Full,
                [true, false] => JoinKind::Left,
                [false, true] => JoinKind::Right,
                [false, false] => JoinKind::Inner,
            };
            if kind == join.kind {
                return Side::BOTH.into_iter().find_map(|side| in_input(plan, side, drops));
            }
            Some(plan.replace(Relation::Join(Join { kind, ..join.clone() }), plan.inputs.clone()))
        }
        _ => None,
    }
}

/// Simplifies one input. `drops` is over the columns of all inputs.
fn in_input(plan: &Plan, side: Side, drops: Drops<'_>) -> Option<Plan> {
    let input = &plan.inputs[side as usize];
    let start = if side == Side::Left { 0 } else { plan.inputs[0].columns.len() };
    let own = start..start + input.columns.len();
    let simplified = simplify(input, &|nulls| drops(&|column| own.contains(&column) && nulls(column - start)))?;
    let mut inputs = plan.inputs.clone();
    inputs[side as usize] = simplified;
    Some(plan.replace(plan.relation.clone(), inputs))
}
