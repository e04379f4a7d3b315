//! The types that hold no other. Digits that a SQL type does not keep are dropped as `CAST` drops them.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use flinkc_core::error::quoted;
use flinkc_core::row::{Repr, Scalar};
use flinkc_core::types::MAX_NARROW_PRECISION;
use flinkc_core::types::calendar::{MILLIS_PER_DAY, days_from_civil};
use flinkc_core::value::as_text;
use flinkc_core::{DataType, Kind, Value};

use super::{FromSql, Place, Shape, SqlType, ToSql, misfit};
use crate::{Date, DayTimeInterval, Decimal, Result, Time, Timestamp, TimestampLtz, YearMonthInterval};

/// Implements the traits for each type, from its SQL name and how it is written and read.
macro_rules! scalars {
    ($($rust:ty: $name:literal, |$this:ident, $kind:pat_param, $place:ident| $write:expr, $read:expr;)*) => {$(
        impl SqlType for $rust {
            const SHAPE: Shape = Shape::Scalar($name);
        }

        impl ToSql for $rust {
            #[inline]
            fn write(&self, ty: &DataType, $place: impl Place) -> Result<()> {
                let ($this, $kind) = (self, &ty.kind);
                $write
            }
        }

        impl FromSql for $rust {
            type Item<'a> = Self;

            #[inline]
            fn read(value: Option<Value<'_>>) -> Option<Self> {
                value.map($read)
            }
        }
    )*};
}

scalars! {
    bool: "BOOLEAN", |value, _, place| place.scalar(*value), stored;
    i8: "TINYINT", |value, _, place| place.scalar(*value), stored;
    i16: "SMALLINT", |value, _, place| place.scalar(*value), stored;
    i32: "INT", |value, _, place| place.scalar(*value), stored;
    i64: "BIGINT", |value, _, place| place.scalar(*value), stored;
    f32: "FLOAT", |value, _, place| place.scalar(*value), stored;
    f64: "DOUBLE", |value, _, place| place.scalar(*value), stored;
    Decimal: "DECIMAL", |value, kind, place| write_decimal(*value, kind, place), Value::decimal;
    String: "STRING", |value, kind, place| write_text(value, kind, place), |value| value.text().into_owned();
    Vec<u8>: "BYTES", |value, kind, place| write_bytes(value, kind, place), |value| value.bytes.to_vec();
    Date: "DATE", |value, kind, place| write_date(*value, kind, place), Value::date;
    Time: "TIME", |value, kind, place| write_time(*value, kind, place), Value::time;
    Timestamp: "TIMESTAMP", |value, kind, place| write_timestamp(*value, kind, place), Value::timestamp;
    TimestampLtz: "TIMESTAMP_LTZ",
        |value, kind, place| write_timestamp(value.to_utc(), kind, place),
        |value| Self::from_utc(value.timestamp());
    YearMonthInterval: "INTERVAL MONTH",
        |value, _, place| place.scalar(value.months()),
        |value| Self::from_months(stored(value));
    DayTimeInterval: "INTERVAL SECOND",
        |value, _, place| place.scalar(value.millis()),
        |value| Self::from_millis(stored(value));
}

/// The types that are written like an owned one.
macro_rules! borrowed {
    ($($rust:ty: $owned:ty, $write:ident;)*) => {$(
        impl SqlType for $rust {
            const SHAPE: Shape = <$owned>::SHAPE;
        }

        impl ToSql for $rust {
            #[inline]
            fn write(&self, ty: &DataType, place: impl Place) -> Result<()> {
                $write(self, &ty.kind, place)
            }
        }
    )*};
}

borrowed! {
    str: String, write_text;
    Cow<'_, str>: String, write_text;
    [u8]: Vec<u8>, write_bytes;
}

impl FromSql for &str {
    type Item<'a> = &'a str;

    #[inline]
    fn read(value: Option<Value<'_>>) -> Option<&str> {
        value.map(|value| as_text(value.bytes).expect("readers and functions make only UTF-8"))
    }
}

impl FromSql for &[u8] {
    type Item<'a> = &'a [u8];

    #[inline]
    fn read(value: Option<Value<'_>>) -> Option<&[u8]> {
        value.map(|value| value.bytes)
    }
}

#[inline]
fn stored<T: Scalar>(value: Value<'_>) -> T {
    T::read(value.bytes)
}

#[inline]
fn write_decimal(value: Decimal, kind: &Kind, place: impl Place) -> Result<()> {
    let Kind::Decimal(precision, scale) = *kind else { return Err(misfit(value, kind)) };
    let unscaled = value.fit(precision, scale).ok_or_else(|| misfit(value, kind))?.unscaled();
    if precision <= MAX_NARROW_PRECISION { place.scalar(unscaled as i64) } else { place.scalar(unscaled) }
}

#[inline]
fn write_text(text: &str, kind: &Kind, place: impl Place) -> Result<()> {
    let fits = |most: usize| text.len() <= most || text.chars().count() <= most;
    match *kind {
        Kind::Char(most) | Kind::Varchar(most) if fits(most as usize) => place.bytes(text.as_bytes()),
        _ => Err(misfit(quoted(text), kind)),
    }
}

#[inline]
fn write_bytes(bytes: &[u8], kind: &Kind, place: impl Place) -> Result<()> {
    match *kind {
        Kind::Binary(most) | Kind::Varbinary(most) if bytes.len() <= most as usize => place.bytes(bytes),
        _ => Err(misfit(format_args!("a value of {} bytes", bytes.len()), kind)),
    }
}

/// SQL's calendar, in days since 1970.
const DAYS: Range<i64> = days_from_civil(0, 1, 1)..days_from_civil(10_000, 1, 1);

#[inline]
fn write_date(date: Date, kind: &Kind, place: impl Place) -> Result<()> {
    if DAYS.contains(&date.days().into()) { place.scalar(date.days()) } else { Err(beyond_calendar(date, kind)) }
}

#[inline]
fn write_time(time: Time, kind: &Kind, place: impl Place) -> Result<()> {
    let unit = if let Kind::Time(precision @ ..3) = *kind { 10i32.pow((3 - precision).into()) } else { 1 };
    place.scalar(time.millis() / unit * unit)
}

#[inline]
fn write_timestamp(value: Timestamp, kind: &Kind, place: impl Place) -> Result<()> {
    if !(DAYS.start * MILLIS_PER_DAY..DAYS.end * MILLIS_PER_DAY).contains(&value.millis()) {
        return Err(beyond_calendar(format_args!("a time {} ms from 1970", value.millis()), kind));
    }
    let value = match *kind {
        Kind::Timestamp(precision) | Kind::TimestampLtz(precision) if precision != 3 => value.truncate(precision),
        _ => value,
    };
    if kind.repr() == Repr::I64 { place.scalar(value.millis()) } else { place.scalar(value.to_wide()) }
}

#[cold]
fn beyond_calendar(value: impl Display, kind: &Kind) -> crate::Error {
    misfit(value, kind).with_help("the years go from 0 to 9999")
}
