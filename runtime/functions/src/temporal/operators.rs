//! The arithmetic operators on points in time and intervals. They wrap on overflow, as those on integers do.

use flinkc_core::types::calendar::MILLIS_PER_DAY;
use flinkc_core::types::{Date, Time, Timestamp};
use flinkc_core::value::JavaFloat;
use flinkc_core::{Error, Kind, Result};
use flinkc_declare::function;

use super::point::{self, Point, add_months, midnight};
use crate::declaration::Site;

/// A later timestamp. A day is always 24 hours, also across a change of the clocks.
#[function(
    "+(x TIMESTAMP, span INTERVAL SECOND) -> TYPE OF x",
    "+(x TIMESTAMP_LTZ, span INTERVAL SECOND) -> TYPE OF x",
    syntax = "timestamp + day_time_interval",
    example = "TIMESTAMP '2024-02-28 23:00:00' + INTERVAL '2' HOUR" => "2024-02-29 01:00:00",
)]
#[inline]
fn timestamp_plus_millis(x: Timestamp, span: i64) -> Timestamp {
    x.plus_millis(span)
}

/// An earlier timestamp.
#[function(
    "-(x TIMESTAMP, span INTERVAL SECOND) -> TYPE OF x",
    "-(x TIMESTAMP_LTZ, span INTERVAL SECOND) -> TYPE OF x",
    syntax = "timestamp - day_time_interval",
    example = "TIMESTAMP '2024-03-01 00:00:00' - INTERVAL '1' SECOND" => "2024-02-29 23:59:59",
)]
#[inline]
fn timestamp_minus_millis(x: Timestamp, span: i64) -> Timestamp {
    x.plus_millis(span.wrapping_neg())
}

/// The same day of a later month, or its last day if it is too short. A `TIMESTAMP_LTZ` moves by the calendar of UTC.
#[function(
    "+(x TIMESTAMP, span INTERVAL MONTH) -> TYPE OF x",
    "+(x TIMESTAMP_LTZ, span INTERVAL MONTH) -> TYPE OF x",
    syntax = "timestamp + year_month_interval",
    example = "TIMESTAMP '2024-01-31 08:00:00' + INTERVAL '1' MONTH" => "2024-02-29 08:00:00",
)]
fn timestamp_plus_months(x: Timestamp, span: i32) -> Timestamp {
    add_months(x, span.into())
}

/// The same day of an earlier month, or its last day if it is too short.
#[function(
    "-(x TIMESTAMP, span INTERVAL MONTH) -> TYPE OF x",
    "-(x TIMESTAMP_LTZ, span INTERVAL MONTH) -> TYPE OF x",
    syntax = "timestamp - year_month_interval",
    example = "TIMESTAMP '2024-02-29 08:00:00' - INTERVAL '1' YEAR" => "2023-02-28 08:00:00",
)]
fn timestamp_minus_months(x: Timestamp, span: i32) -> Timestamp {
    add_months(x, -i64::from(span))
}

/// A later date. Only the interval's whole days count.
#[function(
    "+(x DATE, span INTERVAL SECOND) -> DATE",
    syntax = "date + day_time_interval",
    example = "DATE '2024-02-28' + INTERVAL '47' HOUR" => "2024-02-29",
)]
#[inline]
fn date_plus_millis(x: Date, span: i64) -> Date {
    Date::from_days(x.days().wrapping_add((span / MILLIS_PER_DAY) as i32))
}

/// An earlier date. Only the interval's whole days count.
#[function(
    "-(x DATE, span INTERVAL SECOND) -> DATE",
    syntax = "date - day_time_interval",
    example = "DATE '2024-03-01' - INTERVAL '1' DAY" => "2024-02-29",
)]
#[inline]
fn date_minus_millis(x: Date, span: i64) -> Date {
    date_plus_millis(x, span.wrapping_neg())
}

/// The same day of a later month, or its last day if it is too short.
#[function(
    "+(x DATE, span INTERVAL MONTH) -> DATE",
    syntax = "date + year_month_interval",
    example = "DATE '2024-03-31' + INTERVAL '1' MONTH" => "2024-04-30",
)]
fn date_plus_months(x: Date, span: i32) -> Date {
    timestamp_plus_months(midnight(x), span).date()
}

/// The same day of an earlier month, or its last day if it is too short.
#[function(
    "-(x DATE, span INTERVAL MONTH) -> DATE",
    syntax = "date - year_month_interval",
    example = "DATE '2024-03-31' - INTERVAL '1' MONTH" => "2024-02-29",
)]
fn date_minus_months(x: Date, span: i32) -> Date {
    timestamp_minus_months(midnight(x), span).date()
}

/// A later time of day, going round the clock.
#[function(
    "+(x TIME, span INTERVAL SECOND) -> TYPE OF x",
    syntax = "time + day_time_interval",
    example = "TIME '23:00:00' + INTERVAL '2' HOUR" => "01:00:00",
)]
#[inline]
fn time_plus_millis(x: Time, span: i64) -> Time {
    Time::from_millis(i64::from(x.millis()) + span % MILLIS_PER_DAY)
}

/// An earlier time of day, going round the clock.
#[function(
    "-(x TIME, span INTERVAL SECOND) -> TYPE OF x",
    syntax = "time - day_time_interval",
    example = "TIME '00:10:00' - INTERVAL '20' MINUTE" => "23:50:00",
)]
#[inline]
fn time_minus_millis(x: Time, span: i64) -> Time {
    time_plus_millis(x, span.wrapping_neg())
}

/// The same time of day, since months are whole days.
#[function(
    "+(x TIME, span INTERVAL MONTH) -> TYPE OF x",
    "-(x TIME, span INTERVAL MONTH) -> TYPE OF x",
    syntax = "time + year_month_interval, time - year_month_interval",
    example = "TIME '08:00:00' + INTERVAL '1' MONTH" => "08:00:00",
)]
fn time_plus_months(x: Time, _span: i32) -> Time {
    x
}

/// The same as `x + span`.
#[function(
    "+(span INTERVAL SECOND, x TIMESTAMP) -> TYPE OF x",
    "+(span INTERVAL SECOND, x TIMESTAMP_LTZ) -> TYPE OF x",
    "+(span INTERVAL SECOND, x DATE) -> DATE",
    "+(span INTERVAL SECOND, x TIME) -> TYPE OF x",
    "+(span INTERVAL MONTH, x TIMESTAMP) -> TYPE OF x",
    "+(span INTERVAL MONTH, x TIMESTAMP_LTZ) -> TYPE OF x",
    "+(span INTERVAL MONTH, x DATE) -> DATE",
    syntax = "span + x",
    example = "INTERVAL '1' YEAR + DATE '2024-02-29'" => "2025-02-28",
    example = "INTERVAL '-5' HOUR + DATE '2024-02-29'" => "2024-02-29",
    example = "INTERVAL '5' HOUR + TIME '20:00:00'" => "01:00:00",
)]
fn interval_plus_point(site: &Site, span: i64, x: i128) -> i128 {
    let start = Point::argument(site, 1, x).timestamp;
    point::result(
        site,
        match (&site.arguments()[0].kind, &site.result().kind) {
            (Kind::IntervalMonths, _) => add_months(start, span),
            (_, Kind::Date) => midnight(date_plus_millis(start.date(), span)),
            _ => start.plus_millis(span),
        },
    )
}

/// The time from `start` to `end`, to the millisecond.
#[function(
    "-(end TIMESTAMP, start TIMESTAMP) -> INTERVAL SECOND",
    "-(end TIMESTAMP_LTZ, start TIMESTAMP_LTZ) -> INTERVAL SECOND",
    "-(end TIME, start TIME) -> INTERVAL SECOND",
    syntax = "end - start",
    example = "TIMESTAMP '2024-03-01 06:00:00' - TIMESTAMP '2024-02-28 00:00:00'" => "+2 06:00:00.000",
)]
#[inline]
fn elapsed(end: i64, start: i64) -> i64 {
    end.wrapping_sub(start)
}

/// The sum of two intervals of the same kind.
#[function(
    "+(a INTERVAL SECOND, b INTERVAL SECOND) -> INTERVAL SECOND",
    "+(a INTERVAL MONTH, b INTERVAL MONTH) -> INTERVAL MONTH",
    syntax = "interval + interval",
    example = "INTERVAL '1' YEAR + INTERVAL '2' MONTH" => "+1-02",
)]
#[inline]
fn interval_plus(a: i64, b: i64) -> i64 {
    a.wrapping_add(b)
}

/// The difference of two intervals of the same kind.
#[function(
    "-(a INTERVAL SECOND, b INTERVAL SECOND) -> INTERVAL SECOND",
    "-(a INTERVAL MONTH, b INTERVAL MONTH) -> INTERVAL MONTH",
    syntax = "interval - interval",
    example = "INTERVAL '1' HOUR - INTERVAL '90' MINUTE" => "-0 00:30:00.000",
)]
#[inline]
fn interval_minus(a: i64, b: i64) -> i64 {
    a.wrapping_sub(b)
}

/// The interval in the other direction.
#[function(
    "-(span INTERVAL SECOND) -> INTERVAL SECOND",
    "-(span INTERVAL MONTH) -> INTERVAL MONTH",
    syntax = "-interval",
    example = "-(INTERVAL '14' MONTH)" => "-1-02",
)]
#[inline]
fn interval_negate(span: i64) -> i64 {
    span.wrapping_neg()
}

/// A multiple of an interval.
#[function(
    "*(span INTERVAL SECOND, factor INTEGRAL) -> INTERVAL SECOND",
    "*(span INTERVAL MONTH, factor INTEGRAL) -> INTERVAL MONTH",
    "*(factor INTEGRAL, span INTERVAL SECOND) -> INTERVAL SECOND",
    "*(factor INTEGRAL, span INTERVAL MONTH) -> INTERVAL MONTH",
    syntax = "interval * integer, integer * interval",
    example = "3 * INTERVAL '10' HOUR" => "+1 06:00:00.000",
)]
#[inline]
fn interval_times(a: i64, b: i64) -> i64 {
    a.wrapping_mul(b)
}

/// An interval scaled by a fraction, to the nearest millisecond or month.
#[function(
    "*(span INTERVAL SECOND, factor DOUBLE) -> INTERVAL SECOND",
    "*(span INTERVAL MONTH, factor DOUBLE) -> INTERVAL MONTH",
    syntax = "interval * number",
    example = "INTERVAL '1' HOUR * 1.5" => "+0 01:30:00.000",
)]
fn interval_times_fraction(span: i64, factor: f64) -> Result<i64> {
    nearest_interval(span as f64 * factor)
}

/// The same as `interval * number`.
#[function(
    "*(factor DOUBLE, span INTERVAL SECOND) -> INTERVAL SECOND",
    "*(factor DOUBLE, span INTERVAL MONTH) -> INTERVAL MONTH",
    syntax = "number * interval",
    example = "0.25 * INTERVAL '1' YEAR" => "+0-03",
)]
fn fraction_times_interval(factor: f64, span: i64) -> Result<i64> {
    interval_times_fraction(span, factor)
}

/// A part of an interval, to the nearest millisecond or month.
#[function(
    "/(span INTERVAL SECOND, divisor DOUBLE) -> INTERVAL SECOND",
    "/(span INTERVAL MONTH, divisor DOUBLE) -> INTERVAL MONTH",
    syntax = "interval / number",
    example = "INTERVAL '1' DAY / 16" => "+0 01:30:00.000",
)]
fn interval_divide(span: i64, divisor: f64) -> Result<i64> {
    if divisor == 0.0 {
        return Err(Error::new("division by zero").with_help("NULLIF(divisor, 0) makes the result NULL instead"));
    }
    nearest_interval(span as f64 / divisor)
}

fn nearest_interval(length: f64) -> Result<i64> {
    if length.abs() < i64::MAX as f64 {
        return Ok(length.round() as i64);
    }
    Err(Error::new(format!("an interval cannot have the length {}", JavaFloat(length)))
        .with_help("filter out the rows whose factor is huge, infinite or NaN"))
}
