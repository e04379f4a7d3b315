//! The order of an `ORDER BY`, as bytes.

use std::fmt;

use super::key::PRESENT;
use super::{Row, Value, write_sort_key};
use crate::row::{self, Repr};
use crate::types::{DataType, Field, RowType};

/// Which values of a sort key come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Direction {
    /// Whether the greatest does.
    pub descending: bool,
    /// Whether NULL does.
    pub nulls_first: bool,
}

impl Direction {
    /// `ASC`. As in Flink, NULL is the least value.
    pub const ASCENDING: Self = Self { descending: false, nulls_first: true };
    /// `DESC`.
    pub const DESCENDING: Self = Self { descending: true, nulls_first: false };

    /// Appends bytes that sort as the value does in this direction.
    #[inline]
    pub fn write_key(self, out: &mut Vec<u8>, value: Option<Value<'_>>) {
        let start = out.len();
        write_sort_key(out, value);
        // The first byte tells NULL from a value.
        if value.is_none() && !self.nulls_first {
            out[start] = u8::MAX;
        }
        if self.descending {
            out[start + 1..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }
}

/// The words that follow a sort key in SQL, each after a space.
impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.descending, self.nulls_first) {
            (false, true) => "",
            (false, false) => " NULLS LAST",
            (true, false) => " DESC",
            (true, true) => " DESC NULLS FIRST",
        })
    }
}

/// Turns a packed row of sort keys into bytes that sort as the row should.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collation {
    ty: RowType,
    directions: Vec<Direction>,
}

impl Collation {
    /// The order by keys of these types.
    pub fn new(keys: Vec<(DataType, Direction)>) -> Self {
        let (fields, directions) = keys.into_iter().map(|(ty, direction)| (Field::new("", ty), direction)).unzip();
        Self { ty: RowType::new(fields), directions }
    }

    /// What [`Collation::new`] was given.
    pub fn keys(&self) -> Vec<(DataType, Direction)> {
        self.ty.fields().iter().map(|field| field.ty.clone()).zip(self.directions.iter().copied()).collect()
    }

    /// Whether it has no key, so that all rows tie.
    pub fn is_empty(&self) -> bool {
        self.directions.is_empty()
    }

    /// Appends the bytes for one row of keys. They are no prefix of another row's.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, keys: &[u8]) {
        for (&slot, direction) in self.ty.layout().slots().iter().zip(&self.directions) {
            if slot.repr == Repr::I64 && !row::is_null(keys, slot.index) {
                let sortable = row::get::<i64>(keys, slot.offset) ^ i64::MIN;
                out.push(PRESENT);
                out.extend_from_slice(&if direction.descending { !sortable } else { sortable }.to_be_bytes());
            } else {
                direction.write_key(out, Row::new(&self.ty, keys).get(slot.index));
            }
        }
    }
}
