//! The file that `-o` names.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};

/// A place that can take a file, as far as can be told before the work is done.
pub struct Output(PathBuf);

impl Output {
    /// Refuses a folder, a place in no folder, and any of the command's `inputs`.
    pub fn new<'a>(path: PathBuf, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let real = path.canonicalize().ok();
        let is_input = real.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == real);
        let has_folder = path.parent().is_some_and(|parent| Path::new(".").join(parent).is_dir());
        let output = Self(path);
        let (cause, help) = if is_input {
            ("it is an input of this command", "give -o another name")
        } else if output.0.is_dir() {
            ("it is a folder", "give -o the name of a file")
        } else if !has_folder {
            ("its folder does not exist", "create the folder first")
        } else {
            return Ok(output);
        };
        Err(output.cannot_write(cause).with_help(help))
    }

    /// Replaces the file's content.
    pub fn write(&self, text: &str) -> Result<()> {
        fs::write(&self.0, text).map_err(|cause| self.cannot_write(cause))
    }

    /// Replaces the file with a copy of an executable.
    pub fn install(&self, executable: &Path) -> Result<()> {
        // An executable that is running can be removed, but not written.
        let removed = if self.0.is_file() { fs::remove_file(&self.0) } else { Ok(()) };
        removed.and_then(|()| fs::copy(executable, &self.0)).map(drop).map_err(|cause| self.cannot_write(cause))
    }

    fn cannot_write(&self, cause: impl Display) -> Error {
        Error::new(format!("cannot write {}: {cause}", quoted(self.0.display().to_string())))
    }
}
