//! Between changes that name whole rows, and upserts that name only a key.

use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::operator::{Operator, Output};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, KeyedState, StateLayout, Visitor};

/// Keeps the row of each key, so that an update or a delete takes back what was really there. Repeats do no harm.
pub struct Normalize<K> {
    keys: Keys<K>,
    state: KeyedState,
    update_before: bool,
}

impl<K: Transform> Normalize<K> {
    /// The operator without any row. It emits `-U` only if `update_before`, and keeps a row for `ttl` milliseconds.
    pub fn new(key: K, update_before: bool, ttl: Option<u64>) -> Self {
        Self {
            keys: Keys::new(key),
            state: KeyedState::expiring(StateLayout::of(&[Collection::Value]), ttl),
            update_before,
        }
    }
}

impl<K: Transform> Operator for Normalize<K> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let mut changes = self.keys.for_lookup(&mut self.state, cx, input)?.peekable();
        while let Some((kind, row, key)) = changes.next() {
            if kind.adds() {
                let (skips_repeats, mut entry) = (!self.state.expires(), self.state.entry(key));
                entry.renew();
                match entry.value(0) {
                    Some(former) if former == row && skips_repeats => continue,
                    Some(former) if self.update_before => output.batch.push(RowKind::UpdateBefore, former),
                    _ => {}
                }
                output.batch.push(if entry.is_new() { RowKind::Insert } else { RowKind::UpdateAfter }, row);
                entry.set_value(0, row);
                continue;
            }
            // A `-U` is a delete only if the update moves its row to another key.
            let is_replaced = |&(next, _, next_key): &(RowKind, &[u8], &[u8])| next.adds() && next_key == key;
            if kind == RowKind::UpdateBefore && changes.peek().is_some_and(is_replaced) {
                continue;
            }
            if let Some(entry) = self.state.get(key) {
                entry.value(0).inspect(|former| output.batch.push(RowKind::Delete, former));
                self.state.remove(key);
            }
        }
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("rows", &mut self.state, Contents::default());
    }
}

/// Keeps all current rows of each key, and shows the newest. When that is taken back, the one before it returns.
pub struct MaterializeUpserts<K> {
    keys: Keys<K>,
    state: KeyedState,
}

impl<K: Transform> MaterializeUpserts<K> {
    /// The operator without any row. It keeps those of a key for `ttl` milliseconds after the last.
    pub fn new(key: K, ttl: Option<u64>) -> Self {
        Self { keys: Keys::new(key), state: KeyedState::expiring(StateLayout::of(&[Collection::Multiset]), ttl) }
    }
}

impl<K: Transform> Operator for MaterializeUpserts<K> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        for (kind, row, key) in self.keys.for_lookup(&mut self.state, cx, input)? {
            if kind.adds() {
                let mut entry = self.state.entry(key);
                output.batch.push(if entry.is_new() { RowKind::Insert } else { RowKind::UpdateAfter }, row);
                entry.add_as_newest(0, row);
                entry.renew();
            } else if let Some(mut entry) = self.state.get(key) {
                let is_shown = entry.newest(0) == Some(row);
                if entry.remove(0, row) != Some(0) || !is_shown {
                    continue;
                }
                if let Some(earlier) = entry.newest(0) {
                    output.batch.push(RowKind::UpdateAfter, earlier);
                } else {
                    output.batch.push(RowKind::Delete, row);
                    self.state.remove(key);
                }
            }
        }
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("rows", &mut self.state, Contents::default());
    }
}
