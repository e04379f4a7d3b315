//! Entries that are never checkpointed.

use super::arena::Handle;
use super::node::Heap;
use super::{Entry, KeyedState, StateLayout, Storage};
use crate::error::Result;
use crate::row::Batch;

/// A table from packed keys to entries that remembers their order of arrival.
pub(crate) struct Groups {
    state: KeyedState,
    order: Vec<Handle>,
    removed: Vec<Handle>,
}

impl Groups {
    pub fn new(layout: StateLayout) -> Self {
        Self { state: KeyedState::new(layout), order: Vec::new(), removed: Vec::new() }
    }

    /// The entry of `key`, if it has one.
    #[inline]
    pub fn get(&mut self, key: &[u8]) -> Option<Entry<'_>> {
        self.state.get(key)
    }

    /// The entry of `key`, made now if it has none.
    #[inline]
    pub fn entry(&mut self, key: &[u8]) -> Entry<'_> {
        let entry = self.state.entry(key);
        self.order.extend(entry.is_new.then_some(entry.record));
        entry
    }

    /// Forgets the entry of `key`, and frees its collections.
    pub fn remove(&mut self, key: &[u8]) {
        self.removed.extend(self.state.forget(key));
    }

    /// See [`KeyedState::prefetch`].
    pub fn prefetch(&mut self, keys: &Batch) {
        self.state.prefetch(keys);
    }

    /// Visits each key with its entry, oldest first, and is then empty.
    pub fn drain(&mut self, mut visit: impl FnMut(&[u8], &mut Entry<'_>) -> Result<()>) -> Result<()> {
        let Self { mut state, order, mut removed } = std::mem::replace(self, Self::new(self.state.layout.clone()));
        removed.sort_unstable();
        order.into_iter().filter(|record| removed.binary_search(record).is_err()).try_for_each(|record| {
            let (key, mut entry) = state.entry_at(record);
            visit(key, &mut entry)
        })
    }

    /// See [`KeyedState::peak_bytes`].
    pub fn peak_bytes(&self, more: usize) -> usize {
        self.state.peak_bytes(more) + size_of_val(&self.order[..]) + size_of_val(&self.removed[..])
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
        Self { slots: vec![0; layout.size], layout, heap: Heap::new(&Storage::Plain) }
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
