//! Keys or rows that wait for a time.

use std::collections::BTreeMap;

use super::{Collection, Entry, KeyedState, StateLayout, Storage};
use crate::bytes::{self, sortable_pair, time_in};
use crate::error::Result;
use crate::row::{Batch, RowKind, Scalar};

/// The slots of the one entry that holds the stored values: their chunks by time and number, and the next number.
pub(super) const CHUNKS: usize = 0;
const NUMBERS: usize = 4;
/// Small enough that chunks share pages.
const CHUNK_BYTES: usize = 1920;

/// Values by the time that they wait for, and within one time in order of arrival.
///
/// The recent ones are in plain buffers, since most are due soon. They move to keyed state before a checkpoint, and
/// whenever there are many in a job that has checkpoints or a disk.
pub struct Timers {
    recent: BTreeMap<i64, Vec<u8>>,
    recent_bytes: usize,
    most_recent_bytes: usize,
    /// Emptied buffers.
    spare: Vec<Vec<u8>>,
    stored: KeyedState,
    first_stored: Option<i64>,
}

/// Values that waited for one time. Each is stored after its length.
pub struct Due {
    /// That time.
    pub time: i64,
    values: Vec<u8>,
}

impl Default for Timers {
    fn default() -> Self {
        let layout = StateLayout { size: NUMBERS + u64::WIDTH, ..StateLayout::of(&[Collection::OrderedMap]) };
        let (recent, spare, stored) = (BTreeMap::new(), Vec::new(), KeyedState::new(layout));
        Self { recent, recent_bytes: 0, most_recent_bytes: usize::MAX, spare, stored, first_stored: None }
    }
}

impl Timers {
    /// The size of the slot that [`Timers::arm`] needs: whether a timer is set, and for when.
    pub const ALARM: usize = bool::WIDTH + i64::WIDTH;
    const MOST_SPARE: usize = 1024;
    const LARGEST_SPARE: usize = 4096;

    /// Makes a value wait for `time`.
    #[inline]
    pub fn set(&mut self, time: i64, value: &[u8]) {
        self.set_from(time, &[value]);
    }

    /// Makes these parts, joined, wait for `time`.
    #[inline]
    pub fn set_from(&mut self, time: i64, parts: &[&[u8]]) {
        let values = match self.recent.last_entry() {
            Some(last) if *last.key() == time => last.into_mut(),
            _ => self.recent.entry(time).or_insert_with(|| self.spare.pop().unwrap_or_default()),
        };
        let length: usize = parts.iter().map(|part| part.len()).sum();
        values.extend((length as u32).to_le_bytes());
        parts.iter().for_each(|part| values.extend_from_slice(part));
        self.recent_bytes += u32::WIDTH + length;
        if self.recent_bytes > self.most_recent_bytes {
            self.store_recent();
        }
    }

    /// Makes sure that `key` is due no later than `time`. The slot `at` of its entry notes its earliest timer.
    #[inline]
    pub fn arm(&mut self, time: i64, key: &[u8], entry: &mut Entry<'_>, at: usize) {
        if !entry.get::<bool>(at) || time < entry.get(at + 1) {
            entry.set(at, true);
            entry.set(at + 1, time);
            self.set(time, key);
        }
    }

    /// The earliest time that anything waits for.
    #[inline]
    pub fn next(&self) -> Option<i64> {
        self.recent.first_key_value().map(|(&time, _)| time).into_iter().chain(self.first_stored).min()
    }

    /// Takes the oldest values of the earliest time, if that is at most `limit`. More may wait for the same time.
    #[inline]
    pub fn pop(&mut self, limit: i64) -> Option<Due> {
        let time = self.next().filter(|&time| time <= limit)?;
        if self.first_stored == Some(time) {
            return self.pop_stored().map(|values| Due { time, values });
        }
        let (_, values) = self.recent.pop_first()?;
        self.recent_bytes -= values.len();
        Some(Due { time, values })
    }

    /// Like [`Timers::pop`], for all values of that time.
    pub fn pop_all(&mut self, limit: i64) -> Option<Due> {
        let mut due = self.pop(limit)?;
        while let Some(more) = self.pop(due.time) {
            due.values.extend(more.values);
        }
        Some(due)
    }

    /// Takes all values, turns each into a change, and hands those to `process` a batch at a time.
    pub fn drain_in_batches(
        &mut self,
        change: impl Fn(&[u8]) -> (RowKind, &[u8]),
        mut process: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let mut batch = Batch::default();
        while let Some(due) = self.pop(i64::MAX) {
            for (kind, row) in due.iter().map(&change) {
                batch.push(kind, row);
                if batch.is_full() {
                    process(&batch)?;
                    batch.clear();
                }
            }
        }
        if batch.is_empty() { Ok(()) } else { process(&batch) }
    }

    /// Takes back the memory of values that are done with.
    #[inline]
    pub fn recycle(&mut self, Due { mut values, .. }: Due) {
        if self.spare.len() < Self::MOST_SPARE && values.capacity() <= Self::LARGEST_SPARE {
            values.clear();
            self.spare.push(values);
        }
    }

    pub(super) fn keep_in(&mut self, storage: &Storage) {
        self.stored.keep_in(storage);
        self.most_recent_bytes = if let Storage::Plain = storage { usize::MAX } else { 1 << 20 };
    }

    pub(super) fn recent_bytes(&self) -> usize {
        self.recent_bytes
    }

    pub(super) fn stored(&mut self) -> &mut KeyedState {
        &mut self.stored
    }

    #[cold]
    pub(super) fn store_recent(&mut self) {
        for (time, values) in std::mem::take(&mut self.recent) {
            let (mut entry, mut start, mut end) = (self.stored.entry(&[]), 0, 0);
            let mut lengths = bytes::values_in(&values).map(|value| u32::WIDTH + value.len()).peekable();
            while let Some(length) = lengths.next() {
                end += length;
                if lengths.peek().is_none_or(|next| end + next - start > CHUNK_BYTES) {
                    entry.set(NUMBERS, entry.get::<u64>(NUMBERS) + 1);
                    entry.ordered_add(CHUNKS, &sortable_pair(time, entry.get(NUMBERS)), &values[start..end]);
                    start = end;
                }
            }
        }
        self.recent_bytes = 0;
        self.find_first_stored();
    }

    fn find_first_stored(&mut self) {
        self.first_stored = self.stored.get(&[]).and_then(|entry| entry.ordered_first_key(CHUNKS).map(time_in));
        if self.first_stored.is_none() {
            self.stored.remove(&[]);
        }
    }

    #[inline(never)]
    fn pop_stored(&mut self) -> Option<Vec<u8>> {
        let (mut entry, mut values) = (self.stored.get(&[])?, self.spare.pop().unwrap_or_default());
        let (place, chunk, _) = entry.ordered_from(CHUNKS, 0).next()?;
        let place = *place.first_chunk::<16>()?;
        values.extend_from_slice(chunk);
        entry.ordered_remove(CHUNKS, &place);
        self.find_first_stored();
        Some(values)
    }
}

impl Due {
    /// The values, oldest first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        bytes::values_in(&self.values)
    }

    /// Whether this is the timer that [`Timers::arm`] last set for an entry, which then has none.
    #[inline]
    pub fn disarms(&self, entry: &mut Entry<'_>, at: usize) -> bool {
        let is_current = entry.get::<bool>(at) && entry.get::<i64>(at + 1) == self.time;
        if is_current {
            entry.set(at, false);
        }
        is_current
    }
}
