//! The table of contents of a snapshot, and the frame of the file that holds it.

use std::io::{self, Write};
use std::path::PathBuf;

use xxhash_rust::xxh3::Xxh3;

use super::{Identity, codec};
use crate::state::Shape;

/// The version of the stored format. Every later release reads all earlier ones.
pub const FORMAT_VERSION: u32 = 1;
pub(super) const MAGIC: &[u8; 8] = b"flinkc\0s";
/// The magic and the version come first. The manifest's length and a checksum come last.
pub(super) const HEAD_BYTES: usize = 12;
pub(super) const TAIL_BYTES: usize = 16;

/// All that a snapshot holds, apart from the bytes of its pages.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// Which snapshot it is.
    pub header: Header,
    /// Each node of the job.
    pub nodes: Vec<SavedNode>,
    /// For each arena, where each of its pages is. A vacant number has no place.
    pub(super) arenas: Vec<Vec<Option<Place>>>,
}

/// Which snapshot of which job a manifest describes.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// No other snapshot has it.
    pub(crate) id: u64,
    /// It stays the same when the job resumes from its checkpoints.
    pub(crate) job_id: u64,
    /// The job's place in its script.
    pub job_number: usize,
    /// The number of the checkpoint that it is or that was taken with it, or else 0.
    pub number: u64,
    /// When it was taken, in milliseconds since 1970.
    pub taken_at: i64,
    /// Whether the job was yet to read its first row.
    pub(crate) is_blank: bool,
    /// Whether the job had come to its end. It then has no tables.
    pub is_finished: bool,
    /// Whether completing it commits output.
    pub(crate) has_output: bool,
    /// The savepoint that the job last started from.
    pub(crate) origin: Option<Origin>,
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub id: u64,
    pub path: PathBuf,
}

/// The state of one source, operator or sink.
#[derive(Clone, Debug, Default)]
pub struct SavedNode {
    /// What it is.
    pub identity: Identity,
    /// Its watermark, then that of each input.
    pub(crate) watermarks: Vec<i64>,
    /// For a source that has not ended, its place in the order of turns.
    pub(crate) turn: Option<usize>,
    /// What a source or a sink saved.
    pub connector: Vec<u8>,
    pub(crate) numbers: Vec<(String, i64)>,
    /// The seed and the state of each sequence of random numbers.
    pub(crate) sequences: Vec<(u64, u64)>,
    /// Its keyed state and timers.
    pub tables: Vec<SavedTable>,
}

/// One keyed state.
#[derive(Clone, Debug)]
pub struct SavedTable {
    /// Its name within its operator.
    pub name: String,
    /// How to read it.
    pub shape: Shape,
    /// The position of the arena of its records. That of its nodes is the next.
    pub(crate) arena: usize,
}

/// Where the bytes of a page are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// The number of a file of pages, or 0 for the file of the manifest.
    pub file: u64,
    pub offset: u64,
    pub length: usize,
    pub checksum: u64,
}

crate::stored_structs! {
    Manifest { header, nodes, arenas }
    Header { id, job_id, job_number, number, taken_at, is_blank, is_finished, has_output, origin }
    Origin { id, path }
    SavedNode { identity, watermarks, turn, connector, numbers, sequences, tables }
    SavedTable { name, shape, arena }
    Shape { slots, collections, is_dated, offset_bits, keys }
    Place { file, offset, length, checksum }
}

/// The state of a worker that does not lead, whose pages are written. Its nodes have only tables and counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shared {
    pub manifest: Manifest,
    /// The file of pages that it has just written.
    pub file: u64,
}

crate::stored_structs!(Shared { manifest, file });

impl SavedNode {
    pub(crate) fn number(&self, name: &str) -> Option<i64> {
        self.numbers.iter().find(|(key, _)| key == name).map(|(_, number)| *number)
    }
}

impl Manifest {
    /// Adds the state of another worker. A node then has several tables of one name.
    pub(super) fn absorb(&mut self, share: Self) {
        for (node, share) in self.nodes.iter_mut().zip(share.nodes) {
            node.numbers.iter_mut().for_each(|(name, number)| *number += share.number(name).unwrap_or(0));
            let moved = |table: SavedTable| SavedTable { arena: self.arenas.len() + table.arena, ..table };
            node.tables.extend(share.tables.into_iter().map(moved));
        }
        self.arenas.extend(share.arenas);
    }

    /// The size of the pages of a table.
    pub fn bytes_of(&self, table: &SavedTable) -> u64 {
        self.arenas.iter().skip(table.arena).take(2).flatten().flatten().map(|place| place.length as u64).sum()
    }

    pub(super) fn places(&self) -> impl Iterator<Item = &Place> {
        self.arenas.iter().flatten().flatten()
    }

    /// Writes what follows any pages in its file.
    pub(super) fn write_with_tail(&self, out: &mut dyn Write) -> io::Result<()> {
        let bytes = codec::encode(self);
        let tail = [bytes.len() as u64, checksum(&head(), &bytes)].map(u64::to_le_bytes);
        [&bytes[..], tail.as_flattened()].into_iter().try_for_each(|part| out.write_all(part))
    }
}

pub(super) fn head() -> Vec<u8> {
    [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat()
}

pub(super) fn checksum(head: &[u8], manifest: &[u8]) -> u64 {
    let mut hasher = Xxh3::new();
    [head, manifest].into_iter().for_each(|part| hasher.update(part));
    hasher.digest()
}
