//! Which worker a key belongs to.

use xxhash_rust::xxh3::xxh3_64;

use crate::row::{self, Layout, RowWriter, Slot};

/// How many groups the keys fall into, which is also the most workers that a job can have.
pub const KEY_GROUPS: usize = 4096;

/// The worker of a packed key. Each has a range of groups.
#[inline]
pub fn worker_of(key: &[u8], workers: usize) -> usize {
    (xxh3_64(key) % KEY_GROUPS as u64) as usize * workers / KEY_GROUPS
}

/// The fields of an operator's keys that decide their worker.
pub struct KeyFields {
    from: Vec<Slot>,
    to: Layout,
    packed: Vec<u8>,
}

impl KeyFields {
    pub fn new(fields: &[Slot]) -> Self {
        Self { from: fields.into(), to: Layout::new(fields.iter().map(|slot| slot.repr)), packed: Vec::new() }
    }

    /// The worker that gets the rows with this key.
    pub fn worker_of(&mut self, key: &[u8], workers: usize) -> usize {
        if self.from.is_empty() {
            return 0;
        }
        self.packed.clear();
        let mut packed = RowWriter::new(&mut self.packed, self.to.fixed_size());
        self.from.iter().zip(self.to.slots()).for_each(|(&from, &to)| packed.set_field(to, row::field(key, from)));
        worker_of(&self.packed, workers)
    }
}
