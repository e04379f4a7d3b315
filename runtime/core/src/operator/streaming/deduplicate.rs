//! The first row of each partition, of an input that only inserts.

use super::top_n::Numbering;
use super::{Keys, RankOptions};
use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::{Operator, Output};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, KeyedState, Rows, StateLayout, Visitor};

/// The leading row, after its sort key.
const LEADER: usize = 0;

/// [`super::TopN`] for `ROW_NUMBER() = 1`, with one row of state for each partition.
pub struct Deduplicate<P, O, C> {
    partitions: Keys<P>,
    order: Keys<O>,
    numbering: Numbering<C>,
    state: KeyedState,
    sort_key: Vec<u8>,
}

impl<P: Transform, O: Transform, C: Combine> Deduplicate<P, O, C> {
    /// The operator without any row.
    pub fn new(partition: P, order: O, number: C, options: RankOptions) -> Self {
        Self {
            partitions: Keys::new(partition),
            order: Keys::new(order),
            state: KeyedState::expiring(StateLayout::of(&[Collection::Value]), options.ttl),
            numbering: Numbering { number, options },
            sort_key: Vec::new(),
        }
    }
}

impl<P: Transform, O: Transform, C: Combine> Operator for Deduplicate<P, O, C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let options = &self.numbering.options;
        let first_stays = options.collation.is_empty() && !options.latest_first;
        for ((_, row, partition), (.., keys)) in
            self.partitions.for_lookup(&mut self.state, cx, input)?.zip(self.order.of(cx, input)?)
        {
            let mut entry = self.state.entry(partition);
            self.sort_key.clear();
            options.collation.write(&mut self.sort_key, keys);
            if !entry.is_new() {
                let Some(leader) = entry.value(LEADER) else { continue };
                let (leading_key, leader) = bytes::split_after_key(leader);
                let order = bytes::compare(&self.sort_key, leading_key);
                // A repeated row renews whatever state it has led to downstream.
                let is_needless = row == leader && options.ttl.is_none();
                if order.is_gt() || order.is_eq() && (!options.latest_first || is_needless) {
                    continue;
                }
                if options.update_before {
                    self.numbering.emit(cx, RowKind::UpdateBefore, leader, 1, output)?;
                }
            }
            self.numbering.emit(
                cx,
                if entry.is_new() { RowKind::Insert } else { RowKind::UpdateAfter },
                row,
                1,
                output,
            )?;
            if !first_stays {
                entry.set_value_from(LEADER, &[&bytes::length_of(&self.sort_key), &self.sort_key, row]);
                entry.renew();
            }
        }
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("leaders", &mut self.state, Contents::rows(&[(LEADER, Rows::of(0).after_key())]));
    }
}
