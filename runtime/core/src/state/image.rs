//! Keyed state as a snapshot has it: the pages of its records and of its nodes, without any index.
//!
//! A restore walks those pages and inserts what it finds. So the new state can have another hash seed, size of page,
//! backend and layout than the old one.

use super::arena::Handle;
use super::expiry::STAMP;
use super::node::{COUNT, LENGTH, Link, PAYLOAD};
use super::record::records_in;
use super::{Captured, Collection, Contents, Entry, Exported, Extent, KeyedState, Piece, Rows, ordered, timers};
use crate::bytes;
use crate::error::Result;
use crate::row::{self, Scalar};

/// What it takes to read the pages of one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The size of an entry's slots.
    pub slots: usize,
    /// The offset of each slot that holds a collection.
    pub collections: Vec<(usize, Collection)>,
    /// Whether the last slot tells when the entry was written.
    pub is_dated: bool,
    /// How many bits of a handle are the offset in its page.
    pub offset_bits: u32,
    /// The number of entries.
    pub keys: usize,
}

/// The pages of one state in a snapshot.
pub trait Image {
    /// One more than the highest number of a page of records.
    fn record_pages(&self) -> usize;

    /// A page of records, which is empty if the number is vacant.
    fn record_page(&mut self, page: usize) -> Result<Vec<u8>>;

    /// Fills `out` from a page of nodes.
    fn read_node(&mut self, page: usize, offset: usize, out: &mut [u8]) -> Result<()>;
}

/// A range of slots with its old and its new offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the struct describes its fields")]
pub struct SlotMove {
    pub from: usize,
    pub to: usize,
    pub width: usize,
}

impl SlotMove {
    pub(super) fn apply(self, old: &[u8], new: &mut [u8]) {
        new[self.to..][..self.width].copy_from_slice(&old[self.from..][..self.width]);
    }

    /// The old offset of the slot that is now `at`, if that is in the range.
    pub(super) fn origin_of(self, at: usize) -> Option<usize> {
        at.checked_sub(self.to).filter(|&within| within < self.width).map(|within| self.from + within)
    }
}

/// How the state of an operator differs between two versions of its query.
pub trait Migration {
    /// The parts of the accumulator that are kept, and its old and its new size.
    fn accumulator(&self) -> (&[SlotMove], [usize; 2]);

    /// Appends a stored row of an input as that input now is.
    fn convert_row(&self, port: usize, row: &[u8], out: &mut Vec<u8>);
}

impl Piece<'_> {
    /// Freezes the pages of its records and of its nodes, if it has any.
    pub fn capture(&mut self, extent: Extent) -> Result<Option<(Shape, [Vec<Captured>; 2])>> {
        if let Self::Timers(timers, _) = self {
            timers.store_recent();
        }
        let Some(state) = self.table() else { return Ok(None) };
        state.put_objects_away(0)?;
        state.shrink();
        let shape = Shape {
            slots: state.layout.size,
            collections: state.layout.collections.clone(),
            is_dated: state.dates_entries(),
            offset_bits: state.records.offset_bits,
            keys: state.index.len(),
        };
        Ok(Some((shape, [&mut state.records, &mut state.heap.nodes].map(|arena| arena.pages.capture(extent)))))
    }

    /// Fills a piece that is empty. What has no time of writing counts as written `now`.
    pub fn restore(&mut self, shape: &Shape, image: &mut dyn Image, migration: &dyn Migration, now: i64) -> Result<()> {
        let mut loader = Loader { shape, image, migration, holds_chunks: false, node: Vec::new(), value: Vec::new() };
        match self {
            Self::Keyed(state, contents) => loader.fill(state, *contents, now),
            Self::Timers(timers, rows) => {
                let rows = rows.map(|rows| (timers::CHUNKS, rows));
                loader.holds_chunks = true;
                loader.fill(timers.stored(), Contents::rows(rows.as_slice()), now)?;
                timers.find_first_stored();
                Ok(())
            }
            Self::Number(_) | Self::Opaque => Ok(()),
        }
    }
}

struct Loader<'a> {
    shape: &'a Shape,
    image: &'a mut dyn Image,
    migration: &'a dyn Migration,
    /// Whether each value of a collection is many values, each after its length.
    holds_chunks: bool,
    /// The block that was read last, and the value that came of it.
    node: Vec<u8>,
    value: Vec<u8>,
}

impl Loader<'_> {
    fn fill(&mut self, state: &mut KeyedState, contents: Contents<'_>, now: i64) -> Result<()> {
        state.set_time(now);
        let (moves, collections) = (self.moves(state, contents), state.layout.collections.clone());
        let cache = state.records.pages.cache().cloned();
        for page in 0..self.image.record_pages() {
            for (_, slots, key) in records_in(&self.image.record_page(page)?, self.shape.slots) {
                let mut entry = state.entry(key);
                moves.iter().for_each(|moved| moved.apply(slots, entry.slots));
                for &(at, collection) in &collections {
                    let Some(from) = moves.iter().find_map(|moved| moved.origin_of(at)) else { continue };
                    entry.set(at, Handle::NONE);
                    self.copy_collection(row::get(slots, from), &mut entry, (at, collection), contents)?;
                }
            }
            while cache.as_ref().is_some_and(|cache| cache.is_crowded()) && state.age() {}
        }
        // The states that are restored next need the room.
        while cache.is_some() && state.age() {}
        Ok(())
    }

    /// The accumulator's parts, then the operator's own slots, then the time of writing.
    fn moves(&self, state: &KeyedState, contents: Contents<'_>) -> Vec<SlotMove> {
        let (parts, [from, to]) =
            if contents.has_accumulator { self.migration.accumulator() } else { (&[][..], [0; 2]) };
        let own_end = self.shape.slots - if self.shape.is_dated { STAMP } else { 0 };
        let stamp = || SlotMove { from: own_end, to: state.layout.size - STAMP, width: STAMP };
        let stamp = (self.shape.is_dated && state.dates_entries()).then(stamp);
        parts.iter().copied().chain([SlotMove { from, to, width: own_end - from }]).chain(stamp).collect()
    }

    fn copy_collection(
        &mut self,
        root: Handle,
        entry: &mut Entry<'_>,
        (at, collection): (usize, Collection),
        contents: Contents<'_>,
    ) -> Result<()> {
        let mut next = Some(root).filter(|&root| root != Handle::NONE);
        let mut ancestors = Vec::new();
        while let Some(block) = next.or_else(|| ancestors.pop()) {
            if let Collection::Value | Collection::Object = collection {
                self.read(block, 0)?;
                self.convert(u32::WIDTH, at, contents)?;
                entry.set_value(at, &self.value);
                break;
            }
            self.read(block, LENGTH)?;
            let [before, after] = [Link::Before, Link::After].map(|link| row::get::<Handle>(&self.node, link as usize));
            let copies = row::get(&self.node, COUNT);
            if collection != Collection::OrderedMap {
                let value_at = PAYLOAD + collection.prefix();
                self.convert(value_at, at, contents)?;
                match collection {
                    Collection::List => entry.push(at, &self.value),
                    _ => _ = entry.add_prefixed(at, &self.node[PAYLOAD..value_at], &self.value, copies),
                }
                next = Some(after).filter(|&after| after != root);
            } else if next.is_some() && before != Handle::NONE {
                // In the order of their keys, neighbours come to share pages.
                ancestors.push(block);
                next = Some(before);
            } else {
                self.convert(self.node.len() - ordered::split_payload(&self.node[PAYLOAD..]).1.len(), at, contents)?;
                entry.ordered_add_copies(at, ordered::split_payload(&self.node[PAYLOAD..]).0, &self.value, copies);
                next = Some(after).filter(|&after| after != Handle::NONE);
            }
        }
        Ok(())
    }

    /// Reads a block whose header ends with the length of the rest.
    fn read(&mut self, block: Handle, length_at: usize) -> Result<()> {
        let ((page, offset), header) = (block.split(self.shape.offset_bits), length_at + u32::WIDTH);
        self.node.resize(header, 0);
        self.image.read_node(page, offset, &mut self.node)?;
        self.node.resize(header + row::get::<u32>(&self.node, length_at) as usize, 0);
        self.image.read_node(page, offset + header, &mut self.node[header..])
    }

    /// Makes the end of the latest block a value of the collection `at`.
    fn convert(&mut self, from: usize, at: usize, contents: Contents<'_>) -> Result<()> {
        let (old, new) = (&self.node[from..], &mut self.value);
        let convert = |rows: Rows, value: &[u8], out: &mut Vec<u8>| {
            let (head, row) = rows.split(value);
            out.extend_from_slice(head);
            self.migration.convert_row(rows.port, row, out);
        };
        new.clear();
        match (contents.rows.iter().find(|(place, _)| *place == at), contents.exported) {
            (Some(&(_, rows)), _) if self.holds_chunks => {
                for value in bytes::values_in(old) {
                    let start = new.len() + u32::WIDTH;
                    new.resize(start, 0);
                    convert(rows, value, new);
                    ((new.len() - start) as u32).write(&mut new[start - u32::WIDTH..]);
                }
            }
            (Some(&(_, rows)), _) => convert(rows, old, new),
            (_, Some((place, layout))) if place == at => {
                *new = Exported(old).rearranged(layout, self.migration.accumulator().0)?;
            }
            _ => new.extend_from_slice(old),
        }
        Ok(())
    }
}
