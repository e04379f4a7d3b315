//! Finds blocks by a hash of their contents.
//!
//! It is an extendible hash table: a segment doubles until it fills a page, and then splits, so no step of growth
//! is large. A slot holds a hash and a handle in one word, so that a probe is one cache miss, which can be prefetched.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use foldhash::fast::RandomState;

use super::arena::Handle;
use super::cache::Cache;
use super::page::FULL_PAGE;
use super::pages::Pages;
use crate::bytes;

const SLOT: usize = size_of::<u64>();
const FIRST_SLOTS: usize = 8;
/// The size of a full segment that may have to come from disk.
const SMALL_SEGMENT: usize = 4 << 10;

/// A seeded hash. An index stores it, and so can grow without reading any block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ShortHash(pub u32);

impl ShortHash {
    #[inline(always)]
    pub fn of(hasher: &RandomState, salt: u32, bytes: &[u8]) -> Self {
        let (mut hasher, length) = (hasher.build_hasher(), bytes.len());
        hasher.write_u64(u64::from(salt) << 32 | length as u64);
        // The hasher inlines only pieces of up to 16 bytes.
        if let 17..=48 = length {
            [0, (length - 16).min(16), length - 16].into_iter().for_each(|at| hasher.write(&bytes[at..at + 16]));
        } else {
            hasher.write(bytes);
        }
        Self(hasher.finish() as u32)
    }
}

/// No checkpoint holds an index: a restore builds a new one.
pub(super) struct Index {
    /// The low bits of a hash choose a slot, and those above them a segment.
    slot_bits: u32,
    /// The position of a segment for each value of the bits that choose one.
    directory: Vec<u32>,
    segments: Vec<Segment>,
    /// The slots of each segment, under its position.
    pub pages: Pages,
}

#[derive(Clone, Copy)]
struct Segment {
    len: u32,
    /// The most blocks that it holds before it grows.
    room: u32,
    /// How many of the bits that choose a segment its hashes share.
    depth: u32,
}

impl Index {
    pub fn new(cache: Option<&Arc<Cache>>) -> Self {
        let slot_bits = (if cache.is_some() { SMALL_SEGMENT } else { FULL_PAGE } / SLOT).ilog2();
        let mut index = Self { slot_bits, directory: vec![0], segments: Vec::new(), pages: Pages::new(cache) };
        index.add_segment(FIRST_SLOTS, 0);
        index
    }

    /// The number of blocks.
    pub fn len(&self) -> usize {
        self.segments.iter().map(|segment| segment.len as usize).sum()
    }

    /// The first block with this hash that `is_it`.
    #[inline(always)]
    pub fn find(&self, hash: ShortHash, mut is_it: impl FnMut(Handle) -> bool) -> Option<Handle> {
        let (slots, mut at) = (self.slots(self.segment_of(hash)), hash.0 as usize);
        loop {
            let (other, block) = get(slots, at)?;
            if other == hash && is_it(block) {
                return Some(block);
            }
            at += 1;
        }
    }

    #[inline]
    pub fn insert(&mut self, hash: ShortHash, block: Handle) {
        let Segment { len, room, .. } = self.place(hash, block);
        if len > room {
            self.grow(hash);
        }
    }

    /// Moves later slots up into the gap, so that no probe stops short of them.
    pub fn remove(&mut self, hash: ShortHash, block: Handle) {
        let position = self.segment_of(hash);
        self.segments[position].len -= 1;
        let (slots, mut gap) = (self.slots_mut(position), hash.0 as usize);
        while get(slots, gap).expect("the block is in the index").1 != block {
            gap += 1;
        }
        let mut at = gap + 1;
        while let Some((hash, block)) = get(slots, at) {
            if at.wrapping_sub(hash.0 as usize) & (slots.len() - 1) >= at - gap {
                set(slots, gap, hash, block);
                gap = at;
            }
            at += 1;
        }
        set(slots, gap, ShortHash(0), Handle::NONE);
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: ShortHash) {
        let slots = self.slots(self.segment_of(hash));
        // A probe often runs on into the next cache line.
        for at in [hash.0 as usize, hash.0 as usize + 5] {
            bytes::prefetch(&slots[at & (slots.len() - 1)]);
        }
    }

    /// The most bytes that it holds on its way to `more` more blocks.
    pub fn peak_bytes(&self, more: usize) -> usize {
        let more = more.div_ceil(self.segments.len());
        let of_segment = |(position, segment): (usize, &Segment)| {
            self.pages.size(position) * if segment.len as usize + more > segment.room as usize { 3 } else { 1 }
        };
        self.segments.iter().enumerate().map(of_segment).sum()
    }

    /// Whether it outgrows the processor's near caches, and has no page that a prefetch would have to wait for.
    #[inline]
    pub fn gains_by_prefetch(&self) -> bool {
        self.pages.size(0) > 128 << 10
    }

    /// Whether it is too large even for the processor's last cache.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.segments.len() > 4 && self.gains_by_prefetch()
    }

    /// Moves the blocks to a smaller table, if nearly all of this one is empty.
    pub fn shrink(&mut self) {
        if self.pages.bytes() <= 4 * SMALL_SEGMENT || self.len() * SLOT > self.pages.bytes() / 32 {
            return;
        }
        let mut old = std::mem::replace(self, Self::new(self.pages.cache()));
        for position in 0..old.segments.len() {
            occupied(old.pages.get(position)).for_each(|(hash, block)| self.insert(hash, block));
            old.pages.remove(position);
        }
    }

    #[inline(always)]
    fn slots(&self, position: usize) -> &[Slot] {
        self.pages.get(position).as_chunks().0
    }

    #[inline(always)]
    fn slots_mut(&mut self, position: usize) -> &mut [Slot] {
        self.pages.get_mut(position).as_chunks_mut().0
    }

    #[inline(always)]
    fn segment_of(&self, hash: ShortHash) -> usize {
        match &self.directory[..] {
            [_] => 0,
            directory => directory[(hash.0 >> self.slot_bits) as usize & (directory.len() - 1)] as usize,
        }
    }

    /// Puts a block in the first empty slot from its own on, and returns the segment.
    #[inline(always)]
    fn place(&mut self, hash: ShortHash, block: Handle) -> Segment {
        let position = self.segment_of(hash);
        let (slots, mut at) = (self.slots_mut(position), hash.0 as usize);
        while get(slots, at).is_some() {
            at += 1;
        }
        set(slots, at, hash, block);
        self.segments[position].len += 1;
        self.segments[position]
    }

    /// Doubles or splits the segment of a hash.
    #[cold]
    fn grow(&mut self, hash: ShortHash) {
        let position = self.segment_of(hash);
        let (slots, depth) = (self.pages.size(position) / SLOT, self.segments[position].depth);
        let splits = slots == 1 << self.slot_bits && self.slot_bits + depth < u32::BITS;
        let (slots, new_depth) = if splits { (slots, depth + 1) } else { (2 * slots, depth) };
        let old = self.pages.replace(position, slots * SLOT);
        self.segments[position] = self.empty_segment(slots, new_depth);
        if splits {
            if self.directory.len() == 1 << depth {
                self.directory.extend_from_within(..);
            }
            let first_moved = (hash.0 >> self.slot_bits) as usize & ((1 << depth) - 1) | 1 << depth;
            let sibling = self.add_segment(slots, new_depth);
            self.directory[first_moved..].iter_mut().step_by(1 << new_depth).for_each(|to| *to = sibling as u32);
        }
        occupied(&old).for_each(|(hash, block)| _ = self.place(hash, block));
    }

    fn add_segment(&mut self, slots: usize, depth: u32) -> usize {
        self.segments.push(self.empty_segment(slots, depth));
        self.pages.add(slots * SLOT)
    }

    /// Long probes are hard to predict, so a small segment stays emptier than one whose size matters.
    fn empty_segment(&self, slots: usize, depth: u32) -> Segment {
        let eighths = if slots <= 1 << 14 && slots < 1 << self.slot_bits { 2 } else { 5 };
        Segment { len: 0, room: (eighths * slots / 8) as u32, depth }
    }
}

/// A hash and a handle, or zero. Probing is linear, and positions wrap around.
type Slot = [u8; SLOT];

#[inline(always)]
fn get(slots: &[Slot], at: usize) -> Option<(ShortHash, Handle)> {
    let word = u64::from_le_bytes(slots[at & (slots.len() - 1)]);
    (word != 0).then_some((ShortHash(word as u32), Handle((word >> 32) as u32)))
}

#[inline(always)]
fn set(slots: &mut [Slot], at: usize, hash: ShortHash, block: Handle) {
    slots[at & (slots.len() - 1)] = (u64::from(block.0) << 32 | u64::from(hash.0)).to_le_bytes();
}

fn occupied(page: &[u8]) -> impl Iterator<Item = (ShortHash, Handle)> {
    let slots = page.as_chunks().0;
    (0..slots.len()).filter_map(|at| get(slots, at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_found_after_splits_and_removals() {
        let (mut index, hasher, blocks) = (Index::new(None), RandomState::default(), (1..400_000).map(Handle));
        // Neighbours share a hash.
        let hash = |block: Handle| ShortHash::of(&hasher, block.0 / 2, &[]);
        blocks.clone().for_each(|block| index.insert(hash(block), block));
        assert!(index.segments.len() > 2 && index.pages.bytes() == index.segments.len() * FULL_PAGE);
        blocks.clone().filter(|block| block.0 % 3 == 0).for_each(|block| index.remove(hash(block), block));
        for block in blocks {
            assert_eq!(index.find(hash(block), |other| other == block).is_some(), block.0 % 3 != 0);
        }
    }
}
