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

/// A table from packed keys to entries.
pub struct KeyedState {
    pub(super) layout: StateLayout,
    hasher: RandomState,
    index: Index,
    records: Arena,
    heap: Heap,
}

impl KeyedState {
    /// An empty state.
    pub fn new(layout: StateLayout) -> Self {
        let (hasher, index, records, heap) = Default::default();
        Self { layout, hasher, index, records, heap }
    }

    /// The entry of `key`, if it has one.
    #[inline]
    pub fn get(&mut self, key: &[u8]) -> Option<Entry<'_>> {
        self.find(self.hash(key), key).map(|record| self.entry_at(record, false).1)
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
    pub fn prefetch(&self, keys: &Batch) {
        const AT_ONCE: usize = 32;
        if self.index.is_small() || keys.len() == 1 {
            return;
        }
        let mut pending = [None; AT_ONCE];
        let hashes = keys.iter().map(|(_, key)| Some(self.hash(key))).chain([None; AT_ONCE]);
        for (position, hash) in hashes.enumerate() {
            hash.inspect(|&hash| self.index.prefetch(hash));
            let earlier = std::mem::replace(&mut pending[position % AT_ONCE], hash);
            if let Some(record) = earlier.and_then(|hash| self.index.find(hash, |_| true)) {
                let record = self.records.get(record);
                bytes::prefetch(record);
                bytes::prefetch(&record[SLOTS + self.layout.size..]);
            }
        }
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
    pub(super) fn entry_at(&mut self, record: Handle, is_new: bool) -> (&[u8], Entry<'_>) {
        let (length, rest) = self.records.get_mut(record).split_at_mut(SLOTS);
        let (slots, key) = rest.split_at_mut(self.layout.size);
        (&key[..u32::read(length) as usize], Entry { slots, heap: &mut self.heap, record, is_new })
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> ShortHash {
        ShortHash::of(&self.hasher, 0, key)
    }

    #[inline(always)]
    fn find(&self, hash: ShortHash, key: &[u8]) -> Option<Handle> {
        self.index.find(hash, #[inline(always)] |record| {
            let record = self.records.get(record);
            bytes::equal(key, &record[SLOTS + self.layout.size..][..row::get::<u32>(record, 0) as usize])
        })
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
