//! The ways to rank rows.

/// How rows that tie are ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RankFunction {
    /// 1, 2, 3.
    RowNumber,
    /// 1, 1, 3.
    Rank,
    /// 1, 1, 2.
    DenseRank,
}

impl RankFunction {
    /// The name in SQL.
    pub fn name(self) -> &'static str {
        ["ROW_NUMBER", "RANK", "DENSE_RANK"][self as usize]
    }
}
