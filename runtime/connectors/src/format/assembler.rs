//! What a source keeps to turn records into the rows that a job reads.

use flinkc_core::connector::{Intake, Predicate};
use flinkc_core::row::RowWriter;
use flinkc_core::value::as_text;
use flinkc_core::{Batch, Context, Environment, Error, Result};

use super::Output;
use super::bad_rows::{BadRows, Remarks};
use super::position::{Position, Unit};
use super::projection::{Origin, Projection, Target};
use super::run::Rows;
use crate::{Scan, Table};

/// What a source keeps from one input to the next to turn records into rows.
pub struct Assembler {
    pub(super) projection: Projection,
    pub(super) filter: Option<(Projection, Box<dyn Predicate>)>,
    pub(super) filter_row: Vec<u8>,
    /// How many rows the filter has dropped.
    pub filtered_rows: u64,
    pub(super) constants: Vec<Option<Vec<u8>>>,
    pub(super) context: Context,
    pub(super) remarks: Remarks,
    pub(super) bad_rows: BadRows,
    /// What takes the place of those two while it guesses.
    spare: (Remarks, BadRows),
    pub(super) position: Position,
    /// The memory for runs, if the columns suit them: the rows, and the records that passed the filter.
    pub(super) run: Option<(Rows, Vec<u32>)>,
}

impl Assembler {
    /// Builds the rows of `scan`. `origins` has an entry for each column of the table.
    pub fn new(table: &Table, origins: &[Origin], scan: Scan, bad_rows: BadRows, environment: &Environment) -> Self {
        let projection = Projection::new(table, origins, &scan.columns);
        let filter = scan.filter.map(|filter| (Projection::new(table, origins, &filter.columns), filter.predicate));
        let suits_runs = Rows::can_build(&projection) && filter.iter().all(|(columns, _)| Rows::can_build(columns));
        let bad_rows = bad_rows.of_table(table);
        Self {
            spare: (bad_rows.doubting().remarks(), bad_rows.doubting()),
            run: suits_runs.then(Default::default),
            projection,
            filter,
            filter_row: Vec::new(),
            filtered_rows: 0,
            constants: vec![None; table.columns.len()],
            context: Context::new(environment.clone()),
            remarks: bad_rows.remarks(),
            bad_rows,
            position: Position::start_of("", Unit::Line),
        }
    }

    /// Starts a new input, which messages call `name`.
    pub fn restart(&mut self, name: &str, unit: Unit) {
        self.position = Position::start_of(name, unit);
    }

    /// The output for one message, which is at this offset of its input.
    pub fn output_of_message<'a>(
        &'a mut self,
        offset: u64,
        bytes: &'a [u8],
        is_text: bool,
        batch: &'a mut Batch,
    ) -> Output<'a> {
        self.position.line = offset;
        self.output(bytes, !is_text || as_text(bytes).is_some(), batch)
    }

    /// What was wrong with the latest record that its policy has returned.
    pub fn take_refusal(&mut self) -> Option<Error> {
        self.bad_rows.take_refusal()
    }

    /// Starts or ends a guess, during which any bad row is an error and nothing is reported.
    pub fn toggle_guessing(&mut self) {
        std::mem::swap(&mut self.remarks, &mut self.spare.0);
        std::mem::swap(&mut self.bad_rows, &mut self.spare.1);
    }

    /// Whether a guess has met anything to warn of since the last call.
    pub fn take_doubts(&mut self) -> bool {
        self.bad_rows.take_doubts()
    }

    /// The line that it has reached, from 1.
    pub fn line(&self) -> u64 {
        self.position.line
    }

    /// Sets the encoded value of a column that comes from the connector.
    #[inline]
    pub fn set_constant(&mut self, column: usize, value: Option<&[u8]>) {
        match (&mut self.constants[column], value) {
            (Some(constant), Some(value)) => value.clone_into(constant),
            (constant, value) => *constant = value.map(Into::into),
        }
    }

    /// The output for the records in `bytes`. Unless they are `trusted`, each record is checked to be UTF-8.
    pub fn output<'a>(&'a mut self, bytes: &'a [u8], trusted: bool, batch: &'a mut Batch) -> Output<'a> {
        self.context.reset();
        Output::new(self, bytes, trusted, batch)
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

    /// The records so far that did not simply become rows.
    pub fn intake(&self) -> Intake {
        let intake = self.bad_rows.intake;
        Intake { withheld_rows: intake.withheld_rows + self.filtered_rows, ..intake }
    }

    /// Tells the user of the bad rows since the last call.
    pub fn report(&mut self) {
        self.bad_rows.report(self.context.environment());
    }
}
