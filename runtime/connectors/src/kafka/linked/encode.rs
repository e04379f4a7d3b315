//! Turns changes into messages.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use flinkc_core::checkpoint::codec::{self, Codec};
use flinkc_core::error::quoted;
use flinkc_core::row::{self, Layout, Slot};
use flinkc_core::value::{Map, as_text, write_row};
use flinkc_core::{DataType, Environment, Error, Kind, Result, RowKind, RowType, bytes};

use crate::Table;
use crate::format::{Encoder, charset};
use crate::kafka::layout::Half;
use crate::kafka::{Metadata, Settings, Topics};

pub type Encoders = (Option<Box<dyn Encoder>>, Box<dyn Encoder>);

/// A message on its way out.
#[derive(Default)]
pub struct Record<'a> {
    pub topic: &'a str,
    pub partition: Option<i32>,
    pub timestamp: Option<i64>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    /// An encoded `MAP<STRING, BYTES>`.
    pub headers: Option<&'a [u8]>,
}

impl<'a> Record<'a> {
    /// The name and the value of each header.
    pub fn header_entries(&self) -> impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)> + Clone {
        static TYPES: LazyLock<[DataType; 2]> = LazyLock::new(|| [Kind::STRING.nullable(), Kind::BYTES.nullable()]);
        let entries = self.headers.into_iter().flat_map(|map| Map::new(&TYPES[0], &TYPES[1], map).iter());
        entries.map(|(name, value)| (name.map_or(&[][..], |it| it.bytes), value.map(|it| it.bytes)))
    }

    /// Appends its stored form: the two optional numbers, then each of the rest as optional bytes.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        (self.partition, self.timestamp).write(out);
        for bytes in [Some(self.topic.as_bytes()), self.key, self.value, self.headers] {
            codec::write_optional_bytes(bytes, out);
        }
    }

    #[inline]
    pub fn read(input: &mut &'a [u8]) -> Option<Self> {
        let (partition, timestamp) = Codec::read(input)?;
        let mut bytes = || codec::read_optional_bytes(input);
        Some(Self {
            topic: as_text(bytes()??)?,
            partition,
            timestamp,
            key: bytes()?,
            value: bytes()?,
            headers: bytes()?,
        })
    }
}

pub struct Records {
    key: Option<Writer>,
    value: Writer,
    topics: Topics,
    /// The topic that the encoders have been told of.
    topic: Option<String>,
    /// The slots of the columns for the topic, the timestamp and the headers.
    metadata: [Option<Slot>; 3],
    is_upsert: bool,
    is_fixed: bool,
}

struct Writer {
    encoder: Box<dyn Encoder>,
    encoding: &'static Encoding,
    /// Its fields and their slots in a row of the table, unless that is the same.
    projection: Option<(RowType, Vec<Slot>)>,
    row: Vec<u8>,
    bytes: Vec<u8>,
}

impl Writer {
    fn new(half: &Half, mut encoder: Box<dyn Encoder>, layout: &Layout) -> Result<Self> {
        encoder.open()?;
        let slots = Vec::from_iter(half.columns.iter().map(|&column| layout.slot(column)));
        let projection = (slots != layout.slots()).then(|| (half.schema.fields.clone(), slots));
        let encoding = if encoder.is_text() { half.encoding } else { UTF_8 };
        Ok(Self { encoder, encoding, projection, row: Vec::new(), bytes: Vec::new() })
    }

    #[inline]
    fn encode<'a>(&'a mut self, kind: RowKind, mut row: &'a [u8]) -> Result<Option<&'a [u8]>> {
        if let Some((fields, slots)) = &self.projection {
            self.row.clear();
            write_row(&mut self.row, fields, slots.iter().map(|&slot| row::field(row, slot)));
            row = &self.row;
        }
        if self.encoder.is_absent(row) {
            return Ok(None);
        }
        self.bytes.clear();
        self.encoder.encode(kind, row, &mut self.bytes)?;
        charset::convert(self.encoding, &mut self.bytes, 0).map(|()| Some(&self.bytes[..]))
    }
}

impl Records {
    pub fn new(
        table: &Table,
        Settings { layout, topics, is_upsert, is_fixed, .. }: Settings,
        (key, value): Encoders,
    ) -> Result<Self> {
        let slots = Layout::new(table.columns.iter().map(|column| column.ty.repr()));
        let slot = |wanted| layout.metadata.iter().find(|(_, it)| *it == wanted).map(|&(column, _)| slots.slot(column));
        Ok(Self {
            key: layout.key.as_ref().zip(key).map(|(half, encoder)| Writer::new(half, encoder, &slots)).transpose()?,
            value: Writer::new(&layout.value, value, &slots)?,
            metadata: [Metadata::Topic, Metadata::Timestamp, Metadata::Headers].map(slot),
            topic: None,
            topics,
            is_upsert,
            is_fixed,
        })
    }

    /// The topic of a row that names none.
    pub fn only_topic(&self) -> Option<&str> {
        if let Topics::List(names) = &self.topics
            && let [only] = &names[..]
        {
            Some(only)
        } else {
            None
        }
    }

    #[inline]
    pub fn encode<'a>(&'a mut self, kind: RowKind, row: &'a [u8]) -> Result<Record<'a>> {
        let [topic, timestamp, headers] = self.metadata;
        let field = |slot: Option<Slot>| row::field(row, slot?);
        let (topic, timestamp, headers) = (field(topic), field(timestamp), field(headers));
        let topic =
            topic.or(self.only_topic().map(str::as_bytes)).ok_or_else(|| Error::new("a row's topic is NULL"))?;
        if self.topic.as_ref().is_none_or(|current| !bytes::equal(current.as_bytes(), topic)) {
            self.turn_to(String::from_utf8_lossy(topic).into())?;
        }
        let timestamp = timestamp.map(|bytes| row::get(bytes, 0));
        if timestamp.is_some_and(|millis: i64| millis < 0) {
            return Err(Error::new("the timestamp of a message cannot be before 1970"));
        }
        Ok(Record {
            topic: self.topic.as_deref().unwrap_or_default(),
            partition: self.is_fixed.then_some(0),
            timestamp,
            key: self.key.as_mut().map_or(Ok(None), |key| key.encode(RowKind::Insert, row))?,
            value: if self.is_upsert && !kind.adds() { None } else { self.value.encode(kind, row)? },
            headers,
        })
    }

    fn turn_to(&mut self, topic: String) -> Result<()> {
        if !self.topics.contains(&topic) {
            let error =
                Error::new(format!("a row names the topic {}, which is not one of the table's", quoted(&topic)));
            return Err(error.with_help("add it to 'topic', or widen 'topic-pattern'"));
        }
        self.key.iter_mut().try_for_each(|key| key.encoder.address(&topic, true))?;
        self.value.encoder.address(&topic, false).map(|()| self.topic = Some(topic))
    }

    pub fn pass_on_warnings(&mut self, environment: &Environment) {
        let warnings = self.key.iter_mut().chain([&mut self.value]).filter_map(|writer| writer.encoder.take_warning());
        warnings.for_each(|warning| environment.warn(warning));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_stays_as_it_is() {
        let (stored, mut written) = (b"\0\x01\x0a\x01\x01t\x01\0\x01\x01v\0", Vec::new());
        let record = Record::read(&mut &stored[..]).unwrap();
        assert_eq!(
            (record.topic, record.timestamp, record.key, record.value),
            ("t", Some(5), Some(&b""[..]), Some(&b"v"[..]))
        );
        record.write(&mut written);
        assert_eq!(written, stored);
    }
}
