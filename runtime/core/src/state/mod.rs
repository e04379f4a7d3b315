//! Keyed state: the only memory that an operator keeps between batches.
//!
//! A [`KeyedState`] maps each key to an [`Entry`] of fixed slots. A slot is a plain value, or the handle of a
//! [`Collection`] that belongs to the key. Everything lives in paged arenas, sharded by key group, and refers to
//! other state by handle and never by address.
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
mod entry;
mod export;
mod list;
mod node;
mod object;
mod ordered;
#[cfg(test)]
mod tests;
mod timers;
mod transient;

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use self::arena::{Arena, Handle};
pub use self::entry::Entry;
pub use self::export::{Exported, Item};
use self::node::Heap;
pub use self::object::Object;
pub use self::ordered::Ordered;
pub use self::timers::{Due, Timers};
pub(crate) use self::transient::{Groups, LoneEntry};
use crate::row::{self, Scalar};

/// The number of key groups, which is the most workers that can share an operator's state.
pub const KEY_GROUPS: usize = 128;

/// The group of a packed key: the top seven bits of its unseeded XXH3-64. This never changes.
#[inline]
pub fn key_group(key: &[u8]) -> usize {
    (xxhash_rust::xxh3::xxh3_64(key) >> (u64::BITS - KEY_GROUPS.ilog2())) as usize
}

/// What a four-byte handle in an entry's slots refers to. A zero handle is an empty collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    /// One value of any length.
    Value,
    /// One Rust value: an [`Object`].
    Object,
    /// Values in order of arrival, of which only the oldest can be removed.
    List,
    /// Distinct values with their counts, in order of arrival.
    Multiset,
    /// A multiset whose values each carry a number, which is no part of their identity.
    TalliedMultiset,
    /// Sort keys with a value and a count each, in key order.
    OrderedMap,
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

/// A table from packed keys to entries.
pub struct KeyedState {
    layout: StateLayout,
    hasher: RandomState,
    shards: Box<[Shard]>,
}

/// The state of one key group. A record is the length of its key, its slots, then its key.
#[derive(Default)]
struct Shard {
    index: HashTable<(ShortHash, Handle)>,
    records: Arena,
    heap: Heap,
}

const KEY_LENGTH: usize = size_of::<u32>();

/// A seeded hash. Indexes store it, so that they can grow without reading any record.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ShortHash(u32);

impl ShortHash {
    #[inline]
    fn of(hasher: &RandomState, salt: u64, bytes: &[u8]) -> Self {
        let mut hasher = hasher.build_hasher();
        hasher.write_u64(salt);
        hasher.write(bytes);
        Self(hasher.finish() as u32)
    }

    /// The table takes its bucket from the low bits and its tag from the high bits.
    #[inline]
    fn widen(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

impl KeyedState {
    /// An empty state.
    pub fn new(layout: StateLayout) -> Self {
        Self { layout, hasher: RandomState::default(), shards: (0..KEY_GROUPS).map(|_| Shard::default()).collect() }
    }

    /// The entry of `key`, if it has one.
    #[inline]
    pub fn get(&mut self, key: &[u8]) -> Option<Entry<'_>> {
        let (shard, hash) = (&mut self.shards[key_group(key)], ShortHash::of(&self.hasher, 0, key));
        let record = shard.find(hash, key, self.layout.size)?;
        Some(shard.entry(record, self.layout.size, false))
    }

    /// The entry of `key`, made now if it has none.
    #[inline]
    pub fn entry(&mut self, key: &[u8]) -> Entry<'_> {
        let (shard, hash) = (&mut self.shards[key_group(key)], ShortHash::of(&self.hasher, 0, key));
        let found = shard.find(hash, key, self.layout.size);
        let record = found.unwrap_or_else(|| shard.insert(hash, key, self.layout.size));
        shard.entry(record, self.layout.size, found.is_none())
    }

    /// Frees the entry of `key` with its collections.
    pub fn remove(&mut self, key: &[u8]) {
        let (shard, hash) = (&mut self.shards[key_group(key)], ShortHash::of(&self.hasher, 0, key));
        let Some(record) = shard.find(hash, key, self.layout.size) else { return };
        let mut entry = shard.entry(record, self.layout.size, false);
        self.layout.collections.iter().for_each(|&(at, collection)| entry.clear(at, collection));
        if let Ok(indexed) = shard.index.find_entry(hash.widen(), |&(_, other)| other == record) {
            indexed.remove();
        }
        shard.records.free(record, KEY_LENGTH + self.layout.size + key.len());
    }

    /// The bytes that the state holds on to.
    pub fn allocated_bytes(&self) -> usize {
        let of_shard = |shard: &Shard| {
            shard.index.allocation_size() + shard.records.allocated_bytes() + shard.heap.allocated_bytes()
        };
        self.shards.iter().map(of_shard).sum()
    }
}

impl Shard {
    #[inline]
    fn find(&self, hash: ShortHash, key: &[u8], slots_size: usize) -> Option<Handle> {
        let has_key = |record: &[u8]| {
            row::get::<u32>(record, 0) as usize == key.len() && record[KEY_LENGTH + slots_size..][..key.len()] == *key
        };
        let found =
            self.index.find(hash.widen(), |&(other, record)| other == hash && has_key(self.records.get(record)));
        found.map(|&(_, record)| record)
    }

    fn insert(&mut self, hash: ShortHash, key: &[u8], slots_size: usize) -> Handle {
        let record = self.records.allocate(KEY_LENGTH + slots_size + key.len());
        let bytes = self.records.get_mut(record);
        (key.len() as u32).write(bytes);
        bytes[KEY_LENGTH..][..slots_size].fill(0);
        bytes[KEY_LENGTH + slots_size..][..key.len()].copy_from_slice(key);
        self.index.insert_unique(hash.widen(), (hash, record), |(hash, _)| hash.widen());
        record
    }

    #[inline]
    fn entry(&mut self, record: Handle, slots_size: usize, is_new: bool) -> Entry<'_> {
        let slots = &mut self.records.get_mut(record)[KEY_LENGTH..KEY_LENGTH + slots_size];
        Entry { slots, heap: &mut self.heap, record, is_new }
    }
}
