//! The table that changes leave behind.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use crate::{Change, Changes, Error, Record, Result, RowKind};

/// A query's result as it stands: the rows in order of arrival, where an updated row keeps its place.
#[derive(Clone)]
pub struct Materialized<R> {
    rows: BTreeMap<u64, R>,
    /// The place of each copy of a row, under its packed form. That serves floats too, which Rust cannot hash.
    places: HashMap<Box<[u8]>, Vec<u64>>,
    next_place: u64,
}

impl<R> Materialized<R> {
    /// An empty table.
    pub fn new() -> Self {
        Self { rows: BTreeMap::new(), places: HashMap::new(), next_place: 0 }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &R> + DoubleEndedIterator + Clone {
        self.rows.values()
    }

    /// The rows, in order.
    pub fn into_vec(self) -> Vec<R> {
        self.rows.into_values().collect()
    }
}

impl<R: Record> Materialized<R> {
    /// Applies changes. The table must be given all changes of its query, in order.
    ///
    /// # Errors
    /// If a change takes back a row that is not there. The other changes are still applied.
    pub fn apply(&mut self, mut changes: Changes<'_, R>) -> Result<()> {
        let (mut vacated, mut outcome) = (None, Ok(()));
        while let Some(Change { kind, row }) = changes.next_packed() {
            if kind.adds() {
                let place = vacated.take().filter(|_| kind == RowKind::UpdateAfter).unwrap_or(self.next_place);
                self.next_place += 1;
                self.rows.insert(place, R::view(row).into());
                self.places.entry(row.0.bytes.into()).or_default().push(place);
            } else {
                vacated = self.remove(row.0.bytes);
                outcome = outcome.and_then(|()| vacated.map(drop).ok_or_else(|| absent(R::view(row))));
            }
        }
        outcome
    }

    /// Removes the newest copy of a row, and gives its place.
    fn remove(&mut self, row: &[u8]) -> Option<u64> {
        let places = self.places.get_mut(row)?;
        let place = places.pop()?;
        if places.is_empty() {
            self.places.remove(row);
        }
        self.rows.remove(&place).map(|_| place)
    }
}

fn absent(row: impl fmt::Debug) -> Error {
    Error::new(format!("a change takes back {row:?}, which is not in the result"))
        .with_help("retract only rows that were inserted, and apply every change of the query")
}

impl<R> Default for Materialized<R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<R: fmt::Debug> fmt::Debug for Materialized<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
