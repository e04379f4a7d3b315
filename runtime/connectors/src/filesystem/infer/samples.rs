//! Takes the start of files and pipes, and tells their format.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flinkc_core::{Error, Result};

use crate::filesystem::cannot;
use crate::filesystem::pipe::Pipe;
use crate::filesystem::stream::{self, Content, display_name};
use crate::format::guess::Sample;
use crate::format::is_json;

/// What is read of all files together, and of each at least.
const SAMPLE_BYTES: usize = 1 << 20;
const LEAST_BYTES: usize = 16 << 10;
/// What a sample may grow to, in search of a whole row.
const MOST_BYTES: usize = 8 << 20;
const MOST_FILES: usize = 1000;

/// The files to look at, spread evenly over all.
pub fn choose(files: &[PathBuf]) -> Vec<&Path> {
    let has_bytes = |path: &&PathBuf| !path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0) || is_pipe(path);
    let files = Vec::from_iter(files.iter().filter(has_bytes).map(PathBuf::as_path));
    files.iter().copied().step_by(files.len().div_ceil(MOST_FILES).max(1)).collect()
}

/// Whether what is read of it is gone.
pub fn is_pipe(path: &Path) -> bool {
    path == stream::STANDARD_INPUT || !path.is_file()
}

/// The start of one of `count` text files, with a row if it has any.
pub fn take(path: &Path, count: usize, content: Content, mut has_row: impl FnMut(&Sample) -> bool) -> Result<Sample> {
    let mut sample = Sample { name: display_name(path).into(), bytes: Vec::new(), is_whole: false };
    let wanted = (SAMPLE_BYTES / count).max(LEAST_BYTES);
    let mut fill = |sample: &mut Sample| {
        if is_pipe(path) {
            return Pipe::sample(path, content, sample, wanted, |it| it.bytes.len() >= MOST_BYTES || has_row(it));
        }
        let mut stream = stream::open_file(path, content)?;
        loop {
            let more = wanted.max(sample.bytes.len());
            sample.is_whole = stream.by_ref().take(more as u64).read_to_end(&mut sample.bytes)? < more;
            if sample.is_whole || sample.bytes.len() >= MOST_BYTES || has_row(sample) {
                return Ok(());
            }
        }
    };
    fill(&mut sample).map_err(cannot("read", Path::new(&*display_name(path))))?;
    if sample.bytes.len() >= MOST_BYTES && !has_row(&sample) {
        let error = Error::new(format!("{} has no whole row in its first {} MiB", sample.name, MOST_BYTES >> 20));
        return Err(
            error.with_help("look for a quote or bracket that is never closed, or declare it with CREATE TABLE")
        );
    }
    Ok(sample)
}

/// The format that a file's name or its first bytes show, unless only its text can tell.
pub fn format_of_file(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let unpacked = [".gz", ".gzip", ".zst", ".deflate"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(&name);
    let mut head = [0; 4];
    match unpacked.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "csv" | "tsv" => Some("csv"),
        "json" | "jsonl" | "ndjson" => Some("json"),
        "parquet" => Some("parquet"),
        "avro" => Some("avro"),
        _ if is_pipe(path) || File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_err() => None,
        _ => [(b"PAR1", "parquet"), (b"Obj\x01", "avro")].into_iter().find(|(mark, _)| **mark == head).map(|it| it.1),
    }
}

pub fn format_of_text(sample: &Sample) -> &'static str {
    match &sample.bytes[..] {
        [b'P', b'A', b'R', b'1', 0..0x20, ..] => "parquet",
        text if is_json(text) => "json",
        _ => "csv",
    }
}
