//! The options of the operators that follow a clock.

use flinkc_core::nfa::{self, Skip, Step};
use flinkc_core::operator::*;
use flinkc_core::row::{self, Repr};

use super::{plain_enums, structs};

plain_enums!(Calendar, FrameEdge, Repr, Skip, Step);

structs! {
    Closing { slots, calendar, late }
    Firing { early, late, lateness }
    FrameOptions { layout, start, end, time, late, ttl }
    Grid { step, size, offset, cumulates }
    IntervalOptions { times, reach, late }
    LatePolicy { clause, is_error }
    MatchOptions { program, time, variable_at, registers, layout }
    nfa::Program { steps, skip, within, first_wins, most_threads }
    row::Slot { index, offset, repr }
    WatermarkOptions { table, interval, idle_timeout, is_live, is_observed }
    WindowAggregateOptions { layout, closing, firing, update_before }
    WindowSlots { start, end, time }
}
