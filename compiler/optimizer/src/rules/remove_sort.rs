//! Removes a sort whose order the operator above it does not keep or use, and the keys that decide nothing.

use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::{Sort, SortKey};
use flinkc_plan::{Plan, Relation};

use crate::properties::is_unique;
use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    match &plan.relation {
        Relation::Sort(sort) => without_idle_keys(plan, sort),
        Relation::Join(_) => over_unsorted_inputs(plan),
        Relation::Aggregate { calls, .. } if !calls.iter().any(AggregateCall::depends_on_arrival) => {
            over_unsorted_inputs(plan)
        }
        _ => None,
    }
}

fn without_idle_keys(plan: &Plan, sort: &Sort) -> Option<Plan> {
    let mut order: Vec<SortKey> = Vec::new();
    for key in &sort.order {
        if !key.expr.is_literal() && order.iter().all(|earlier| earlier.expr != key.expr) {
            order.push(key.clone());
        }
    }
    if is_unique(&plan.inputs[0], &[]) {
        order.clear();
    }
    if order.is_empty() && sort.offset == 0 && sort.limit.is_none() {
        return Some(plan.inputs[0].clone());
    }
    (order != sort.order).then(|| plan.replace(Relation::Sort(Sort { order, ..*sort }), plan.inputs.clone()))
}

fn over_unsorted_inputs(plan: &Plan) -> Option<Plan> {
    let unsorted = |input: &Plan| match input.relation {
        Relation::Sort(Sort { offset: 0, limit: None, .. }) => Some(input.inputs[0].clone()),
        Relation::Project(_) | Relation::Filter(_) | Relation::Union => over_unsorted_inputs(input),
        _ => None,
    };
    let (port, input) = plan.inputs.iter().enumerate().find_map(|(port, input)| Some((port, unsorted(input)?)))?;
    let mut inputs = plan.inputs.clone();
    inputs[port] = input;
    Some(plan.replace(plan.relation.clone(), inputs))
}
