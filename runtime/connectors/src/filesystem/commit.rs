//! The second phase of the file sink's commit: what makes its files visible.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use flinkc_core::Result;
use flinkc_core::checkpoint::Files;
use flinkc_core::connector::Transaction;

use super::cannot;
use super::parts::hidden;

/// What a commit does, in this order. The paths are relative to the table's.
#[derive(Clone, Default)]
pub struct Changes {
    /// The complete files, which get their visible names.
    pub shown: Vec<PathBuf>,
    /// What an overwrite replaces.
    pub removed: Vec<PathBuf>,
    /// The empty files that tell that a partition is complete.
    pub markers: BTreeSet<PathBuf>,
}

flinkc_core::stored_structs!(Changes { shown, removed, markers });

impl Changes {
    /// Makes them. Those that an earlier attempt has made stay so, even if a reader has since taken the file away.
    pub fn apply(&self, root: &Path, files: &Files) -> Result<()> {
        for file in self.shown.iter().map(|file| root.join(file)) {
            if hidden(&file).try_exists().map_err(cannot("find", &file))? {
                files.rename(&hidden(&file), &file)?;
            }
        }
        self.removed.iter().try_for_each(|path| files.remove(&root.join(path)))?;
        let markers = self.markers.iter().map(|marker| root.join(marker));
        let mut markers = markers.filter(|marker| marker.parent().is_some_and(Path::is_dir));
        markers.try_for_each(|marker| files.write(&marker, |_| Ok(())))
    }
}

pub struct Commit {
    pub root: PathBuf,
    pub files: Files,
    pub changes: Changes,
    /// The files that go on after the snapshot.
    pub open: Vec<PathBuf>,
}

impl Commit {
    /// Syncs the folders from each of these files up to the table's, where they are still there.
    fn sync_folders<'a>(&self, files: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let folders: BTreeSet<_> = files.flat_map(|file| file.ancestors().skip(1)).collect();
        folders
            .iter()
            .map(|folder| self.root.join(folder))
            .filter(|folder| folder.is_dir())
            .try_for_each(|folder| self.files.sync(&folder))
    }
}

impl Transaction for Commit {
    fn make_durable(&self) -> Result<()> {
        let written = || self.changes.shown.iter().chain(&self.open);
        written().try_for_each(|file| self.files.sync(&hidden(&self.root.join(file))))?;
        self.sync_folders(written())
    }

    fn has_output(&self) -> bool {
        !self.changes.shown.is_empty()
    }

    fn commit(&self) -> Result<()> {
        let Changes { shown, removed, markers } = &self.changes;
        self.changes.apply(&self.root, &self.files)?;
        self.sync_folders(shown.iter().chain(removed).chain(markers))
    }
}
