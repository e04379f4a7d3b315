//! Moves a filter into the reader below it, which then decodes the other columns only of the records that pass.

use std::collections::{BTreeSet, HashSet};

use flinkc_plan::logical::is_identity;
use flinkc_plan::physical::{Operator, PhysicalPlan};
use flinkc_plan::{Expr, Op};

use crate::prune::position;

pub fn filters(plan: &mut PhysicalPlan) {
    let consumers = plan.consumer_counts();
    for index in (0..plan.nodes.len()).rev() {
        if let [input] = plan.nodes[index].inputs[..]
            && consumers[input] == 1
            && push(plan, input, index) == Some(Calc::IsIdle)
        {
            bypass(plan, index, input);
        }
    }
}

#[derive(PartialEq)]
enum Calc {
    IsIdle,
    HasWork,
}

fn push(plan: &mut PhysicalPlan, scan: usize, calc: usize) -> Option<Calc> {
    let [scan, calc] = plan.nodes.get_disjoint_mut([scan, calc]).ok()?;
    let (Operator::Scan { source, columns, filter: in_reader }, Operator::Calc { filter, projections }) =
        (&mut scan.operator, &mut calc.operator)
    else {
        return None;
    };
    // A function's result that the projection needs too would be computed twice.
    let needed: HashSet<&Expr> = projections.iter().flatten().flat_map(function_calls).collect();
    let mut kept = filter.conjuncts();
    let movable =
        kept.iter().take_while(|conjunct| !function_calls(conjunct).iter().any(|call| needed.contains(call))).count();
    let pushed = Expr::and(kept.drain(..movable));
    let later: BTreeSet<usize> = projections.iter().flatten().chain(&kept).flat_map(Expr::columns).collect();
    if !source.traits.takes_filter || pushed.columns().is_empty() || later.is_subset(&pushed.columns()) {
        return None;
    }
    let later: Vec<usize> = later.into_iter().collect();
    let narrow = |expr: &Expr| expr.renumber(|index| position(&later, index));
    *in_reader = Some(pushed.renumber(|index| columns[index]));
    *columns = later.iter().map(|&index| columns[index]).collect();
    scan.columns = later.iter().map(|&index| scan.columns[index].clone()).collect();
    *filter = narrow(&Expr::and(kept));
    projections.iter_mut().flatten().for_each(|expr| *expr = narrow(expr));
    let is_idle =
        filter.as_boolean() == Some(true) && matches!(&projections[..], [only] if is_identity(only, later.len()));
    Some(if is_idle { Calc::IsIdle } else { Calc::HasWork })
}

fn function_calls(expr: &Expr) -> Vec<&Expr> {
    let mut calls = Vec::new();
    expr.walk(&mut |expr| {
        calls.extend(matches!(expr.as_call(), Some((Op::Builtin(_) | Op::User(_), _))).then_some(expr))
    });
    calls
}

/// Removes a node, whose consumers then read `input`.
fn bypass(plan: &mut PhysicalPlan, removed: usize, input: usize) {
    plan.nodes.remove(removed);
    for other in plan.nodes.iter_mut().flat_map(|node| &mut node.inputs).filter(|other| **other >= removed) {
        *other = if *other == removed { input } else { *other - 1 };
    }
}
