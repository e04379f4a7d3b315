//! Any join of two changelogs.

use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::{JoinKind, JoinShape, Operator, Output, Side};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, Entry, KeyedState, Rows, StateLayout, Visitor};

/// The slots of the left and the right rows in a key's entry.
const ROWS: [usize; 2] = [0, 4];

/// Keeps the rows of both inputs under their key, so that one lookup both stores a row and finds its partners.
pub struct StreamJoin<L, R, C> {
    left_keys: Keys<L>,
    right_keys: Keys<R>,
    state: KeyedState,
    matcher: Matcher<C>,
}

struct Matcher<C> {
    joiner: Joiner<C>,
    /// How each input's rows are kept. A tally is the number of a row's matches.
    collections: [Collection; 2],
}

/// One change of one input.
#[derive(Clone, Copy)]
struct Change<'a> {
    side: Side,
    kind: RowKind,
    row: &'a [u8],
}

impl<L: Transform, R: Transform, C: Combine> StreamJoin<L, R, C> {
    /// A join without any row. `updating` tells whether each input takes rows back, and `ttls` for how many
    /// milliseconds its rows are kept, if not for ever.
    pub fn new(
        left_key: L,
        right_key: R,
        combine: C,
        shape: JoinShape,
        updating: [bool; 2],
        ttls: [Option<u64>; 2],
    ) -> Self {
        let collections = Side::BOTH.map(|side| match side {
            // A partner that expires takes back no result, so only a tally tells whether a row was shown padded.
            _ if ttls != [None; 2] => Collection::DatedMultiset,
            // Without a condition, a row has a match exactly if its key has any partner.
            _ if shape.has_condition && shape.kind.tracks(side) => Collection::TalliedMultiset,
            Side::Right if !shape.kind.pairs() => Collection::Multiset,
            _ if updating[side as usize] => Collection::Multiset,
            _ => Collection::List,
        });
        Self {
            left_keys: Keys::new(left_key),
            right_keys: Keys::new(right_key),
            state: KeyedState::with_expiring_members(StateLayout::of(&collections), &ttls),
            matcher: Matcher { joiner: Joiner { combine, shape }, collections },
        }
    }
}

impl<L: Transform, R: Transform, C: Combine> Operator for StreamJoin<L, R, C> {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (side, state) = (Side::BOTH[port], &mut self.state);
        match side {
            Side::Left => self.matcher.apply_all(side, self.left_keys.for_lookup(state, cx, input)?, state, cx, output),
            Side::Right => {
                self.matcher.apply_all(side, self.right_keys.for_lookup(state, cx, input)?, state, cx, output)
            }
        }
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        let rows = [0, 1].map(|port| (ROWS[port], Rows::of(port)));
        state.keyed("rows", &mut self.state, Contents::rows(&rows));
    }
}

impl<C: Combine> Matcher<C> {
    #[inline(always)]
    fn apply_all<'a>(
        &self,
        side: Side,
        changes: impl Iterator<Item = (RowKind, &'a [u8], &'a [u8])>,
        state: &mut KeyedState,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        for (kind, row, key) in changes {
            // The halves of an update can have different partners, so an outer join emits neither as one.
            let is_outer = matches!(self.joiner.shape.kind, JoinKind::Left | JoinKind::Right | JoinKind::Full);
            let kind = if is_outer { RowKind::plain(kind.adds()) } else { kind };
            if !self.joiner.can_match(key) {
                self.joiner.emit_alone(cx, kind, side, row, false, output.batch)?;
                continue;
            }
            let mut entry = state.entry(key);
            self.apply(Change { side, kind, row }, &mut entry, cx, output)?;
            if ROWS.iter().all(|&at| entry.is_empty(at)) {
                state.remove(key);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn apply(
        &self,
        change: Change<'_>,
        entry: &mut Entry<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let Change { side, kind, row } = change;
        let (own, collection) = (ROWS[side as usize], self.collections[side as usize]);
        if !kind.adds() && entry.remove_from(own, collection, row).is_none() {
            return Ok(());
        }
        let matches = self.meet_partners(change, entry, cx, output)?;
        match collection {
            _ if !kind.adds() => {}
            Collection::TalliedMultiset => entry.tallied_add(own, row, matches),
            Collection::DatedMultiset => entry.dated_add(own, row, matches),
            Collection::Multiset => _ = entry.add(own, row),
            _ => entry.push(own, row),
        }
        self.joiner.emit_alone(cx, kind, side, row, matches > 0, output.batch)
    }

    /// Emits what a change does to the other input's rows, and counts its matches, at least up to 1.
    /// The changed row is not in `entry`.
    #[inline(always)]
    fn meet_partners(
        &self,
        change: Change<'_>,
        entry: &mut Entry<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<u64> {
        let (other, shape) = (change.side.other(), &self.joiner.shape);
        let (partners, mut matches) = (ROWS[other as usize], 0);
        if let collection @ (Collection::TalliedMultiset | Collection::DatedMultiset) = self.collections[other as usize]
        {
            entry.update_tallies(partners, collection, |partner, copies, tally| {
                if !self.joiner.matches(cx, change.side, change.row, partner)? {
                    return Ok(());
                }
                let others = if change.kind.adds() { *tally } else { tally.saturating_sub(1) };
                *tally = others + u64::from(change.kind.adds());
                matches += copies;
                self.emit(change, partner, copies, others == 0, cx, output)
            })?;
            return Ok(matches);
        }
        let is_only_match = shape.kind.tracks(other) && entry.is_empty(ROWS[change.side as usize]);
        if !(shape.kind.pairs() || shape.has_condition || is_only_match) {
            return Ok(u64::from(!entry.is_empty(partners)));
        }
        entry.visit_members(partners, |partner, copies| {
            if !self.joiner.matches(cx, change.side, change.row, partner)? {
                return Ok(());
            }
            matches += copies;
            self.emit(change, partner, copies, is_only_match, cx, output)
        })?;
        Ok(matches)
    }

    /// Emits what comes of one match. `is_only_match` tells that the partner has no other.
    #[inline]
    fn emit(
        &self,
        change: Change<'_>,
        partner: &[u8],
        copies: u64,
        is_only_match: bool,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let (Change { side, kind, row }, pairs) = (change, self.joiner.shape.kind.pairs());
        for _ in 0..if pairs || is_only_match { copies } else { 0 } {
            if is_only_match {
                self.joiner.emit_alone(cx, RowKind::Delete, side.other(), partner, !kind.adds(), output.batch)?;
            }
            if pairs {
                self.joiner.emit_pair(cx, kind, side, row, partner, output.batch)?;
            }
            if is_only_match {
                self.joiner.emit_alone(cx, RowKind::Insert, side.other(), partner, kind.adds(), output.batch)?;
            }
            output.flush_if_full(cx)?;
        }
        Ok(())
    }
}
