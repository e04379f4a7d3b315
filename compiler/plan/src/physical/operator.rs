//! The ways to compute a relation.

use std::sync::Arc;

pub use flinkc_core::operator::Hold;

use super::TimeOperator;
use crate::Expr;
use crate::aggregate::AggregateCall;
use crate::job::Target;
use crate::logical::{JoinKind, Over, Rank, Side, SortKey, Source, Unnest};

/// A way to compute a relation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Operator {
    /// Reads `columns` of the records that pass `filter`, a condition over all of the table's columns.
    Scan { source: Arc<Source>, columns: Vec<usize>, filter: Option<Expr> },
    /// Rows of literals.
    Values(Vec<Vec<Expr>>),
    /// For each row that passes `filter`, a row from each of the `projections`.
    Calc { filter: Expr, projections: Vec<Vec<Expr>> },
    /// Selects from each row followed by each of its elements.
    Unnest(Unnest, Selection),
    /// Passes on the rows of all inputs.
    Union,
    /// Passes on `count` rows after the first `offset`, of an input that only inserts.
    Limit { offset: u64, count: Option<u64> },
    /// Hands rows to their target.
    Sink(Target),

    // Streaming operators take any changes, and keep their result up to date.
    /// Keeps an accumulator for each key, and emits each change of its result.
    GroupAggregate { keys: Vec<Expr>, calls: Vec<AggregateCall> },
    /// Keeps both inputs by their keys. Without keys, all rows share one.
    StreamJoin(EquiJoin),
    /// Keeps the rows of each partition in order.
    TopN(Rank),
    /// Keeps the rows of each partition, and computes its functions again when it changes.
    StreamOver(Over),

    /// Follows a clock.
    Time(TimeOperator),

    // The inference of changelog modes adds these.
    /// Turns upserts by these columns into changes that name the rows they take back.
    Normalize(Vec<usize>),
    /// Turns changes into upserts by these columns, which need not be a key of its input.
    MaterializeUpserts(Vec<usize>),
    /// Holds changes back, and emits only what they add up to.
    Coalesce(Hold),

    // Batch operators take only inserts from inputs that end, emit only inserts, and spill to disk.
    /// Emits its input in `order`, or only the first `limit` rows of that.
    Sort { order: Vec<SortKey>, latest_first: bool, limit: Option<u64> },
    /// Emits each group once. If `is_partial` it never spills, and may emit a group in several parts.
    HashAggregate { keys: Vec<Expr>, calls: Vec<AggregateCall>, is_partial: bool },
    /// Emits each group of an input that is sorted by `keys`.
    SortAggregate { keys: Vec<Expr>, calls: Vec<AggregateCall> },
    /// Looks the rows of one input up in a table of the other, `build`. With `broadcast`, each worker has all of that.
    HashJoin { join: EquiJoin, build: Side, broadcast: bool },
    /// Joins inputs that are each sorted by their keys, ascending with NULL first.
    MergeJoin(EquiJoin),
    /// Tests each row of one input against all of the other, `build`. The join has no keys.
    NestedLoopJoin { join: EquiJoin, build: Side },
    /// Computes functions over an input that is sorted by the window's partition, and then by its order.
    Over(Over),
}

impl Operator {
    /// The join that it computes.
    pub fn join(&self) -> Option<&EquiJoin> {
        match self {
            Self::StreamJoin(join) | Self::MergeJoin(join) => Some(join),
            Self::HashJoin { join, .. } | Self::NestedLoopJoin { join, .. } => Some(join),
            Self::Time(operator) => operator.join(),
            _ => None,
        }
    }

    /// Whether it waits for the end of an input, and cannot take a row back.
    pub fn is_batch(&self) -> bool {
        use Operator::*;
        matches!(
            self,
            Sort { .. }
                | HashAggregate { .. }
                | SortAggregate { .. }
                | HashJoin { .. }
                | MergeJoin(_)
                | NestedLoopJoin { .. }
                | Over(_)
        )
    }
}

/// A filter and a projection that are fused into the operator below them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    /// The condition for a row to be emitted.
    pub filter: Expr,
    /// What is emitted.
    pub projection: Vec<Expr>,
}

/// A join whose equalities are set apart from the rest of its condition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EquiJoin {
    /// What becomes of the rows with and without a match.
    pub kind: JoinKind,
    /// What the rows of a pair agree in.
    pub keys: Vec<JoinKey>,
    /// What else a pair must meet to match. An inner join has that in its selection's filter instead.
    pub condition: Expr,
    /// Over the joined row, padding included.
    pub selection: Selection,
}

/// An equality between the inputs of a join.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JoinKey {
    /// An expression over the left input and one over the right, which are stored alike.
    pub sides: [Expr; 2],
    /// Whether NULL matches NULL.
    pub null_matches: bool,
}

impl EquiJoin {
    /// The key of one input's rows.
    pub fn key_of(&self, side: Side) -> Vec<Expr> {
        self.keys.iter().map(|key| key.sides[side as usize].clone()).collect()
    }
}
