//! Builds the rows of many records at once, so that a column's type is looked at once and not for every value.

mod fixed;

use flinkc_core::row::{Repr, Scalar};

use super::Remarks;
use super::notation::Notation;
use super::projection::{Projection, Target};

/// Records whose values are pieces of text.
pub trait Cells {
    /// The text.
    fn bytes(&self) -> &[u8];

    /// Finds one field in each of the records.
    fn find(&self, field: usize, records: &[u32], cells: &mut [Cell]);
}

/// Where a value lies in the text.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub start: u32,
    pub end: u32,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Plain,
    /// Text in which this byte is written twice.
    Doubling(u8),
    Null,
}

impl Cell {
    pub const NULL: Self = Self { start: 0, end: 0, content: Content::Null };

    #[inline(always)]
    fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub fn text(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..self.end as usize]
    }
}

/// A copy of a fixed length needs no branch on the true one. What it writes in excess is written over later.
const STRIDE: usize = 32;

/// Packed rows back to back, in memory that is reused without being cleared.
#[derive(Default)]
pub(super) struct Rows {
    data: Vec<u8>,
    /// Where each row starts, and then where the last one ends.
    bounds: Vec<usize>,
    cells: Vec<Cell>,
}

/// What rows are made of.
pub(super) struct Material<'a> {
    pub cells: &'a dyn Cells,
    pub constants: &'a [Option<Vec<u8>>],
    pub notation: &'a Notation,
}

impl Rows {
    /// Whether it can build these columns.
    pub fn can_build(projection: &Projection) -> bool {
        let is_flat = |target: &Target| target.slot.repr != Repr::Bytes || target.ty.kind.is_text();
        projection.targets.iter().all(|target| is_flat(target) || target.field == Target::CONSTANT)
    }

    /// Builds a row for each record, up to the first with a value that is bad or needs a warning.
    pub fn build(&mut self, projection: &Projection, from: &Material<'_>, records: &[u32], remarks: &mut Remarks) {
        let (variable, fixed) = &projection.by_width;
        self.cells.resize(self.cells.len().max(records.len() * variable.len().max(1)), Cell::NULL);
        let mut count = self.lay_out(projection, from, records);
        for target in fixed {
            count = self.fill(target, from, &records[..count], remarks);
        }
        self.bounds.truncate(count + 1);
    }

    /// The rows, and where each one ends.
    pub fn parts(&self) -> (&[u8], &[usize]) {
        (&self.data[..self.bounds[self.bounds.len() - 1]], &self.bounds[1..])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bounds.array_windows().map(|&[start, end]| &self.data[start..end])
    }

    /// Writes each row with its variable-length values and its null bits. Returns the number of rows.
    fn lay_out(&mut self, projection: &Projection, from: &Material<'_>, records: &[u32]) -> usize {
        let (Self { data, bounds, cells }, count) = (self, records.len());
        let (fixed_size, targets) = (projection.fixed_size, &projection.by_width.0);
        let null_bytes = projection.targets.len().div_ceil(8);
        bounds.clear();
        if targets.is_empty() || count == 0 {
            bounds.extend((0..count + 1).map(|row| row * fixed_size));
            room(data, count * fixed_size).fill(0);
            return count;
        }
        let (mut sources, mut size) = (Vec::with_capacity(targets.len()), count * fixed_size);
        for (target, cells) in targets.iter().zip(cells.chunks_exact_mut(count)) {
            let mut bytes = from.cells.bytes();
            match &from.constants[target.column] {
                _ if target.field != Target::CONSTANT => from.cells.find(target.field, records, cells),
                None => cells.fill(Cell::NULL),
                Some(constant) => {
                    bytes = constant;
                    cells.fill(Cell { start: 0, end: constant.len() as u32, content: Content::Plain });
                }
            }
            size += cells.iter().map(|cell| cell.len()).sum::<usize>();
            sources.push((target, bytes, &*cells));
        }
        let (mut rest, mut end) = (room(data, size + STRIDE), 0);
        bounds.resize(count + 1, 0);
        for (index, bound) in bounds[1..].iter_mut().enumerate() {
            // One store of a fixed length clears the null bits of most rows.
            rest[..STRIDE].fill(0);
            if null_bytes > STRIDE {
                rest[..null_bytes].fill(0);
            }
            let mut length = fixed_size;
            for &(target, bytes, cells) in &sources {
                let written = match &cells[index] {
                    cell @ Cell { content: Content::Plain, .. } => {
                        copy(&bytes[cell.start as usize..], cell.len(), &mut rest[length..])
                    }
                    cell @ &Cell { content: Content::Doubling(byte), .. } => {
                        copy_halving(cell.text(bytes), byte, &mut rest[length..])
                    }
                    _ if target.ty.nullable => {
                        set_null(rest, target);
                        0
                    }
                    _ => return index,
                };
                let slot = if written > 0 { (written as u64) << 32 | length as u64 } else { 0 };
                slot.write(&mut rest[target.slot.offset..]);
                length += written;
            }
            (rest, end) = (&mut rest[length..], end + length);
            *bound = end;
        }
        count
    }
}

/// The first `length` bytes of a buffer that only ever grows.
fn room(data: &mut Vec<u8>, length: usize) -> &mut [u8] {
    data.resize(data.len().max(length), 0);
    &mut data[..length]
}

#[inline(always)]
fn set_null(row: &mut [u8], target: &Target) {
    row[target.slot.index / 8] |= 1 << (target.slot.index % 8);
}

/// Copies the first `length` bytes, and perhaps a few more.
#[inline(always)]
fn copy(text: &[u8], length: usize, out: &mut [u8]) -> usize {
    if length <= STRIDE
        && let (Some(text), Some(out)) = (text.first_chunk::<STRIDE>(), out.first_chunk_mut())
    {
        *out = *text;
    } else {
        out[..length].copy_from_slice(&text[..length]);
    }
    length
}

/// Copies text with one of each pair of `doubled` bytes.
fn copy_halving(text: &[u8], doubled: u8, out: &mut [u8]) -> usize {
    let (mut length, mut skips) = (0, false);
    for &byte in text {
        out[length] = byte;
        skips = byte == doubled && !skips;
        length += usize::from(!skips);
    }
    length
}
