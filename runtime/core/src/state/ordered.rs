//! Ordered maps: treaps whose priorities are hashes of their nodes' handles.
//!
//! A node's payload is the number of copies in its subtree, the length of its sort key, that key, then its value.
//! A position counts every copy, from 0.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use smallvec::SmallVec;

use super::Entry;
use super::arena::Handle;
use super::node::{Heap, Link};
use crate::bytes;
use crate::row::{self, Scalar};

impl Entry<'_> {
    /// Adds one copy of `key` to an ordered map. Copies share the value of the first.
    pub fn ordered_add(&mut self, at: usize, key: &[u8], value: &[u8]) {
        self.ordered_add_copies(at, key, value, 1);
    }

    /// [`Entry::ordered_add`] for one or more copies.
    pub fn ordered_add_copies(&mut self, at: usize, key: &[u8], value: &[u8], copies: u64) {
        let root = self.heap.insert(self.get(at), key, value, copies);
        self.set(at, root);
    }

    /// Removes one copy of `key` from an ordered map, if it holds any.
    pub fn ordered_remove(&mut self, at: usize, key: &[u8]) {
        self.ordered_remove_copies(at, key, 1);
    }

    /// Removes so many copies of `key` from an ordered map, or all if it holds fewer.
    pub fn ordered_remove_copies(&mut self, at: usize, key: &[u8], copies: u64) {
        let root = self.heap.delete(self.get(at), key, copies);
        self.set(at, root);
    }

    /// The value of the least key in an ordered map.
    pub fn ordered_first(&self, at: usize) -> Option<&[u8]> {
        self.outermost(at, Link::Before)
    }

    /// The least key in an ordered map.
    #[inline]
    pub fn ordered_first_key(&self, at: usize) -> Option<&[u8]> {
        self.heap.spine(self.get(at), Link::Before).last().map(|node| self.heap.key_and_value(node).0)
    }

    /// The value of the greatest key in an ordered map.
    pub fn ordered_last(&self, at: usize) -> Option<&[u8]> {
        self.outermost(at, Link::After)
    }

    /// The number of copies in an ordered map.
    #[inline]
    pub fn ordered_len(&self, at: usize) -> u64 {
        self.heap.total(self.get(at))
    }

    /// The position that `key` has or would have in an ordered map.
    pub fn ordered_position(&self, at: usize, key: &[u8]) -> u64 {
        let (mut node, mut position) = (self.get(at), 0);
        while node != Handle::NONE {
            let side =
                if bytes::compare(key, self.heap.key_and_value(node).0).is_le() { Link::Before } else { Link::After };
            let child = self.heap.link(node, side);
            if side == Link::After {
                position += self.heap.total(node) - self.heap.total(child);
            }
            node = child;
        }
        position
    }

    /// The keys of an ordered map, from the one that holds `position` on.
    #[inline]
    pub fn ordered_from(&self, at: usize, mut position: u64) -> Ordered<'_> {
        self.descend(at, |heap, node| {
            let through_node = heap.total(node) - heap.total(heap.link(node, Link::After));
            let is_included = position < through_node;
            position -= if is_included { 0 } else { through_node };
            is_included
        })
    }

    /// Whether an ordered map holds `key`.
    #[inline]
    pub(crate) fn ordered_contains(&self, at: usize, key: &[u8]) -> bool {
        !self.is_empty(at) && self.ordered_seek(at, key).next().is_some_and(|(found, ..)| found == key)
    }

    /// The keys of an ordered map that are not less than `key`.
    pub fn ordered_seek(&self, at: usize, key: &[u8]) -> Ordered<'_> {
        self.descend(at, |heap, node| bytes::compare(key, heap.key_and_value(node).0).is_le())
    }

    #[inline(always)]
    fn descend(&self, at: usize, mut includes: impl FnMut(&Heap, Handle) -> bool) -> Ordered<'_> {
        let (mut node, mut pending) = (self.get(at), SmallVec::new());
        while node != Handle::NONE {
            let is_included = includes(self.heap, node);
            pending.extend(is_included.then_some(node));
            node = self.heap.link(node, if is_included { Link::Before } else { Link::After });
        }
        Ordered { heap: self.heap, pending }
    }

    fn outermost(&self, at: usize, side: Link) -> Option<&[u8]> {
        self.heap.spine(self.get(at), side).last().map(|node| self.heap.key_and_value(node).1)
    }
}

/// The keys of an ordered map in rising order, each with its value and its number of copies.
pub struct Ordered<'a> {
    heap: &'a Heap,
    /// The nodes to come whose earlier subtrees are done, the next one last.
    pending: SmallVec<[Handle; 16]>,
}

impl<'a> Iterator for Ordered<'a> {
    type Item = (&'a [u8], &'a [u8], u64);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let node = self.pending.pop()?;
        self.heap.spine(self.heap.link(node, Link::After), Link::Before).for_each(|node| self.pending.push(node));
        let (key, value) = self.heap.key_and_value(node);
        Some((key, value, self.heap.count(node)))
    }
}

/// `insert`, `delete`, `merge` and `attach` take the roots of trees and return the root of the result.
impl Heap {
    pub(super) fn free_tree(&mut self, root: Handle) {
        if root != Handle::NONE {
            self.nodes.pages.make_room();
            self.free_tree(self.link(root, Link::Before));
            self.free_tree(self.link(root, Link::After));
            self.free(root);
        }
    }

    fn insert(&mut self, root: Handle, key: &[u8], value: &[u8], copies: u64) -> Handle {
        if root == Handle::NONE {
            let node = self.allocate(&[&copies.to_le_bytes(), &bytes::length_of(key), key, value]);
            self.add_to_count(node, copies as i64 - 1);
            return node;
        }
        self.set_prefix(root, self.total(root) + copies);
        let Some(side) = self.side_of(root, key) else {
            self.add_to_count(root, copies as i64);
            return root;
        };
        let former = self.link(root, side);
        let child = self.insert(former, key, value, copies);
        if child != former && self.outranks(child, root) {
            let lowered = self.attach(root, side, self.link(child, side.opposite()));
            return self.attach(child, side.opposite(), lowered);
        }
        self.set_link(root, side, child);
        root
    }

    fn delete(&mut self, root: Handle, key: &[u8], copies: u64) -> Handle {
        if root == Handle::NONE {
            return root;
        }
        if let Some(side) = self.side_of(root, key) {
            let child = self.delete(self.link(root, side), key, copies);
            return self.attach(root, side, child);
        }
        if self.count(root) > copies {
            self.add_to_count(root, -(copies as i64));
            self.set_prefix(root, self.total(root) - copies);
            return root;
        }
        let rest = self.merge(self.link(root, Link::Before), self.link(root, Link::After));
        self.free(root);
        rest
    }

    fn merge(&mut self, low: Handle, high: Handle) -> Handle {
        if low == Handle::NONE || high == Handle::NONE {
            return if low == Handle::NONE { high } else { low };
        }
        let (root, side, child) = if self.outranks(low, high) {
            (low, Link::After, self.merge(self.link(low, Link::After), high))
        } else {
            (high, Link::Before, self.merge(low, self.link(high, Link::Before)))
        };
        self.attach(root, side, child)
    }

    fn attach(&mut self, root: Handle, side: Link, child: Handle) -> Handle {
        self.set_link(root, side, child);
        self.set_prefix(root, self.count(root) + self.total(child) + self.total(self.link(root, side.opposite())));
        root
    }

    /// A node, its child on one side, that child's child on the same side, and so on.
    #[inline]
    fn spine(&self, root: Handle, side: Link) -> impl Iterator<Item = Handle> {
        let present = |node: Handle| (node != Handle::NONE).then_some(node);
        std::iter::successors(present(root), move |&node| present(self.link(node, side)))
    }

    #[inline]
    fn total(&self, root: Handle) -> u64 {
        if root == Handle::NONE { 0 } else { row::get(self.payload(root), 0) }
    }

    #[inline]
    fn side_of(&self, node: Handle, key: &[u8]) -> Option<Link> {
        match bytes::compare(key, self.key_and_value(node).0) {
            Ordering::Less => Some(Link::Before),
            Ordering::Equal => None,
            Ordering::Greater => Some(Link::After),
        }
    }

    fn outranks(&self, node: Handle, other: Handle) -> bool {
        // A second round, because one leaves a pattern in handles that follow each other.
        let priority = |node: Handle| self.hasher.hash_one(self.hasher.hash_one(node.0));
        priority(node) > priority(other)
    }

    #[inline(always)]
    fn key_and_value(&self, node: Handle) -> (&[u8], &[u8]) {
        split_payload(self.payload(node))
    }
}

/// The key and the value in the payload of a node.
#[inline(always)]
pub(super) fn split_payload(payload: &[u8]) -> (&[u8], &[u8]) {
    bytes::split_after_key(&payload[u64::WIDTH..])
}
