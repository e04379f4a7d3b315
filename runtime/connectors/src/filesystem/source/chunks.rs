//! Lets all workers decode a table's files. Each guesses that a record starts with the first line of its chunk.

use std::fs::{self, Metadata};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Chunks, Progress, TakeBatch};
use flinkc_core::{Batch, Result};

use super::{Cursor, FileSource, stream};
use crate::format::{Bookmark, LONGEST_LINE};

/// How many lines are tried, in case a chunk starts within a record of several.
const MOST_GUESSES: usize = 32;

struct Chunk {
    path: PathBuf,
    /// The file's size and time, by which another machine tells that it has the same.
    stamp: (u64, u64),
    number: u64,
    /// What the decoder has learned from the start of the file, such as its header.
    decoder: Vec<u8>,
}

struct Receipt {
    start: u64,
    end: Bookmark,
    ends_file: bool,
    filtered_rows: u64,
}

flinkc_core::stored_structs! {
    Chunk { path, stamp, number, decoder }
    Receipt { start, end, ends_file, filtered_rows }
}

impl Chunks for FileSource {
    /// The later chunks of a file must wait until its first has been read.
    fn upcoming(&mut self, most: usize) -> Result<Vec<Vec<u8>>> {
        if self.current.is_none() {
            self.open_next()?;
        }
        let (Some((current, _)), Some(bookmark), true) = (&self.current, self.bookmark(), self.can_park()) else {
            return Ok(Vec::new());
        };
        let (chunk_bytes, mut chunks) = (self.environment.seat.chunk_bytes, Vec::new());
        let starts = std::iter::once(bookmark.offset / chunk_bytes).chain(std::iter::repeat(0));
        for (path, first) in std::iter::once(current).chain(&self.pending).zip(starts) {
            let Some(stamp) = fs::metadata(path).ok().filter(Metadata::is_file).map(|it| stamp_of(&it)) else { break };
            let (count, decoder) =
                (stamp.0.div_ceil(chunk_bytes), if first == 0 { &[][..] } else { &bookmark.decoder });
            let numbers = first..if first == 0 { 1 } else { count.max(first + 1) };
            let describe =
                |number| codec::encode(&Chunk { path: path.clone(), stamp, number, decoder: decoder.into() });
            chunks.extend(numbers.take(most - chunks.len()).map(describe));
            if chunks.len() == most || first == 0 && count > 1 {
                break;
            }
        }
        Ok(chunks)
    }

    fn decode(&mut self, chunk: &[u8], batch: &mut Batch, take: &mut TakeBatch<'_>) -> Option<Vec<u8>> {
        let chunk: Chunk = codec::decode(chunk).ok()?;
        let metadata = fs::metadata(&chunk.path).ok().filter(|metadata| stamp_of(metadata) == chunk.stamp)?;
        (self.can_park() && stream::is_plain_file(&chunk.path, self.reader.content)).then_some(())?;
        if let (Some(bookmark), Some((_, cursor))) = (self.bookmark(), &mut self.current) {
            *cursor = Cursor::Parked(bookmark);
        }
        self.reader.records.assembler.toggle_guessing();
        let filtered_rows = std::mem::take(&mut self.reader.records.assembler.filtered_rows);
        let receipt = self.guess(&chunk, &metadata, batch, take);
        self.reader.records.assembler.filtered_rows = filtered_rows;
        let has_doubts = self.reader.records.assembler.take_doubts();
        self.reader.records.assembler.toggle_guessing();
        receipt.filter(|_| !has_doubts).map(|receipt| codec::encode(&receipt))
    }

    fn skip(&mut self, receipt: &[u8]) -> Result<Option<Progress>> {
        let Receipt { start, end, ends_file, filtered_rows } = codec::decode(receipt)?;
        let (Some(bookmark), Some((_, cursor))) = (self.bookmark().filter(|it| it.offset == start), &mut self.current)
        else {
            return Ok(None);
        };
        *cursor = Cursor::Parked(bookmark.followed_by(end));
        self.reader.records.assembler.filtered_rows += filtered_rows;
        if ends_file { self.close_file().map(Some) } else { Ok(Some(Progress::More)) }
    }
}

impl FileSource {
    /// Whether it can cheaply come back to where it is.
    fn can_park(&self) -> bool {
        match &self.current {
            _ if !self.reader.records.has_lines() => false,
            Some((path, Cursor::Open(_))) => !self.reads_pipe && stream::is_plain_file(path, self.reader.content),
            _ => true,
        }
    }

    fn guess(
        &mut self,
        chunk: &Chunk,
        metadata: &Metadata,
        batch: &mut Batch,
        take: &mut TakeBatch<'_>,
    ) -> Option<Receipt> {
        let (Chunk { path, number, decoder, .. }, chunk_bytes) = (chunk, self.environment.seat.chunk_bytes);
        let mut start = (number * chunk_bytes).saturating_sub(1);
        for _ in 0..MOST_GUESSES {
            self.reader.start(&self.settings, path, Some(metadata)).ok()?.then_some(())?;
            if *number > 0 {
                start = self.next_line(path, start).filter(|start| start / chunk_bytes == *number)?;
                self.reader.records.start_at(start, decoder).ok()?;
            }
            let (records, mut stream) =
                (&mut self.reader.records, stream::open_file_at(path, self.reader.content, start).ok()?);
            let mut progress = match records.read(&mut stream, batch) {
                Err(_) if *number > 0 && batch.is_empty() && records.assembler.line() == 1 => continue,
                progress => progress.ok()?,
            };
            take(batch).ok()?;
            while records.is_within_chunk() {
                progress = records.read(&mut stream, batch).ok()?;
                take(batch).ok()?;
            }
            let (ends_file, filtered_rows) = (progress == Progress::End, records.assembler.filtered_rows);
            return Some(Receipt { start, end: records.bookmark(), ends_file, filtered_rows });
        }
        None
    }

    /// The offset after the first line end from `offset` on.
    fn next_line(&self, path: &Path, offset: u64) -> Option<u64> {
        let rest = stream::open_file_at(path, self.reader.content, offset).ok()?.take(LONGEST_LINE as u64);
        let mut line = Vec::new();
        BufReader::with_capacity(1 << 10, rest).read_until(b'\n', &mut line).ok()?;
        line.ends_with(b"\n").then_some(offset + line.len() as u64)
    }
}

fn stamp_of(metadata: &Metadata) -> (u64, u64) {
    let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (metadata.len(), age.map_or(0, |age| age.as_nanos() as u64))
}
