//! Snapshots of a job: checkpoints, savepoints, and bytes for a host program. `docs/checkpoint-format.md` gives the
//! format that they share.
//!
//! Between two batches the job freezes the pages of its state into a [`Snapshot`], and goes on. A thread writes that:
//! as a checkpoint by the [`Writer`], which stores only the pages that have changed, or as one self-contained file.
//! A restore opens the result as [`Saved`], and a [`Comparison`] of identities tells which state goes where.

pub mod codec;
mod files;
mod folder;
mod identity;
mod manifest;
mod options;
mod request;
mod saved;
mod snapshot;
mod upgrade;
mod writer;

pub use files::{Files, Operation, cannot};
pub(crate) use folder::Folder;
pub use identity::{AccumulatorPart, Identity, KeptColumn};
pub(crate) use manifest::Origin;
pub use manifest::{FORMAT_VERSION, Header, Manifest, SavedNode, SavedTable};
pub use options::{CheckpointOptions, Restart, StateOptions};
pub(crate) use request::Request;
pub use request::request_savepoint;
pub use saved::Saved;
pub(crate) use snapshot::Snapshot;
pub use upgrade::{Comparison, Fate};
pub(crate) use writer::Writer;

/// A number that no other call gives, in any process.
pub(crate) fn unique_number() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::time::SystemTime::now())
}
