//! The nodes that every collection is made of.

use foldhash::fast::RandomState;

use super::Storage;
use super::arena::{Arena, Handle};
use super::index::Index;
use super::object::Objects;
use crate::bytes;
use crate::row::{self, Scalar};

pub(super) const COUNT: usize = 8;
const OWNER: usize = 16;
pub(super) const LENGTH: usize = 20;
pub(super) const PAYLOAD: usize = 24;

/// One of a node's two links: its neighbours in a list, or its children in a tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Before = 0,
    After = 4,
}

impl Link {
    pub fn opposite(self) -> Self {
        if self == Self::Before { Self::After } else { Self::Before }
    }
}

/// The collections of one state. A node is two links, a count, in a multiset the record that it belongs to, and a
/// payload with its length.
pub(super) struct Heap {
    pub nodes: Arena,
    /// The nodes of all multisets.
    pub members: Index,
    pub hasher: RandomState,
    pub objects: Objects,
    /// The wall clock, for state that expires, and whether entries note it.
    pub now: i64,
    pub dates_entries: bool,
}

impl Heap {
    pub fn new(storage: &Storage) -> Self {
        let (nodes, members, (hasher, objects)) =
            (Arena::new(storage), Index::new(storage.cache()), Default::default());
        Self { nodes, members, hasher, objects, now: 0, dates_entries: false }
    }

    /// A node without links that counts 1, whose payload is the parts joined.
    #[inline(always)]
    pub fn allocate(&mut self, parts: &[&[u8]]) -> Handle {
        let (node, header) = self.allocate_after::<PAYLOAD>(parts);
        header[..COUNT].fill(0);
        1u64.write(&mut header[COUNT..]);
        node
    }

    /// A block for a [`Collection::Value`]: only a length, and the parts joined.
    #[inline(always)]
    pub fn allocate_value(&mut self, parts: &[&[u8]]) -> Handle {
        self.allocate_after::<{ u32::WIDTH }>(parts).0
    }

    /// A block of a header, which ends with the length of the parts, and those joined.
    #[inline(always)]
    fn allocate_after<const HEADER: usize>(&mut self, parts: &[&[u8]]) -> (Handle, &mut [u8]) {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let block = self.nodes.allocate(HEADER + length);
        let (header, mut rest) = self.nodes.get_mut(block).split_at_mut(HEADER);
        (length as u32).write(&mut header[HEADER - u32::WIDTH..]);
        for part in parts {
            bytes::copy(rest, part);
            rest = &mut rest[part.len()..];
        }
        (block, header)
    }

    #[inline]
    pub fn value(&self, block: Handle) -> &[u8] {
        let (length, rest) = self.nodes.get(block).split_at(u32::WIDTH);
        &rest[..u32::read(length) as usize]
    }

    #[inline]
    pub fn free_value(&mut self, block: Handle) {
        self.nodes.free(block, u32::WIDTH + self.value(block).len());
    }

    #[inline]
    pub fn free(&mut self, node: Handle) {
        self.nodes.free(node, PAYLOAD + self.payload(node).len());
    }

    #[inline(always)]
    pub fn payload(&self, node: Handle) -> &[u8] {
        let bytes = self.nodes.get(node);
        &bytes[PAYLOAD..PAYLOAD + row::get::<u32>(bytes, LENGTH) as usize]
    }

    #[inline]
    pub fn prefetch(&self, root: Handle) {
        if root != Handle::NONE {
            bytes::prefetch(self.nodes.get(root));
        }
    }

    /// Overwrites the start of a node's payload.
    #[inline]
    pub fn set_prefix(&mut self, node: Handle, prefix: u64) {
        prefix.write(self.payload_mut(node));
    }

    /// The bytes from the start of a node's payload on.
    #[inline]
    pub fn payload_mut(&mut self, node: Handle) -> &mut [u8] {
        &mut self.nodes.get_mut(node)[PAYLOAD..]
    }

    #[inline(always)]
    pub fn link(&self, node: Handle, link: Link) -> Handle {
        row::get(self.nodes.get(node), link as usize)
    }

    #[inline(always)]
    pub fn set_links(&mut self, node: Handle, before: Handle, after: Handle) {
        let header = &mut self.nodes.get_mut(node)[..COUNT];
        before.write(&mut header[Link::Before as usize..]);
        after.write(&mut header[Link::After as usize..]);
    }

    #[inline(always)]
    pub fn set_link(&mut self, node: Handle, link: Link, target: Handle) {
        target.write(&mut self.nodes.get_mut(node)[link as usize..]);
    }

    #[inline]
    pub fn count(&self, node: Handle) -> u64 {
        row::get(self.nodes.get(node), COUNT)
    }

    #[inline]
    pub fn owner(&self, node: Handle) -> Handle {
        row::get(self.nodes.get(node), OWNER)
    }

    #[inline]
    pub fn set_owner(&mut self, node: Handle, record: Handle) {
        record.write(&mut self.nodes.get_mut(node)[OWNER..]);
    }

    /// Changes a node's count, and returns the new one.
    #[inline]
    pub fn add_to_count(&mut self, node: Handle, change: i64) -> u64 {
        let count = self.count(node).wrapping_add_signed(change);
        count.write(&mut self.nodes.get_mut(node)[COUNT..]);
        count
    }
}
