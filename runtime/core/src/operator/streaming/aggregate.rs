//! `GROUP BY` over a changelog.

use std::cmp::Ordering;

use super::Keys;
use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Transform};
use crate::operator::condenser::Condenser;
use crate::operator::{Combiner, Operator, Output, Signal};
use crate::row::{Batch, RowKind};
use crate::state::{Contents, Entry, KeyedState, StateLayout, Visitor};

/// What the plan knows about an aggregation. Each fact spares the operator some work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AggregateOptions {
    /// The accumulator's slots and collections.
    pub layout: StateLayout,
    /// The slot that counts a group's rows, if the input takes rows back and so can empty a group.
    pub row_count: Option<usize>,
    /// Whether anything downstream needs `-U`.
    pub update_before: bool,
    /// Whether every input row counts as a change of its group's result, as with `COUNT(*)`.
    pub always_changes: bool,
    /// Whether the key is empty, and its one group has a result even without rows.
    pub shows_empty: bool,
    /// For how many milliseconds after its last change a group is kept, if not for ever.
    pub ttl: Option<u64>,
}

/// Keeps an accumulator for each key, and emits a change whenever a row changes its result.
pub struct GroupAggregate<K, A> {
    keys: Keys<K>,
    state: KeyedState,
    updater: Updater<A>,
    condenser: Option<Box<Condenser>>,
}

struct Updater<A> {
    accumulator: A,
    options: AggregateOptions,
    /// A group's result before and after a row.
    versions: Batch,
}

impl<K: Transform, A: Accumulator> GroupAggregate<K, A> {
    /// An aggregation without any group.
    pub fn new(key: K, accumulator: A, options: AggregateOptions) -> Self {
        let state = KeyedState::expiring(options.layout.clone(), options.ttl);
        let updater = Updater { accumulator, options, versions: Batch::default() };
        Self { keys: Keys::new(key), state, updater, condenser: None }
    }
}

impl<K: Transform, A: Accumulator> Operator for GroupAggregate<K, A> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let changes = self.keys.for_lookup(&mut self.state, cx, input)?;
        if self.state.has_many_members() {
            for (_, row, key) in changes.clone() {
                self.state
                    .get(key)
                    .map_or(Ok(()), |mut entry| self.updater.accumulator.anticipate(cx, row, &mut entry))?;
            }
        }
        for (kind, row, key) in changes {
            let mut entry = self.state.entry(key);
            entry.renew();
            match self.updater.count(kind, &mut entry) {
                // As in Flink, a retraction for a group that does not exist is ignored.
                Ordering::Less if entry.is_new() => self.state.remove(key),
                Ordering::Less => {}
                Ordering::Equal if !self.updater.options.shows_empty => {
                    self.updater.accumulator.result(cx, RowKind::Delete, key, &mut entry, output.batch)?;
                    self.state.remove(key);
                }
                _ => self.updater.update(
                    cx,
                    key,
                    &mut entry,
                    output.batch,
                    #[inline(always)]
                    |accumulator, entry| match kind.adds() {
                        true => accumulator.accumulate(cx, row, entry),
                        false => accumulator.retract(cx, row, entry),
                    },
                )?,
            }
            output.flush_if_full(cx)?;
        }
        Ok(())
    }

    /// The result over no rows waits for a pause, so that an input with rows never shows it.
    fn signal(&mut self, _: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if self.updater.options.shows_empty && self.state.get(&[]).is_none() {
            self.updater.accumulator.result(cx, RowKind::Insert, &[], &mut self.state.entry(&[]), output.batch)?;
        }
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("groups", &mut self.state, Contents::ACCUMULATOR);
    }

    fn combiner(&mut self) -> Option<&mut dyn Combiner> {
        Some(self)
    }
}

/// The plan asks for this only if the input has nothing but inserts.
impl<K: Transform, A: Accumulator> Combiner for GroupAggregate<K, A> {
    fn condense(&mut self, input: &Batch, cx: &Context, partials: &mut Batch) -> Result<bool> {
        let Updater { accumulator, options, .. } = &self.updater;
        let condenser = self.condenser.get_or_insert_with(|| Box::new(Condenser::new(&options.layout)));
        condenser.condense(self.keys.of(cx, input)?, accumulator, cx, partials).map(|()| true)
    }

    fn absorb(&mut self, partials: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.state.read_clock(cx);
        for (key, partial) in partials.iter().map(|(_, partial)| bytes::split_after_key(partial)) {
            let mut entry = self.state.entry(key);
            entry.renew();
            let merge = |accumulator: &A, entry: &mut Entry<'_>| accumulator.merge(cx, partial, entry);
            self.updater.update(cx, key, &mut entry, output.batch, merge)?;
            output.flush_if_full(cx)?;
        }
        Ok(())
    }
}

impl<A: Accumulator> Updater<A> {
    /// Counts a change, and compares the number of the group's rows with 0.
    #[inline]
    fn count(&self, kind: RowKind, entry: &mut Entry<'_>) -> Ordering {
        let Some(at) = self.options.row_count else { return Ordering::Greater };
        let rows = entry.get::<i64>(at) + if kind.adds() { 1 } else { -1 };
        entry.set(at, rows.max(0));
        rows.cmp(&0)
    }

    #[inline]
    fn update(
        &mut self,
        cx: &Context,
        key: &[u8],
        entry: &mut Entry<'_>,
        output: &mut Batch,
        change: impl FnOnce(&A, &mut Entry<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { accumulator, options, versions } = self;
        let is_new = entry.is_new();
        let compares = !is_new && !options.always_changes;
        versions.clear();
        let results = if compares { &mut *versions } else { &mut *output };
        if compares || !is_new && options.update_before {
            accumulator.result(cx, RowKind::UpdateBefore, key, entry, results)?;
        }
        change(accumulator, entry)?;
        accumulator.result(cx, if is_new { RowKind::Insert } else { RowKind::UpdateAfter }, key, entry, results)?;
        if compares && !bytes::equal(versions.row(0), versions.row(1)) {
            versions.iter().skip(usize::from(!options.update_before)).for_each(|(kind, row)| output.push(kind, row));
        }
        Ok(())
    }
}
