//! What all join algorithms share: which rows come of a match, and of none.

use std::fmt;

use crate::context::Context;
use crate::error::Result;
use crate::kernel::Combine;
use crate::row::{self, Batch, RowKind};

/// An input of a join.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Port 0.
    Left,
    /// Port 1.
    Right,
}

impl Side {
    /// Both, by port.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The other input.
    #[inline]
    #[must_use]
    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// What a join emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinKind {
    /// The pairs that match.
    Inner,
    /// Those, and each left row without a match, padded with NULL.
    Left,
    /// Those, and each right row without a match.
    Right,
    /// Those, and each row without a match.
    Full,
    /// Each left row that has a match.
    Semi,
    /// Each left row that has none.
    Anti,
}

impl JoinKind {
    /// Whether it emits pairs, and so has the columns of both inputs.
    #[inline]
    pub fn pairs(self) -> bool {
        !matches!(self, Self::Semi | Self::Anti)
    }

    /// Whether it emits the rows of this input that have no match.
    #[inline]
    pub fn keeps_unmatched(self, side: Side) -> bool {
        matches!((self, side), (Self::Left | Self::Anti, Side::Left) | (Self::Right, Side::Right) | (Self::Full, _))
    }

    /// Whether it emits a row of this input by itself, given whether that has a match.
    #[inline]
    pub fn emits_alone(self, side: Side, has_match: bool) -> bool {
        if has_match { (self, side) == (Self::Semi, Side::Left) } else { self.keeps_unmatched(side) }
    }

    /// Whether it matters if a row of this input has any match.
    #[inline]
    pub fn tracks(self, side: Side) -> bool {
        self.emits_alone(side, true) || self.emits_alone(side, false)
    }
}

/// What the plan knows about a join, whatever its algorithm.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinShape {
    /// What it emits.
    pub kind: JoinKind,
    /// The fields of the key in which NULL can occur, and matches nothing.
    pub nullable_keys: Vec<usize>,
    /// Whether equal keys are not enough for a match.
    pub has_condition: bool,
    /// The row of each input in which every field is NULL.
    pub padding: [Vec<u8>; 2],
}

/// A join's kernel with its shape. Its methods take a row of `side` before its partner.
pub(super) struct Joiner<C> {
    pub combine: C,
    pub shape: JoinShape,
}

impl<C: Combine> Joiner<C> {
    #[inline]
    pub fn can_match(&self, key: &[u8]) -> bool {
        self.shape.nullable_keys.iter().all(|&field| !row::is_null(key, field))
    }

    /// Whether two rows with equal keys match.
    #[inline]
    pub fn matches(&self, cx: &Context, side: Side, row: &[u8], partner: &[u8]) -> Result<bool> {
        let (left, right) = if side == Side::Left { (row, partner) } else { (partner, row) };
        if self.shape.has_condition { self.combine.matches(cx, left, right) } else { Ok(true) }
    }

    #[inline]
    pub fn emit_pair(
        &self,
        cx: &Context,
        kind: RowKind,
        side: Side,
        row: &[u8],
        partner: &[u8],
        output: &mut Batch,
    ) -> Result<()> {
        let (left, right) = if side == Side::Left { (row, partner) } else { (partner, row) };
        self.combine.combine(cx, kind, left, right, output)
    }

    /// Emits a row by itself, if the join does that for one that has a match, or has none.
    #[inline]
    pub fn emit_alone(
        &self,
        cx: &Context,
        kind: RowKind,
        side: Side,
        row: &[u8],
        has_match: bool,
        output: &mut Batch,
    ) -> Result<()> {
        if !self.shape.kind.emits_alone(side, has_match) {
            return Ok(());
        }
        self.emit_pair(cx, kind, side, row, &self.shape.padding[side.other() as usize], output)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["left", "right"][*self as usize])
    }
}

impl fmt::Display for JoinKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["inner", "left", "right", "full", "semi", "anti"][*self as usize])
    }
}
