//! Rows with fewer fields.

use super::{Batch, Layout, RowKind, Slot, field};
use crate::error::Result;

/// Picks some of the fields of each row.
pub struct Narrowing {
    from: Vec<Slot>,
    to: Layout,
}

impl Narrowing {
    /// The one that picks these fields, unless that would change nothing.
    pub fn new(wide: &Layout, fields: &[usize]) -> Option<Self> {
        let from: Vec<Slot> = fields.iter().map(|&field| wide.slot(field)).collect();
        let to = Layout::new(from.iter().map(|slot| slot.repr));
        (from != wide.slots()).then_some(Self { from, to })
    }

    /// Appends what is left of a row.
    pub fn push(&self, kind: RowKind, wide: &[u8], output: &mut Batch) -> Result<()> {
        let mut narrow = output.begin(self.to.fixed_size());
        self.from.iter().zip(self.to.slots()).for_each(|(&from, &to)| narrow.set_field(to, field(wide, from)));
        output.commit(kind)
    }
}
