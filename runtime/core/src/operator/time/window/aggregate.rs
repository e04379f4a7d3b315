//! Aggregation by keys that hold a window.

use super::{Closing, OpenWindows};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Transform};
use crate::operator::keys::Keys;
use crate::operator::{News, Operator, Output, Signal};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, KeyedState, StateLayout, Timers, Visitor};

/// When a window shows results other than at its end: Flink's `table.exec.emit` options, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Firing {
    /// How soon by the wall clock a change to an open window is shown, if at all.
    pub early: Option<u64>,
    /// The same for a window that has closed.
    pub late: Option<u64>,
    /// How far the watermark must pass a window's end before its rows are dropped.
    pub lateness: u64,
}

impl Firing {
    /// Whether a result can be replaced.
    pub fn updates(self) -> bool {
        self.early.is_some() || self.late.is_some() && self.lateness > 0
    }
}

/// What the plan knows about a window aggregation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WindowAggregateOptions {
    /// The accumulator's slots and collections.
    pub layout: StateLayout,
    /// When windows end.
    pub closing: Closing,
    /// When else they show results.
    pub firing: Firing,
    /// Whether anything downstream needs `-U`.
    pub update_before: bool,
}

// The slots after the accumulator's.
const SHOWN: usize = 0;
const ROWS: usize = 4;
const ALARM: usize = 12;

/// Keeps an accumulator for each key until its window is over.
pub struct WindowAggregate<K, A> {
    keys: Keys<K>,
    windows: OpenWindows,
    /// The keys whose changes are to be shown, by the wall clock, and those to be forgotten, by the watermark.
    firings: Timers,
    expiries: Timers,
    groups: Groups<A>,
}

struct Groups<A> {
    accumulator: A,
    options: WindowAggregateOptions,
    state: KeyedState,
    result: Batch,
}

impl<K: Transform, A: Accumulator> WindowAggregate<K, A> {
    /// An aggregation without any window.
    pub fn new(key: K, accumulator: A, options: WindowAggregateOptions) -> Self {
        let mut layout = options.layout.clone();
        layout.collections.push((layout.size + SHOWN, Collection::Value));
        layout.size += ALARM + Timers::ALARM;
        Self {
            keys: Keys::new(key),
            windows: OpenWindows::new(options.closing.clone()),
            firings: Timers::default(),
            expiries: Timers::default(),
            groups: Groups { accumulator, options, state: KeyedState::new(layout), result: Batch::default() },
        }
    }

    fn fire_by_clock(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        while let Some(due) = self.firings.next().and_then(|_| self.firings.pop(cx.now())) {
            for key in due.iter() {
                if self
                    .groups
                    .state
                    .get(key)
                    .is_some_and(|mut entry| due.disarms(&mut entry, self.groups.options.layout.size + ALARM))
                {
                    self.groups.show(key, cx, output)?;
                }
            }
        }
        Ok(())
    }
}

impl<K: Transform, A: Accumulator> Operator for WindowAggregate<K, A> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (groups, windows) = (&mut self.groups, &mut self.windows);
        let (base, firing) = (groups.options.layout.size, groups.options.firing);
        let lateness = firing.late.map_or(0, |_| firing.lateness);
        for (kind, row, key) in self.keys.of(cx, input)? {
            let last_time = windows.calendar.last_time(cx, windows.end_of(key));
            let (is_open, expiry) = (last_time > cx.watermark(), last_time.saturating_add_unsigned(lateness));
            if expiry <= cx.watermark() {
                windows.late.drop(cx, last_time)?;
                continue;
            }
            let mut entry = groups.state.entry(key);
            if entry.is_new() && is_open {
                windows.open(key);
            }
            if entry.is_new() && lateness > 0 {
                self.expiries.set(expiry, key);
            }
            match (kind.adds(), entry.get::<i64>(base + ROWS)) {
                (true, rows) => {
                    groups.accumulator.accumulate(cx, row, &mut entry).map(|()| entry.set(base + ROWS, rows + 1))?
                }
                (false, 0) => continue,
                (false, rows) => {
                    groups.accumulator.retract(cx, row, &mut entry).map(|()| entry.set(base + ROWS, rows - 1))?
                }
            }
            match if is_open { firing.early } else { firing.late } {
                None => {}
                Some(0) => groups.show(key, cx, output)?,
                Some(_) if entry.get::<bool>(base + ALARM) => {}
                Some(delay) => self.firings.arm(cx.now().saturating_add_unsigned(delay), key, &mut entry, base + ALARM),
            }
        }
        self.fire_by_clock(cx, output)
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (firing, groups) = (self.groups.options.firing, &mut self.groups);
        self.windows.close(cx, |cx, key| {
            groups.show(key, cx, output)?;
            if firing.late.is_none() || firing.lateness == 0 {
                groups.state.remove(key);
            }
            Ok(())
        })?;
        while let Some(due) = self.expiries.pop(cx.watermark()) {
            due.iter().try_for_each(|key| groups.show(key, cx, output).map(|()| groups.state.remove(key)))?;
        }
        output.advance(cx.watermark())
    }

    fn signal(&mut self, _: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.fire_by_clock(cx, output)
    }

    fn hear(&mut self, _: News, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.fire_by_clock(cx, output)
    }

    fn waits_for_watermark(&self) -> bool {
        self.windows.timers.next().is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("groups", &mut self.groups.state, Contents::ACCUMULATOR);
        state.timers("firings", &mut self.firings);
        state.timers("expiries", &mut self.expiries);
        self.windows.visit_state(state);
    }
}

impl<A: Accumulator> Groups<A> {
    /// Brings the result of a key up to date downstream.
    fn show(&mut self, key: &[u8], cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (base, Some(mut entry)) = (self.options.layout.size, self.state.get(key)) else { return Ok(()) };
        let results = if self.options.firing.updates() { &mut self.result } else { &mut *output.batch };
        if entry.get::<i64>(base + ROWS) > 0 {
            self.accumulator.result(cx, RowKind::Insert, key, &mut entry, results)?;
        }
        match (entry.value(base + SHOWN), self.result.iter().next().map(|(_, row)| row)) {
            (shown, result) if shown == result => {}
            (shown, Some(result)) => {
                shown
                    .filter(|_| self.options.update_before)
                    .inspect(|shown| output.batch.push(RowKind::UpdateBefore, shown));
                output.batch.push(if shown.is_some() { RowKind::UpdateAfter } else { RowKind::Insert }, result);
                entry.set_value(base + SHOWN, result);
            }
            (shown, None) => {
                shown.inspect(|shown| output.batch.push(RowKind::Delete, shown));
                entry.clear(base + SHOWN, Collection::Value);
            }
        }
        self.result.clear();
        output.flush_if_full(cx)
    }
}
