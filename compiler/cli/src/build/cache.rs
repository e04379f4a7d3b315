//! The folder in which builds share the compiled runtime.
//!
//! ```text
//! lock            held for the whole of a build
//! runtime-HASH/   the runtime's sources, named by their content and never changed
//! job/            the package of the latest job
//! target/         cargo's output
//! ```
//!
//! Cargo tells crates outside a workspace apart by their paths. So versions of flinkc that share a cache each have
//! their own build of the runtime, and one build of the libraries that they have in common.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::{env, io};

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};
use xxhash_rust::xxh3::xxh3_128;

use crate::{home, report};

/// The path and content of each of the runtime's files.
const RUNTIME: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

const VARIABLE: &str = "FLINKC_CACHE_DIR";

/// The cache, which no other build can use until this is dropped.
pub struct Cache {
    folder: PathBuf,
    _lock: File,
}

impl Cache {
    /// Creates the cache if need be, and waits for any build that is using it.
    pub fn lock() -> Result<Self> {
        let folder =
            location().ok_or_else(|| elsewhere("there is no home folder to keep the build cache in".into()))?;
        let lock = take_lock(&folder).map_err(|cause| unusable(&folder, &cause))?;
        Ok(Self { folder, _lock: lock })
    }

    /// Writes the runtime's sources unless they are there already, and returns the name of their folder.
    pub fn unpack_runtime(&self) -> Result<String> {
        let name = format!("runtime-{:032x}", fingerprint());
        let folder = self.folder.join(&name);
        if !folder.exists() {
            report::note("compiling the runtime, which takes a few minutes and is kept for later builds");
        }
        // Comparing, and not trusting the folder, repairs what an interrupted build or a disk cleaner left.
        let damaged =
            RUNTIME.iter().filter(|(path, content)| !fs::read(folder.join(path)).is_ok_and(|found| found == *content));
        self.write(&folder, damaged.copied()).map(|()| name)
    }

    /// Writes the job's package, and returns its folder.
    pub fn write_package(&self, files: &[(&str, &str)]) -> Result<PathBuf> {
        let folder = self.folder.join("job");
        self.write(&folder, files.iter().map(|(path, text)| (*path, text.as_bytes()))).map(|()| folder)
    }

    fn write<'a>(&self, folder: &Path, mut files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<()> {
        let written = files.try_for_each(|(path, content)| {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, content))
        });
        written.map_err(|cause| unusable(&self.folder, &cause))
    }
}

fn location() -> Option<PathBuf> {
    match env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        Some(chosen) => std::path::absolute(chosen).ok(),
        None => home::folder("XDG_CACHE_HOME", ".cache"),
    }
}

fn take_lock(folder: &Path) -> io::Result<File> {
    // A job's code holds the literals of its script, which are not for other users to read.
    home::create_private(folder)?;
    let lock = File::create(folder.join("lock"))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            report::note("waiting for another `flinkc build` to finish");
            lock.lock()?;
        }
        other => other?,
    }
    Ok(lock)
}

fn fingerprint() -> u128 {
    let parts = RUNTIME.iter().flat_map(|(path, content)| [path.as_bytes(), content]);
    xxh3_128(&parts.flat_map(|part| xxh3_128(part).to_le_bytes()).collect::<Vec<u8>>())
}

fn unusable(folder: &Path, cause: &io::Error) -> Error {
    elsewhere(format!("cannot use the build cache {}: {cause}", quoted(folder.display().to_string())))
}

fn elsewhere(message: String) -> Error {
    Error::new(message).with_help(format!("set {VARIABLE} to a folder that you can write to"))
}
