//! The first few rows of each partition, of an input that only inserts.

use super::top_n::Numbering;
use super::{Keys, RankOptions};
use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::{Operator, Output};
use crate::row::{Batch, RowKind, Scalar};
use crate::state::{Collection, Contents, KeyedState, Rows, StateLayout, Visitor};

/// The rows, best first, each after its sort key.
const ROWS: usize = 0;
const COUNT: usize = 4;

/// [`super::TopN`] for `ROW_NUMBER() <= n`, with a sorted list in place of a tree. A row that does not make it costs
/// one comparison, and one that does costs one for each row that it overtakes.
pub struct ShortTopN<P, O, C> {
    partitions: Keys<P>,
    order: Keys<O>,
    numbering: Numbering<C>,
    state: KeyedState,
    sort_key: Vec<u8>,
}

impl<P: Transform, O: Transform, C: Combine> ShortTopN<P, O, C> {
    /// The operator without any row.
    pub fn new(partition: P, order: O, number: C, options: RankOptions) -> Self {
        Self {
            partitions: Keys::new(partition),
            order: Keys::new(order),
            state: KeyedState::expiring(
                StateLayout { size: COUNT + u64::WIDTH, ..StateLayout::of(&[Collection::List]) },
                options.ttl,
            ),
            numbering: Numbering { number, options },
            sort_key: Vec::new(),
        }
    }
}

impl<P: Transform, O: Transform, C: Combine> Operator for ShortTopN<P, O, C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Self { partitions, order, numbering, state, sort_key } = self;
        let RankOptions { ref collation, latest_first, last, numbered, .. } = numbering.options;
        for ((_, row, partition), (.., keys)) in partitions.for_lookup(state, cx, input)?.zip(order.of(cx, input)?) {
            let mut entry = state.entry(partition);
            sort_key.clear();
            collation.write(sort_key, keys);
            let overtakes = |held: &[u8]| {
                let order = bytes::compare(sort_key, bytes::split_after_key(held).0);
                order.is_lt() || order.is_eq() && latest_first
            };
            let count = entry.get::<u64>(COUNT);
            if count == last && !entry.newest(ROWS).is_some_and(overtakes) {
                continue;
            }
            entry.renew();
            let parts = [&bytes::length_of(sort_key), &sort_key[..], row];
            let (overtaken, held) = entry.push_past(ROWS, &parts, overtakes);
            let (mut rank, mut holder) = (count - overtaken + 1, row);
            for former in held.skip(1).map(|held| bytes::split_after_key(held).1) {
                if numbered && former != holder {
                    numbering.update(cx, (former, rank), (holder, rank), output)?;
                }
                (rank, holder) = (rank + 1, former);
            }
            match (numbered, count < last) {
                (true, true) => numbering.emit(cx, RowKind::Insert, holder, rank, output)?,
                (true, false) => {}
                (false, has_room) => {
                    if !has_room {
                        numbering.emit(cx, RowKind::Delete, holder, rank, output)?;
                    }
                    numbering.emit(cx, RowKind::Insert, row, rank, output)?;
                }
            }
            if count < last { entry.set(COUNT, count + 1) } else { entry.pop_newest(ROWS) }
        }
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("rows", &mut self.state, Contents::rows(&[(ROWS, Rows::of(0).after_key())]));
    }
}
