//! Finds the files of a table.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use flinkc_core::error::{nearest, quoted};
use flinkc_core::{Error, Result};

use super::glob::Glob;
use super::{Settings, cannot};

/// Whether a folder's entry with this name is no part of the table, like an unfinished file or `_SUCCESS`.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}

/// The entries of a folder that belong to the table, in the order of their names.
pub fn visible_entries(folder: &Path, settings: &Settings) -> io::Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        let name = name.to_string_lossy();
        if !is_hidden(&name) || settings.partitioning.parse_folder(&name).is_some() {
            entries.push(path);
        }
    }
    entries.sort();
    Ok(entries)
}

/// Every file at or below the table's path or what that matches, in the order of their paths. An excluded folder is not entered.
pub fn list(settings: &Settings, mut excludes: impl FnMut(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let glob = Glob::of(&settings.path);
    let root = glob.as_ref().map_or(&settings.path, |glob| &glob.root);
    let admits = |path: &Path, is_folder| {
        glob.as_ref().is_none_or(|glob| glob.admits(path.strip_prefix(root).unwrap_or(path), is_folder))
    };
    let (mut files, mut pending) = (Vec::new(), vec![root.clone()]);
    // Links may lead to a folder twice, or round in a circle.
    let (mut visited, mut has_excluded) = (HashSet::new(), false);
    while let Some(path) = pending.pop() {
        let is_root = path == *root;
        if !admits(&path, glob.is_some() && path.is_dir()) && !is_root {
            continue;
        }
        let metadata = match fs::metadata(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound && is_root => return Err(missing(&path)),
            // It was removed a moment ago.
            Err(cause) if cause.kind() == ErrorKind::NotFound && !path.is_symlink() => continue,
            metadata => metadata.map_err(cannot("read", &path))?,
        };
        if metadata.is_dir() {
            let is_excluded = excludes(&path);
            has_excluded |= is_excluded;
            if !is_excluded && visited.insert(path.canonicalize().map_err(cannot("read", &path))?) {
                pending.extend(visible_entries(&path, settings).map_err(cannot("list", &path))?.into_iter().rev());
            }
        } else if (is_root && glob.is_none() || metadata.is_file() && !is_root) && matches_pattern(&path, settings) {
            // The dot is not the user's, if the glob starts with a wildcard.
            files.push(path.strip_prefix(".").ok().filter(|_| glob.is_some()).map_or(path.clone(), Path::to_owned));
        }
    }
    if glob.is_some() && files.is_empty() && settings.monitor_interval.is_none() && !has_excluded {
        let error = Error::new(format!("no file matches {}", settings.path.display()));
        return Err(error.with_help(format!("it is looked for in {}", absolute(root).display())));
    }
    Ok(files)
}

/// The path from the root of the file system, as `file.path` gives it.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

fn matches_pattern(path: &Path, settings: &Settings) -> bool {
    settings.path_pattern.as_ref().is_none_or(|pattern| pattern.is_match(&*absolute(path).to_string_lossy()))
}

fn missing(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let siblings = absolute(path).parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let help =
        if let Some(near) = nearest(&name, siblings.map(|entry| entry.file_name().to_string_lossy().into_owned())) {
            format!("did you mean {}?", quoted(near))
        } else if path.is_relative() {
            format!("a relative path starts at the working directory, so this is {}", absolute(path).display())
        } else {
            "check the table's 'path'".into()
        };
    Error::new(format!("cannot read {}: there is no such file or folder", path.display())).with_help(help)
}
