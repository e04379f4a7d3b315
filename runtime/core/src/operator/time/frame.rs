//! Aggregates over one frame of an `OVER` window, for rows that come in order.

use super::late::{LatePolicy, LateRows};
use super::time_of;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Combine, Transform};
use crate::operator::keys::Keys;
use crate::operator::{Operator, Output};
use crate::row::{self, Batch, RowKind, Slot};
use crate::state::{Collection, Contents, Entry, KeyedState, Rows, StateLayout, Timers, Visitor};

/// An end of a frame, as its distance from the current row. The frame includes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameEdge {
    /// So many rows later.
    Rows(i64),
    /// So many milliseconds later.
    Millis(i64),
}

/// What the plan knows about a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameOptions {
    /// The accumulator's slots and collections.
    pub layout: StateLayout,
    /// Where it starts, if not with the partition.
    pub start: Option<FrameEdge>,
    /// Where it ends.
    pub end: FrameEdge,
    /// The column that the rows are in order of, unless that is just their arrival.
    pub time: Option<Slot>,
    /// Set if late rows reach it. One that is no later than what its partition has emitted is dropped.
    pub late: Option<LatePolicy>,
    /// For how many milliseconds after its last change a partition is kept, if not for ever.
    pub ttl: Option<u64>,
}

// The slots after the accumulator's. A row passes from AHEAD to INSIDE, and waits in UNANSWERED for its own frame.
const AHEAD: usize = 0;
const INSIDE: usize = 4;
const UNANSWERED: usize = 8;
const ROWS: usize = 12;
const LATEST: usize = 20;
/// The watermark at which the latest row came.
const LATEST_AT: usize = 28;
const ALARM: usize = 36;

/// How long a partition outlives its last frame, to tell which rows are out of order.
const LINGER: i64 = 60_000;

/// A queued row follows its position and its time.
const HEADER: usize = 16;

/// Slides an accumulator over each partition, and emits each row combined with its frame's results.
pub struct FrameAggregate<K, A, C> {
    keys: Keys<K>,
    state: KeyedState,
    timers: Timers,
    late: Option<LateRows>,
    slider: Slider<A, C>,
}

struct Slider<A, C> {
    accumulator: A,
    combine: C,
    options: FrameOptions,
    /// Copies of rows, since a kernel cannot both read and change an entry.
    current: Vec<u8>,
    other: Vec<u8>,
    results: Batch,
}

impl<K: Transform, A: Accumulator, C: Combine> FrameAggregate<K, A, C> {
    /// The operator without any row. The right row of `combine` is the accumulator's result for an empty key.
    pub fn new(key: K, accumulator: A, combine: C, options: FrameOptions) -> Self {
        let mut layout = options.layout.clone();
        layout.collections.extend([AHEAD, INSIDE, UNANSWERED].map(|at| (layout.size + at, Collection::List)));
        layout.size += ALARM + Timers::ALARM;
        let (late, (current, other, results)) = (options.late.clone().map(LateRows::new), Default::default());
        let state = KeyedState::expiring(layout, options.ttl);
        let slider = Slider { accumulator, combine, options, current, other, results };
        Self { keys: Keys::new(key), state, timers: Timers::default(), late, slider }
    }
}

impl<K: Transform, A: Accumulator, C: Combine> Operator for FrameAggregate<K, A, C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let base = self.slider.options.layout.size;
        for (_, row, key) in self.keys.for_lookup(&mut self.state, cx, input)? {
            let time = self.slider.options.time.map_or(Ok(0), |column| time_of(row, column))?;
            let mut entry = self.state.entry(key);
            let latest = (entry.get::<i64>(base + LATEST), entry.get::<i64>(base + LATEST_AT));
            if let Some(late) = &mut self.late
                && !entry.is_new()
                && (time < latest.0 || time == latest.0 && cx.watermark() != latest.1)
            {
                late.drop(cx, time)?;
                continue;
            }
            entry.renew();
            entry.set(base + LATEST, time);
            entry.set(base + LATEST_AT, cx.watermark());
            self.slider.add(row, time, &mut entry, cx, output)?;
            self.slider.next_alarm(&entry).inspect(|&time| self.timers.arm(time, key, &mut entry, base + ALARM));
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (base, watermark) = (self.slider.options.layout.size, cx.watermark());
        while let Some(due) = self.timers.pop(watermark) {
            for key in due.iter() {
                let Some(mut entry) = self.state.get(key) else { continue };
                if !due.disarms(&mut entry, base + ALARM) {
                    continue;
                }
                self.slider.answer(due.time, &mut entry, cx, output)?;
                match self.slider.next_alarm(&entry) {
                    Some(time) if time > due.time => self.timers.arm(time, key, &mut entry, base + ALARM),
                    Some(_) => self.state.remove(key),
                    None => {}
                }
            }
            self.timers.recycle(due);
        }
        self.late.iter_mut().for_each(|late| late.conclude(cx));
        match self.slider.options.end {
            FrameEdge::Rows(..=0) | FrameEdge::Millis(..=0) => output.advance(watermark),
            // Its rows wait for later ones, so the watermark says nothing about those to come.
            _ => Ok(()),
        }
    }

    fn waits_for_watermark(&self) -> bool {
        self.timers.next().is_some() && matches!(self.slider.options.end, FrameEdge::Millis(0..))
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        let base = self.slider.options.layout.size;
        let rows = [AHEAD, INSIDE, UNANSWERED].map(|at| (base + at, Rows::of(0).after(HEADER)));
        state.keyed("partitions", &mut self.state, Contents { rows: &rows, ..Contents::ACCUMULATOR });
        state.timers("timers", &mut self.timers);
        self.late.iter_mut().for_each(|late| late.visit_state(state));
    }
}

impl<A: Accumulator, C: Combine> Slider<A, C> {
    #[inline]
    fn add(
        &mut self,
        row: &[u8],
        time: i64,
        entry: &mut Entry<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let (base, position) = (self.options.layout.size, entry.get::<i64>(self.options.layout.size + ROWS));
        entry.set(base + ROWS, position + 1);
        self.current.clear();
        [&position.to_le_bytes(), &time.to_le_bytes(), row]
            .iter()
            .for_each(|part| self.current.extend_from_slice(part));
        if self.options.end != FrameEdge::Rows(0) {
            entry.push(base + AHEAD, &self.current);
            entry.push(base + UNANSWERED, &self.current);
            return self.answer(time.saturating_sub(1), entry, cx, output);
        }
        self.accumulator.accumulate(cx, row, entry)?;
        if self.options.start.is_some() {
            entry.push(base + INSIDE, &self.current);
        }
        self.emit_current(entry, cx, output)
    }

    /// Emits the rows whose frames are complete, given that every row up to the time `known` is here.
    fn answer(&mut self, known: i64, entry: &mut Entry<'_>, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (base, end) = (self.options.layout.size, self.options.end);
        while let Some(current) = entry.oldest(base + UNANSWERED) {
            let last = end.from(current);
            let reached = if let FrameEdge::Rows(_) = end { entry.get::<i64>(base + ROWS) - 1 } else { known };
            if last > reached && known < i64::MAX {
                break;
            }
            current.clone_into(&mut self.current);
            entry.pop_oldest(base + UNANSWERED);
            while let Some(next) = entry.oldest(base + AHEAD).filter(|next| end.measure(next) <= last) {
                next.clone_into(&mut self.other);
                entry.pop_oldest(base + AHEAD);
                self.accumulator.accumulate(cx, &self.other[HEADER..], entry)?;
                if self.options.start.is_some() {
                    entry.push(base + INSIDE, &self.other);
                }
            }
            self.emit_current(entry, cx, output)?;
        }
        Ok(())
    }

    /// Takes back the rows before the current row's frame, and emits that row.
    #[inline]
    fn emit_current(&mut self, entry: &mut Entry<'_>, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let inside = self.options.layout.size + INSIDE;
        while let Some(start) = self.options.start
            && let Some(oldest) =
                entry.oldest(inside).filter(|oldest| start.measure(oldest) < start.from(&self.current))
        {
            oldest.clone_into(&mut self.other);
            entry.pop_oldest(inside);
            self.accumulator.retract(cx, &self.other[HEADER..], entry)?;
        }
        self.results.clear();
        self.accumulator.result(cx, RowKind::Insert, &[], entry, &mut self.results)?;
        self.combine.combine(cx, RowKind::Insert, &self.current[HEADER..], self.results.row(0), output.batch)?;
        output.flush_if_full(cx)
    }

    /// When the next row can be answered without another, or else when no later frame can reach the partition's rows.
    #[inline]
    fn next_alarm(&self, entry: &Entry<'_>) -> Option<i64> {
        let base = self.options.layout.size;
        match (entry.oldest(base + UNANSWERED), self.options.start, self.options.end) {
            (Some(_), _, FrameEdge::Rows(_)) => Some(i64::MAX),
            (Some(current), _, end) => Some(end.from(current)),
            (None, Some(FrameEdge::Millis(start)), _) => {
                let linger = if self.options.late.is_some() { LINGER } else { 1 };
                Some(entry.get::<i64>(base + LATEST).saturating_sub(start.min(0)).saturating_add(linger))
            }
            (None, ..) => None,
        }
    }
}

impl FrameEdge {
    /// The position or the time of a queued row.
    #[inline]
    fn measure(self, queued: &[u8]) -> i64 {
        row::get(queued, if let Self::Rows(_) = self { 0 } else { 8 })
    }

    /// Where this edge lies for a queued row.
    #[inline]
    fn from(self, queued: &[u8]) -> i64 {
        let (Self::Rows(distance) | Self::Millis(distance)) = self;
        self.measure(queued).saturating_add(distance)
    }
}
