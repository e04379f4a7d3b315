//! Leaves out each `-U` that nothing needs.

use flinkc_connectors::Accepts;
use flinkc_plan::job::Target;
use flinkc_plan::physical::{ChangelogMode, Hold, Operator, PhysicalNode, PhysicalPlan, TimeOperator};

use super::keys::is_subset;

/// Lowers the modes of a plan in which every node that updates has all four kinds of change.
pub fn infer(plan: &mut PhysicalPlan) {
    let mut is_needed = vec![false; plan.nodes.len()];
    for (index, node) in plan.nodes.iter().enumerate().rev() {
        let asks = asks_its_inputs(node, is_needed[index]);
        node.inputs.iter().for_each(|&input| is_needed[input] |= asks);
    }
    for (index, is_needed) in is_needed.into_iter().enumerate() {
        let node = &plan.nodes[index];
        let emits = match &node.operator {
            Operator::Scan { source, .. } => !source.traits.upserts,
            Operator::MaterializeUpserts(_) => false,
            Operator::GroupAggregate { .. } | Operator::TopN(_) | Operator::Normalize(_) => is_needed,
            Operator::Coalesce(Hold::MiniBatch { .. }) | Operator::Time(TimeOperator::WindowAggregate { .. }) => {
                is_needed
            }
            // The others pass on what they get.
            _ => {
                is_needed || node.inputs.iter().any(|&input| plan.nodes[input].changelog == ChangelogMode::Retractions)
            }
        };
        if node.updates() && !emits {
            plan.nodes[index].changelog = ChangelogMode::Upserts;
        }
    }
}

fn asks_its_inputs(node: &PhysicalNode, is_needed: bool) -> bool {
    match &node.operator {
        Operator::Sink(Target::Table(sink)) if sink.accepts == Accepts::Upserts => {
            // Unless the keys are the same, an update can move a row to another key of the sink.
            let primary_key = &sink.table.primary_key;
            !primary_key.is_empty() && !node.keys.iter().any(|key| is_subset(primary_key, key))
        }
        // A filter may drop the `+U` that would have replaced a row.
        Operator::Calc { filter, .. } => is_needed || filter.as_boolean() != Some(true),
        Operator::Union | Operator::Time(TimeOperator::AssignWatermarks { .. }) => is_needed,
        _ => true,
    }
}
