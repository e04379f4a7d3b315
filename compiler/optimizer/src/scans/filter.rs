//! Moves filters into readers, which then skip whole files, or decode the other columns only of the records that pass.

use std::collections::{BTreeSet, HashSet};

use flinkc_plan::logical::{Source, is_identity};
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan};
use flinkc_plan::{Expr, Op};

use crate::prune::position;

/// The consumers of a shared scan test its rows again, which pays only if the reader drops most.
const MOST_PASSING: f64 = 0.5;

pub fn push_filters(plan: &mut PhysicalPlan) {
    for scan in (0..plan.nodes.len()).rev() {
        if !matches!(&plan.nodes[scan].operator, Operator::Scan { source, .. } if source.traits.takes_filter) {
            continue;
        }
        let consumers =
            Vec::from_iter((scan..plan.nodes.len()).filter(|&node| plan.nodes[node].inputs.contains(&scan)));
        match consumers[..] {
            [calc] if push(plan, scan, calc) == Some(Calc::IsIdle) => bypass(plan, calc, scan),
            [_] => {}
            _ => _ = push_shared(plan, scan, &consumers),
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
    let (mut pushed, mut kept) = (Vec::new(), Vec::new());
    for conjunct in filter.conjuncts() {
        let moves = skips_files(&conjunct, source, columns) && (kept.is_empty() || !conjunct.can_fail());
        if moves { &mut pushed } else { &mut kept }.push(conjunct);
    }
    let is_by_file = !pushed.is_empty();
    if !is_by_file {
        // A function's result that the projection needs too would be computed twice.
        let needed: HashSet<&Expr> = projections.iter().flatten().flat_map(function_calls).collect();
        let is_needed = |conjunct: &Expr| function_calls(conjunct).iter().any(|call| needed.contains(call));
        pushed = kept.drain(..kept.iter().position(is_needed).unwrap_or(kept.len())).collect();
    }
    let pushed = Expr::and(pushed);
    let later: BTreeSet<usize> = projections.iter().flatten().chain(&kept).flat_map(Expr::columns).collect();
    let skips_reading = is_by_file || source.traits.takes_bounds;
    if pushed.columns().is_empty() || !skips_reading && later.is_subset(&pushed.columns()) {
        return None;
    }
    let later: Vec<usize> = later.into_iter().collect();
    let narrow = |expr: &Expr| expr.renumber(|index| position(&later, index));
    *in_reader = Some(pushed.renumber(|index| columns[index]));
    *columns = later.iter().map(|&index| columns[index]).collect();
    scan.columns = later.iter().map(|&index| scan.columns[index].clone()).collect();
    if kept.is_empty() && projections.len() == 1 {
        scan.size = calc.size;
    }
    *filter = narrow(&Expr::and(kept));
    projections.iter_mut().flatten().for_each(|expr| *expr = narrow(expr));
    let is_idle =
        filter.as_boolean() == Some(true) && matches!(&projections[..], [only] if is_identity(only, later.len()));
    Some(if is_idle { Calc::IsIdle } else { Calc::HasWork })
}

/// Lets the reader drop the records that no consumer wants.
fn push_shared(plan: &mut PhysicalPlan, scan: usize, consumers: &[usize]) -> Option<()> {
    let Operator::Scan { source, columns, .. } = &plan.nodes[scan].operator else { return None };
    let wanted_by_any = |test: &dyn Fn(&Expr) -> bool| {
        let mut branches = Vec::new();
        for &consumer in consumers {
            let Operator::Calc { filter, .. } = &plan.nodes[consumer].operator else { return None };
            let mut parts = filter.conjuncts();
            parts.retain(|part| test(part) && !part.columns().is_empty() && !part.can_fail() && !part.is_volatile());
            let branch = Some(Expr::and(parts)).filter(|branch| !branch.is_literal())?;
            branches.extend((!branches.contains(&branch)).then_some(branch));
        }
        Some(Expr::or(branches))
    };
    let rows = |node: &PhysicalNode| node.size.map_or(f64::INFINITY, |size| size.rows);
    let passing = consumers.iter().map(|&consumer| rows(&plan.nodes[consumer])).sum::<f64>() / rows(&plan.nodes[scan]);
    let saves_work = |condition: &Expr| source.traits.takes_bounds || condition.columns().len() < columns.len();
    let by_record = || wanted_by_any(&|_| passing < MOST_PASSING).filter(saves_work);
    let condition = wanted_by_any(&|part| skips_files(part, source, columns)).or_else(by_record)?;
    let filter = Some(condition.renumber(|index| columns[index]));
    plan.nodes[scan].operator = Operator::Scan { source: source.clone(), columns: columns.clone(), filter };
    Some(())
}

/// Whether a condition over the `read` columns holds for all of a file or for none of it, as one on partitions does.
fn skips_files(condition: &Expr, source: &Source, read: &[usize]) -> bool {
    let columns = condition.columns();
    let is_constant = columns.iter().all(|&column| source.table.is_constant_per_file(read[column]));
    is_constant && !columns.is_empty() && !condition.is_volatile()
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
