//! Finds the records of an input: objects on one line or many, alone or in top-level arrays.

use flinkc_core::checkpoint::codec;
use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};
use flinkc_functions::json::{Json, Malformed, Parser, SeriesParser, Shape};
use memchr::memchr;

use crate::format::{Decoder, Fault, Input, Output};

/// What a format makes of each object.
pub trait Records: Send {
    /// Whether the record `null` is a tombstone, and not a bad row.
    const SKIPS_NULL: bool = false;

    /// Learns which fields will be asked for, before any is.
    fn want(&mut self, fields: &[usize]);

    /// Adds the rows of a record.
    fn read(&mut self, record: Json<'_>, output: &mut Output<'_>) -> Result<(), Fault>;

    /// See [`Decoder::gives_upserts`].
    fn gives_upserts(&self) -> bool {
        false
    }
}

pub struct JsonDecoder<R> {
    records: R,
    parser: SeriesParser,
    has_started: bool,
    place: Place,
}

/// What the next bytes follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    LineStart,
    /// A record, on the same line.
    AfterRecord,
    /// The `[` of a top-level array, on the same line.
    InArrayLine,
    /// The `[` of a top-level array, on an earlier line.
    InArray,
}

impl Place {
    fn is_in_array(self) -> bool {
        matches!(self, Self::InArrayLine | Self::InArray)
    }
}

impl<R: Records> JsonDecoder<R> {
    pub fn new(records: R) -> Self {
        let parser = SeriesParser::new(Parser::admitting_controls());
        Self { records, parser, has_started: false, place: Place::LineStart }
    }

    /// Reads the record at `start`. Returns its end, or `None` if that lies beyond the input.
    fn record(&mut self, input: Input<'_>, start: usize, output: &mut Output<'_>) -> Result<Option<usize>> {
        let rest = &input.bytes[start..];
        let record = match self.parser.parse_prefix(rest) {
            Ok(record) if record.shape() == Shape::Object => record,
            Ok(null) if R::SKIPS_NULL && null.shape() == Shape::Null => return Ok(Some(start + null.end())),
            Ok(other) if self.place.is_in_array() => {
                // A number at the end of the input may go on.
                let end = (other.end() < rest.len() || input.is_last).then_some(start + other.end());
                end.map(|end| output.reject(start..end, &not_an_object(other.raw()))).transpose()?;
                return Ok(end);
            }
            Err(malformed) if malformed.at == rest.len() && !input.is_last => return Ok(None),
            other => {
                let malformed = other.err().filter(|_| rest[0] == b'{');
                return self.bad_record(input, start, malformed, output);
            }
        };
        let end = start + record.end();
        output.take(start..end, |output| self.records.read(record, output))?;
        if self.place == Place::LineStart {
            self.place = Place::AfterRecord;
        }
        Ok(Some(end))
    }

    #[cold]
    fn bad_record(
        &mut self,
        input: Input<'_>,
        start: usize,
        malformed: Option<Malformed>,
        output: &mut Output<'_>,
    ) -> Result<Option<usize>> {
        let rest = &input.bytes[start..];
        let may_go_on = malformed.is_some_and(|malformed| memchr(b'\n', &rest[..malformed.at]).is_some());
        let length = if may_go_on { multi_line_length(rest) } else { memchr(b'\n', rest) };
        let Some(length) = length.or(input.is_last.then_some(rest.len())) else { return Ok(None) };
        let record = rest[..length].trim_ascii_end();
        // The fault in a line that was cut short is its end, and not whatever the next line holds.
        let error = match malformed.and_then(|_| self.parser.parse_prefix(record).err()) {
            Some(malformed) => describe(malformed, record),
            None if output.line(start) == 1 && record.contains(&b',') && !record.contains(&b'{') => {
                not_an_object(record).with_help("if the file is CSV, set 'format' = 'csv'")
            }
            None => not_an_object(record),
        };
        output.reject(start..start + record.len(), &error)?;
        if self.place == Place::InArrayLine {
            self.place = Place::LineStart;
        }
        Ok(Some(start + length))
    }
}

impl<R: Records> Decoder for JsonDecoder<R> {
    fn decode(&mut self, input: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        if !std::mem::replace(&mut self.has_started, true) {
            self.records.want(&output.wanted_fields().collect::<Vec<_>>());
        }
        let mut at = 0;
        while let Some(&byte) = input.bytes.get(at) {
            self.place = match (byte, self.place) {
                (b'\n', Place::AfterRecord) => Place::LineStart,
                (b'\n', Place::InArrayLine) => Place::InArray,
                (b' ' | b'\t' | b'\r' | b'\n', _) => self.place,
                (b',', place) if place != Place::LineStart => place,
                (b'[', place) if !place.is_in_array() => Place::InArrayLine,
                (b']', place) if place.is_in_array() => Place::AfterRecord,
                (_, place) => {
                    let end = if place == Place::AfterRecord && byte != b'{' {
                        skip_rest_of_line(input, at, output)
                    } else {
                        self.record(input, at, output)?
                    };
                    match end {
                        Some(end) if !output.is_full() || end == input.bytes.len() => at = end,
                        _ => return Ok(end.unwrap_or(at)),
                    }
                    continue;
                }
            };
            at += 1;
        }
        if input.is_last && std::mem::replace(&mut self.place, Place::LineStart).is_in_array() {
            output.reject(at..at, &Error::new("the input ends inside a JSON array, so it may have been cut short"))?;
        }
        Ok(at)
    }

    fn decode_message(&mut self, message: Option<&[u8]>, output: &mut Output<'_>) -> Result<()> {
        let bytes = message.unwrap_or_default();
        if let [0, _, _, _, _, ..] = bytes {
            let error = Error::new("the message starts as one of a schema registry does");
            return output.reject(0..bytes.len(), &error.with_help("use a format that ends in '-confluent'"));
        }
        self.restart();
        self.decode(Input { bytes, is_last: true }, output).map(drop)
    }

    fn restart(&mut self) {
        self.place = Place::LineStart;
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&(self.place as usize))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let places = [Place::LineStart, Place::AfterRecord, Place::InArrayLine, Place::InArray];
        codec::decode(saved).map(|place: usize| self.place = places[place % places.len()])
    }

    fn gives_upserts(&self) -> bool {
        self.records.gives_upserts()
    }
}

/// Flink ignores whatever follows a record on its line.
#[cold]
fn skip_rest_of_line(input: Input<'_>, start: usize, output: &mut Output<'_>) -> Option<usize> {
    let rest = &input.bytes[start..];
    let length = memchr(b'\n', rest).or(input.is_last.then_some(rest.len()))?;
    output.warn(start, "trailing text", || format!("{} follows the record, and is ignored", quoted(&rest[..length])));
    Some(start + length)
}

/// The length of a malformed record whose first line is sound, or `None` if that depends on later bytes.
///
/// If an indented key comes next, it is pretty-printed and ends where that indentation does. Otherwise it is one line.
fn multi_line_length(text: &[u8]) -> Option<usize> {
    let mut key_indentation = None;
    for line_end in memchr::memchr_iter(b'\n', text) {
        let line = &text[line_end + 1..];
        let indentation = line.iter().position(|byte| !matches!(byte, b' ' | b'\t' | b'\r'))?;
        match (line[indentation], key_indentation) {
            (b'\n', _) => {}
            (b'{' | b'[', None) => return Some(line_end),
            (_, None) if indentation == 0 => return Some(line_end),
            (_, None) => key_indentation = Some(indentation),
            (_, Some(keys)) if indentation >= keys => {}
            (b'}', _) => return Some(line_end + indentation + 2),
            _ => return Some(line_end),
        }
    }
    None
}

fn describe(malformed: Malformed, record: &[u8]) -> Error {
    let error = malformed.error(record);
    match memchr::memchr_iter(b'\n', &record[..malformed.at]).count() {
        0 => error,
        lines => Error::new(format!("{}, on line {} of the record that starts here", error.message(), lines + 1)),
    }
}

fn not_an_object(text: &[u8]) -> Error {
    Error::new(format!("{} is not a JSON object", quoted(text)))
}
