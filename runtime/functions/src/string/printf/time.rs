//! The conversions of dates and times.

use std::fmt::Write;

use flinkc_core::types::{Time, Timestamp, Zone};
use flinkc_core::{Kind, Value};

/// The letters that may follow `%t`.
pub const FIELDS: &str = "HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc";

/// `%t`, of a `BIGINT` of milliseconds since 1970 or of a date or timestamp.
pub fn write(out: &mut String, field: char, value: Value<'_>, zone: &Zone) -> Option<()> {
    let instant = match value.ty.kind {
        Kind::BigInt => Timestamp::from_millis(value.integer() as i64),
        Kind::TimestampLtz(_) => value.timestamp(),
        Kind::Timestamp(_) => zone.to_instant(value.timestamp()),
        Kind::Date => zone.to_instant(value.date().at(Time::from_millis(0))),
        _ => return None,
    };
    // All but these are fields of `strftime`, mostly under the same letter.
    let directive = match field {
        'Q' => return write!(out, "{}", instant.millis()).ok(),
        'L' => return write!(out, "{:03}", instant.nanosecond() / 1_000_000).ok(),
        'N' => return write!(out, "{:09}", instant.nanosecond()).ok(),
        'k' => "%-H",
        'l' => "%-I",
        'e' => "%-d",
        'p' => "%P",
        'r' => "%I:%M:%S %p",
        'D' => "%m/%d/%y",
        'c' => "%a %b %d %T %Z %Y",
        _ => &format!("%{field}"),
    };
    let second = jiff::Timestamp::from_second(instant.millis().div_euclid(1000)).ok()?;
    write!(out, "{}", second.to_zoned_datetime(zone.rules().clone()).strftime(directive)).ok()
}
