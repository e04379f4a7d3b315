//! Aggregates of a frame that moves through a partition.

use std::ops::Range;

use super::edge::{Boundary, Edge};
use super::partition::{Partition, Position};
use super::suffixes::Suffixes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Accumulator;
use crate::row::{Batch, RowKind};
use crate::spill::{Reader, Share};
use crate::state::{LoneEntry, StateLayout};

/// Up to this width, a frame that could be merged is aggregated again instead. Floats are then added in Flink's order.
const WIDEST_REPEATED: usize = 256;

/// The rows that an accumulator covers for each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The first row.
    pub start: Edge,
    /// The last row.
    pub end: Edge,
    /// The accumulator's slots and collections.
    pub layout: StateLayout,
    /// What is done when rows leave it.
    pub sliding: Sliding,
}

/// How an accumulator gets rid of the rows that have left its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sliding {
    /// It starts again.
    Repeat,
    /// It takes them back.
    Retract,
    /// It is merged from parts that never held them. Its size must not grow with its rows.
    Merge,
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
    /// For [`Sliding::Merge`], the rows of the frame before `covered`.
    suffixes: Option<Suffixes>,
    /// The last frame, and its row of results.
    rows: Option<Range<usize>>,
    results: Batch,
}

impl FrameAggregate {
    pub fn new(accumulator: Box<dyn Accumulator>, Frame { start, end, layout, sliding }: Frame, share: &Share) -> Self {
        Self {
            accumulator,
            retracts: sliding == Sliding::Retract,
            start: Boundary::new(start, false),
            end: Boundary::new(end, true),
            suffixes: (sliding == Sliding::Merge).then(|| Suffixes::new(layout.clone(), share)),
            entry: LoneEntry::new(layout),
            covered: 0..0,
            entering: Reader::default(),
            leaving: Reader::default(),
            rows: None,
            results: Batch::default(),
        }
    }

    /// Gets ready for a new partition.
    pub fn restart(&mut self) {
        self.start.restart();
        self.end.restart();
        self.entry.reset();
        self.suffixes.iter_mut().for_each(Suffixes::clear);
        (self.covered, self.rows) = (0..0, None);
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
        if self.rows.replace(start..end) == Some(start..end) {
            return Ok(());
        }
        let split = match &mut self.suffixes {
            Some(suffixes) if end - start > WIDEST_REPEATED && start != self.covered.start => {
                suffixes.split(start..end, &partition.rows, &*self.accumulator, cx)?
            }
            _ => start,
        };
        self.cover(split..end, partition, cx)?;
        let mut entry = match &mut self.suffixes {
            Some(suffixes) if split > start => {
                suffixes.prepend(start, &self.entry.entry(), &partition.rows, &*self.accumulator, cx)?
            }
            _ => self.entry.entry(),
        };
        self.results.clear();
        self.accumulator.result(cx, RowKind::Insert, &[], &mut entry, &mut self.results)
    }

    /// Makes `entry` hold these rows.
    #[inline]
    fn cover(&mut self, Range { start, end }: Range<usize>, partition: &Partition, cx: &mut Context) -> Result<()> {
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
        Ok(())
    }

    /// The row of results from the last [`FrameAggregate::move_to`].
    #[inline]
    pub fn results(&self) -> &[u8] {
        self.results.row(0)
    }
}
