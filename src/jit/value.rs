//! Values whose types are known only at run time.

use std::fmt;

use flinkc_core::value::JavaFloat;
use flinkc_core::{DataType, Kind};

use crate::convert::{Place, Shape, misfit, write_map};
use crate::{
    Date, DayTimeInterval, Decimal, Error, FromSql, Result, SqlType, Time, Timestamp, TimestampLtz, ToSql,
    YearMonthInterval,
};

/// A value of any SQL type. A column takes the variant of its type, and any number that it holds exactly.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `NULL`.
    #[default]
    Null,
    /// A `BOOLEAN`.
    Boolean(bool),
    /// A `TINYINT`, `SMALLINT`, `INT` or `BIGINT`.
    Integer(i64),
    /// A `FLOAT`.
    Float(f32),
    /// A `DOUBLE`.
    Double(f64),
    /// A `DECIMAL`.
    Decimal(Decimal),
    /// A `CHAR`, `VARCHAR` or `STRING`.
    String(String),
    /// A `BINARY`, `VARBINARY` or `BYTES`.
    Bytes(Vec<u8>),
    /// A `DATE`.
    Date(Date),
    /// A `TIME`.
    Time(Time),
    /// A `TIMESTAMP`.
    Timestamp(Timestamp),
    /// A `TIMESTAMP_LTZ`.
    TimestampLtz(TimestampLtz),
    /// An interval of years and months.
    YearMonthInterval(YearMonthInterval),
    /// An interval of days to seconds.
    DayTimeInterval(DayTimeInterval),
    /// An `ARRAY`.
    Array(Vec<Value>),
    /// A `MAP`, or a `MULTISET` as a map from each element to its count.
    Map(Vec<(Value, Value)>),
    /// A `ROW`.
    Row(Vec<Value>),
}

macro_rules! from {
    ($($variant:ident($($rust:ty),+))*) => {$($(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)*};
}
from! {
    Boolean(bool) Integer(i8, i16, i32, i64) Float(f32) Double(f64) Decimal(Decimal) String(&str, String)
    Bytes(&[u8], Vec<u8>) Date(Date) Time(Time) Timestamp(Timestamp) TimestampLtz(TimestampLtz)
    YearMonthInterval(YearMonthInterval) DayTimeInterval(DayTimeInterval)
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl SqlType for Value {
    const SHAPE: Shape = Shape::Any;
}

impl ToSql for Value {
    fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
        let refusal = || misfit(self.described(), &ty.kind);
        match (self, &ty.kind) {
            (Self::Null, _) => None::<bool>.write(ty, place),
            (Self::Boolean(value), Kind::Boolean) => place.scalar(*value),
            (&Self::Integer(value), Kind::TinyInt) => place.scalar(i8::try_from(value).map_err(|_| refusal())?),
            (&Self::Integer(value), Kind::SmallInt) => place.scalar(i16::try_from(value).map_err(|_| refusal())?),
            (&Self::Integer(value), Kind::Int) => place.scalar(i32::try_from(value).map_err(|_| refusal())?),
            (&Self::Integer(value), Kind::BigInt) => place.scalar(value),
            (&Self::Integer(value), Kind::Decimal(..)) => Decimal::from(value).write(ty, place),
            (&Self::Integer(value), Kind::Float) if value as f32 as i128 == i128::from(value) => {
                place.scalar(value as f32)
            }
            (&Self::Integer(value), Kind::Double) if value as f64 as i128 == i128::from(value) => {
                place.scalar(value as f64)
            }
            (&Self::Float(value), Kind::Float) => place.scalar(value),
            (&Self::Float(value), Kind::Double) => place.scalar(f64::from(value)),
            (&Self::Double(value), Kind::Double) => place.scalar(value),
            (&Self::Double(value), Kind::Float) if f64::from(value as f32) == value || value.is_nan() => {
                place.scalar(value as f32)
            }
            (Self::Decimal(value), Kind::Decimal(..)) => value.write(ty, place),
            (Self::String(value), kind) if kind.is_text() => value.write(ty, place),
            (Self::Bytes(value), kind) if kind.is_binary() => value.write(ty, place),
            (Self::Date(value), Kind::Date) => value.write(ty, place),
            (Self::Time(value), Kind::Time(_)) => value.write(ty, place),
            (Self::Timestamp(value), Kind::Timestamp(_)) => value.write(ty, place),
            (Self::TimestampLtz(value), Kind::TimestampLtz(_)) => value.write(ty, place),
            (Self::YearMonthInterval(value), Kind::IntervalMonths) => value.write(ty, place),
            (Self::DayTimeInterval(value), Kind::IntervalMillis) => value.write(ty, place),
            (Self::Array(elements), _) => elements.write(ty, place),
            (Self::Map(entries), _) => write_map(entries.iter().map(|(key, value)| (key, value)), false, ty, place),
            (Self::Row(fields), Kind::Row(row)) if fields.len() == row.fields().len() => {
                place.row(ty, |row| fields.iter().try_for_each(|field| row.push(field)))
            }
            _ => Err(refusal()),
        }
    }
}

impl FromSql for Value {
    type Item<'a> = Self;

    fn read(value: Option<flinkc_core::Value<'_>>) -> Option<Self> {
        let Some(present) = value else { return Some(Self::Null) };
        Some(match present.ty.kind {
            Kind::Null => Self::Null,
            Kind::Boolean => present.boolean().into(),
            Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt => Self::Integer(present.integer() as i64),
            Kind::Float => f32::read(value).into(),
            Kind::Double => f64::read(value).into(),
            Kind::Decimal(..) => present.decimal().into(),
            Kind::Char(_) | Kind::Varchar(_) => String::read(value).into(),
            Kind::Binary(_) | Kind::Varbinary(_) => present.bytes.into(),
            Kind::Date => present.date().into(),
            Kind::Time(_) => present.time().into(),
            Kind::Timestamp(_) => present.timestamp().into(),
            Kind::TimestampLtz(_) => TimestampLtz::read(value).into(),
            Kind::IntervalMonths => YearMonthInterval::read(value).into(),
            Kind::IntervalMillis => DayTimeInterval::read(value).into(),
            Kind::Array(_) => Self::Array(Vec::<Self>::read(value)?),
            Kind::Map(..) | Kind::Multiset(_) => Self::Map(crate::Entries::<Self, Self>::read(value)?.0),
            Kind::Row(_) => Self::Row(present.row().iter().map(Self::read).collect::<Option<_>>()?),
        })
    }

    fn read_all<'a>(mut values: impl ExactSizeIterator<Item = Option<flinkc_core::Value<'a>>>) -> Result<Option<Self>> {
        Ok(match values.len() {
            1 => Self::read(values.next().flatten()),
            _ => values.map(Self::read).collect::<Option<_>>().map(Self::Row),
        })
    }
}

impl Value {
    /// The value with its variant, for an error.
    fn described(&self) -> String {
        match self {
            Self::String(text) => format!("the string {}", flinkc_core::error::quoted(text)),
            Self::Bytes(bytes) => format!("a value of {} bytes", bytes.len()),
            Self::Row(fields) => format!("a row of {} fields", fields.len()),
            other => format!("{other:?}"),
        }
    }
}

/// Checks the number of values in a row.
pub(super) fn check_width(values: &[Value], columns: usize) -> Result<()> {
    let wrong = || Error::new(format!("it needs a value for each of {columns} columns, and has {}", values.len()));
    if values.len() == columns { Ok(()) } else { Err(wrong()) }
}

/// Much as `CAST(value AS STRING)`, with bytes in hexadecimal and instants in UTC.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |items: &[Self]| items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::Null => f.pad("NULL"),
            Self::Boolean(value) => f.pad(if *value { "TRUE" } else { "FALSE" }),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => JavaFloat(*value).fmt(f),
            Self::Double(value) => JavaFloat(*value).fmt(f),
            Self::Decimal(value) => value.fmt(f),
            Self::String(value) => value.fmt(f),
            Self::Bytes(bytes) => {
                write!(f, "x'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
            }
            Self::Date(value) => value.fmt(f),
            Self::Time(value) => value.fmt(f),
            Self::Timestamp(value) => value.fmt(f),
            Self::TimestampLtz(value) => value.fmt(f),
            Self::YearMonthInterval(value) => value.fmt(f),
            Self::DayTimeInterval(value) => value.fmt(f),
            Self::Array(elements) => write!(f, "[{}]", list(elements)),
            Self::Map(entries) => {
                let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}={value}")).collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
            Self::Row(fields) => write!(f, "({})", list(fields)),
        }
    }
}
