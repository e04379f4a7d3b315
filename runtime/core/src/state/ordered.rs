//! Ordered maps: treaps whose priorities are hashes of their nodes' handles.
//!
//! A node's payload is the length of its sort key, that key, then its value.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use super::Entry;
use super::arena::Handle;
use super::node::{Heap, Link};
use crate::row::{self, Scalar};

impl Entry<'_> {
    /// Adds one copy of `key` to an ordered map. Copies share the value of the first.
    pub fn ordered_add(&mut self, at: usize, key: &[u8], value: &[u8]) {
        let root = self.heap.insert(self.get(at), key, value);
        self.set(at, root);
    }

    /// Removes one copy of `key` from an ordered map, if it holds any.
    pub fn ordered_remove(&mut self, at: usize, key: &[u8]) {
        let root = self.heap.delete(self.get(at), key);
        self.set(at, root);
    }

    /// The value of the least key in an ordered map.
    pub fn ordered_first(&self, at: usize) -> Option<&[u8]> {
        self.outermost(at, Link::Before)
    }

    /// The value of the greatest key in an ordered map.
    pub fn ordered_last(&self, at: usize) -> Option<&[u8]> {
        self.outermost(at, Link::After)
    }

    fn outermost(&self, at: usize, side: Link) -> Option<&[u8]> {
        let child = |&node: &Handle| Some(self.heap.link(node, side)).filter(|&child| child != Handle::NONE);
        std::iter::successors(self.root(at), child).last().map(|node| self.heap.key_and_value(node).1)
    }
}

/// `insert`, `delete` and `merge` take the roots of trees and return the root of the result.
impl Heap {
    pub(super) fn free_tree(&mut self, root: Handle) {
        if root != Handle::NONE {
            self.free_tree(self.link(root, Link::Before));
            self.free_tree(self.link(root, Link::After));
            self.free(root);
        }
    }

    fn insert(&mut self, root: Handle, key: &[u8], value: &[u8]) -> Handle {
        if root == Handle::NONE {
            return self.allocate(&[&(key.len() as u32).to_le_bytes(), key, value]);
        }
        let Some(side) = self.side_of(root, key) else {
            self.add_to_count(root, 1);
            return root;
        };
        let child = self.insert(self.link(root, side), key, value);
        if self.outranks(child, root) {
            self.set_link(root, side, self.link(child, side.opposite()));
            self.set_link(child, side.opposite(), root);
            return child;
        }
        self.set_link(root, side, child);
        root
    }

    fn delete(&mut self, root: Handle, key: &[u8]) -> Handle {
        if root == Handle::NONE {
            return root;
        }
        if let Some(side) = self.side_of(root, key) {
            let child = self.delete(self.link(root, side), key);
            self.set_link(root, side, child);
        } else if self.add_to_count(root, -1) == 0 {
            let rest = self.merge(self.link(root, Link::Before), self.link(root, Link::After));
            self.free(root);
            return rest;
        }
        root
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
        self.set_link(root, side, child);
        root
    }

    fn side_of(&self, node: Handle, key: &[u8]) -> Option<Link> {
        match key.cmp(self.key_and_value(node).0) {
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

    fn key_and_value(&self, node: Handle) -> (&[u8], &[u8]) {
        let payload = self.payload(node);
        payload[u32::WIDTH..].split_at(row::get::<u32>(payload, 0) as usize)
    }
}
