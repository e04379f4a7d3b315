//! Lists and multisets: rings of nodes in order of arrival. A multiset's nodes are also in the heap's index.

use super::arena::Handle;
use super::expiry::STAMP;
use super::index::ShortHash;
use super::node::Link;
use super::{Collection, Entry};
use crate::bytes;
use crate::error::Result;
use crate::row::{self, Scalar};

/// The bytes before the value in the payload of a tallied multiset's node.
pub(super) const TALLY: usize = u64::WIDTH;

/// A value of a list or multiset. Unlike a borrowed one, it lets the values before it leave memory.
#[derive(Clone, Copy)]
pub struct Cursor(Handle);

impl Collection {
    /// The bytes before the value in the payload of a list's or a multiset's node.
    #[inline]
    pub(super) fn prefix(self) -> usize {
        match self {
            Self::TalliedMultiset => TALLY,
            Self::DatedMultiset => TALLY + STAMP,
            _ => 0,
        }
    }
}

impl Entry<'_> {
    /// Appends to a [`Collection::List`].
    #[inline(always)]
    pub fn push(&mut self, at: usize, value: &[u8]) {
        let node = self.heap.allocate(&[value]);
        self.append(at, node);
    }

    /// Adds one copy of a value to a [`Collection::Multiset`], and returns how many it now holds.
    pub fn add(&mut self, at: usize, value: &[u8]) -> u64 {
        self.add_copies(at, value, 1)
    }

    /// [`Entry::add`] for one or more copies.
    pub fn add_copies(&mut self, at: usize, value: &[u8], copies: u64) -> u64 {
        self.add_prefixed(at, &[], value, copies)
    }

    /// Like [`Entry::add`], and the value becomes the newest even if it was there before.
    pub fn add_as_newest(&mut self, at: usize, value: &[u8]) {
        if let (node, 2..) = self.add_member(at, &[], value) {
            self.unlink(at, node);
            self.append(at, node);
        }
    }

    /// Removes one copy of a value from a [`Collection::Multiset`], and returns how many are left.
    /// `None` means that it held none.
    pub fn remove(&mut self, at: usize, value: &[u8]) -> Option<u64> {
        self.remove_member(at, 0, value)
    }

    /// The values of a list or multiset with their counts, oldest first.
    #[inline]
    pub fn members(&self, at: usize) -> impl Iterator<Item = (&[u8], u64)> {
        let nodes = std::iter::successors(self.root(at), move |&node| self.after(at, node));
        nodes.map(|node| (self.heap.payload(node), self.heap.count(node)))
    }

    /// Visits the values of a list or multiset that may be larger than memory, as [`Entry::members`] gives them.
    #[inline(always)]
    pub fn visit_members(&mut self, at: usize, mut visit: impl FnMut(&[u8], u64) -> Result<()>) -> Result<()> {
        let mut next = self.first(at);
        while let Some(cursor) = next {
            let (value, copies) = self.member(cursor);
            visit(value, copies)?;
            next = self.next(at, cursor);
        }
        Ok(())
    }

    /// The oldest value of a list or multiset.
    #[inline]
    pub fn first(&self, at: usize) -> Option<Cursor> {
        self.root(at).map(Cursor)
    }

    /// The value after another.
    #[inline]
    pub fn next(&mut self, at: usize, cursor: Cursor) -> Option<Cursor> {
        self.heap.nodes.pages.make_room();
        self.after(at, cursor.0).map(Cursor)
    }

    /// A value with its count.
    #[inline]
    pub fn member(&self, cursor: Cursor) -> (&[u8], u64) {
        (self.heap.payload(cursor.0), self.heap.count(cursor.0))
    }

    /// Removes the first value of a [`Collection::List`].
    #[inline]
    pub fn pop_oldest(&mut self, at: usize) {
        self.remove_oldest(at, Collection::List);
    }

    /// Removes the last value of a [`Collection::List`].
    #[inline]
    pub fn pop_newest(&mut self, at: usize) {
        if let Some(node) = self.root(at).map(|first| self.heap.link(first, Link::Before)) {
            self.unlink(at, node);
            self.heap.free(node);
        }
    }

    /// Adds these parts, joined, to a [`Collection::List`], ahead of those last values that it `overtakes`.
    /// Returns how many those are, and the list from the new value on.
    #[inline]
    pub fn push_past(
        &mut self,
        at: usize,
        parts: &[&[u8]],
        overtakes: impl Fn(&[u8]) -> bool,
    ) -> (u64, impl Iterator<Item = &[u8]>) {
        let node = self.heap.allocate(parts);
        let first = self.root(at).unwrap_or(node);
        let (mut after, mut overtaken) = (first, 0);
        let mut before = if first == node { node } else { self.heap.link(first, Link::Before) };
        while first != node && overtakes(self.heap.payload(before)) {
            (after, before, overtaken) = (before, self.heap.link(before, Link::Before), overtaken + 1);
            if after == first {
                break;
            }
        }
        self.join(before, node);
        self.join(node, after);
        self.set(at, if overtaken > 0 && after == first { node } else { first });
        let nodes = std::iter::successors(Some(node), |&node| Some(self.heap.link(node, Link::After)));
        (overtaken, nodes.take(overtaken as usize + 1).map(|node| self.heap.payload(node)))
    }

    /// The first value of a list or multiset.
    #[inline]
    pub fn oldest(&self, at: usize) -> Option<&[u8]> {
        self.root(at).map(|first| self.heap.payload(first))
    }

    /// The last value of a list or multiset.
    #[inline]
    pub fn newest(&self, at: usize) -> Option<&[u8]> {
        self.root(at).map(|first| self.heap.payload(self.heap.link(first, Link::Before)))
    }

    /// Adds one copy of a value to a [`Collection::TalliedMultiset`]. Copies share the tally of the first.
    pub fn tallied_add(&mut self, at: usize, value: &[u8], tally: u64) {
        self.add_member(at, &tally.to_le_bytes(), value);
    }

    /// The same for a [`Collection::DatedMultiset`], in which all copies then count as written now.
    pub fn dated_add(&mut self, at: usize, value: &[u8], tally: u64) {
        let mut prefix = [0; TALLY + STAMP];
        tally.write(&mut prefix);
        self.heap.now.write(&mut prefix[TALLY..]);
        if let (node, 2..) = self.add_member(at, &prefix, value) {
            bytes::copy(self.heap.payload_mut(node), &prefix);
            self.unlink(at, node);
            self.append(at, node);
        }
    }

    /// Sets bits in the tally of a value, which is added if it is not there. Returns the tally before.
    #[inline]
    pub fn tally_bits(&mut self, at: usize, value: &[u8], bits: u64) -> u64 {
        let (node, _) = self.add_member(at, &[0; TALLY], value);
        let before = row::get::<u64>(self.heap.payload(node), 0);
        self.heap.set_prefix(node, before | bits);
        before
    }

    /// Starts to fetch what a lookup of a value in a multiset will read.
    #[inline]
    pub fn prefetch_member(&self, at: usize, value: &[u8]) {
        self.heap.members.prefetch(self.hash(at, value));
    }

    /// [`Entry::remove`] for any kind of multiset.
    pub fn remove_from(&mut self, at: usize, collection: Collection, value: &[u8]) -> Option<u64> {
        self.remove_member(at, collection.prefix(), value)
    }

    /// Visits the values of a tallied or dated multiset with their counts and tallies, oldest first.
    pub fn update_tallies(
        &mut self,
        at: usize,
        collection: Collection,
        mut visit: impl FnMut(&[u8], u64, &mut u64) -> Result<()>,
    ) -> Result<()> {
        let mut next = self.first(at);
        while let Some(cursor) = next {
            let (payload, copies) = self.member(cursor);
            let (before, mut tally) = (row::get::<u64>(payload, 0), row::get(payload, 0));
            visit(&payload[collection.prefix()..], copies, &mut tally)?;
            if tally != before {
                self.heap.set_prefix(cursor.0, tally);
            }
            next = self.next(at, cursor);
        }
        Ok(())
    }

    /// Removes all copies of the first value, and tells whether there was one.
    #[inline]
    pub(super) fn remove_oldest(&mut self, at: usize, collection: Collection) -> bool {
        let Some(node) = self.root(at) else { return false };
        if collection != Collection::List {
            let hash = self.hash(at, &self.heap.payload(node)[collection.prefix()..]);
            self.heap.members.remove(hash, node);
        }
        self.unlink(at, node);
        self.heap.free(node);
        true
    }

    /// Adds one or more copies of a value after its prefix to any kind of multiset.
    #[inline(always)]
    pub(super) fn add_prefixed(&mut self, at: usize, prefix: &[u8], value: &[u8], copies: u64) -> u64 {
        let (node, count) = self.add_member(at, prefix, value);
        if copies == 1 { count } else { self.heap.add_to_count(node, copies as i64 - 1) }
    }

    #[inline(always)]
    fn add_member(&mut self, at: usize, prefix: &[u8], value: &[u8]) -> (Handle, u64) {
        let (hash, found) = self.find_member(at, prefix.len(), value);
        if let Some(node) = found {
            return (node, self.heap.add_to_count(node, 1));
        }
        let node = self.heap.allocate(&[prefix, value]);
        self.append(at, node);
        self.heap.set_owner(node, self.record);
        self.heap.members.insert(hash, node);
        (node, 1)
    }

    fn remove_member(&mut self, at: usize, skipped: usize, value: &[u8]) -> Option<u64> {
        let (hash, node) = self.find_member(at, skipped, value);
        let left = self.heap.add_to_count(node?, -1);
        if left == 0 {
            self.heap.members.remove(hash, node?);
            self.unlink(at, node?);
            self.heap.free(node?);
        }
        Some(left)
    }

    #[inline]
    fn after(&self, at: usize, node: Handle) -> Option<Handle> {
        Some(self.heap.link(node, Link::After)).filter(|&next| next != self.get(at))
    }

    /// Two slots of a record never give a value the same hash, so a node need not say which it belongs to.
    #[inline(always)]
    fn hash(&self, at: usize, value: &[u8]) -> ShortHash {
        const ODD: u32 = 0x9e37_79b9;
        ShortHash(ShortHash::of(&self.heap.hasher, self.record.0, value).0 ^ (at as u32).wrapping_mul(ODD))
    }

    #[inline(always)]
    fn find_member(&self, at: usize, skipped: usize, value: &[u8]) -> (ShortHash, Option<Handle>) {
        let (hash, heap) = (self.hash(at, value), &*self.heap);
        (
            hash,
            heap.members.find(
                hash,
                #[inline(always)]
                |node| heap.owner(node) == self.record && bytes::equal(value, &heap.payload(node)[skipped..]),
            ),
        )
    }

    #[inline(always)]
    fn append(&mut self, at: usize, node: Handle) {
        let Some(first) = self.root(at) else {
            self.heap.set_links(node, node, node);
            return self.set(at, node);
        };
        let last = self.heap.link(first, Link::Before);
        self.heap.set_links(node, last, first);
        self.heap.set_link(first, Link::Before, node);
        self.heap.set_link(last, Link::After, node);
    }

    #[inline]
    fn unlink(&mut self, at: usize, node: Handle) {
        let (before, after) = (self.heap.link(node, Link::Before), self.heap.link(node, Link::After));
        self.join(before, after);
        if self.root(at) == Some(node) {
            self.set(at, if after == node { Handle::NONE } else { after });
        }
    }

    #[inline(always)]
    fn join(&mut self, before: Handle, after: Handle) {
        self.heap.set_link(before, Link::After, after);
        self.heap.set_link(after, Link::Before, before);
    }
}
