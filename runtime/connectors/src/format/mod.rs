//! Formats turn bytes into rows and back. A connector brings the bytes, unless the format is a [`Seeker`].
//!
//! A [`Decoder`] only finds records and reads single fields. [`Output`] does what all formats share: projection,
//! the filter, NOT NULL, and what becomes of a bad row.

#[cfg(feature = "parquet")]
pub mod arrow;
mod assembler;
mod avro;
mod bad_rows;
mod changelog;
pub mod charset;
mod confluent;
mod csv;
#[cfg(any(feature = "avro", feature = "jdbc", feature = "parquet", feature = "protobuf"))]
pub mod datum;
mod dead_letters;
pub mod guess;
mod json;
pub mod notation;
mod output;
mod parquet;
pub mod parse;
mod position;
mod projection;
mod protobuf;
mod raw;
mod reader;
mod registry;
mod run;
mod usual;
pub mod value;
mod window;

use std::path::Path;

use flinkc_core::connector::Progress;
use flinkc_core::types::quote_identifier;
use flinkc_core::{Error, Field, Result, RowKind};

pub use assembler::Assembler;
pub use bad_rows::{BadRows, EXACT_VALUES, Remarks, type_hint};
pub use csv::infer::{has_row as csv_has_row, infer as infer_csv};
pub use flinkc_functions::print;
pub use json::infer::{has_row as json_has_row, infer as infer_json, is_json};
pub use output::{Fault, Output};
pub use parquet::columns as parquet_columns;
pub use position::Unit;
pub use projection::{Filled, Origin, Target, try_build};
pub use reader::{Bookmark, StreamReader};
pub use registry::{FORMATS, Format, Medium, Schema};
pub use window::LONGEST_LINE;

use crate::{Bound, TableError};

/// The bytes of an input that are not decoded yet, or the first of them.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// They start where the last call to [`Decoder::decode`] stopped. Text arrives as UTF-8 without a byte order
    /// mark. It may hold invalid bytes, but [`Output::push`] never asks for the fields of such a record.
    pub bytes: &'a [u8],
    /// Whether the input ends with them.
    pub is_last: bool,
}

/// Reads the records of one input after another.
pub trait Decoder: Send {
    /// Hands whole records to `output` until it is full, and returns how many bytes it is done with.
    ///
    /// Returning 0 asks for more bytes. With [`Input::is_last`] there are none, so it must make progress.
    fn decode(&mut self, input: Input<'_>, output: &mut Output<'_>) -> Result<usize>;

    /// Hands over the records of one message, whose value may be absent. The output is never full.
    fn decode_message(&mut self, message: Option<&[u8]>, output: &mut Output<'_>) -> Result<()> {
        message.map_or(Ok(()), |bytes| self.decode(Input { bytes, is_last: true }, output).map(drop))
    }

    /// Reads the files that its options name, before any input.
    fn open(&mut self) -> Result<()> {
        Ok(())
    }

    /// What messages count its records in.
    fn unit(&self) -> Unit {
        Unit::Line
    }

    /// The way to read a file, if it must move about in that. It then has no use for a stream.
    fn seeker(&mut self) -> Option<&mut dyn Seeker> {
        None
    }

    /// Forgets the last input: the next bytes are the start of a new one.
    fn restart(&mut self) {}

    /// What it remembers of the input so far.
    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Goes on in the middle of an input, with what [`Decoder::save`] gave there.
    fn restore(&mut self, _saved: &[u8]) -> Result<()> {
        Ok(())
    }

    /// Whether the input is text, which the connector converts to UTF-8.
    fn is_text(&self) -> bool {
        true
    }

    /// Whether its changes go by the primary key: see [`crate::SourceTraits::upserts`].
    fn gives_upserts(&self) -> bool {
        false
    }
}

/// Reads a file that says where its parts are.
pub trait Seeker {
    /// Starts a file, after a restart. It may leave out rows that are not within the bounds, whose columns are fields.
    fn open_file(&mut self, path: &Path, bounds: Vec<Bound>) -> Result<()>;

    /// How many rows the file has.
    fn rows(&self) -> u64;

    /// Has it read only about so many rows, from all over the file.
    fn sample(&mut self, rows: usize);

    /// Hands over about a batch of rows.
    fn read(&mut self, output: &mut Output<'_>) -> Result<Progress>;
}

/// Writes one file that is more than its records in a row. It appends to `out` what is ready of that.
pub trait Container: Send {
    /// Takes a row.
    fn add(&mut self, row: &[u8], out: &mut Vec<u8>) -> Result<()>;

    /// About how many bytes it has not appended yet.
    fn held_bytes(&self) -> usize;

    /// Appends all rows so far.
    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()>;

    /// Appends the rest of the file.
    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.flush(out)
    }
}

/// Writes records.
pub trait Encoder: Send {
    /// Appends the record of one change, without a line end.
    fn encode(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()>;

    /// Reads the files that its options name, before any row.
    fn open(&mut self) -> Result<()> {
        Ok(())
    }

    /// Learns the topic that the next messages go to, and whether they are its keys.
    fn address(&mut self, _topic: &str, _is_key: bool) -> Result<()> {
        Ok(())
    }

    /// Whether a row is a message without a value.
    fn is_absent(&self, _row: &[u8]) -> bool {
        false
    }

    /// Starts a file, if its files are containers. It is then asked for no record.
    fn container(&self) -> Option<Result<Box<dyn Container>>> {
        None
    }

    /// What every file starts with.
    fn header(&self) -> &[u8] {
        b""
    }

    /// Whether the records are text in UTF-8, which the connector may convert.
    fn is_text(&self) -> bool {
        true
    }

    /// What the user should know about the records so far, if anything.
    fn take_warning(&mut self) -> Option<String> {
        None
    }
}

/// Stands for a format whose feature is off, so that a table can be checked. Such a table is never opened.
#[allow(dead_code, reason = "every feature may be on")]
pub struct Unlinked;

impl Decoder for Unlinked {
    fn decode(&mut self, _: Input<'_>, _: &mut Output<'_>) -> Result<usize> {
        unreachable!("a table's features are checked before it is opened")
    }
}

impl Encoder for Unlinked {
    fn encode(&mut self, _: RowKind, _: &[u8], _: &mut Vec<u8>) -> Result<()> {
        unreachable!("a table's features are checked before it is opened")
    }
}

/// Refuses a column whose type a format cannot hold.
pub fn unsupported_column(format: &str, field: &Field, help: &str) -> TableError {
    let (name, kind) = (quote_identifier(&field.name), &field.ty.kind);
    let message = format!("the format '{format}' cannot hold the column {name} of type {kind}");
    TableError::of_column(&field.name, message, help)
}

/// Names a field of a row in an error.
#[cold]
fn in_field(name: &str, error: Error) -> Error {
    error.at(format_args!("field {}", quote_identifier(name)))
}
