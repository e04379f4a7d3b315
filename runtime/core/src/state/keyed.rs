//! The table from packed keys to entries.

use foldhash::fast::RandomState;

use super::arena::{Arena, Handle};
use super::index::{Index, ShortHash};
use super::node::Heap;
use super::{Entry, StateLayout};
use crate::bytes;
use crate::row::{self, Batch, Scalar};

/// A record is the length of its key, its slots, then its key.
const SLOTS: usize = u32::WIDTH;
const CACHE_LINE: usize = 64;

/// A table from packed keys to entries.
pub struct KeyedState {
    pub(super) layout: StateLayout,
    hasher: RandomState,
    index: Index,
    records: Arena,
    heap: Heap,
    /// Scratch memory of [`KeyedState::prefetch`].
    hashes: Vec<ShortHash>,
    upcoming: Vec<Handle>,
}

impl KeyedState {
    /// An empty state.
    pub fn new(layout: StateLayout) -> Self {
        let (hasher, index, records, heap, hashes, upcoming) = Default::default();
        Self { layout, hasher, index, records, heap, hashes, upcoming }
    }

    /// The entry of `key`, if it has one.
    #[inline]
    pub fn get(&mut self, key: &[u8]) -> Option<Entry<'_>> {
        self.find(self.hash(key), key).map(|record| self.entry_at(record).1)
    }

    /// The entry of `key`, made now if it has none.
    #[inline(always)]
    pub fn entry(&mut self, key: &[u8]) -> Entry<'_> {
        let hash = self.hash(key);
        let found = self.find(hash, key);
        let record = found.unwrap_or_else(|| self.insert(hash, key));
        let slots = &mut self.records.get_mut(record)[SLOTS..SLOTS + self.layout.size];
        Entry { slots, heap: &mut self.heap, record, is_new: found.is_none() }
    }

    /// Frees the entry of `key` with its collections.
    pub fn remove(&mut self, key: &[u8]) {
        if let Some(record) = self.forget(key) {
            self.records.free(record, SLOTS + self.layout.size + key.len());
        }
    }

    /// Starts to fetch what a lookup of each key will read, so that the cache misses of a batch overlap.
    pub fn prefetch(&mut self, keys: &Batch) {
        if self.index.is_small() || keys.len() == 1 {
            return;
        }
        let Self { layout, hasher, index, records, heap, hashes, upcoming } = self;
        hashes.clear();
        for (_, key) in keys.iter() {
            index.prefetch(*hashes.push_mut(ShortHash::of(hasher, 0, key)));
        }
        upcoming.clear();
        upcoming.extend(
            hashes.iter().filter_map(|&hash| index.find(hash, |_| true)).filter(|&record| !records.is_recent(record)),
        );
        for record in upcoming.iter().map(|&record| records.get(record)) {
            record[..SLOTS + layout.size].chunks(CACHE_LINE).for_each(bytes::prefetch);
            bytes::prefetch(&record[SLOTS + layout.size..]);
        }
        for record in upcoming.iter().map(|&record| records.get(record)) {
            layout
                .collections
                .iter()
                .for_each(|&(at, collection)| heap.prefetch(row::get(record, SLOTS + at), collection));
        }
    }

    /// Whether a lookup in one of its multisets is likely to miss every cache.
    #[inline]
    pub fn has_many_members(&self) -> bool {
        self.heap.members.is_large()
    }

    /// The most bytes that it holds on its way to `more` more keys, not counting their own.
    pub fn peak_bytes(&self, more: usize) -> usize {
        self.index.peak_bytes(more) + self.records.allocated_bytes() + self.heap.allocated_bytes()
    }

    /// Frees the collections of `key`, and returns its record, which no lookup finds any more.
    pub(super) fn forget(&mut self, key: &[u8]) -> Option<Handle> {
        let hash = self.hash(key);
        let record = self.find(hash, key)?;
        let slots = &mut self.records.get_mut(record)[SLOTS..];
        let mut entry = Entry { slots, heap: &mut self.heap, record, is_new: false };
        self.layout.collections.iter().for_each(|&(at, collection)| entry.clear(at, collection));
        self.index.remove(hash, record);
        Some(record)
    }

    /// The key and the entry of a record.
    #[inline]
    pub(super) fn entry_at(&mut self, record: Handle) -> (&[u8], Entry<'_>) {
        let (length, rest) = self.records.get_mut(record).split_at_mut(SLOTS);
        let (slots, key) = rest.split_at_mut(self.layout.size);
        (&key[..u32::read(length) as usize], Entry { slots, heap: &mut self.heap, record, is_new: false })
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> ShortHash {
        ShortHash::of(&self.hasher, 0, key)
    }

    #[inline(always)]
    fn find(&self, hash: ShortHash, key: &[u8]) -> Option<Handle> {
        self.index.find(
            hash,
            #[inline(always)]
            |record| {
                let record = self.records.get(record);
                bytes::equal(key, &record[SLOTS + self.layout.size..][..row::get::<u32>(record, 0) as usize])
            },
        )
    }

    #[inline(never)]
    fn insert(&mut self, hash: ShortHash, key: &[u8]) -> Handle {
        let record = self.records.allocate(SLOTS + self.layout.size + key.len());
        let (length, rest) = self.records.get_mut(record).split_at_mut(SLOTS);
        (key.len() as u32).write(length);
        rest[..self.layout.size].fill(0);
        bytes::copy(&mut rest[self.layout.size..], key);
        self.index.insert(hash, record);
        record
    }
}
