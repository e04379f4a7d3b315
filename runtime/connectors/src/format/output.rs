//! Builds the rows that a job reads out of the records that a decoder finds.

use std::ops::Range;

use flinkc_core::error::quoted;
use flinkc_core::row::RowWriter;
use flinkc_core::{Batch, Error, Result, RowKind};

use super::notation::Notation;
use super::run::{Cells, Material};
use super::{Assembler, Filled, Remarks, Target, Unit};

/// Why a record gives no rows.
pub enum Fault {
    /// The record is bad, as a whole or in one column.
    BadRecord(Option<usize>, Error),
    /// The filter or a server has failed, which stops the job whatever the table says of bad rows.
    Fatal(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::BadRecord(None, error)
    }
}

/// Takes the records of one [`super::Input`]. A record is named by its range in the input, without its line end,
/// and records come in order.
pub struct Output<'a> {
    assembler: &'a mut Assembler,
    bytes: &'a [u8],
    trusted: bool,
    batch: &'a mut Batch,
}

impl<'a> Output<'a> {
    pub(super) fn new(assembler: &'a mut Assembler, bytes: &'a [u8], trusted: bool, batch: &'a mut Batch) -> Self {
        Self { assembler, bytes, trusted, batch }
    }

    /// The output for text within a binary message.
    pub fn of_text<'b>(&'b mut self, text: &'b [u8]) -> Output<'b> {
        Output::new(self.assembler, text, flinkc_core::value::as_text(text).is_some(), self.batch)
    }

    /// Whether it is time for the decoder to return.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.batch.is_full() && self.assembler.position.unit != Unit::Offset
    }

    /// Tells the number of the next record, where those are no lines.
    #[inline]
    pub fn count_row(&mut self, number: u64) {
        self.assembler.position.line = number;
    }

    /// The fields that [`Output::push`] may ask for, the same in every call. One may be listed twice.
    pub fn wanted_fields(&self) -> impl Iterator<Item = usize> {
        let filter = self.assembler.filter.iter().flat_map(|(projection, _)| &projection.targets);
        let targets = self.assembler.projection.targets.iter().chain(filter);
        targets.map(|target| target.field).filter(|&field| field != Target::CONSTANT)
    }

    /// Whether `ignore-parse-errors` is in force.
    pub fn ignores_errors(&self) -> bool {
        self.assembler.remarks.is_lenient()
    }

    /// Whether the table's columns come from a sample, which may not have shown all.
    #[inline]
    pub fn is_inferred(&self) -> bool {
        self.assembler.bad_rows.is_inferred
    }

    /// Takes a record that holds one row: see [`Output::add`].
    #[inline(always)]
    pub fn push(
        &mut self,
        kind: RowKind,
        record: Range<usize>,
        read: impl FnMut(&Target, &mut RowWriter<'_>, &mut Remarks) -> Result<Filled>,
    ) -> Result<()> {
        self.take(
            record,
            #[inline(always)]
            |output| output.add(kind, read),
        )
    }

    /// Takes a record, whose rows `add_rows` adds. If one of them is bad, the record gives none.
    #[inline(always)]
    pub fn take(&mut self, record: Range<usize>, add_rows: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<()> {
        if !self.trusted
            && let Some(error) = self.encoding_error(&record)
        {
            return self.refuse(record, None, &error);
        }
        let rows_before = self.batch.len();
        if let Err(fault) = add_rows(self) {
            self.batch.truncate(rows_before);
            return match fault {
                Fault::BadRecord(column, error) => self.refuse(record, column, &error),
                Fault::Fatal(error) => Err(error),
            };
        }
        if self.assembler.remarks.is_pending() {
            self.note_remarks(record.start);
        }
        Ok(())
    }

    /// Adds a row of the record being taken, unless the filter drops it.
    ///
    /// `read` fills one slot, and may be asked for a field twice. Its error says what is wrong with the value, not
    /// where that is, and must leave the row as it was.
    #[inline(always)]
    pub fn add(
        &mut self,
        kind: RowKind,
        mut read: impl FnMut(&Target, &mut RowWriter<'_>, &mut Remarks) -> Result<Filled>,
    ) -> Result<(), Fault> {
        let Assembler { projection, filter, filter_row, filtered_rows, constants, context, remarks, .. } =
            &mut *self.assembler;
        let in_column = |(column, error)| Fault::BadRecord(Some(column), error);
        if let Some((projection, predicate)) = filter {
            filter_row.clear();
            let mut row = RowWriter::new(filter_row, projection.fixed_size);
            projection.fill(&mut row, constants, remarks, &mut read).map_err(in_column)?;
            if !predicate.holds(context, filter_row).map_err(Fault::Fatal)? {
                *filtered_rows += 1;
                return Ok(());
            }
        }
        let mut row = self.batch.begin(projection.fixed_size);
        projection.fill(&mut row, constants, remarks, &mut read).map_err(in_column)?;
        Ok(self.batch.commit(kind)?)
    }

    /// Whether [`Output::push_run`] can take any record.
    pub fn takes_runs(&self) -> bool {
        self.trusted && self.assembler.run.is_some() && !self.batch.is_small()
    }

    /// Takes records of one inserted row each, whose names ascend, and returns how many. It stops before any that is
    /// bad or needs a warning, which is for [`Output::push`].
    pub fn push_run(&mut self, cells: &dyn Cells, records: &[u32], notation: &Notation) -> usize {
        let Assembler { projection, filter, filtered_rows, constants, context, remarks, run, .. } =
            &mut *self.assembler;
        let Some((rows, passed)) = run else { return 0 };
        let (material, mut kept, mut taken) = (Material { cells, constants, notation }, records, records.len());
        if let Some((columns, predicate)) = filter {
            rows.build(columns, &material, records, remarks);
            passed.resize(records.len(), 0);
            let mut count = 0;
            taken = 0;
            for (row, &record) in rows.iter().zip(records) {
                let Ok(holds) = predicate.holds(context, row) else { break };
                passed[count] = record;
                (count, taken) = (count + usize::from(holds), taken + 1);
            }
            kept = &passed[..count];
        }
        rows.build(projection, &material, kept, remarks);
        let (data, ends) = rows.parts();
        self.batch.extend(RowKind::Insert, data, ends);
        let taken = kept.get(ends.len()).map_or(taken, |unread| records.partition_point(|record| record < unread));
        *filtered_rows += (taken - ends.len()) as u64;
        taken
    }

    /// Spares a count of the line ends in a range, which the decoder knows to be so many whole `lines`.
    pub fn count_lines(&mut self, range: Range<usize>, lines: usize) {
        self.assembler.position.pass(self.bytes, range, lines);
    }

    /// Reports a record that is bad as a whole. It fails unless the table skips bad rows.
    #[cold]
    pub fn reject(&mut self, record: Range<usize>, error: &Error) -> Result<()> {
        let misencoded = if self.trusted { None } else { self.encoding_error(&record) };
        self.refuse(record, None, misencoded.as_ref().unwrap_or(error))
    }

    /// The number of the line at `offset`, from 1.
    #[cold]
    pub fn line(&mut self, offset: usize) -> u64 {
        self.assembler.position.seek(self.bytes, offset);
        self.assembler.position.line
    }

    /// Names the line at `offset` in an error that no option skips.
    #[cold]
    pub fn locate(&mut self, offset: usize, error: &Error) -> Error {
        self.assembler.position.seek(self.bytes, offset);
        self.assembler.locate(error)
    }

    /// Warns of something about the record at `offset`, unless there has been a warning on this `topic`.
    #[cold]
    pub fn warn(&mut self, offset: usize, topic: &'static str, message: impl FnOnce() -> String) {
        self.remark(topic, message);
        self.note_remarks(offset);
    }

    /// Like [`Output::warn`], of the record being taken, and only if that turns out not to be bad.
    #[cold]
    pub fn remark(&mut self, topic: &'static str, message: impl FnOnce() -> String) {
        self.assembler.remarks.column = Remarks::NO_COLUMN;
        self.assembler.remarks.warn(topic, message);
    }

    #[cold]
    fn encoding_error(&self, record: &Range<usize>) -> Option<Error> {
        let bytes = &self.bytes[record.clone()];
        let at = str::from_utf8(bytes).err()?.valid_up_to();
        let around = &bytes[at.saturating_sub(20)..bytes.len().min(at + 20)];
        let error = Error::new(format!(
            "the text {} is not UTF-8, nor valid in an encoding that the table names",
            quoted(around)
        ));
        Some(error.with_help(match self.assembler.position.unit {
            Unit::Line => "name the file's encoding, as in 'encoding' = 'windows-1252'",
            _ if bytes[0] == 0 => "it may be of a schema registry; if so, use a format that ends in '-confluent'",
            _ => "check the table's format; the message may be in a binary one",
        }))
    }

    #[cold]
    fn refuse(&mut self, record: Range<usize>, column: Option<usize>, error: &Error) -> Result<()> {
        let Assembler { remarks, bad_rows, position, .. } = &mut *self.assembler;
        remarks.discard();
        position.seek(self.bytes, record.start);
        bad_rows.refuse(position, column, error, &self.bytes[record])
    }

    #[cold]
    fn note_remarks(&mut self, offset: usize) {
        let Assembler { remarks, bad_rows, position, context, .. } = &mut *self.assembler;
        position.seek(self.bytes, offset);
        bad_rows.note(position, remarks, context.environment());
    }
}
