//! Has a lookup join ask a database for its keys, in place of reading the whole table once.

use std::sync::Arc;

use flinkc_plan::physical::{Operator, PhysicalPlan, TimeOperator};

pub fn ask_by_key(plan: &mut PhysicalPlan) {
    let mut moved = Vec::new();
    for mut node in std::mem::take(&mut plan.nodes) {
        node.inputs.iter_mut().for_each(|input| *input = moved[*input]);
        if let Operator::Time(TimeOperator::LookupJoin(join)) = &node.operator
            && let Some(fetch) = plan.as_fetch(node.inputs[1])
            && fetch.source.traits.finds_keys
            && fetch.key_columns(join).iter().any(Option::is_some)
        {
            node.inputs[1] = copy(plan, node.inputs[1]);
        }
        moved.push(plan.nodes.len());
        plan.nodes.push(node);
    }
    plan.remove_unused();
}

/// Others may still scan the table, so the join gets a chain of its own.
fn copy(plan: &mut PhysicalPlan, index: usize) -> usize {
    let mut node = plan.nodes[index].clone();
    node.inputs.iter_mut().for_each(|input| *input = copy(plan, *input));
    if let Operator::Scan { source, .. } = &mut node.operator {
        let source = Arc::make_mut(source);
        (source.is_looked_up, source.traits.takes_filter) = (true, false);
    }
    plan.nodes.push(node);
    plan.nodes.len() - 1
}
