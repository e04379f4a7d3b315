//! Windows. A table function gives each row its windows as three columns, and the operators above it group, rank or
//! join by those columns and finish a window when the watermark reaches its end.

mod aggregate;
mod assign;
mod join;
mod session;
mod slices;
mod top_n;

pub use aggregate::{Firing, WindowAggregate, WindowAggregateOptions};
pub use assign::{AssignWindows, Grid};
pub use join::WindowJoin;
pub use session::{AssignSessions, SessionAggregate};
pub use slices::SliceAggregate;
pub use top_n::WindowTopN;

use super::late::{LatePolicy, LateRows};
use crate::context::Context;
use crate::error::Result;
use crate::row::{self, Scalar};
use crate::state::{Due, Timers, Visitor};
use crate::types::Timestamp;

/// Relates the bounds of windows to the times of rows and watermarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Calendar {
    /// They are the same.
    Plain,
    /// Times are instants, and bounds are local times in the job's zone.
    Local,
}

impl Calendar {
    #[inline]
    fn local(self, cx: &Context, time: i64) -> i64 {
        match self {
            Self::Plain => time,
            Self::Local => cx.environment().zone.to_local(Timestamp::from_millis(time)).millis(),
        }
    }

    /// The last time that is in a window with this end: its `window_time`, and the watermark that closes it.
    #[inline]
    fn last_time(self, cx: &Context, end: i64) -> i64 {
        match self {
            Self::Plain => end - 1,
            Self::Local => cx.environment().zone.last_instant_before(Timestamp::from_millis(end)).millis(),
        }
    }

    #[inline]
    fn is_closed(self, cx: &Context, end: i64) -> bool {
        self.last_time(cx, end) <= cx.watermark()
    }

    /// Takes what waits for the earliest end of a window, if that has closed.
    #[inline]
    fn pop_closed(self, cx: &Context, timers: &mut Timers) -> Option<Due> {
        timers.pop(timers.next().filter(|&end| self.is_closed(cx, end))?)
    }

    /// A packed row of `window_start`, `window_end` and `window_time`.
    #[inline]
    fn window_row(self, cx: &Context, start: i64, end: i64) -> [u8; 25] {
        let mut row = [0; 25];
        WindowSlots { start: 1, end: 9, time: Some(17) }.write(&mut row, start, end, self.last_time(cx, end));
        row
    }
}

/// Where a packed row has the columns of its window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowSlots {
    /// The offset of `window_start`.
    pub start: usize,
    /// The offset of `window_end`.
    pub end: usize,
    /// The offset of `window_time`.
    pub time: Option<usize>,
}

impl WindowSlots {
    #[inline(always)]
    fn write(self, row: &mut [u8], start: i64, end: i64, time: i64) {
        start.write(&mut row[self.start..]);
        end.write(&mut row[self.end..]);
        self.time.inspect(|&at| time.write(&mut row[at..]));
    }
}

/// How an operator whose keys hold their window knows when that is over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closing {
    /// Where a key has its window.
    pub slots: WindowSlots,
    /// What the window's end means.
    pub calendar: Calendar,
    /// What becomes of a row whose window is over.
    pub late: LatePolicy,
}

/// The keys of the windows that are open, by their ends.
struct OpenWindows {
    slots: WindowSlots,
    calendar: Calendar,
    late: LateRows,
    timers: Timers,
}

impl OpenWindows {
    fn new(Closing { slots, calendar, late }: Closing) -> Self {
        Self { slots, calendar, late: LateRows::new(late), timers: Timers::default() }
    }

    #[inline]
    fn end_of(&self, key: &[u8]) -> i64 {
        row::get(key, self.slots.end)
    }

    /// Whether a row with this key is in time. If not, it is counted as late.
    #[inline]
    fn admits(&mut self, cx: &Context, key: &[u8]) -> Result<bool> {
        let last_time = self.calendar.last_time(cx, self.end_of(key));
        if last_time > cx.watermark() { Ok(true) } else { self.late.drop(cx, last_time).map(|()| false) }
    }

    #[inline]
    fn open(&mut self, key: &[u8]) {
        self.timers.set(self.end_of(key), key);
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.timers("open windows", &mut self.timers);
        self.late.visit_state(state);
    }

    /// Calls `finish` with each key whose window has closed.
    fn close(&mut self, cx: &mut Context, mut finish: impl FnMut(&mut Context, &[u8]) -> Result<()>) -> Result<()> {
        while let Some(due) = self.calendar.pop_closed(cx, &mut self.timers) {
            due.iter().try_for_each(|key| finish(cx, key))?;
            self.timers.recycle(due);
        }
        self.late.conclude(cx);
        Ok(())
    }
}
