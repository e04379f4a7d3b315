//! The state of one key.

use super::Collection;
use super::arena::Handle;
use super::node::Heap;
use crate::row::{self, Scalar};

/// One key's slots and collections. A collection is named by `at`, the offset of its slot.
pub struct Entry<'a> {
    pub(super) slots: &'a mut [u8],
    pub(super) heap: &'a mut Heap,
    pub(super) record: Handle,
    pub(super) is_new: bool,
}

impl Entry<'_> {
    /// Whether the lookup that returned this entry made it.
    #[inline]
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// All slots.
    #[inline]
    pub fn slots(&mut self) -> &mut [u8] {
        self.slots
    }

    /// The value in a slot.
    #[inline(always)]
    pub fn get<T: Scalar>(&self, at: usize) -> T {
        row::get(self.slots, at)
    }

    /// Overwrites a slot.
    #[inline(always)]
    pub fn set<T: Scalar>(&mut self, at: usize, value: T) {
        value.write(&mut self.slots[at..at + T::WIDTH]);
    }

    /// Whether a collection holds nothing.
    #[inline]
    pub fn is_empty(&self, at: usize) -> bool {
        self.root(at).is_none()
    }

    /// The contents of a [`Collection::Value`].
    #[inline]
    pub fn value(&self, at: usize) -> Option<&[u8]> {
        self.root(at).map(|block| self.heap.value(block))
    }

    /// Replaces the contents of a [`Collection::Value`].
    pub fn set_value(&mut self, at: usize, value: &[u8]) {
        self.set_value_from(at, &[value]);
    }

    /// Replaces the contents of a [`Collection::Value`] with these parts, joined.
    #[inline]
    pub fn set_value_from(&mut self, at: usize, parts: &[&[u8]]) {
        self.root(at).inspect(|&block| self.heap.free_value(block));
        let block = self.heap.allocate_value(parts);
        self.set(at, block);
    }

    /// Empties a collection.
    pub fn clear(&mut self, at: usize, collection: Collection) {
        let Some(root) = self.root(at) else { return };
        match collection {
            Collection::Object => {
                self.heap.objects.remove(&(self.record, at as u32));
                self.heap.free_value(root);
            }
            Collection::Value => self.heap.free_value(root),
            Collection::OrderedMap => self.heap.free_tree(root),
            _ => while self.remove_oldest(at, collection) {},
        }
        self.set(at, Handle::NONE);
    }

    #[inline]
    pub(super) fn root(&self, at: usize) -> Option<Handle> {
        Some(self.get(at)).filter(|&root| root != Handle::NONE)
    }
}
