//! The runtime's operators, listed once for both back ends.

use flinkc_connectors::LookupTable;
use flinkc_core::Given;
use flinkc_core::operator::*;
use flinkc_core::row::Slot;
use flinkc_core::state::StateLayout;
use flinkc_core::value::Collation;

use crate::job::KernelsId;

/// Passes the list of operators to another macro. An entry is a type in `flinkc_core::operator`, and what its `new`
/// takes: the kernels, perhaps a `[list]` of more, then plain data, then perhaps the job's `memory`.
#[macro_export]
macro_rules! with_operators {
    ($consumer:ident) => {
        $consumer! {
            Calc(transform;)
            Union(;)
            Limit(; offset: u64, count: u64)
            Unnest(collection, combine; options: UnnestOptions)
            CallInBatches(arguments, combine; function: Given<dyn Batched>, types: BatchedTypes, may_wait: bool)

            GroupAggregate(key, accumulator; options: AggregateOptions)
            StreamJoin(left_key, right_key, combine; shape: JoinShape, updating: [bool; 2], ttls: [Option<u64>; 2])
            TopN(partition, order, number; options: RankOptions)
            ShortTopN(partition, order, number; options: RankOptions)
            Deduplicate(partition, order, number; options: RankOptions)
            StreamOver(partition, order, facts [accumulators: Accumulator]; options: OverOptions, collation: Collation, latest_first: bool, ttl: Option<u64>; memory)
            Normalize(key; update_before: bool, ttl: Option<u64>)
            MaterializeUpserts(key; ttl: Option<u64>)
            Coalesce(key; hold: Hold, has_key: bool, update_before: bool)

            AssignWatermarks(times; options: WatermarkOptions)
            ReplaceWatermarks(; follows_clock: bool)
            AssignWindows(combine; time: Slot, grid: Grid, calendar: Calendar)
            AssignSessions(partition, combine; time: Slot, gap: i64, calendar: Calendar, late: LatePolicy)
            WindowAggregate(key, accumulator; options: WindowAggregateOptions)
            SliceAggregate(key, accumulator; layout: StateLayout, time: Slot, grid: Grid, closing: Closing)
            SessionAggregate(key, accumulator; layout: StateLayout, time: Slot, gap: i64, closing: Closing)
            WindowTopN(partition, order, number; options: RankOptions, closing: Closing)
            WindowJoin(left_key, right_key, combine; shape: JoinShape, closing: Closing)
            IntervalJoin(left_key, right_key, combine; shape: JoinShape, options: IntervalOptions)
            TemporalJoin(left_key, right_key, combine; shape: JoinShape, times: [Slot; 2], late: LatePolicy)
            LookupJoin(left_key, right_key, combine; shape: JoinShape)
            RemoteJoin(left_key, right_key, combine, prepare; shape: JoinShape, table: LookupTable)
            SortByTime(order; collation: Collation, time: Slot, late: Option<(i64, LatePolicy)>)
            FrameAggregate(key, accumulator, combine; options: FrameOptions)
            MatchRecognize(key, define, accumulator, measures; options: MatchOptions)
            Process([keys: Transform]; options: ProcessOptions, code: ProcessCode)

            Sort(order; options: SortOptions; memory)
            HashAggregate(key, accumulator; layout: StateLayout, is_partial: bool; memory)
            SortAggregate(key, accumulator; layout: StateLayout, is_global: bool)
            HashJoin(left_key, right_key, combine; shape: JoinShape, build: Side; memory)
            MergeJoin(left_key, right_key, combine; shape: JoinShape, collation: Collation; memory)
            Over(partition, facts [accumulators: Accumulator]; options: OverOptions; memory)
        }
    };
}

macro_rules! define {
    ($($operator:ident(
        $($kernel:ident),* $([$list:ident: $interface:ident])?; $($data:ident: $ty:ty),* $(; $memory:ident)?
    ))*) => {
        /// One of the runtime's operators, with what its constructor takes.
        #[derive(Debug)]
        #[expect(missing_docs, reason = "named as in the runtime")]
        pub enum Blueprint {
            $($operator { $($kernel: KernelsId,)* $($list: Vec<KernelsId>,)? $($data: $ty,)* },)*
        }

        impl Blueprint {
            /// Whether it takes a share of the job's memory.
            pub fn needs_memory(&self) -> bool {
                match self {
                    $(Self::$operator { .. } => !concat!($(stringify!($memory))?).is_empty(),)*
                }
            }
        }
    };
}
with_operators!(define);
