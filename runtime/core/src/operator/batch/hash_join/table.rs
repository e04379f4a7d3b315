//! The index of the build rows that are in memory.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;

use crate::error::Result;
use crate::operator::batch::pairs::{Candidates, Pairs};
use crate::operator::{JoinKind, Side};
use crate::spill::{Place, Record, Share, Spool};

/// The end of a chain.
const NONE: u32 = u32::MAX;

/// The most rows that one table numbers.
pub const MOST_ROWS: usize = NONE as usize - 1;

/// A spool for rows that may become a table, which counts the memory of that table too.
pub fn new_rows(share: &Share) -> Spool {
    Spool::indexed(share, size_of::<Link>() + 2 * size_of::<Bucket>() + size_of::<bool>())
}

/// Chains of rows by their hash, each in order of arrival. It is built once, at its final size.
pub struct Table {
    side: Side,
    rows: Spool,
    hasher: RandomState,
    buckets: Vec<Bucket>,
    links: Vec<Link>,
    /// Whether each row has had a match, if the join cares.
    matched: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Bucket {
    first: u32,
    /// A Bloom filter of the chain, which spares most keys without a match from following it.
    filter: u32,
}

struct Link {
    place: Place,
    hash: Hash,
    next: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Hash(u32);

impl Hash {
    #[inline]
    fn of(hasher: &RandomState, key: &[u8]) -> Self {
        let mut hasher = hasher.build_hasher();
        hasher.write(key);
        Self(hasher.finish() as u32)
    }

    /// Its bucket, among a power of two.
    #[inline]
    fn bucket(self, count: usize) -> usize {
        self.0 as usize & (count - 1)
    }

    /// Its two bits in a filter.
    #[inline]
    fn bits(self) -> u32 {
        1 << (self.0 >> 27) | 1 << (self.0 >> 22 & 31)
    }
}

impl Table {
    /// Indexes rows of `side` that have not spilled.
    pub fn new(side: Side, rows: Spool, kind: JoinKind) -> Self {
        let (hasher, count) = (RandomState::default(), rows.len().next_power_of_two());
        let mut links = Vec::with_capacity(rows.len());
        links.extend(rows.places().map(|place| Link {
            place,
            hash: Hash::of(&hasher, rows.at(place).key),
            next: NONE,
        }));
        let mut buckets = vec![Bucket { first: NONE, filter: 0 }; count];
        for (number, link) in links.iter_mut().enumerate().rev() {
            let bucket = &mut buckets[link.hash.bucket(count)];
            link.next = std::mem::replace(&mut bucket.first, number as u32);
            bucket.filter |= link.hash.bits();
        }
        let matched = vec![false; if kind.tracks(side) { rows.len() } else { 0 }];
        Self { side, rows, hasher, buckets, links, matched }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Lets a row of the other side meet its partners, and tells whether any matches.
    #[inline]
    pub fn probe(&mut self, Record { key, row }: Record<'_>, pairs: &mut Pairs<'_, '_>) -> Result<bool> {
        let hash = Hash::of(&self.hasher, key);
        let Bucket { first, filter } = self.buckets[hash.bucket(self.buckets.len())];
        if filter & hash.bits() != hash.bits() {
            return Ok(false);
        }
        let mut chain = Chain { rows: &self.rows, links: &self.links, key, hash, next: first };
        pairs.meet_all(self.side.other(), row, &mut chain, &mut self.matched)
    }

    /// Settles its rows, once they have met all of the other side.
    pub fn finish(self, pairs: &mut Pairs<'_, '_>) -> Result<()> {
        let mut rows = self.links.iter().zip(self.matched);
        rows.try_for_each(|(link, has_match)| pairs.settle(self.side, self.rows.at(link.place).row, has_match))
    }
}

struct Chain<'a> {
    rows: &'a Spool,
    links: &'a [Link],
    key: &'a [u8],
    hash: Hash,
    next: u32,
}

impl Candidates for Chain<'_> {
    #[inline]
    fn next(&mut self) -> Result<Option<(usize, &[u8])>> {
        while let Some(link) = self.links.get(self.next as usize) {
            let number = std::mem::replace(&mut self.next, link.next) as usize;
            if link.hash == self.hash {
                let Record { key, row } = self.rows.at(link.place);
                if key == self.key {
                    return Ok(Some((number, row)));
                }
            }
        }
        Ok(None)
    }
}
