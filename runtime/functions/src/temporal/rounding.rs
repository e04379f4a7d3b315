//! Rounding a point in time to the start of a unit.

use flinkc_core::types::calendar::MILLIS_PER_DAY;
use flinkc_core::types::{Date, Timestamp, Zone};
use flinkc_declare::function;

use super::point::{self, Point, day_in_month, midnight, month_number};
use super::unit::Unit;
use crate::declaration::Site;

/// The start of the unit that holds `x`, from MILLENNIUM down to NANOSECOND. A week starts on Sunday, and a century
/// in a year such as 2001. A `TIMESTAMP_LTZ` is rounded in the session's zone.
#[function(
    "FLOOR(x TIMESTAMP, unit KEYWORD) -> TYPE OF x",
    "FLOOR(x TIMESTAMP_LTZ, unit KEYWORD) -> TYPE OF x",
    "FLOOR(x DATE, unit KEYWORD) -> DATE",
    "FLOOR(x TIME, unit KEYWORD) -> TYPE OF x",
    syntax = "FLOOR(x TO unit)",
    example = "FLOOR(TIMESTAMP '2024-05-17 10:20:30' TO HOUR)" => "2024-05-17 10:00:00",
    example = "FLOOR(DATE '2024-05-17' TO WEEK)" => "2024-05-12",
)]
fn floor(site: &Site, zone: &Zone, x: i128, unit: &Unit) -> i128 {
    point::result(site, round(Point::argument(site, 0, x), *unit, zone, |local| start_of(*unit, local)))
}

/// `x` if a unit starts there, and otherwise the start of the next unit.
#[function(
    "CEIL(x TIMESTAMP, unit KEYWORD) -> TYPE OF x",
    "CEIL(x TIMESTAMP_LTZ, unit KEYWORD) -> TYPE OF x",
    "CEIL(x DATE, unit KEYWORD) -> DATE",
    "CEIL(x TIME, unit KEYWORD) -> TYPE OF x",
    "CEILING(x TIMESTAMP, unit KEYWORD) -> TYPE OF x",
    "CEILING(x TIMESTAMP_LTZ, unit KEYWORD) -> TYPE OF x",
    "CEILING(x DATE, unit KEYWORD) -> DATE",
    "CEILING(x TIME, unit KEYWORD) -> TYPE OF x",
    syntax = "CEIL(x TO unit)",
    example = "CEIL(TIME '10:20:30' TO MINUTE)" => "10:21:00",
    example = "CEIL(TIMESTAMP '2024-05-01 10:00:00' TO MONTH)" => "2024-06-01 00:00:00",
    example = "CEIL(DATE '2024-04-01' TO QUARTER)" => "2024-04-01",
)]
fn ceil(site: &Site, zone: &Zone, x: i128, unit: &Unit) -> i128 {
    let next_start = |local| {
        let start = start_of(*unit, local);
        if start == local { start } else { unit.add(start, 1) }
    };
    point::result(site, round(Point::argument(site, 0, x), *unit, zone, next_start))
}

/// The same as `FLOOR(x TO unit)`, except that a week starts on Monday, as it does for this function in other databases.
#[function(
    "DATE_TRUNC(unit STRING, x TIMESTAMP) -> TYPE OF x",
    "DATE_TRUNC(unit STRING, x TIMESTAMP_LTZ) -> TYPE OF x",
    "DATE_TRUNC(unit STRING, x DATE) -> DATE",
    "DATE_TRUNC(unit STRING, x TIME) -> TYPE OF x",
    example = "DATE_TRUNC('minute', TIMESTAMP '2024-05-17 10:20:30')" => "2024-05-17 10:20:00",
    example = "DATE_TRUNC('week', DATE '2024-05-19')" => "2024-05-13",
)]
fn date_trunc(site: &Site, zone: &Zone, unit: &Unit, x: i128) -> i128 {
    let shift = if *unit == Unit::WEEK { MILLIS_PER_DAY } else { 0 };
    let start = |local: Timestamp| start_of(*unit, local.plus_millis(-shift)).plus_millis(shift);
    point::result(site, round(Point::argument(site, 1, x), *unit, zone, start))
}

/// The last day of the month that holds `x`.
#[function(
    "LAST_DAY(x DATE) -> DATE",
    "LAST_DAY(x TIMESTAMP) -> DATE",
    "LAST_DAY(x TIMESTAMP_LTZ) -> DATE",
    example = "LAST_DAY(DATE '2024-02-10')" => "2024-02-29",
)]
fn last_day(site: &Site, zone: &Zone, x: i128) -> Date {
    day_in_month(month_number(Point::argument(site, 0, x).local(zone).date()), 31)
}

/// Applies a rounding of local time to any point.
#[inline]
fn round(point: Point, unit: Unit, zone: &Zone, rounding: impl Fn(Timestamp) -> Timestamp) -> Timestamp {
    let local = point.local(zone);
    let rounded = rounding(local);
    if point.is_instant && unit.is_on_the_calendar() {
        zone.to_instant(rounded)
    } else {
        // Keeping the offset tells apart the two hours that look alike when the clocks go back.
        rounded.plus_millis(point.timestamp.millis().wrapping_sub(local.millis()))
    }
}

#[inline]
fn start_of(unit: Unit, local: Timestamp) -> Timestamp {
    const FIRST_SUNDAY: i64 = 3 * MILLIS_PER_DAY;
    const CENTURY: i64 = 1200;
    let round_down =
        |value: i64, origin: i64, length: i64| value.wrapping_sub(value.wrapping_sub(origin).rem_euclid(length));
    match unit {
        Unit::Months(length) => {
            let origin = if length >= CENTURY { 12 } else { 0 };
            midnight(day_in_month(round_down(month_number(local.date()), origin, length), 1))
        }
        Unit::Millis(length) => Timestamp::from_millis(round_down(local.millis(), FIRST_SUNDAY, length)),
        Unit::Nanos(length) => local.with_nanosecond(round_down(local.nanosecond().into(), 0, length) as u32),
    }
}
