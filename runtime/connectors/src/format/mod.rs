//! Formats turn bytes into rows and back. They know nothing of files: a connector brings the bytes.
//!
//! A [`Decoder`] only finds records and reads single fields. [`Output`] does what all formats share: projection,
//! the filter, NOT NULL, and what becomes of a bad row.

mod bad_rows;
pub mod charset;
mod csv;
mod dead_letters;
mod debezium;
mod json;
pub mod notation;
mod output;
pub mod parse;
mod position;
mod projection;
mod raw;
mod reader;

use flinkc_core::error::quoted;
use flinkc_core::types::quote_identifier;
use flinkc_core::{Error, Field, Result, RowKind, RowType};

pub use bad_rows::{BadRows, Remarks};
pub use flinkc_functions::print;
pub use output::{Assembler, Output};
pub use projection::{Filled, Origin, Target, try_build};
pub use reader::StreamReader;

use crate::options::{Checked, Options, unknown_name};
use crate::{Accepts, Place, TableError};

/// Every format. Both constructors read all of the format's options, whose prefix is already applied, and refuse
/// the column types that it cannot hold. They do no I/O, since checking a table calls them too.
const FORMATS: &[Format] = &[
    Format {
        name: "csv",
        decoder: Some(csv::decoder),
        encoder: csv::encoder,
        accepts: Accepts::Inserts,
        finds_fields_by_name: false,
    },
    Format {
        name: "debezium-json",
        decoder: None,
        encoder: debezium::encoder,
        accepts: Accepts::Retractions,
        finds_fields_by_name: true,
    },
    Format {
        name: "json",
        decoder: Some(json::decoder),
        encoder: json::encoder,
        accepts: Accepts::Inserts,
        finds_fields_by_name: true,
    },
    Format {
        name: "raw",
        decoder: Some(raw::decoder),
        encoder: raw::encoder,
        accepts: Accepts::Inserts,
        finds_fields_by_name: false,
    },
];

/// Flink's formats that are still missing.
const MISSING: &[&str] = &[
    "avro",
    "avro-confluent",
    "canal-json",
    "debezium-avro-confluent",
    "maxwell-json",
    "ogg-json",
    "orc",
    "parquet",
    "protobuf",
];

type Constructor<T> = fn(&mut Options, &RowType) -> Checked<Box<T>>;

/// An entry of [`FORMATS`].
pub struct Format {
    /// What the option `format` calls it.
    pub name: &'static str,
    decoder: Option<Constructor<dyn Decoder>>,
    encoder: Constructor<dyn Encoder>,
    /// The changes that it can write.
    pub accepts: Accepts,
    /// Whether it can read a `ROW` whose type leaves fields out.
    pub finds_fields_by_name: bool,
}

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

    /// Whether the input is text, which the connector converts to UTF-8.
    fn is_text(&self) -> bool {
        true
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

impl Format {
    /// The format that the option `format` names, or `None` if that is not known until the job starts.
    pub fn chosen(options: &mut Options) -> Checked<Option<&'static Self>> {
        let Some(name) = options.required("format", "csv")? else {
            options.accept_rest();
            return Ok(None);
        };
        FORMATS.iter().find(|format| format.name == name).map(Some).ok_or_else(|| {
            let ours: Vec<_> = FORMATS.iter().map(|format| format.name).collect();
            options.invalid("format", unknown_name("format", &name, &ours, MISSING))
        })
    }

    /// A decoder of records with these fields, and what to do with the bad ones.
    pub fn decoder(&self, options: &mut Options, fields: &RowType) -> Checked<(Box<dyn Decoder>, BadRows)> {
        let Some(decoder) = self.decoder else {
            let error = Error::new(format!("reading the format {} is not supported yet", quoted(self.name)));
            return Err(options.invalid("format", error));
        };
        Ok((options.within(self.name, |options| decoder(options, fields))?, BadRows::new(options, self.name)?))
    }

    /// An encoder of rows with these fields.
    pub fn encoder(&self, options: &mut Options, fields: &RowType) -> Checked<Box<dyn Encoder>> {
        // The same table may also be read.
        BadRows::new(options, self.name)?;
        options.within(self.name, |options| (self.encoder)(options, fields))
    }
}

/// Refuses a column whose type a format cannot hold.
pub fn unsupported_column(format: &str, field: &Field, help: &str) -> TableError {
    let (name, kind) = (quote_identifier(&field.name), &field.ty.kind);
    let error = Error::new(format!("the format '{format}' cannot hold the column {name} of type {kind}"));
    TableError { place: Place::Column(field.name.clone()), error: error.with_help(help) }
}
