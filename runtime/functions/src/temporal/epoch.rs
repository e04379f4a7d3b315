//! Conversions between instants and counts of time since 1970.

use std::ops::Range;

use flinkc_core::types::{Decimal, Timestamp, Zone, power_of_ten};
use flinkc_core::{DataType, Error, Kind, Result};
use flinkc_declare::function;

use super::point::{Point, from_nanos, result_precision};
use crate::declaration::{Argument, Site};

/// The years 0 to 9999, in milliseconds since 1970.
const VALID_MILLIS: Range<i64> = -62_167_219_200_000..253_402_300_800_000;

/// The instant `count` units after 1970, or NULL outside the years 0 to 9999. The unit is a second for a `precision` of
/// 0, a millisecond for 3, and so on up to 9. A constant precision above 3 is also that of the result.
#[function(
    "TO_TIMESTAMP_LTZ(count INTEGRAL, precision INT = 3) -> TIMESTAMP_LTZ",
    returns = precision_of_the_unit,
    example = "TO_TIMESTAMP_LTZ(1715958245678, 3)" => "2024-05-17 15:04:05.678",
    example = "TO_TIMESTAMP_LTZ(-1, 6)" => "1969-12-31 23:59:59.999999",
    example = "TO_TIMESTAMP_LTZ(1715958245678, 0)" => "NULL",
)]
#[inline]
fn from_count(site: &Site, count: i64, precision: i32) -> Result<Option<Timestamp>> {
    Ok(match checked(precision)? {
        digits @ ..=3 => valid(Timestamp::from_millis(count.saturating_mul(power_of_ten(3 - digits) as i64))),
        digits => fitted(site, i128::from(count) * power_of_ten(9 - digits)),
    })
}

/// The same for a `DECIMAL`, whose fraction is dropped.
#[function(
    "TO_TIMESTAMP_LTZ(count DECIMAL, precision INT = 3) -> TIMESTAMP_LTZ",
    returns = precision_of_the_unit,
    example = "TO_TIMESTAMP_LTZ(1.75, 0)" => "1970-01-01 00:00:01.000",
)]
fn from_decimal(site: &Site, count: Decimal, precision: i32) -> Result<Option<Timestamp>> {
    Ok(fitted(site, count.whole().saturating_mul(power_of_ten(9 - checked(precision)?))))
}

/// The same for a `DOUBLE`, whose fraction counts.
#[function(
    "TO_TIMESTAMP_LTZ(count DOUBLE, precision INT = 3) -> TIMESTAMP_LTZ",
    returns = precision_of_the_unit,
    example = "TO_TIMESTAMP_LTZ(1.75e0, 0)" => "1970-01-01 00:00:01.750",
)]
fn from_double(site: &Site, count: f64, precision: i32) -> Result<Option<Timestamp>> {
    let nanos = count * power_of_ten(9 - checked(precision)?) as f64;
    Ok(fitted(site, nanos as i128).filter(|_| !nanos.is_nan()))
}

/// The seconds since 1970. A `TIMESTAMP` or `DATE` is in the session's zone.
#[function(
    "UNIX_TIMESTAMP(x TIMESTAMP) -> BIGINT",
    "UNIX_TIMESTAMP(x TIMESTAMP_LTZ) -> BIGINT",
    "UNIX_TIMESTAMP(x DATE) -> BIGINT",
    example = "UNIX_TIMESTAMP(TIMESTAMP '1970-01-02 00:01:01')" => "86461",
)]
fn to_seconds(site: &Site, zone: &Zone, x: i128) -> i64 {
    Point::argument(site, 0, x).instant(zone).millis().div_euclid(1000)
}

fn precision_of_the_unit(arguments: &[Argument<'_>]) -> Result<DataType> {
    let constant = arguments.get(1).and_then(|precision| precision.constant);
    let digits = constant.map_or(Ok(3), |precision| checked(precision.integer() as i32))?;
    Ok(Kind::TimestampLtz(digits.max(3)).nullable())
}

#[inline]
fn checked(precision: i32) -> Result<u8> {
    u8::try_from(precision).ok().filter(|digits| *digits <= 9).ok_or_else(|| {
        Error::new(format!("the precision {precision} is not between 0 and 9"))
            .with_help("use 0 for seconds, 3 for milliseconds, 6 for microseconds or 9 for nanoseconds")
    })
}

#[inline]
fn valid(instant: Timestamp) -> Option<Timestamp> {
    VALID_MILLIS.contains(&instant.millis()).then_some(instant)
}

fn fitted(site: &Site, nanos: i128) -> Option<Timestamp> {
    // Far outside the valid years, and yet within a timestamp.
    const LIMIT: i128 = power_of_ten(24);
    valid(from_nanos(nanos.clamp(-LIMIT, LIMIT)).truncate(result_precision(site)))
}
