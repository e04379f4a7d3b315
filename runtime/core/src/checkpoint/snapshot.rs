//! A job's state at one moment, while it is still in memory.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::folder::Kind;
use super::manifest::{HEAD_BYTES, Place, head};
use super::saved::PageReader;
use super::{Files, Manifest, Shared, storage};
use crate::error::{Error, Result};
use crate::state::Captured;
use crate::types::Timestamp;

pub(crate) struct Snapshot {
    /// It has no places yet.
    pub manifest: Manifest,
    pub arenas: Vec<Vec<Captured>>,
    /// The state of the job's other workers.
    pub shares: Vec<Shared>,
}

impl Snapshot {
    /// Writes one self-contained file. No page may be [`Captured::Unchanged`], and those of shares are in `folder`.
    pub fn write_whole(self, out: &mut dyn Write, folder: &Path) -> io::Result<()> {
        let Self { mut manifest, arenas, shares } = self;
        out.write_all(&head())?;
        let mut file = PageFile { out, number: 0, length: HEAD_BYTES as u64 };
        let places = arenas.into_iter().map(|pages| pages.into_iter().map(|page| file.store(page)).collect());
        manifest.arenas = places.collect::<io::Result<_>>()?;
        let mut reader = PageReader::new(folder);
        for mut share in shares {
            for place in share.manifest.arenas.iter_mut().flatten().flatten() {
                *place = file.copy(place, &mut reader)?;
            }
            manifest.absorb(share.manifest);
        }
        manifest.write_with_tail(out)
    }

    /// Writes a new savepoint in `folder`, and returns its path.
    pub fn write_savepoint(self, folder: &Path, files: &Files) -> Result<PathBuf> {
        let header = &self.manifest.header;
        let time = Timestamp::from_millis(header.taken_at);
        let ((year, month, day), (hour, minute, second)) = (time.date().ymd(), time.time().hms());
        let name =
            format!("savepoint-{year}{month:02}{day:02}-{hour:02}{minute:02}{second:02}-{:08x}", header.id as u32);
        let path = folder.join(name);
        files.create_folder(folder)?;
        let drafts: Vec<_> = self.shares.iter().map(|share| Kind::Pages.path(folder, share.file)).collect();
        let written = self.find_shares(folder).and_then(|()| files.replace(&path, |out| self.write_whole(out, folder)));
        written.and(drafts.iter().try_for_each(|draft| files.remove(draft)))?;
        files.sync(folder).map(|()| path)
    }

    /// Makes sure that the other workers have written to the same folder as this one.
    pub fn find_shares(&self, folder: &Path) -> Result<()> {
        let is_missing = |share: &Shared| !storage::exists(&Kind::Pages.path(folder, share.file));
        let Some(position) = self.shares.iter().position(is_missing) else { return Ok(()) };
        Err(Error::new(format!("what worker {} wrote to {} is not there", position + 1, folder.display()))
            .with_help("use a folder that all machines share, or an s3:// path"))
    }
}

/// A file that pages are appended to.
pub(super) struct PageFile<'a> {
    pub out: &'a mut dyn Write,
    pub number: u64,
    pub length: u64,
}

impl PageFile<'_> {
    /// Appends a page if the snapshot has its bytes, and lets go of it, which spares the job a copy.
    pub fn store(&mut self, page: Captured) -> io::Result<Option<Place>> {
        match page {
            Captured::Vacant | Captured::Unchanged => Ok(None),
            Captured::Frozen(page) => self.append(&page).map(Some),
            Captured::Stored(page) => self.append(&page.read()?).map(Some),
        }
    }

    /// Appends a page of another file.
    pub fn copy(&mut self, place: &Place, reader: &mut PageReader<'_>) -> io::Result<Place> {
        self.append(&reader.read_page(place).map_err(|fault| io::Error::other(Error::from(fault)))?)
    }

    fn append(&mut self, page: &[u8]) -> io::Result<Place> {
        let place = Place { file: self.number, offset: self.length, length: page.len(), checksum: xxh3_64(page) };
        self.length += page.len() as u64;
        self.out.write_all(page).map(|()| place)
    }
}
