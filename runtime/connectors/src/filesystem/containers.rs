//! The open files of a format such as Parquet, which are of no use until they are finished.

use std::collections::BTreeMap;

use flinkc_core::Result;

use super::parts::Parts;
use crate::format::{Container, Encoder};

/// What the files of all partitions may hold in memory together.
const MOST_HELD_BYTES: usize = 128 << 20;

pub struct Containers {
    /// By the folder of their partition.
    open: BTreeMap<Vec<u8>, Box<dyn Container>>,
    size_limit: u64,
}

impl Containers {
    pub fn new(size_limit: u64) -> Self {
        Self { open: BTreeMap::new(), size_limit }
    }

    pub fn add(&mut self, encoder: &dyn Encoder, folder: &[u8], row: &[u8], parts: &mut Parts, now: i64) -> Result<()> {
        let container = match self.open.get_mut(folder) {
            Some(container) => container,
            None => self.open.entry(folder.into()).or_insert(encoder.container().expect("its files are containers")?),
        };
        parts.append(folder, now, |out| container.add(row, out))
    }

    /// Finishes the files that are large enough, and keeps memory within its limit.
    pub fn tidy(&mut self, parts: &mut Parts, now: i64) -> Result<()> {
        let is_crowded = self.open.values().map(|container| container.held_bytes()).sum::<usize>() > MOST_HELD_BYTES;
        let mut finished = Vec::new();
        for (folder, container) in &mut self.open {
            if parts.size_of(folder) + container.held_bytes() as u64 >= self.size_limit {
                parts.append(folder, now, |out| container.finish(out))?;
                parts.end(finished.push_mut(folder.clone()))?;
            } else if is_crowded {
                parts.append(folder, now, |out| container.flush(out))?;
            }
        }
        finished.iter().for_each(|folder| _ = self.open.remove(folder));
        Ok(())
    }

    /// Appends the end of each file, whose part must then be ended.
    pub fn finish(&mut self, parts: &mut Parts, now: i64) -> Result<()> {
        let mut open = std::mem::take(&mut self.open).into_iter();
        open.try_for_each(|(folder, mut container)| parts.append(&folder, now, |out| container.finish(out)))
    }
}
