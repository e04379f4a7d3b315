//! Lowers a physical plan to a [`job::JobDescription`]: the runtime's operators, and kernels in the [`ir`].
//!
//! The back ends start from that description and know nothing of SQL.

pub mod dynamic;
pub mod interpret;
pub mod ir;
pub mod job;
mod lower;
pub mod operators;

pub use lower::lower;
