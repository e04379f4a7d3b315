//! `FOR SYSTEM_TIME AS OF` a processing time: each left row asks the right table for its key.

use super::temporal_join::emit_matches;
use crate::connector::{Found, Lookup};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::keys::Keys;
use crate::operator::{Demand, JoinShape, Operator, Output, Side, Signal};
use crate::row::Batch;
use crate::state::{Collection, KeyedState, StateLayout};

/// Joins each left row with the right table as it is when that ends. It keeps no left row after that.
pub struct LookupJoin<L, R, C> {
    left_keys: Keys<L>,
    right_keys: Keys<R>,
    joiner: Joiner<C>,
    table: Loaded,
    /// The left rows that came before the table was complete, or `None` once it is.
    early: Option<Batch>,
}

impl<L: Transform, R: Transform, C: Combine> LookupJoin<L, R, C> {
    /// A join without any row. The right input only inserts.
    pub fn new(left_key: L, right_key: R, combine: C, shape: JoinShape) -> Self {
        Self {
            left_keys: Keys::new(left_key),
            right_keys: Keys::new(right_key),
            joiner: Joiner { combine, shape },
            table: Loaded(KeyedState::new(StateLayout::of(&[Collection::List]))),
            early: Some(Batch::default()),
        }
    }

    fn look_up(&mut self, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let keys = &*self.left_keys.compute(cx, input)?;
        self.table.find(keys, &mut |position, partners| {
            let partners = partners.take_while(|_| self.joiner.can_match(keys.row(position)));
            emit_matches(&self.joiner, input.kind(position), input.row(position), partners, cx, output)
        })
    }
}

impl<L: Transform, R: Transform, C: Combine> Operator for LookupJoin<L, R, C> {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        match (Side::BOTH[port], &mut self.early) {
            (Side::Right, _) => {
                self.right_keys.of(cx, input)?.for_each(|(_, row, key)| self.table.0.entry(key).push(0, row))
            }
            (Side::Left, Some(early)) => early.append(input),
            (Side::Left, None) => self.look_up(input, cx, output)?,
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Some(early) = self.early.take_if(|_| signal == Signal::End(Side::Right as usize)) else { return Ok(()) };
        self.look_up(&early, cx, output)?;
        output.advance(cx.watermark())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if self.early.is_some() { Ok(()) } else { output.advance(cx.watermark()) }
    }

    fn demand(&self) -> Demand {
        if self.early.is_some() { Demand::First(Side::Right as usize) } else { Demand::Any }
    }
}

/// A table that can only be scanned, read into memory.
struct Loaded(KeyedState);

impl Lookup for Loaded {
    fn find(&mut self, keys: &Batch, found: &mut Found<'_>) -> Result<()> {
        self.0.prefetch(keys);
        keys.iter().enumerate().try_for_each(|(position, (_, key))| {
            found(position, &mut self.0.get(key).iter().flat_map(|entry| entry.members(0)).map(|(row, _)| row))
        })
    }
}
