//! Where a frame starts and ends.

use std::ops::Range;

use super::partition::{Partition, Point, Position};
use crate::error::Result;
use crate::spill::Reader;

/// Either end of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// That end of the partition.
    Unbounded,
    /// So many rows after the current one, or if negative before it.
    Rows(i64),
    /// That end of the rows that tie with the current one.
    Peers,
    /// Where the only sort key has the value of this fact of the current row.
    Value(usize),
}

/// Finds one end of a frame, as the number of rows before it.
pub struct Boundary {
    edge: Edge,
    is_end: bool,
    /// The last result of a search by value, which the next is close to.
    found: usize,
    reader: Reader,
}

impl Boundary {
    pub fn new(edge: Edge, is_end: bool) -> Self {
        Self { edge, is_end, found: 0, reader: Reader::default() }
    }

    /// Gets ready for a new partition.
    pub fn restart(&mut self) {
        self.found = 0;
    }

    /// The end for the row at `position`, which has these facts.
    #[inline]
    pub fn find(&mut self, partition: &Partition, position: &Position, facts: &[u8]) -> Result<usize> {
        let either = |rows: &Range<usize>| if self.is_end { rows.end } else { rows.start };
        let count = partition.rows.len();
        Ok(match self.edge {
            Edge::Unbounded => either(&(0..count)),
            Edge::Rows(offset) => {
                let current = either(&(position.number..position.number + 1));
                (current as i64).saturating_add(offset).clamp(0, count as i64) as usize
            }
            Edge::Value(fact) if matches!(partition.point(facts, 0), Point::Value(_)) => {
                let target = match partition.point(facts, fact) {
                    Point::Value(value) => value,
                    // The bound has overflowed, so it is beyond every value.
                    _ if self.is_end => i128::MAX,
                    _ => i128::MIN,
                };
                self.search(partition, Point::Value(target))?
            }
            // NULL is at no distance from NULL, and out of reach of any value.
            Edge::Peers | Edge::Value(_) => either(&position.peers),
        })
    }

    fn search(&mut self, partition: &Partition, target: Point) -> Result<usize> {
        let mut is_before = |number: usize| -> Result<bool> {
            let point = partition.point(self.reader.get(&partition.rows, number)?.key, 0);
            Ok(point < target || self.is_end && point == target)
        };
        // A bound can move back: a month after January 31 at 01:00 is before a month after January 30 at 23:00.
        while self.found > 0 && !is_before(self.found - 1)? {
            self.found -= 1;
        }
        while self.found < partition.rows.len() && is_before(self.found)? {
            self.found += 1;
        }
        Ok(self.found)
    }
}
