//! Writes checkpoints, and removes what no kept checkpoint needs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::folder::Kind;
use super::manifest::head;
use super::{Files, Folder, PageWriter, Saved, Snapshot};
use crate::error::{Error, Result};
use crate::state::Extent;
use crate::watch::CheckpointCost;

pub(crate) struct Writer {
    pub folder: Folder,
    files: Files,
    retained: usize,
    next_number: u64,
    pages: PageWriter,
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
        Ok(Self { folder, files, retained, next_number, pages: PageWriter::default(), kept })
    }

    /// The number of a new checkpoint, and the pages that it needs. Unless it is written, the next needs all.
    pub fn start(&mut self) -> (u64, Extent) {
        self.next_number += 1;
        (self.next_number - 1, if self.is_incremental() { Extent::Changes } else { Extent::Base })
    }

    /// Whether the next checkpoint can build on the latest.
    pub fn is_incremental(&self) -> bool {
        self.pages.has_base()
    }

    /// The checkpoint that was started will not be written.
    pub fn abandon(&mut self) {
        self.pages = PageWriter::default();
    }

    /// Writes the checkpoint that was started. Once this succeeds, its output may be committed.
    pub fn write(
        &mut self,
        snapshot: Snapshot,
        started_at: Instant,
        deadline: Option<Instant>,
    ) -> Result<CheckpointCost> {
        self.write_files(snapshot, started_at, deadline).inspect_err(|_| self.abandon())
    }

    fn write_files(
        &mut self,
        snapshot: Snapshot,
        started_at: Instant,
        deadline: Option<Instant>,
    ) -> Result<CheckpointCost> {
        let (files, folder) = (self.files.clone(), self.folder.path.clone());
        snapshot.find_shares(&folder)?;
        let Snapshot { mut manifest, arenas, shares } = snapshot;
        let number = manifest.header.number;
        let check_time = || match deadline {
            Some(deadline) if Instant::now() > deadline => {
                Err(Error::new("it took longer than 'execution.checkpointing.timeout'")
                    .with_help("allow more time, or put the checkpoint folder on a faster disk"))
            }
            _ => Ok(()),
        };
        let file = self.folder.pages_file(number);
        manifest.arenas = self.pages.write(arenas, &folder, file, &files)?;
        shares.into_iter().for_each(|share| manifest.absorb(share.manifest));
        let in_time = files.sync(&folder).and_then(|()| check_time()).and_then(|()| self.folder.check_tenancy());
        in_time.inspect_err(|_| _ = files.remove(&Kind::Pages.path(&folder, file)))?;
        let mut encoded = head();
        files.replace(&Kind::Checkpoint.path(&folder, number), |out| {
            manifest.write_with_tail(&mut encoded).and_then(|()| out.write_all(&encoded))
        })?;
        let (mut bytes, mut full_bytes) = (encoded.len() as u64, encoded.len() as u64);
        let earlier = self.kept.last_key_value().map(|(_, files)| files);
        for place in manifest.places() {
            full_bytes += place.length as u64;
            bytes += if earlier.is_some_and(|files| files.contains(&place.file)) { 0 } else { place.length as u64 };
        }
        self.kept.insert(number, manifest.places().map(|place| place.file).collect());
        files.sync(&folder)?;
        if manifest.header.has_output {
            self.folder.mark_committed(number, &files)?;
        }
        Ok(CheckpointCost { duration: started_at.elapsed(), bytes, full_bytes })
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
}
