//! Aggregates of a frame that moves through a partition.

use std::ops::Range;

use super::partition::{Partition, Point, Position};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Accumulator;
use crate::row::{Batch, RowKind};
use crate::spill::Reader;
use crate::state::{LoneEntry, StateLayout};

/// The rows that an accumulator covers for each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The first row.
    pub start: Edge,
    /// The last row.
    pub end: Edge,
    /// The accumulator's slots and collections.
    pub layout: StateLayout,
    /// Whether the accumulator takes rows back. If not, it starts again whenever a row leaves the frame.
    pub retracts: bool,
}

/// Either end of a [`Frame`].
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

/// An accumulator that follows its frame.
pub struct FrameAggregate {
    accumulator: Box<dyn Accumulator>,
    retracts: bool,
    start: Boundary,
    end: Boundary,
    entry: LoneEntry,
    /// The rows that `entry` holds.
    covered: Range<usize>,
    entering: Reader,
    leaving: Reader,
    /// The results for `covered`, once they are computed.
    results: Batch,
}

impl FrameAggregate {
    pub fn new(accumulator: Box<dyn Accumulator>, Frame { start, end, layout, retracts }: Frame) -> Self {
        let boundary = |edge, is_end| Boundary { edge, is_end, found: 0, reader: Reader::default() };
        let (start, end, entry) = (boundary(start, false), boundary(end, true), LoneEntry::new(layout));
        let (entering, leaving, results) = Default::default();
        Self { accumulator, retracts, start, end, entry, covered: 0..0, entering, leaving, results }
    }

    /// Gets ready for a new partition.
    pub fn restart(&mut self) {
        self.entry.reset();
        self.results.clear();
        (self.covered, self.start.found, self.end.found) = (0..0, 0, 0);
    }

    /// Computes the results for the row at `position`, which has these facts.
    #[inline]
    pub fn move_to(
        &mut self,
        partition: &Partition,
        position: &Position,
        facts: &[u8],
        cx: &mut Context,
    ) -> Result<()> {
        let start = self.start.find(partition, position, facts)?;
        let end = self.end.find(partition, position, facts)?.max(start);
        if self.covered == (start..end) && !self.results.is_empty() {
            return Ok(());
        }
        let keeps_start = start == self.covered.start || self.retracts && self.covered.contains(&start);
        if !keeps_start || end < self.covered.end {
            self.entry.reset();
            self.covered = start..start;
        }
        let mut entry = self.entry.entry();
        for number in self.covered.start..start {
            cx.reset();
            self.accumulator.retract(cx, self.leaving.get(&partition.rows, number)?.row, &mut entry)?;
        }
        for number in self.covered.end..end {
            cx.reset();
            self.accumulator.accumulate(cx, self.entering.get(&partition.rows, number)?.row, &mut entry)?;
        }
        self.covered = start..end;
        self.results.clear();
        self.accumulator.result(cx, RowKind::Insert, &[], &mut entry, &mut self.results)
    }

    /// The row of results from the last [`FrameAggregate::move_to`].
    #[inline]
    pub fn results(&self) -> &[u8] {
        self.results.row(0)
    }
}

/// Finds one end of a frame, as the number of rows before it.
struct Boundary {
    edge: Edge,
    is_end: bool,
    /// The last result of a search by value, which the next is close to.
    found: usize,
    reader: Reader,
}

impl Boundary {
    #[inline]
    fn find(&mut self, partition: &Partition, position: &Position, facts: &[u8]) -> Result<usize> {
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
