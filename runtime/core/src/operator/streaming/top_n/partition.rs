//! The rows of one partition in order, with their ranks.
//!
//! A row's *place* is its sort key followed by its *ticket*, which orders ties by arrival.

use xxhash_rust::xxh3::xxh3_64;

use super::RankOptions;
use crate::operator::RankFunction;
use crate::state::{Collection, Contents, Entry, Rows, StateLayout};

/// Each row under its place.
const ROWS: usize = 0;
/// For an updating input, the hash and the ticket of each row, which find it among any number of ties.
const TICKETS: usize = 4;
/// For `DENSE_RANK`, each sort key once.
const DISTINCT: usize = 8;
/// The number of tickets given out.
const ARRIVALS: usize = 12;
const TICKET: usize = size_of::<u64>();

pub struct Partition<'a> {
    pub entry: Entry<'a>,
    pub options: &'a RankOptions,
}

impl Partition<'_> {
    pub const CONTENTS: Contents<'static> = Contents::rows(&[(ROWS, Rows::of(0))]);

    pub fn layout() -> StateLayout {
        StateLayout { size: ARRIVALS + TICKET, ..StateLayout::of(&[Collection::OrderedMap; 3]) }
    }

    pub fn is_empty(&self) -> bool {
        self.entry.is_empty(ROWS)
    }

    /// Adds a row and returns its rank, unless it can never be in range. `place` starts as its sort key.
    pub fn add(&mut self, place: &mut Vec<u8>, row: &[u8]) -> Option<u64> {
        let arrival = self.entry.get::<u64>(ARRIVALS);
        self.entry.set(ARRIVALS, arrival + 1);
        place.extend(if self.options.latest_first { !arrival } else { arrival }.to_be_bytes());
        let rank = self.rank(place);
        if rank > self.options.last && !self.options.updating {
            return None;
        }
        if self.options.function == RankFunction::DenseRank && self.ties(place) == 0 {
            self.entry.ordered_add(DISTINCT, sort_key(place), &[]);
        }
        if self.options.updating {
            self.entry.ordered_add(TICKETS, &ticket_key(place, row), &[]);
        }
        self.entry.ordered_add(ROWS, place, row);
        Some(rank)
    }

    /// The rank of a row that it holds. `place` starts as the row's sort key.
    pub fn find(&self, place: &mut Vec<u8>, row: &[u8]) -> Option<u64> {
        let (hash, length) = (xxh3_64(row).to_be_bytes(), place.len());
        let mut tickets = self.entry.ordered_seek(TICKETS, &hash).map_while(|(key, ..)| key.strip_prefix(&hash));
        let is_held = tickets.any(|ticket| {
            place.truncate(length);
            place.extend_from_slice(ticket);
            self.entry.ordered_seek(ROWS, place).next().is_some_and(|(key, held, _)| key == place && held == row)
        });
        is_held.then(|| self.rank(place))
    }

    pub fn remove(&mut self, place: &[u8], row: &[u8]) {
        self.entry.ordered_remove(TICKETS, &ticket_key(place, row));
        self.forget(place);
    }

    /// Forgets the rows past the last rank, unless one could come back.
    pub fn trim(&mut self, place: &mut Vec<u8>) {
        while !self.options.updating && self.entry.ordered_len(ROWS) > self.options.last {
            let last = self.entry.ordered_len(ROWS) - 1;
            place.clear();
            self.entry.ordered_from(ROWS, last).for_each(|(key, ..)| place.extend_from_slice(key));
            if self.options.function != RankFunction::RowNumber && self.rank(place) <= self.options.last {
                return;
            }
            self.forget(place);
        }
    }

    /// Whether the rows of worse rank would move up without the row at `place`.
    pub fn moves_others(&self, place: &[u8]) -> bool {
        self.options.function != RankFunction::DenseRank || self.ties(place) == 1
    }

    /// The rows whose rank is `rank` or worse, each after its rank.
    pub fn ranked_from(&self, rank: u64) -> impl Iterator<Item = (u64, &[u8])> {
        let key_at = |at: usize, position: u64| self.entry.ordered_from(at, position).next().map(|(key, ..)| key);
        let start = match self.options.function {
            RankFunction::Rank if rank > 1 => {
                key_at(ROWS, rank - 2).map(|better| self.entry.ordered_position(ROWS, &after_ties(better)))
            }
            RankFunction::DenseRank => key_at(DISTINCT, rank - 1).map(|key| self.entry.ordered_position(ROWS, key)),
            _ => Some(rank - 1),
        };
        let start = start.unwrap_or_else(|| self.entry.ordered_len(ROWS));
        let (mut rank, mut previous) = (rank - 1, None);
        self.entry.ordered_from(ROWS, start).zip(start + 1..).map(move |((place, row, _), row_number)| {
            let mut ties = || previous.replace(sort_key(place)) == Some(sort_key(place));
            rank = match self.options.function {
                RankFunction::RowNumber => row_number,
                _ if ties() => rank,
                RankFunction::Rank => row_number,
                RankFunction::DenseRank => rank + 1,
            };
            (rank, row)
        })
    }

    fn rank(&self, place: &[u8]) -> u64 {
        1 + match self.options.function {
            RankFunction::RowNumber => self.entry.ordered_position(ROWS, place),
            RankFunction::Rank => self.entry.ordered_position(ROWS, sort_key(place)),
            RankFunction::DenseRank => self.entry.ordered_position(DISTINCT, sort_key(place)),
        }
    }

    fn forget(&mut self, place: &[u8]) {
        self.entry.ordered_remove(ROWS, place);
        if self.options.function == RankFunction::DenseRank && self.ties(place) == 0 {
            self.entry.ordered_remove(DISTINCT, sort_key(place));
        }
    }

    /// The number of rows with the sort key of `place`, up to 2.
    fn ties(&self, place: &[u8]) -> usize {
        let key = sort_key(place);
        self.entry.ordered_seek(ROWS, key).take(2).filter(|(other, ..)| sort_key(other) == key).count()
    }
}

fn sort_key(place: &[u8]) -> &[u8] {
    &place[..place.len() - TICKET]
}

/// A key after the places of all rows that tie with this one.
fn after_ties(place: &[u8]) -> Vec<u8> {
    [sort_key(place), &[u8::MAX; TICKET + 1]].concat()
}

fn ticket_key(place: &[u8], row: &[u8]) -> [u8; 2 * TICKET] {
    let mut key = [0; 2 * TICKET];
    key[..TICKET].copy_from_slice(&xxh3_64(row).to_be_bytes());
    key[TICKET..].copy_from_slice(&place[place.len() - TICKET..]);
    key
}
