//! The runtime's operators, listed once for both back ends.

use flinkc_core::operator::*;

use crate::job::KernelsId;

/// Passes the list of operators to another macro. An entry is a type in `flinkc_core::operator`, and what its `new`
/// takes: the kernels, then plain data.
#[macro_export]
macro_rules! with_operators {
    ($consumer:ident) => {
        $consumer! {
            Calc(transform;)
            Union(;)
            Limit(; offset: u64, count: u64)
            Unnest(collection, combine; options: UnnestOptions)

            GroupAggregate(key, accumulator; options: AggregateOptions)
            StreamJoin(left_key, right_key, combine; shape: JoinShape, updating: [bool; 2])
            TopN(partition, order, number; options: RankOptions)
            Deduplicate(partition, order, number; options: RankOptions)
            Normalize(key; update_before: bool)
            MaterializeUpserts(key;)
            Coalesce(key; hold: Hold, has_key: bool, update_before: bool)
        }
    };
}

macro_rules! define {
    ($($operator:ident($($kernel:ident),*; $($data:ident: $ty:ty),*))*) => {
        /// One of the runtime's operators, with what its constructor takes.
        #[derive(Debug)]
        #[expect(missing_docs, reason = "named as in the runtime")]
        pub enum Blueprint {
            $($operator { $($kernel: KernelsId,)* $($data: $ty,)* },)*
        }
    };
}
with_operators!(define);
