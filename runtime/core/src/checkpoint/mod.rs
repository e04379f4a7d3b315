//! Snapshots of a job: checkpoints, savepoints, and bytes for a host program. `docs/checkpoint-format.md` gives the
//! format that they share.
//!
//! Between two batches the job freezes the pages of its state into a [`Snapshot`], and goes on. A thread writes that:
//! as a checkpoint by the [`Writer`], which stores only the pages that have changed, or as one self-contained file.
//! A restore opens the result as [`Saved`], and a [`Comparison`] of identities tells which state goes where.

#[cfg(feature = "s3")]
mod bucket;
#[cfg(not(feature = "s3"))]
#[path = "no_bucket.rs"]
mod bucket;
pub mod codec;
mod files;
mod folder;
mod identity;
mod lease;
mod manifest;
mod options;
mod pages;
mod request;
mod saved;
mod snapshot;
mod storage;
mod upgrade;
mod writer;

pub use files::{Files, Operation, cannot};
pub(crate) use folder::Folder;
pub use identity::{AccumulatorPart, Identity, KeptColumn};
pub use manifest::{FORMAT_VERSION, Header, Manifest, SavedNode, SavedTable};
pub(crate) use manifest::{Origin, Shared};
pub use options::{CheckpointOptions, Restart, StateOptions};
pub(crate) use pages::PageWriter;
pub(crate) use request::Request;
pub use request::request_savepoint;
pub use saved::Saved;
pub(crate) use snapshot::Snapshot;
pub(crate) use storage::is_folder;
pub use storage::is_in_bucket;
pub use upgrade::{Comparison, Fate};
pub(crate) use writer::Writer;

/// A number that no other call gives, in any process.
pub(crate) fn unique_number() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::time::SystemTime::now())
}

/// A number for a file of pages that is no checkpoint's, so that a worker whose job has gone on without it overwrites
/// nothing.
fn unique_file_number() -> u64 {
    unique_number() | 1 << 63
}
