//! The numbers that describe a point in time, for `EXTRACT` and for date patterns.

use flinkc_core::types::calendar::{MILLIS_PER_DAY, civil_from_days, days_from_civil};
use flinkc_core::types::{Date, Timestamp};

use super::point::NANOS_PER_MILLI;

/// A number on a calendar or a clock. ISO weeks start on Monday, and week 1 holds 4 January. The other weeks are
/// those of the United States: they start on Sunday, and week 1 holds the first day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// 0 before the year 1, and 1 from then on.
    Era,
    Millennium,
    Century,
    Decade,
    Year,
    /// Counts backwards before the year 1.
    YearOfEra,
    /// The year that the week belongs to.
    WeekYear,
    IsoWeekYear,
    Quarter,
    Month,
    Week,
    IsoWeek,
    WeekOfMonth,
    Day,
    DayOfYear,
    /// Sunday is 1.
    Weekday,
    /// Monday is 1.
    IsoWeekday,
    /// 2 on the second Tuesday of a month.
    WeekdayInMonth,
    /// 0 before noon, and 1 from then on.
    HalfDay,
    Hour,
    HourFrom1To24,
    HourFrom0To11,
    HourFrom1To12,
    Minute,
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
    MillisecondOfDay,
    NanosecondOfDay,
    /// Seconds since 1970.
    Epoch,
}

impl Field {
    pub const COUNT: usize = Self::Epoch as usize + 1;

    /// The field's value at a local time.
    #[inline(always)]
    pub fn of(self, local: Timestamp) -> i64 {
        let days = || i64::from(local.date().days());
        let year = || i64::from(local.date().ymd().0);
        let month = || i64::from(local.date().ymd().1);
        let day = || i64::from(local.date().ymd().2);
        let hour = || i64::from(local.time().hms().0);
        // A week belongs to the year of its Saturday, and an ISO week to the year of its Thursday.
        let saturday = || days() + 7 - weekday(local.date());
        let thursday = || days() + 3 - (weekday(local.date()) + 5) % 7;
        match self {
            Self::Era => (year() > 0).into(),
            Self::Millennium => ordinal(year(), 1000),
            Self::Century => ordinal(year(), 100),
            Self::Decade => year() / 10,
            Self::Year => year(),
            Self::YearOfEra => year().max(1 - year()),
            Self::WeekYear => civil_from_days(saturday()).0.into(),
            Self::IsoWeekYear => civil_from_days(thursday()).0.into(),
            Self::Quarter => ordinal(month(), 3),
            Self::Month => month(),
            Self::Week => ordinal(day_of_year(saturday()), 7),
            Self::IsoWeek => ordinal(day_of_year(thursday()), 7),
            Self::WeekOfMonth => ordinal(day() + saturday() - days(), 7),
            Self::Day => day(),
            Self::DayOfYear => day_of_year(days()),
            Self::Weekday => weekday(local.date()),
            Self::IsoWeekday => (weekday(local.date()) + 5) % 7 + 1,
            Self::WeekdayInMonth => ordinal(day(), 7),
            Self::HalfDay => hour() / 12,
            Self::Hour => hour(),
            Self::HourFrom1To24 => (hour() + 23) % 24 + 1,
            Self::HourFrom0To11 => hour() % 12,
            Self::HourFrom1To12 => (hour() + 11) % 12 + 1,
            Self::Minute => local.time().hms().1.into(),
            Self::Second => local.time().hms().2.into(),
            Self::Millisecond => local.millis().rem_euclid(1000),
            Self::Microsecond => (local.nanosecond() / 1000).into(),
            Self::Nanosecond => local.nanosecond().into(),
            Self::MillisecondOfDay => local.time().millis().into(),
            Self::NanosecondOfDay => {
                i64::from(local.time().millis()) * NANOS_PER_MILLI + i64::from(local.nanosecond()) % NANOS_PER_MILLI
            }
            Self::Epoch => local.millis() / 1000,
        }
    }

    /// The field's value in a day-time interval, with the interval's sign, if it has this field.
    pub fn of_millis(self, millis: i64) -> Option<i64> {
        match self {
            Self::Day => Some(millis / MILLIS_PER_DAY),
            Self::Epoch => Some(millis / 1000),
            _ if self.is_on_the_clock() => {
                Some(self.of(Timestamp::from_millis(millis.wrapping_abs())) * millis.signum())
            }
            _ => None,
        }
    }

    /// The field's value in a year-month interval, if it has this field.
    pub fn of_months(self, months: i64) -> Option<i64> {
        match self {
            Self::Millennium => Some(months / 12_000),
            Self::Century => Some(months / 1200),
            Self::Decade => Some(months / 120),
            Self::Year => Some(months / 12),
            Self::Quarter => Some((months % 12 - 1) / 3 + 1),
            Self::Month => Some(months % 12),
            _ => None,
        }
    }

    /// Whether the time of day alone decides it.
    pub fn is_on_the_clock(self) -> bool {
        (Self::HalfDay as usize..=Self::NanosecondOfDay as usize).contains(&(self as usize))
    }
}

/// The day of the week, where Sunday is 1.
#[inline]
pub fn weekday(date: Date) -> i64 {
    (i64::from(date.days()) + 4).rem_euclid(7) + 1
}

fn day_of_year(days: i64) -> i64 {
    days - days_from_civil(civil_from_days(days).0, 1, 1) + 1
}

/// Which group of `size` holds `number`, where the first group starts at 1.
fn ordinal(number: i64, size: i64) -> i64 {
    if number > 0 { (number + size - 1) / size } else { (number - size + 1) / size }
}
