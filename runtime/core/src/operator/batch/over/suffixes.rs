//! Slides a frame without taking any row back, which for a sum of floats would leave its rounding behind.
//!
//! The frame is split in two. The later part only grows. The earlier part only shrinks, and the aggregates of its
//! suffixes are computed in advance, from the back. When it is used up, the whole frame becomes the earlier part.

use std::ops::Range;

use crate::context::Context;
use crate::error::Result;
use crate::kernel::Accumulator;
use crate::spill::{Reader, Record, Share, Spool};
use crate::state::{Entry, LoneEntry, StateLayout};

/// Only the suffixes whose length is a multiple of this are kept.
const STEP: usize = 8;

/// The earlier part of a frame.
pub struct Suffixes {
    layout: StateLayout,
    /// The rows that the part began with.
    part: Range<usize>,
    /// The exported accumulator of each suffix, shortest first.
    stored: Spool,
    stored_reader: Reader,
    row_reader: Reader,
    entry: LoneEntry,
    exported: Vec<u8>,
}

impl Suffixes {
    pub fn new(layout: StateLayout, share: &Share) -> Self {
        let (entry, stored) = (LoneEntry::new(layout.clone()), Spool::new(share));
        let (stored_reader, row_reader, exported) = Default::default();
        Self { layout, part: 0..0, stored, stored_reader, row_reader, entry, exported }
    }

    pub fn clear(&mut self) {
        self.part = 0..0;
        self.stored.clear();
    }

    /// Takes on the earlier part of `frame`, and tells where the later part starts.
    pub fn split(
        &mut self,
        frame: Range<usize>,
        rows: &Spool,
        accumulator: &dyn Accumulator,
        cx: &mut Context,
    ) -> Result<usize> {
        if !self.part.contains(&frame.start) || frame.end < self.part.end {
            self.stored.clear();
            self.part = frame.clone();
            for steps in 1..=frame.len() / STEP {
                self.load(frame.end - steps * STEP, steps - 1, rows, accumulator, cx)?;
                self.entry.entry().export(&self.layout, &mut self.exported)?;
                self.stored.push_or_spill(Record { key: &[], row: &self.exported })?;
            }
        }
        Ok(self.part.end)
    }

    /// An entry of the earlier part from the row `start` on, and then of the `later` part.
    pub fn prepend(
        &mut self,
        start: usize,
        later: &Entry<'_>,
        rows: &Spool,
        accumulator: &dyn Accumulator,
        cx: &mut Context,
    ) -> Result<Entry<'_>> {
        self.load(start, (self.part.end - start) / STEP, rows, accumulator, cx)?;
        later.export(&self.layout, &mut self.exported)?;
        let mut entry = self.entry.entry();
        accumulator.merge(cx, &self.exported, &mut entry)?;
        Ok(entry)
    }

    /// Makes `entry` hold the part from the row `start` on, with the help of the stored suffix of so many `steps`.
    fn load(
        &mut self,
        start: usize,
        steps: usize,
        rows: &Spool,
        accumulator: &dyn Accumulator,
        cx: &mut Context,
    ) -> Result<()> {
        cx.reset();
        self.entry.reset();
        let mut entry = self.entry.entry();
        for number in start..self.part.end - steps * STEP {
            accumulator.accumulate(cx, self.row_reader.get(rows, number)?.row, &mut entry)?;
        }
        let Some(suffix) = steps.checked_sub(1) else { return Ok(()) };
        accumulator.merge(cx, self.stored_reader.get(&self.stored, suffix)?.row, &mut entry)
    }
}
