//! Typed views of encoded values, for code that serves every type: formats, casts and functions over nested values.
//!
//! A value's encoded form is the bytes of its slot, or its variable-length data. `None` stands for NULL.

mod collation;
mod float;
mod key;
mod nested;
mod text;

use std::borrow::Cow;

pub use collation::{Collation, Direction};
pub use float::JavaFloat;
pub use key::{check_entries, write_normalized, write_sort_key};
pub use nested::{Array, Map, Row, begin_array, write_array, write_map, write_map_halves, write_row};
pub use text::BytesAs;

use crate::row::{Repr, Scalar};
use crate::types::{DataType, Date, Decimal, Kind, Time, Timestamp};

/// An encoded value that is not NULL, with its type. Each accessor is for the types that it names.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    /// The type.
    pub ty: &'a DataType,
    /// The encoded form.
    pub bytes: &'a [u8],
}

impl<'a> Value<'a> {
    /// Views `bytes` as a value of type `ty`.
    #[inline]
    pub fn new(ty: &'a DataType, bytes: &'a [u8]) -> Self {
        Self { ty, bytes }
    }

    /// A `BOOLEAN`.
    pub fn boolean(self) -> bool {
        bool::read(self.bytes)
    }

    /// The stored integer of any type that is stored as one.
    #[inline]
    pub fn integer(self) -> i128 {
        match self.bytes.len() {
            1 => i8::read(self.bytes).into(),
            2 => i16::read(self.bytes).into(),
            4 => i32::read(self.bytes).into(),
            8 => i64::read(self.bytes).into(),
            _ => i128::read(self.bytes),
        }
    }

    /// A `FLOAT` or `DOUBLE`.
    pub fn float(self) -> f64 {
        if self.ty.repr() == Repr::F32 { f32::read(self.bytes).into() } else { f64::read(self.bytes) }
    }

    /// A `DECIMAL` or an integer.
    #[inline]
    pub fn decimal(self) -> Decimal {
        Decimal::new(self.integer(), if let Kind::Decimal(_, scale) = self.ty.kind { scale } else { 0 })
    }

    /// A `DATE`.
    pub fn date(self) -> Date {
        Date::from_days(i32::read(self.bytes))
    }

    /// A `TIME`.
    pub fn time(self) -> Time {
        Time::from_millis(i32::read(self.bytes).into())
    }

    /// A `TIMESTAMP`, or a `TIMESTAMP_LTZ` as its time in UTC.
    #[inline]
    pub fn timestamp(self) -> Timestamp {
        match self.ty.repr() {
            Repr::I64 => Timestamp::from_millis(i64::read(self.bytes)),
            _ => Timestamp::from_wide(i128::read(self.bytes)),
        }
    }

    /// A `CHAR` or `VARCHAR`.
    pub fn text(self) -> Cow<'a, str> {
        as_text(self.bytes).map_or_else(|| String::from_utf8_lossy(self.bytes), Cow::Borrowed)
    }

    /// An `ARRAY`.
    pub fn array(self) -> Array<'a> {
        let Kind::Array(element) = &self.ty.kind else { unreachable!("{} is not an array", self.ty) };
        Array::new(element, self.bytes)
    }

    /// A `MAP` or `MULTISET`.
    pub fn map(self) -> Map<'a> {
        static COUNT: DataType = Kind::Int.not_null();
        match &self.ty.kind {
            Kind::Map(key, value) => Map::new(key, value, self.bytes),
            Kind::Multiset(element) => Map::new(element, &COUNT, self.bytes),
            _ => unreachable!("{} is not a map", self.ty),
        }
    }

    /// A `ROW`.
    pub fn row(self) -> Row<'a> {
        let Kind::Row(ty) = &self.ty.kind else { unreachable!("{} is not a row", self.ty) };
        Row::new(ty, self.bytes)
    }
}

/// The bytes as text, if they are UTF-8.
#[inline]
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    // `is_ascii` takes up to 31 bytes one by one, which is most of its time for a short string.
    let is_ascii = if bytes.len() > 512 { bytes.is_ascii() } else { !crate::bytes::any(bytes, |word| word) };
    // SAFETY: ASCII is UTF-8. On short strings this test is several times faster than full validation.
    if is_ascii { Some(unsafe { str::from_utf8_unchecked(bytes) }) } else { str::from_utf8(bytes).ok() }
}

/// The encoded form of a fixed-width value, held on the stack.
#[derive(Clone, Copy, Debug)]
pub struct Fixed {
    bytes: [u8; 16],
    width: usize,
}

impl Fixed {
    /// Encodes a scalar.
    #[inline]
    pub fn new<T: Scalar>(value: T) -> Self {
        let mut bytes = [0; 16];
        value.write(&mut bytes);
        Self { bytes, width: T::WIDTH }
    }

    /// Encodes the low bits of `value` for a type that is stored as an integer.
    #[inline]
    pub fn integer(kind: &Kind, value: i128) -> Self {
        Self { bytes: value.to_le_bytes(), width: kind.repr().width() }
    }

    /// Encodes a `TIMESTAMP` or `TIMESTAMP_LTZ`, whose digits the caller has cut to the type's precision.
    #[inline]
    pub fn timestamp(kind: &Kind, value: Timestamp) -> Self {
        if kind.repr() == Repr::I64 { Self::new(value.millis()) } else { Self::new(value.to_wide()) }
    }
}

impl std::ops::Deref for Fixed {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.width]
    }
}
