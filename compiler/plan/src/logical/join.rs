//! Joins.

pub use flinkc_core::operator::{JoinKind, Side};

use super::Column;
use crate::Expr;

/// Which pairs of a left and a right row match, and what comes of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Join {
    /// What becomes of the rows with and without a match.
    pub kind: JoinKind,
    /// Over a left row followed by a right row, neither of them padded.
    pub condition: Expr,
    /// The algorithm that the query asks for in batch mode.
    pub hint: Option<JoinHint>,
}

/// One of Flink's join hints, with the input that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in SQL")]
pub enum JoinHint {
    Broadcast(Side),
    ShuffleHash(Side),
    ShuffleMerge,
    NestLoop(Side),
}

impl Join {
    /// A join without a hint.
    pub fn new(kind: JoinKind, condition: Expr) -> Self {
        Self { kind, condition, hint: None }
    }

    /// The same join on another condition.
    #[must_use]
    pub fn with_condition(&self, condition: Expr) -> Self {
        Self { condition, ..*self }
    }
}

/// The columns of a join. Its rows come in no order of time, so it has no time attribute.
pub fn joined_columns(kind: JoinKind, left: &[Column], right: &[Column]) -> Vec<Column> {
    let right = if kind.pairs() { right } else { &[] };
    let sides = [(Side::Left, left), (Side::Right, right)];
    let columns = sides.into_iter().flat_map(|(side, columns)| {
        let is_padded = kind.keeps_unmatched(side.other());
        columns.iter().map(move |column| if is_padded { column.padded() } else { column.clone() })
    });
    columns.map(|column| Column { time: None, ..column }).collect()
}
