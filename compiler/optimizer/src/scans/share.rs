//! Reads a table once for all of its uses, unless reading it again is both possible and cheaper.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use flinkc_plan::job::Settings;
use flinkc_plan::logical::{Source, identity};
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan};
use flinkc_plan::{Column, Expr};

use crate::estimate::Tables;
use crate::prune::position;
use crate::search::cost::Model;

pub fn share(plan: &mut PhysicalPlan, tables: &Tables, settings: &Settings) {
    let mut uses = HashMap::<Arc<Source>, Uses>::new();
    for (node, consumers) in plan.nodes.iter().zip(plan.consumer_counts()) {
        if let Operator::Scan { source, columns, .. } = &node.operator {
            let uses = uses.entry(source.clone()).or_default();
            uses.columns.extend(columns);
            uses.count += consumers;
        }
    }
    let model = Model::new(settings);
    uses.retain(|source, uses| {
        let rereading = tables.file_bytes(source).map(|bytes| (uses.count - 1) as f64 * model.read_file(bytes));
        uses.count > 1 && rereading.is_none_or(|rereading| rereading >= waiting(plan, source, model))
    });

    let (old, mut moved) = (std::mem::take(&mut plan.nodes), Vec::new());
    for node in &old {
        if matches!(node.operator, Operator::Scan { .. }) {
            // Each consumer adds it, or a view of the shared scan.
            moved.push(None);
            continue;
        }
        let mut node = node.clone();
        for port in 0..node.inputs.len() {
            let input = node.inputs[port];
            node.inputs[port] = moved[input].unwrap_or_else(|| read(plan, &old[input], &mut node.operator, &mut uses));
        }
        moved.push(Some(add(plan, node)));
    }
}

#[derive(Default)]
struct Uses {
    columns: BTreeSet<usize>,
    count: usize,
    /// The shared scan, once it is in the plan.
    node: Option<usize>,
}

/// The cost of holding back the probe rows of each join whose build side needs all of the same scan first.
fn waiting(plan: &PhysicalPlan, table: &Source, model: Model) -> f64 {
    let (mut reads, mut cost) = (Vec::<bool>::new(), 0.0);
    for node in &plan.nodes {
        if let Operator::HashJoin { build, .. } | Operator::NestedLoopJoin { build, .. } = node.operator
            && node.inputs.iter().all(|&input| reads[input])
        {
            cost += plan.nodes[node.inputs[build.other() as usize]].size.map_or(0.0, |probe| model.buffer(probe));
        }
        let is_scan = matches!(&node.operator, Operator::Scan { source, .. } if **source == *table);
        reads.push(is_scan || node.inputs.iter().any(|&input| reads[input]));
    }
    cost
}

/// The node from which a `consumer` gets the rows of a `scan`.
fn read(
    plan: &mut PhysicalPlan,
    scan: &PhysicalNode,
    consumer: &mut Operator,
    shared: &mut HashMap<Arc<Source>, Uses>,
) -> usize {
    let Operator::Scan { source, columns: own, .. } = &scan.operator else { unreachable!("only scans are left out") };
    let Some(uses) = shared.get_mut(source) else { return add(plan, scan.clone()) };
    let all: Vec<usize> = uses.columns.iter().copied().collect();
    let wide = *uses.node.get_or_insert_with(|| {
        let columns = all.iter().map(|&index| &source.table.columns[index]);
        let columns = columns.map(|column| Column::new(&column.name, column.ty.clone())).collect();
        let operator = Operator::Scan { source: source.clone(), columns: all.clone(), filter: None };
        add(plan, PhysicalNode { operator, columns, ..scan.clone() })
    });
    let widen = |expr: &Expr| expr.renumber(|index| position(&all, own[index]));
    match consumer {
        _ if *own == all => {}
        Operator::Calc { filter, projections } => {
            projections.iter_mut().flatten().chain([filter]).for_each(|expr| *expr = widen(expr));
        }
        Operator::GroupAggregate { keys, calls } | Operator::HashAggregate { keys, calls, .. } => {
            keys.iter_mut().for_each(|key| *key = widen(key));
            calls.iter_mut().for_each(|call| *call = call.map_expressions(widen));
        }
        _ => {
            let projections = vec![identity(&scan.columns).iter().map(widen).collect()];
            let operator = Operator::Calc { filter: Expr::boolean(true), projections };
            return add(plan, PhysicalNode { operator, inputs: vec![wide], ..scan.clone() });
        }
    }
    wide
}

fn add(plan: &mut PhysicalPlan, node: PhysicalNode) -> usize {
    plan.nodes.push(node);
    plan.nodes.len() - 1
}
