//! `FOR SYSTEM_TIME AS OF` a processing time: each left row asks the right table for its key.

use super::temporal_join::emit_matches;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::keys::Keys;
use crate::operator::{Demand, JoinShape, Operator, Output, Side, Signal};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, KeyedState, Rows, StateLayout, Timers, Visitor};

/// Joins each left row with the right table as it is when that ends. It keeps no left row after that.
pub struct LookupJoin<L, R, C> {
    left_keys: Keys<L>,
    right_keys: Keys<R>,
    joiner: Joiner<C>,
    table: KeyedState,
    is_complete: bool,
    /// The left rows that came before the table was complete, each after its kind.
    early: Timers,
}

impl<L: Transform, R: Transform, C: Combine> LookupJoin<L, R, C> {
    /// A join without any row. The right input only inserts.
    pub fn new(left_key: L, right_key: R, combine: C, shape: JoinShape) -> Self {
        Self {
            left_keys: Keys::new(left_key),
            right_keys: Keys::new(right_key),
            joiner: Joiner { combine, shape },
            table: KeyedState::new(StateLayout::of(&[Collection::List])),
            is_complete: false,
            early: Timers::default(),
        }
    }
}

fn look_up<L: Transform, C: Combine>(
    keys: &mut Keys<L>,
    joiner: &Joiner<C>,
    table: &mut KeyedState,
    input: &Batch,
    cx: &mut Context,
    output: &mut Output<'_>,
) -> Result<()> {
    let keys = &*keys.compute(cx, input)?;
    table.prefetch(keys);
    input.iter().zip(keys.iter()).try_for_each(|((kind, row), (_, key))| {
        let entry = table.get(key).filter(|_| joiner.can_match(key));
        emit_matches(joiner, kind, row, entry.iter().flat_map(|entry| entry.members(0)).map(|(row, _)| row), cx, output)
    })
}

impl<L: Transform, R: Transform, C: Combine> Operator for LookupJoin<L, R, C> {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        match Side::BOTH[port] {
            Side::Right => self.right_keys.of(cx, input)?.for_each(|(_, row, key)| self.table.entry(key).push(0, row)),
            Side::Left if self.is_complete => {
                look_up(&mut self.left_keys, &self.joiner, &mut self.table, input, cx, output)?
            }
            Side::Left => input.iter().for_each(|(kind, row)| self.early.set_from(0, &[&[kind as u8], row])),
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if signal != Signal::End(Side::Right as usize) {
            return Ok(());
        }
        self.is_complete = true;
        let Self { left_keys, joiner, table, early, .. } = self;
        early.drain_in_batches(
            |held| (RowKind::ALL[usize::from(held[0])], &held[1..]),
            |batch| look_up(left_keys, joiner, table, batch, cx, output),
        )?;
        output.advance(cx.watermark())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if self.is_complete { output.advance(cx.watermark()) } else { Ok(()) }
    }

    fn demand(&self) -> Demand {
        if self.is_complete { Demand::Any } else { Demand::First(Side::Right as usize) }
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("table", &mut self.table, Contents::rows(&[(0, Rows::of(1))]));
        state.waiting_rows("early rows", &mut self.early, Rows::of(0).after(1));
        state.flag("is complete", &mut self.is_complete);
    }
}
