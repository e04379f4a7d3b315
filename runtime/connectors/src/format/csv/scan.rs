//! Finds every delimiter, quote, escape and line end, 64 bytes at a time.

/// The bytes to look for.
pub type Needles = [u8; 5];

const BLOCK: usize = 64;
/// How many bytes are scanned at once: few enough that little is scanned in vain when a batch fills up.
const WINDOW: usize = 8192;
/// How many positions are written whether they exist or not, which saves a branch that is hard to predict.
const GROUP: usize = 8;

type Positions = [u16; WINDOW + GROUP];

/// Writes the position of each needle in a window, and returns their number.
type Search = unsafe fn(&[u8], Needles, &mut Positions) -> usize;

/// The searches that this processor can run, from slowest to fastest.
fn searches() -> Vec<Search> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt") {
        vec![portable, x86::sse2, x86::avx2]
    } else {
        vec![portable, x86::sse2]
    }
    #[cfg(not(target_arch = "x86_64"))]
    vec![portable]
}

/// The fastest search that the processor has, with room for its results.
pub struct Scanner {
    search: Search,
    needles: Needles,
    positions: Box<Positions>,
}

impl Scanner {
    pub fn new(needles: Needles) -> Self {
        Self { search: searches().pop().unwrap_or(portable), needles, positions: Box::new([0; _]) }
    }

    /// The needles in `bytes`, found as they are asked for.
    pub fn marks<'a>(&'a mut self, bytes: &'a [u8]) -> Marks<'a> {
        Marks { scanner: self, bytes, window: 0, scanned: 0, next: 0, count: 0 }
    }
}

/// A cursor over the positions of needles.
pub struct Marks<'a> {
    scanner: &'a mut Scanner,
    bytes: &'a [u8],
    window: usize,
    scanned: usize,
    next: usize,
    count: usize,
}

impl Marks<'_> {
    /// The next position, or the length of the text if there is none.
    #[inline(always)]
    pub fn peek(&mut self) -> usize {
        while self.next >= self.count {
            if self.scanned == self.bytes.len() {
                return self.scanned;
            }
            (self.window, self.scanned) = (self.scanned, self.bytes.len().min(self.scanned + WINDOW));
            let Scanner { search, needles, positions } = &mut *self.scanner;
            // SAFETY: `searches` lists only what the processor can run.
            self.count = unsafe { search(&self.bytes[self.window..self.scanned], *needles, positions) };
            self.next = 0;
        }
        self.window + usize::from(self.scanner.positions[self.next % WINDOW])
    }

    /// Like [`Marks::peek`], and moves on.
    #[inline(always)]
    pub fn take(&mut self) -> usize {
        let position = self.peek();
        self.next += 1;
        position
    }

    /// The next `count` positions if they are at hand, and the offset to add to each.
    #[inline(always)]
    pub fn ahead(&self, count: usize) -> Option<(&[u16], usize)> {
        Some((self.scanner.positions[..self.count].get(self.next..self.next + count)?, self.window))
    }

    /// Drops positions that [`Marks::ahead`] gave.
    #[inline(always)]
    pub fn skip(&mut self, count: usize) {
        self.next += count;
    }

    /// Drops the positions before `offset`.
    #[inline(always)]
    pub fn skip_to(&mut self, offset: usize) {
        while self.peek() < offset.min(self.bytes.len()) {
            self.next += 1;
        }
    }
}

/// The search, given a function that has a bit set for each needle in a block.
#[inline(always)]
fn search_with(window: &[u8], positions: &mut Positions, mask_of: impl Fn(&[u8; BLOCK]) -> u64) -> usize {
    let (blocks, tail) = window.as_chunks();
    let mut count = 0;
    for (index, block) in blocks.iter().enumerate() {
        count = append(positions, count, index * BLOCK, mask_of(block));
    }
    if !tail.is_empty() {
        let mut block = [0; BLOCK];
        block[..tail.len()].copy_from_slice(tail);
        count = append(positions, count, window.len() - tail.len(), mask_of(&block) & ((1 << tail.len()) - 1));
    }
    count
}

#[inline(always)]
fn append(positions: &mut Positions, count: usize, block_start: usize, mut mask: u64) -> usize {
    let (total, mut at) = (count + mask.count_ones() as usize, count);
    loop {
        for position in &mut positions[at..at + GROUP] {
            *position = block_start as u16 + mask.trailing_zeros() as u16;
            mask &= mask.wrapping_sub(1);
        }
        if mask == 0 {
            return total;
        }
        at += GROUP;
    }
}

/// Written so that the compiler vectorizes the comparisons with whatever the target has, such as NEON.
fn portable(window: &[u8], needles: Needles, positions: &mut Positions) -> usize {
    search_with(window, positions, |block| {
        let hits = block.map(|byte| u8::from(needles.iter().fold(false, |hit, &needle| hit | (byte == needle))));
        let bits = |hits: &[u8; 8]| (u64::from_le_bytes(*hits).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_le_bytes(std::array::from_fn(|index| bits(&hits.as_chunks().0[index])))
    })
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Needles, Positions, search_with};

    #[target_feature(enable = "sse2")]
    pub fn sse2(window: &[u8], needles: Needles, positions: &mut Positions) -> usize {
        search_with(window, positions, |block| {
            let mut mask = 0;
            for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
                // SAFETY: the lane has the 16 bytes that the load reads.
                let bytes = unsafe { _mm_loadu_si128(lane.as_ptr().cast()) };
                let mut hits = _mm_setzero_si128();
                for needle in needles {
                    hits = _mm_or_si128(hits, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(needle as i8)));
                }
                mask |= u64::from(_mm_movemask_epi8(hits) as u16) << (16 * index);
            }
            mask
        })
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub fn avx2(window: &[u8], needles: Needles, positions: &mut Positions) -> usize {
        search_with(window, positions, |block| {
            let mut mask = 0;
            for (index, lane) in block.as_chunks::<32>().0.iter().enumerate() {
                // SAFETY: the lane has the 32 bytes that the load reads.
                let bytes = unsafe { _mm256_loadu_si256(lane.as_ptr().cast()) };
                let mut hits = _mm256_setzero_si256();
                for needle in needles {
                    hits = _mm256_or_si256(hits, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(needle as i8)));
                }
                mask |= u64::from(_mm256_movemask_epi8(hits) as u32) << (32 * index);
            }
            mask
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_search_finds_what_the_portable_one_finds(
            needles in prop::array::uniform5(prop_oneof![0..4u8, any::<u8>()]),
            bytes in prop_oneof![vec(any::<u8>(), 0..2 * WINDOW), vec(0..6u8, 0..300), vec(0..1u8, WINDOW - 9..WINDOW + 9)],
        ) {
            let expected: Vec<_> = (0..bytes.len()).filter(|&at| needles.contains(&bytes[at])).collect();
            for search in searches() {
                let mut scanner = Scanner { search, ..Scanner::new(needles) };
                let mut marks = scanner.marks(&bytes);
                let found: Vec<_> = std::iter::repeat_with(|| marks.take()).take_while(|&at| at < bytes.len()).collect();
                prop_assert_eq!(&found, &expected);
            }
        }
    }
}
