//! The operators that follow a clock.

pub use flinkc_core::operator::{Firing, FrameEdge};

use super::EquiJoin;
use crate::Expr;
use crate::aggregate::AggregateCall;
use crate::explain::{Clauses, length};
use crate::logical::{Calendar, Match, Process, Rank, SortKey, Watermark, WindowShape, Windows};

/// An operator that holds rows until the watermark passes, or that makes watermarks. A `time` is a column's position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum TimeOperator {
    /// Emits a table's watermarks, each when it has risen by `interval`. The flags are the runtime's.
    AssignWatermarks { watermark: Watermark, interval: u64, is_live: bool, is_observed: bool },
    /// Puts the wall clock in place of its input's watermarks, or else nothing until the input ends.
    ReplaceWatermarks { follows_clock: bool },
    /// A windowing table function by itself.
    Windows(Windows),
    /// Aggregates by `keys` that hold a window.
    WindowAggregate { keys: Vec<Expr>, calls: Vec<AggregateCall>, window: WindowKey, firing: Firing },
    /// The same in one with the table function, over that function's input. The window's keys are constants.
    FusedAggregate { keys: Vec<Expr>, calls: Vec<AggregateCall>, window: WindowKey, windows: Windows },
    /// Ranks partitions that hold a window.
    WindowTopN(Rank, WindowKey),
    /// Joins by keys that hold a window.
    WindowJoin(EquiJoin, WindowKey),
    /// Joins rows of which a partner is at most `reach` later than a row of that input.
    IntervalJoin { join: EquiJoin, times: [usize; 2], reach: [i64; 2] },
    /// Joins each left row with the version of its key at its time.
    TemporalJoin { join: EquiJoin, times: [usize; 2] },
    /// Joins each left row with the whole right input, which ends.
    LookupJoin(EquiJoin),
    /// Emits rows by `time` and then by `order`. It drops those at least `late_from` milliseconds behind the watermark,
    /// and other late ones go with the next watermark.
    SortByTime { time: usize, order: Vec<SortKey>, late_from: Option<i64> },
    /// Appends the results of `calls` over a frame of rows that come in order.
    Frame(Frame),
    /// Matches a pattern against rows that come in order, and are already its own `row`.
    Match(Match),
    /// Calls a process function.
    Process(Process),
}

/// Which of an operator's keys are its window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WindowKey {
    /// The position of `window_start`.
    pub start: usize,
    /// The position of `window_end`.
    pub end: usize,
    /// The position of `window_time`.
    pub time: Option<usize>,
    /// What the bounds mean.
    pub calendar: Calendar,
}

/// One frame of an `OVER` window.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// What the rows of a partition have in common.
    pub partition: Vec<Expr>,
    /// The column that they are in order of, unless that is just their arrival.
    pub time: Option<usize>,
    /// Where it starts, if not with the partition.
    pub start: Option<FrameEdge>,
    /// Where it ends.
    pub end: FrameEdge,
    /// What it computes.
    pub calls: Vec<AggregateCall>,
    /// Whether late rows reach it.
    pub drops_late: bool,
}

impl TimeOperator {
    /// The join that it computes.
    pub fn join(&self) -> Option<&EquiJoin> {
        match self {
            Self::WindowJoin(join, _) | Self::LookupJoin(join) => Some(join),
            Self::IntervalJoin { join, .. } | Self::TemporalJoin { join, .. } => Some(join),
            _ => None,
        }
    }

    pub(super) fn line(&self, clauses: &Clauses<'_>, joined: impl Fn(&EquiJoin) -> String) -> String {
        match self {
            Self::AssignWatermarks { watermark, .. } => clauses.watermark(watermark),
            Self::ReplaceWatermarks { follows_clock: true } => "Watermark by the wall clock".into(),
            Self::ReplaceWatermarks { follows_clock: false } => "Watermark at the end".into(),
            Self::Windows(windows) => format!("Windows {}", clauses.windows(windows)),
            Self::WindowAggregate { keys, calls, .. } => clauses.aggregate("WindowAggregate", keys, calls),
            Self::FusedAggregate { keys, calls, window, windows } => {
                let is_own = |position| ![Some(window.start), Some(window.end), window.time].contains(&Some(position));
                let own: Vec<Expr> =
                    (0..keys.len()).filter(|&position| is_own(position)).map(|at| keys[at].clone()).collect();
                let name = if let WindowShape::Grid(_) = windows.shape { "SliceAggregate" } else { "SessionAggregate" };
                format!("{} in {}", clauses.aggregate(name, &own, calls), clauses.windows(windows))
            }
            Self::WindowTopN(rank, _) => clauses.rank("WindowTopN", rank),
            Self::WindowJoin(join, _) => format!("WindowJoin {}", joined(join)),
            Self::IntervalJoin { join, reach: [later, earlier], .. } => {
                format!("IntervalJoin from {} to {} {}", length(earlier.saturating_neg()), length(*later), joined(join))
            }
            Self::TemporalJoin { join, times } => {
                format!("TemporalJoin as of [{}] {}", clauses.input[times[0]].name, joined(join))
            }
            Self::LookupJoin(join) => format!("LookupJoin {}", joined(join)),
            Self::SortByTime { time, order, .. } => {
                let rest = if order.is_empty() { String::new() } else { format!(" then [{}]", clauses.order(order)) };
                format!("SortByTime [{}]{rest}", clauses.input[*time].name)
            }
            Self::Frame(Frame { partition, start, end, calls, .. }) => {
                let edge = |edge: FrameEdge| match edge {
                    FrameEdge::Rows(rows) => format!("row {rows}"),
                    FrameEdge::Millis(millis) => length(millis),
                };
                format!(
                    "{} from {} to {}",
                    clauses.aggregate("Frame", partition, calls),
                    start.map_or("the start".into(), edge),
                    edge(*end)
                )
            }
            Self::Process(process) => clauses.process(process),
            Self::Match(found) => clauses.pattern(&found.pattern),
        }
    }

    /// What it holds, and whether the watermark bounds that.
    pub(super) fn holdings(&self) -> Option<(&'static str, bool)> {
        Some(match self {
            Self::AssignWatermarks { .. } | Self::ReplaceWatermarks { .. } => return None,
            Self::Windows(Windows { shape: WindowShape::Grid(_), .. }) => return None,
            Self::Windows(_) | Self::WindowJoin(..) => ("the rows of open windows", true),
            Self::WindowAggregate { .. } | Self::FusedAggregate { .. } => ("the groups of open windows", true),
            Self::WindowTopN(..) => ("the best rows of open windows", true),
            Self::IntervalJoin { .. } => ("the rows within the interval", true),
            Self::TemporalJoin { .. } => ("the current version of each key", false),
            Self::LookupJoin(_) => ("the right table", false),
            Self::SortByTime { .. } => ("the rows ahead of the watermark", true),
            Self::Frame(Frame { start: Some(FrameEdge::Millis(_)), .. }) => ("the rows within the range", true),
            Self::Frame(_) => ("a frame for each partition", false),
            Self::Process(_) => ("the state and the timers of each key", false),
            Self::Match(found) => ("the unfinished matches", found.pattern.program.within.is_some()),
        })
    }
}
