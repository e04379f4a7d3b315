//! Converts parsed JSON to SQL values, straight into their place in a row.

use std::ops::Range;

use flinkc_core::error::quoted;
use flinkc_core::row::{RowWriter, Slot, check_size};
use flinkc_core::types::{Decimal, quote_identifier};
use flinkc_core::value::{Fixed, begin_array, write_array, write_map_halves};
use flinkc_core::{DataType, Error, Field, Kind, Result, RowType};
use flinkc_functions::json::{Bookmark, Floats, Json, Shape};

use super::keys::{Found, Keys};
use super::{Settings, map_order};
use crate::format::notation::{Notation, decode_base64, fit_integer};
use crate::format::{Filled, Remarks, Target, parse, try_build};

/// Reads the columns of one record after another.
pub struct RecordReader {
    columns: Fields,
    floats: Floats,
}

impl RecordReader {
    pub fn new(ty: &RowType) -> Self {
        Self { columns: Fields::new(ty.fields()), floats: Floats::Double }
    }

    /// Learns which columns are read. That decides how Flink spells the numbers in an object that it reads as a string.
    pub fn want(&mut self, fields: &[usize]) {
        let mut kinds = fields.iter().filter_map(|&field| Some(&self.columns.readers.get(field)?.1.ty.kind));
        if kinds.any(|kind| kind.contains(&|kind| matches!(kind, Kind::Decimal(..)))) {
            self.floats = Floats::Shortest;
        }
    }

    /// Moves on to a record, which must be an object.
    #[inline]
    pub fn locate(&mut self, record: Json<'_>) {
        self.columns.keys.locate(record);
    }

    /// What that record has for a column.
    pub fn find<'j>(&self, record: Json<'j>, field: usize) -> Option<Json<'j>> {
        self.columns.keys.value(record, field)
    }

    /// Reads any value as that of a column.
    pub fn read_value(
        &mut self,
        settings: &Settings,
        (field, value): (usize, Json<'_>),
        slot: Slot,
        row: &mut RowWriter<'_>,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        Conversion { settings, floats: self.floats, remarks }.value(
            &mut self.columns.readers[field].1,
            value,
            row,
            slot,
        )
    }

    /// Reads one column of that record.
    #[inline]
    pub fn read(
        &mut self,
        settings: &Settings,
        record: Json<'_>,
        target: &Target,
        row: &mut RowWriter<'_>,
        remarks: &mut Remarks,
    ) -> Result<Filled> {
        let mut conversion = Conversion { settings, floats: self.floats, remarks };
        conversion.field(&mut self.columns, target.field, record, row, target.slot)
    }
}

/// A type, with the memory for reading it.
struct Reader {
    ty: DataType,
    inner: Inner,
}

enum Inner {
    Scalar,
    Array(Box<Reader>),
    Map(Box<Entries>),
    Row(Box<Fields>),
}

struct Fields {
    keys: Keys,
    readers: Vec<(String, Reader)>,
}

struct Entries {
    key: DataType,
    value: Reader,
    /// The encoded keys, back to back.
    keys: Vec<u8>,
    entries: Vec<Entry>,
}

struct Entry {
    key: Range<usize>,
    value: Bookmark,
}

impl Reader {
    fn new(ty: &DataType) -> Self {
        let entries = |key: &DataType, value| {
            Inner::Map(Box::new(Entries { key: key.clone(), value, keys: Vec::new(), entries: Vec::new() }))
        };
        let inner = match &ty.kind {
            Kind::Array(element) => Inner::Array(Box::new(Self::new(element))),
            Kind::Map(key, value) => entries(key, Self::new(value)),
            Kind::Multiset(element) => entries(element, Self::new(&Kind::Int.not_null())),
            Kind::Row(row) => Inner::Row(Box::new(Fields::new(row.fields()))),
            _ => Inner::Scalar,
        };
        Self { ty: ty.clone(), inner }
    }
}

impl Fields {
    fn new(fields: &[Field]) -> Self {
        let readers = fields.iter().map(|field| (field.name.clone(), Reader::new(&field.ty))).collect();
        Self { keys: Keys::new(fields.iter().map(|field| field.name.as_str())), readers }
    }
}

struct Conversion<'a> {
    settings: &'a Settings,
    floats: Floats,
    remarks: &'a mut Remarks,
}

impl Conversion<'_> {
    #[inline]
    fn field(
        &mut self,
        fields: &mut Fields,
        index: usize,
        object: Json<'_>,
        row: &mut RowWriter<'_>,
        slot: Slot,
    ) -> Result<Filled> {
        let (name, reader) = &mut fields.readers[index];
        match fields.keys.found(index) {
            Found::Value(value) => return self.value(reader, object.at(value), row, slot),
            _ if self.settings.fail_on_missing_field => {
                let error = Error::new(format!("the key {} is missing", quoted(name)));
                return Err(error.with_help("without 'fail-on-missing-field', a missing key is read as NULL"));
            }
            Found::SimilarKey(key) => self.remarks.warn("similar key", || {
                let (name, key) = (quoted(name), quoted(object.at(key).content()));
                format!("the key {name} is missing and is read as NULL; to read {key}, spell the name just like it")
            }),
            Found::Nothing => {}
        }
        Ok(Filled::Null)
    }

    #[inline]
    fn value(&mut self, reader: &mut Reader, json: Json<'_>, row: &mut RowWriter<'_>, slot: Slot) -> Result<Filled> {
        let kind = &reader.ty.kind;
        let fixed = match (json.shape(), &mut reader.inner) {
            (Shape::Null, _) => None,
            (shape, _) if kind.is_text() => {
                row.build_bytes(slot.offset, |out| match shape {
                    Shape::String => json.write_content(out),
                    Shape::Array | Shape::Object => json.write_compact(out, self.floats),
                    Shape::Number if self.settings.respells_numbers => json.write_compact(out, self.floats),
                    _ => out.extend_from_slice(json.raw()),
                });
                return Ok(Filled::Value);
            }
            (Shape::String, _) if kind.is_binary() => {
                return try_build(row, slot, |out| decode_base64(&json.content(), out));
            }
            (Shape::String, Inner::Scalar) => self.settings.notation.parse(kind, &json.content(), self.remarks)?,
            (Shape::Number | Shape::Boolean, Inner::Scalar) if !kind.is_binary() => self.literal(kind, json.raw())?,
            (Shape::Array, Inner::Array(element)) => {
                return try_build(row, slot, |out| self.array(element, json.children(), out));
            }
            (Shape::Object, Inner::Map(entries)) => return try_build(row, slot, |out| self.map(entries, json, out)),
            (Shape::Object, Inner::Row(fields)) => {
                return try_build(row, slot, |out| self.row(kind, fields, json, out));
            }
            (Shape::String, _) if json.raw_content().is_empty() => None,
            _ => return Err(Error::new(format!("{} is not a valid {kind}", quoted(json.raw())))),
        };
        Ok(fixed.map_or(Filled::Null, |fixed| {
            row.set_field(slot, Some(&fixed));
            Filled::Value
        }))
    }

    /// A number or a boolean, whose notation no option changes.
    #[inline]
    fn literal(&mut self, kind: &Kind, text: &[u8]) -> Result<Option<Fixed>> {
        if matches!(kind, Kind::Int | Kind::BigInt) {
            let value = parse::integer(text).or_else(|| self.truncate(kind, text));
            if let Some(fixed) = value.and_then(|value| fit_integer(kind, value)) {
                return Ok(Some(fixed));
            }
        }
        Notation::default().parse(kind, text, self.remarks)
    }

    /// Flink drops the fraction of a number that it reads as an `INT` or `BIGINT`.
    fn truncate(&mut self, kind: &Kind, text: &[u8]) -> Option<i64> {
        const SCALE: u8 = 18;
        let unit = 10i128.pow(SCALE.into());
        let unscaled = Decimal::parse_as(text, 38, SCALE)??.unscaled();
        let whole = i64::try_from(unscaled / unit).ok().filter(|&whole| fit_integer(kind, whole).is_some())?;
        if unscaled % unit != 0 {
            self.remarks.warn("fraction", || {
                format!("{} is read as the {kind} {whole}; DECIMAL or DOUBLE would keep its fraction", quoted(text))
            });
        }
        Some(whole)
    }

    /// Marks a nested value as NULL if it is, or if it is bad and that is tolerated.
    #[inline]
    fn settle(&mut self, read: Result<Filled>, ty: &DataType, row: &mut RowWriter<'_>, slot: Slot) -> Result<()> {
        match read {
            Ok(Filled::Value) => return Ok(()),
            Ok(Filled::Null) if ty.nullable => {}
            Ok(Filled::Null) => return Err(Error::new(format!("a value is NULL, but its type is {ty}"))),
            Err(error) => self.remarks.tolerate(ty, error)?,
        }
        row.set_null(slot.index, true);
        Ok(())
    }

    fn row(&mut self, kind: &Kind, fields: &mut Fields, object: Json<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Kind::Row(ty) = kind else { unreachable!("{kind} has no fields") };
        // A short object can stand for a wide row, so an array of them must not grow unchecked.
        check_size(out.len())?;
        let mut row = RowWriter::new(out, ty.layout().fixed_size());
        fields.keys.locate(object);
        for (field, &slot) in ty.fields().iter().zip(ty.layout().slots()) {
            let read = self.field(fields, slot.index, object, &mut row, slot);
            self.settle(read.map_err(|error| in_field(&field.name, &error)), &field.ty, &mut row, slot)?;
        }
        Ok(())
    }

    fn array<'j>(
        &mut self,
        element: &mut Reader,
        elements: impl Iterator<Item = Json<'j>> + Clone,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let length = elements.clone().count();
        check_size(length * element.ty.repr().width())?;
        let (mut array, slots) = begin_array(out, &element.ty, length);
        for (json, slot) in elements.zip(slots) {
            let read = self.value(element, json, &mut array, slot);
            self.settle(read, &element.ty, &mut array, slot)?;
        }
        Ok(())
    }

    fn map(&mut self, map: &mut Entries, object: Json<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Entries { key: key_type, value: reader, keys, entries } = map;
        keys.clear();
        entries.clear();
        for (key, value) in object.members() {
            let start = keys.len();
            if key_type.kind.is_text() {
                key.write_content(keys);
            } else {
                let fixed = Notation::default().parse(&key_type.kind, &key.content(), self.remarks)?;
                keys.extend(&*fixed.ok_or_else(|| Error::new(format!("an empty key is not a valid {key_type}")))?);
            }
            entries.push(Entry { key: start..keys.len(), value: value.bookmark() });
        }
        // A repeated key keeps its first place and its last value.
        let key = |entry: &Entry| &keys[entry.key.clone()];
        entries.sort_unstable_by_key(|entry| (key(entry), entry.value));
        entries.dedup_by(|later, first| {
            let repeats = key(later) == key(first);
            if repeats {
                first.value = later.value;
            }
            repeats
        });
        let count = entries.len();
        entries.sort_unstable_by_key(|entry| (map_order::bucket(key(entry), count), entry.key.start, entry.key.end));
        write_map_halves(
            out,
            |out| write_array(out, key_type, entries.iter().map(|entry| Some(key(entry)))),
            |out| self.array(reader, entries.iter().map(|entry| object.at(entry.value)), out),
        )
    }
}

#[cold]
fn in_field(name: &str, error: &Error) -> Error {
    let located = Error::new(format!("field {}: {}", quote_identifier(name), error.message()));
    error.help().into_iter().fold(located, Error::with_help)
}
