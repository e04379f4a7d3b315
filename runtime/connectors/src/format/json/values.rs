//! Converts parsed JSON to SQL values, straight into their place in a row.

use flinkc_core::error::quoted;
use flinkc_core::row::{RowWriter, Scalar, Slot, check_size};
use flinkc_core::types::Decimal;
use flinkc_core::value::{Fixed, begin_array, write_array, write_map_halves};
use flinkc_core::{DataType, Error, Kind, Result};
use flinkc_functions::collection::hash_order;
use flinkc_functions::json::{Floats, Json, Shape};

use super::Settings;
use super::keys::Found;
use super::reader::{Entries, Entry, Fields, Inner, Reader};
use crate::format::notation::{Notation, decode_base64, fit_integer};
use crate::format::usual::{self, Job};
use crate::format::{Filled, Remarks, in_field, parse, try_build};

pub struct Conversion<'a> {
    pub settings: &'a Settings,
    pub floats: Floats,
    pub remarks: &'a mut Remarks,
}

impl Conversion<'_> {
    #[inline(always)]
    pub fn field(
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

    /// Reads the usual values in line, and leaves the rest to [`Conversion::any_value`].
    #[inline(always)]
    pub fn value(
        &mut self,
        reader: &mut Reader,
        json: Json<'_>,
        row: &mut RowWriter<'_>,
        slot: Slot,
    ) -> Result<Filled> {
        let (up_to_end, length) = (&json.document()[..json.end()], json.raw().len());
        let is_string = up_to_end.last() == Some(&b'"');
        let is_read = match &mut reader.inner {
            Inner::Text if is_string => {
                row.build_bytes(
                    slot.offset,
                    #[inline(always)]
                    |out| json.write_content(out),
                );
                true
            }
            // Only in quotes can a number have zeros before it.
            Inner::Scalar(_) if is_string && self.remarks.is_exact && reader.ty.kind.is_numeric() => false,
            Inner::Scalar(last_date) => {
                let (field, point) = match is_string {
                    true => {
                        (usual::Field::new(&up_to_end[..json.end() - 1], length - 2), self.settings.notation.point())
                    }
                    false => (usual::Field::new(up_to_end, length), b'.'),
                };
                usual::with_reader(&reader.ty.kind, point, last_date, Store { field, row, slot })
            }
            _ => false,
        };
        if is_read { Ok(Filled::Value) } else { self.any_value(reader, json, row, slot) }
    }

    #[inline(never)]
    fn any_value(
        &mut self,
        reader: &mut Reader,
        json: Json<'_>,
        row: &mut RowWriter<'_>,
        slot: Slot,
    ) -> Result<Filled> {
        let kind = &reader.ty.kind;
        let fixed = match (json.shape(), &mut reader.inner) {
            (Shape::Null, _) => None,
            (shape, Inner::Text) => {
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
            (Shape::String, Inner::Scalar(_)) => self.settings.notation.parse(kind, &json.content(), self.remarks)?,
            (Shape::Number | Shape::Boolean, Inner::Scalar(_)) if !kind.is_binary() => {
                self.literal(kind, json.raw())?
            }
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
            (!self.remarks.is_exact).then_some(())?;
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
        if let Some(key) = fields.keys.stray.filter(|_| self.remarks.is_inferred) {
            self.remarks.warn("stray key", || {
                let name = quoted(object.at(key).content());
                format!(
                    "the key {name} is no field, and is skipped; to read it, add it to the type that DESCRIBE prints"
                )
            });
        }
        for (field, &slot) in ty.fields().iter().zip(ty.layout().slots()) {
            let read = self.field(fields, slot.index, object, &mut row, slot);
            self.settle(read.map_err(|error| in_field(&field.name, error)), &field.ty, &mut row, slot)?;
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
        entries.sort_unstable_by_key(|entry| (hash_order::bucket(key(entry), count), entry.key.start, entry.key.end));
        write_map_halves(
            out,
            |out| write_array(out, key_type, entries.iter().map(|entry| Some(key(entry)))),
            |out| self.array(reader, entries.iter().map(|entry| object.at(entry.value)), out),
        )
    }
}

/// Stores a value if it has its usual spelling.
struct Store<'a, 'r> {
    field: usual::Field<'a>,
    row: &'a mut RowWriter<'r>,
    slot: Slot,
}

impl Job for Store<'_, '_> {
    type Outcome = bool;

    #[inline(always)]
    fn run<T: Scalar>(self, mut read: impl FnMut(usual::Field<'_>) -> Option<T>) -> bool {
        read(self.field).map(|value| self.row.set(self.slot.offset, value)).is_some()
    }
}
