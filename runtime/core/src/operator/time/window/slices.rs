//! Window aggregation by slices: a row is counted once, in the step that it falls in, however many windows hold it.

use super::{Closing, Grid, OpenWindows};
use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Transform};
use crate::operator::condenser::Condenser;
use crate::operator::keys::Keys;
use crate::operator::time::{sortable_pair, time_in, time_of};
use crate::operator::{Combiner, Operator, Output};
use crate::row::{self, Batch, RowKind, Slot};
use crate::state::{Collection, Contents, KeyedState, LoneEntry, StateLayout, Timers, Visitor};

/// A key's finished slices by their ends, as exported accumulators, and how many it has had.
const SLICES: usize = 0;
const SEALED: usize = 4;
/// Stands for the end of the first open window of a row that has none.
const LATE: i64 = i64::MIN;

/// A table function and the aggregation above it in one, for an input that only inserts.
///
/// The key's kernel leaves the window's columns zero. In the key of an open slice, `window_start` holds the slice's
/// end, and `window_end` the end of the first window that counts it: a later one, if its rows are late.
pub struct SliceAggregate<K, A> {
    keys: Keys<K>,
    time: Slot,
    slices: OpenWindows,
    windows: Windows<A>,
    condenser: Option<Box<Condenser>>,
}

struct Windows<A> {
    accumulator: A,
    layout: StateLayout,
    grid: Grid,
    closing: Closing,
    open_slices: KeyedState,
    finished_slices: KeyedState,
    /// Each key with finished slices, by the end of its next window.
    timers: Timers,
    /// Where the slices of one window are merged.
    merged: LoneEntry,
    key: Vec<u8>,
    exported: Vec<u8>,
}

impl<K: Transform, A: Accumulator> SliceAggregate<K, A> {
    /// An aggregation without any slice. The grid's size is a multiple of its step.
    pub fn new(key: K, accumulator: A, layout: StateLayout, time: Slot, grid: Grid, closing: Closing) -> Self {
        let slices = OpenWindows::new(closing.clone());
        let windows = Windows {
            accumulator,
            open_slices: KeyedState::new(layout.clone()),
            finished_slices: KeyedState::new(StateLayout {
                size: SEALED + 8,
                ..StateLayout::of(&[Collection::OrderedMap])
            }),
            timers: Timers::default(),
            merged: LoneEntry::new(layout.clone()),
            layout,
            grid,
            closing,
            key: Vec::new(),
            exported: Vec::new(),
        };
        Self { keys: Keys::new(key), time, slices, windows, condenser: None }
    }
}

impl<K: Transform, A: Accumulator> Operator for SliceAggregate<K, A> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        let Self { keys, time, slices, windows, .. } = self;
        let Windows { accumulator, grid, closing, open_slices, .. } = windows;
        let place =
            |keys: &mut Batch| place(keys, input, (*time, grid, closing), cx).map(|()| open_slices.prefetch(keys));
        for (_, row, key) in keys.prepared(place, cx, input)? {
            if slices.end_of(key) == LATE {
                slices.late.drop(cx, time_of(row, *time)?)?;
                continue;
            }
            let mut entry = open_slices.entry(key);
            if entry.is_new() {
                slices.open(key);
            }
            accumulator.accumulate(cx, row, &mut entry)?;
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (windows, slices) = (&mut self.windows, &mut self.slices);
        while let Some(end) = slices.timers.next().into_iter().chain(windows.timers.next()).min()
            && slices.calendar.is_closed(cx, end)
        {
            while let Some(due) = slices.timers.pop(end) {
                due.iter().try_for_each(|key| windows.seal(key, end, cx, output))?;
            }
            while let Some(due) = windows.timers.pop(end) {
                due.iter().try_for_each(|key| windows.emit(key, end, cx, output))?;
            }
        }
        slices.late.conclude(cx);
        output.advance(cx.watermark())
    }

    fn waits_for_watermark(&self) -> bool {
        self.slices.timers.next().or(self.windows.timers.next()).is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        let Windows { open_slices, finished_slices, timers, layout, .. } = &mut self.windows;
        state.keyed("open slices", open_slices, Contents::ACCUMULATOR);
        state.keyed(
            "finished slices",
            finished_slices,
            Contents { exported: Some((SLICES, layout)), ..Contents::default() },
        );
        state.timers("next windows", timers);
        self.slices.visit_state(state);
    }

    fn combiner(&mut self) -> Option<&mut dyn Combiner> {
        Some(self)
    }
}

impl<K: Transform, A: Accumulator> Combiner for SliceAggregate<K, A> {
    /// What becomes of a row behind the watermark is for the receiver to decide.
    fn condense(&mut self, input: &Batch, cx: &Context, partials: &mut Batch) -> Result<bool> {
        let (time, Windows { accumulator, layout, grid, closing, .. }) = (self.time, &self.windows);
        if !input.iter().all(|(_, row)| time_of(row, time).is_ok_and(|time| time > cx.watermark())) {
            return Ok(false);
        }
        let changes = self.keys.prepared(|keys| place(keys, input, (time, grid, closing), cx), cx, input)?;
        let condenser = self.condenser.get_or_insert_with(|| Box::new(Condenser::new(layout)));
        condenser.condense(changes, accumulator, cx, partials).map(|()| true)
    }

    fn absorb(&mut self, partials: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        for (key, partial) in partials.iter().map(|(_, partial)| bytes::split_after_key(partial)) {
            let mut entry = self.windows.open_slices.entry(key);
            if entry.is_new() {
                self.slices.open(key);
            }
            self.windows.accumulator.merge(cx, partial, &mut entry)?;
        }
        Ok(())
    }
}

/// Writes the slice of each row into its key.
#[inline(always)]
fn place(keys: &mut Batch, input: &Batch, (time, grid, closing): (Slot, &Grid, &Closing), cx: &Context) -> Result<()> {
    let Closing { slots, calendar, .. } = closing;
    // Neighbouring rows mostly share their slice.
    let mut slice = 0..0;
    for ((_, row), key) in input.iter().zip(keys.rows_mut()) {
        let time = time_of(row, time)?;
        let local = calendar.local(cx, time);
        if !slice.contains(&local) {
            slice = grid.slice(local);
        }
        let is_open = |&end: &i64| !calendar.is_closed(cx, end);
        let first_open =
            if time > cx.watermark() { Some(slice.end) } else { grid.windows(local).map(|(_, end)| end).find(is_open) };
        slots.write(key, slice.end, first_open.unwrap_or(LATE), 0);
    }
    Ok(())
}

impl<A: Accumulator> Windows<A> {
    /// Finishes a slice, whose first window has this end.
    fn seal(&mut self, slice_key: &[u8], end: i64, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (Closing { slots, calendar, .. }, mut slice) = (&self.closing, self.open_slices.entry(slice_key));
        slice_key.clone_into(&mut self.key);
        if self.grid.size == self.grid.step {
            slots.write(&mut self.key, self.grid.start(end), end, calendar.last_time(cx, end));
            self.accumulator.result(cx, RowKind::Insert, &self.key, &mut slice, output.batch)?;
        } else {
            slice.export(&self.layout, &mut self.exported)?;
            slots.write(&mut self.key, 0, 0, 0);
            let mut entry = self.finished_slices.entry(&self.key);
            entry.set(SEALED, entry.get::<u64>(SEALED) + 1);
            entry.ordered_add(
                SLICES,
                &sortable_pair(row::get(slice_key, slots.start), entry.get(SEALED)),
                &self.exported,
            );
            if entry.is_new() {
                self.timers.set(end, &self.key);
            }
        }
        self.open_slices.remove(slice_key);
        output.flush_if_full(cx)
    }

    /// Emits the window with this end, which holds all of the key's slices, and keeps those that the next one holds.
    fn emit(&mut self, key: &[u8], end: i64, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (mut entry, mut window) = (self.finished_slices.entry(key), self.merged.entry());
        entry.ordered_from(SLICES, 0).try_for_each(|(_, slice, _)| self.accumulator.merge(cx, slice, &mut window))?;
        key.clone_into(&mut self.key);
        self.closing.slots.write(&mut self.key, self.grid.start(end), end, self.closing.calendar.last_time(cx, end));
        self.accumulator.result(cx, RowKind::Insert, &self.key, &mut window, output.batch)?;
        if self.grid.cumulates {
            window.export(&self.layout, &mut self.exported)?;
            entry.clear(SLICES, Collection::OrderedMap);
            entry.ordered_add(SLICES, &sortable_pair(self.grid.start(end) + 1, 0), &self.exported);
        }
        self.merged.reset();
        let next_end = end + self.grid.step;
        loop {
            let oldest = entry.ordered_first_key(SLICES).and_then(<[u8]>::first_chunk::<16>).copied();
            match oldest {
                Some(place) if time_in(&place) <= self.grid.start(next_end) => entry.ordered_remove(SLICES, &place),
                Some(_) => break self.timers.set(next_end, key),
                None => break self.finished_slices.remove(key),
            }
        }
        output.flush_if_full(cx)
    }
}
