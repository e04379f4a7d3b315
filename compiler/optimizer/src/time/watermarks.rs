//! A watermark must see every row, which keeps filters out of the reader. So a job has it only if it needs it.

use std::sync::Arc;

use flinkc_functions::temporal::clock::current_watermark;
use flinkc_plan::logical::{Timed, Watermark};
use flinkc_plan::physical::{Operator, PhysicalNode, PhysicalPlan, TimeOperator};
use flinkc_plan::{Op, Plan, Relation};

use super::{Planner, column_of};

/// Flink's `pipeline.auto-watermark-interval`.
const DEFAULT_INTERVAL: u64 = 200;

/// What a job's logical plans say about its need for watermarks.
#[derive(Clone, Copy, Default)]
pub struct Watermarks {
    pub are_declared: bool,
    /// Whether some operator could turn out to use them.
    pub may_be_used: bool,
    /// Whether an expression reads `CURRENT_WATERMARK`.
    pub are_observed: bool,
    /// Whether a sink commits its partitions by them.
    are_awaited: bool,
}

impl Watermarks {
    pub fn of<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Self {
        let (mut found, mut pending) = (Self::default(), Vec::from_iter(plans));
        while let Some(plan) = pending.pop() {
            pending.extend(&plan.inputs);
            match plan.relation {
                Relation::Timed(Timed::Watermark(_)) => found.are_declared = true,
                Relation::Timed(_) | Relation::Sort(_) | Relation::Over(_) | Relation::Rank(_) => {
                    found.may_be_used = true
                }
                Relation::Join(_) | Relation::Correlate(..) => found.may_be_used = true,
                _ => {}
            }
            for expr in plan.relation.expressions() {
                expr.walk(&mut |expr| {
                    found.are_observed |= matches!(expr.as_call(), Some((Op::Builtin(function), _)) if **function == current_watermark::DECLARATION);
                });
            }
        }
        found.may_be_used |= found.are_observed;
        found
    }

    pub fn awaited(self, are_awaited: bool) -> Self {
        Self { may_be_used: self.may_be_used || are_awaited, are_awaited, ..self }
    }

    /// Whether the physical plan does use them.
    pub fn are_used(self, plan: &PhysicalPlan) -> bool {
        let follows_watermarks = |operator: &TimeOperator| {
            !matches!(
                operator,
                TimeOperator::AssignWatermarks { .. }
                    | TimeOperator::ReplaceWatermarks { .. }
                    | TimeOperator::LookupJoin(_)
            )
        };
        self.are_observed
            || self.are_awaited
            || plan
                .nodes
                .iter()
                .any(|node| matches!(&node.operator, Operator::Time(operator) if follows_watermarks(operator)))
    }
}

/// The same plan, in which no table has a watermark.
pub fn without_watermarks(plan: &Plan) -> Plan {
    match plan.relation {
        Relation::Timed(Timed::Watermark(_)) => without_watermarks(&plan.inputs[0]),
        _ => plan.replace(plan.relation.clone(), plan.inputs.iter().map(without_watermarks).collect()),
    }
}

impl Planner<'_> {
    pub(super) fn watermark(&mut self, node: &PhysicalNode, watermark: Watermark) -> usize {
        self.require_time(node.inputs[0], column_of(&watermark.time));
        let stream = &self.streams[node.inputs[0]];
        // A host expects the results of a row when it has pushed that row.
        let interval =
            self.settings.time.watermark_interval.unwrap_or(if stream.is_fed { 0 } else { DEFAULT_INTERVAL });
        let (is_live, is_observed) = (stream.endless.is_some(), self.watermarks.are_observed);
        self.replace(node, TimeOperator::AssignWatermarks { watermark, interval, is_live, is_observed })
    }

    /// Has the reader refuse a NULL in a column that is copied from it, since only that knows a row's position.
    fn require_time(&mut self, node: usize, column: usize) {
        let PhysicalNode { operator, inputs, .. } = &mut self.plan.nodes[node];
        match operator {
            Operator::Scan { source, columns, .. } if !source.is_host && !source.traits.upserts => {
                Arc::make_mut(source).table.event_time = Some(columns[column]);
            }
            Operator::Calc { projections, .. } if let Some(copied) = projections[0][column].as_column() => {
                let input = inputs[0];
                self.require_time(input, copied);
            }
            _ => {}
        }
    }
}
