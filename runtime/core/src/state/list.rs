//! Lists and multisets: rings of nodes in order of arrival. A multiset's nodes are also in the shard's index.

use super::arena::Handle;
use super::node::{Link, Member};
use super::{Collection, Entry, ShortHash};

impl Entry<'_> {
    /// Appends to a [`Collection::List`].
    #[inline]
    pub fn push(&mut self, at: usize, value: &[u8]) {
        self.append(at, value);
    }

    /// Adds one copy of a value to a [`Collection::Multiset`], and returns how many it now holds.
    pub fn add(&mut self, at: usize, value: &[u8]) -> u64 {
        let (owner, hash, found) = self.find_member(at, value);
        if let Some(node) = found {
            return self.heap.add_to_count(node, 1);
        }
        let node = self.append(at, value);
        self.heap.members.insert_unique(hash.widen(), Member { hash, node, owner }, |member| member.hash.widen());
        1
    }

    /// Removes one copy of a value from a [`Collection::Multiset`], and returns how many are left.
    /// `None` means that it held none.
    pub fn remove(&mut self, at: usize, value: &[u8]) -> Option<u64> {
        let (_, hash, node) = self.find_member(at, value);
        let left = self.heap.add_to_count(node?, -1);
        if left == 0 {
            self.unindex(hash, node?);
            self.unlink(at, node?);
        }
        Some(left)
    }

    /// The values of a list or multiset with their counts, oldest first.
    #[inline]
    pub fn members(&self, at: usize) -> impl Iterator<Item = (&[u8], u64)> {
        let first = self.root(at);
        let next = move |&node: &Handle| Some(self.heap.link(node, Link::After)).filter(|&next| Some(next) != first);
        std::iter::successors(first, next).map(|node| (self.heap.payload(node), self.heap.count(node)))
    }

    pub(super) fn clear_list(&mut self, at: usize, collection: Collection) {
        while let Some(node) = self.root(at) {
            if collection == Collection::Multiset {
                let hash = ShortHash::of(&self.heap.hasher, self.owner(at), self.heap.payload(node));
                self.unindex(hash, node);
            }
            self.unlink(at, node);
        }
    }

    fn owner(&self, at: usize) -> u64 {
        u64::from(self.record.0) << 32 | at as u64
    }

    fn find_member(&self, at: usize, value: &[u8]) -> (u64, ShortHash, Option<Handle>) {
        let owner = self.owner(at);
        let hash = ShortHash::of(&self.heap.hasher, owner, value);
        let is_it = |member: &Member| member.owner == owner && self.heap.payload(member.node) == value;
        (owner, hash, self.heap.members.find(hash.widen(), is_it).map(|member| member.node))
    }

    fn unindex(&mut self, hash: ShortHash, node: Handle) {
        if let Ok(member) = self.heap.members.find_entry(hash.widen(), |member| member.node == node) {
            member.remove();
        }
    }

    fn append(&mut self, at: usize, value: &[u8]) -> Handle {
        let node = self.heap.allocate(&[value]);
        let (first, last) = self.root(at).map_or((node, node), |first| (first, self.heap.link(first, Link::Before)));
        self.join(last, node);
        self.join(node, first);
        self.set(at, first);
        node
    }

    fn unlink(&mut self, at: usize, node: Handle) {
        let (before, after) = (self.heap.link(node, Link::Before), self.heap.link(node, Link::After));
        self.join(before, after);
        if self.root(at) == Some(node) {
            self.set(at, if after == node { Handle::NONE } else { after });
        }
        self.heap.free(node);
    }

    fn join(&mut self, before: Handle, after: Handle) {
        self.heap.set_link(before, Link::After, after);
        self.heap.set_link(after, Link::Before, before);
    }
}
