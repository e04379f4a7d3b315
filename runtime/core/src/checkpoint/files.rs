//! The file operations that a commit is made of. They pass through one place, so that a test can fail each of them.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use super::{is_in_bucket, storage};
use crate::error::{Error, Result};

/// A step that changes what a crash leaves behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named after the system's calls")]
pub enum Operation {
    Write,
    Sync,
    Rename,
    Remove,
}

type Fault = dyn Fn(Operation, &Path) -> io::Result<()> + Send + Sync;

/// The machine's files, and objects in buckets.
#[derive(Clone, Default)]
pub struct Files {
    fault: Option<Arc<Fault>>,
}

impl Files {
    /// Files whose operations fail when `fault` does. A write that fails still writes half of its bytes.
    pub fn with_faults(fault: impl Fn(Operation, &Path) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { fault: Some(Arc::new(fault)) }
    }

    /// Appends to an open file.
    pub fn append(&self, mut file: &File, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.attempt(Operation::Write, path)
            .or_else(|cause| file.write_all(&bytes[..bytes.len() / 2]).and(Err(cause)))?;
        file.write_all(bytes)
    }

    /// Makes or replaces a file with what `fill` writes, and waits until that is on the disk. A failure removes it.
    pub fn write(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        if let Some(object) = storage::object(path).map_err(cannot("write", path))? {
            return object.upload(fill).map_err(cannot("write", path));
        }
        let file = File::create(path).map_err(cannot("create", path))?;
        let mut out = BufWriter::with_capacity(1 << 20, Appender { files: self, file: &file, path });
        let written = fill(&mut out).and_then(|()| out.flush());
        // Dropping the writer would try a failed write again.
        drop(out.into_parts());
        let synced = written.and_then(|()| self.attempt(Operation::Sync, path)).and_then(|()| file.sync_all());
        synced.map_err(cannot("write", path)).inspect_err(|_| _ = self.remove(path))
    }

    /// Like [`Files::write`], but the file appears whole or not at all. Its folder is still to be synced.
    pub fn replace(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        if is_in_bucket(path) {
            return self.write(path, fill);
        }
        let unfinished = path.with_file_name(format!(".{}.tmp", path.file_name().unwrap_or_default().display()));
        self.write(&unfinished, fill)?;
        self.rename(&unfinished, path).inspect_err(|_| _ = self.remove(&unfinished))
    }

    /// Waits until a file, or the list of a folder's entries, is on the disk.
    pub fn sync(&self, path: &Path) -> Result<()> {
        if is_in_bucket(path) || cfg!(windows) && path.is_dir() {
            return Ok(());
        }
        let open = || File::options().read(true).write(cfg!(windows)).open(path);
        self.attempt(Operation::Sync, path).and_then(|()| open()?.sync_all()).map_err(cannot("sync", path))
    }

    /// Makes a folder and those above it, so that they survive a crash.
    pub fn create_folder(&self, path: &Path) -> Result<()> {
        if is_in_bucket(path) {
            return Ok(());
        }
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.is_dir();
        let missing: Vec<_> = path.ancestors().take_while(is_missing).collect();
        fs::create_dir_all(path).map_err(cannot("create the folder", path))?;
        missing.iter().try_for_each(|folder| self.sync(&folder.join("..")))
    }

    /// Gives a file another name.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.attempt(Operation::Rename, to).and_then(|()| fs::rename(from, to)).map_err(cannot("write", to))
    }

    /// Removes a file or a folder, if it is there.
    pub fn remove(&self, path: &Path) -> Result<()> {
        let is_folder = path.is_dir() && !path.is_symlink();
        let remove = || match storage::object(path)? {
            Some(object) => object.remove(),
            None if is_folder => fs::remove_dir_all(path),
            None => fs::remove_file(path),
        };
        match self.attempt(Operation::Remove, path).and_then(|()| remove()) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cannot("remove", path)(cause)),
            _ => Ok(()),
        }
    }

    fn attempt(&self, operation: Operation, path: &Path) -> io::Result<()> {
        self.fault.as_ref().map_or(Ok(()), |fault| fault(operation, path))
    }
}

struct Appender<'a> {
    files: &'a Files,
    file: &'a File,
    path: &'a Path,
}

impl Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.files.append(self.file, self.path, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes the error for a failure to `action` the file at `path`.
pub fn cannot<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| {
        let error = Error::new(format!("cannot {action} {}: {cause}", path.display()));
        match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                error.with_help("free some space, and start the job again")
            }
            _ => error,
        }
    }
}
