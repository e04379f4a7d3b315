//! What a script tells the optimizer. None of it changes an answer, or which queries compile.

use std::collections::BTreeMap;

/// The options of `SET` that steer the optimizer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptimizerSettings {
    /// Whether to leave out the optional rules and the search, so that tests can compare answers with and without.
    pub is_off: bool,
    /// `table.optimizer.join-reorder-enabled`.
    pub reorders_joins: bool,
    /// `table.optimizer.agg-phase-strategy`, or `None` to leave it to the cost.
    pub two_phases: Option<bool>,
    /// `table.optimizer.distinct-agg.split.enabled`.
    pub splits_distinct: bool,
    /// `table.optimizer.join.broadcast-threshold`.
    pub broadcast_bytes: u64,
    /// `table.exec.disabled-operators`. One of them is still used where nothing else will do.
    pub disabled: Vec<Algorithm>,
}

impl Default for OptimizerSettings {
    fn default() -> Self {
        Self {
            is_off: false,
            reorders_joins: true,
            two_phases: None,
            splits_distinct: false,
            broadcast_bytes: 1 << 20,
            disabled: Vec::new(),
        }
    }
}

/// When planning looks at the files that a job will read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    /// The plan depends on the script alone, as it must if it runs elsewhere or later.
    #[default]
    Never,
    /// When the plan has a choice to make.
    ToChoose,
    /// Also just for the estimates that are shown.
    Always,
}

/// A way to join or aggregate in batch mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in Flink")]
pub enum Algorithm {
    BroadcastHashJoin,
    ShuffleHashJoin,
    SortMergeJoin,
    NestedLoopJoin,
    HashAgg,
    SortAgg,
}

/// What a script says of a table's data. Columns go by their positions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Statistics {
    /// `statistics.row-count`.
    pub rows: Option<u64>,
    /// `statistics.<column>.distinct-count`.
    pub distinct: BTreeMap<usize, u64>,
    /// `statistics.<column>.null-count`.
    pub nulls: BTreeMap<usize, u64>,
    /// Whether `ANALYZE TABLE` has asked for all of the data to be measured.
    pub is_analyzed: bool,
}
