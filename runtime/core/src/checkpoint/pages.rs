//! Writes the pages of one worker, from the second checkpoint on only those that have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use super::folder::Kind;
use super::manifest::Place;
use super::saved::PageReader;
use super::snapshot::PageFile;
use super::{Files, Shared, Snapshot, unique_file_number};
use crate::error::Result;
use crate::state::Captured;

/// The most files of pages that one worker uses in one checkpoint.
const MOST_FILES: usize = 48;

/// For each arena, where each of its pages is.
type Places = Vec<Vec<Option<Place>>>;

#[derive(Default)]
pub(crate) struct PageWriter {
    /// Those of the latest checkpoint, if that is this writer's own and the next can build on it.
    places: Option<Places>,
    /// The size of each file that it uses.
    file_sizes: BTreeMap<u64, u64>,
}

impl PageWriter {
    pub fn has_base(&self) -> bool {
        self.places.is_some()
    }

    /// Writes the pages of a worker that does not lead.
    pub fn write_share(&mut self, snapshot: Snapshot, folder: &Path, files: &Files) -> Result<Shared> {
        let (Snapshot { mut manifest, arenas, .. }, file) = (snapshot, unique_file_number());
        files.create_folder(folder)?;
        manifest.arenas = self.write(arenas, folder, file, files)?;
        files.sync(folder).map(|()| Shared { manifest, file })
    }

    /// Writes the file of pages with this number.
    pub(super) fn write(
        &mut self,
        arenas: Vec<Vec<Captured>>,
        folder: &Path,
        number: u64,
        files: &Files,
    ) -> Result<Places> {
        let (earlier, mut places, mut length) = (self.places.take().unwrap_or_default(), Places::new(), 0);
        let sparse = self.sparse_files(&earlier, &arenas);
        let fill = |out: &mut dyn io::Write| {
            let (mut file, mut reader) = (PageFile { out, number, length: 0 }, PageReader::new(folder));
            for (arena, pages) in arenas.into_iter().enumerate() {
                let place = |(index, page): (usize, Captured)| match page {
                    Captured::Unchanged => match earlier[arena][index] {
                        Some(place) if sparse.contains(&place.file) => file.copy(&place, &mut reader).map(Some),
                        place => Ok(place),
                    },
                    page => file.store(page),
                };
                places.push(pages.into_iter().enumerate().map(place).collect::<io::Result<_>>()?);
            }
            length = file.length;
            Ok(())
        };
        files.write(&Kind::Pages.path(folder, number), fill)?;
        let used: BTreeSet<u64> = places.iter().flatten().flatten().map(|place| place.file).collect();
        self.file_sizes.insert(number, length);
        self.file_sizes.retain(|file, _| used.contains(file));
        Ok(self.places.insert(places).clone())
    }

    /// The files whose pages are to be written again: those that are mostly dead, and the smallest if there are many.
    fn sparse_files(&self, earlier: &[Vec<Option<Place>>], arenas: &[Vec<Captured>]) -> BTreeSet<u64> {
        let mut live = BTreeMap::<u64, u64>::new();
        for (place, page) in earlier.iter().zip(arenas).flat_map(|(places, pages)| places.iter().zip(pages)) {
            if let (Some(place), Captured::Unchanged) = (place, page) {
                *live.entry(place.file).or_default() += place.length as u64;
            }
        }
        let mut by_size: Vec<(u64, u64)> = live.into_iter().map(|(file, bytes)| (bytes, file)).collect();
        by_size.sort_unstable();
        let merged = if by_size.len() >= MOST_FILES { MOST_FILES / 2 } else { 0 };
        let is_sparse =
            |&(rank, &(bytes, file)): &(usize, &(u64, u64))| rank < merged || 2 * bytes < self.file_sizes[&file];
        by_size.iter().enumerate().filter(is_sparse).map(|(_, &(_, file))| file).collect()
    }
}
