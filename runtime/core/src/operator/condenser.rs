//! Aggregates the rows of one batch, on their way to another worker.

use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Accumulator;
use crate::row::{Batch, RowKind};
use crate::state::{KeyedState, StateLayout};

/// It is empty between calls.
pub(super) struct Condenser {
    layout: StateLayout,
    groups: KeyedState,
    keys: Batch,
    exported: Vec<u8>,
    partial: Vec<u8>,
}

impl Condenser {
    pub fn new(layout: &StateLayout) -> Self {
        let (keys, exported, partial) = Default::default();
        Self { layout: layout.clone(), groups: KeyedState::new(layout.clone()), keys, exported, partial }
    }

    /// Appends each key after its length and before its exported accumulator, in the order of their first rows.
    pub fn condense<'a>(
        &mut self,
        changes: impl Iterator<Item = (RowKind, &'a [u8], &'a [u8])>,
        accumulator: &impl Accumulator,
        cx: &Context,
        partials: &mut Batch,
    ) -> Result<()> {
        self.keys.clear();
        for (kind, row, key) in changes {
            let mut entry = self.groups.entry(key);
            if entry.is_new() {
                self.keys.push(kind, key);
            }
            accumulator.accumulate(cx, row, &mut entry)?;
        }
        for (kind, key) in self.keys.iter() {
            self.groups.entry(key).export(&self.layout, &mut self.exported)?;
            self.groups.remove(key);
            self.partial.clear();
            [&bytes::length_of(key), key, &self.exported].iter().for_each(|part| self.partial.extend_from_slice(part));
            partials.push(kind, &self.partial);
        }
        Ok(())
    }
}
