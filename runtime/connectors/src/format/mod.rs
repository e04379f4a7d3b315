//! Formats turn bytes into rows and back. They know nothing of files: a connector brings the bytes.
//!
//! A [`Decoder`] only finds records and reads single fields. [`Output`] does what all formats share: projection,
//! the filter, NOT NULL, and what becomes of a bad row.

mod assembler;
mod bad_rows;
mod changelog;
pub mod charset;
mod csv;
mod dead_letters;
mod json;
pub mod notation;
mod output;
pub mod parse;
mod position;
mod projection;
mod raw;
mod reader;
mod registry;
mod run;
mod usual;
mod window;

use flinkc_core::types::quote_identifier;
use flinkc_core::{Error, Field, Result, RowKind};

pub use assembler::Assembler;
pub use bad_rows::{BadRows, Remarks};
pub use flinkc_functions::print;
pub use output::{Fault, Output};
pub use projection::{Filled, Origin, Target, try_build};
pub use reader::{Bookmark, StreamReader};
pub use registry::{Format, Schema};
pub use window::LONGEST_LINE;

use crate::{Place, TableError};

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

/// Writes records.
pub trait Encoder: Send {
    /// Appends the record of one change, without a line end.
    fn encode(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()>;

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

/// Refuses a column whose type a format cannot hold.
pub fn unsupported_column(format: &str, field: &Field, help: &str) -> TableError {
    let (name, kind) = (quote_identifier(&field.name), &field.ty.kind);
    let error = Error::new(format!("the format '{format}' cannot hold the column {name} of type {kind}"));
    TableError { place: Place::Column(field.name.clone()), error: error.with_help(help) }
}
