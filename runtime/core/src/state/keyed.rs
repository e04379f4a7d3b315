//! The table from packed keys to entries.

use foldhash::fast::RandomState;

use super::arena::{Arena, Handle};
use super::expiry::Expiry;
use super::index::{Index, ShortHash};
use super::node::Heap;
use super::pages::Pages;
use super::record::{self, FREED, LIVE, SLOTS};
use super::{Entry, StateLayout, Storage};
use crate::bytes;
use crate::row::{self, Batch, Scalar};

const CACHE_LINE: usize = 64;

/// A table from packed keys to entries.
pub struct KeyedState {
    pub(super) layout: StateLayout,
    hasher: RandomState,
    pub(super) index: Index,
    pub(super) records: Arena,
    pub(super) heap: Heap,
    pub(super) expiry: Option<Expiry>,
    /// Whether a lookup must first make room in the cache, or see to what has expired.
    pub(super) needs_care: bool,
    /// Scratch memory of [`KeyedState::prefetch`].
    hashes: Vec<ShortHash>,
    upcoming: Vec<Handle>,
}

impl KeyedState {
    /// An empty state in plain memory.
    pub fn new(layout: StateLayout) -> Self {
        let (hasher, hashes, upcoming) = Default::default();
        let (index, records, heap) = (Index::new(None), Arena::new(&Storage::Plain), Heap::new(&Storage::Plain));
        Self { layout, hasher, index, records, heap, expiry: None, needs_care: false, hashes, upcoming }
    }

    /// Chooses where a state lives that is still empty.
    pub fn keep_in(&mut self, storage: &Storage) {
        (self.index, self.records) = (Index::new(storage.cache()), Arena::new(storage));
        self.heap = Heap::new(storage);
        self.needs_care |= storage.cache().is_some();
    }

    /// The entry of `key`, if it has one.
    #[inline]
    pub fn get(&mut self, key: &[u8]) -> Option<Entry<'_>> {
        self.look_up(self.hash(key), key).map(|record| self.entry_at(record).1)
    }

    /// The entry of `key`, made now if it has none.
    #[inline(always)]
    pub fn entry(&mut self, key: &[u8]) -> Entry<'_> {
        let hash = self.hash(key);
        let found = self.look_up(hash, key);
        let record = found.unwrap_or_else(|| self.insert(hash, key));
        let slots = &mut self.records.get_mut(record)[SLOTS..SLOTS + self.layout.size];
        Entry { slots, heap: &mut self.heap, record, is_new: found.is_none() }
    }

    /// Frees the entry of `key` with its collections.
    pub fn remove(&mut self, key: &[u8]) {
        if let Some(record) = self.forget(key) {
            (key.len() as u32 | FREED).write(self.records.get_mut(record));
            self.records.free(record, SLOTS + self.layout.size + key.len());
        }
    }

    /// Starts to fetch what a lookup of each key will read, so that the cache misses of a batch overlap.
    pub fn prefetch(&mut self, keys: &Batch) {
        if !self.index.gains_by_prefetch() || keys.len() == 1 {
            return;
        }
        let Self { layout, hasher, index, records, heap, hashes, upcoming, .. } = self;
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
            layout.collections.iter().for_each(|&(at, _)| heap.prefetch(row::get(record, SLOTS + at)));
        }
    }

    /// Whether a lookup in one of its multisets is likely to miss every cache.
    #[inline]
    pub fn has_many_members(&self) -> bool {
        self.heap.members.is_large()
    }

    /// The most bytes that it holds on its way to `more` more keys, not counting their own.
    pub fn peak_bytes(&self, more: usize) -> usize {
        let of_heap = self.heap.nodes.pages.bytes() + self.heap.members.peak_bytes(0);
        self.index.peak_bytes(more) + self.records.pages.bytes() + of_heap
    }

    /// Lets a part of its pages come up for eviction, and tells whether any was in memory.
    pub fn age(&mut self) -> bool {
        self.all_pages().into_iter().fold(false, |any, pages| pages.age() | any)
    }

    /// Gives up memory that it no longer uses.
    pub fn shrink(&mut self) {
        [&mut self.records, &mut self.heap.nodes].into_iter().for_each(Arena::release_empty_pages);
        [&mut self.index, &mut self.heap.members].into_iter().for_each(Index::shrink);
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
        let (header, rest) = self.records.get_mut(record).split_at_mut(SLOTS);
        let (slots, key) = rest.split_at_mut(self.layout.size);
        (&key[..record::key_length(header)], Entry { slots, heap: &mut self.heap, record, is_new: false })
    }

    pub(super) fn all_pages(&mut self) -> [&mut Pages; 4] {
        [&mut self.index.pages, &mut self.records.pages, &mut self.heap.nodes.pages, &mut self.heap.members.pages]
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> ShortHash {
        ShortHash::of(&self.hasher, 0, key)
    }

    #[inline(always)]
    fn look_up(&mut self, hash: ShortHash, key: &[u8]) -> Option<Handle> {
        if self.needs_care { self.look_up_with_care(hash, key) } else { self.find(hash, key) }
    }

    #[inline(never)]
    fn look_up_with_care(&mut self, hash: ShortHash, key: &[u8]) -> Option<Handle> {
        self.all_pages().into_iter().for_each(Pages::make_room);
        self.find(hash, key).filter(|&record| self.survives(record))
    }

    #[inline(always)]
    fn find(&self, hash: ShortHash, key: &[u8]) -> Option<Handle> {
        self.index.find(
            hash,
            #[inline(always)]
            |record| {
                let record = self.records.get(record);
                row::get::<u32>(record, 0) == key.len() as u32 | LIVE
                    && bytes::equal(key, &record[SLOTS + self.layout.size..][..key.len()])
            },
        )
    }

    #[inline(never)]
    fn insert(&mut self, hash: ShortHash, key: &[u8]) -> Handle {
        let record = self.records.allocate(SLOTS + self.layout.size + key.len());
        let (header, rest) = self.records.get_mut(record).split_at_mut(SLOTS);
        (key.len() as u32 | LIVE).write(header);
        rest[..self.layout.size].fill(0);
        bytes::copy(&mut rest[self.layout.size..], key);
        self.index.insert(hash, record);
        if self.heap.dates_entries {
            self.entry_at(record).1.renew();
        }
        record
    }
}
