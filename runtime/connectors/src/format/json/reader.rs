//! Reads the columns of records, with memory that is shaped like their types.

use std::ops::Range;

use flinkc_core::row::{RowWriter, Slot};
use flinkc_core::{DataType, Field, Kind, Result, RowType};
use flinkc_functions::json::{Bookmark, Floats, Json};

use super::Settings;
use super::keys::Keys;
use super::values::Conversion;
use crate::format::usual::LastDate;
use crate::format::{Filled, Remarks, Target};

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

    /// Whether that record has no key for any column.
    pub fn found_nothing(&self) -> bool {
        self.columns.keys.found_nothing()
    }

    /// A key of that record which is no column.
    pub fn stray_key<'j>(&self, record: Json<'j>) -> Option<Json<'j>> {
        self.columns.keys.stray.map(|key| record.at(key))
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
    #[inline(always)]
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
pub struct Reader {
    pub ty: DataType,
    pub inner: Inner,
}

pub enum Inner {
    Scalar(LastDate),
    Text,
    Array(Box<Reader>),
    Map(Box<Entries>),
    Row(Box<Fields>),
}

pub struct Fields {
    pub keys: Keys,
    pub readers: Vec<(String, Reader)>,
}

pub struct Entries {
    pub key: DataType,
    pub value: Reader,
    /// The encoded keys, back to back.
    pub keys: Vec<u8>,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub key: Range<usize>,
    pub value: Bookmark,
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
            kind if kind.is_text() => Inner::Text,
            _ => Inner::Scalar(LastDate::default()),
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
