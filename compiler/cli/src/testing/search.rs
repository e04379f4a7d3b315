//! Finds test files.

use std::io;
use std::path::{Path, PathBuf};

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};

const EXTENSION: &str = "sqltest";

/// Each file that is named, and the test files within each folder. With no path that is the current one.
pub fn test_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut files, here) = (Vec::new(), [PathBuf::from(".")]);
    for path in if paths.is_empty() { &here } else { paths } {
        let before = files.len();
        let has_script = path.extension().is_some_and(|extension| extension == "sql" || extension == "table");
        if path.is_dir() {
            search(path, &mut files)?;
        } else if has_script {
            files.extend(Some(path.with_extension(EXTENSION)).filter(|beside| beside.exists()));
        } else {
            files.push(path.clone());
        }
        if files.len() == before {
            let error = Error::new(format!("there is no test for {}", quoted(path.display().to_string())));
            return Err(error.with_help(format!("tests are in .{EXTENSION} files; `flinkc test --help` shows one")));
        }
    }
    Ok(files)
}

/// It enters no hidden folder, and no link to a folder, which may lead in a circle.
fn search(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|cause| cannot("read", folder, &cause))?;
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|it| it.is_dir()) {
            search(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == EXTENSION) {
            files.push(path.strip_prefix(".").unwrap_or(&path).into());
        }
    }
    Ok(())
}

/// The error of a file or folder.
pub fn cannot(verb: &str, path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot {verb} {}: {cause}", quoted(path.display().to_string())))
}
