//! Keyed state: the only memory that an operator keeps between batches.
//!
//! A [`KeyedState`] maps each key to an [`Entry`] of fixed slots. A slot is a plain value, or the handle of a
//! [`Collection`] that belongs to the key. Everything lives in paged arenas, in order of arrival, and refers to
//! other state by handle and never by address. So pages are all that a checkpoint copies, and all that the disk
//! backend moves in and out of memory.
//!
//! ```
//! use flinkc_core::state::{Collection, KeyedState, StateLayout};
//!
//! let mut state = KeyedState::new(StateLayout { size: 4, collections: vec![(0, Collection::Multiset)] });
//! state.entry(b"oslo").add(0, b"tea");
//! assert_eq!(state.entry(b"oslo").add(0, b"tea"), 2);
//! assert!(state.get(b"lyon").is_none());
//! ```

mod arena;
mod cache;
mod entry;
mod expiry;
mod export;
mod image;
mod index;
mod keyed;
mod list;
mod node;
mod object;
mod ordered;
mod page;
mod pages;
mod record;
#[cfg(feature = "disk-state")]
mod store;
#[cfg(test)]
mod tests;
mod timers;
mod transient;
mod visit;

use std::sync::Arc;

use self::arena::Handle;
pub use self::cache::Cache;
pub use self::entry::Entry;
pub use self::export::{Exported, Item};
pub use self::image::{Image, Migration, Owner, Shape, SlotMove};
pub use self::keyed::KeyedState;
pub use self::list::Cursor;
pub use self::object::Object;
pub use self::ordered::Ordered;
pub use self::pages::{Captured, Extent};
pub use self::timers::{Due, Timers};
pub(crate) use self::transient::{Groups, LoneEntry};
pub use self::visit::{Contents, Piece, Rows, Visitor};
use crate::row::Scalar;

/// What a four-byte handle in an entry's slots refers to. A zero handle is an empty collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    /// One value of any length.
    Value,
    /// One Rust value: an [`Object`].
    Object,
    /// Values in order of arrival, or in one that its user keeps. Only those at its ends can be removed.
    List,
    /// Distinct values with their counts, in order of arrival.
    Multiset,
    /// A multiset whose values each carry a number, which is no part of their identity.
    TalliedMultiset,
    /// Sort keys with a value and a count each, in key order.
    OrderedMap,
    /// A tallied multiset whose values also tell when they were added.
    DatedMultiset,
}

/// Where the state of a job lives.
#[derive(Clone)]
pub enum Storage {
    /// In huge pages.
    Plain,
    /// In small pages, so that a checkpoint has little to write and a change after it little to copy.
    Checkpointed,
    /// In small pages, of which a cache keeps only some in memory.
    Disk(Arc<Cache>),
}

impl Storage {
    /// The cache of the disk backend.
    pub fn cache(&self) -> Option<&Arc<Cache>> {
        if let Self::Disk(cache) = self { Some(cache) } else { None }
    }
}

/// The shape of every entry of one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateLayout {
    /// The size of the slots, which start as zero.
    pub size: usize,
    /// The offset of each slot that holds a collection.
    pub collections: Vec<(usize, Collection)>,
}

impl StateLayout {
    /// Only these collections, at the offsets 0, 4, 8 and so on.
    pub fn of(collections: &[Collection]) -> Self {
        let offsets = (0..).step_by(Handle::WIDTH);
        Self {
            size: collections.len() * Handle::WIDTH,
            collections: offsets.zip(collections.iter().copied()).collect(),
        }
    }
}
