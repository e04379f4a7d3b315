//! Dates, times of day and timestamps.

use std::fmt;

use super::calendar::{MILLIS_PER_DAY, civil_from_days, days_from_civil, days_in_month};

const NANOS_PER_MILLI: u32 = 1_000_000;

/// A SQL `DATE`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// The date, if the calendar has it.
    pub fn from_ymd(year: i32, month: u32, day: u32) -> Option<Self> {
        let exists = (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day);
        exists.then(|| i32::try_from(days_from_civil(year, month, day)).ok().map(Self))?
    }

    /// The date that lies `days` after 1970-01-01.
    pub const fn from_days(days: i32) -> Self {
        Self(days)
    }

    /// Days since 1970-01-01.
    pub const fn days(self) -> i32 {
        self.0
    }

    /// Year, month and day.
    #[inline]
    pub const fn ymd(self) -> (i32, u32, u32) {
        civil_from_days(self.0 as i64)
    }

    /// This date at a time of day.
    pub const fn at(self, time: Time) -> Timestamp {
        Timestamp::from_millis(self.0 as i64 * MILLIS_PER_DAY + time.0 as i64)
    }
}

/// A SQL `TIME`, to the millisecond.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i32);

impl Time {
    /// The time of day, if a clock shows it.
    pub fn from_hms(hour: u32, minute: u32, second: u32) -> Option<Self> {
        (hour < 24 && minute < 60 && second < 60).then(|| Self((((hour * 60 + minute) * 60 + second) * 1000) as i32))
    }

    /// The time that lies `millis` after a midnight, going round the clock.
    #[inline]
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.rem_euclid(MILLIS_PER_DAY) as i32)
    }

    /// Milliseconds since midnight.
    pub const fn millis(self) -> i32 {
        self.0
    }

    /// Hour, minute and second.
    #[inline]
    pub const fn hms(self) -> (u32, u32, u32) {
        let seconds = self.0 as u32 / 1000;
        (seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}

/// A SQL `TIMESTAMP`: a date and a time of day to the nanosecond, in no time zone.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    millis: i64,
    nanos_of_milli: u32,
}

impl Timestamp {
    /// The timestamp that lies `millis` after 1970-01-01 00:00:00.
    pub const fn from_millis(millis: i64) -> Self {
        Self { millis, nanos_of_milli: 0 }
    }

    /// Whole milliseconds since 1970-01-01 00:00:00.
    pub const fn millis(self) -> i64 {
        self.millis
    }

    /// The same second with this fraction, of which only the part below one second counts.
    #[must_use]
    #[inline]
    pub const fn with_nanosecond(self, nanosecond: u32) -> Self {
        let second = self.millis.wrapping_sub(self.millis.rem_euclid(1000));
        let millis = second.wrapping_add((nanosecond / NANOS_PER_MILLI % 1000) as i64);
        Self { millis, nanos_of_milli: nanosecond % NANOS_PER_MILLI }
    }

    /// The fraction of the second.
    #[inline]
    pub const fn nanosecond(self) -> u32 {
        self.millis.rem_euclid(1000) as u32 * NANOS_PER_MILLI + self.nanos_of_milli
    }

    /// The day.
    #[inline]
    pub const fn date(self) -> Date {
        Date(self.millis.div_euclid(MILLIS_PER_DAY) as i32)
    }

    /// The time of day, to the millisecond.
    #[inline]
    pub const fn time(self) -> Time {
        Time::from_millis(self.millis)
    }

    /// Moves by `millis`, and keeps the finer digits.
    #[doc(hidden)]
    #[must_use]
    pub const fn plus_millis(self, millis: i64) -> Self {
        Self { millis: self.millis.wrapping_add(millis), ..self }
    }

    /// Drops the digits of the fraction beyond `precision`.
    #[doc(hidden)]
    #[must_use]
    pub const fn truncate(self, precision: u8) -> Self {
        let unit = 10u32.pow(9u8.saturating_sub(precision) as u32);
        self.with_nanosecond(self.nanosecond() / unit * unit)
    }

    /// The stored form above precision 3: milliseconds in the high half, and their nanoseconds in the low half.
    /// It sorts as time does, and converts to milliseconds without a division.
    #[doc(hidden)]
    pub const fn to_wide(self) -> i128 {
        (self.millis as i128) << 64 | self.nanos_of_milli as i128
    }

    /// The reverse of [`Timestamp::to_wide`].
    #[doc(hidden)]
    pub const fn from_wide(wide: i128) -> Self {
        Self { millis: (wide >> 64) as i64, nanos_of_milli: wide as u32 }
    }
}

/// Writes the nine digits of a fraction without their trailing zeros, but at least `precision` of them.
fn write_fraction(f: &mut fmt::Formatter<'_>, mut nanosecond: u32, precision: usize) -> fmt::Result {
    let mut width = 9;
    while width > precision && nanosecond.is_multiple_of(10) {
        (nanosecond, width) = (nanosecond / 10, width - 1);
    }
    if width == 0 { Ok(()) } else { write!(f, ".{nanosecond:0width$}") }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = self.ymd();
        write!(f, "{}{:04}-{month:02}-{day:02}", if year < 0 { "-" } else { "" }, year.unsigned_abs())
    }
}

/// A precision, as in `{:.3}`, is the least number of digits in the fraction.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (hour, minute, second) = self.hms();
        write!(f, "{hour:02}:{minute:02}:{second:02}")?;
        write_fraction(f, self.0 as u32 % 1000 * NANOS_PER_MILLI, f.precision().unwrap_or(0))
    }
}

/// A precision, as in `{:.3}`, is the least number of digits in the fraction.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (hour, minute, second) = self.time().hms();
        write!(f, "{} {hour:02}:{minute:02}:{second:02}", self.date())?;
        write_fraction(f, self.nanosecond(), f.precision().unwrap_or(0))
    }
}

macro_rules! debug_as_display {
    ($($name:ty),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}
debug_as_display!(Date, Time, Timestamp);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timestamp_before_1970_keeps_its_fraction() {
        let timestamp = Timestamp::from_millis(-1000).with_nanosecond(120_000_500);
        assert_eq!(timestamp.to_string(), "1969-12-31 23:59:59.1200005");
        assert_eq!(format!("{:.3}", timestamp.truncate(3)), "1969-12-31 23:59:59.120");
        assert_eq!(Timestamp::from_wide(timestamp.to_wide()), timestamp);
    }
}
