//! The clauses of `FROM` that speak of time.

use std::sync::Arc;

use flinkc_core::nfa::{Pattern, Skip};
use flinkc_plan::Span;
use flinkc_plan::catalog::ProcessFunction;

use super::{Expr, Name, SortKey, TableRef};

/// `TUMBLE`, `HOP`, `CUMULATE` or `SESSION` as a table function.
#[derive(Clone, Debug)]
pub struct Windowing {
    pub function: WindowFunction,
    pub input: TableRef,
    pub partition: Vec<Expr>,
    pub time: Name,
    /// In the order of [`WindowFunction::intervals`].
    pub intervals: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowFunction {
    Tumble,
    Hop,
    Cumulate,
    Session,
}

impl WindowFunction {
    pub const ALL: [Self; 4] = [Self::Tumble, Self::Hop, Self::Cumulate, Self::Session];

    pub fn name(self) -> &'static str {
        ["TUMBLE", "HOP", "CUMULATE", "SESSION"][self as usize]
    }

    /// The names of its parameters after the table and the time. An `OFFSET` may be left out.
    pub fn intervals(self) -> &'static [&'static str] {
        match self {
            Self::Tumble => &["SIZE", "OFFSET"],
            Self::Hop => &["SLIDE", "SIZE", "OFFSET"],
            Self::Cumulate => &["STEP", "SIZE", "OFFSET"],
            Self::Session => &["GAP"],
        }
    }

    pub fn required_intervals(self) -> &'static [&'static str] {
        self.intervals().strip_suffix(&["OFFSET"]).unwrap_or(self.intervals())
    }
}

#[derive(Clone, Debug)]
pub struct MatchRecognize {
    pub input: TableRef,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub measures: Vec<(Expr, Name)>,
    pub skip: Skip,
    /// Its variables are positions in `variables`.
    pub pattern: Pattern,
    pub pattern_text: String,
    pub pattern_span: Span,
    pub variables: Vec<String>,
    pub within: Option<Expr>,
    pub definitions: Vec<(Name, Expr)>,
}

/// A call of a process function.
#[derive(Clone, Debug)]
pub struct Process {
    pub function: Arc<ProcessFunction>,
    /// Each with the columns of its key.
    pub inputs: Vec<(TableRef, Vec<Name>)>,
    /// The output that is read, if not the main one.
    pub output: Option<Name>,
}
