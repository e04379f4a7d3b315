//! The table that a changelog leaves behind.

use std::collections::{HashMap, VecDeque};
use std::mem;

use flinkc_core::{Environment, RowKind};

/// Rows in order of arrival, where an updated row keeps its place.
pub struct FinalTable {
    /// The place of each copy of a row.
    places: HashMap<Vec<u8>, Vec<u64>>,
    next_place: u64,
    /// The places that the latest run of `-U` left for the `+U` that follow it.
    vacated: VecDeque<u64>,
    previous: RowKind,
    /// The memory of the last entry removed, so that an update allocates nothing.
    spare: (Vec<u8>, Vec<u64>),
    /// Taken by the first warning.
    environment: Option<Environment>,
}

impl FinalTable {
    /// An empty table, which warns in this environment of a row that it cannot take back.
    pub fn new(environment: &Environment) -> Self {
        Self {
            places: HashMap::new(),
            next_place: 0,
            vacated: VecDeque::new(),
            previous: RowKind::Insert,
            spare: Default::default(),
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
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        let copies = self.places.iter().flat_map(|(row, places)| places.iter().map(move |&place| (place, &row[..])));
        let mut rows: Vec<_> = copies.collect();
        rows.sort_unstable_by_key(|&(place, _)| place);
        rows.into_iter().map(|(_, row)| row)
    }

    fn add(&mut self, row: &[u8], place: Option<u64>) {
        self.next_place += 1;
        let (mut key, places) = mem::take(&mut self.spare);
        row.clone_into(&mut key);
        self.places.entry(key).or_insert(places).push(place.unwrap_or(self.next_place));
    }

    fn remove(&mut self, row: &[u8]) -> Option<u64> {
        let Some((key, mut places)) = self.places.remove_entry(row) else {
            self.environment.take()?.warn(
                "the result took back a row that it did not hold, so its final table may show outdated rows; \
                 a column such as NOW() or RAND() does that, and `--format changelog` shows each change",
            );
            return None;
        };
        let place = places.pop();
        if places.is_empty() {
            self.spare = (key, places);
        } else {
            self.places.insert(key, places);
        }
        place
    }
}
