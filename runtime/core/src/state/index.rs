//! Finds blocks by a hash of their contents.
//!
//! It is an extendible hash table: a segment doubles until it fills a page, and then splits, so no step of growth
//! is large. A slot holds a hash and a handle in one word, so that a probe is one cache miss, which can be prefetched.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;

use super::arena::Handle;
use crate::bytes;
use crate::page::{FULL_PAGE, Page};

const SLOT: usize = size_of::<u64>();
const FIRST_SLOTS: usize = 8;
/// The low bits of a hash choose a slot, and those above them a segment.
const SLOT_BITS: u32 = (FULL_PAGE / SLOT).ilog2();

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

pub(super) struct Index {
    /// The position of a segment for each value of the bits that choose one.
    directory: Vec<u32>,
    segments: Vec<Segment>,
}

/// Linear probing. An empty slot is zero.
struct Segment {
    page: Page,
    /// One less than the number of slots.
    mask: usize,
    len: usize,
    /// How many of the bits that choose a segment its hashes share.
    depth: u32,
}

impl Default for Index {
    fn default() -> Self {
        Self { directory: vec![0], segments: vec![Segment::new(FIRST_SLOTS, 0)] }
    }
}

impl Index {
    /// The first block with this hash that `is_it`.
    #[inline(always)]
    pub fn find(&self, hash: ShortHash, mut is_it: impl FnMut(Handle) -> bool) -> Option<Handle> {
        let segment = self.segment(hash);
        let mut at = hash.0 as usize;
        loop {
            let (other, block) = segment.get(at)?;
            if other == hash && is_it(block) {
                return Some(block);
            }
            at += 1;
        }
    }

    #[inline]
    pub fn insert(&mut self, hash: ShortHash, block: Handle) {
        let position = self.segment_of(hash);
        self.segments[position].insert(hash, block);
        if self.segments[position].lacks_room(0) {
            self.grow(position);
        }
    }

    pub fn remove(&mut self, hash: ShortHash, block: Handle) {
        let position = self.segment_of(hash);
        self.segments[position].remove(hash, block);
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: ShortHash) {
        let segment = self.segment(hash);
        // A probe often runs on into the next cache line.
        for at in [hash.0 as usize, hash.0 as usize + 5] {
            bytes::prefetch(&segment.page[(at & segment.mask) * SLOT]);
        }
    }

    /// The most bytes that it holds on its way to `more` more blocks.
    pub fn peak_bytes(&self, more: usize) -> usize {
        let more = more.div_ceil(self.segments.len());
        let of_segment = |segment: &Segment| segment.page.len() * if segment.lacks_room(more) { 3 } else { 1 };
        self.segments.iter().map(of_segment).sum()
    }

    /// Whether it is small enough to stay in the processor's cache.
    #[inline]
    pub fn is_small(&self) -> bool {
        self.segments[0].page.len() <= 128 << 10
    }

    /// Whether it is too large even for the processor's last cache.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.segments.len() > 4
    }

    #[inline(always)]
    fn segment(&self, hash: ShortHash) -> &Segment {
        if let [only] = &self.segments[..] { only } else { &self.segments[self.segment_of(hash)] }
    }

    #[inline(always)]
    fn segment_of(&self, hash: ShortHash) -> usize {
        self.directory[(hash.0 >> SLOT_BITS) as usize & (self.directory.len() - 1)] as usize
    }

    #[cold]
    fn grow(&mut self, position: usize) {
        let Segment { mask, depth, .. } = self.segments[position];
        let splits = mask + 1 == 1 << SLOT_BITS && SLOT_BITS + depth < u32::BITS;
        let larger = if splits { Segment::new(mask + 1, depth + 1) } else { Segment::new(2 * (mask + 1), depth) };
        let old = std::mem::replace(&mut self.segments[position], larger);
        if splits {
            if self.directory.len() == 1 << depth {
                self.directory.extend_from_within(..);
            }
            let moving = self.directory.iter_mut().enumerate().filter(|(bits, _)| bits >> depth & 1 == 1);
            moving.filter(|(_, to)| **to as usize == position).for_each(|(_, to)| *to = self.segments.len() as u32);
            self.segments.push(Segment::new(mask + 1, depth + 1));
        }
        for (hash, block) in (0..=mask).filter_map(|at| old.get(at)) {
            let position = self.segment_of(hash);
            self.segments[position].insert(hash, block);
        }
    }
}

/// Positions wrap around.
impl Segment {
    fn new(slots: usize, depth: u32) -> Self {
        Self { page: Page::zeroed(slots * SLOT), mask: slots - 1, len: 0, depth }
    }

    /// Long probes are hard to predict, so a small segment stays emptier than one whose size matters.
    #[inline]
    fn lacks_room(&self, more: usize) -> bool {
        let eighths = if self.mask < 1 << 14 { 2 } else { 5 };
        8 * (self.len + more) > eighths * (self.mask + 1)
    }

    #[inline(always)]
    fn get(&self, at: usize) -> Option<(ShortHash, Handle)> {
        let word = u64::from_le_bytes(self.page.as_chunks().0[at & self.mask]);
        (word != 0).then_some((ShortHash(word as u32), Handle((word >> 32) as u32)))
    }

    #[inline(always)]
    fn set(&mut self, at: usize, hash: ShortHash, block: Handle) {
        self.page.as_chunks_mut().0[at & self.mask] = (u64::from(block.0) << 32 | u64::from(hash.0)).to_le_bytes();
    }

    #[inline(always)]
    fn insert(&mut self, hash: ShortHash, block: Handle) {
        let mut at = hash.0 as usize;
        while self.get(at).is_some() {
            at += 1;
        }
        self.set(at, hash, block);
        self.len += 1;
    }

    /// Moves later slots up into the gap, so that no probe stops short of them.
    fn remove(&mut self, hash: ShortHash, block: Handle) {
        let mut gap = hash.0 as usize;
        while self.get(gap).expect("the block is in the index").1 != block {
            gap += 1;
        }
        let mut at = gap + 1;
        while let Some((hash, block)) = self.get(at) {
            if at.wrapping_sub(hash.0 as usize) & self.mask >= at - gap {
                self.set(gap, hash, block);
                gap = at;
            }
            at += 1;
        }
        self.set(gap, ShortHash(0), Handle::NONE);
        self.len -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_found_after_splits_and_removals() {
        let (mut index, hasher, blocks) = (Index::default(), RandomState::default(), (1..400_000).map(Handle));
        // Neighbours share a hash.
        let hash = |block: Handle| ShortHash::of(&hasher, block.0 / 2, &[]);
        blocks.clone().for_each(|block| index.insert(hash(block), block));
        assert!(index.segments.len() > 2 && index.segments.iter().all(|segment| segment.page.len() == FULL_PAGE));
        blocks.clone().filter(|block| block.0 % 3 == 0).for_each(|block| index.remove(hash(block), block));
        for block in blocks {
            assert_eq!(index.find(hash(block), |other| other == block).is_some(), block.0 % 3 != 0);
        }
    }
}
