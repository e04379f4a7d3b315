//! Feeds a decoder from a stream of bytes.

use std::io::{ErrorKind, Read};

use flinkc_core::connector::Progress;
use flinkc_core::row::MAX_ROW_BYTES;
use flinkc_core::{Batch, Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::window::Window;
use super::{Assembler, Decoder, Input, Seeker, Unit, charset};

/// Decodes one stream after another. A stream that has nothing yet fails with [`ErrorKind::WouldBlock`].
pub struct StreamReader {
    decoder: Box<dyn Decoder>,
    /// What turns the records into rows.
    pub assembler: Assembler,
    window: Window,
    /// Whether the text in the window is known to be UTF-8.
    trusted: bool,
    /// Whether the decoder can do nothing with the bytes in the window.
    starved: bool,
    is_within_chunk: bool,
    opening: Opening,
}

/// The start of a stream, by which a restore tells that a file is still the same.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Opening {
    length: usize,
    checksum: u64,
}

/// A place between two records. It includes how much was shown there, so that the batches after a restore are those
/// of an undisturbed run.
#[derive(Clone)]
pub struct Bookmark {
    pub offset: u64,
    shown: usize,
    is_within_chunk: bool,
    starved: bool,
    is_last: bool,
    line: u64,
    previous: u8,
    opening: Opening,
    pub decoder: Vec<u8>,
}

flinkc_core::stored_structs! {
    Opening { length, checksum }
    Bookmark { offset, shown, is_within_chunk, starved, is_last, line, previous, opening, decoder }
}

impl Opening {
    const MOST_BYTES: usize = 4096;

    fn of(bytes: &[u8]) -> Self {
        let bytes = &bytes[..bytes.len().min(Self::MOST_BYTES)];
        Self { length: bytes.len(), checksum: xxh3_64(bytes) }
    }
}

impl Bookmark {
    /// The place that another reader has reached, which started here with [`StreamReader::start_at`].
    pub fn followed_by(&self, later: Self) -> Self {
        let opening = if self.offset == 0 { later.opening } else { self.opening };
        Self { line: self.line + later.line - 1, opening, ..later }
    }
}

impl StreamReader {
    pub fn new(decoder: Box<dyn Decoder>, assembler: Assembler) -> Self {
        let (window, opening) = Default::default();
        Self { decoder, assembler, window, trusted: true, starved: true, is_within_chunk: false, opening }
    }

    /// Gets ready for a new stream, which messages call `name`.
    pub fn restart(&mut self, name: &str) {
        (self.starved, self.is_within_chunk, self.opening) = (true, false, Opening::default());
        self.window.restart_at(0);
        self.decoder.restart();
        self.assembler.restart(name, self.decoder.unit());
    }

    /// Has reads stop at the end of each chunk of this size.
    pub fn set_chunks(&mut self, chunk_bytes: Option<u64>) {
        self.window.chunk_bytes = chunk_bytes.filter(|_| self.has_lines());
    }

    /// Whether a record can be found from the middle of a stream.
    pub fn has_lines(&self) -> bool {
        self.decoder.unit() == Unit::Line
    }

    /// See [`Decoder::seeker`].
    pub fn seeker(&mut self) -> Option<&mut dyn Seeker> {
        self.decoder.seeker()
    }

    /// Whether the latest read was not the last of its chunk.
    pub fn is_within_chunk(&self) -> bool {
        self.is_within_chunk
    }

    /// Starts with a line in the middle of the stream, after a restart, as a decoder with this memory would.
    pub fn start_at(&mut self, offset: u64, decoder: &[u8]) -> Result<()> {
        self.window.restart_at(offset);
        self.assembler.position.previous = b'\n';
        self.decoder.restore(decoder)
    }

    /// Where it is in the current stream.
    pub fn bookmark(&self) -> Bookmark {
        let (&Self { ref window, starved, is_within_chunk, opening, .. }, position) = (self, &self.assembler.position);
        Bookmark {
            offset: window.offset,
            shown: window.bytes().len(),
            is_within_chunk,
            starved,
            is_last: window.is_last(),
            line: position.line,
            previous: position.previous,
            opening,
            decoder: self.decoder.save(),
        }
    }

    /// Goes on at a bookmark, after a restart. It takes the whole stream, and the part from the bookmark's offset.
    pub fn resume(&mut self, bookmark: &Bookmark, whole: &mut dyn Read, rest: &mut dyn Read) -> Result<()> {
        let &Bookmark { offset, shown, is_within_chunk, starved, is_last, opening, .. } = bookmark;
        let mut head = vec![0; opening.length];
        match whole.read_exact(&mut head).and_then(|()| self.window.resume(rest, offset, shown, is_last)) {
            Ok(()) if head.is_empty() || Opening::of(&head) == opening => {}
            Err(cause) if cause.kind() != ErrorKind::UnexpectedEof => return Err(Error::new(cause.to_string())),
            _ => return Err(Error::new("it has been replaced or cut short since it was read up to here")),
        }
        (self.starved, self.is_within_chunk, self.opening) = (starved, is_within_chunk, opening);
        (self.assembler.position.line, self.assembler.position.previous) = (bookmark.line, bookmark.previous);
        self.check_encoding();
        self.decoder.restore(&bookmark.decoder)
    }

    /// Decodes until the batch is full, the window is used up, or the chunk ends.
    pub fn read(&mut self, stream: &mut dyn Read, batch: &mut Batch) -> Result<Progress> {
        self.is_within_chunk = false;
        if let Some(seeker) = self.decoder.seeker() {
            let progress = seeker.read(&mut self.assembler.output(&[], true, batch))?;
            return self.assembler.flush().map(|()| progress);
        }
        if self.starved && !self.widen(stream)? {
            return Ok(Progress::Idle);
        }
        self.starved = false;
        let chunk = self.window.chunk();
        while !batch.is_full() && !self.starved && self.window.chunk() == chunk {
            let input = Input { bytes: self.window.bytes(), is_last: self.window.is_last() };
            let done = self.decoder.decode(input, &mut self.assembler.output(input.bytes, self.trusted, batch))?;
            self.assembler.advance(&input.bytes[..done]);
            self.assembler.flush()?;
            match done {
                0 if input.is_last && input.bytes.is_empty() => return Ok(Progress::End),
                0 if input.is_last => return Err(self.assembler.locate(&Error::new("the input ends within a record"))),
                _ => self.starved = done == 0,
            }
            self.window.consume(done);
        }
        self.is_within_chunk = chunk.is_some() && self.window.chunk() == chunk;
        Ok(Progress::More)
    }

    /// Returns whether there is anything new.
    fn widen(&mut self, stream: &mut dyn Read) -> Result<bool> {
        if self.window.is_full() {
            let error = Error::new(format!("the record is over the limit of {} MiB", MAX_ROW_BYTES >> 20));
            return Err(self.assembler.locate(&error.with_help("look for a quote or bracket that is never closed")));
        }
        let unreadable = |cause| Error::new(format!("cannot read {}: {cause}", self.assembler.input_name()));
        let has_news = self.window.widen(stream).map_err(unreadable)?;
        if has_news {
            self.check_encoding();
        }
        if self.window.offset == 0 {
            self.opening = Opening::of(self.window.bytes());
        }
        Ok(has_news)
    }

    fn check_encoding(&mut self) {
        self.trusted = !self.decoder.is_text() || charset::is_utf8(self.window.bytes(), self.window.is_last());
    }
}
