//! The folders that flinkc keeps for its user.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};
use std::{env, io};

/// flinkc's folder in the one that an XDG variable names, or else in `usual` within the home folder.
pub fn folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let named = env::var_os(if cfg!(windows) { "LOCALAPPDATA" } else { variable }).map(PathBuf::from);
    Some(named.filter(|path| path.is_absolute()).or_else(|| Some(env::home_dir()?.join(usual)))?.join("flinkc"))
}

/// Creates a folder that other users cannot read, unless it is there.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
