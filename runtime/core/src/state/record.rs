//! The block that holds a key: a header, the entry's slots, then the key. The header is the key's length and a flag.
//!
//! A freed record keeps its length, so a page can be walked without the index. That is how entries expire, and how
//! a checkpoint is read.

use super::arena::{ALIGNMENT, size_class};
use crate::row::{self, Scalar};

/// Where the slots start.
pub(super) const SLOTS: usize = u32::WIDTH;
pub(super) const LIVE: u32 = 1 << 31;
pub(super) const FREED: u32 = 1 << 30;

/// The length of a record's key.
#[inline(always)]
pub(super) fn key_length(record: &[u8]) -> usize {
    (row::get::<u32>(record, 0) & !(LIVE | FREED)) as usize
}

/// The offset, the slots and the key of each live record in a page.
pub(super) fn records_in(page: &[u8], slots: usize) -> impl Iterator<Item = (usize, &[u8], &[u8])> {
    let header = |offset: usize| page.get(offset..offset + SLOTS).map_or(0, u32::read);
    let (is_own_page, mut next) = if header(0) == 0 { (false, ALIGNMENT) } else { (true, 0) };
    let all = std::iter::from_fn(move || {
        let offset = Some(next).filter(|&offset| header(offset) != 0)?;
        let record = page.get(offset..offset + SLOTS + slots + key_length(&page[offset..]))?;
        next = if is_own_page { page.len() } else { offset + size_class(record.len()).1 };
        let (slots, key) = record[SLOTS..].split_at(slots);
        Some((offset, slots, key))
    });
    all.filter(move |&(offset, ..)| header(offset) & LIVE != 0)
}
