//! The relational operators that speak of time.

use std::sync::Arc;

use flinkc_core::nfa::Program;
pub use flinkc_core::operator::{Calendar, Grid};
use flinkc_core::{Field, Kind, value::Direction};

use super::{Column, Join, TimeAttribute};
use crate::Expr;
use crate::aggregate::AggregateCall;
use crate::catalog::ProcessFunction;

/// An operator that depends on the order of rows in time. Its times are columns, of at most milliseconds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Timed {
    /// Passes a table's rows on, with watermarks. It must see every row.
    Watermark(Watermark),
    /// Each row, followed by each of its windows.
    Windows(Windows),
    /// Joins each left row with the right input as it was at that row's time.
    Join(TemporalJoin),
    /// One row for each match of a pattern: its partition, then its measures.
    Match(Match),
    /// What a process function emits: the key, a `ROW` for each of its outputs, and any time.
    Process(Process),
}

/// A call of a process function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    /// The function.
    pub function: Arc<ProcessFunction>,
    /// The columns of each input, as the function sees them. The first are the key.
    pub inputs: Vec<Vec<Field>>,
    /// How many those are.
    pub key_width: usize,
    /// The position of each input's event time, or none.
    pub times: Vec<usize>,
    /// Every column of the inputs, so that none is pruned.
    pub reads: Vec<Expr>,
}

impl Process {
    /// The key of one input's rows.
    pub fn key(&self, port: usize) -> Vec<Expr> {
        let fields = self.inputs[port][..self.key_width].iter().enumerate();
        fields.map(|(index, field)| Expr::column(index, field.ty.clone())).collect()
    }
}

/// `WATERMARK FOR time AS watermark`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Watermark {
    /// The table's name.
    pub table: String,
    /// The event time.
    pub time: Expr,
    /// The watermark that a row gives.
    pub watermark: Expr,
}

/// A windowing table function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Windows {
    /// The time that places a row.
    pub time: Expr,
    /// Where the windows lie.
    pub shape: WindowShape,
}

/// Where windows lie.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WindowShape {
    /// `TUMBLE`, `HOP` or `CUMULATE`.
    Grid(Grid),
    /// `SESSION`, with its gap and its `PARTITION BY`.
    Session(i64, Vec<Expr>),
}

/// `FOR SYSTEM_TIME AS OF`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TemporalJoin {
    /// An inner or a left join.
    pub join: Join,
    /// The event time of each input, over the joined row. Without these it is a lookup at processing time.
    pub times: Option<[Expr; 2]>,
}

/// `MATCH_RECOGNIZE`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Match {
    /// The row that the pattern reads: an `INT` for the variable, the time, the keys of the partition, then the rest.
    pub row: Vec<Expr>,
    /// All else, which refers to that row and not to the input.
    pub pattern: Arc<RowPattern>,
}

/// A pattern with its conditions and measures.
///
/// Navigation such as `LAST(A.price, 1)` reads *registers*, which each attempt at a match updates as it takes a row.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RowPattern {
    /// As it was written.
    pub text: String,
    /// The automaton.
    pub program: Program,
    /// How many keys the partition has.
    pub partition_keys: usize,
    /// The columns that order rows of one time.
    pub order: Vec<(usize, Direction)>,
    /// The literal that each register starts as.
    pub registers: Vec<Expr>,
    /// Over the registers followed by the row: whether the row's variable takes it.
    pub takes: Expr,
    /// Over the same: each register after that.
    pub updates: Vec<Expr>,
    /// Aggregates over the rows of a match.
    pub calls: Vec<AggregateCall>,
    /// The result, over the registers, the keys of the partition, then the results of the calls.
    pub measures: Vec<Expr>,
}

impl RowPattern {
    /// The position of the variable in the row.
    pub const VARIABLE: usize = 0;
    /// The position of the time.
    pub const TIME: usize = 1;
    /// The position of the partition's first key.
    pub const PARTITION: usize = 2;
}

impl Windows {
    /// What the bounds of its windows mean.
    pub fn calendar(&self) -> Calendar {
        if matches!(self.time.ty.kind, Kind::TimestampLtz(_)) { Calendar::Local } else { Calendar::Plain }
    }

    /// The columns that it adds.
    pub fn columns(&self) -> [Column; 3] {
        let time = if self.calendar() == Calendar::Local { Kind::TimestampLtz(3) } else { Kind::Timestamp(3) };
        let [start, end] = ["window_start", "window_end"].map(|name| Column::new(name, Kind::Timestamp(3).not_null()));
        [start, end, Column { time: Some(TimeAttribute::Event), ..Column::new("window_time", time.not_null()) }]
    }
}

impl Timed {
    /// The same operator with other expressions.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        match self {
            Self::Watermark(Watermark { table, time, watermark }) => {
                Self::Watermark(Watermark { table: table.clone(), time: map(time), watermark: map(watermark) })
            }
            Self::Windows(Windows { time, shape }) => {
                let shape = match shape {
                    WindowShape::Grid(grid) => WindowShape::Grid(*grid),
                    WindowShape::Session(gap, partition) => {
                        WindowShape::Session(*gap, partition.iter().map(&mut map).collect())
                    }
                };
                Self::Windows(Windows { time: map(time), shape })
            }
            Self::Join(TemporalJoin { join, times }) => {
                let times = times.as_ref().map(|times| times.each_ref().map(&mut map));
                Self::Join(TemporalJoin { join: join.with_condition(map(&join.condition)), times })
            }
            Self::Process(process) => {
                Self::Process(Process { reads: process.reads.iter().map(map).collect(), ..process.clone() })
            }
            Self::Match(Match { row, pattern }) => {
                Self::Match(Match { row: row.iter().map(map).collect(), pattern: pattern.clone() })
            }
        }
    }
}
