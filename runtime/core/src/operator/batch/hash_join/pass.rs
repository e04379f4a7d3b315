//! One pass over both sides: it joins the partitions that fit in memory, and leaves each other to a pass of its own.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::table::{MOST_ROWS, Table, new_rows};
use crate::error::Result;
use crate::operator::batch::pairs::Pairs;
use crate::operator::{JoinKind, Side};
use crate::spill::{Reader, Record, Share, Spool};

const PARTITIONS: usize = 32;

/// The hash has no random seed, so that the order of the result is the same in every run.
#[inline]
fn partition_of(key: &[u8], depth: u64, count: usize) -> usize {
    if count == 1 { 0 } else { xxh3_64_with_seed(key, depth) as usize % PARTITIONS }
}

/// A pass that is reading its build side.
pub struct Building {
    side: Side,
    depth: u64,
    /// One, until memory first runs out.
    partitions: Vec<Spool>,
    resident_rows: usize,
}

impl Building {
    pub fn new(side: Side, depth: u64, share: &Share) -> Self {
        Self { side, depth, partitions: vec![new_rows(share)], resident_rows: 0 }
    }

    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        let partition = partition_of(record.key, self.depth, self.partitions.len());
        let partition = &mut self.partitions[partition];
        partition.push(record)?;
        if partition.has_spilled() {
            return Ok(());
        }
        self.resident_rows += 1;
        if partition.share().is_full() || self.resident_rows >= MOST_ROWS { self.make_room() } else { Ok(()) }
    }

    #[cold]
    fn make_room(&mut self) -> Result<()> {
        if self.partitions.len() == 1 {
            let mut all = self.partitions.remove(0);
            self.partitions.resize_with(PARTITIONS, || new_rows(all.share()));
            all.drain(&mut |record| {
                self.partitions[partition_of(record.key, self.depth, PARTITIONS)].push(record).map(drop)
            })?;
        }
        let resident = self.partitions.iter_mut().filter(|partition| !partition.has_spilled());
        let Some(largest) = resident.max_by_key(|partition| partition.size()) else { return Ok(()) };
        self.resident_rows -= largest.len();
        largest.spill()
    }

    /// Indexes what is still in memory.
    pub fn finish(self, kind: JoinKind) -> Result<Probing> {
        let total_size = self.partitions.iter().map(Spool::size).sum();
        let partitions = self.partitions.into_iter().map(|mut rows| {
            if !rows.has_spilled() {
                return Ok(Partition::Resident(Table::new(self.side, rows, kind)));
            }
            let mut probes = Spool::new(rows.share());
            rows.spill()?;
            probes.spill()?;
            Ok(Partition::Spilled { rows, probes })
        });
        Ok(Probing { side: self.side, depth: self.depth, total_size, partitions: partitions.collect::<Result<_>>()? })
    }
}

/// A pass that is reading its probe side.
pub struct Probing {
    /// The build side.
    side: Side,
    depth: u64,
    /// The bytes of the build side.
    total_size: usize,
    partitions: Vec<Partition>,
}

enum Partition {
    Resident(Table),
    Spilled { rows: Spool, probes: Spool },
}

impl Probing {
    /// Whether no probe row can have a match.
    pub fn is_empty(&self) -> bool {
        matches!(&self.partitions[..], [Partition::Resident(table)] if table.is_empty())
    }

    #[inline]
    pub fn probe(&mut self, record: Record<'_>, pairs: &mut Pairs<'_, '_>) -> Result<()> {
        let partition = partition_of(record.key, self.depth, self.partitions.len());
        match &mut self.partitions[partition] {
            Partition::Resident(table) => {
                let has_match = table.probe(record, pairs)?;
                pairs.settle(self.side.other(), record.row, has_match)
            }
            Partition::Spilled { probes, .. } => probes.push(record).map(drop),
        }
    }

    /// Joins what is left, once the probe side has ended.
    pub fn finish(self, pairs: &mut Pairs<'_, '_>) -> Result<()> {
        let mut spilled = Vec::new();
        for partition in self.partitions {
            match partition {
                Partition::Resident(table) => table.finish(pairs)?,
                Partition::Spilled { rows, mut probes } => {
                    probes.spill()?;
                    spilled.push((rows, probes));
                }
            }
        }
        for (mut rows, mut probes) in spilled {
            // Both sizes are known now, so the smaller side is the one to keep.
            let mut side = self.side;
            if probes.size() < rows.size() {
                (side, rows, probes) = (side.other(), probes, rows);
            }
            // A partition with most of the rows has one huge key, which no hash splits.
            if rows.size() > self.total_size / 4 * 3 {
                join_in_blocks(side, &rows, &probes, pairs)?;
                continue;
            }
            let mut building = Building::new(side, self.depth + 1, rows.share());
            rows.drain(&mut |record| building.push(record))?;
            let mut probing = building.finish(pairs.joiner.shape.kind)?;
            probes.drain(&mut |record| probing.probe(record, pairs))?;
            probing.finish(pairs)?;
        }
        Ok(())
    }
}

/// Takes as many `rows` of `side` as fit at a time, and reads all `probes` for each such block.
fn join_in_blocks(side: Side, rows: &Spool, probes: &Spool, pairs: &mut Pairs<'_, '_>) -> Result<()> {
    let (mut row_reader, mut probe_reader) = (Reader::default(), Reader::default());
    let mut matched = vec![0u8; probes.len().div_ceil(8)];
    let mut next_row = 0;
    while next_row < rows.len() {
        let mut block = new_rows(rows.share());
        while next_row < rows.len() && block.len() < MOST_ROWS && (block.is_empty() || !block.share().is_full()) {
            block.push(row_reader.get(rows, next_row)?)?;
            next_row += 1;
        }
        let mut table = Table::new(side, block, pairs.joiner.shape.kind);
        for number in 0..probes.len() {
            let (record, bits) = (probe_reader.get(probes, number)?, &mut matched[number / 8]);
            *bits |= u8::from(table.probe(record, pairs)?) << (number % 8);
            if next_row == rows.len() {
                pairs.settle(side.other(), record.row, *bits >> (number % 8) & 1 == 1)?;
            }
        }
        table.finish(pairs)?;
    }
    Ok(())
}
