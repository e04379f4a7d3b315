//! The formats `protobuf` and `protobuf-confluent`.

#[cfg(feature = "protobuf")]
mod descriptors;
#[cfg(all(feature = "protobuf", feature = "schema-registry"))]
mod framed;
#[cfg(feature = "protobuf")]
mod plain;
#[cfg(feature = "protobuf")]
mod read;
#[cfg(feature = "protobuf")]
mod wire;
#[cfg(feature = "protobuf")]
mod write;

use flinkc_core::{Kind, RowType};

use super::confluent::{self, check_names};
use super::{Decoder, Encoder, Schema, unsupported_column};
use crate::features::if_linked;
use crate::options::{Checked, Options};

struct Settings {
    fields: RowType,
    /// Whether a field that is not set has its default, and is not NULL.
    reads_defaults: bool,
    /// What a NULL string is written as in an array or a map.
    null_text: String,
}

/// Where the type of the messages is defined.
struct Definition {
    /// Its full name, or that of its class in Java.
    name: String,
    path: Option<String>,
}

impl Settings {
    fn new(options: &mut Options, schema: &Schema) -> Checked<Self> {
        let is_repeated = |kind: &Kind| matches!(kind, Kind::Array(_) | Kind::Map(..) | Kind::Multiset(_));
        let repeats_twice =
            |kind: &Kind| is_repeated(kind) && kind.children().iter().any(|child| is_repeated(&child.kind));
        if let Some(field) = schema.fields.fields().iter().find(|field| field.ty.kind.contains(&repeats_twice)) {
            return Err(unsupported_column("protobuf", field, "put the inner array or map in a ROW"));
        }
        let null_text = options.text("write-null-string-literal").unwrap_or_default();
        Ok(Self { fields: schema.fields.clone(), reads_defaults: options.flag("read-default-values")?, null_text })
    }
}

impl Definition {
    fn new(options: &mut Options) -> Checked<Self> {
        let name = options.required("message-class-name", "com.example.Order")?.unwrap_or_default();
        Ok(Self { name, path: options.text("schema-path") })
    }
}

pub fn decoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
    let (settings, definition) = (Settings::new(options, schema)?, Definition::new(options)?);
    Ok(Box::new(if_linked!("protobuf" => plain::Plain::<read::Message>::new(settings, definition), super::Unlinked)))
}

pub fn encoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
    let (settings, definition) = (Settings::new(options, schema)?, Definition::new(options)?);
    Ok(Box::new(if_linked!("protobuf" => plain::Plain::<write::Message>::new(settings, definition), super::Unlinked)))
}

pub fn framed_decoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
    let (settings, registry) = (Settings::new(options, schema)?, confluent::Settings::new(options)?);
    Ok(Box::new(
        if_linked!("protobuf", "schema-registry" => framed::FramedDecoder::new(settings, registry), super::Unlinked),
    ))
}

pub fn framed_encoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
    check_names("protobuf", &schema.fields)?;
    let (settings, registry) = (Settings::new(options, schema)?, confluent::Settings::new(options)?);
    Ok(Box::new(
        if_linked!("protobuf", "schema-registry" => framed::FramedEncoder::new(settings, registry), super::Unlinked),
    ))
}
