//! `TUMBLE`, `HOP` and `CUMULATE` as table functions.

use std::ops::Range;

use super::Calendar;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Combine;
use crate::operator::time::time_of;
use crate::operator::{Operator, Output};
use crate::row::{Batch, Slot};
use crate::state::Visitor;

/// Windows that are fixed in advance, one of which ends at every step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    /// The distance between two ends.
    pub step: i64,
    /// The length of the longest window. `TUMBLE` has the length of its step.
    pub size: i64,
    /// A window starts this long after 1970 began.
    pub offset: i64,
    /// Whether all windows within `size` share their start.
    pub cumulates: bool,
}

impl Grid {
    /// The start and end of each window that holds a time, earliest end first.
    #[inline]
    pub fn windows(self, time: i64) -> impl Iterator<Item = (i64, i64)> {
        let ends = std::iter::successors(Some(self.slice(time).end), move |end| Some(end + self.step));
        ends.map(move |end| (self.start(end), end)).take_while(move |&(start, _)| start <= time)
    }

    /// The step that holds a time. The first window that can hold it ends with that.
    #[inline]
    pub fn slice(self, time: i64) -> Range<i64> {
        let lag = if self.cumulates { 0 } else { self.size };
        let start = time - (time - self.offset - lag).rem_euclid(self.step);
        start..start + self.step
    }

    /// The start of the window with this end.
    #[inline]
    pub fn start(self, end: i64) -> i64 {
        if self.cumulates { end - 1 - (end - 1 - self.offset).rem_euclid(self.size) } else { end - self.size }
    }
}

/// Emits each row once for each of its windows. It drops nothing.
pub struct AssignWindows<C> {
    combine: C,
    time: Slot,
    grid: Grid,
    calendar: Calendar,
}

impl<C: Combine> AssignWindows<C> {
    /// The right row of `combine` is the window.
    pub fn new(combine: C, time: Slot, grid: Grid, calendar: Calendar) -> Self {
        Self { combine, time, grid, calendar }
    }
}

impl<C: Combine> Operator for AssignWindows<C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        for (kind, row) in input.iter() {
            for (start, end) in self.grid.windows(self.calendar.local(cx, time_of(row, self.time)?)) {
                self.combine.combine(cx, kind, row, &self.calendar.window_row(cx, start, end), output.batch)?;
                output.flush_if_full(cx)?;
            }
        }
        Ok(())
    }

    fn visit_state(&mut self, _: &mut Visitor<'_>) {}
}
