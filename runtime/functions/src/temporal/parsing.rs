//! Functions that read a point in time from text.

use flinkc_core::error::quoted;
use flinkc_core::types::{Date, Timestamp, Zone};
use flinkc_core::{Context, DataType, Error, Kind, Result};
use flinkc_declare::function;

use super::pattern::{Lenient, Reading, Strict};
use super::point::result_precision;
use super::zones::NamedZone;
use crate::cast::{parse_date, parse_timestamp};
use crate::declaration::{Argument, Prepare, Site};

/// The date in text of the form `yyyy-MM-dd`, or NULL. Whatever follows a space is ignored.
#[function(
    "TO_DATE(text STRING) -> DATE",
    example = "TO_DATE('2024-05-17 15:04:05')" => "2024-05-17",
    example = "TO_DATE('2023-02-29')" => "NULL",
)]
fn to_date(text: &str) -> Option<Date> {
    parse_date(text)
}

/// The date at the start of `text` by a pattern of Java's `SimpleDateFormat`, or NULL. A number that is too large
/// carries over, so 32 January is 1 February. Text with an offset gives the date in UTC.
#[function(
    "TO_DATE(text STRING, pattern STRING) -> DATE",
    example = "TO_DATE('17 may 2024', 'dd MMM yyyy')" => "2024-05-17",
    example = "TO_DATE('2024-05-17', 'yyyyMMdd')" => "NULL",
)]
fn to_date_by_pattern(cx: &Context, text: &[u8], pattern: &Lenient) -> Option<Date> {
    pattern.0.parse(cx, text).map(|reading| reading.instant.unwrap_or(reading.local).date())
}

/// The timestamp in text of the form `yyyy-MM-dd HH:mm:ss`, or NULL. The text may add a fraction, or lack the time.
#[function(
    "TO_TIMESTAMP(text STRING) -> TIMESTAMP(3)",
    example = "TO_TIMESTAMP('2024-05-17 15:04:05.6789')" => "2024-05-17 15:04:05.678",
    example = "TO_TIMESTAMP('yesterday')" => "NULL",
)]
fn to_timestamp(cx: &Context, text: &str) -> Option<Timestamp> {
    // Unlike CAST, a pattern takes 30 February for the last day of that month.
    thread_local! {
        static FORGIVING: Strict =
            Strict::prepare("yyyy-M-d[ H:m:s[.SSSSSSSSS][.SSSSSS][.SSS][.SS][.S]]").expect("the pattern is valid");
    }
    let forgiven = || FORGIVING.with(|pattern| Some(pattern.0.parse(cx, text.as_bytes())?.local));
    Some(parse_timestamp(text).or_else(forgiven)?.truncate(3))
}

/// The timestamp in `text` by a pattern of Java's `DateTimeFormatter`, or else in the form `yyyy-MM-dd HH:mm:ss`, or
/// else NULL. An offset in the text is ignored.
#[function(
    "TO_TIMESTAMP(text STRING, pattern STRING) -> TIMESTAMP(3)",
    example = "TO_TIMESTAMP('05/17/24 3:04 PM', 'MM/dd/yy h:mm a')" => "2024-05-17 15:04:00.000",
)]
fn to_timestamp_by_pattern(cx: &Context, text: &str, pattern: &Strict) -> Option<Timestamp> {
    Some(read(cx, text, pattern)?.local.truncate(3))
}

/// The instant at which a clock in UTC shows `text`, which must have the form `yyyy-MM-dd HH:mm:ss`.
#[function(
    "TO_TIMESTAMP_LTZ(text STRING) -> TIMESTAMP_LTZ(3)",
    example = "TO_TIMESTAMP_LTZ('2024-05-17 15:04:05')" => "2024-05-17 15:04:05.000",
)]
fn to_instant(cx: &Context, text: &str) -> Result<Timestamp> {
    to_timestamp(cx, text).ok_or_else(|| {
        Error::new(format!("{} is not a timestamp of the form yyyy-MM-dd HH:mm:ss", quoted(text)))
            .with_help("give its pattern as a second argument; text that does not fit the pattern is then NULL")
    })
}

/// The instant at which a clock in `zone` shows `text`, read as `TO_TIMESTAMP` reads it, or NULL. An offset or zone in
/// the text counts instead of `zone`. A pattern that ends in more than three `S` gives the result that precision.
#[function(
    "TO_TIMESTAMP_LTZ(text STRING, pattern STRING, zone STRING = 'UTC') -> TIMESTAMP_LTZ",
    returns = precision_of_the_pattern,
    example = "TO_TIMESTAMP_LTZ('17.05.2024 15', 'dd.MM.yyyy HH', 'Asia/Tokyo')" => "2024-05-17 06:00:00.000",
    example = "TO_TIMESTAMP_LTZ('2024-05-17 15:00+02:00', 'yyyy-MM-dd HH:mmXXX')" => "2024-05-17 13:00:00.000",
)]
fn to_instant_by_pattern(
    cx: &Context,
    site: &Site,
    text: &str,
    pattern: &Strict,
    zone: &NamedZone,
) -> Option<Timestamp> {
    let Reading { local, instant } = read(cx, text, pattern)?;
    Some(instant.unwrap_or_else(|| zone.0.to_instant(local)).truncate(result_precision(site)))
}

fn precision_of_the_pattern(arguments: &[Argument<'_>]) -> Result<DataType> {
    let pattern = arguments[1].constant.map_or(&[][..], |pattern| pattern.bytes);
    let digits = pattern.iter().rev().take_while(|letter| **letter == b'S').count();
    Ok(Kind::TimestampLtz(digits.clamp(3, 9) as u8).nullable())
}

/// The seconds since 1970 of the time in `text`, by a pattern of Java's `SimpleDateFormat`. Text without an offset is
/// in the session's zone. Text that does not fit the pattern gives the lowest `BIGINT`.
#[function(
    "UNIX_TIMESTAMP(text STRING, pattern STRING = 'yyyy-MM-dd HH:mm:ss') -> BIGINT",
    example = "UNIX_TIMESTAMP('1970-01-02 00:01:01')" => "86461",
    example = "UNIX_TIMESTAMP('1970-01-01 08:00 +0800', 'yyyy-MM-dd HH:mm Z')" => "0",
    example = "UNIX_TIMESTAMP('yesterday')" => "-9223372036854775808",
)]
fn unix_timestamp(cx: &Context, zone: &Zone, text: &[u8], pattern: &Lenient) -> i64 {
    let Some(Reading { local, instant }) = pattern.0.parse(cx, text) else { return i64::MIN };
    instant.unwrap_or_else(|| zone.to_later_instant(local)).millis() / 1000
}

fn read(cx: &Context, text: &str, pattern: &Strict) -> Option<Reading> {
    let plain = || parse_timestamp(text.trim_ascii()).map(|local| Reading { local, instant: None });
    pattern.0.parse(cx, text.as_bytes()).or_else(plain)
}
