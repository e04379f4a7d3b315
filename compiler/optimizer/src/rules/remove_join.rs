//! Removes a join that leaves each row of one input as it is: an outer join on a key of the other input, none of
//! whose columns is used, or a join with one row of constants.

use flinkc_plan::logical::{JoinKind, Side};
use flinkc_plan::{Expr, Plan, Relation};

use super::{one_sided, padded};
use crate::properties::has_one_partner;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    match &plan.relation {
        Relation::Join(join) if join.kind == JoinKind::Inner => Side::BOTH.into_iter().find_map(|side| {
            let row = constant_row(&plan.inputs[side.other() as usize])?;
            Some(one_sided(plan, side, row.to_vec()).filter(join.condition.clone()))
        }),
        Relation::Project(_) | Relation::Aggregate { .. } => without_unused_input(plan, &plan.inputs[0]),
        _ => None,
    }
}

fn constant_row(plan: &Plan) -> Option<&[Expr]> {
    let row = match &plan.relation {
        Relation::Values(rows) if let [row] = &rows[..] => row,
        Relation::Project(exprs) if constant_row(&plan.inputs[0]).is_some() => exprs,
        _ => return None,
    };
    row.iter().all(Expr::is_literal).then_some(row)
}

fn without_unused_input(user: &Plan, joined: &Plan) -> Option<Plan> {
    let Relation::Join(join) = &joined.relation else { return None };
    let side = match join.kind {
        JoinKind::Left => Side::Left,
        JoinKind::Right => Side::Right,
        _ => return None,
    };
    let is_own = |column: usize| (column < joined.inputs[0].columns.len()) == (side == Side::Left);
    let is_idle = user.relation.expressions().iter().flat_map(Expr::columns).all(is_own);
    (is_idle && has_one_partner(joined, join, side))
        .then(|| user.replace(user.relation.clone(), vec![padded(joined, side)]))
}
