//! Avro behind the number of its schema in a registry: plain rows, or Debezium's events around them.

use flinkc_core::error::quoted;
use flinkc_core::value::write_row;
use flinkc_core::{Error, Field, Kind, Result, RowKind, RowType};

use super::schema::{self, Schema};
use super::{Settings, read, write};
use crate::format::confluent::{self, Language, Readers, Subjects};
use crate::format::datum::Datum;
use crate::format::{Decoder, Encoder, Fault, Input, Output};

/// The fields of an event.
const BEFORE: usize = 0;
const AFTER: usize = 1;
const OPERATION: usize = 2;

/// What a message holds.
fn content(fields: &RowType, has_events: bool) -> RowType {
    let row = Kind::Row(fields.clone().into()).nullable();
    let event = [("before", row.clone()), ("after", row), ("op", Kind::STRING.nullable())];
    if has_events { RowType::new(event.map(|(name, ty)| Field::new(name, ty)).into()) } else { fields.clone() }
}

pub struct FramedDecoder {
    content: RowType,
    has_events: bool,
    readers: Readers<read::Rows>,
    /// The option `schema`.
    expected: Option<Schema>,
}

impl FramedDecoder {
    pub fn new(settings: Settings, registry: confluent::Settings, has_events: bool) -> Self {
        let (content, readers) = (content(&settings.fields, has_events), Readers::new(registry, Language::Avro));
        Self { content, has_events, readers, expected: None }
    }

    fn add(&mut self, mut message: &[u8], output: &mut Output<'_>) -> Result<(), Fault> {
        let rows = &*self.readers.of(&mut message, |document| {
            read::Rows::new(Schema::parse(document.texts())?, &self.content, self.expected.as_ref())
        })?;
        if !self.has_events {
            return rows.add(&mut message, output);
        }
        let (Some((event, starts)), schema) = (rows.locate(&mut { message })?, &rows.schema) else { return Ok(()) };
        let changes: &[_] = match event.scalar_in(schema, &starts, OPERATION)? {
            Datum::Text(b"c" | b"r") => &[(RowKind::Insert, AFTER)],
            Datum::Text(b"u") => &[(RowKind::UpdateBefore, BEFORE), (RowKind::UpdateAfter, AFTER)],
            Datum::Text(b"d") => &[(RowKind::Delete, BEFORE)],
            Datum::Text(other) => {
                return Err(
                    Error::new(format!("the event's 'op' is {}, and not one of c, r, u, d", quoted(other))).into()
                );
            }
            _ => return Err(Error::new("the event has no 'op'").with_help("plain rows are 'avro-confluent'").into()),
        };
        changes.iter().try_for_each(|&(kind, field)| {
            let (record, starts) = event.record_in(schema, &starts, field)?.ok_or_else(|| {
                Error::new(format!("the event has no row in '{}'", self.content.fields()[field].name))
                    .with_help("have the database log old rows (in PostgreSQL, ALTER TABLE ... REPLICA IDENTITY FULL)")
            })?;
            record.add(schema, &starts, kind, output)
        })
    }
}

impl Decoder for FramedDecoder {
    fn open(&mut self) -> Result<()> {
        self.expected = self.readers.open()?.map(|text| Schema::parse([text])).transpose()?;
        Ok(())
    }

    fn decode(&mut self, Input { bytes, .. }: Input<'_>, output: &mut Output<'_>) -> Result<usize> {
        if !bytes.is_empty() {
            output.take(0..bytes.len(), |output| self.add(bytes, output))?;
        }
        Ok(bytes.len())
    }

    fn is_text(&self) -> bool {
        false
    }
}

pub struct FramedEncoder {
    content: RowType,
    subjects: Subjects<write::Rows>,
    /// The current event, if it writes those.
    event: Option<Vec<u8>>,
}

impl FramedEncoder {
    pub fn new(settings: Settings, registry: confluent::Settings, has_events: bool) -> Self {
        let content = content(&settings.fields, has_events);
        let subjects =
            Subjects::new(registry, Language::Avro, schema::derive(&content, settings.has_legacy_timestamps));
        Self { content, subjects, event: has_events.then(Vec::new) }
    }
}

impl Encoder for FramedEncoder {
    fn open(&mut self) -> Result<()> {
        self.subjects.open()
    }

    fn address(&mut self, topic: &str, is_key: bool) -> Result<()> {
        self.subjects.address(topic, is_key, |document| {
            let schema = Schema::parse(document.texts())?;
            let record = schema.branches(schema.root).pop().unwrap_or(schema.root);
            Ok((schema.name(record).into(), write::Rows::new(&schema, &self.content)?))
        })
    }

    /// As in Flink, an update is a delete and an insert.
    fn encode(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let rows = self.subjects.begin(out);
        let Some(event) = &mut self.event else { return rows.write(row, out) };
        event.clear();
        let fields = if kind.adds() { [None, Some(row), Some(b"c")] } else { [Some(row), None, Some(b"d")] };
        write_row(event, &self.content, fields);
        rows.write(event, out)
    }

    fn is_text(&self) -> bool {
        false
    }
}
