//! The fast way to read: runs of well-formed records, a column at a time.
//!
//! It never reports anything. A run stops before a record that needs care, which [`super::decode`] then reads alone.

use super::Dialect;
use super::header::Columns;
use super::index::Index;
use super::vectors::Vectors;
use crate::format::Output;
use crate::format::run::{Cell, Cells, Content};

pub struct Runs {
    index: Index,
    /// The first of the index's records that is not read yet.
    next: usize,
    /// The most records for a run. Work on those after a bad value is lost, so it shrinks where bad values are many.
    limit: usize,
}

impl Runs {
    /// `None` if the dialect is too unusual.
    pub fn new(dialect: &Dialect, vectors: Vectors) -> Option<Self> {
        let has_quote = |literal: &String| dialect.quote.character().is_some_and(|quote| literal.contains(quote));
        let index = Index::new(dialect, vectors).filter(|_| !dialect.null_literal.as_ref().is_some_and(has_quote))?;
        Some(Self { index, next: 0, limit: usize::MAX })
    }

    /// The next bytes are new.
    pub fn forget(&mut self) {
        self.index.clear();
        self.next = 0;
    }

    /// Whether indexed records follow `offset`, which are best read before the batch is passed on.
    pub fn reach_past(&self, offset: usize) -> bool {
        matches!(self.index.records(), [_, .., end] if self.index.start(*end, 0) as usize > offset)
    }

    /// Reads a run from `start` on. Returns its end, and whether the record there needs care.
    pub fn read(
        &mut self,
        (dialect, columns): (&Dialect, &Columns),
        bytes: &[u8],
        start: usize,
        output: &mut Output<'_>,
    ) -> (usize, bool) {
        let start_of = |runs: &Self, record: usize| runs.index.start(runs.index.records()[record], 0) as usize;
        while self.reach_past(start) && start_of(self, self.next) < start {
            self.next += 1;
        }
        if !self.reach_past(start) || start_of(self, self.next) != start {
            self.index.build(bytes, start);
            self.next = 0;
        }
        let (text, records) =
            (Text { index: &self.index, dialect, columns, bytes }, &self.index.records()[self.next..]);
        let offered = self.limit.min(records.len() - 1);
        let regular = text.count_regular(&records[..=offered]);
        let taken = if regular == 0 { 0 } else { output.push_run(&text, &records[..regular], &dialect.notation) };
        self.limit = if taken < regular { 2 * taken + 1 } else { self.limit.saturating_mul(2) };
        self.next += taken;
        let end = start_of(self, self.next);
        if !self.index.seen.quoted_line_ends {
            output.count_lines(start..end, taken);
        }
        (end, taken < offered || taken == 0)
    }
}

/// Indexed records.
struct Text<'a> {
    index: &'a Index,
    dialect: &'a Dialect,
    columns: &'a Columns,
    bytes: &'a [u8],
}

impl Text<'_> {
    /// How many records in a row have the table's shape, given their names and that of the place after them.
    fn count_regular(&self, records: &[u32]) -> usize {
        let (Self { index, dialect, bytes, .. }, width) = (self, self.columns.width);
        let is_regular = |&&[record, next]: &&[u32; 2]| {
            let start = index.start(record, 0) as usize;
            let ends_with_return = || bytes[start..index.start(next, 0) as usize].ends_with(b"\r\n");
            let fields = (next - record) as usize - usize::from(index.seen.carriage_returns && ends_with_return());
            let ends_with_delimiter = || index.start(record, width + 1) == index.start(record, width) + 1;
            let fits = fields == width
                || fields == width + 1 && dialect.allow_trailing_delimiter && ends_with_delimiter()
                || fields > width && dialect.allow_extra_fields;
            let is_empty = || index.start(record, width) as usize == start + width;
            fits && !is_empty() && !(dialect.allow_comments && matches!(bytes[start], b'#' | b' '))
        };
        records.array_windows().take_while(is_regular).count()
    }

    /// Leaves out a field's quotes, or the spaces to trim.
    #[inline(always)]
    fn strip(&self, cell: &mut Cell) {
        let (quote, text) = (self.dialect.quote.utf8[0], cell.text(self.bytes));
        if text.first() == Some(&quote) {
            (cell.start, cell.end) = (cell.start + 1, cell.end - 1);
            if self.index.seen.doubled_quotes && memchr::memchr(quote, cell.text(self.bytes)).is_some() {
                cell.content = Content::Doubling(quote);
            }
        } else if self.dialect.trim_spaces {
            cell.start += (text.len() - text.trim_ascii_start().len()) as u32;
            cell.end = cell.start + text.trim_ascii().len() as u32;
        }
    }
}

impl Cells for Text<'_> {
    fn bytes(&self) -> &[u8] {
        self.bytes
    }

    fn find(&self, field: usize, records: &[u32], cells: &mut [Cell]) {
        let (Self { index, dialect, .. }, position) = (self, self.columns.positions[field]);
        if position == Columns::ABSENT {
            return cells.fill(Cell::NULL);
        }
        let separators = index.around(position);
        for (cell, &record) in cells.iter_mut().zip(records) {
            let (end, before) = (separators[record as usize + 1], separators[record as usize]);
            *cell = Cell { start: before.wrapping_add(1), end, content: Content::Plain };
        }
        if index.seen.quotes || dialect.trim_spaces {
            cells.iter_mut().for_each(|cell| self.strip(cell));
        }
        if dialect.null_literal.is_some() || dialect.empty_is_null {
            cells.iter_mut().filter(|cell| dialect.is_null(cell.text(self.bytes))).for_each(|cell| *cell = Cell::NULL);
        }
    }
}
