//! The format `json-confluent`. JSON names its fields, so reading it needs no schema.

use flinkc_core::{DataType, Kind, Result, RowKind, RowType};
use serde_json::{Map, Value as Json, json};

use super::frames::{Subjects, schema_id};
use super::{Language, Settings};
use crate::format::{Decoder, Encoder, Input, Output};

pub struct FramedDecoder(pub Box<dyn Decoder>);

impl Decoder for FramedDecoder {
    fn decode(&mut self, Input { bytes, .. }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        let mut text = bytes;
        match schema_id(&mut text) {
            Ok(_) => self.0.decode_message(Some(text), &mut output.of_text(text))?,
            Err(error) => output.reject(0..bytes.len(), &error)?,
        }
        Ok(bytes.len())
    }

    fn is_text(&self) -> bool {
        false
    }
}

pub struct FramedEncoder {
    rows: Box<dyn Encoder>,
    subjects: Subjects<()>,
}

impl FramedEncoder {
    pub fn new(settings: Settings, rows: Box<dyn Encoder>, fields: &RowType) -> Self {
        let mut schema = of_type(&Kind::Row(fields.clone().into()).not_null());
        (schema["$schema"], schema["title"]) = ("http://json-schema.org/draft-07/schema#".into(), "Record".into());
        Self { rows, subjects: Subjects::new(settings, Language::Json, schema.to_string()) }
    }
}

impl Encoder for FramedEncoder {
    fn open(&mut self) -> Result<()> {
        self.subjects.open()
    }

    fn address(&mut self, topic: &str, is_key: bool) -> Result<()> {
        self.subjects.address(topic, is_key, |document| {
            let schema: Json = document.texts().last().and_then(|text| text.parse().ok()).unwrap_or_default();
            Ok((schema["title"].as_str().unwrap_or("Record").into(), ()))
        })
    }

    fn encode(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.subjects.begin(out);
        self.rows.encode(kind, row, out)
    }

    fn is_text(&self) -> bool {
        false
    }
}

fn of_type(ty: &DataType) -> Json {
    let mut schema = match &ty.kind {
        Kind::Boolean => json!({ "type": "boolean" }),
        kind if kind.is_integer() || kind.is_interval() => json!({ "type": "integer" }),
        kind if kind.is_numeric() => json!({ "type": "number" }),
        Kind::Array(element) => json!({ "type": "array", "items": of_type(element) }),
        Kind::Map(_, value) => json!({ "type": "object", "additionalProperties": of_type(value) }),
        Kind::Multiset(_) => json!({ "type": "object", "additionalProperties": { "type": "integer" } }),
        Kind::Row(row) => {
            let properties = Map::from_iter(row.fields().iter().map(|field| (field.name.clone(), of_type(&field.ty))));
            let required =
                Vec::from_iter(row.fields().iter().filter(|field| !field.ty.nullable).map(|field| &field.name));
            // Only a closed object can gain a field and stay compatible.
            json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
        }
        _ => json!({ "type": "string" }),
    };
    if ty.nullable {
        schema["type"] = json!(["null", schema["type"]]);
    }
    schema
}
