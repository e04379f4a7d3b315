//! What the joins do with rows that have equal keys.

use crate::context::Context;
use crate::error::Result;
use crate::kernel::Combine;
use crate::operator::joiner::Joiner;
use crate::operator::{Output, Side};
use crate::row::RowKind;

/// A join's kernel, with where its rows go.
pub(super) struct Pairs<'a, 'o> {
    pub joiner: &'a Joiner<Box<dyn Combine>>,
    pub cx: &'a mut Context,
    pub output: &'a mut Output<'o>,
}

impl Pairs<'_, '_> {
    /// Tests two rows with equal keys, and emits them if they match and the join emits pairs.
    #[inline]
    fn meet(&mut self, side: Side, row: &[u8], partner: &[u8]) -> Result<bool> {
        // No end of pairs may go by without filling a batch.
        self.cx.reset();
        let matches = self.joiner.matches(self.cx, side, row, partner)?;
        if matches && self.joiner.shape.kind.pairs() {
            self.joiner.emit_pair(self.cx, RowKind::Insert, side, row, partner, self.output.batch)?;
            self.output.flush_if_full(self.cx)?;
        }
        Ok(matches)
    }

    /// Is done with a row that has met all of its partners.
    #[inline]
    pub fn settle(&mut self, side: Side, row: &[u8], has_match: bool) -> Result<()> {
        if !self.joiner.shape.kind.emits_alone(side, has_match) {
            return Ok(());
        }
        self.cx.reset();
        self.joiner.emit_alone(self.cx, RowKind::Insert, side, row, has_match, self.output.batch)?;
        self.output.flush_if_full(self.cx)
    }

    /// Lets a row of `side` meet its candidates, and tells whether any matches. If the join cares which of
    /// them have a match, that is noted in `matched` under their numbers.
    #[inline]
    pub fn meet_all(
        &mut self,
        side: Side,
        row: &[u8],
        candidates: &mut impl Candidates,
        matched: &mut [bool],
    ) -> Result<bool> {
        let shape = &self.joiner.shape;
        let (is_filter, marks) = (!shape.kind.pairs(), shape.kind.tracks(side.other()));
        let mut has_match = false;
        while let Some((number, partner)) = candidates.next()? {
            if is_filter && marks && matched[number] {
                // Without a condition, whatever matched one of them has matched them all.
                if shape.has_condition { continue } else { break }
            }
            if self.meet(side, row, partner)? {
                has_match = true;
                if marks {
                    matched[number] = true;
                } else if is_filter {
                    break;
                }
            }
        }
        Ok(has_match)
    }
}

/// The rows of one input that have some key.
pub trait Candidates {
    /// The next row with its number.
    fn next(&mut self) -> Result<Option<(usize, &[u8])>>;
}
