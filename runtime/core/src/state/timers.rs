//! Keys or rows that wait for a time.

use std::collections::BTreeMap;

use super::Entry;
use crate::row::{self, Scalar};

/// Values by the time that they wait for, and within one time in order of arrival.
#[derive(Default)]
pub struct Timers {
    queue: BTreeMap<i64, Vec<u8>>,
    /// Emptied buffers.
    spare: Vec<Vec<u8>>,
}

/// The values that waited for one time. Each is stored after its length.
pub struct Due {
    /// That time.
    pub time: i64,
    values: Vec<u8>,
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
        let values = match self.queue.last_entry() {
            Some(last) if *last.key() == time => last.into_mut(),
            _ => self.queue.entry(time).or_insert_with(|| self.spare.pop().unwrap_or_default()),
        };
        values.extend((parts.iter().map(|part| part.len()).sum::<usize>() as u32).to_le_bytes());
        parts.iter().for_each(|part| values.extend_from_slice(part));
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
        self.queue.first_key_value().map(|(&time, _)| time)
    }

    /// Takes the values of the earliest time, if that is at most `limit`.
    #[inline]
    pub fn pop(&mut self, limit: i64) -> Option<Due> {
        let (time, values) = self.queue.first_entry().filter(|first| *first.key() <= limit)?.remove_entry();
        Some(Due { time, values })
    }

    /// Takes back the memory of values that are done with.
    #[inline]
    pub fn recycle(&mut self, Due { mut values, .. }: Due) {
        if self.spare.len() < Self::MOST_SPARE && values.capacity() <= Self::LARGEST_SPARE {
            values.clear();
            self.spare.push(values);
        }
    }
}

impl Due {
    /// The values, oldest first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.values[..];
        std::iter::from_fn(move || {
            let length = row::get::<u32>(rest.split_off(..u32::WIDTH)?, 0);
            rest.split_off(..length as usize)
        })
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
