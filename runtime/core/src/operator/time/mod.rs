//! The operators that follow a clock: they hold rows until the watermark passes, and then forget them.
//!
//! Times are milliseconds. Processing time is event time whose watermarks come from the wall clock, so no operator
//! here knows the difference. Each emits what a watermark releases before it passes that watermark on.

mod frame;
mod interval_join;
mod late;
mod lookup_join;
mod partitions;
mod pattern;
mod process;
mod remote_join;
mod sort;
mod temporal_join;
mod watermark;
mod window;

pub use frame::{FrameAggregate, FrameEdge, FrameOptions};
pub use interval_join::{IntervalJoin, IntervalOptions};
pub use late::LatePolicy;
pub use lookup_join::LookupJoin;
pub use pattern::{MatchOptions, MatchRecognize};
pub use process::{Clock, Logic, Process, ProcessCode, ProcessOptions, StateDeclaration, Turn};
pub use remote_join::RemoteJoin;
pub use sort::SortByTime;
pub use temporal_join::TemporalJoin;
pub use watermark::{AssignWatermarks, ReplaceWatermarks, WatermarkOptions};
pub use window::*;

use crate::bytes::{sortable, sortable_pair, time_in};
use crate::error::{Error, Result};
use crate::row::{self, Slot};

/// Within this distance of 1970, adding the size of a window to a time cannot overflow.
const FARTHEST_TIME: u64 = 1 << 60;

/// The time in a `TIMESTAMP(3)` column.
#[inline]
fn time_of(row: &[u8], column: Slot) -> Result<i64> {
    let time = row::get::<i64>(row, column.offset);
    match row::is_null(row, column.index) {
        false if time.unsigned_abs() <= FARTHEST_TIME => Ok(time),
        is_null => Err(no_time(is_null)),
    }
}

#[cold]
fn no_time(is_null: bool) -> Error {
    if !is_null {
        return Error::new("a row's time is millions of years away")
            .with_help("check the unit that it is computed from");
    }
    Error::new("a row's time is NULL, so it belongs to no window or sequence")
        .with_help("leave such rows out with WHERE ... IS NOT NULL, or give them a time with COALESCE")
}
