//! State with a time to live, which counts from the last write by the wall clock.
//!
//! A lookup never finds what has expired, and a sweep over the pages frees what no lookup asks for.

use super::arena::Handle;
use super::record::{SLOTS, records_in};
use super::{Collection, Entry, KeyedState, StateLayout};
use crate::context::Context;
use crate::row::{self, Scalar};

/// The size of a time of writing.
pub(super) const STAMP: usize = i64::WIDTH;
/// The most that one sweep reads, so that it holds up no batch for long.
const MOST_SWEPT_BYTES: usize = 8 << 20;

pub(super) struct Expiry {
    lifetime: Lifetime,
    /// The page at which the sweep goes on, and when it last did.
    next_page: usize,
    swept_at: Option<i64>,
}

/// In milliseconds.
enum Lifetime {
    /// Of each entry, whose last slot tells when it was renewed.
    Entries(u64),
    /// Of the values in each of these [`Collection::DatedMultiset`]s. An entry goes with its last value.
    Members(Vec<(usize, u64)>),
}

impl KeyedState {
    /// An empty state whose entries expire so long after [`Entry::renew`], if at all.
    pub fn expiring(mut layout: StateLayout, ttl: Option<u64>) -> Self {
        layout.size += ttl.map_or(0, |_| STAMP);
        Self::new(layout).with_lifetime(ttl.map(Lifetime::Entries))
    }

    /// An empty state in which the values of each collection have a lifetime, if any.
    pub fn with_expiring_members(layout: StateLayout, ttls: &[Option<u64>]) -> Self {
        let lifetimes = layout.collections.iter().zip(ttls).filter_map(|(&(at, _), ttl)| Some((at, (*ttl)?)));
        let lifetimes: Vec<_> = lifetimes.collect();
        Self::new(layout).with_lifetime((!lifetimes.is_empty()).then_some(Lifetime::Members(lifetimes)))
    }

    /// Whether anything in it expires.
    pub fn expires(&self) -> bool {
        self.expiry.is_some()
    }

    /// Sets the time for the lookups and writes to come.
    #[inline]
    pub fn read_clock(&mut self, cx: &Context) {
        if self.expires() {
            self.set_time(cx.now());
        }
    }

    /// Frees what has expired in as many pages as it takes to see each twice in a lifetime.
    pub fn sweep(&mut self, now: i64) {
        self.set_time(now);
        let Some(Expiry { lifetime, next_page, swept_at }) = &mut self.expiry else { return };
        let shortest = match lifetime {
            Lifetime::Entries(ttl) => *ttl,
            Lifetime::Members(lifetimes) => lifetimes.iter().map(|&(_, ttl)| ttl).min().unwrap_or(u64::MAX),
        };
        let (count, elapsed) = (self.records.pages.count(), now.abs_diff(*swept_at.get_or_insert(now)));
        let due = (count as u64).saturating_mul(elapsed.saturating_mul(2)) / shortest.max(1);
        let (mut pages, mut bytes) = (Vec::new(), 0);
        while pages.len() < count.min(due as usize) && bytes < MOST_SWEPT_BYTES {
            *next_page = (*next_page + 1) % count;
            bytes += self.records.pages.size(*pages.push_mut(*next_page));
        }
        // What is still due stays so.
        if bytes < MOST_SWEPT_BYTES && !pages.is_empty() {
            *swept_at = Some(now);
        }
        pages.into_iter().for_each(|page| self.sweep_page(page));
    }

    pub(super) fn set_time(&mut self, now: i64) {
        self.heap.now = now;
        self.heap.dates_entries = self.dates_entries();
    }

    pub(super) fn dates_entries(&self) -> bool {
        matches!(self.expiry, Some(Expiry { lifetime: Lifetime::Entries(_), .. }))
    }

    /// Frees whatever has expired of a record, and tells whether it is still there.
    pub(super) fn survives(&mut self, record: Handle) -> bool {
        let Some(Expiry { lifetime, .. }) = &self.expiry else { return true };
        let now = self.heap.now;
        let is_over = |stamp: i64, ttl: u64| stamp.saturating_add_unsigned(ttl) <= now;
        let slots = &self.records.get(record)[SLOTS..SLOTS + self.layout.size];
        let survives = match lifetime {
            Lifetime::Entries(ttl) => !is_over(row::get(slots, slots.len() - STAMP), *ttl),
            Lifetime::Members(lifetimes) => {
                let has_expired = |heap: &super::node::Heap, slots: &[u8], (at, ttl): (usize, u64)| {
                    let oldest = row::get::<Handle>(slots, at);
                    oldest != Handle::NONE && is_over(row::get(heap.payload(oldest), super::list::TALLY), ttl)
                };
                // Only reading leaves the page out of the next checkpoint.
                if !lifetimes.iter().any(|&lifetime| has_expired(&self.heap, slots, lifetime)) {
                    return true;
                }
                let slots = &mut self.records.get_mut(record)[SLOTS..];
                let mut entry = Entry { slots, heap: &mut self.heap, record, is_new: false };
                for &(at, ttl) in lifetimes {
                    while has_expired(entry.heap, entry.slots, (at, ttl)) {
                        entry.remove_oldest(at, Collection::DatedMultiset);
                    }
                }
                self.layout.collections.iter().any(|&(at, _)| !entry.is_empty(at))
            }
        };
        if !survives {
            let key = smallvec::SmallVec::<[u8; 64]>::from_slice(self.entry_at(record).0);
            self.remove(&key);
        }
        survives
    }

    fn with_lifetime(mut self, lifetime: Option<Lifetime>) -> Self {
        self.needs_care = lifetime.is_some();
        self.expiry = lifetime.map(|lifetime| Expiry { lifetime, next_page: 0, swept_at: None });
        self
    }

    fn sweep_page(&mut self, page: usize) {
        if self.records.pages.size(page) == 0 {
            return;
        }
        let records = records_in(self.records.pages.get(page), self.layout.size);
        for record in records.map(|(offset, ..)| self.records.handle(page, offset)).collect::<Vec<_>>() {
            self.all_pages().into_iter().for_each(super::pages::Pages::make_room);
            self.survives(record);
        }
    }
}

impl Entry<'_> {
    /// Starts its time to live again, if it has one.
    #[inline(always)]
    pub fn renew(&mut self) {
        if self.heap.dates_entries {
            self.set(self.slots.len() - STAMP, self.heap.now);
        }
    }
}
