//! Dates and times from the text that they print. `CAST` and the formats are more lenient, and have their own parsers.

use std::str::FromStr;

use super::{Date, Time, Timestamp};
use crate::error::{Error, Result, quoted};

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        date(text).ok_or_else(|| malformed(text, "a date", "2025-01-31"))
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let in_millis = time(text).filter(|(_, nanosecond)| nanosecond % 1_000_000 == 0);
        let (time, nanosecond) = in_millis.ok_or_else(|| malformed(text, "a time of day", "13:05:00.250"))?;
        Ok(Self::from_millis(i64::from(time.millis()) + i64::from(nanosecond / 1_000_000)))
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once([' ', 'T']).and_then(|(day, clock)| date(day).zip(time(clock)));
        let (date, (time, nanosecond)) = parts.ok_or_else(|| malformed(text, "a timestamp", "2025-01-31 13:05:00"))?;
        Ok(date.at(time).with_nanosecond(nanosecond))
    }
}

fn date(text: &str) -> Option<Date> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    Date::from_ymd(year as i32, month, day)
}

/// The whole seconds, and the nanoseconds after them.
fn time(text: &str) -> Option<(Time, u32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let [hour, minute, second] = numbers(whole, ':', [2; 3])?;
    let nanosecond = digits(fraction)? * 10u32.pow(9u32.checked_sub(fraction.len() as u32)?);
    Some((Time::from_hms(hour, minute, second)?, nanosecond))
}

fn numbers(text: &str, separator: char, widths: [usize; 3]) -> Option<[u32; 3]> {
    let mut parts = text.splitn(3, separator);
    let [a, b, c] = widths.map(|width| parts.next().filter(|part| part.len() == width).and_then(digits));
    Some([a?, b?, c?])
}

fn digits(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn malformed(text: &str, what: &str, example: &str) -> Error {
    Error::new(format!("{} is not {what}", quoted(text))).with_help(format!("write it like '{example}'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_reads_back() {
        for text in ["1969-12-31 23:59:59.000000001", "2024-02-29 00:00:00", "0001-01-01 12:30:00.25"] {
            assert_eq!(text.parse::<Timestamp>().unwrap().to_string(), text);
        }
        assert_eq!("13:05:00.25".parse::<Time>().unwrap().millis(), 47_100_250);
    }

    #[test]
    fn nothing_is_guessed_or_dropped() {
        for text in ["2025-02-29", "25-01-02", "2025-01-02 ", "2025-+1-02", "2025-01-02-03", ""] {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
        for text in ["24:00:00", "12:00", "12:00:00.", "12:00:00.0001", "12:00:00Z", "12:00:00.4000000000"] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }
}
