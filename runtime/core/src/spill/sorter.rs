//! A stable external merge sort of records by the bytes of their keys.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::memory::Share;
use super::spool::{Place, Reader, Record, Spool};
use crate::error::Result;

/// Under a limit, the records in memory are cut down to it when there are twice as many, and at least these.
const LEAST_TRIMMED: usize = 1024;

type Visit<'a> = &'a mut dyn FnMut(Record<'_>) -> Result<()>;

/// Sorts what fits in its share into a run on disk, again and again, and merges the runs at the end.
pub struct Sorter {
    unsorted: Spool,
    /// In order of arrival, which settles ties.
    runs: Vec<Spool>,
    limit: usize,
    /// A key that `limit` earlier records reach or beat, so that no later one needs it.
    cutoff: Option<Vec<u8>>,
    largest_record: usize,
}

/// A record as it is sorted. Most comparisons end within the start of its key.
struct Item {
    prefix: [u64; 2],
    place: Place,
}

impl Sorter {
    /// A sorter that gives only its first `limit` records.
    pub fn new(share: &Share, limit: usize) -> Self {
        let unsorted = Spool::indexed(share, size_of::<Item>());
        Self { unsorted, runs: Vec::new(), limit, cutoff: None, largest_record: 0 }
    }

    /// What it counts against.
    pub fn share(&self) -> &Share {
        self.unsorted.share()
    }

    /// Adds a record.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        if self.cutoff.as_deref().is_some_and(|cutoff| record.key >= cutoff) {
            return Ok(());
        }
        self.unsorted.push(record)?;
        self.largest_record = self.largest_record.max(record.key.len() + record.row.len());
        let can_trim = self.unsorted.len() / 2 >= self.limit;
        if self.unsorted.share().is_full() {
            if can_trim { self.trim() } else { self.write_run() }
        } else if can_trim && self.unsorted.len() >= LEAST_TRIMMED {
            self.trim()
        } else {
            Ok(())
        }
    }

    /// Visits the records in order, and is then empty.
    pub fn drain(&mut self, visit: Visit<'_>) -> Result<()> {
        if self.runs.is_empty() {
            return self.drain_unsorted(visit);
        }
        self.write_run()?;
        let share = self.unsorted.share();
        let width = (share.guarantee() / share.page_size().max(self.largest_record)).max(2);
        let mut runs = std::mem::take(&mut self.runs);
        while runs.len() > width {
            let mut rest = std::mem::take(&mut runs).into_iter();
            while rest.len() > 0 {
                let neighbours = rest.by_ref().take(width).collect();
                runs.push(write_run(share, |visit| merge(neighbours, self.limit, visit))?);
            }
        }
        merge(runs, self.limit, visit)
    }

    fn write_run(&mut self) -> Result<()> {
        let run = write_run(&self.unsorted.share().clone(), |visit| self.drain_unsorted(visit))?;
        self.runs.push(run);
        Ok(())
    }

    fn trim(&mut self) -> Result<()> {
        let mut kept = Spool::indexed(self.unsorted.share(), size_of::<Item>());
        self.drain_unsorted(&mut |record| kept.push(record).map(drop))?;
        self.unsorted = kept;
        Ok(())
    }

    fn drain_unsorted(&mut self, visit: Visit<'_>) -> Result<()> {
        let records = &self.unsorted;
        let mut items = Vec::with_capacity(records.len());
        items.extend(records.places().map(|place| Item { prefix: prefix(records.at(place).key), place }));
        let rest = |item: &Item| (records.at(item.place).key, item.place);
        items.sort_unstable_by(|a, b| a.prefix.cmp(&b.prefix).then_with(|| rest(a).cmp(&rest(b))));
        if let Some(last) = items.get(self.limit.wrapping_sub(1)) {
            self.cutoff = Some(records.at(last.place).key.to_vec());
        }
        items.iter().take(self.limit).try_for_each(|item| visit(records.at(item.place)))?;
        self.unsorted.clear();
        Ok(())
    }
}

#[inline]
fn prefix(key: &[u8]) -> [u64; 2] {
    let mut bytes = [0; 16];
    let length = key.len().min(bytes.len());
    bytes[..length].copy_from_slice(&key[..length]);
    let prefix = u128::from_be_bytes(bytes);
    [(prefix >> 64) as u64, prefix as u64]
}

/// A spool on disk of the records that `produce` visits.
fn write_run(share: &Share, produce: impl FnOnce(Visit<'_>) -> Result<()>) -> Result<Spool> {
    let mut run = Spool::new(share);
    run.spill()?;
    produce(&mut |record| run.push(record).map(drop))?;
    run.spill()?;
    Ok(run)
}

fn merge(runs: Vec<Spool>, limit: usize, visit: Visit<'_>) -> Result<()> {
    let mut cursors: Vec<(Reader, usize)> = runs.iter().map(|_| Default::default()).collect();
    let mut heads = BinaryHeap::new();
    for (run, records) in runs.iter().enumerate().filter(|(_, records)| !records.is_empty()) {
        heads.push(Reverse((cursors[run].0.get(records, 0)?.key.to_vec(), run)));
    }
    for _ in 0..limit {
        let Some(mut head) = heads.peek_mut() else { break };
        let Reverse((key, run)) = &mut *head;
        let (records, (reader, next)) = (&runs[*run], &mut cursors[*run]);
        visit(reader.get(records, *next)?)?;
        *next += 1;
        if *next < records.len() {
            reader.get(records, *next)?.key.clone_into(key);
        } else {
            PeekMut::pop(head);
        }
    }
    Ok(())
}
