//! Reads a path that is either local or in a bucket, such as `s3://bucket/checkpoints`. [`super::Files`] writes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::bucket::Object;

/// The bucket and the key that a path names, unless it is local.
fn split(path: &Path) -> Option<(&str, &str)> {
    let (_, rest) = path.to_str()?.split_once("://").filter(|(scheme, _)| matches!(*scheme, "s3" | "s3a" | "s3p"))?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}

/// Whether a path is of S3.
pub fn is_in_bucket(path: &Path) -> bool {
    split(path).is_some()
}

/// The object that a path names, unless it is local.
pub(super) fn object(path: &Path) -> io::Result<Option<Object>> {
    split(path).map(|(bucket, key)| Object::at(bucket, key)).transpose()
}

/// An object comes as a temporary copy, since a restore reads many small parts of it.
pub(super) fn open(path: &Path) -> io::Result<File> {
    object(path)?.map_or_else(|| File::open(path), |object| object.download())
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

pub(super) fn exists(path: &Path) -> bool {
    object(path).is_ok_and(|object| object.map_or_else(|| path.exists(), |object| object.version().is_ok()))
}

pub(crate) fn is_folder(path: &Path) -> bool {
    if is_in_bucket(path) { names(path).is_ok_and(|names| !names.is_empty()) } else { path.is_dir() }
}

/// The names in a folder.
pub(super) fn names(folder: &Path) -> io::Result<Vec<String>> {
    if let Some(folder) = object(folder)? {
        return folder.list();
    }
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    Ok(entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect())
}
