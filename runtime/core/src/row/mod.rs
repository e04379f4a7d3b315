//! Packed rows.
//!
//! A row is one self-contained run of bytes: a null bit for each field, a fixed-width slot for each field, then
//! the variable-length data in field order. Slots are little-endian and unaligned. The slot of a variable-length
//! field holds its offset in the row and its length, as two `u32`. The slot of a NULL or empty field is zero, so
//! equal rows have equal bytes.
//!
//! ```
//! use flinkc_core::row::{self, Layout, Repr, RowWriter};
//!
//! let layout = Layout::new([Repr::I64, Repr::Bytes]);
//! let (id, name) = (layout.slot(0), layout.slot(1));
//! let mut bytes = Vec::new();
//! let mut writer = RowWriter::new(&mut bytes, layout.fixed_size());
//! writer.set(id.offset, 7i64);
//! writer.set_bytes(name.offset, b"tea");
//! assert_eq!((row::get::<i64>(&bytes, id.offset), row::bytes(&bytes, name.offset)), (7, &b"tea"[..]));
//! ```

mod batch;
mod kind;
mod layout;
mod narrowing;
mod scalar;
mod writer;

pub use batch::{Batch, Changes, Mark};
pub use kind::RowKind;
pub use layout::{Layout, Repr, Slot};
pub use narrowing::Narrowing;
pub use scalar::Scalar;
pub use writer::RowWriter;

use crate::error::{Error, Result};

/// The size limit of a row, and so of any value in it.
pub const MAX_ROW_BYTES: usize = 64 << 20;

/// Refuses a row or value of more than [`MAX_ROW_BYTES`].
#[inline]
pub fn check_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_ROW_BYTES { Ok(()) } else { Err(too_large(bytes)) }
}

#[cold]
fn too_large(bytes: usize) -> Error {
    Error::new(format!("a row of {bytes} bytes is over the limit of {} MiB", MAX_ROW_BYTES >> 20))
        .with_help("split the value over several rows")
}

/// Whether the field with this index is NULL.
#[inline]
pub fn is_null(row: &[u8], index: usize) -> bool {
    row[index / 8] >> (index % 8) & 1 == 1
}

/// The fixed-width value in the slot at `offset`.
#[inline]
pub fn get<T: Scalar>(row: &[u8], offset: usize) -> T {
    T::read(&row[offset..offset + T::WIDTH])
}

/// Marks a field of a zeroed row as NULL if `is_null`.
#[inline(always)]
pub fn set_null(row: &mut [u8], index: usize, is_null: bool) {
    row[index / 8] |= u8::from(is_null) << (index % 8);
}

/// Fills the fixed-width slot at `offset`.
#[inline(always)]
pub fn set<T: Scalar>(row: &mut [u8], offset: usize, value: T) {
    value.write(&mut row[offset..offset + T::WIDTH]);
}

/// The variable-length value whose slot is at `offset`.
#[inline]
pub fn bytes(row: &[u8], offset: usize) -> &[u8] {
    let slot = get::<u64>(row, offset);
    let (start, length) = (slot as u32 as usize, (slot >> 32) as usize);
    &row[start..start + length]
}

/// Any field in its encoded form: the bytes of its slot, or its variable-length data. `None` is NULL.
#[inline(always)]
pub fn field(row: &[u8], slot: Slot) -> Option<&[u8]> {
    if is_null(row, slot.index) {
        None
    } else if slot.repr == Repr::Bytes {
        Some(bytes(row, slot.offset))
    } else {
        Some(&row[slot.offset..slot.offset + slot.repr.width()])
    }
}
