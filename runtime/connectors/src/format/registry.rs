//! The list of formats, and how a table's options choose one.

use flinkc_core::{DataType, RowType};

use super::changelog::{self, Envelope};
use super::{BadRows, Decoder, Encoder, csv, json, raw};
use crate::options::{Checked, Options, unknown_name};

const FORMATS: &[Format] = &[
    Format { name: "canal-json", codec: Codec::Events(&changelog::CANAL) },
    Format { name: "csv", codec: Codec::Rows(csv::decoder, csv::encoder) },
    Format { name: "debezium-json", codec: Codec::Events(&changelog::DEBEZIUM) },
    Format { name: "json", codec: Codec::Rows(json::decoder, json::encoder) },
    Format { name: "maxwell-json", codec: Codec::Events(&changelog::MAXWELL) },
    Format { name: "ogg-json", codec: Codec::Events(&changelog::OGG) },
    Format { name: "raw", codec: Codec::Rows(raw::decoder, raw::encoder) },
];

/// Flink's formats that are still missing.
const MISSING: &[&str] = &["avro", "avro-confluent", "debezium-avro-confluent", "orc", "parquet", "protobuf"];

/// An entry of [`FORMATS`].
pub struct Format {
    /// What the option `format` calls it.
    pub name: &'static str,
    codec: Codec,
}

enum Codec {
    Rows(Constructor<dyn Decoder>, Constructor<dyn Encoder>),
    Events(&'static Envelope),
}

/// Reads all of a format's options, whose prefix is already applied, and refuses the column types that it cannot
/// hold. It does no I/O, since checking a table calls it too.
type Constructor<T> = fn(&mut Options, &RowType) -> Checked<Box<T>>;

/// What a format's records hold.
pub struct Schema {
    /// The columns of the rows.
    pub fields: RowType,
    /// The fields of the primary key, by position.
    pub key: Vec<usize>,
    /// The keys of [`Format::metadata`] to read. As fields, they are numbered on from the last of `fields`.
    pub metadata: Vec<String>,
}

impl From<RowType> for Schema {
    fn from(fields: RowType) -> Self {
        Self { fields, key: Vec::new(), metadata: Vec::new() }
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

    /// Whether its records are changes of any kind, and not only inserts.
    pub fn is_changelog(&self) -> bool {
        matches!(self.codec, Codec::Events(_))
    }

    /// Whether it can read a `ROW` whose type leaves fields out.
    pub fn finds_fields_by_name(&self) -> bool {
        self.name.ends_with("json")
    }

    /// The keys that metadata columns may read of its records, with their types.
    pub fn metadata(&self) -> Vec<(&'static str, DataType)> {
        if let Codec::Events(envelope) = self.codec { envelope.metadata() } else { Vec::new() }
    }

    /// A decoder of records, and what to do with the bad ones.
    pub fn decoder(&self, options: &mut Options, schema: &Schema) -> Checked<(Box<dyn Decoder>, BadRows)> {
        let decoder = options.within(self.name, |options| match self.codec {
            Codec::Rows(decoder, _) => decoder(options, &schema.fields),
            Codec::Events(envelope) => envelope.decoder(options, schema),
        });
        Ok((decoder?, BadRows::new(options, self.name)?))
    }

    /// An encoder of rows.
    pub fn encoder(&self, options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
        // The same table may also be read.
        BadRows::new(options, self.name)?;
        options.within(self.name, |options| match self.codec {
            Codec::Rows(_, encoder) => encoder(options, &schema.fields),
            Codec::Events(envelope) => envelope.encoder(options, schema),
        })
    }
}
