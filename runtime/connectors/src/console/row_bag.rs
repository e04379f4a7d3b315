//! A bag of rows that is made for one row to take the place of another, as an update of a group does for each input row.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

const NONE: usize = usize::MAX;

/// A hash table with chains. Unlike one with open addressing, it is not worn down by removals, and a new row gets the
/// memory of the last one removed, which is in the cache.
#[derive(Default)]
pub struct RowBag {
    hasher: RandomState,
    /// The first entry of each chain, which is its latest. Their number is 0 or a power of two.
    chains: Vec<usize>,
    entries: Vec<Entry>,
    free: Vec<usize>,
}

#[derive(Default)]
struct Entry {
    hash: usize,
    next: usize,
    /// `None` if the entry is free.
    place: Option<u64>,
    row: Vec<u8>,
}

impl RowBag {
    pub fn add(&mut self, row: &[u8], place: u64) {
        let index = self.free.pop().unwrap_or_else(|| self.grow());
        let hash = self.hasher.hash_one(row) as usize;
        let (chain, entry) = (hash & (self.chains.len() - 1), &mut self.entries[index]);
        (entry.hash, entry.next, entry.place) = (hash, self.chains[chain], Some(place));
        row.clone_into(&mut entry.row);
        self.chains[chain] = index;
    }

    /// Takes out the latest copy of a row, and gives its place.
    pub fn remove(&mut self, row: &[u8]) -> Option<u64> {
        let hash = self.hasher.hash_one(row) as usize;
        let chain = hash & self.chains.len().checked_sub(1)?;
        let (mut previous, mut index) = (NONE, self.chains[chain]);
        while let entry = self.entries.get(index)?
            && (entry.hash != hash || entry.row != row)
        {
            (previous, index) = (index, entry.next);
        }
        let next = self.entries[index].next;
        *self.entries.get_mut(previous).map_or(&mut self.chains[chain], |entry| &mut entry.next) = next;
        self.free.push(index);
        self.entries[index].place.take()
    }

    /// Each row with its place, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.entries.iter().filter_map(|entry| Some((entry.place?, &entry.row[..])))
    }

    /// Adds an entry that is in no chain, and keeps the chains short.
    fn grow(&mut self) -> usize {
        if self.entries.len() >= self.chains.len() / 2 {
            let mut chains = vec![NONE; (2 * self.chains.len()).max(16)];
            let mut members = Vec::new();
            for &first in &self.chains {
                let next = |&index: &usize| self.entries.get(index).map(|entry| entry.next);
                members.extend(std::iter::successors(Some(first), next).take_while(|&index| index != NONE));
                // From the back, so that the latest copy of a row stays the first.
                for index in members.drain(..).rev() {
                    let chain = self.entries[index].hash & (chains.len() - 1);
                    self.entries[index].next = std::mem::replace(&mut chains[chain], index);
                }
            }
            self.chains = chains;
        }
        self.entries.push(Entry::default());
        self.entries.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_list() {
        let (mut bag, mut list, mut rng) =
            (RowBag::default(), Vec::<(u64, Vec<u8>)>::new(), fastrand::Rng::with_seed(1));
        assert_eq!(bag.remove(b""), None);
        for place in 0..5000 {
            let row = vec![rng.u8(..40); rng.usize(..4)];
            if rng.u8(..5) < 3 {
                bag.add(&row, place);
                list.push((place, row));
            } else {
                let latest = list.iter().rposition(|(_, other)| *other == row);
                assert_eq!(bag.remove(&row), latest.map(|index| list.remove(index).0));
            }
        }
        let mut rows = Vec::from_iter(bag.iter().map(|(place, row)| (place, row.to_vec())));
        rows.sort();
        assert_eq!(rows, list);
    }
}
