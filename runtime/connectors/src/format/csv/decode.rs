//! Finds the records of a CSV input, and hands on those that have the right shape.

use std::ops::Range;

use flinkc_core::{Result, RowKind, RowType};

use super::Dialect;
use super::field::Scratch;
use super::header::Columns;
use super::scan::Scanner;
use super::split::{Flaw, Span, is_blank, split, split_plain};
use crate::format::{Decoder, Filled, Input, Output};

/// How many records at the start of an input may be a title or a header.
const OPENING_RECORDS: u8 = 10;

pub struct CsvDecoder {
    scanner: Scanner,
    reader: Reader,
    lines_to_skip: u64,
    /// The last bytes ended with a carriage return, whose line feed may be next.
    after_carriage_return: bool,
}

/// What reads a record once it is found.
pub struct Reader {
    pub dialect: Dialect,
    pub columns: Columns,
    pub fields: Vec<Span>,
    /// The records of this input so far, up to [`OPENING_RECORDS`].
    pub records: u8,
    scratch: Scratch,
}

impl CsvDecoder {
    pub fn new(dialect: Dialect, fields: &RowType) -> Self {
        let Dialect { delimiter, quote, escape, skip_lines, .. } = dialect;
        Self {
            scanner: Scanner::new([b'\n', b'\r', delimiter.utf8[0], quote.utf8[0], escape.utf8[0]]),
            reader: Reader {
                dialect,
                columns: Columns::new(fields),
                fields: Vec::new(),
                records: 0,
                scratch: Scratch::default(),
            },
            lines_to_skip: skip_lines,
            after_carriage_return: false,
        }
    }
}

impl Decoder for CsvDecoder {
    fn decode(&mut self, Input { bytes, is_last }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        let reader = &mut self.reader;
        let mut marks = self.scanner.marks(bytes);
        let mut done = 0;
        while done < bytes.len() && !output.is_full() {
            if std::mem::take(&mut self.after_carriage_return) && bytes[done] == b'\n' {
                done += 1;
                marks.skip_to(done);
                continue;
            }
            let (mut start, mut skip) = (done, self.lines_to_skip > 0);
            if reader.dialect.allow_comments {
                let is_indent = |&at: &usize| bytes[at] == b' ' && !reader.dialect.delimiter.is_at(bytes, at);
                start += (done..bytes.len()).take_while(is_indent).count();
                skip |= matches!(bytes.get(start), None | Some(b'#' | b'\n' | b'\r'));
                marks.skip_to(start);
            }
            let end = if skip {
                let found = memchr::memchr2(b'\n', b'\r', &bytes[start..]).map(|length| start + length);
                let Some(end) = found.or(is_last.then_some(bytes.len())) else { break };
                self.lines_to_skip = self.lines_to_skip.saturating_sub(1);
                marks.skip_to(end + 1);
                end
            } else {
                let Reader { dialect, fields, .. } = reader;
                let found = match split_plain(dialect.delimiter, bytes, &mut marks, start, fields) {
                    Some(end) => Some((end, None)),
                    None => split(dialect, (bytes, is_last), &mut marks, start, fields),
                };
                let Some((end, flaw)) = found else { break };
                reader.read(bytes, start..end, flaw, output)?;
                end
            };
            self.after_carriage_return = bytes.get(end) == Some(&b'\r');
            done = bytes.len().min(end + 1);
        }
        Ok(done)
    }

    fn restart(&mut self) {
        (self.lines_to_skip, self.after_carriage_return) = (self.reader.dialect.skip_lines, false);
        self.reader.records = 0;
        self.reader.columns.match_by_position();
    }
}

impl Reader {
    #[inline(always)]
    fn read(&mut self, bytes: &[u8], record: Range<usize>, flaw: Option<Flaw>, output: &mut Output<'_>) -> Result<()> {
        if self.records < OPENING_RECORDS || self.fields.len() != self.columns.width || flaw.is_some() {
            return self.read_with_care(bytes, record, flaw, output);
        }
        let Self { dialect, columns, fields, scratch, .. } = self;
        output.push(
            RowKind::Insert,
            record,
            #[inline(always)]
            |target, row, remarks| {
                dialect.read_field((bytes, fields[columns.positions[target.field]], scratch), target, row, remarks)
            },
        )
    }

    /// Reads a record that may be blank, a header or malformed.
    #[cold]
    #[inline(never)]
    fn read_with_care(
        &mut self,
        bytes: &[u8],
        record: Range<usize>,
        flaw: Option<Flaw>,
        output: &mut Output<'_>,
    ) -> Result<()> {
        if self.columns.width > 1 && self.fields.len() == 1 && is_blank(&bytes[record.clone()]) {
            return Ok(());
        }
        let is_opening = self.records < OPENING_RECORDS;
        self.records += u8::from(is_opening);
        if is_opening && flaw.is_none() && self.take_header(bytes, &record, output)? {
            return Ok(());
        }
        let (found, width) = (self.fields.len(), self.columns.width);
        let ends_with_delimiter = found == width + 1 && is_blank(self.fields[width].raw(bytes));
        let is_long = found > width
            && !self.dialect.allow_extra_fields
            && !(ends_with_delimiter && self.dialect.allow_trailing_delimiter);
        let is_short = found < width && self.dialect.fail_on_missing_fields != Some(false);
        let mut misshapen =
            (flaw.is_some() || is_long || is_short).then(|| self.explain_shape(bytes, &record, flaw, output));
        let pads =
            output.ignores_errors() && is_short && flaw.is_none() && self.dialect.fail_on_missing_fields.is_none();
        match &misshapen {
            Some(error) if !pads => return output.reject(record, error),
            None if self.records == 1 => self.check_delimiter(bytes, &record, output),
            _ => {}
        }
        let may_be_header = self.records == 1 && self.dialect.header.is_none();
        let Self { dialect, columns, fields, scratch, .. } = self;
        output.push(RowKind::Insert, record, |target, row, remarks| {
            if let Some(error) = misshapen.take() {
                remarks.tolerate_row(error);
            }
            let Some(&span) = fields.get(columns.positions[target.field]) else { return Ok(Filled::Null) };
            let filled = dialect.read_field((bytes, span, scratch), target, row, remarks);
            filled.map_err(|error| if may_be_header { dialect.suggest_header(span.raw(bytes), error) } else { error })
        })
    }
}
