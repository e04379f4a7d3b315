//! The text forms of booleans, dates and times that `CAST` accepts.

use std::ops::RangeInclusive;

use flinkc_core::types::calendar::MILLIS_PER_DAY;
use flinkc_core::types::{Date, Time, Timestamp};

pub(super) fn boolean(text: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_one_of(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        is_one_of(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

/// Reads `2024-03-09`, `2024-3` or `2024`, up to the year 9999. Whatever follows a space is ignored.
pub fn parse_date(text: &str) -> Option<Date> {
    let date = text.split_once(' ').filter(|(date, _)| !date.is_empty()).map_or(text, |(date, _)| date);
    let mut fields = date.trim_ascii().splitn(3, '-');
    let mut field = || fields.next().map_or(Some(1), number);
    let (year, month, day) = (field().filter(|year| *year <= 9999)?, field()?, field()?);
    Date::from_ymd(year as i32, month, day)
}

/// Reads `14:05:06.789`, `14:05:06`, `14:5` or `14`, rounding to the millisecond.
pub fn parse_time(text: &str) -> Option<Time> {
    let (clock, fraction) = text.trim_ascii().split_once('.').map_or((text, None), |(a, b)| (a, Some(b)));
    let mut fields = clock.splitn(3, ':');
    let mut field = || fields.next().map_or(fraction.is_none().then_some(0), |field| number(field.trim_ascii()));
    let time = Time::from_hms(field()?, field()?, field()?)?;
    let millis = (nanoseconds(fraction.unwrap_or(""))? + 500_000) / 1_000_000;
    Some(Time::from_millis((i64::from(time.millis()) + i64::from(millis)).min(MILLIS_PER_DAY - 1)))
}

/// Reads `2024-03-09`, perhaps followed by a space, `14:05:06` and a fraction of up to nine digits.
/// Every field but the year may drop its leading zero.
pub fn parse_timestamp(text: &str) -> Option<Timestamp> {
    let (date, time) = text.split_once(' ').unwrap_or((text, "0:0:0"));
    let (clock, fraction) = time.split_once('.').unwrap_or((time, ""));
    let ([year, month, day], [hour, minute, second]) =
        (three_fields(date, b'-', 4..=4)?, three_fields(clock, b':', 1..=2)?);
    let midnight = Date::from_ymd(year as i32, month, day).filter(|_| year > 0)?.at(Time::default());
    let nanosecond = nanoseconds(fraction).filter(|_| fraction.len() <= 9)?;
    if (hour, minute, second, nanosecond) == (24, 0, 0, 0) {
        return Some(midnight.plus_millis(MILLIS_PER_DAY));
    }
    Some(midnight.plus_millis(Time::from_hms(hour, minute, second)?.millis().into()).with_nanosecond(nanosecond))
}

/// Three numbers, of which the last two have one or two digits.
fn three_fields(text: &str, separator: u8, first_width: RangeInclusive<usize>) -> Option<[u32; 3]> {
    let mut fields = text.as_bytes().splitn(3, |&byte| byte == separator);
    let mut field = |width: RangeInclusive<usize>| number(fields.next().filter(|field| width.contains(&field.len()))?);
    Some([field(first_width)?, field(1..=2)?, field(1..=2)?])
}

/// One digit or more, without a sign.
fn number(digits: impl AsRef<[u8]>) -> Option<u32> {
    let push = |number: u32, &byte: &u8| number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?);
    digits.as_ref().iter().try_fold(0, push).filter(|_| !digits.as_ref().is_empty())
}

/// The digits after the point of a second. Those beyond the ninth are dropped.
fn nanoseconds(fraction: &str) -> Option<u32> {
    let nine_digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(9);
    let is_number = fraction.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| nine_digits.fold(0, |number, digit| number * 10 + u32::from(digit - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_that_the_month_lacks_is_refused() {
        assert_eq!((parse_date("2023-02-29"), parse_timestamp("2023-02-29 10:00:00")), (None, None));
        assert_eq!(parse_timestamp("2024-2-29 24:00:00").map(Timestamp::date), Date::from_ymd(2024, 3, 1));
    }

    #[test]
    fn a_time_never_rounds_into_the_next_day() {
        assert_eq!(parse_time("10:59:59.9995"), Time::from_hms(11, 0, 0));
        assert_eq!(parse_time("23:59:59.9995"), Some(Time::from_millis(-1)));
    }

    #[test]
    fn text_after_a_time_is_refused() {
        for text in ["14:05:06+01:00", "14:05:06.12x", "14:05:06 PM", "14:05.5", "14:", ""] {
            assert_eq!(parse_time(text), None, "{text}");
        }
    }
}
