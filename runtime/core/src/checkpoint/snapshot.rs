//! A job's state at one moment, while it is still in memory.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{HEAD_BYTES, Place, head};
use super::{Files, Manifest};
use crate::error::Result;
use crate::state::Captured;
use crate::types::Timestamp;

pub(crate) struct Snapshot {
    /// It has no places yet.
    pub manifest: Manifest,
    pub arenas: Vec<Vec<Captured>>,
}

impl Snapshot {
    /// Writes one self-contained file. No page may be [`Captured::Unchanged`].
    pub fn write_whole(self, out: &mut dyn Write) -> io::Result<()> {
        let Self { mut manifest, arenas } = self;
        out.write_all(&head())?;
        let mut file = PageFile { out, number: 0, length: HEAD_BYTES as u64 };
        let places = arenas.into_iter().map(|pages| pages.into_iter().map(|page| file.store(page)).collect());
        manifest.arenas = places.collect::<io::Result<_>>()?;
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
        files.replace(&path, |out| self.write_whole(out))?;
        files.sync(folder).map(|()| path)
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

    pub fn append(&mut self, page: &[u8]) -> io::Result<Place> {
        let place = Place { file: self.number, offset: self.length, length: page.len(), checksum: xxh3_64(page) };
        self.length += page.len() as u64;
        self.out.write_all(page).map(|()| place)
    }
}
