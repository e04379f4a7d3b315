//! Computes equal calls of one aggregation once. Equal expressions within a kernel are shared when it is lowered.

use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::{Expr, Plan, Relation};

use crate::rewrite::Rewriter;

pub fn apply(plan: &Plan, _: &Rewriter) -> Option<Plan> {
    let Relation::Aggregate { keys, calls } = &plan.relation else { return None };
    let (mut distinct, mut columns) = (Vec::<&AggregateCall>::new(), plan.columns[..keys.len()].to_vec());
    let mut positions: Vec<usize> = (0..keys.len()).collect();
    for (call, column) in calls.iter().zip(&plan.columns[keys.len()..]) {
        let earlier = distinct.iter().position(|other| *other == call && !call.expressions().any(Expr::is_volatile));
        positions.push(keys.len() + earlier.unwrap_or(distinct.len()));
        if earlier.is_none() {
            distinct.push(call);
            columns.push(column.clone());
        }
    }
    (distinct.len() < calls.len()).then(|| {
        let relation = Relation::Aggregate { keys: keys.clone(), calls: distinct.into_iter().cloned().collect() };
        let shared = Plan::new(relation, plan.inputs.clone(), columns, plan.span);
        plan.replace(Relation::Project(positions.iter().map(|&at| shared.column(at)).collect()), vec![shared])
    })
}
