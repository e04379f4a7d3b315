//! The files that a sink writes. Each has a hidden name until it is complete.
//!
//! Records wait in memory and are appended in large pieces, so only one file is ever open, however many partitions
//! there are.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use flinkc_core::Result;

use super::cannot;

/// What one partition may hold in memory, and what all of them may.
const PARTITION_BUFFER_BYTES: usize = 256 << 10;
const TOTAL_BUFFER_BYTES: usize = 32 << 20;

/// The file that a partition's records go to.
#[derive(Default)]
struct Part {
    folder: PathBuf,
    buffer: Vec<u8>,
    /// Its number, once it is on disk.
    number: Option<usize>,
    size: u64,
}

pub struct Parts {
    root: PathBuf,
    /// What the names of this sink's files start with.
    stem: String,
    header: Vec<u8>,
    size_limit: u64,
    /// The position in `parts` for each folder below the root.
    positions: HashMap<Vec<u8>, usize>,
    parts: Vec<Part>,
    buffered: usize,
    /// The folder and the number of each file that is on disk and still hidden.
    hidden: Vec<(PathBuf, usize)>,
    files: usize,
}

impl Parts {
    /// Names start with the time, so that a reader finds rows in the order in which they were written.
    pub fn new(root: PathBuf, millis: i64, header: Vec<u8>, size_limit: u64) -> Self {
        let stem = format!("part-{millis:013}-{:012x}", fastrand::u64(..1 << 48));
        let (positions, parts, hidden) = Default::default();
        Self { root, stem, header, size_limit, positions, parts, buffered: 0, hidden, files: 0 }
    }

    /// Adds the record that `write` appends to the partition in `folder`, which is relative to the root.
    pub fn append(&mut self, folder: &[u8], write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let position = if folder.is_empty() && !self.parts.is_empty() { 0 } else { self.position(folder) };
        let part = &mut self.parts[position];
        let before = part.buffer.len();
        if part.size == 0 {
            part.buffer.extend_from_slice(&self.header);
        }
        write(&mut part.buffer)?;
        self.buffered += part.buffer.len() - before;
        part.size += (part.buffer.len() - before) as u64;
        if part.size >= self.size_limit {
            self.spill(position)?;
            (self.parts[position].number, self.parts[position].size) = (None, 0);
        } else if part.buffer.len() >= PARTITION_BUFFER_BYTES {
            self.spill(position)?;
        } else if self.buffered >= TOTAL_BUFFER_BYTES {
            self.spill_all()?;
        }
        Ok(())
    }

    /// Makes every file complete and visible, and returns their paths. Later records go to new files.
    pub fn publish(&mut self) -> Result<Vec<PathBuf>> {
        self.spill_all()?;
        self.parts.clear();
        self.positions.clear();
        let mut published = Vec::new();
        for (folder, number) in &self.hidden {
            let path = folder.join(self.name(*number));
            fs::rename(self.hidden_path(folder, *number), &path).map_err(cannot("write", &path))?;
            published.push(path);
        }
        self.hidden.clear();
        Ok(published)
    }

    fn position(&mut self, folder: &[u8]) -> usize {
        if let Some(&position) = self.positions.get(folder) {
            return position;
        }
        self.positions.insert(folder.into(), self.parts.len());
        self.parts.push(Part { folder: self.root.join(&*String::from_utf8_lossy(folder)), ..Part::default() });
        self.parts.len() - 1
    }

    fn spill_all(&mut self) -> Result<()> {
        (0..self.parts.len()).try_for_each(|position| self.spill(position))
    }

    fn spill(&mut self, position: usize) -> Result<()> {
        let Part { folder, buffer, number, .. } = &self.parts[position];
        if buffer.is_empty() {
            return Ok(());
        }
        let (is_new, number) = (number.is_none(), number.unwrap_or(self.files));
        if is_new {
            fs::create_dir_all(folder).map_err(cannot("create the folder", folder))?;
            self.hidden.push((folder.clone(), number));
            self.files += 1;
        }
        let path = self.hidden_path(folder, number);
        let file = File::options().append(true).create_new(is_new).open(&path);
        file.and_then(|mut file| file.write_all(buffer)).map_err(cannot("write", &path))?;
        self.buffered -= buffer.len();
        let is_alone = self.parts.len() == 1;
        let part = &mut self.parts[position];
        part.number = Some(number);
        if is_alone {
            part.buffer.clear()
        } else {
            part.buffer = Vec::new()
        }
        Ok(())
    }

    fn name(&self, number: usize) -> String {
        format!("{}-{number:06}", self.stem)
    }

    fn hidden_path(&self, folder: &Path, number: usize) -> PathBuf {
        folder.join(format!(".{}.inprogress", self.name(number)))
    }
}

impl Drop for Parts {
    /// A job that fails leaves no unfinished file behind.
    fn drop(&mut self) {
        for (folder, number) in &self.hidden {
            // The job's own error is the one to report.
            _ = fs::remove_file(self.hidden_path(folder, *number));
        }
    }
}
