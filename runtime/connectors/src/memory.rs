//! The source of a table whose rows a program has handed over whole.

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Progress, Source};
use flinkc_core::row::{Layout, Narrowing};
use flinkc_core::{Batch, Given, Result};

use crate::Table;

struct Memory {
    batches: Given<[Batch]>,
    narrowing: Option<Narrowing>,
    next: usize,
}

/// Starts to read some `columns` of rows that have all of the table's.
pub fn open_rows(table: &Table, batches: Given<[Batch]>, columns: &[usize]) -> Box<dyn Source> {
    let layout = Layout::new(table.columns.iter().map(|column| column.ty.repr()));
    Box::new(Memory { batches, narrowing: Narrowing::new(&layout, columns), next: 0 })
}

impl Source for Memory {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        let Some(batch) = self.batches.get(self.next) else { return Ok(Progress::End) };
        self.next += 1;
        match &self.narrowing {
            Some(narrowing) => batch.iter().try_for_each(|(kind, row)| narrowing.push(kind, row, output))?,
            None => output.append(batch),
        }
        Ok(Progress::More)
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.next)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        codec::decode(saved).map(|next| self.next = next)
    }
}
