//! The table that a changelog leaves behind.

use std::collections::VecDeque;

use flinkc_core::{Environment, RowKind};

use super::row_bag::RowBag;

/// Rows in order of arrival, where an updated row keeps its place.
pub struct FinalTable {
    /// The place of each copy of a row.
    places: RowBag,
    next_place: u64,
    /// The places that the latest run of `-U` left for the `+U` that follow it.
    vacated: VecDeque<u64>,
    previous: RowKind,
    /// Taken by the first warning.
    environment: Option<Environment>,
}

impl FinalTable {
    /// An empty table, which warns in this environment of a row that it cannot take back.
    pub fn new(environment: &Environment) -> Self {
        Self {
            places: RowBag::default(),
            next_place: 0,
            vacated: VecDeque::new(),
            previous: RowKind::Insert,
            environment: Some(environment.clone()),
        }
    }

    /// Applies a change.
    pub fn apply(&mut self, kind: RowKind, row: &[u8]) {
        match kind {
            RowKind::Insert => self.add(row, None),
            RowKind::UpdateAfter => {
                let place = self.vacated.pop_front();
                self.add(row, place);
            }
            RowKind::UpdateBefore => {
                if self.previous != RowKind::UpdateBefore {
                    self.vacated.clear();
                }
                let place = self.remove(row);
                self.vacated.extend(place);
            }
            RowKind::Delete => _ = self.remove(row),
        }
        self.previous = kind;
    }

    /// The rows, each in the place of the one that it has replaced.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let mut rows: Vec<_> = self.places.iter().collect();
        rows.sort_unstable_by_key(|&(place, _)| place);
        rows.into_iter().map(|(_, row)| row)
    }

    fn add(&mut self, row: &[u8], place: Option<u64>) {
        self.next_place += 1;
        self.places.add(row, place.unwrap_or(self.next_place));
    }

    fn remove(&mut self, row: &[u8]) -> Option<u64> {
        let place = self.places.remove(row);
        if place.is_none() {
            self.environment.take()?.warn(
                "the result took back a row that it did not hold, so its final table may show outdated rows; \
                 a column such as NOW() or RAND() does that, and `--format changelog` shows each change",
            );
        }
        place
    }
}
