//! Removes the operators that can have no rows, and the inputs that add none.

use flinkc_plan::logical::{JoinKind, Side, Timed, identity};
use flinkc_plan::{Plan, Relation};

use super::{empty, padded};
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    match &plan.relation {
        Relation::Filter(condition) if condition.as_boolean() == Some(false) => Some(empty(plan)),
        Relation::Sort(sort) if sort.limit == Some(0) => Some(empty(plan)),
        _ if !plan.inputs.iter().any(is_empty) => None,
        Relation::Aggregate { keys, .. } if keys.is_empty() => None,
        Relation::Timed(Timed::Join(_)) if !is_empty(&plan.inputs[0]) => None,
        Relation::Union => Some(union(plan)),
        Relation::Join(join) => {
            let has_rows = |&side: &Side| join.kind.keeps_unmatched(side) && !is_empty(&plan.inputs[side as usize]);
            Some(match Side::BOTH.into_iter().find(has_rows) {
                Some(_) if join.kind == JoinKind::Anti => plan.inputs[0].clone(),
                Some(side) => padded(plan, side),
                None => empty(plan),
            })
        }
        _ => Some(empty(plan)),
    }
}

fn is_empty(plan: &Plan) -> bool {
    matches!(&plan.relation, Relation::Values(rows) if rows.is_empty())
}

fn union(plan: &Plan) -> Plan {
    let inputs: Vec<Plan> = plan.inputs.iter().filter(|input| !is_empty(input)).cloned().collect();
    match &inputs[..] {
        [] => empty(plan),
        [only] => plan.replace(Relation::Project(identity(&only.columns)), inputs),
        _ => plan.replace(Relation::Union, inputs),
    }
}
