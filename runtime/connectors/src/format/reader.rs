//! Feeds a decoder from a stream of bytes.

use std::io::{ErrorKind, Read};

use flinkc_core::connector::Progress;
use flinkc_core::row::MAX_ROW_BYTES;
use flinkc_core::{Batch, Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::{Assembler, Decoder, Input, charset};

/// Small enough to stay in the processor's cache between reading and decoding.
const BUFFER_BYTES: usize = 128 << 10;
/// Room for the longest record and its line end.
const MAX_BUFFER_BYTES: usize = MAX_ROW_BYTES + 2;

/// Decodes one stream after another. A stream that has nothing yet fails with [`ErrorKind::WouldBlock`].
pub struct StreamReader {
    decoder: Box<dyn Decoder>,
    /// What turns the records into rows.
    pub assembler: Assembler,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Whether the buffered text is known to be UTF-8.
    trusted: bool,
    /// Whether the decoder can do nothing with the buffered bytes.
    starved: bool,
    ended: bool,
    /// How many bytes of the stream have been decoded.
    offset: u64,
    opening: Opening,
}

/// The start of a stream, by which a restore tells that a file is still the same.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Opening {
    length: usize,
    checksum: u64,
}

/// A place between two records. It includes how much was buffered there, so that the batches after a restore are
/// those of an undisturbed run.
pub struct Bookmark {
    pub offset: u64,
    buffered: usize,
    capacity: usize,
    starved: bool,
    ended: bool,
    line: u64,
    previous: u8,
    opening: Opening,
    decoder: Vec<u8>,
}

flinkc_core::stored_structs! {
    Opening { length, checksum }
    Bookmark { offset, buffered, capacity, starved, ended, line, previous, opening, decoder }
}

impl Opening {
    const MOST_BYTES: usize = 4096;

    fn of(bytes: &[u8]) -> Self {
        let bytes = &bytes[..bytes.len().min(Self::MOST_BYTES)];
        Self { length: bytes.len(), checksum: xxh3_64(bytes) }
    }
}

impl StreamReader {
    pub fn new(decoder: Box<dyn Decoder>, assembler: Assembler) -> Self {
        let buffer = vec![0; BUFFER_BYTES];
        let (start, end, offset, opening) = Default::default();
        Self { decoder, assembler, buffer, start, end, trusted: true, starved: true, ended: false, offset, opening }
    }

    /// Gets ready for a new stream, which messages call `name`.
    pub fn restart(&mut self, name: &str) {
        (self.start, self.end, self.starved, self.ended) = (0, 0, true, false);
        (self.offset, self.opening) = Default::default();
        self.decoder.restart();
        self.assembler.restart(name);
    }

    /// Where it is in the current stream.
    pub fn bookmark(&self) -> Bookmark {
        let (&Self { offset, starved, ended, opening, .. }, position) = (self, &self.assembler.position);
        let (buffered, capacity, decoder) = (self.end - self.start, self.buffer.len(), self.decoder.save());
        Bookmark {
            offset,
            buffered,
            capacity,
            starved,
            ended,
            line: position.line,
            previous: position.previous,
            opening,
            decoder,
        }
    }

    /// Goes on at a bookmark, after a restart. It takes the whole stream, and the part from the bookmark's offset.
    pub fn resume(&mut self, bookmark: &Bookmark, whole: &mut dyn Read, rest: &mut dyn Read) -> Result<()> {
        let &Bookmark { offset, buffered, starved, ended, opening, .. } = bookmark;
        let mut head = vec![0; opening.length];
        self.buffer.resize(bookmark.capacity, 0);
        match whole.read_exact(&mut head).and_then(|()| rest.read_exact(&mut self.buffer[..buffered])) {
            Ok(()) if head.is_empty() || Opening::of(&head) == opening => {}
            Err(cause) if cause.kind() != ErrorKind::UnexpectedEof => return Err(Error::new(cause.to_string())),
            _ => return Err(Error::new("it has been replaced or cut short since the checkpoint")),
        }
        (self.end, self.starved, self.ended, self.offset, self.opening) = (buffered, starved, ended, offset, opening);
        (self.assembler.position.line, self.assembler.position.previous) = (bookmark.line, bookmark.previous);
        self.check_encoding();
        self.decoder.restore(&bookmark.decoder)
    }

    /// Decodes until the batch is full, or a buffer's worth of the stream is used up.
    pub fn read(&mut self, stream: &mut dyn Read, batch: &mut Batch) -> Result<Progress> {
        if self.starved && !self.fill(stream)? {
            return Ok(Progress::Idle);
        }
        self.starved = false;
        while !batch.is_full() && !self.starved {
            let input = Input { bytes: &self.buffer[self.start..self.end], is_last: self.ended };
            let done = self.decoder.decode(input, &mut self.assembler.output(input.bytes, self.trusted, batch))?;
            self.assembler.advance(&input.bytes[..done]);
            self.assembler.flush()?;
            self.start += done;
            self.offset += done as u64;
            match done {
                0 if self.ended && input.bytes.is_empty() => return Ok(Progress::End),
                0 if self.ended => return Err(self.assembler.locate(&Error::new("the input ends within a record"))),
                _ => self.starved = done == 0,
            }
        }
        Ok(Progress::More)
    }

    /// Returns whether there is anything new.
    fn fill(&mut self, stream: &mut dyn Read) -> Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end >= MAX_BUFFER_BYTES {
            let error = Error::new(format!("the record is over the limit of {} MiB", MAX_ROW_BYTES >> 20));
            return Err(self.assembler.locate(&error.with_help("look for a quote or bracket that is never closed")));
        }
        // Doubling keeps the time linear, although the decoder starts a long record over each time.
        self.buffer.resize(self.buffer.len().max(2 * self.end).min(MAX_BUFFER_BYTES), 0);
        let before = self.end;
        while self.end < self.buffer.len() && !self.ended {
            match stream.read(&mut self.buffer[self.end..]) {
                Ok(count) => (self.end, self.ended) = (self.end + count, count == 0),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => break,
                Err(cause) => return Err(Error::new(format!("cannot read {}: {cause}", self.assembler.input_name()))),
            }
        }
        let has_news = self.ended || self.end > before;
        if has_news {
            self.check_encoding();
        }
        if self.offset == 0 {
            self.opening = Opening::of(&self.buffer[..self.end]);
        }
        Ok(has_news)
    }

    fn check_encoding(&mut self) {
        self.trusted = !self.decoder.is_text() || charset::is_utf8(&self.buffer[..self.end], self.ended);
    }
}
