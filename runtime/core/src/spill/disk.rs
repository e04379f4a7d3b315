//! The temporary files of a job: one in each folder, without a name, handed out in blocks that are reused.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use smallvec::SmallVec;

use crate::error::{Error, Result, quoted};

/// Where a page lies on disk.
pub struct Extent {
    /// No other extent of the job has ever had this number.
    pub serial: u64,
    length: usize,
    blocks: SmallVec<[u64; 1]>,
}

/// Blocks are numbered across the folders in turn.
pub struct Disk {
    folders: Vec<Folder>,
    block_size: usize,
    block_count: u64,
    free_blocks: Vec<u64>,
    written_bytes: u64,
}

struct Folder {
    path: PathBuf,
    file: Option<File>,
}

impl Disk {
    pub fn new(folders: &[String], block_size: usize) -> Self {
        let paths = folders.iter().map(PathBuf::from).chain(folders.is_empty().then(std::env::temp_dir));
        let folders = paths.map(|path| Folder { path, file: None }).collect();
        Self { folders, block_size, block_count: 0, free_blocks: Vec::new(), written_bytes: 0 }
    }

    pub fn written_bytes(&self) -> u64 {
        self.written_bytes
    }

    /// Stores a page, which is not empty.
    pub fn write(&mut self, page: &[u8]) -> Result<Extent> {
        let mut extent = Extent { serial: self.written_bytes, length: page.len(), blocks: SmallVec::new() };
        for part in page.chunks(self.block_size) {
            let block = self.free_blocks.pop().unwrap_or(self.block_count);
            self.block_count = self.block_count.max(block + 1);
            self.access(block, "write", |file| file.write_all(part))?;
            extent.blocks.push(block);
        }
        self.written_bytes += page.len() as u64;
        Ok(extent)
    }

    /// Replaces the contents of `page`.
    pub fn read(&mut self, extent: &Extent, page: &mut Vec<u8>) -> Result<()> {
        page.resize(extent.length, 0);
        let mut parts = page.chunks_mut(self.block_size).zip(&extent.blocks);
        parts.try_for_each(|(part, &block)| self.access(block, "read", |file| file.read_exact(part)))
    }

    pub fn free(&mut self, extent: Extent) {
        self.free_blocks.extend(extent.blocks);
    }

    fn access(&mut self, block: u64, verb: &str, action: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let count = self.folders.len() as u64;
        let (Folder { path, file }, offset) =
            (&mut self.folders[(block % count) as usize], block / count * self.block_size as u64);
        let attempt = || {
            let file = match file {
                Some(file) => file,
                None => file.insert(create_nameless(path)?),
            };
            file.seek(SeekFrom::Start(offset))?;
            action(file)
        };
        attempt().map_err(|error| {
            let folder = quoted(path.as_os_str().as_encoded_bytes());
            Error::new(format!("cannot {verb} a temporary file in {folder}: {error}")).with_help(
                "SET 'io.tmp.dirs' to a writable folder with free space, or raise 'taskmanager.memory.managed.size'",
            )
        })
    }
}

/// A file that only this process can open, and that the system frees however the process ends.
pub fn create_nameless(folder: &Path) -> io::Result<File> {
    let path = folder.join(format!(".flinkc-{:016x}", RandomState::new().hash_one(folder)));
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.open(&path)?;
    fs::remove_file(&path)?;
    Ok(file)
}
