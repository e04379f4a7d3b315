//! The rows of each partition whose rank is in a range.
//!
//! A change moves the rows behind it by one rank. Its effects are always worked out with the changed row in the
//! partition: after adding it, or before removing it.

mod partition;

pub(in crate::operator) use self::partition::Partition;
use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::{Operator, Output, RankFunction};
use crate::row::{Batch, RowKind};
use crate::state::{KeyedState, Visitor};
use crate::value::Collation;

/// What the plan knows about a ranking.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RankOptions {
    /// The order.
    pub collation: Collation,
    /// Whether of two rows that tie the later comes first.
    pub latest_first: bool,
    /// How ties are ranked.
    pub function: RankFunction,
    /// The best rank that is emitted, from 1.
    pub first: u64,
    /// The worst.
    pub last: u64,
    /// Whether the rank follows each row.
    pub numbered: bool,
    /// Whether the input takes rows back. If not, a row that falls past the last rank is forgotten.
    pub updating: bool,
    /// Whether anything downstream needs `-U`.
    pub update_before: bool,
    /// For how many milliseconds after its last change a partition is kept, if not for ever.
    pub ttl: Option<u64>,
}

/// Keeps each partition in order, and emits the rows that enter, leave or move within the range.
pub struct TopN<P, O, C> {
    partitions: Keys<P>,
    order: Keys<O>,
    numbering: Numbering<C>,
    state: KeyedState,
    place: Vec<u8>,
}

/// Emits ranked rows. The kernel's right row is the rank.
pub(in crate::operator) struct Numbering<C> {
    pub number: C,
    pub options: RankOptions,
}

impl<P: Transform, O: Transform, C: Combine> TopN<P, O, C> {
    /// The operator without any row.
    pub fn new(partition: P, order: O, number: C, options: RankOptions) -> Self {
        Self {
            partitions: Keys::new(partition),
            order: Keys::new(order),
            state: KeyedState::expiring(Partition::layout(), options.ttl),
            numbering: Numbering { number, options },
            place: Vec::new(),
        }
    }
}

impl<P: Transform, O: Transform, C: Combine> Operator for TopN<P, O, C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (options, place) = (&self.numbering.options, &mut self.place);
        for ((kind, row, key), (.., keys)) in
            self.partitions.for_lookup(&mut self.state, cx, input)?.zip(self.order.of(cx, input)?)
        {
            let mut partition = Partition { entry: self.state.entry(key), options };
            place.clear();
            options.collation.write(place, keys);
            if kind.adds() {
                if let Some(rank) = partition.add(place, row) {
                    self.numbering.emit_effects(&partition, Change { adds: true, row, place, rank }, cx, output)?;
                    partition.trim(place);
                    partition.entry.renew();
                }
            } else if let Some(rank) = partition.find(place, row) {
                self.numbering.emit_effects(&partition, Change { adds: false, row, place, rank }, cx, output)?;
                partition.remove(place, row);
                partition.entry.renew();
            }
            if partition.is_empty() {
                self.state.remove(key);
            }
        }
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("partitions", &mut self.state, Partition::CONTENTS);
    }
}

#[derive(Clone, Copy)]
struct Change<'a> {
    adds: bool,
    row: &'a [u8],
    place: &'a [u8],
    rank: u64,
}

impl<C: Combine> Numbering<C> {
    #[inline]
    pub fn emit(&self, cx: &mut Context, kind: RowKind, row: &[u8], rank: u64, output: &mut Output<'_>) -> Result<()> {
        if self.options.numbered {
            let mut rank_row = [0; 9];
            rank_row[1..].copy_from_slice(&rank.to_le_bytes());
            self.number.combine(cx, kind, row, &rank_row, output.batch)?;
        } else {
            output.batch.push(kind, row);
        }
        output.flush_if_full(cx)
    }

    fn emit_effects(
        &self,
        partition: &Partition<'_>,
        change: Change<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        match &self.options {
            RankOptions { last, .. } if change.rank > *last => Ok(()),
            RankOptions { numbered: true, function: RankFunction::RowNumber, .. } => {
                self.update_each_rank(partition, change, cx, output)
            }
            _ => self.update_each_row(partition, change, cx, output),
        }
    }

    /// Replaces the holder of each rank, so that the rank stays a key of the result.
    fn update_each_rank(
        &self,
        partition: &Partition<'_>,
        change: Change<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let mut rows = partition.ranked_from(change.rank.max(self.options.first)).peekable();
        while let Some((rank, with)) = rows.next_if(|&(rank, _)| rank <= self.options.last) {
            match rows.peek() {
                None => self.emit(cx, RowKind::plain(change.adds), with, rank, output)?,
                Some(&(_, without)) if without == with => {}
                Some(&(_, without)) => {
                    let (before, after) = if change.adds { (without, with) } else { (with, without) };
                    self.update(cx, (before, rank), (after, rank), output)?;
                }
            }
        }
        Ok(())
    }

    /// Deletes the rows that leave the range, renumbers those that stay, and inserts those that enter.
    fn update_each_row(
        &self,
        partition: &Partition<'_>,
        change: Change<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let RankOptions { first, last, numbered, .. } = self.options;
        let moves_others = partition.moves_others(change.place);
        let moved = |from: u64, to: u64| {
            let from = from.max(change.rank + 1);
            let rows = (moves_others && from <= to).then(|| partition.ranked_from(from));
            rows.into_iter().flatten().take_while(move |&(rank, _)| rank <= to)
        };
        let in_range = |with_change: bool, cx: &mut Context, output: &mut Output<'_>| {
            let kind = RowKind::plain(with_change == change.adds);
            if with_change && change.rank >= first {
                self.emit(cx, kind, change.row, change.rank, output)?;
            }
            let (edge, shown) = if with_change { (first, first) } else { (last.saturating_add(1), last) };
            moved(edge, edge).try_for_each(|(_, row)| self.emit(cx, kind, row, shown, output))
        };
        in_range(!change.adds, cx, output)?;
        for (rank, row) in moved(first + 1, if numbered { last } else { 0 }) {
            let (before, after) = if change.adds { (rank - 1, rank) } else { (rank, rank - 1) };
            self.update(cx, (row, before), (row, after), output)?;
        }
        in_range(change.adds, cx, output)
    }

    #[inline]
    pub fn update(
        &self,
        cx: &mut Context,
        before: (&[u8], u64),
        after: (&[u8], u64),
        output: &mut Output<'_>,
    ) -> Result<()> {
        if self.options.update_before {
            self.emit(cx, RowKind::UpdateBefore, before.0, before.1, output)?;
        }
        self.emit(cx, RowKind::UpdateAfter, after.0, after.1, output)
    }
}
