//! `GROUP BY` over an input that ends. Either way, a group's rows are accumulated in their order of arrival.

use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Transform};
use crate::operator::{Operator, Output, Signal};
use crate::row::{Batch, RowKind};
use crate::spill::{Lease, Memory, Record, Sorter};
use crate::state::{Entry, Groups, LoneEntry, StateLayout, Visitor};

/// Keeps an accumulator for each key while they fit. Rows that would need more memory are sorted by key instead,
/// and aggregated a group at a time at the end, so no accumulator is ever written out or merged.
pub struct HashAggregate {
    keys: Keys,
    accumulator: Box<dyn Accumulator>,
    groups: Groups,
    lease: Lease,
    /// `None` in a partial aggregation, which emits its groups to make room.
    overflow: Option<Overflow>,
}

struct Overflow {
    has_begun: bool,
    /// Whether a row can make its accumulator larger, so that even the rows of known groups must wait.
    groups_grow: bool,
    rows: Sorter,
    /// For a group that is not in the table.
    spare: LoneEntry,
}

impl HashAggregate {
    /// An aggregation with at least one key. If `is_partial` it never spills, and may emit a group in several parts.
    pub fn new(
        key: impl Transform + 'static,
        accumulator: impl Accumulator + 'static,
        layout: StateLayout,
        is_partial: bool,
        memory: &Memory,
    ) -> Self {
        let share = || memory.share("an aggregation");
        let overflow = (!is_partial).then(|| Overflow {
            has_begun: false,
            groups_grow: !layout.collections.is_empty(),
            rows: Sorter::new(&share(), usize::MAX),
            spare: LoneEntry::new(layout.clone()),
        });
        let (keys, groups) = (Keys::new(Box::new(key)), Groups::new(layout));
        Self { keys, accumulator: Box::new(accumulator), groups, lease: share().lease(), overflow }
    }

    fn emit_table(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.groups.drain(|key, entry| emit(&*self.accumulator, key, entry, cx, output))?;
        self.lease.set(0);
        Ok(())
    }

    fn emit_overflow(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Self { accumulator, groups, overflow: Some(Overflow { rows, spare, .. }), .. } = self else {
            return Ok(());
        };
        let mut current: Option<Vec<u8>> = None;
        // `None` is the end of the rows.
        let mut step = |next: Option<Record<'_>>| {
            if let Some(key) = current.as_deref().filter(|&key| next.is_none_or(|next| next.key != key)) {
                emit(&**accumulator, key, &mut groups.get(key).unwrap_or_else(|| spare.entry()), cx, output)?;
                groups.remove(key);
                spare.reset();
            }
            let Some(Record { key, row }) = next else { return Ok(()) };
            key.clone_into(current.get_or_insert_default());
            cx.reset();
            accumulator.accumulate(cx, row, &mut groups.get(key).unwrap_or_else(|| spare.entry()))
        };
        rows.drain(&mut |record| step(Some(record)))?;
        step(None)
    }
}

impl Operator for HashAggregate {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let rows = self.keys.prepared(
            |keys| {
                self.groups.prefetch(keys);
                Ok(())
            },
            cx,
            input,
        )?;
        if let Some(overflow) = self.overflow.as_mut().filter(|overflow| overflow.has_begun) {
            for (_, row, key) in rows {
                match if overflow.groups_grow { None } else { self.groups.get(key) } {
                    Some(mut entry) => self.accumulator.accumulate(cx, row, &mut entry)?,
                    None => overflow.rows.push(Record { key, row })?,
                }
            }
            return Ok(());
        }
        for (_, row, key) in rows {
            self.accumulator.accumulate(cx, row, &mut self.groups.entry(key))?;
        }
        self.lease.set(self.groups.peak_bytes(input.len()));
        if self.lease.share().is_full() {
            let Some(overflow) = &mut self.overflow else { return self.emit_table(cx, output) };
            overflow.has_begun = true;
            self.lease.set(self.groups.peak_bytes(0));
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Signal::End(_) = signal else { return Ok(()) };
        self.emit_overflow(cx, output)?;
        self.emit_table(cx, output)
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        let waiting = self.overflow.as_ref().map_or(0, |overflow| overflow.rows.share().used());
        state.opaque(self.lease.bytes() + waiting);
    }
}

/// Aggregates an input in which the rows of a group are next to each other, with one accumulator.
pub struct SortAggregate {
    keys: Keys,
    accumulator: Box<dyn Accumulator>,
    /// The key of the group that `group` holds.
    current: Option<Vec<u8>>,
    group: LoneEntry,
}

impl SortAggregate {
    /// If `is_global` the key is empty, and its one group has a result even without rows.
    pub fn new(
        key: impl Transform + 'static,
        accumulator: impl Accumulator + 'static,
        layout: StateLayout,
        is_global: bool,
    ) -> Self {
        let (keys, current) = (Keys::new(Box::new(key)), is_global.then(Vec::new));
        Self { keys, accumulator: Box::new(accumulator), current, group: LoneEntry::new(layout) }
    }
}

impl Operator for SortAggregate {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        for (_, row, key) in self.keys.of(cx, input)? {
            let current = self.current.get_or_insert_with(|| key.to_vec());
            if current != key {
                emit(&*self.accumulator, current, &mut self.group.entry(), cx, output)?;
                self.group.reset();
                key.clone_into(current);
            }
            self.accumulator.accumulate(cx, row, &mut self.group.entry())?;
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (Signal::End(_), Some(key)) = (signal, &self.current) else { return Ok(()) };
        emit(&*self.accumulator, key, &mut self.group.entry(), cx, output)
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.opaque(0);
    }
}

#[inline]
fn emit(
    accumulator: &dyn Accumulator,
    key: &[u8],
    entry: &mut Entry<'_>,
    cx: &mut Context,
    output: &mut Output<'_>,
) -> Result<()> {
    accumulator.result(cx, RowKind::Insert, key, entry, output.batch)?;
    output.flush_if_full(cx)
}
