//! Finds the records of a CSV input, and hands on those that have the right shape.

use std::ops::Range;

use flinkc_core::checkpoint::codec;
use flinkc_core::{Result, RowKind, RowType};

use super::Dialect;
use super::header::Columns;
use super::runs::Runs;
use super::split::{Flaw, Span, is_blank, split};
use super::vectors::Vectors;
use crate::format::{Decoder, Filled, Input, Output};

/// How many records at the start of an input may be a title or a header.
const OPENING_RECORDS: u8 = 10;

pub struct CsvDecoder {
    runs: Option<Runs>,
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
    scratch: Vec<u8>,
}

/// What a checkpoint has of a decoder.
struct Memory {
    lines_to_skip: u64,
    after_carriage_return: bool,
    records: u8,
    header: Option<Vec<String>>,
    width: usize,
}

flinkc_core::stored_structs!(Memory { lines_to_skip, after_carriage_return, records, header, width });

impl CsvDecoder {
    /// Without `vectors`, it reads each record alone.
    pub fn new(dialect: Dialect, fields: &RowType, vectors: Option<Vectors>) -> Self {
        Self {
            runs: vectors.and_then(|vectors| Runs::new(&dialect, vectors)),
            lines_to_skip: dialect.skip_lines,
            after_carriage_return: false,
            reader: Reader {
                dialect,
                columns: Columns::new(fields),
                fields: Vec::new(),
                records: 0,
                scratch: Vec::new(),
            },
        }
    }

    /// Reads or skips the record at `start`. Returns where it ends, or `None` if more bytes are needed.
    fn record(&mut self, input: Input<'_>, start: usize, output: &mut Output<'_>) -> Result<Option<usize>> {
        let (Input { bytes, is_last }, Reader { dialect, fields, .. }) = (input, &mut self.reader);
        let (start, is_comment) = dialect.start_of_record(bytes, start);
        if is_comment || self.lines_to_skip > 0 {
            let found = memchr::memchr2(b'\n', b'\r', &bytes[start..]).map(|length| start + length);
            let end = found.or(is_last.then_some(bytes.len()));
            return Ok(end.inspect(|_| self.lines_to_skip = self.lines_to_skip.saturating_sub(1)));
        }
        let Some((end, flaw)) = split(dialect, (bytes, is_last), start, fields) else { return Ok(None) };
        self.reader.read(bytes, start..end, flaw, output)?;
        Ok(Some(end))
    }
}

impl Decoder for CsvDecoder {
    fn decode(&mut self, input: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        let (bytes, mut done) = (input.bytes, 0);
        self.runs.iter_mut().for_each(Runs::forget);
        while done < bytes.len() && (!output.is_full() || self.runs.as_ref().is_some_and(|runs| runs.reach_past(done)))
        {
            if std::mem::take(&mut self.after_carriage_return) && bytes[done] == b'\n' {
                done += 1;
                continue;
            }
            let Reader { dialect, columns, records, .. } = &self.reader;
            if let Some(runs) = self.runs.as_mut().filter(|_| *records == OPENING_RECORDS && output.takes_runs()) {
                let needs_care;
                (done, needs_care) = runs.read((dialect, columns), bytes, done, output);
                if !needs_care {
                    continue;
                }
            }
            let Some(end) = self.record(input, done, output)? else { break };
            self.after_carriage_return = bytes.get(end) == Some(&b'\r');
            done = bytes.len().min(end + 1);
        }
        Ok(done)
    }

    /// A message has no title and no header.
    fn decode_message(&mut self, message: Option<&[u8]>, output: &mut Output<'_>) -> Result<()> {
        let (input, mut done) = (Input { bytes: message.unwrap_or_default(), is_last: true }, 0);
        (self.lines_to_skip, self.reader.records) = (0, OPENING_RECORDS);
        while done < input.bytes.len() {
            let end = self.record(input, done, output)?.unwrap_or(input.bytes.len());
            done = end + 1 + usize::from(input.bytes[end..].starts_with(b"\r\n"));
        }
        Ok(())
    }

    fn restart(&mut self) {
        (self.lines_to_skip, self.after_carriage_return) = (self.reader.dialect.skip_lines, false);
        self.reader.records = 0;
        self.reader.columns.match_by_position();
    }

    fn save(&self) -> Vec<u8> {
        let Self { lines_to_skip, after_carriage_return, reader: Reader { records, ref columns, .. }, .. } = *self;
        let (header, width) = (columns.header.clone(), columns.width);
        codec::encode(&Memory { lines_to_skip, after_carriage_return, records, header, width })
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let Memory { lines_to_skip, after_carriage_return, records, header, width } = codec::decode(saved)?;
        (self.lines_to_skip, self.after_carriage_return, self.reader.records) =
            (lines_to_skip, after_carriage_return, records);
        match header {
            Some(cells) if self.reader.dialect.by_name => self.reader.columns.match_by_name(cells),
            Some(cells) => self.reader.columns.match_again(cells, width)?,
            None => {}
        }
        Ok(())
    }
}

impl Reader {
    /// Reads a record that may be blank, a header or malformed.
    fn read(&mut self, bytes: &[u8], record: Range<usize>, flaw: Option<Flaw>, output: &mut Output<'_>) -> Result<()> {
        let awaits_header = self.dialect.by_name && self.records == 0;
        if (self.columns.width > 1 || awaits_header) && self.fields.len() == 1 && is_blank(&bytes[record.clone()]) {
            return Ok(());
        }
        let is_opening = self.records < OPENING_RECORDS;
        self.records += u8::from(is_opening);
        if self.records == 1 {
            self.check_spaces(bytes, &record, output);
        }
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
            None if self.columns.header.is_some() && width > 1 => self.check_emptiness(&record, output),
            _ => {}
        }
        let may_be_header = self.records == 1 && self.dialect.header.is_none();
        let Self { dialect, columns, fields, scratch, .. } = self;
        output.push(RowKind::Insert, record, |target, row, remarks| {
            if let Some(error) = misshapen.take() {
                remarks.tolerate_row(error);
            }
            let Some(&span) = fields.get(columns.positions[target.field]) else { return Ok(Filled::Null) };
            let filled = dialect.read_field(span.text(dialect, bytes, scratch), target, row, remarks);
            filled.map_err(|error| if may_be_header { dialect.suggest_header(span.raw(bytes), error) } else { error })
        })
    }
}
