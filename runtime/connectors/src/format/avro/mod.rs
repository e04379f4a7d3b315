//! The formats `avro`, `avro-confluent` and `debezium-avro-confluent`: their options, and the types that they hold.

#[cfg(feature = "avro")]
mod binary;
#[cfg(feature = "avro")]
mod codec;
#[cfg(feature = "avro")]
mod files;
#[cfg(all(feature = "avro", feature = "schema-registry"))]
mod framed;
#[cfg(feature = "avro")]
mod json;
#[cfg(feature = "avro")]
mod plain;
#[cfg(feature = "avro")]
mod read;
#[cfg(feature = "avro")]
mod schema;
#[cfg(feature = "avro")]
mod write;

use flinkc_core::{Kind, RowType};

use super::confluent::Settings as Registry;
use super::{Decoder, Encoder, Medium, Schema, unsupported_column};
use crate::features::if_linked;
use crate::options::{Checked, Options};

/// How the blocks of a file are packed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    Null,
    Deflate,
    Snappy,
    Bzip2,
    Xz,
    Zstandard,
}

const CODECS: [(&str, Codec); 6] = [
    ("null", Codec::Null),
    ("deflate", Codec::Deflate),
    ("snappy", Codec::Snappy),
    ("bzip2", Codec::Bzip2),
    ("xz", Codec::Xz),
    ("zstandard", Codec::Zstandard),
];

#[derive(Clone)]
struct Settings {
    fields: RowType,
    /// Whether a `TIMESTAMP` is written as if it were an instant.
    has_legacy_timestamps: bool,
    /// Of files.
    codec: Codec,
    /// Of messages.
    is_json: bool,
}

impl Settings {
    fn new(options: &mut Options, schema: &Schema) -> Checked<Self> {
        let has_other_keys =
            |kind: &Kind| matches!(kind, Kind::Map(key, _) | Kind::Multiset(key) if !key.kind.is_text());
        if let Some(field) = schema.fields.fields().iter().find(|field| field.ty.kind.contains(&has_other_keys)) {
            return Err(unsupported_column("avro", field, "a key in Avro is text, so give the map STRING keys"));
        }
        let has_legacy_timestamps = options.boolean("timestamp_mapping.legacy")?.unwrap_or(true);
        Ok(Self { fields: schema.fields.clone(), has_legacy_timestamps, codec: Codec::Snappy, is_json: false })
    }

    fn plain(options: &mut Options, schema: &Schema) -> Checked<Self> {
        let (codec, settings) = (options.choice("codec", &CODECS)?, Self::new(options, schema)?);
        let is_json = options.choice("encoding", &[("binary", false), ("json", true)])?.unwrap_or(false);
        if is_json && schema.medium == Medium::Files {
            return options.refuse("encoding", "an Avro file is always binary", "remove the option");
        }
        Ok(Self { codec: codec.unwrap_or(settings.codec), is_json, ..settings })
    }
}

pub fn decoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
    let settings = Settings::plain(options, schema)?;
    Ok(if_linked!("avro" => match schema.medium {
        Medium::Files => Box::new(files::FileDecoder::new(settings.fields)) as Box<dyn Decoder>,
        Medium::Messages => Box::new(plain::PlainDecoder::new(&settings)?),
    }, Box::new(super::Unlinked)))
}

pub fn encoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
    check_names(schema)?;
    let settings = Settings::plain(options, schema)?;
    Ok(Box::new(if_linked!("avro" => plain::PlainEncoder::new(&settings, schema.medium)?, super::Unlinked)))
}

pub fn framed_decoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
    framed_reading(options, schema, false)
}

pub fn framed_encoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
    framed_writing(options, schema, false)
}

pub fn event_decoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
    framed_reading(options, schema, true)
}

pub fn event_encoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
    framed_writing(options, schema, true)
}

fn framed_reading(options: &mut Options, schema: &Schema, has_events: bool) -> Checked<Box<dyn Decoder>> {
    let (settings, registry) = (Settings::new(options, schema)?, Registry::new(options)?);
    Ok(Box::new(
        if_linked!("avro", "schema-registry" => framed::FramedDecoder::new(settings, registry, has_events), super::Unlinked),
    ))
}

fn framed_writing(options: &mut Options, schema: &Schema, has_events: bool) -> Checked<Box<dyn Encoder>> {
    check_names(schema)?;
    let (settings, registry) = (Settings::new(options, schema)?, Registry::new(options)?);
    Ok(Box::new(
        if_linked!("avro", "schema-registry" => framed::FramedEncoder::new(settings, registry, has_events), super::Unlinked),
    ))
}

/// Other readers refuse a schema with any other names.
fn check_names(schema: &Schema) -> Checked<()> {
    super::confluent::check_names("avro", &schema.fields)
}
