//! How an operator shows its state to the job, which keeps it within its budget, saves it and restores it.

use super::{KeyedState, StateLayout, Storage, Timers};
use crate::bytes;

/// One named piece of an operator's state.
pub enum Piece<'a> {
    /// Keyed state.
    Keyed(&'a mut KeyedState, Contents<'a>),
    /// Timers, with where their values have rows, if they do.
    Timers(&'a mut Timers, Option<Rows>),
    /// A single number.
    Number(&'a mut i64),
    /// A list of them.
    Numbers(&'a mut Vec<i64>),
    /// A count of which each worker has a part.
    Tally(&'a mut u64),
    /// So many bytes that no checkpoint can hold. The operator must emit nothing that needs them before its input ends.
    Opaque(usize),
}

/// What in an entry depends on the query, and so must be rearranged when that changes.
#[derive(Clone, Copy, Default)]
pub struct Contents<'a> {
    /// Whether the slots start with those of the accumulator.
    pub has_accumulator: bool,
    /// The collections whose values hold rows.
    pub rows: &'a [(usize, Rows)],
    /// A collection whose values are exported accumulators, and the layout of those.
    pub exported: Option<(usize, &'a StateLayout)>,
}

impl<'a> Contents<'a> {
    /// Slots that start with those of the accumulator.
    pub const ACCUMULATOR: Self = Self { has_accumulator: true, rows: &[], exported: None };

    /// Rows in these collections.
    pub const fn rows(rows: &'a [(usize, Rows)]) -> Self {
        Self { has_accumulator: false, rows, exported: None }
    }
}

/// Values that end with a row of one input.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// That input.
    pub port: usize,
    /// How many bytes come first.
    pub skipped: usize,
    /// Whether a key comes next, after its length.
    pub has_key: bool,
}

impl Rows {
    /// Values that are only a row.
    pub const fn of(port: usize) -> Self {
        Self { port, skipped: 0, has_key: false }
    }

    /// The same after so many bytes.
    #[must_use]
    pub const fn after(self, skipped: usize) -> Self {
        Self { skipped, ..self }
    }

    /// The same after a key.
    #[must_use]
    pub const fn after_key(self) -> Self {
        Self { has_key: true, ..self }
    }

    /// What precedes the row in a value, and the row.
    pub(super) fn split(self, value: &[u8]) -> (&[u8], &[u8]) {
        let rest = &value[self.skipped..];
        value.split_at(value.len() - if self.has_key { bytes::split_after_key(rest).1 } else { rest }.len())
    }
}

impl Piece<'_> {
    /// The keyed state that holds it.
    pub fn table(&mut self) -> Option<&mut KeyedState> {
        match self {
            Self::Keyed(state, _) => Some(state),
            Self::Timers(timers, _) => Some(timers.stored()),
            Self::Number(_) | Self::Numbers(_) | Self::Tally(_) | Self::Opaque(_) => None,
        }
    }

    /// Its size, with any pages on disk. Single numbers count for nothing.
    pub fn bytes(&mut self) -> usize {
        let pages = self.table().map_or(0, |state| state.all_pages().iter().map(|pages| pages.bytes()).sum());
        match self {
            Self::Timers(timers, _) => pages + timers.recent_bytes(),
            Self::Opaque(bytes) => *bytes,
            _ => pages,
        }
    }

    /// Chooses where a piece lives that is still empty.
    pub fn keep_in(&mut self, storage: &Storage) {
        match self {
            Self::Keyed(state, _) => state.keep_in(storage),
            Self::Timers(timers, _) => timers.keep_in(storage),
            Self::Number(_) | Self::Numbers(_) | Self::Tally(_) | Self::Opaque(_) => {}
        }
    }
}

/// Takes the pieces of an operator's state. Their names are part of the stored format.
pub struct Visitor<'a>(pub &'a mut dyn FnMut(&'static str, Piece<'_>));

impl Visitor<'_> {
    /// Shows keyed state.
    pub fn keyed(&mut self, name: &'static str, state: &mut KeyedState, contents: Contents<'_>) {
        self.0(name, Piece::Keyed(state, contents));
    }

    /// Shows timers whose values are keys.
    pub fn timers(&mut self, name: &'static str, timers: &mut Timers) {
        self.0(name, Piece::Timers(timers, None));
    }

    /// Shows timers whose values hold rows.
    pub fn waiting_rows(&mut self, name: &'static str, timers: &mut Timers, rows: Rows) {
        self.0(name, Piece::Timers(timers, Some(rows)));
    }

    /// Shows a time, or any other signed number.
    pub fn number(&mut self, name: &'static str, number: &mut i64) {
        self.0(name, Piece::Number(number));
    }

    /// Shows a list of them.
    pub fn numbers(&mut self, name: &'static str, numbers: &mut Vec<i64>) {
        self.0(name, Piece::Numbers(numbers));
    }

    /// Shows a count.
    pub fn count(&mut self, name: &'static str, count: &mut u64) {
        let mut number = count.cast_signed();
        self.number(name, &mut number);
        *count = number.cast_unsigned();
    }

    /// Shows a count that adds up over the workers.
    pub fn tally(&mut self, name: &'static str, count: &mut u64) {
        self.0(name, Piece::Tally(count));
    }

    /// Shows a flag.
    pub fn flag(&mut self, name: &'static str, flag: &mut bool) {
        let mut number = i64::from(*flag);
        self.number(name, &mut number);
        *flag = number != 0;
    }

    /// See [`Piece::Opaque`].
    pub fn opaque(&mut self, bytes: usize) {
        self.0("", Piece::Opaque(bytes));
    }
}
