//! Functions that write a point in time as text.

use flinkc_core::Context;
use flinkc_core::types::{Timestamp, Zone};
use flinkc_declare::function;

use super::pattern::{Lenient, Strict};
use super::point::Point;
use super::zones::NamedZone;
use crate::declaration::{Prepare, Site};

thread_local! {
    static DATE_AND_TIME: Lenient = Lenient::prepare("yyyy-MM-dd HH:mm:ss").expect("the pattern is valid");
}

fn read_date_and_time(cx: &Context, text: &[u8]) -> Option<Timestamp> {
    DATE_AND_TIME.with(|pattern| Some(pattern.0.parse(cx, text)?.local))
}

/// `x` as text, by a pattern of Java's `DateTimeFormatter`: `yyyy` year, `MM` month, `MMM` its name, `dd` day, `EEE` day
/// of the week, `HH` hour, `hh` and `a` on a 12-hour clock, `mm` minute, `ss` second, `SSS` fraction, `XXX` offset, and
/// `'text'`. A `TIMESTAMP_LTZ` is shown in the session's zone.
#[function(
    "DATE_FORMAT(x TIMESTAMP, pattern STRING) -> STRING",
    "DATE_FORMAT(x TIMESTAMP_LTZ, pattern STRING) -> STRING",
    "DATE_FORMAT(x DATE, pattern STRING) -> STRING",
    "DATE_FORMAT(x TIME, pattern STRING) -> STRING",
    example = "DATE_FORMAT(TIMESTAMP '2024-05-17 15:04:05', 'yyyy-MM-dd HH:mm')" => "2024-05-17 15:04",
    example = "DATE_FORMAT(TIMESTAMP '2024-05-17 15:04:05', 'EEE d MMM, h:mm a')" => "Fri 17 May, 3:04 PM",
)]
#[inline]
fn date_format<'a>(cx: &'a Context, site: &Site, zone: &Zone, x: i128, pattern: &Strict) -> &'a [u8] {
    pattern.0.format(cx, Point::argument(site, 0, x), zone)
}

/// Text of the form `yyyy-MM-dd HH:mm:ss`, rewritten by a pattern of Java's `SimpleDateFormat`. Other text gives NULL.
#[function(
    "DATE_FORMAT(text STRING, pattern STRING) -> STRING",
    example = "DATE_FORMAT('2024-05-17 15:04:05', 'dd.MM.yy')" => "17.05.24",
)]
fn reformat<'a>(cx: &'a Context, text: &[u8], pattern: &Lenient) -> Option<&'a [u8]> {
    let timestamp = read_date_and_time(cx, text)?;
    Some(pattern.0.format(cx, Point { timestamp, is_instant: false }, &Zone::UTC))
}

/// The time `seconds` after 1970 in the session's zone, as text by a pattern of Java's `SimpleDateFormat`.
#[function(
    "FROM_UNIXTIME(seconds BIGINT, pattern STRING = 'yyyy-MM-dd HH:mm:ss') -> STRING",
    example = "FROM_UNIXTIME(86461)" => "1970-01-02 00:01:01",
    example = "FROM_UNIXTIME(1715958245, 'yyyyMMdd')" => "20240517",
)]
fn from_unix_time<'a>(cx: &'a Context, zone: &Zone, seconds: i64, pattern: &Lenient) -> &'a [u8] {
    let timestamp = Timestamp::from_millis(seconds.wrapping_mul(1000));
    pattern.0.format(cx, Point { timestamp, is_instant: true }, zone)
}

/// What a clock in the zone `to` shows when one in `from` shows `text`, both as `yyyy-MM-dd HH:mm:ss`. Other text gives
/// NULL. A zone is a region such as `Asia/Tokyo`, an offset such as `GMT+09:00`, or one of Java's names such as `JST`.
#[function(
    "CONVERT_TZ(text STRING, from STRING, to STRING) -> STRING",
    example = "CONVERT_TZ('2024-05-17 15:00:00', 'Europe/Berlin', 'Asia/Tokyo')" => "2024-05-17 22:00:00",
)]
fn convert_tz<'a>(cx: &'a Context, text: &[u8], from: &NamedZone, to: &NamedZone) -> Option<&'a [u8]> {
    let timestamp = from.0.to_later_instant(read_date_and_time(cx, text)?);
    Some(DATE_AND_TIME.with(|pattern| pattern.0.format(cx, Point { timestamp, is_instant: true }, &to.0)))
}
