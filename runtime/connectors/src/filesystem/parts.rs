//! The files that a sink writes. Each has a hidden name until it is committed.
//!
//! Records wait in memory and are appended in large pieces, so only one file is ever open, however many partitions
//! there are.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use flinkc_core::checkpoint::Files;
use flinkc_core::{Error, Result};

use super::cannot;

/// What one partition may hold in memory, and what all of them may.
const PARTITION_BUFFER_BYTES: usize = 256 << 10;
const TOTAL_BUFFER_BYTES: usize = 32 << 20;
const HIDDEN_SUFFIX: &str = ".inprogress";

/// The file that a partition's records go to. Its paths are relative to the table's.
#[derive(Clone, Default)]
pub struct Part {
    pub folder: PathBuf,
    /// The name that it will be visible under, once it is on disk.
    name: Option<String>,
    size: u64,
    /// When it got its first and its last record, in milliseconds.
    pub opened_at: i64,
    pub written_at: i64,
    buffer: Vec<u8>,
}

/// What the names of a sink's files start with. The time comes first, so that a reader finds rows in the order in
/// which they were written. The rest stays the same when the job resumes, and tells which hidden files are its own.
#[derive(Clone, Copy)]
pub struct Stem {
    pub millis: i64,
    pub owner: u64,
}

flinkc_core::stored_structs! {
    Part { folder, name, size, opened_at, written_at, buffer }
    Stem { millis, owner }
}

pub struct Parts {
    pub root: PathBuf,
    pub stem: Stem,
    files: Files,
    header: Vec<u8>,
    size_limit: u64,
    /// The position in `open` for each folder below the root.
    positions: HashMap<Vec<u8>, usize>,
    pub open: Vec<Part>,
    buffered: usize,
    /// The files that are complete, still hidden, and no part of any transaction.
    complete: Vec<PathBuf>,
    next_number: usize,
    /// Whether a checkpoint may count on the hidden files, which must then outlive a failure.
    pub are_checkpointed: bool,
}

impl Part {
    /// The path that its file will be visible under.
    pub fn file(&self) -> Option<PathBuf> {
        self.name.as_ref().map(|name| self.folder.join(name))
    }
}

impl Parts {
    pub fn new(root: PathBuf, millis: i64, header: Vec<u8>, size_limit: u64, files: Files) -> Self {
        let stem = Stem { millis, owner: fastrand::u64(..1 << 48) };
        let (positions, open, complete, buffered, next_number, are_checkpointed) = Default::default();
        Self {
            root,
            stem,
            files,
            header,
            size_limit,
            positions,
            open,
            buffered,
            complete,
            next_number,
            are_checkpointed,
        }
    }

    /// Adds the record that `write` appends to the partition in `folder`, which is relative to the root.
    pub fn append(&mut self, folder: &[u8], now: i64, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let position = if folder.is_empty() && !self.open.is_empty() { 0 } else { self.position(folder) };
        let part = &mut self.open[position];
        let before = part.buffer.len();
        if part.size == 0 {
            part.buffer.extend_from_slice(&self.header);
            part.opened_at = now;
        }
        write(&mut part.buffer)?;
        self.buffered += part.buffer.len() - before;
        part.size += (part.buffer.len() - before) as u64;
        part.written_at = now;
        if part.size >= self.size_limit {
            self.end(folder)?;
        } else if part.buffer.len() >= PARTITION_BUFFER_BYTES {
            self.spill(position)?;
        } else if self.buffered >= TOTAL_BUFFER_BYTES {
            self.spill_all()?;
        }
        Ok(())
    }

    /// How large the open file of a partition is.
    pub fn size_of(&self, folder: &[u8]) -> u64 {
        self.positions.get(folder).map_or(0, |&position| self.open[position].size)
    }

    /// Completes the open file of a partition.
    pub fn end(&mut self, folder: &[u8]) -> Result<()> {
        let position = self.position(folder);
        self.spill(position)?;
        self.complete.extend(self.open[position].file());
        (self.open[position].name, self.open[position].size) = (None, 0);
        Ok(())
    }

    /// Writes out all records, ends the parts that are due, and takes every file that is complete.
    pub fn roll(&mut self, is_due: impl Fn(&Part) -> bool) -> Result<Vec<PathBuf>> {
        self.spill_all()?;
        self.complete.extend(
            self.open.extract_if(.., |part| part.name.is_none() || is_due(part)).filter_map(|part| part.file()),
        );
        self.index_open_parts();
        Ok(std::mem::take(&mut self.complete))
    }

    /// Goes on with the parts that a checkpoint had open, less what was written to them after it.
    pub fn reopen(&mut self, parts: Vec<Part>, must_exist: bool) -> Result<()> {
        for part in parts {
            let path = hidden(&self.root.join(part.file().unwrap_or_default()));
            let length = path.metadata().map(|metadata| metadata.len());
            if length.is_ok_and(|length| length >= part.size) {
                let file = File::options().write(true).open(&path);
                file.and_then(|file| file.set_len(part.size)).map_err(cannot("truncate", &path))?;
                self.open.push(part);
            } else if must_exist || path.exists() {
                let error =
                    Error::new(format!("{} is missing or cut short, and held rows of the checkpoint", path.display()));
                return Err(error.with_help("put it back; a sink's hidden files must stay until they are committed"));
            }
        }
        self.index_open_parts();
        Ok(())
    }

    /// Removes the hidden files that an earlier run began after its last checkpoint, which knows those that are `held`.
    pub fn remove_strays(&self, held: &[PathBuf]) -> Result<()> {
        let open: HashSet<_> = self
            .open
            .iter()
            .filter_map(Part::file)
            .chain(held.iter().cloned())
            .map(|file| hidden(&self.root.join(file)))
            .collect();
        let (owner, mut folders) = (format!("-{:012x}-", self.stem.owner), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(&folder).map_err(cannot("list", &folder))? {
                let entry = entry.map_err(cannot("list", &folder))?;
                let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if name.ends_with(HIDDEN_SUFFIX) && name.contains(&owner) && !open.contains(&path) {
                    self.files.remove(&path)?;
                }
            }
        }
        Ok(())
    }

    fn index_open_parts(&mut self) {
        let key = |part: &Part| part.folder.as_os_str().as_encoded_bytes().to_vec();
        self.positions = self.open.iter().map(key).zip(0..).collect();
    }

    fn position(&mut self, folder: &[u8]) -> usize {
        if let Some(&position) = self.positions.get(folder) {
            return position;
        }
        self.positions.insert(folder.into(), self.open.len());
        self.open.push(Part { folder: String::from_utf8_lossy(folder).into_owned().into(), ..Part::default() });
        self.open.len() - 1
    }

    fn spill_all(&mut self) -> Result<()> {
        (0..self.open.len()).try_for_each(|position| self.spill(position))
    }

    fn spill(&mut self, position: usize) -> Result<()> {
        let (is_alone, Stem { millis, owner }) = (self.open.len() == 1, self.stem);
        let Part { folder, buffer, name, .. } = &mut self.open[position];
        if buffer.is_empty() {
            return Ok(());
        }
        let (folder, is_new) = (self.root.join(folder), name.is_none());
        if is_new {
            fs::create_dir_all(&folder).map_err(cannot("create the folder", &folder))?;
        }
        let name = name.get_or_insert_with(|| format!("part-{millis:013}-{owner:012x}-{:06}", self.next_number));
        self.next_number += usize::from(is_new);
        let path = hidden(&folder.join(name));
        let file = File::options().append(true).create_new(is_new).open(&path);
        file.and_then(|file| self.files.append(&file, &path, buffer)).map_err(cannot("write", &path))?;
        self.buffered -= buffer.len();
        if is_alone {
            buffer.clear()
        } else {
            *buffer = Vec::new()
        }
        Ok(())
    }
}

/// Where a file is until it is committed.
pub fn hidden(file: &Path) -> PathBuf {
    file.with_file_name(format!(".{}{HIDDEN_SUFFIX}", file.file_name().unwrap_or_default().display()))
}

impl Drop for Parts {
    /// A job that fails without checkpoints leaves no unfinished file behind.
    fn drop(&mut self) {
        let files = self.open.iter().filter_map(Part::file).chain(self.complete.drain(..));
        for file in files.filter(|_| !self.are_checkpointed) {
            // The job's own error is the one to report.
            _ = fs::remove_file(hidden(&self.root.join(file)));
        }
    }
}
