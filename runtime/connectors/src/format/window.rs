//! The bytes of a stream that a decoder is shown.
//!
//! A file is divided into chunks, each of which ends at the first line end from a multiple of the chunk size on. What
//! is shown at a time depends on offsets and contents alone, so whoever starts at a chunk makes the same batches.

use std::io::{self, ErrorKind, Read};

use flinkc_core::row::MAX_ROW_BYTES;

/// Small enough to stay in the processor's cache between reading and decoding.
const WINDOW_BYTES: usize = 128 << 10;
/// Room for the longest record and its line end.
const MAX_BYTES: usize = MAX_ROW_BYTES + 2;
/// How far a line end is looked for.
pub const LONGEST_LINE: usize = 64 << 10;
/// Up to this size, a record that goes on past the end of its chunk is followed line by line.
const SHORT_RECORD: usize = 16 << 10;

#[derive(Default)]
pub struct Window {
    /// The bytes from `start` are not consumed, those up to `shown` are shown, and those up to `end` are read.
    buffer: Vec<u8>,
    start: usize,
    shown: usize,
    end: usize,
    has_ended: bool,
    /// How many bytes of the stream have been consumed.
    pub offset: u64,
    /// A pipe has no chunks, and shows whatever has come.
    pub chunk_bytes: Option<u64>,
}

impl Window {
    pub fn restart_at(&mut self, offset: u64) {
        (self.start, self.shown, self.end, self.has_ended, self.offset) = (0, 0, 0, false, offset);
    }

    /// Shows so many bytes of a stream that is at `offset`.
    pub fn resume(&mut self, stream: &mut dyn Read, offset: u64, shown: usize, is_last: bool) -> io::Result<()> {
        self.restart_at(offset);
        self.buffer.resize(self.buffer.len().max(shown), 0);
        stream.read_exact(&mut self.buffer[..shown])?;
        (self.shown, self.end, self.has_ended) = (shown, shown, is_last);
        Ok(())
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..self.shown]
    }

    /// Whether the stream ends with what is shown.
    #[inline]
    pub fn is_last(&self) -> bool {
        self.has_ended && self.shown == self.end
    }

    /// Whether it cannot show more.
    pub fn is_full(&self) -> bool {
        self.bytes().len() >= MAX_BYTES
    }

    /// The number of the chunk that the next byte is in.
    pub fn chunk(&self) -> Option<u64> {
        self.chunk_bytes.map(|bytes| self.offset / bytes)
    }

    #[inline]
    pub fn consume(&mut self, bytes: usize) {
        self.start += bytes;
        self.offset += bytes as u64;
    }

    /// Shows more, and tells whether there is anything new.
    pub fn widen(&mut self, stream: &mut dyn Read) -> io::Result<bool> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.shown, self.end) = (0, self.shown - self.start, self.end - self.start);
        let before = self.shown;
        // Doubling keeps the time linear, although the decoder starts a long record over each time.
        self.shown = match self.chunk_bytes {
            None => self.read_up_to(stream, WINDOW_BYTES.max(2 * before))?,
            Some(chunk_bytes) => {
                let rest_of_chunk = usize::try_from(chunk_bytes - self.offset % chunk_bytes).unwrap_or(usize::MAX);
                let least_end = self.offset + (before + before.max(1)) as u64;
                let wanted = (least_end.next_multiple_of(WINDOW_BYTES as u64) - self.offset) as usize;
                match before {
                    _ if wanted < rest_of_chunk => self.read_up_to(stream, wanted)?,
                    _ if before < rest_of_chunk => self.read_line_from(stream, rest_of_chunk - 1)?,
                    ..SHORT_RECORD => self.read_line_from(stream, before)?,
                    _ => self.read_line_from(stream, 2 * before)?,
                }
            }
        };
        Ok(self.has_ended || self.shown > before)
    }

    /// Reads past the first line end from a position on, and returns the position after that.
    fn read_line_from(&mut self, stream: &mut dyn Read, from: usize) -> io::Result<usize> {
        const USUAL_LINE: usize = 2 << 10;
        let mut end = from;
        for reach in [USUAL_LINE, LONGEST_LINE] {
            end = self.read_up_to(stream, from + reach)?;
            if let Some(length) = memchr::memchr(b'\n', &self.buffer[from.min(end)..end]) {
                return Ok(from + length + 1);
            }
        }
        Ok(end)
    }

    /// Returns how far it has got, which is less only if the stream has no more now.
    fn read_up_to(&mut self, stream: &mut dyn Read, wanted: usize) -> io::Result<usize> {
        let wanted = wanted.min(MAX_BYTES);
        self.buffer.resize(self.buffer.len().max(wanted), 0);
        while self.end < wanted && !self.has_ended {
            match stream.read(&mut self.buffer[self.end..wanted]) {
                Ok(count) => (self.end, self.has_ended) = (self.end + count, count == 0),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => break,
                Err(cause) => return Err(cause),
            }
        }
        Ok(self.end.min(wanted))
    }
}
