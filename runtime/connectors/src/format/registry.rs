//! The list of formats, and how a table's options choose one.

use flinkc_core::{DataType, RowType};

use super::changelog::{self, Envelope};
use super::{BadRows, Decoder, Encoder, avro, confluent, csv, json, parquet, protobuf, raw};
use crate::options::{Checked, Options, unknown_name};

pub const FORMATS: &[Format] = &[
    Format { features: &["avro"], ..rows("avro", avro::decoder, avro::encoder) },
    Format { features: &["avro", REGISTRY], ..framed("avro-confluent", avro::framed_decoder, avro::framed_encoder) },
    events("canal-json", &changelog::CANAL),
    rows(
        "csv",
        |options, schema| csv::decoder(options, &schema.fields),
        |options, schema| csv::encoder(options, &schema.fields),
    ),
    Format {
        features: &["avro", REGISTRY],
        is_changelog: true,
        ..framed("debezium-avro-confluent", avro::event_decoder, avro::event_encoder)
    },
    events("debezium-json", &changelog::DEBEZIUM),
    Format {
        finds_fields_by_name: true,
        ..rows(
            "json",
            |options, schema| json::decoder(options, &schema.fields),
            |options, schema| json::encoder(options, &schema.fields),
        )
    },
    framed("json-confluent", confluent::json_decoder, confluent::json_encoder),
    events("maxwell-json", &changelog::MAXWELL),
    events("ogg-json", &changelog::OGG),
    Format {
        features: &["parquet"],
        only: Some(Medium::Files),
        finds_fields_by_name: true,
        ..rows("parquet", parquet::decoder, parquet::encoder)
    },
    Format { features: &["protobuf"], ..framed("protobuf", protobuf::decoder, protobuf::encoder) },
    Format {
        features: &["protobuf", REGISTRY],
        ..framed("protobuf-confluent", protobuf::framed_decoder, protobuf::framed_encoder)
    },
    rows(
        "raw",
        |options, schema| raw::decoder(options, &schema.fields),
        |options, schema| raw::encoder(options, &schema.fields),
    ),
];

/// Flink's formats that are still missing.
const MISSING: &[&str] = &["orc"];
const REGISTRY: &str = "schema-registry";

/// An entry of [`FORMATS`].
pub struct Format {
    /// What the option `format` calls it.
    pub name: &'static str,
    /// The cargo features that it needs.
    pub features: &'static [&'static str],
    /// Whether its records are changes of any kind, and not only inserts.
    pub is_changelog: bool,
    /// Whether it can read a `ROW` whose type leaves fields out.
    pub finds_fields_by_name: bool,
    only: Option<Medium>,
    codec: Codec,
}

/// What holds a format's records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Files,
    Messages,
}

enum Codec {
    Rows(Constructor<dyn Decoder>, Constructor<dyn Encoder>),
    Events(&'static Envelope),
}

/// Reads all of a format's options, whose prefix is already applied, and refuses the column types that it cannot
/// hold. It does no I/O, since checking a table calls it too.
type Constructor<T> = fn(&mut Options, &Schema) -> Checked<Box<T>>;

const fn rows(name: &'static str, decoder: Constructor<dyn Decoder>, encoder: Constructor<dyn Encoder>) -> Format {
    let codec = Codec::Rows(decoder, encoder);
    Format { name, features: &[], is_changelog: false, finds_fields_by_name: false, only: None, codec }
}

/// A binary format of messages, each of which is one record.
const fn framed(name: &'static str, decoder: Constructor<dyn Decoder>, encoder: Constructor<dyn Encoder>) -> Format {
    let only = Some(Medium::Messages);
    Format { features: &[REGISTRY], finds_fields_by_name: true, only, ..rows(name, decoder, encoder) }
}

const fn events(name: &'static str, envelope: &'static Envelope) -> Format {
    let codec = Codec::Events(envelope);
    Format { name, features: &[], is_changelog: true, finds_fields_by_name: true, only: None, codec }
}

/// What a format's records hold.
pub struct Schema {
    /// The columns of the rows.
    pub fields: RowType,
    /// The fields of the primary key, by position.
    pub key: Vec<usize>,
    /// The keys of [`Format::metadata`] to read. As fields, they are numbered on from the last of `fields`.
    pub metadata: Vec<String>,
    /// What holds them.
    pub medium: Medium,
}

impl From<RowType> for Schema {
    fn from(fields: RowType) -> Self {
        Self { fields, key: Vec::new(), metadata: Vec::new(), medium: Medium::Files }
    }
}

impl Format {
    /// The format that the option `format` names, or `None` if that is not known until the job starts.
    pub fn chosen(options: &mut Options, medium: Medium) -> Checked<Option<&'static Self>> {
        let Some(name) = options.required("format", if medium == Medium::Files { "csv" } else { "json" })? else {
            options.accept_rest();
            return Ok(None);
        };
        let suits = |format: &&Format| format.suits(medium);
        let ours: Vec<_> = FORMATS.iter().filter(suits).map(|format| format.name).collect();
        match FORMATS.iter().find(|format| format.name == name) {
            Some(format) if suits(&format) => Ok(Some(format)),
            Some(_) => {
                let only = if medium == Medium::Files { "messages" } else { "files" };
                options.refuse(
                    "format",
                    format!("the format '{name}' is only for {only}"),
                    format!("use one of: {}", ours.join(", ")),
                )
            }
            None => Err(options.invalid("format", unknown_name("format", &name, &ours, MISSING))),
        }
    }

    pub fn suits(&self, medium: Medium) -> bool {
        self.only.is_none_or(|only| only == medium)
    }

    /// The keys that metadata columns may read of its records, with their types.
    pub fn metadata(&self) -> Vec<(&'static str, DataType)> {
        if let Codec::Events(envelope) = self.codec { envelope.metadata() } else { Vec::new() }
    }

    /// A decoder of records, and what to do with the bad ones.
    pub fn decoder(&self, options: &mut Options, schema: &Schema) -> Checked<(Box<dyn Decoder>, BadRows)> {
        let decoder = options.within(self.name, |options| match self.codec {
            Codec::Rows(decoder, _) => decoder(options, schema),
            Codec::Events(envelope) => envelope.decoder(options, schema),
        });
        Ok((decoder?, BadRows::new(options, self.name)?))
    }

    /// An encoder of rows.
    pub fn encoder(&self, options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
        // The same table may also be read.
        BadRows::new(options, self.name)?;
        options.within(self.name, |options| match self.codec {
            Codec::Rows(_, encoder) => encoder(options, schema),
            Codec::Events(envelope) => envelope.encoder(options, schema),
        })
    }
}
