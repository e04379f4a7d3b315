//! Writes checkpoints, each with only the pages that have changed, and removes what no kept checkpoint needs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Instant;

use super::folder::Kind;
use super::manifest::{Place, head};
use super::saved::PageReader;
use super::snapshot::PageFile;
use super::{Files, Folder, Saved, Snapshot};
use crate::error::{Error, Result};
use crate::state::{Captured, Extent};

/// The most files of pages that one checkpoint uses.
const MOST_FILES: usize = 48;

pub(crate) struct Writer {
    pub folder: Folder,
    files: Files,
    retained: usize,
    next_number: u64,
    /// Where the latest checkpoint has each page, if that is this writer's own and the next can build on it.
    places: Option<Vec<Vec<Option<Place>>>>,
    /// The size of each file of pages that it uses.
    file_sizes: BTreeMap<u64, u64>,
    /// The files of pages that each kept checkpoint uses.
    kept: BTreeMap<u64, BTreeSet<u64>>,
}

impl Writer {
    /// A writer that keeps so many checkpoints, among them those that are in the folder already.
    pub fn new(folder: Folder, files: Files, retained: usize) -> Result<Self> {
        folder.leftovers()?.iter().try_for_each(|path| files.remove(path))?;
        let numbers = Kind::Checkpoint.list(&folder.path)?;
        let files_of = |&number: &u64| {
            let saved = Saved::open_file(&Kind::Checkpoint.path(&folder.path, number)).ok()?;
            Some((number, saved.manifest.places().map(|place| place.file).collect()))
        };
        let kept = numbers.iter().filter_map(files_of).collect();
        let next_number = numbers.last().copied().unwrap_or(0).max(folder.last_commit()?) + 1;
        Ok(Self { folder, files, retained, next_number, places: None, file_sizes: BTreeMap::new(), kept })
    }

    /// The number of a new checkpoint, and the pages that it needs. Unless it is written, the next needs all.
    pub fn start(&mut self) -> (u64, Extent) {
        self.next_number += 1;
        (self.next_number - 1, if self.places.is_some() { Extent::Changes } else { Extent::Base })
    }

    /// The checkpoint that was started will not be written.
    pub fn abandon(&mut self) {
        self.places = None;
    }

    /// Writes the checkpoint that was started. Once this succeeds, its output may be committed.
    pub fn write(&mut self, Snapshot { mut manifest, arenas }: Snapshot, deadline: Option<Instant>) -> Result<()> {
        let (number, earlier) = (manifest.header.number, self.places.take().unwrap_or_default());
        let (files, folder) = (self.files.clone(), self.folder.path.clone());
        let check_time = || match deadline {
            Some(deadline) if Instant::now() > deadline => {
                Err(Error::new("it took longer than 'execution.checkpointing.timeout'")
                    .with_help("allow more time, or put the checkpoint folder on a faster disk"))
            }
            _ => Ok(()),
        };
        let (sparse, mut length) = (self.sparse_files(&earlier, &arenas), 0);
        let pages_path = Kind::Pages.path(&folder, number);
        let fill = |out: &mut dyn io::Write| {
            let (mut file, mut reader) = (PageFile { out, number, length: 0 }, PageReader::new(&folder));
            for (arena, pages) in arenas.into_iter().enumerate() {
                let place = |(index, page): (usize, Captured)| match page {
                    Captured::Unchanged => match earlier[arena][index] {
                        Some(place) if sparse.contains(&place.file) => {
                            let page =
                                reader.read_page(&place).map_err(|fault| io::Error::other(Error::from(fault)))?;
                            file.append(&page).map(Some)
                        }
                        place => Ok(place),
                    },
                    page => file.store(page),
                };
                manifest.arenas.push(pages.into_iter().enumerate().map(place).collect::<io::Result<_>>()?);
            }
            length = file.length;
            Ok(())
        };
        files.write(&pages_path, fill)?;
        let in_time = files.sync(&folder).and_then(|()| check_time());
        in_time.inspect_err(|_| _ = files.remove(&pages_path))?;
        files.replace(&Kind::Checkpoint.path(&folder, number), |out| {
            out.write_all(&head()).and_then(|()| manifest.write_with_tail(out))
        })?;
        let used: BTreeSet<u64> = manifest.places().map(|place| place.file).collect();
        self.file_sizes.insert(number, length);
        self.file_sizes.retain(|file, _| used.contains(file));
        self.kept.insert(number, used);
        files.sync(&folder)?;
        if manifest.header.has_output {
            self.folder.mark_committed(number, &files)?;
        }
        self.places = Some(manifest.arenas);
        Ok(())
    }

    /// Removes the oldest checkpoints, and then the files of pages that none of the others uses.
    pub fn tidy(&mut self) -> Result<()> {
        while self.kept.len() > self.retained {
            self.kept.pop_first();
        }
        let (folder, last_commit) = (&self.folder.path, self.folder.last_commit()?);
        let remove = |kind: Kind, is_needed: &dyn Fn(u64) -> bool| {
            let needless = kind.list(folder)?.into_iter().filter(|&number| !is_needed(number));
            needless.map(|number| kind.path(folder, number)).try_for_each(|path| self.files.remove(&path))
        };
        remove(Kind::Checkpoint, &|number| self.kept.contains_key(&number))?;
        remove(Kind::Pages, &|number| self.kept.values().any(|used| used.contains(&number)))?;
        remove(Kind::Committed, &|number| number == last_commit)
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
