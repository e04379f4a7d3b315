//! Batches of changes.

use std::iter::Zip;
use std::{fmt, slice};

use super::{RowWriter, check_size};
use crate::error::Result;

/// What a change does to a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum RowKind {
    /// `+I`: adds a row.
    Insert,
    /// `-U`: takes back the old version of an updated row.
    UpdateBefore,
    /// `+U`: adds the new version of an updated row.
    UpdateAfter,
    /// `-D`: removes a row.
    Delete,
}

impl RowKind {
    /// Each kind, at the position of its number.
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [Self::Insert, Self::UpdateBefore, Self::UpdateAfter, Self::Delete];

    /// `+I` or `-D`.
    #[doc(hidden)]
    #[inline]
    pub const fn plain(adds: bool) -> Self {
        if adds { Self::Insert } else { Self::Delete }
    }

    /// Whether the change adds its row (`+I`, `+U`) rather than takes it back.
    #[inline]
    pub const fn adds(self) -> bool {
        matches!(self, Self::Insert | Self::UpdateAfter)
    }

    /// `+I`, `-U`, `+U` or `-D`.
    pub const fn symbol(self) -> &'static str {
        match self {
            Self::Insert => "+I",
            Self::UpdateBefore => "-U",
            Self::UpdateAfter => "+U",
            Self::Delete => "-D",
        }
    }
}

impl fmt::Display for RowKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.symbol())
    }
}

/// Packed rows with their kinds, in one buffer that is reused.
#[derive(Clone, Debug)]
pub struct Batch {
    data: Vec<u8>,
    ends: Vec<usize>,
    kinds: Vec<RowKind>,
    full_rows: usize,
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
        Self { data: Vec::new(), ends: Vec::new(), kinds: Vec::new(), full_rows }
    }

    /// Whether it is full with fewer rows than usual.
    #[inline]
    pub fn is_small(&self) -> bool {
        self.full_rows < Self::FULL_ROWS
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no row.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Whether it is time to pass the batch on. A full batch still takes more rows.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.len() >= self.full_rows || self.data.len() >= Self::FULL_BYTES
    }

    /// Keeps the first `rows` rows.
    #[inline]
    pub fn truncate(&mut self, rows: usize) {
        self.ends.truncate(rows);
        self.kinds.truncate(rows);
        self.data.truncate(self.end());
    }

    /// Removes all rows, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// The bytes of one row.
    #[inline]
    pub fn row(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.data[start..self.ends[index]]
    }

    /// The bytes of each row, to be changed in place.
    #[inline]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let (mut rest, mut start) = (&mut self.data[..], 0);
        self.ends.iter().map_while(move |&end| rest.split_off_mut(..end - std::mem::replace(&mut start, end)))
    }

    /// The kind of one change.
    #[inline]
    pub fn kind(&self, index: usize) -> RowKind {
        self.kinds[index]
    }

    /// Each change, in order.
    #[inline]
    pub fn iter(&self) -> Changes<'_> {
        Changes { data: &self.data, start: 0, rows: self.kinds.iter().zip(&self.ends) }
    }

    /// Appends a copy of a row.
    #[inline]
    pub fn push(&mut self, kind: RowKind, row: &[u8]) {
        self.data.truncate(self.end());
        self.data.extend_from_slice(row);
        self.ends.push(self.data.len());
        self.kinds.push(kind);
    }

    /// Appends copies of all changes of another batch.
    #[inline]
    pub fn append(&mut self, other: &Self) {
        let start = self.end();
        self.data.truncate(start);
        self.data.extend_from_slice(&other.data[..other.end()]);
        self.ends.extend(other.ends.iter().map(|end| start + end));
        self.kinds.extend_from_slice(&other.kinds);
    }

    /// Appends copies of rows that lie back to back, given where each of them ends.
    pub fn extend(&mut self, kind: RowKind, rows: &[u8], ends: &[usize]) {
        let start = self.end();
        self.data.truncate(start);
        self.data.extend_from_slice(rows);
        self.ends.extend(ends.iter().map(|end| start + end));
        self.kinds.resize(self.ends.len(), kind);
    }

    /// Starts a row, which joins the batch on [`Batch::commit`] and is otherwise dropped.
    #[inline(always)]
    pub fn begin(&mut self, fixed_size: usize) -> RowWriter<'_> {
        self.data.truncate(self.end());
        RowWriter::new(&mut self.data, fixed_size)
    }

    /// Adds the row that [`Batch::begin`] started, unless it is over the size limit.
    #[inline(always)]
    pub fn commit(&mut self, kind: RowKind) -> Result<()> {
        check_size(self.data.len() - self.end())?;
        self.ends.push(self.data.len());
        self.kinds.push(kind);
        Ok(())
    }

    /// Appends a row of `size` bytes for machine code to fill, and returns its address.
    ///
    /// # Safety
    /// The caller must write all `size` bytes before the batch is used again.
    #[inline]
    pub unsafe fn push_uninit(&mut self, kind: RowKind, size: usize) -> *mut u8 {
        let start = self.end();
        self.data.truncate(start);
        self.data.reserve(size);
        self.ends.push(start + size);
        self.kinds.push(kind);
        // SAFETY: the bytes are reserved, and the caller initializes them.
        unsafe {
            self.data.set_len(start + size);
            self.data.as_mut_ptr().add(start)
        }
    }

    /// For machine code: the rows back to back, the end of each, and the kind of each.
    pub fn parts(&self) -> (&[u8], &[usize], &[RowKind]) {
        (&self.data, &self.ends, &self.kinds)
    }

    #[inline]
    fn end(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }
}

/// The kind and the row of each change in a batch.
#[derive(Clone)]
pub struct Changes<'a> {
    data: &'a [u8],
    start: usize,
    rows: Zip<slice::Iter<'a, RowKind>, slice::Iter<'a, usize>>,
}

impl<'a> Iterator for Changes<'a> {
    type Item = (RowKind, &'a [u8]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (&kind, &end) = self.rows.next()?;
        Some((kind, &self.data[std::mem::replace(&mut self.start, end)..end]))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl ExactSizeIterator for Changes<'_> {}
