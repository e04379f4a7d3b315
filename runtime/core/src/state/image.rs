//! Keyed state as a snapshot has it: the pages of its records and of its nodes, without any index.
//!
//! A restore walks those pages and inserts what it finds. So the new state can have another hash seed, size of page,
//! backend, layout and number of workers than the old one.

use super::arena::Handle;
use super::expiry::STAMP;
use super::node::{COUNT, LENGTH, Link, PAYLOAD};
use super::record::records_in;
use super::{
    Captured, Collection, Contents, Entry, Exported, Extent, KeyedState, Piece, Rows, Timers, ordered, timers,
};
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

/// Tells what belongs to the worker that restores.
pub trait Owner {
    /// Whether the state under one of the operator's keys does.
    fn has_key(&mut self, key: &[u8]) -> bool;

    /// Whether a waiting row of an input does.
    fn has_row(&mut self, port: usize, row: &[u8]) -> Result<bool>;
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

    /// Adds what `owner` wants of a saved table. What has no time of writing counts as written `now`.
    pub fn restore(
        &mut self,
        (shape, image): (&Shape, &mut dyn Image),
        migration: &dyn Migration,
        owner: &mut dyn Owner,
        now: i64,
    ) -> Result<()> {
        let mut loader = Loader { shape, image, migration, node: Vec::new(), value: Vec::new() };
        match self {
            Self::Keyed(state, contents) => loader.fill(state, *contents, owner, now),
            Self::Timers(timers, rows) => loader.set_timers(timers, *rows, owner),
            Self::Number(_) | Self::Numbers(_) | Self::Tally(_) | Self::Opaque(_) => Ok(()),
        }
    }
}

struct Loader<'a> {
    shape: &'a Shape,
    image: &'a mut dyn Image,
    migration: &'a dyn Migration,
    /// The block that was read last, and the value that came of it.
    node: Vec<u8>,
    value: Vec<u8>,
}

impl Loader<'_> {
    fn fill(&mut self, state: &mut KeyedState, contents: Contents<'_>, owner: &mut dyn Owner, now: i64) -> Result<()> {
        state.set_time(now);
        let (moves, collections) = (self.moves(state, contents), state.layout.collections.clone());
        let cache = state.records.pages.cache().cloned();
        for page in 0..self.image.record_pages() {
            let page = self.image.record_page(page)?;
            for (_, slots, key) in records_in(&page, self.shape.slots).filter(|(.., key)| owner.has_key(key)) {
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

    fn set_timers(&mut self, timers: &mut Timers, rows: Option<Rows>, owner: &mut dyn Owner) -> Result<()> {
        let mut set_chunk = |Self { node, value: converted, migration, .. }: &mut Self| {
            let (place, chunk) = ordered::split_payload(&node[PAYLOAD..]);
            for value in bytes::values_in(chunk) {
                let (head, row) = rows.map_or((value, &[][..]), |rows| rows.split(value));
                converted.clear();
                rows.inspect(|rows| migration.convert_row(rows.port, row, converted));
                let is_own =
                    if let Some(rows) = rows { owner.has_row(rows.port, converted)? } else { owner.has_key(value) };
                if is_own {
                    timers.set_from(bytes::time_in(place), &[head, converted]);
                }
            }
            Ok(())
        };
        for page in 0..self.image.record_pages() {
            for (_, slots, _) in records_in(&self.image.record_page(page)?, self.shape.slots) {
                self.walk_ordered(row::get(slots, timers::CHUNKS), &mut set_chunk)?;
            }
        }
        let stored = timers.stored();
        while stored.records.pages.cache().is_some() && stored.age() {}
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
        match collection {
            _ if root == Handle::NONE => Ok(()),
            Collection::Value | Collection::Object => {
                self.read(root, 0)?;
                self.convert(u32::WIDTH, at, contents).map(|()| entry.set_value(at, &self.value))
            }
            // In the order of their keys, neighbours come to share pages.
            Collection::OrderedMap => self.walk_ordered(root, &mut |loader| {
                let value_at = loader.node.len() - ordered::split_payload(&loader.node[PAYLOAD..]).1.len();
                loader.convert(value_at, at, contents)?;
                let (key, copies) = (ordered::split_payload(&loader.node[PAYLOAD..]).0, row::get(&loader.node, COUNT));
                entry.ordered_add_copies(at, key, &loader.value, copies);
                Ok(())
            }),
            _ => {
                let (mut next, value_at) = (Some(root), PAYLOAD + collection.prefix());
                while let Some(block) = next {
                    self.read(block, LENGTH)?;
                    self.convert(value_at, at, contents)?;
                    let (prefix, copies) = (&self.node[PAYLOAD..value_at], row::get(&self.node, COUNT));
                    match collection {
                        Collection::List => entry.push(at, &self.value),
                        _ => _ = entry.add_prefixed(at, prefix, &self.value, copies),
                    }
                    next = Some(row::get(&self.node, Link::After as usize)).filter(|&after| after != root);
                }
                Ok(())
            }
        }
    }

    /// Reads each block of an ordered map in the order of their keys, and calls `visit` after each.
    fn walk_ordered(&mut self, root: Handle, visit: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let (mut next, mut ancestors) = (Some(root).filter(|&root| root != Handle::NONE), Vec::new());
        while let Some(block) = next.or_else(|| ancestors.pop()) {
            self.read(block, LENGTH)?;
            let [before, after] = [Link::Before, Link::After].map(|link| row::get::<Handle>(&self.node, link as usize));
            if next.is_some() && before != Handle::NONE {
                ancestors.push(block);
                next = Some(before);
            } else {
                visit(self)?;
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
        new.clear();
        match (contents.rows.iter().find(|(place, _)| *place == at), contents.exported) {
            (Some(&(_, rows)), _) => {
                let (head, row) = rows.split(old);
                new.extend_from_slice(head);
                self.migration.convert_row(rows.port, row, new);
            }
            (_, Some((place, layout))) if place == at => {
                *new = Exported(old).rearranged(layout, self.migration.accumulator().0)?;
            }
            _ => new.extend_from_slice(old),
        }
        Ok(())
    }
}
