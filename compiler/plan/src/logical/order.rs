//! The operators that put rows in order: sorts, ranks and `OVER` windows.

pub use flinkc_core::operator::RankFunction;
pub use flinkc_core::value::Direction;
use flinkc_core::{DataType, Kind};

use crate::Expr;
use crate::aggregate::AggregateCall;

/// One key of an `ORDER BY`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    /// What is compared.
    pub expr: Expr,
    /// Which values come first.
    pub direction: Direction,
}

/// `ORDER BY`, `OFFSET` and `LIMIT`, any of which may be absent. Equal rows stay in order of arrival.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    /// The order.
    pub order: Vec<SortKey>,
    /// How many rows are skipped.
    pub offset: u64,
    /// How many rows are kept after those.
    pub limit: Option<u64>,
}

/// `PARTITION BY` and `ORDER BY`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Window {
    /// What the rows of a partition have in common.
    pub partition: Vec<Expr>,
    /// Their order. Processing time is no key here: it is the order of arrival, which settles ties.
    pub order: Vec<SortKey>,
    /// Whether of two rows that tie the later comes first, as under a descending time attribute.
    pub latest_first: bool,
}

/// Keeps the rows of each partition whose rank is from `first` to `last`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rank {
    /// What is ranked.
    pub window: Window,
    /// How ties are ranked.
    pub function: RankFunction,
    /// The best rank that is kept, from 1.
    pub first: u64,
    /// The worst rank that is kept, or `u64::MAX` for no limit.
    pub last: u64,
    /// Whether the rank follows each row, as a `BIGINT NOT NULL`.
    pub numbered: bool,
}

/// Functions that share a window.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Over {
    /// The window.
    pub window: Window,
    /// One for each new column.
    pub calls: Vec<OverCall>,
}

/// A function over the partition of the current row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum OverCall {
    /// `ROW_NUMBER`, `RANK` or `DENSE_RANK`.
    Rank(RankFunction),
    /// `PERCENT_RANK`.
    PercentRank,
    /// `CUME_DIST`.
    CumeDist,
    /// `NTILE` of so many buckets.
    Ntile(u64),
    /// `LEAD`, or with a negative `offset` `LAG`: `value` of the row so many rows on, or else `default`.
    /// `offset` is a `BIGINT` and `default` has the type of `value`. Both are of the current row.
    Shift { value: Expr, offset: Expr, default: Expr },
    /// An aggregate of the rows from `start` to `end`.
    Aggregate { call: AggregateCall, start: Bound, end: Bound },
}

/// Either end of a frame, which includes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// That end of the partition.
    Unbounded,
    /// So many rows after the current one, or if negative before it.
    Rows(i64),
    /// That end of the rows that tie with the current one.
    Peers,
    /// Where the only sort key has this value, which is computed from the current row and has the key's type.
    Value(Expr),
}

fn map_order(order: &[SortKey], mut map: impl FnMut(&Expr) -> Expr) -> Vec<SortKey> {
    order.iter().map(|key| SortKey { expr: map(&key.expr), direction: key.direction }).collect()
}

impl Sort {
    /// The same operator with other expressions.
    #[must_use]
    pub fn map_expressions(&self, map: impl FnMut(&Expr) -> Expr) -> Self {
        Self { order: map_order(&self.order, map), ..*self }
    }
}

impl Window {
    /// The same window with other expressions.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        Self { partition: self.partition.iter().map(&mut map).collect(), order: map_order(&self.order, map), ..*self }
    }
}

impl Rank {
    /// The same operator with other expressions.
    #[must_use]
    pub fn map_expressions(&self, map: impl FnMut(&Expr) -> Expr) -> Self {
        Self { window: self.window.map_expressions(map), ..*self }
    }
}

impl Over {
    /// The same operator with other expressions.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        let window = self.window.map_expressions(&mut map);
        Self { window, calls: self.calls.iter().map(|call| call.map_expressions(&mut map)).collect() }
    }
}

impl OverCall {
    /// The type of its result.
    pub fn ty(&self) -> DataType {
        match self {
            Self::Rank(_) | Self::Ntile(_) => Kind::BigInt.not_null(),
            Self::PercentRank | Self::CumeDist => Kind::Double.not_null(),
            Self::Shift { value, offset, default } => {
                value.ty.with_nullable([value, offset, default].iter().any(|expr| expr.ty.nullable))
            }
            Self::Aggregate { call, .. } => call.ty.clone(),
        }
    }

    /// The same call with other expressions.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        match self {
            Self::Rank(_) | Self::PercentRank | Self::CumeDist | Self::Ntile(_) => self.clone(),
            Self::Shift { value, offset, default } => {
                Self::Shift { value: map(value), offset: map(offset), default: map(default) }
            }
            Self::Aggregate { call, start, end } => {
                let [start, end] = [start, end].map(|bound| {
                    if let Bound::Value(value) = bound { Bound::Value(map(value)) } else { bound.clone() }
                });
                Self::Aggregate { call: call.map_expressions(map), start, end }
            }
        }
    }
}
