//! Estimates the size of a table from short excerpts of its files.

use std::fs::{self, File, Metadata};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flinkc_core::connector::Progress;
use flinkc_core::types::Timestamp;
use flinkc_core::{Batch, Environment};
use memchr::{memchr, memrchr};

use super::file_reader::FileReader;
use super::stream::{self, Content, Stream};
use super::{Settings, listing};
use crate::options::Options;
use crate::{Scan, Statistics, Table};

/// Many short excerpts say more of a sorted file than a few long ones.
const EXCERPTS: u64 = 64;
const EXCERPT_BYTES: u64 = 2 << 10;
/// What an excerpt may grow to, in search of a whole line.
const LONGEST_EXCERPT_BYTES: u64 = 32 << 10;

pub fn gather(table: &Table, options: &mut Options) -> Option<Statistics> {
    let settings = Settings::new(table, options).ok()?;
    if !settings.reports_statistics || settings.monitor_interval.is_some() || settings.is_standard_input() {
        return None;
    }
    let (decoder, bad_rows) = settings.decoder(options).ok()??;
    let quiet = Environment {
        clock: Arc::new(Timestamp::default),
        warnings: Arc::new(|_| ()),
        ..Environment::new(Some("UTC")).ok()?
    };
    let scan = Scan { columns: (0..table.columns.len()).collect(), filter: None };
    let mut reader = FileReader::new(table, &settings, (decoder, bad_rows.ignored()), scan, &quiet);

    // Anything but a plain file, such as a pipe, might lose what is read of it.
    let with_metadata = |path| fs::metadata(&path).ok().filter(Metadata::is_file).map(|metadata| (path, metadata));
    let files: Vec<_> =
        listing::list(&settings, |_| false).ok()?.into_iter().map(with_metadata).collect::<Option<_>>()?;
    let bytes: u64 = files.iter().map(|(_, metadata)| metadata.len()).sum();
    let is_small = bytes <= EXCERPTS * EXCERPT_BYTES && files.len() as u64 <= EXCERPTS;

    let mut statistics = Statistics { bytes, rows: 0, sample: Batch::default(), is_complete: is_small };
    if !reader.records.has_lines() {
        return of_containers(&files, &settings, &mut reader, statistics);
    }
    let (mut passed, mut rows) = (0, 0.0);
    let excerpts_before = |offset: u64| (offset * EXCERPTS).div_ceil(bytes.max(1));
    for (path, metadata) in files.iter().filter(|(_, metadata)| metadata.len() > 0) {
        let excerpts = excerpts_before(passed + metadata.len()) - excerpts_before(passed);
        passed += metadata.len();
        let (excerpts, stands_for) = match excerpts {
            _ if is_small => (excerpts.max(metadata.len().div_ceil(EXCERPT_BYTES)), metadata.len() as f64),
            0 => continue,
            _ => (excerpts, (bytes * excerpts) as f64 / EXCERPTS as f64),
        };
        let excerpt = Excerpt::take(path, metadata.len(), excerpts, reader.content).ok()?;
        reader.start(&settings, path, Some(metadata)).ok()?;
        let found = excerpt.decode(&mut reader, &mut statistics.sample);
        rows += found as f64 * stands_for / excerpt.bytes_on_disk.max(1) as f64;
        statistics.is_complete &= excerpt.is_whole;
    }
    statistics.rows = rows.round() as u64;
    (statistics.is_complete || !statistics.sample.is_empty()).then_some(statistics)
}

/// A few of the files stand for all. Each says how many rows it has, or else its first rows tell how large one is.
fn of_containers(
    files: &[(PathBuf, Metadata)],
    settings: &Settings,
    reader: &mut FileReader,
    mut statistics: Statistics,
) -> Option<Statistics> {
    const MOST_FILES: usize = 4;
    const ROWS_OF_EACH: usize = 1024;
    let (mut bytes, mut rows) = (0, 0);
    statistics.is_complete = files.len() <= MOST_FILES;
    for (path, metadata) in files.iter().step_by(files.len().div_ceil(MOST_FILES).max(1)) {
        reader.start(settings, path, Some(metadata)).ok()?;
        reader.records.seeker().into_iter().for_each(|seeker| seeker.sample(ROWS_OF_EACH));
        let (mut stream, mut batch) = (stream::open_file(path, reader.content).ok()?, Batch::default());
        let (mut progress, mut found) = (Progress::More, 0);
        while progress == Progress::More && found <= ROWS_OF_EACH {
            batch.clear();
            progress = reader.records.read(&mut stream, &mut batch).ok()?;
            statistics.sample.append(&batch);
            found += batch.len();
        }
        let (counted, offset) = (reader.records.seeker().map(|seeker| seeker.rows()), reader.records.bookmark().offset);
        rows += counted.unwrap_or(found as u64);
        bytes += if counted.is_some() || progress == Progress::End { metadata.len() } else { offset };
        statistics.is_complete &= counted.map_or(progress == Progress::End, |all| all == found as u64);
    }
    statistics.rows = (rows as f64 * statistics.bytes as f64 / bytes.max(1) as f64).round() as u64;
    Some(statistics)
}

/// Lines from a file, which start with its first ones so that a header is among them.
struct Excerpt {
    text: Vec<u8>,
    bytes_on_disk: u64,
    is_whole: bool,
}

impl Excerpt {
    fn take(path: &Path, size: u64, pieces: u64, content: Content) -> io::Result<Self> {
        let (mut file, stride) = (File::open(path)?, size / pieces);
        let head = read_at(&mut file, 0, EXCERPT_BYTES)?;
        if stride <= EXCERPT_BYTES || !stream::is_stored_plainly(&head, path, content) {
            return Self::start_of(path, size, pieces * EXCERPT_BYTES, content);
        }
        let mut text = Vec::new();
        for piece in 0..pieces {
            let lines = whole_lines(&mut file, piece * stride, stride)?;
            if lines.is_empty() && piece == 0 {
                return Self::start_of(path, size, pieces * EXCERPT_BYTES, content);
            }
            text.extend(lines);
        }
        Ok(Self { bytes_on_disk: text.len() as u64, text, is_whole: false })
    }

    /// For a file that is short, or that can only be read from its start.
    fn start_of(path: &Path, size: u64, length: u64, content: Content) -> io::Result<Self> {
        let taken = Arc::new(AtomicU64::new(0));
        let mut stream = stream::open(Box::new(Metered(File::open(path)?, taken.clone())), path, content)?;
        let (mut text, length) = (Vec::new(), length.max(LONGEST_EXCERPT_BYTES));
        let is_whole = stream.by_ref().take(length + 1).read_to_end(&mut text)? as u64 <= length;
        if is_whole {
            return Ok(Self { text, bytes_on_disk: size, is_whole });
        }
        let density = bytes_on_disk_per_byte(stream, &taken, text.len() as u64)?;
        text.truncate(memrchr(b'\n', &text).map_or(text.len(), |end| end + 1));
        Ok(Self { bytes_on_disk: (text.len() as f64 * density) as u64, text, is_whole })
    }

    /// Adds its rows to `sample`, as far as they can be read, and returns their number.
    fn decode(&self, reader: &mut FileReader, sample: &mut Batch) -> usize {
        let (mut text, mut batch, before) = (Cursor::new(&self.text), Batch::default(), sample.len());
        loop {
            batch.clear();
            let progress = reader.records.read(&mut text, &mut batch);
            sample.append(&batch);
            if progress != Ok(Progress::More) {
                return sample.len() - before;
            }
        }
    }
}

/// The first few lines that start at the file's start or after `offset`, and end within `room` bytes.
fn whole_lines(file: &mut File, offset: u64, room: u64) -> io::Result<Vec<u8>> {
    for length in [EXCERPT_BYTES, LONGEST_EXCERPT_BYTES] {
        let bytes = read_at(file, offset, length.min(room))?;
        let start = if offset == 0 { 0 } else { memchr(b'\n', &bytes).map_or(bytes.len(), |end| end + 1) };
        if let Some(end) = memrchr(b'\n', &bytes[start..]) {
            return Ok(bytes[start..=start + end].to_vec());
        }
    }
    Ok(Vec::new())
}

fn read_at(file: &mut File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads on in a stream that has given `read` bytes. Unpacking holds bytes back and works in blocks, so this compares
/// two moments at which it had to go to the disk again.
fn bytes_on_disk_per_byte(mut stream: Stream, taken: &AtomicU64, mut read: u64) -> io::Result<f64> {
    const MOST_BYTES: u64 = 4 << 20;
    let (mut first, mut buffer) = (None, [0; 4096]);
    loop {
        let (on_disk, count) = (taken.load(Ordering::Relaxed), stream.read(&mut buffer)?);
        if count == 0 || read > MOST_BYTES {
            return Ok(on_disk as f64 / read as f64);
        }
        if taken.load(Ordering::Relaxed) > on_disk {
            let &mut (first_on_disk, first_read) = first.get_or_insert((on_disk, read));
            if read - first_read >= 2 * LONGEST_EXCERPT_BYTES {
                return Ok((on_disk - first_on_disk) as f64 / (read - first_read) as f64);
            }
        }
        read += count as u64;
    }
}

/// Counts the bytes that are read of a file, and hands them out in small pieces to keep that count close.
struct Metered(File, Arc<AtomicU64>);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(EXCERPT_BYTES as usize);
        self.0.read(&mut buffer[..length]).inspect(|&count| _ = self.1.fetch_add(count as u64, Ordering::Relaxed))
    }
}
