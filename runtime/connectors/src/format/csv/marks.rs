//! A cursor over the bytes that matter to [`super::split`].

use super::Dialect;
use super::vectors::{BLOCK, Instructions, Portable};

/// The position of every delimiter, quote, escape and line end, in order.
pub struct Marks<'a> {
    bytes: &'a [u8],
    needles: [u8; 5],
    /// Where the current block starts, and a bit for each of its marks that is still to come.
    block: usize,
    mask: u64,
}

impl<'a> Marks<'a> {
    /// The marks from `start` on.
    pub fn new(Dialect { delimiter, quote, escape, .. }: &Dialect, bytes: &'a [u8], start: usize) -> Self {
        let needles = [b'\n', b'\r', delimiter.utf8[0], quote.utf8[0], escape.utf8[0]];
        let mut marks = Self { bytes, needles, block: 0, mask: 0 };
        marks.skip_to(start);
        marks
    }

    /// The next position, or the length of the text if there is none.
    #[inline]
    pub fn take(&mut self) -> usize {
        while self.mask == 0 {
            if self.block + BLOCK >= self.bytes.len() {
                return self.bytes.len();
            }
            self.skip_to(self.block + BLOCK);
        }
        let position = self.block + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        position
    }

    /// Drops the positions before `offset`.
    pub fn skip_to(&mut self, offset: usize) {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        self.block = offset;
        self.mask = match rest.first_chunk() {
            Some(block) => Portable.find(block, self.needles),
            None => rest.iter().rfold(0, |mask, byte| mask << 1 | u64::from(self.needles.contains(byte))),
        };
    }
}
