//! What becomes of bad rows and doubtful values, and how the user hears of them.

use std::path::Path;

use flinkc_core::connector::Intake;
use flinkc_core::error::quoted;
use flinkc_core::types::quote_identifier;
use flinkc_core::{DataType, Environment, Error, Kind, Result};

use super::dead_letters::DeadLetters;
use super::position::Position;
use crate::options::{Checked, Options};
use crate::{TYPE_OPTION, Table};

/// The option that makes a bad value of one that would lose something.
pub const EXACT_VALUES: &str = "exact-values";

/// The end of a sentence that says how to give an inferred column a type.
pub fn type_hint(column: &str, ty: &str) -> String {
    let [key, ty] = [&format!("{TYPE_OPTION}{column}"), ty].map(|text| text.replace('\'', "''"));
    format!("as in /*+ OPTIONS('{key}' = '{ty}') */ after the path")
}

/// What a decoder has to say about the values of the row that it is reading.
pub struct Remarks {
    /// The column being read.
    pub(super) column: usize,
    lenient: bool,
    /// Whether a value that would lose something is bad.
    pub(super) is_exact: bool,
    /// Whether the types come from a sample, so that what they lack was not left out on purpose.
    pub(super) is_inferred: bool,
    pending: bool,
    first_tolerated: Option<(usize, Error)>,
    warnings: Vec<(usize, String)>,
    warned: Vec<(usize, &'static str)>,
}

impl Remarks {
    pub(super) const NO_COLUMN: usize = usize::MAX;

    /// Remarks that tolerate bad values if `lenient`.
    pub fn new(lenient: bool) -> Self {
        let (warnings, warned) = (Vec::new(), Vec::new());
        Self {
            column: Self::NO_COLUMN,
            lenient,
            is_exact: false,
            is_inferred: false,
            pending: false,
            first_tolerated: None,
            warnings,
            warned,
        }
    }

    /// Lets a bad value of type `ty` be read as NULL and counts it, if `ignore-parse-errors` and the type allow.
    #[cold]
    pub fn tolerate(&mut self, ty: &DataType, error: Error) -> Result<()> {
        if !(self.lenient && ty.nullable) {
            return Err(error);
        }
        self.first_tolerated.get_or_insert((self.column, error));
        self.pending = true;
        Ok(())
    }

    /// Counts the row as one that is read with NULL for what it lacks.
    #[cold]
    pub fn tolerate_row(&mut self, error: Error) {
        self.first_tolerated.get_or_insert((Self::NO_COLUMN, error));
        self.pending = true;
    }

    /// Warns that the value loses something, once for each column and `topic`.
    #[cold]
    pub fn warn(&mut self, topic: &'static str, message: impl FnOnce() -> String) {
        if !self.warned.contains(&(self.column, topic)) {
            self.warned.push((self.column, topic));
            self.warnings.push((self.column, message()));
            self.pending = true;
        }
    }

    /// The same for a value that is read all the same, unless values must be exact.
    #[cold]
    pub(super) fn lose(
        &mut self,
        topic: &'static str,
        (kind, text): (&Kind, &[u8]),
        message: impl FnOnce() -> String,
    ) -> Result<()> {
        self.refuse_loss(kind, text).map(|()| self.warn(topic, message))
    }

    /// Fails if values must be exact.
    #[cold]
    pub(super) fn refuse_loss(&self, kind: &Kind, text: &[u8]) -> Result<()> {
        if !self.is_exact {
            return Ok(());
        }
        Err(Error::new(format!("{} cannot be read as {kind} without loss", quoted(text)))
            .with_help(format!("to accept the loss, set '{EXACT_VALUES}' = 'false'")))
    }

    pub(super) fn is_lenient(&self) -> bool {
        self.lenient
    }

    #[inline]
    pub(super) fn is_pending(&self) -> bool {
        self.pending
    }

    /// Takes back what was said of a row that is refused after all.
    pub(super) fn discard(&mut self) {
        self.warned.truncate(self.warned.len() - self.warnings.len());
        self.warnings.clear();
        (self.first_tolerated, self.pending) = (None, false);
    }
}

enum Policy {
    Fail,
    Ignore,
    DeadLetter(DeadLetters),
    /// The connector takes each, and sends it to the place with this name.
    Return(String, Option<Error>),
    /// Like `Fail`, and a warning only counts as a patched row.
    Doubt,
}

/// Rows that met the same fate.
#[derive(Default)]
struct Tally {
    rows: u64,
    first: Option<Error>,
}

impl Tally {
    fn add(&mut self, error: impl FnOnce() -> Error) {
        self.rows += 1;
        self.first.get_or_insert_with(error);
    }
}

/// A table's policy on bad rows, with their counts.
pub struct BadRows {
    policy: Policy,
    ignore_key: String,
    is_exact: bool,
    pub(super) is_inferred: bool,
    table: String,
    columns: Vec<String>,
    skipped: Tally,
    patched: Tally,
    /// Both of those over the whole run, whatever has been reported.
    pub(super) intake: Intake,
}

impl BadRows {
    pub fn new(options: &mut Options, format: &str) -> Checked<Self> {
        let ignore_key = format!("{format}.ignore-parse-errors");
        let policy = match (options.flag(&ignore_key)?, options.outside(|it| it.text("dead-letter.path"))) {
            (_, Some(path)) => Policy::DeadLetter(DeadLetters::new(path.into())),
            (true, None) => Policy::Ignore,
            (false, None) => Policy::Fail,
        };
        let ignore_key = options.full_key(&ignore_key);
        Ok(Self { policy, ignore_key, ..Self::failing() })
    }

    /// The same, where a value that would lose something is bad if `is_exact`.
    pub fn exact(self, is_exact: bool) -> Self {
        Self { is_exact, ..self }
    }

    /// The same, but bad rows are skipped whatever the table says.
    pub fn ignored(self) -> Self {
        Self { policy: Policy::Ignore, ..self }
    }

    /// The policy of a connector that sends bad rows to `place` itself: see [`super::Assembler::take_refusal`].
    pub fn returned(self, place: String) -> Self {
        Self { policy: Policy::Return(place, None), ..self }
    }

    pub(super) fn take_refusal(&mut self) -> Option<Error> {
        if let Policy::Return(_, refusal) = &mut self.policy { refusal.take() } else { None }
    }

    /// The policy for a connector that has no options for bad rows.
    pub fn failing() -> Self {
        let (ignore_key, is_exact, is_inferred, table, columns, skipped, patched, intake) = Default::default();
        Self { policy: Policy::Fail, ignore_key, is_exact, is_inferred, table, columns, skipped, patched, intake }
    }

    /// The policy for a reader that only guesses where a record starts, and so must report nothing.
    pub(super) fn doubting(&self) -> Self {
        Self {
            policy: Policy::Doubt,
            columns: self.columns.clone(),
            is_exact: self.is_exact,
            is_inferred: self.is_inferred,
            ..Self::failing()
        }
    }

    /// Whether that has met anything to warn of since the last call.
    pub(super) fn take_doubts(&mut self) -> bool {
        std::mem::take(&mut self.patched).rows > 0
    }

    /// The file that bad rows are sent to.
    pub fn dead_letter_path(&self) -> Option<&Path> {
        if let Policy::DeadLetter(letters) = &self.policy { Some(&letters.path) } else { None }
    }

    pub(super) fn of_table(self, table: &Table) -> Self {
        let columns = table.columns.iter().map(|column| column.name.clone()).collect();
        Self { table: table.name.clone(), columns, is_inferred: table.is_inferred(), ..self }
    }

    pub(super) fn remarks(&self) -> Remarks {
        let Self { is_exact, is_inferred, .. } = *self;
        Remarks { is_exact, is_inferred, ..Remarks::new(matches!(self.policy, Policy::Ignore)) }
    }

    /// Fails, skips the record, or sets it aside.
    pub(super) fn refuse(&mut self, at: &Position, column: Option<usize>, error: &Error, record: &[u8]) -> Result<()> {
        let column = column.map(|column| self.columns[column].as_str());
        if let Policy::Fail | Policy::Doubt = self.policy {
            let key = &self.ignore_key;
            let skip = || format!("to go on past bad rows, set '{key}' = 'true' or 'dead-letter.path' = 'bad.json'");
            let help = error.help().map(String::from).or_else(|| (!key.is_empty()).then(skip));
            let help = match column.filter(|_| self.is_inferred) {
                Some(column) => Some(format!(
                    "the type was inferred from a sample: give the column another, {}, or in the CREATE TABLE that DESCRIBE prints; {}",
                    type_hint(column, "STRING"),
                    help.unwrap_or_default()
                )),
                None => help,
            };
            return Err(help.into_iter().fold(at.locate(column, error), Error::with_help));
        }
        match &mut self.policy {
            Policy::DeadLetter(letters) => letters.add(at, column, error.message(), record),
            Policy::Return(_, refusal) => *refusal = Some(at.locate(column, error)),
            _ => {}
        }
        self.skipped.add(|| at.locate(column, error));
        self.intake.withheld_rows += 1;
        self.intake.bad_rows += 1;
        Ok(())
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        if let Policy::DeadLetter(letters) = &mut self.policy { letters.flush() } else { Ok(()) }
    }

    /// Counts the tolerated values of a row that was read, and passes its warnings on.
    pub(super) fn note(&mut self, at: &Position, remarks: &mut Remarks, environment: &Environment) {
        let name = |column: usize| self.columns.get(column).map(String::as_str);
        if let Some((column, error)) = remarks.first_tolerated.take() {
            self.patched.add(|| at.locate(name(column), &error));
            self.intake.bad_rows += 1;
        }
        for (column, message) in remarks.warnings.drain(..) {
            match self.policy {
                Policy::Doubt => self.patched.rows += 1,
                _ => environment.warn(at.locate(name(column), &Error::new(message)).message()),
            }
        }
        remarks.pending = false;
    }

    /// Warns of the counts, and starts them again.
    pub(super) fn report(&mut self, environment: &Environment) {
        let fate = match &self.policy {
            Policy::DeadLetter(letters) => format!("bad, and sent to {}", letters.path.display()),
            Policy::Return(place, _) => format!("bad, and sent to {place}"),
            _ => "bad, and skipped".into(),
        };
        for (tally, fate) in
            [(&mut self.skipped, &*fate), (&mut self.patched, "read with NULL for a bad or missing value")]
        {
            let Tally { rows, first: Some(first) } = std::mem::take(tally) else { continue };
            let (table, verb) = (quote_identifier(&self.table), if rows == 1 { "row was" } else { "rows were" });
            let help = first.help().map(|help| format!(" ({help})")).unwrap_or_default();
            environment
                .warn(format_args!("table {table}: {rows} {verb} {fate}; the first is {}{help}", first.message()));
        }
    }
}
