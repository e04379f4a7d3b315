//! The operators that wait for the end of their input.

use flinkc_core::operator::{Side, SortOptions};
use flinkc_core::value::{Collation, Direction};
use flinkc_plan::Expr;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::physical::{EquiJoin, Operator, PhysicalNode};

use super::Lowering;
use super::join::JoinParts;
use crate::operators::Blueprint;

impl Lowering<'_> {
    pub(super) fn batch_operator(&mut self, node: &PhysicalNode, name: &str) -> Blueprint {
        match &node.operator {
            &Operator::Sort { ref order, latest_first, limit } => {
                let (order, collation) = self.sort_keys(name, order, &self.input(node, 0).columns);
                Blueprint::Sort { order, options: SortOptions { collation, latest_first, limit } }
            }
            Operator::HashAggregate { keys, calls, .. } | Operator::SortAggregate { keys, calls } => {
                self.batch_aggregate(node, name, keys, calls)
            }
            Operator::HashJoin { join, build, .. } | Operator::NestedLoopJoin { join, build } => {
                let JoinParts { left_key, right_key, combine, shape } = self.join_parts(node, name, join);
                Blueprint::HashJoin { left_key, right_key, combine, shape, build: *build }
            }
            Operator::MergeJoin(join) => self.merge_join(node, name, join),
            Operator::Over(over) => self.over(node, name, over),
            _ => unreachable!("only batch operators come here"),
        }
    }

    fn batch_aggregate(
        &mut self,
        node: &PhysicalNode,
        name: &str,
        keys: &[Expr],
        calls: &[AggregateCall],
    ) -> Blueprint {
        let ([key, accumulator], layout) = self.accumulate(node, name, keys, calls);
        match node.operator {
            Operator::HashAggregate { is_partial, .. } if !keys.is_empty() => {
                Blueprint::HashAggregate { key, accumulator, layout, is_partial }
            }
            _ => Blueprint::SortAggregate { key, accumulator, layout, is_global: keys.is_empty() },
        }
    }

    fn merge_join(&mut self, node: &PhysicalNode, name: &str, join: &EquiJoin) -> Blueprint {
        let JoinParts { left_key, right_key, combine, shape } = self.join_parts(node, name, join);
        let keys = join.key_of(Side::Left).into_iter().map(|key| (key.ty.with_nullable(true), Direction::ASCENDING));
        Blueprint::MergeJoin { left_key, right_key, combine, shape, collation: Collation::new(keys.collect()) }
    }
}
