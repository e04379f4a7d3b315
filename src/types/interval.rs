//! Lengths of time.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use flinkc_core::error::quoted;
use flinkc_core::types::calendar::MILLIS_PER_DAY;

use crate::{Error, Result, Time};

/// A SQL interval of years and months. It prints and parses as in SQL, where `+1-02` is 14 months.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct YearMonthInterval(i32);

impl YearMonthInterval {
    /// An interval of so many months.
    pub const fn from_months(months: i32) -> Self {
        Self(months)
    }

    /// Its length in months.
    pub const fn months(self) -> i32 {
        self.0
    }
}

/// A SQL interval of days to milliseconds. It prints and parses as in SQL, where `+1 02:00:00.000` is 26 hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DayTimeInterval(i64);

impl DayTimeInterval {
    /// An interval of so many milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// Its length in milliseconds.
    pub const fn millis(self) -> i64 {
        self.0
    }
}

/// Drops what is finer than a millisecond.
impl TryFrom<Duration> for DayTimeInterval {
    type Error = Error;

    fn try_from(duration: Duration) -> Result<Self> {
        let millis = duration.as_millis().try_into();
        millis.map(Self).map_err(|_| Error::new(format!("{duration:?} is too long for an interval")))
    }
}

impl TryFrom<DayTimeInterval> for Duration {
    type Error = Error;

    fn try_from(interval: DayTimeInterval) -> Result<Self> {
        let millis = interval.0.try_into();
        millis.map(Self::from_millis).map_err(|_| Error::new(format!("the interval {interval} is negative")))
    }
}

impl fmt::Display for YearMonthInterval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let months = self.0.unsigned_abs();
        write!(f, "{}{}-{:02}", if self.0 < 0 { '-' } else { '+' }, months / 12, months % 12)
    }
}

impl fmt::Display for DayTimeInterval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (days, rest) = ((self.0 / MILLIS_PER_DAY).abs(), Time::from_millis((self.0 % MILLIS_PER_DAY).abs()));
        write!(f, "{}{days} {rest:.3}", if self.0 < 0 { '-' } else { '+' })
    }
}

impl FromStr for YearMonthInterval {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let months = |text: &str| text.parse::<u8>().ok().filter(|&months| months < 12).map(Into::into);
        parse(text, '-', 12, months, "+1-06").map(Self)
    }
}

impl FromStr for DayTimeInterval {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let millis = |text: &str| text.parse::<Time>().ok().map(|time| time.millis().into());
        parse(text, ' ', MILLIS_PER_DAY, millis, "+1 02:30:00").map(Self)
    }
}

/// Reads an optional sign, a count of `unit`s, the separator, and a rest that is less than one unit.
fn parse<T: TryFrom<i128>>(
    text: &str,
    separator: char,
    unit: i64,
    parse_rest: impl Fn(&str) -> Option<i128>,
    example: &str,
) -> Result<T> {
    let length = text.strip_prefix(['+', '-']).unwrap_or(text).split_once(separator).and_then(|(count, rest)| {
        let length = i128::from(count.parse::<u64>().ok()?) * i128::from(unit) + parse_rest(rest)?;
        T::try_from(if text.starts_with('-') { -length } else { length }).ok()
    });
    length.ok_or_else(|| {
        Error::new(format!("{} is not an interval", quoted(text))).with_help(format!("write it like '{example}'"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_reads_back() {
        assert_eq!(YearMonthInterval(-14).to_string(), "-1-02");
        assert_eq!(DayTimeInterval(93_600_500).to_string(), "+1 02:00:00.500");
        for months in [0, -1, 14, i32::MIN, i32::MAX].map(YearMonthInterval) {
            assert_eq!(months.to_string().parse(), Ok(months));
        }
        for millis in [0, -1, i64::MIN, i64::MAX].map(DayTimeInterval) {
            assert_eq!(millis.to_string().parse(), Ok(millis));
        }
        assert!("1-12".parse::<YearMonthInterval>().is_err());
    }
}
