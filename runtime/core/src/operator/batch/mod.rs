//! The operators that take only inserts, from inputs that end, and keep within the job's [`Memory`].
//!
//! They call their kernels through pointers. Their time goes to memory and not to calls, and a program that is
//! compiled ahead of time then has none of their code to build again.

mod aggregate;
mod hash_join;
mod merge_join;
mod over;
mod pairs;
mod sort;
#[cfg(test)]
mod tests;

pub use aggregate::{HashAggregate, SortAggregate};
pub use hash_join::HashJoin;
pub use merge_join::MergeJoin;
pub(super) use over::OverPartition;
pub use over::{Edge, Frame, Over, OverFunction, OverOptions, Sliding};
pub use sort::{Sort, SortOptions};

pub use crate::spill::{Memory, MemoryOptions};

type Keys = super::keys::Keys<Box<dyn crate::kernel::Transform>>;
