//! `EXTRACT` and its shorthands.

use flinkc_core::types::Zone;
use flinkc_core::{DataType, Error, Kind, Result};
use flinkc_declare::function;

use super::field::Field;
use super::point::Point;
use super::unit::keyword;
use crate::declaration::{Argument, Prepare, Site};

/// One field of a point in time or an interval: MILLENNIUM, CENTURY, DECADE, YEAR, ISOYEAR, QUARTER, MONTH, WEEK (ISO),
/// DAY, DOY, DOW (Sunday is 1), ISODOW (Monday is 1), HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND, NANOSECOND or
/// EPOCH (seconds since 1970). Every field of a `TIMESTAMP_LTZ`, even EPOCH, is that of its time in the session's zone.
#[function(
    "EXTRACT(field KEYWORD, x TIMESTAMP) -> BIGINT",
    "EXTRACT(field KEYWORD, x TIMESTAMP_LTZ) -> BIGINT",
    "EXTRACT(field KEYWORD, x DATE) -> BIGINT",
    "EXTRACT(field KEYWORD, x TIME) -> BIGINT",
    "EXTRACT(field KEYWORD, x INTERVAL SECOND) -> BIGINT",
    "EXTRACT(field KEYWORD, x INTERVAL MONTH) -> BIGINT",
    syntax = "EXTRACT(field FROM x)",
    returns = field_must_exist,
    example = "EXTRACT(DOY FROM DATE '2024-03-01')" => "61",
    example = "EXTRACT(MILLISECOND FROM TIMESTAMP '2024-03-01 10:20:30.456')" => "456",
    example = "EXTRACT(HOUR FROM INTERVAL '26' HOUR)" => "2",
)]
fn extract(site: &Site, zone: &Zone, field: &Field, x: i128) -> i64 {
    read(*field, site, zone, x)
}

fn field_must_exist(arguments: &[Argument<'_>]) -> Result<DataType> {
    let word = keyword(&arguments[0]);
    let field = Field::prepare(&word)?;
    let (exists, range) = match arguments[1].ty.kind {
        Kind::Time(_) => (field.is_on_the_clock(), "HOUR to NANOSECOND"),
        Kind::IntervalMillis => (field.of_millis(0).is_some(), "DAY to NANOSECOND, and EPOCH"),
        Kind::IntervalMonths => (field.of_months(0).is_some(), "MILLENNIUM to MONTH"),
        _ => (true, ""),
    };
    exists.then(|| Kind::BigInt.not_null()).ok_or_else(|| {
        Error::new(format!("a value of type {} has no {word}", arguments[1].ty.with_nullable(true)))
            .with_help(format!("its fields are {range}"))
    })
}

/// A field of the call's last argument. Inlined, so that a shorthand computes only its own field.
#[inline(always)]
fn read(field: Field, site: &Site, zone: &Zone, x: i128) -> i64 {
    let last = site.arguments().len() - 1;
    match site.arguments()[last].kind {
        Kind::IntervalMillis => field.of_millis(x as i64).unwrap_or_default(),
        Kind::IntervalMonths => field.of_months(x as i64).unwrap_or_default(),
        _ => field.of(Point::argument(site, last, x).local(zone)),
    }
}

/// The year.
#[function(
    "YEAR(x TIMESTAMP) -> BIGINT",
    "YEAR(x TIMESTAMP_LTZ) -> BIGINT",
    "YEAR(x DATE) -> BIGINT",
    "YEAR(x INTERVAL MONTH) -> BIGINT",
    example = "YEAR(DATE '2024-12-30')" => "2024",
)]
#[inline]
fn year(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Year, site, zone, x)
}

/// The quarter of the year, from 1 to 4.
#[function(
    "QUARTER(x TIMESTAMP) -> BIGINT",
    "QUARTER(x TIMESTAMP_LTZ) -> BIGINT",
    "QUARTER(x DATE) -> BIGINT",
    "QUARTER(x INTERVAL MONTH) -> BIGINT",
    example = "QUARTER(DATE '2024-12-30')" => "4",
)]
#[inline]
fn quarter(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Quarter, site, zone, x)
}

/// The month, from 1 to 12.
#[function(
    "MONTH(x TIMESTAMP) -> BIGINT",
    "MONTH(x TIMESTAMP_LTZ) -> BIGINT",
    "MONTH(x DATE) -> BIGINT",
    "MONTH(x INTERVAL MONTH) -> BIGINT",
    example = "MONTH(DATE '2024-12-30')" => "12",
)]
#[inline]
fn month(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Month, site, zone, x)
}

/// The ISO week, from 1 to 53. It starts on Monday, and week 1 holds 4 January.
#[function(
    "WEEK(x TIMESTAMP) -> BIGINT",
    "WEEK(x TIMESTAMP_LTZ) -> BIGINT",
    "WEEK(x DATE) -> BIGINT",
    example = "WEEK(DATE '2024-12-30')" => "1",
)]
#[inline]
fn week(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::IsoWeek, site, zone, x)
}

/// The day of the year, from 1 to 366.
#[function(
    "DAYOFYEAR(x TIMESTAMP) -> BIGINT",
    "DAYOFYEAR(x TIMESTAMP_LTZ) -> BIGINT",
    "DAYOFYEAR(x DATE) -> BIGINT",
    example = "DAYOFYEAR(DATE '2024-12-30')" => "365",
)]
#[inline]
fn day_of_year(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::DayOfYear, site, zone, x)
}

/// The day of the month, from 1 to 31.
#[function(
    "DAYOFMONTH(x TIMESTAMP) -> BIGINT",
    "DAYOFMONTH(x TIMESTAMP_LTZ) -> BIGINT",
    "DAYOFMONTH(x DATE) -> BIGINT",
    "DAYOFMONTH(x INTERVAL SECOND) -> BIGINT",
    example = "DAYOFMONTH(DATE '2024-12-30')" => "30",
)]
#[inline]
fn day_of_month(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Day, site, zone, x)
}

/// The day of the week, from 1 for Sunday to 7 for Saturday.
#[function(
    "DAYOFWEEK(x TIMESTAMP) -> BIGINT",
    "DAYOFWEEK(x TIMESTAMP_LTZ) -> BIGINT",
    "DAYOFWEEK(x DATE) -> BIGINT",
    example = "DAYOFWEEK(DATE '2024-12-30')" => "2",
)]
#[inline]
fn day_of_week(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Weekday, site, zone, x)
}

/// The hour, from 0 to 23.
#[function(
    "HOUR(x TIMESTAMP) -> BIGINT",
    "HOUR(x TIMESTAMP_LTZ) -> BIGINT",
    "HOUR(x DATE) -> BIGINT",
    "HOUR(x TIME) -> BIGINT",
    "HOUR(x INTERVAL SECOND) -> BIGINT",
    example = "HOUR(TIME '08:15:30')" => "8",
)]
#[inline]
fn hour(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Hour, site, zone, x)
}

/// The minute, from 0 to 59.
#[function(
    "MINUTE(x TIMESTAMP) -> BIGINT",
    "MINUTE(x TIMESTAMP_LTZ) -> BIGINT",
    "MINUTE(x DATE) -> BIGINT",
    "MINUTE(x TIME) -> BIGINT",
    "MINUTE(x INTERVAL SECOND) -> BIGINT",
    example = "MINUTE(TIME '08:15:30')" => "15",
)]
#[inline]
fn minute(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Minute, site, zone, x)
}

/// The whole second, from 0 to 59.
#[function(
    "SECOND(x TIMESTAMP) -> BIGINT",
    "SECOND(x TIMESTAMP_LTZ) -> BIGINT",
    "SECOND(x DATE) -> BIGINT",
    "SECOND(x TIME) -> BIGINT",
    "SECOND(x INTERVAL SECOND) -> BIGINT",
    example = "SECOND(TIME '08:15:30')" => "30",
)]
#[inline]
fn second(site: &Site, zone: &Zone, x: i128) -> i64 {
    read(Field::Second, site, zone, x)
}
