//! Entries for batch operators, which need no key groups since they are never checkpointed.

use foldhash::fast::RandomState;

use super::arena::Handle;
use super::node::Heap;
use super::{Entry, KEY_LENGTH, Shard, ShortHash, StateLayout};
use crate::error::Result;
use crate::row::{self, Scalar};

/// The key length of a removed record, which no key has.
const REMOVED: u32 = u32::MAX;

/// A table from packed keys to entries that remembers their order of arrival.
pub(crate) struct Groups {
    layout: StateLayout,
    hasher: RandomState,
    shard: Shard,
    order: Vec<Handle>,
}

impl Groups {
    pub fn new(layout: StateLayout) -> Self {
        Self { layout, hasher: RandomState::default(), shard: Shard::default(), order: Vec::new() }
    }

    /// The entry of `key`, if it has one.
    #[inline]
    pub fn get(&mut self, key: &[u8]) -> Option<Entry<'_>> {
        let record = self.shard.find(ShortHash::of(&self.hasher, 0, key), key, self.layout.size)?;
        Some(self.shard.entry(record, self.layout.size, false))
    }

    /// The entry of `key`, made now if it has none.
    #[inline]
    pub fn entry(&mut self, key: &[u8]) -> Entry<'_> {
        let (hash, size) = (ShortHash::of(&self.hasher, 0, key), self.layout.size);
        let found = self.shard.find(hash, key, size);
        let record = found.unwrap_or_else(|| *self.order.push_mut(self.shard.insert(hash, key, size)));
        self.shard.entry(record, size, found.is_none())
    }

    /// Forgets the entry of `key`, and frees its collections.
    pub fn remove(&mut self, key: &[u8]) {
        let Some(record) = self.get(key).map(|entry| entry.record) else { return };
        let mut entry = self.shard.entry(record, self.layout.size, false);
        self.layout.collections.iter().for_each(|&(at, collection)| entry.clear(at, collection));
        REMOVED.write(self.shard.records.get_mut(record));
    }

    /// Visits each key with its entry, oldest first, and is then empty.
    pub fn drain(&mut self, mut visit: impl FnMut(&[u8], &mut Entry<'_>) -> Result<()>) -> Result<()> {
        let Shard { mut records, mut heap, .. } = std::mem::take(&mut self.shard);
        for record in std::mem::take(&mut self.order) {
            let (length, rest) = records.get_mut(record).split_at_mut(KEY_LENGTH);
            let (length, (slots, key)) = (row::get::<u32>(length, 0), rest.split_at_mut(self.layout.size));
            if length != REMOVED {
                visit(&key[..length as usize], &mut Entry { slots, heap: &mut heap, record, is_new: false })?;
            }
        }
        Ok(())
    }

    /// The most bytes that it holds on its way to `more` more keys, not counting their own.
    pub fn peak_bytes(&self, more: usize) -> usize {
        let Shard { index, records, heap } = &self.shard;
        // An index that grows is copied to one of twice the size.
        let copies = if index.len() + more > index.capacity() { 3 } else { 1 };
        copies * index.allocation_size()
            + records.allocated_bytes()
            + heap.allocated_bytes()
            + size_of_val(&self.order[..])
    }
}

/// One entry without a key, which is used again and again.
pub(crate) struct LoneEntry {
    layout: StateLayout,
    slots: Vec<u8>,
    heap: Heap,
}

impl LoneEntry {
    pub fn new(layout: StateLayout) -> Self {
        Self { slots: vec![0; layout.size], layout, heap: Heap::default() }
    }

    #[inline]
    pub fn entry(&mut self) -> Entry<'_> {
        Entry { slots: &mut self.slots, heap: &mut self.heap, record: Handle::NONE, is_new: false }
    }

    /// Makes it as new.
    #[inline]
    pub fn reset(&mut self) {
        let mut entry = Entry { slots: &mut self.slots, heap: &mut self.heap, record: Handle::NONE, is_new: false };
        self.layout.collections.iter().for_each(|&(at, collection)| entry.clear(at, collection));
        self.slots.fill(0);
    }
}
