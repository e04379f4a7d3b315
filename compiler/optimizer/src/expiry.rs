//! Gives a time to live to the operators whose state no watermark ends.

use flinkc_plan::job::Settings;
use flinkc_plan::physical::{FrameEdge, Operator, PhysicalPlan, TimeOperator};

pub fn assign(plan: &mut PhysicalPlan, settings: &Settings) {
    for index in (0..plan.nodes.len()).filter(|_| !settings.batch) {
        let expires = match &plan.nodes[index].operator {
            // One that shows a result over no rows must always have exactly one.
            Operator::GroupAggregate { keys, .. } => !keys.is_empty() || plan.ends_query(index),
            Operator::StreamJoin(_) | Operator::TopN(_) | Operator::StreamOver(_) => true,
            Operator::Normalize(_) | Operator::MaterializeUpserts(_) => true,
            // A frame that reaches ahead holds rows that are still to be emitted.
            Operator::Time(TimeOperator::Frame(frame)) => {
                matches!(frame.end, FrameEdge::Rows(..=0) | FrameEdge::Millis(..=0))
                    && !matches!(frame.start, Some(FrameEdge::Millis(_)))
            }
            _ => false,
        };
        let node = &mut plan.nodes[index];
        node.ttls = [0, 1].map(|port| settings.state.ttl_of(node.span, port).filter(|_| expires));
    }
}
