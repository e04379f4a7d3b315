//! Builds the rows that a job reads out of the records that a decoder finds.

use std::ops::Range;

use flinkc_core::connector::Predicate;
use flinkc_core::error::quoted;
use flinkc_core::row::RowWriter;
use flinkc_core::{Batch, Context, Environment, Error, Result, RowKind};

use super::bad_rows::{BadRows, Remarks};
use super::position::Position;
use super::projection::{Filled, Origin, Projection, Target};
use crate::{Scan, Table};

/// What a source keeps from one input to the next to turn records into rows.
pub struct Assembler {
    projection: Projection,
    filter: Option<(Projection, Box<dyn Predicate>)>,
    filter_row: Vec<u8>,
    constants: Vec<Option<Vec<u8>>>,
    context: Context,
    remarks: Remarks,
    bad_rows: BadRows,
    position: Position,
}

impl Assembler {
    /// Builds the rows of `scan`. `origins` has an entry for each column of the table.
    pub fn new(table: &Table, origins: &[Origin], scan: Scan, bad_rows: BadRows, environment: &Environment) -> Self {
        Self {
            projection: Projection::new(table, origins, &scan.columns),
            filter: scan.filter.map(|filter| (Projection::new(table, origins, &filter.columns), filter.predicate)),
            filter_row: Vec::new(),
            constants: vec![None; table.columns.len()],
            context: Context::new(environment.clone()),
            remarks: bad_rows.remarks(),
            bad_rows: bad_rows.of_table(table),
            position: Position::start_of(""),
        }
    }

    /// Starts a new input, which messages call `name`.
    pub fn restart(&mut self, name: &str) {
        self.position = Position::start_of(name);
    }

    /// Sets the encoded value of a column that comes from the connector.
    pub fn set_constant(&mut self, column: usize, value: Option<Vec<u8>>) {
        self.constants[column] = value;
    }

    /// The output for the records in `bytes`. Unless they are `trusted`, each record is checked to be UTF-8.
    pub fn output<'a>(&'a mut self, bytes: &'a [u8], trusted: bool, batch: &'a mut Batch) -> Output<'a> {
        self.context.reset();
        Output { assembler: self, bytes, trusted, batch }
    }

    /// The decoder is done with these bytes.
    pub fn advance(&mut self, bytes: &[u8]) {
        self.position.consume(bytes);
    }

    /// Whether the filter rules out every row, by those columns from the connector that are `known` so far.
    pub fn excludes(&mut self, known: impl Fn(usize) -> bool) -> bool {
        let Some((projection, predicate)) = &self.filter else { return false };
        if projection.targets.iter().any(|target| target.field != Target::CONSTANT || !known(target.column)) {
            return false;
        }
        self.filter_row.clear();
        let mut row = RowWriter::new(&mut self.filter_row, projection.fixed_size);
        projection
            .targets
            .iter()
            .for_each(|target| row.set_field(target.slot, self.constants[target.column].as_deref()));
        // An error is left for the first row to meet, if there is one.
        predicate.holds(&self.context, &self.filter_row) == Ok(false)
    }

    /// What messages call the current input.
    pub fn input_name(&self) -> &str {
        &self.position.input
    }

    /// Writes out the bad rows that were set aside.
    pub fn flush(&mut self) -> Result<()> {
        self.bad_rows.flush()
    }

    /// Names the current line in an error.
    pub fn locate(&self, error: &Error) -> Error {
        self.position.locate(None, error)
    }

    /// Tells the user of the bad rows since the last call.
    pub fn report(&mut self) {
        self.bad_rows.report(self.context.environment());
    }
}

/// Why a record gives no rows.
pub enum Fault {
    /// The record is bad, as a whole or in one column.
    BadRecord(Option<usize>, Error),
    /// The filter failed, which stops the job whatever the table says of bad rows.
    Filter(Error),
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

impl Output<'_> {
    /// Whether it is time for the decoder to return.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.batch.is_full()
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
                Fault::Filter(error) => Err(error),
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
        let Assembler { projection, filter, filter_row, constants, context, remarks, .. } = &mut *self.assembler;
        let in_column = |(column, error)| Fault::BadRecord(Some(column), error);
        if let Some((projection, predicate)) = filter {
            filter_row.clear();
            let mut row = RowWriter::new(filter_row, projection.fixed_size);
            projection.fill(&mut row, constants, remarks, &mut read).map_err(in_column)?;
            if !predicate.holds(context, filter_row).map_err(Fault::Filter)? {
                return Ok(());
            }
        }
        let mut row = self.batch.begin(projection.fixed_size);
        projection.fill(&mut row, constants, remarks, &mut read).map_err(in_column)?;
        Ok(self.batch.commit(kind)?)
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
        self.assembler.remarks.column = Remarks::NO_COLUMN;
        self.assembler.remarks.warn(topic, message);
        self.note_remarks(offset);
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
        Some(error.with_help("name the file's encoding, as in 'encoding' = 'windows-1252'"))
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
