//! Any `OVER` window of a changelog, in any order.

use std::ops::Range;

use foldhash::HashMap;

use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Transform};
use crate::operator::batch::OverPartition;
use crate::operator::{Memory, Operator, Output, OverOptions};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, Entry, KeyedState, StateLayout, Visitor};
use crate::value::Collation;

/// A partition's rows, the results that were emitted for them, and whether those are out of date.
const ROWS: usize = 0;
const SHOWN: usize = 4;
const IS_STALE: usize = 8;

/// After each batch, computes the partitions that it changed again, and emits how their results differ.
pub struct StreamOver {
    keys: Keys<Box<dyn Transform>>,
    state: KeyedState,
    stale: Batch,
    sorter: Sorter,
    window: OverPartition,
    results: Batch,
}

struct Sorter {
    order: Keys<Box<dyn Transform>>,
    collation: Collation,
    latest_first: bool,
    sorted: Batch,
}

impl StreamOver {
    /// The operator without any row.
    #[expect(clippy::too_many_arguments, reason = "it is a sort and a window in one")]
    pub fn new(
        partition: impl Transform + 'static,
        order: impl Transform + 'static,
        facts: impl Transform + 'static,
        accumulators: Vec<Box<dyn Accumulator>>,
        options: OverOptions,
        collation: Collation,
        latest_first: bool,
        ttl: Option<u64>,
        memory: &Memory,
    ) -> Self {
        Self {
            keys: Keys::new(Box::new(partition)),
            state: KeyedState::expiring(
                StateLayout { size: IS_STALE + 1, ..StateLayout::of(&[Collection::Multiset; 2]) },
                ttl,
            ),
            stale: Batch::default(),
            sorter: Sorter { order: Keys::new(Box::new(order)), collation, latest_first, sorted: Batch::default() },
            window: OverPartition::new(facts, accumulators, options, memory),
            results: Batch::default(),
        }
    }
}

impl Operator for StreamOver {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.stale.clear();
        for (kind, row, key) in self.keys.for_lookup(&mut self.state, cx, input)? {
            let mut entry = self.state.entry(key);
            if kind.adds() {
                _ = entry.add(ROWS, row)
            } else {
                _ = entry.remove(ROWS, row)
            }
            if !entry.get::<bool>(IS_STALE) {
                entry.set(IS_STALE, true);
                self.stale.push(kind, key);
            }
        }
        for (_, key) in self.stale.iter() {
            let mut entry = self.state.entry(key);
            entry.set(IS_STALE, false);
            entry.renew();
            self.window.compute(self.sorter.sort(&entry, cx)?, cx, &mut self.results)?;
            show(&self.results, &mut entry, output.batch);
            if entry.is_empty(ROWS) {
                self.state.remove(key);
            }
            output.flush_if_full(cx)?;
        }
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("partitions", &mut self.state, Contents::default());
    }
}

impl Sorter {
    fn sort(&mut self, entry: &Entry<'_>, cx: &Context) -> Result<&Batch> {
        let (mut rows, mut sort_keys) = (Batch::default(), Vec::new());
        entry.members(ROWS).for_each(|(row, copies)| (0..copies).for_each(|_| rows.push(RowKind::Insert, row)));
        let mut places: Vec<(Range<usize>, &[u8])> = Vec::new();
        for (_, row, keys) in self.order.of(cx, &rows)? {
            let start = sort_keys.len();
            self.collation.write(&mut sort_keys, keys);
            places.push((start..sort_keys.len(), row));
        }
        if self.latest_first {
            places.reverse();
        }
        places.sort_by_key(|(sort_key, _)| &sort_keys[sort_key.clone()]);
        self.sorted.clear();
        places.into_iter().for_each(|(_, row)| self.sorted.push(RowKind::Insert, row));
        Ok(&self.sorted)
    }
}

/// Deletes the results that no longer hold, and then inserts the new ones.
fn show(results: &Batch, entry: &mut Entry<'_>, output: &mut Batch) {
    let mut unshown = HashMap::<&[u8], u64>::default();
    results.iter().for_each(|(_, row)| *unshown.entry(row).or_default() += 1);
    let first = output.len();
    for (row, copies) in entry.members(SHOWN) {
        let kept = unshown.get_mut(row).map_or(0, |wanted| {
            let kept = copies.min(*wanted);
            *wanted -= kept;
            kept
        });
        (kept..copies).for_each(|_| output.push(RowKind::Delete, row));
    }
    (first..output.len()).for_each(|deleted| _ = entry.remove(SHOWN, output.row(deleted)));
    for (_, row) in results.iter() {
        for _ in 0..unshown.remove(row).unwrap_or(0) {
            entry.add(SHOWN, row);
            output.push(RowKind::Insert, row);
        }
    }
}
