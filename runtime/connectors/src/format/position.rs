//! The line that a reader has reached. Lines are counted in bulk, so that a good row pays next to nothing for it.

use std::ops::Range;

use flinkc_core::Error;
use flinkc_core::types::quote_identifier;
use memchr::memchr_iter;

/// What the records of an input are counted in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Line,
    /// The decoder or the connector tells the number of each of these.
    Row,
    Offset,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Row => "row",
            Self::Offset => "offset",
        }
    }
}

pub struct Position {
    pub unit: Unit,
    /// What messages call the input.
    pub input: String,
    pub line: u64,
    /// How many of the unconsumed bytes `line` covers.
    counted: usize,
    /// The last byte that was consumed.
    pub previous: u8,
}

impl Position {
    pub fn start_of(input: &str, unit: Unit) -> Self {
        Self { unit, input: input.into(), line: 1, counted: 0, previous: 0 }
    }

    /// Moves to `offset` in the unconsumed `bytes`.
    pub fn seek(&mut self, bytes: &[u8], offset: usize) {
        if self.unit != Unit::Line {
            return;
        }
        if offset >= self.counted {
            self.line += self.line_ends(bytes, self.counted, offset);
        } else {
            self.line -= self.line_ends(bytes, offset, self.counted.min(bytes.len()));
        }
        self.counted = offset;
    }

    /// Moves past a range that is known to hold so many whole `lines`.
    pub fn pass(&mut self, bytes: &[u8], range: Range<usize>, lines: usize) {
        self.seek(bytes, range.start);
        (self.line, self.counted) = (self.line + lines as u64, range.end);
    }

    /// Moves past `bytes`, where later offsets start.
    pub fn consume(&mut self, bytes: &[u8]) {
        self.seek(bytes, bytes.len());
        (self.counted, self.previous) = (0, bytes.last().copied().unwrap_or(self.previous));
    }

    /// Puts the input, the line and the column before an error's message.
    pub fn locate(&self, column: Option<&str>, error: &Error) -> Error {
        let column = column.map(|name| format!(", column {}", quote_identifier(name))).unwrap_or_default();
        let place = format_args!("{}, {} {}{column}", self.input, self.unit.name(), self.line);
        error.clone().at(place)
    }

    /// Counts each line feed, carriage return or pair of the two that starts in a range.
    fn line_ends(&self, bytes: &[u8], from: usize, to: usize) -> u64 {
        let (previous, bytes) = (bytes[..from].last().copied().unwrap_or(self.previous), &bytes[from..to]);
        let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')).count();
        let completes_pair = previous == b'\r' && bytes.first() == Some(&b'\n');
        (memchr_iter(b'\n', bytes).count() + lone_returns - usize::from(completes_pair)) as u64
    }
}
