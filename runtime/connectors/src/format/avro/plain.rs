//! Avro in the schema that the table's columns give. A message holds a record and nothing else.

use std::sync::Arc;

use flinkc_core::{Error, Result, RowKind};

use super::files::FileWriter;
use super::schema::{self, Schema};
use super::{Codec, Settings, json, read, write};
use crate::format::{Container, Decoder, Encoder, Fault, Input, Medium, Output};
use crate::options::Checked;
use crate::{Place, TableError};

pub struct PlainDecoder {
    rows: read::Rows,
    /// The binary form of a message in JSON.
    converted: Option<Vec<u8>>,
}

pub struct PlainEncoder {
    schema: Schema,
    rows: Arc<write::Rows>,
    /// The binary form of a message in JSON.
    unconverted: Option<Vec<u8>>,
    /// The codec and the schema's text, if it writes files.
    files: Option<(Codec, String)>,
}

fn of_table(error: Error) -> TableError {
    TableError { place: Place::Table, error }
}

impl PlainDecoder {
    pub fn new(Settings { fields, has_legacy_timestamps, is_json, .. }: &Settings) -> Checked<Self> {
        let schema = Schema::parse([&*schema::derive(fields, *has_legacy_timestamps)]).map_err(of_table)?;
        Ok(Self { rows: read::Rows::new(schema, fields, None).map_err(of_table)?, converted: is_json.then(Vec::new) })
    }

    fn add(&mut self, message: &[u8], output: &mut Output<'_>) -> Result<(), Fault> {
        let mut rest = message;
        if let Some(converted) = &mut self.converted {
            converted.clear();
            json::to_binary(&self.rows.schema, message, converted)?;
            rest = converted;
        }
        let help = match message {
            [0, 0, ..] => "it may be of a schema registry; if so, use the format 'avro-confluent'",
            _ => "the columns must have the order, types and NOT NULL of the writer's schema",
        };
        self.rows.add(&mut rest, output).map_err(|fault| match fault {
            Fault::BadRecord(column, error) => Fault::BadRecord(column, error.with_help(help)),
            fatal => fatal,
        })?;
        if !rest.is_empty() {
            output.remark("trailing bytes", || format!("the record is followed by {} more bytes; {help}", rest.len()));
        }
        Ok(())
    }
}

impl Decoder for PlainDecoder {
    fn decode(&mut self, Input { bytes, .. }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        output.take(0..bytes.len(), |output| self.add(bytes, output)).map(|()| bytes.len())
    }

    fn is_text(&self) -> bool {
        false
    }
}

impl PlainEncoder {
    pub fn new(Settings { fields, has_legacy_timestamps, codec, is_json }: &Settings, medium: Medium) -> Checked<Self> {
        let text = schema::derive(fields, *has_legacy_timestamps);
        let schema = Schema::parse([&*text]).map_err(of_table)?;
        let rows = Arc::new(write::Rows::new(&schema, fields).map_err(of_table)?);
        Ok(Self {
            schema,
            rows,
            unconverted: is_json.then(Vec::new),
            files: (medium == Medium::Files).then_some((*codec, text)),
        })
    }
}

impl Encoder for PlainEncoder {
    fn encode(&mut self, _: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let Some(binary) = &mut self.unconverted else { return self.rows.write(row, out) };
        binary.clear();
        self.rows.write(row, binary)?;
        json::from_binary(&self.schema, self.schema.root, &mut &binary[..], out)
    }

    fn container(&self) -> Option<Result<Box<dyn Container>>> {
        let (codec, schema) = self.files.as_ref()?;
        Some(Ok(Box::new(FileWriter::new(self.rows.clone(), schema, *codec))))
    }

    fn is_text(&self) -> bool {
        false
    }
}
