//! Turns each event into its changes.

use flinkc_core::error::quoted;
use flinkc_core::row::RowWriter;
use flinkc_core::{Error, Field, Result, RowKind, RowType};
use flinkc_functions::json::{Json, Shape};

use super::{Envelope, Images, Metadata, Operation, Reading};
use crate::format::json::{Keys, RecordReader, Records, Settings};
use crate::format::{Fault, Filled, Output, Remarks, Schema, Target, parse};

pub struct Events {
    envelope: &'static Envelope,
    reading: Reading,
    settings: Settings,
    /// Finds the operation, the new row and the old one.
    parts: Keys,
    /// The number of the table's fields. Those of its metadata follow.
    width: usize,
    key: Vec<usize>,
    row: RecordReader,
    /// Reads the old values that take the place of the row's own.
    overlay: RecordReader,
    metadata: Vec<Metadata>,
    metadata_reader: RecordReader,
}

/// An event, and the record that it is or is the payload of.
#[derive(Clone, Copy)]
struct Event<'a> {
    record: Json<'a>,
    body: Json<'a>,
}

impl Events {
    pub fn new(envelope: &'static Envelope, reading: Reading, mut settings: Settings, schema: &Schema) -> Self {
        let (known, [new, old]) = ((envelope.metadata)(), envelope.images.keys());
        let metadata: Vec<_> =
            schema.metadata.iter().filter_map(|key| known.iter().find(|known| known.key == key)).cloned().collect();
        let metadata_type = RowType::new(metadata.iter().map(|it| Field::new(it.key, it.ty.clone())).collect());
        settings.respells_numbers = true;
        Self {
            parts: Keys::new([envelope.operation_key, new, old]),
            width: schema.fields.fields().len(),
            key: schema.key.clone(),
            row: RecordReader::new(&schema.fields),
            overlay: RecordReader::new(&schema.fields),
            metadata_reader: RecordReader::new(&metadata_type),
            envelope,
            reading,
            settings,
            metadata,
        }
    }

    /// The event in a record, unless it is a tombstone or the options leave it out.
    fn unwrap<'a>(&self, record: Json<'a>) -> Result<Option<Event<'a>>> {
        let body = match self.reading.includes_schema.then(|| record.member("payload")) {
            None => record,
            Some(Some(payload)) if payload.shape() == Shape::Object => payload,
            Some(Some(payload)) if payload.shape() == Shape::Null => return Ok(None),
            Some(_) => {
                let help = format!("if events come without a schema, remove {}", self.option("schema-include"));
                return Err(Error::new(format!("{} has no object 'payload'", quoted(record.raw()))).with_help(help));
            }
        };
        for (key, pattern) in &self.reading.selectors {
            let Some(name) = body.member(key).filter(|name| name.shape() == Shape::String) else {
                let error = Error::new(format!("the event {} has no '{key}'", quoted(body.raw())));
                return Err(error.with_help(format!("remove {}", self.option(&format!("{key}.include")))));
            };
            if !pattern.is_match(&*name.content()) {
                return Ok(None);
            }
        }
        Ok(Some(Event { record, body }))
    }

    fn operation(&self, event: Json<'_>, name: Option<Json<'_>>) -> Result<Operation> {
        let Envelope { operation_key: key, operations, may_include_schema, .. } = self.envelope;
        let Some(name) = name else {
            let help = match *may_include_schema && event.member("payload").is_some() {
                true => format!("it comes with its schema, so set {} = 'true'", self.option("schema-include")),
                false => "check the table's 'format'; plain rows are 'json'".into(),
            };
            return Err(Error::new(format!("the event {} has no '{key}'", quoted(event.raw()))).with_help(help));
        };
        let text = if name.shape() == Shape::String { name.content() } else { name.raw().into() };
        operations.iter().find(|(known, _)| known.as_bytes() == &*text).map(|&(_, it)| it).ok_or_else(|| {
            let known: Vec<_> = operations.iter().map(|(known, _)| *known).collect();
            Error::new(format!("the event's '{key}' is {}, and not one of {}", quoted(text), known.join(", ")))
        })
    }

    /// Adds the changes of one row.
    fn change(
        &mut self,
        (event, operation): (Event<'_>, Operation),
        [new, old]: [Option<Json<'_>>; 2],
        output: &mut Output<'_>,
    ) -> Result<(), Fault> {
        let ([new_key, old_key], is_whole) =
            (self.envelope.images.keys(), self.envelope.images == Images::BeforeAndAfter);
        if operation == Operation::Delete {
            let row = if is_whole { self.image(event, old, old_key)? } else { self.image(event, new, new_key)? };
            return self.add(RowKind::Delete, event, (row, None), output);
        }
        let new = self.image(event, new, new_key)?;
        if operation == Operation::Insert {
            return self.add(RowKind::Insert, event, (new, None), output);
        }
        if old.is_some() || !self.reading.upserts {
            let old = self.image(event, old, old_key)?;
            let before = if is_whole { (old, None) } else { (new, Some(old)) };
            if !self.reading.upserts {
                self.add(RowKind::UpdateBefore, event, before, output)?;
            } else if self.changes_key(new, old) {
                self.add(RowKind::Delete, event, before, output)?;
            }
        }
        self.add(RowKind::UpdateAfter, event, (new, None), output)
    }

    fn changes_key(&mut self, new: Json<'_>, old: Json<'_>) -> bool {
        self.row.locate(new);
        self.overlay.locate(old);
        let differs = |field| Some(self.overlay.find(old, field)?.raw() != self.row.find(new, field)?.raw());
        self.key.iter().any(|&field| differs(field) == Some(true))
    }

    /// Adds a row, with the values that `overlay` has in place of its own.
    fn add(
        &mut self,
        kind: RowKind,
        event: Event<'_>,
        (image, overlay): (Json<'_>, Option<Json<'_>>),
        output: &mut Output<'_>,
    ) -> Result<(), Fault> {
        self.row.locate(image);
        overlay.inspect(|&overlay| self.overlay.locate(overlay));
        let is_key_only = self.reading.upserts && kind == RowKind::Delete;
        output.add(kind, |target, row, remarks| match overlay {
            _ if target.field >= self.width => self.read_metadata(event, target, row, remarks),
            // The slot of a NOT NULL column stays zero.
            _ if is_key_only && !self.key.contains(&target.field) => {
                Ok(if target.ty.nullable { Filled::Null } else { Filled::Value })
            }
            Some(overlay) if self.overlay.find(overlay, target.field).is_some() => {
                self.overlay.read(&self.settings, overlay, target, row, remarks)
            }
            _ => self.row.read(&self.settings, image, target, row, remarks),
        })
    }

    fn read_metadata(
        &mut self,
        event: Event<'_>,
        target: &Target,
        row: &mut RowWriter<'_>,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        let index = target.field - self.width;
        let Metadata { path, unit_millis, .. } = self.metadata[index];
        let value = match path {
            Some(path) => path.iter().try_fold(event.body, |object, key| object.member(key)),
            None => event.record.member("schema").filter(|_| self.reading.includes_schema),
        };
        let Some(value) = value else { return Ok(Filled::Null) };
        match unit_millis.and_then(|unit| parse::integer(value.raw())?.checked_mul(unit)) {
            Some(millis) => row.set(target.slot.offset, millis),
            None => return self.metadata_reader.read_value(&self.settings, (index, value), target.slot, row, remarks),
        }
        Ok(Filled::Value)
    }

    /// The row that an event needs under `key`.
    fn image<'a>(&self, event: Event<'_>, image: Option<Json<'a>>, key: &str) -> Result<Json<'a>> {
        match image {
            Some(image) if image.shape() == Shape::Object => Ok(image),
            Some(other) => Err(Error::new(format!("the event's '{key}' holds {}, not an object", quoted(other.raw())))),
            None => Err(self.missing_row(event, key)),
        }
    }

    #[cold]
    fn missing_row(&self, event: Event<'_>, key: &str) -> Error {
        let error = Error::new(format!("the event {} has no row in '{key}'", quoted(event.body.raw())));
        let ([_, old_key], help) = (self.envelope.images.keys(), self.envelope.old_row_help);
        match key == old_key {
            false => error,
            true if self.reading.upserts => error.with_help(help),
            true => error.with_help(format!(
                "{help}; or, to find old rows by their key, declare a PRIMARY KEY and set {} = 'upsert'",
                self.option("changelog-mode")
            )),
        }
    }

    fn option(&self, key: &str) -> String {
        format!("'{}.{key}'", self.envelope.format)
    }
}

impl Records for Events {
    const SKIPS_NULL: bool = true;

    fn want(&mut self, fields: &[usize]) {
        self.row.want(fields);
        self.overlay.want(fields);
    }

    fn read(&mut self, record: Json<'_>, output: &mut Output<'_>) -> Result<(), Fault> {
        let Some(event) = self.unwrap(record)? else { return Ok(()) };
        self.parts.locate(event.body);
        let part = |index| self.parts.value(event.body, index).filter(|part| part.shape() != Shape::Null);
        let (operation, new, old) = (self.operation(event.body, part(0))?, part(1), part(2));
        match (operation, self.envelope.images, new) {
            (Operation::Nothing, ..) => Ok(()),
            (_, Images::DataAndOldLists, Some(rows)) if rows.shape() == Shape::Array => {
                let mut old_rows = old.filter(|old| old.shape() == Shape::Array).into_iter().flat_map(Json::children);
                rows.children()
                    .try_for_each(|row| self.change((event, operation), [Some(row), old_rows.next()], output))
            }
            _ => self.change((event, operation), [new, old], output),
        }
    }

    fn gives_upserts(&self) -> bool {
        self.reading.upserts
    }
}
