//! Opens a snapshot, checks it, and reads its pages.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::folder::{self, Kind};
use super::manifest::{FORMAT_VERSION, HEAD_BYTES, MAGIC, Place, TAIL_BYTES, checksum};
use super::{Manifest, SavedTable, cannot, codec, is_folder, storage};
use crate::error::{Error, Result};
use crate::row;
use crate::state::Image;

/// A snapshot whose manifest is sound.
pub struct Saved<'a> {
    /// Its table of contents.
    pub manifest: Manifest,
    /// Its file. Bytes in memory have a description in its place.
    pub path: PathBuf,
    pages: PageReader<'a>,
}

/// Why a snapshot cannot be used.
pub(super) enum Fault {
    /// Its files are not as they were written, so an older snapshot may stand in.
    Damage(Error),
    Other(Error),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let (Fault::Damage(error) | Fault::Other(error)) = fault;
        error
    }
}

trait Input: Read + Seek {}
impl<T: Read + Seek> Input for T {}

/// Reads pages from the files that hold them.
pub(super) struct PageReader<'a> {
    folder: PathBuf,
    open: HashMap<u64, (PathBuf, Box<dyn Input + 'a>)>,
}

impl Saved<'static> {
    /// Opens a savepoint or a checkpoint, or the newest one in a folder.
    pub fn open(path: &Path) -> Result<Self> {
        let path = if is_folder(path) { folder::newest_snapshot(path)? } else { path.into() };
        Ok(Self::open_file(&path)?)
    }

    pub(super) fn open_file(path: &Path) -> Result<Self, Fault> {
        let file = storage::open(path).map_err(|cause| Fault::Other(cannot("read the snapshot", path)(cause)))?;
        Self::read(path, Box::new(file))
    }
}

impl<'a> Saved<'a> {
    /// Opens the bytes of a savepoint.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        let saved = Self::read(Path::new("the snapshot"), Box::new(io::Cursor::new(bytes)))?;
        if saved.manifest.places().any(|place| place.file != 0) {
            return Err(Error::new("these are the bytes of a checkpoint, whose pages are in other files")
                .with_help("use a savepoint, or give the query that checkpoint's folder"));
        }
        Ok(saved)
    }

    /// Tests the checksum of every page.
    pub fn verify(&mut self) -> Result<()> {
        Ok(self.find_damage()?)
    }

    pub(super) fn find_damage(&mut self) -> Result<(), Fault> {
        let mut places: Vec<_> = self.manifest.places().collect();
        places.sort_by_key(|place| (place.file, place.offset));
        places.into_iter().try_for_each(|place| self.pages.read_page(place).map(drop))
    }

    /// The manifest, and a way to the pages of each of its tables. They must have been verified.
    pub(crate) fn images(&mut self) -> (&Manifest, Images<'_, 'a>) {
        (&self.manifest, Images { manifest: &self.manifest, pages: &mut self.pages, arena: 0, blocks: Vec::new() })
    }

    fn read(path: &Path, mut input: Box<dyn Input + 'a>) -> Result<Self, Fault> {
        let length = input.seek(SeekFrom::End(0)).map_err(|cause| fault(path, cause))?;
        let mut read =
            |offset: u64, length: usize| read_at(&mut *input, offset, length).map_err(|cause| fault(path, cause));
        let head = read(0, HEAD_BYTES)?;
        if !head.starts_with(MAGIC) {
            let error =
                Error::new(format!("{} is damaged, or is no checkpoint or savepoint of flinkc", path.display()));
            return Err(Fault::Damage(error));
        }
        let version = row::get::<u32>(&head, MAGIC.len());
        if version > FORMAT_VERSION {
            let message = format!(
                "{} has version {version} of the stored format, and this flinkc reads only up to {FORMAT_VERSION}",
                path.display()
            );
            return Err(Fault::Other(Error::new(message).with_help("use the newer release that wrote it")));
        }
        let room = length.checked_sub(TAIL_BYTES as u64).ok_or_else(|| damage(path, "it is cut short"))?;
        let tail = read(room, TAIL_BYTES)?;
        let start =
            room.checked_sub(row::get(&tail, 0)).ok_or_else(|| damage(path, "its end is missing or changed"))?;
        let bytes = read(start, (room - start) as usize)?;
        if checksum(&head, &bytes) != row::get::<u64>(&tail, 8) {
            return Err(damage(path, "the checksum of its manifest is wrong"));
        }
        let manifest = codec::decode(&bytes).map_err(|error| damage(path, error.message()))?;
        let mut pages = PageReader::new(path.parent().unwrap_or(path));
        pages.open.insert(0, (path.into(), input));
        Ok(Self { manifest, path: path.into(), pages })
    }
}

impl PageReader<'_> {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), open: HashMap::new() }
    }

    pub(super) fn read_page(&mut self, place: &Place) -> Result<Vec<u8>, Fault> {
        let page = self.read(place.file, place.offset, place.length)?;
        if xxh3_64(&page) != place.checksum {
            let reason = format!("the checksum of the page at byte {} is wrong", place.offset);
            return Err(damage(&self.open[&place.file].0, &reason));
        }
        Ok(page)
    }

    fn read(&mut self, file: u64, offset: u64, length: usize) -> Result<Vec<u8>, Fault> {
        let (path, input) = match self.open.entry(file) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(closed) => {
                let path = Kind::Pages.path(&self.folder, file);
                let input = storage::open(&path).map_err(|cause| fault(&path, cause))?;
                closed.insert((path, Box::new(input)))
            }
        };
        read_at(&mut **input, offset, length).map_err(|cause| fault(path, cause))
    }
}

/// The pages of one table after another.
pub(crate) struct Images<'s, 'a> {
    manifest: &'s Manifest,
    pages: &'s mut PageReader<'a>,
    arena: usize,
    /// Parts of pages of nodes, each under its page and its number in that. Each has one place that it can be in.
    blocks: Vec<((usize, usize), Vec<u8>)>,
}

impl Images<'_, '_> {
    const BLOCK_BYTES: usize = 8 << 10;
    const BLOCKS: usize = 2048;

    pub fn of(&mut self, table: &SavedTable) -> &mut dyn Image {
        (self.arena, self.blocks) = (table.arena, vec![((usize::MAX, 0), Vec::new()); Self::BLOCKS]);
        self
    }

    fn place(&self, arena: usize, page: usize) -> Option<Place> {
        *self.manifest.arenas.get(arena)?.get(page)?
    }
}

impl Image for Images<'_, '_> {
    fn record_pages(&self) -> usize {
        self.manifest.arenas.get(self.arena).map_or(0, Vec::len)
    }

    fn record_page(&mut self, page: usize) -> Result<Vec<u8>> {
        self.place(self.arena, page).map_or(Ok(Vec::new()), |place| Ok(self.pages.read_page(&place)?))
    }

    fn read_node(&mut self, page: usize, mut offset: usize, mut out: &mut [u8]) -> Result<()> {
        let place = self.place(self.arena + 1, page).filter(|place| offset + out.len() <= place.length);
        let place = place.ok_or_else(|| Error::new("the saved state refers to a page that it does not have"))?;
        while !out.is_empty() {
            let (number, within) = (offset / Self::BLOCK_BYTES, offset % Self::BLOCK_BYTES);
            let (name, block) = &mut self.blocks[(page + 257 * number) % Self::BLOCKS];
            if std::mem::replace(name, (page, number)) != (page, number) {
                let (start, rest) = (offset - within, place.length - (offset - within));
                *block = self.pages.read(place.file, place.offset + start as u64, rest.min(Self::BLOCK_BYTES))?;
            }
            let copied;
            (copied, out) = out.split_at_mut(out.len().min(block.len() - within));
            copied.copy_from_slice(&block[within..][..copied.len()]);
            offset += copied.len();
        }
        Ok(())
    }
}

fn read_at(input: &mut dyn Input, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    input.seek(SeekFrom::Start(offset))?;
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn fault(path: &Path, cause: io::Error) -> Fault {
    match cause.kind() {
        ErrorKind::UnexpectedEof => damage(path, "it is cut short"),
        ErrorKind::NotFound => Fault::Damage(Error::new(format!("{} is missing", path.display()))),
        _ => Fault::Other(cannot("read", path)(cause)),
    }
}

fn damage(path: &Path, reason: &str) -> Fault {
    Fault::Damage(Error::new(format!("{} is damaged: {reason}", path.display())))
}
