//! Batches of changes.

use std::slice;

use super::{RowKind, RowWriter, check_size};
use crate::checkpoint::codec::Codec;
use crate::error::Result;

/// Packed rows with their kinds, in one buffer that is reused.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The rows, and perhaps the start of one that was never committed.
    data: Vec<u8>,
    marks: Vec<Mark>,
    /// Where the last row ends.
    end: usize,
    full_rows: usize,
}

/// Where a row ends, above the [`Mark::KIND_BITS`] of its kind.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Mark(usize);

impl Mark {
    /// How many low bits hold the kind.
    pub const KIND_BITS: u32 = 2;

    #[inline(always)]
    fn new(end: usize, kind: RowKind) -> Self {
        Self(end << Self::KIND_BITS | kind as usize)
    }

    #[inline(always)]
    fn end(self) -> usize {
        self.0 >> Self::KIND_BITS
    }

    #[inline(always)]
    fn kind(self) -> RowKind {
        match self.0 % (1 << Self::KIND_BITS) {
            0 => RowKind::Insert,
            1 => RowKind::UpdateBefore,
            2 => RowKind::UpdateAfter,
            _ => RowKind::Delete,
        }
    }
}

impl Default for Batch {
    fn default() -> Self {
        Self::full_at(Self::FULL_ROWS)
    }
}

impl Batch {
    // Small enough that a batch stays in the processor's cache on its way through a job.
    const FULL_ROWS: usize = 1024;
    const FULL_BYTES: usize = 64 << 10;

    /// An empty batch that counts as full with so many rows.
    pub fn full_at(full_rows: usize) -> Self {
        Self { data: Vec::new(), marks: Vec::new(), end: 0, full_rows }
    }

    /// Whether it is full with fewer rows than usual.
    #[inline]
    pub fn is_small(&self) -> bool {
        self.full_rows < Self::FULL_ROWS
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// Whether there is no row.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Whether it is time to pass the batch on. A full batch still takes more rows.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.len() >= self.full_rows || self.end >= Self::FULL_BYTES
    }

    /// Whether it is large enough to be worth its way to another worker.
    pub fn is_half_full(&self) -> bool {
        2 * self.len() >= self.full_rows || 2 * self.end >= Self::FULL_BYTES
    }

    /// The memory that its rows take.
    pub fn bytes(&self) -> usize {
        self.end + size_of_val(&self.marks[..])
    }

    /// Keeps the first `rows` rows.
    #[inline]
    pub fn truncate(&mut self, rows: usize) {
        self.marks.truncate(rows);
        self.end = self.marks.last().map_or(0, |last| last.end());
        self.data.truncate(self.end);
    }

    /// Removes all rows, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// The bytes of one row.
    #[inline]
    pub fn row(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.marks[previous].end());
        &self.data[start..self.marks[index].end()]
    }

    /// The bytes of each row, to be changed in place.
    #[inline]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let (mut rest, mut start) = (&mut self.data[..], 0);
        self.marks
            .iter()
            .map_while(move |mark| rest.split_off_mut(..mark.end() - std::mem::replace(&mut start, mark.end())))
    }

    /// The kind of one change.
    #[inline]
    pub fn kind(&self, index: usize) -> RowKind {
        self.marks[index].kind()
    }

    /// Each change, in order.
    #[inline]
    pub fn iter(&self) -> Changes<'_> {
        Changes { data: &self.data, start: 0, marks: self.marks.iter() }
    }

    /// Appends a copy of a row.
    #[inline]
    pub fn push(&mut self, kind: RowKind, row: &[u8]) {
        self.data.truncate(self.end);
        self.data.extend_from_slice(row);
        self.mark(kind, self.end + row.len());
    }

    /// Appends a row of zeros for the caller to fill. With its size known, no write to it needs a check.
    #[inline(always)]
    pub fn push_fixed<const SIZE: usize>(&mut self, kind: RowKind) -> &mut [u8; SIZE] {
        // SAFETY: the row is zeroed here. It is part of `data`, which the result borrows.
        unsafe {
            let row = self.push_uninit(kind, SIZE).cast::<[u8; SIZE]>();
            row.write([0; SIZE]);
            &mut *row
        }
    }

    /// Appends copies of all changes of another batch.
    #[inline]
    pub fn append(&mut self, other: &Self) {
        let shift = self.end << Mark::KIND_BITS;
        self.data.truncate(self.end);
        self.data.extend_from_slice(&other.data[..other.end]);
        self.marks.extend(other.marks.iter().map(|mark| Mark(mark.0 + shift)));
        self.end += other.end;
    }

    /// Appends copies of rows that lie back to back, given where each of them ends.
    pub fn extend(&mut self, kind: RowKind, rows: &[u8], ends: &[usize]) {
        let start = self.end;
        self.data.truncate(start);
        self.data.extend_from_slice(rows);
        self.marks.extend(ends.iter().map(|end| Mark::new(start + end, kind)));
        self.truncate(self.len());
        assert_eq!(self.data.len(), self.end, "the last row ends within the bytes");
    }

    /// Starts a row, which joins the batch on [`Batch::commit`] and is otherwise dropped.
    #[inline(always)]
    pub fn begin(&mut self, fixed_size: usize) -> RowWriter<'_> {
        self.data.truncate(self.end);
        RowWriter::new(&mut self.data, fixed_size)
    }

    /// Adds the row that [`Batch::begin`] started, unless it is over the size limit.
    #[inline(always)]
    pub fn commit(&mut self, kind: RowKind) -> Result<()> {
        check_size(self.data.len() - self.end).map(|()| self.mark(kind, self.data.len()))
    }

    /// Appends a row of `size` bytes for machine code to fill, and returns its address.
    ///
    /// # Safety
    /// The caller must write all `size` bytes before the batch is used again.
    #[inline(always)]
    pub unsafe fn push_uninit(&mut self, kind: RowKind, size: usize) -> *mut u8 {
        let start = self.end;
        self.data.truncate(start);
        self.data.reserve(size);
        self.mark(kind, start + size);
        // SAFETY: the rows before it are all there, its bytes are reserved, and the caller initializes them.
        unsafe {
            self.data.set_len(start + size);
            self.data.as_mut_ptr().add(start)
        }
    }

    /// For machine code: the rows back to back, and the mark of each.
    pub fn parts(&self) -> (&[u8], &[Mark]) {
        (&self.data, &self.marks)
    }

    #[inline(always)]
    fn mark(&mut self, kind: RowKind, end: usize) {
        self.end = end;
        self.marks.push(Mark::new(end, kind));
    }
}

/// For each row its length above its kind, then the rows.
impl Codec for Batch {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        self.iter().for_each(|(kind, row)| Mark::new(row.len(), kind).0.write(out));
        out.extend_from_slice(&self.data[..self.end]);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let mut batch = Self::default();
        for _ in 0..usize::read(input)? {
            let mark = Mark(usize::read(input)?);
            batch.mark(mark.kind(), batch.end.checked_add(mark.end()).filter(|&end| end <= input.len())?);
        }
        batch.data = input.split_off(..batch.end)?.into();
        Some(batch)
    }
}

/// The kind and the row of each change in a batch.
#[derive(Clone)]
pub struct Changes<'a> {
    data: &'a [u8],
    start: usize,
    marks: slice::Iter<'a, Mark>,
}

impl<'a> Iterator for Changes<'a> {
    type Item = (RowKind, &'a [u8]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let mark = self.marks.next()?;
        Some((mark.kind(), &self.data[std::mem::replace(&mut self.start, mark.end())..mark.end()]))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.marks.size_hint()
    }
}

impl ExactSizeIterator for Changes<'_> {}
