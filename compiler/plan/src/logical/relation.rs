//! The relational operators.

use std::sync::Arc;

use flinkc_connectors::{SourceTraits, Table};
use flinkc_core::{Batch, DataType, Given, Kind};

use super::{Column, Join, Over, Rank, Sort, Timed};
use crate::Expr;
use crate::aggregate::AggregateCall;
use crate::tuning::Statistics;

/// A table that a job reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// Its stored columns and options.
    pub table: Table,
    /// What reading it gives.
    pub traits: SourceTraits,
    /// Whether the host program feeds it, because it has no connector.
    pub is_host: bool,
    /// Its rows, if the host program has handed them over whole.
    pub rows: Option<Given<[Batch]>>,
    /// Whether a lookup join asks it for keys, so that its scan has no rows.
    pub is_looked_up: bool,
    /// What the script says of its data.
    pub statistics: Statistics,
}

/// A relational operator.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// Reads the columns at these positions of a table.
    Scan(Arc<Source>, Vec<usize>),
    /// Rows of expressions that read no input.
    Values(Vec<Vec<Expr>>),
    /// Keeps the rows for which a condition is true.
    Filter(Expr),
    /// Computes new columns.
    Project(Vec<Expr>),
    /// For each row, a row from each of several projections, as `GROUPING SETS` need.
    Expand(Vec<Vec<Expr>>),
    /// Each row, followed by each element of a collection.
    Unnest(Unnest),
    /// One row for each group: its keys, then the results of the calls. Without keys there is always one group.
    Aggregate {
        /// What the rows of a group have in common.
        keys: Vec<Expr>,
        /// What is computed for each group.
        calls: Vec<AggregateCall>,
    },
    /// Pairs the rows of two inputs.
    Join(Join),
    /// A join whose right input reads the left row, through each [`crate::Op::Outer`] with this number.
    /// The optimizer turns it into plain joins before anything else.
    Correlate(usize, Join),
    /// The rows of all inputs, whose columns are stored alike.
    Union,
    /// `ORDER BY`, `OFFSET` and `LIMIT`.
    Sort(Sort),
    /// Each row, followed by the results of functions over its window.
    Over(Over),
    /// The rows whose rank in their partition is in a range.
    Rank(Rank),
    /// Watermarks, windows, temporal joins, patterns and process functions.
    Timed(Timed),
}

/// Spreads an `ARRAY`, `MULTISET` or `MAP` over rows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unnest {
    /// The collection.
    pub collection: Expr,
    /// Whether a last column numbers the elements from 1.
    pub numbered: bool,
    /// Whether a row without elements is kept, padded with NULL.
    pub is_outer: bool,
    /// Whether an update comes out as deletes and inserts, as that of a table aggregate does.
    pub is_plain: bool,
}

impl Unnest {
    /// The columns that it adds: the element or a map's key and value, then any number.
    pub fn columns(&self) -> Vec<Column> {
        let number = Kind::Int.not_null();
        let parts = self.collection.ty.kind.children().into_iter().chain(self.numbered.then_some(&number));
        let column = |(index, ty): (usize, &DataType)| {
            Column::new(format!("EXPR${index}"), ty.with_nullable(ty.nullable || self.is_outer))
        };
        parts.enumerate().map(column).collect()
    }

    /// The same operator with another expression.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        Self { collection: map(&self.collection), ..*self }
    }
}

impl Relation {
    /// Each of its expressions.
    pub fn expressions(&self) -> Vec<Expr> {
        let mut all = Vec::new();
        _ = self.map_expressions(|expr| all.push_mut(expr.clone()).clone());
        all
    }

    /// The same operator with other expressions.
    #[must_use]
    pub fn map_expressions(&self, mut map: impl FnMut(&Expr) -> Expr) -> Self {
        let mut rows = |rows: &[Vec<Expr>]| rows.iter().map(|row| row.iter().map(&mut map).collect()).collect();
        match self {
            Self::Scan(..) | Self::Union => self.clone(),
            Self::Values(values) => Self::Values(rows(values)),
            Self::Expand(projections) => Self::Expand(rows(projections)),
            Self::Filter(condition) => Self::Filter(map(condition)),
            Self::Project(exprs) => Self::Project(exprs.iter().map(map).collect()),
            Self::Unnest(unnest) => Self::Unnest(unnest.map_expressions(map)),
            Self::Aggregate { keys, calls } => Self::Aggregate {
                keys: keys.iter().map(&mut map).collect(),
                calls: calls.iter().map(|call| call.map_expressions(&mut map)).collect(),
            },
            Self::Join(join) => Self::Join(join.with_condition(map(&join.condition))),
            Self::Correlate(id, join) => Self::Correlate(*id, join.with_condition(map(&join.condition))),
            Self::Sort(sort) => Self::Sort(sort.map_expressions(map)),
            Self::Over(over) => Self::Over(over.map_expressions(map)),
            Self::Timed(timed) => Self::Timed(timed.map_expressions(map)),
            Self::Rank(rank) => Self::Rank(rank.map_expressions(map)),
        }
    }
}
