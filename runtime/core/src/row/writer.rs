//! Writes one packed row.

use super::{Repr, Scalar, Slot};

/// Appends a row to a buffer. Fields start as zero and not NULL; variable-length ones must be set in order.
pub struct RowWriter<'a> {
    buffer: &'a mut Vec<u8>,
    start: usize,
}

impl<'a> RowWriter<'a> {
    /// Starts a row at the end of `buffer`, whose null bits and slots take `fixed_size` bytes.
    #[inline(always)]
    pub fn new(buffer: &'a mut Vec<u8>, fixed_size: usize) -> Self {
        let start = buffer.len();
        buffer.extend(std::iter::repeat_n(0, fixed_size));
        Self { buffer, start }
    }

    /// Marks a field as NULL if `is_null`. Its slot must then stay zero.
    #[inline(always)]
    pub fn set_null(&mut self, index: usize, is_null: bool) {
        self.buffer[self.start + index / 8] |= u8::from(is_null) << (index % 8);
    }

    /// Fills the fixed-width slot at `offset`.
    #[inline(always)]
    pub fn set<T: Scalar>(&mut self, offset: usize, value: T) {
        let at = self.start + offset;
        value.write(&mut self.buffer[at..at + T::WIDTH]);
    }

    /// Fills the variable-length field whose slot is at `offset`.
    #[inline]
    pub fn set_bytes(&mut self, offset: usize, bytes: &[u8]) {
        self.build_bytes(offset, |buffer| buffer.extend_from_slice(bytes));
    }

    /// Fills a variable-length field with whatever `build` appends to the buffer.
    #[inline(always)]
    pub fn build_bytes<R>(&mut self, offset: usize, build: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let from = self.buffer.len();
        let result = build(self.buffer);
        let length = self.buffer.len() - from;
        if length > 0 {
            self.set(offset, (length as u64) << 32 | (from - self.start) as u64);
        }
        result
    }

    /// Fills any field from its encoded form, as [`super::field`] returns it.
    #[inline]
    pub fn set_field(&mut self, slot: Slot, encoded: Option<&[u8]>) {
        match encoded {
            None => self.set_null(slot.index, true),
            Some(bytes) if slot.repr == Repr::Bytes => self.set_bytes(slot.offset, bytes),
            Some(bytes) => self.buffer[self.start + slot.offset..][..slot.repr.width()].copy_from_slice(bytes),
        }
    }
}
