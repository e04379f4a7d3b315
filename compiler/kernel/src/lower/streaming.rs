//! The operators that keep their result up to date, each in the cheapest variant that its changes allow.

use flinkc_core::operator::{AggregateOptions, Hold, RankFunction, RankOptions};
use flinkc_plan::Expr;
use flinkc_plan::aggregate::AggregateCall;
use flinkc_plan::logical::Rank;
use flinkc_plan::physical::{ChangelogMode, EquiJoin, PhysicalNode};

use super::join::JoinParts;
use super::{Lowering, accumulator};
use crate::job::KernelsId;
use crate::operators::Blueprint;

/// The most ranks for which a sorted list beats a tree.
const LONGEST_LIST: u64 = 32;

impl Lowering<'_> {
    pub(super) fn group_aggregate(
        &mut self,
        node: &PhysicalNode,
        name: &str,
        keys: &[Expr],
        calls: &[AggregateCall],
    ) -> Blueprint {
        let ([key, accumulator], mut layout) = self.accumulate(node, name, keys, calls);
        let row_count = self.input(node, 0).updates().then(|| accumulator::add_slot(&mut layout, size_of::<i64>()));
        let options = AggregateOptions {
            layout,
            row_count,
            update_before: emits_update_before(node),
            // As in Flink, a result that stays the same is sent again to renew the state that it has led to.
            always_changes: node.ttls[0].is_some() || calls.iter().any(AggregateCall::counts_every_row),
            ttl: node.ttls[0],
            // As in Flink, the aggregate that a query ends with shows nothing until it has a row.
            shows_empty: keys.is_empty() && !self.plan.ends_query(self.job.nodes.len()),
        };
        Blueprint::GroupAggregate { key, accumulator, options }
    }

    pub(super) fn stream_join(&mut self, node: &PhysicalNode, name: &str, join: &EquiJoin) -> Blueprint {
        let JoinParts { left_key, right_key, combine, shape } = self.join_parts(node, name, join);
        let updating = [0, 1].map(|port| self.input(node, port).updates());
        Blueprint::StreamJoin { left_key, right_key, combine, shape, updating, ttls: node.ttls }
    }

    pub(super) fn top_n(&mut self, node: &PhysicalNode, name: &str, rank: &Rank) -> Blueprint {
        let ([partition, order, number], options) = self.rank_parts(node, name, rank);
        match (rank.function, rank.first, rank.last, options.updating) {
            (RankFunction::RowNumber, 1, 1, false) => Blueprint::Deduplicate { partition, order, number, options },
            (RankFunction::RowNumber, 1, 2..=LONGEST_LIST, false) => {
                Blueprint::ShortTopN { partition, order, number, options }
            }
            _ => Blueprint::TopN { partition, order, number, options },
        }
    }

    /// The kernels for a rank's partition, order and number, and its options.
    pub(super) fn rank_parts(&mut self, node: &PhysicalNode, name: &str, rank: &Rank) -> ([KernelsId; 3], RankOptions) {
        let (&Rank { ref window, function, first, last, numbered }, input) = (rank, self.input(node, 0));
        let partition = self.key(format!("{name} partition"), &window.partition, &input.columns);
        let (order, collation) = self.sort_keys(name, &window.order, &input.columns);
        let number = self.append(node, name, input.columns.len());

        let (latest_first, updating, update_before) = (window.latest_first, input.updates(), emits_update_before(node));
        let options = RankOptions {
            collation,
            latest_first,
            function,
            first,
            last,
            numbered,
            updating,
            update_before,
            ttl: node.ttls[0],
        };
        ([partition, order, number], options)
    }

    pub(super) fn normalize(&mut self, node: &PhysicalNode, name: &str, key: &[usize]) -> Blueprint {
        Blueprint::Normalize {
            key: self.key_columns(node, name, key),
            update_before: emits_update_before(node),
            ttl: node.ttls[0],
        }
    }

    pub(super) fn coalesce(&mut self, node: &PhysicalNode, name: &str, hold: Hold) -> Blueprint {
        // Under one key the final rows keep their order of arrival.
        let unique = node.keys.first().filter(|_| hold != Hold::UntilEnd);
        let key = self.key_columns(node, name, unique.map_or(&[], Vec::as_slice));
        Blueprint::Coalesce { key, hold, has_key: unique.is_some(), update_before: emits_update_before(node) }
    }

    /// The key of these columns, for an operator that has the columns of its input.
    pub(super) fn key_columns(&mut self, node: &PhysicalNode, name: &str, key: &[usize]) -> KernelsId {
        let exprs: Vec<Expr> = key.iter().map(|&index| Expr::column(index, node.columns[index].ty.clone())).collect();
        self.key(format!("{name} key"), &exprs, &node.columns)
    }
}

pub fn emits_update_before(node: &PhysicalNode) -> bool {
    node.changelog == ChangelogMode::Retractions
}
