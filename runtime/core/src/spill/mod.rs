//! Working storage for batch operators: records in memory up to a budget, and on disk past it.
//!
//! A job has one [`Memory`], and each operator a share of it. Whatever an operator keeps, it keeps in a spool, which
//! is a list of pages that are each in memory or in the job's temporary file.

mod disk;
mod memory;
mod sorter;
mod spool;
#[cfg(test)]
mod tests;

pub(crate) use disk::create_nameless;
pub(crate) use memory::{Lease, Share};
pub use memory::{Memory, MemoryOptions};
pub(crate) use sorter::Sorter;
pub(crate) use spool::{Place, Reader, Record, Spool};
