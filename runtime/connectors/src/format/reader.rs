//! Feeds a decoder from a stream of bytes.

use std::io::{ErrorKind, Read};

use flinkc_core::connector::Progress;
use flinkc_core::row::MAX_ROW_BYTES;
use flinkc_core::{Batch, Error, Result};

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
}

impl StreamReader {
    pub fn new(decoder: Box<dyn Decoder>, assembler: Assembler) -> Self {
        let buffer = vec![0; BUFFER_BYTES];
        Self { decoder, assembler, buffer, start: 0, end: 0, trusted: true, starved: true, ended: false }
    }

    /// Gets ready for a new stream, which messages call `name`.
    pub fn restart(&mut self, name: &str) {
        (self.start, self.end, self.starved, self.ended) = (0, 0, true, false);
        self.decoder.restart();
        self.assembler.restart(name);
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
            self.trusted = !self.decoder.is_text() || charset::is_utf8(&self.buffer[..self.end], self.ended);
        }
        Ok(has_news)
    }
}
