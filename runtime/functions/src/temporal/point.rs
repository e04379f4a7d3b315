//! One view of `DATE`, `TIME`, `TIMESTAMP` and `TIMESTAMP_LTZ`, so that a function is written once for all four.

use flinkc_core::Kind;
use flinkc_core::types::calendar::{days_from_civil, days_in_month};
use flinkc_core::types::{Date, Time, Timestamp, Zone};

use crate::declaration::Site;

pub const NANOS_PER_MILLI: i64 = 1_000_000;
pub const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A point in time of any type.
#[derive(Clone, Copy)]
pub struct Point {
    /// A date is at its midnight, a time is on 1970-01-01, and an instant is in UTC.
    pub timestamp: Timestamp,
    pub is_instant: bool,
}

impl Point {
    /// The argument at `index`, from the integer that stores it.
    #[inline]
    pub fn argument(site: &Site, index: usize, stored: i128) -> Self {
        let kind = &site.arguments()[index].kind;
        let timestamp = match kind {
            Kind::Date => midnight(Date::from_days(stored as i32)),
            Kind::Time(_) => Timestamp::from_millis(stored as i64),
            _ => Timestamp::from_wide(stored),
        };
        Self { timestamp, is_instant: matches!(kind, Kind::TimestampLtz(_)) }
    }

    /// What a calendar and a clock in `zone` show.
    #[inline]
    pub fn local(self, zone: &Zone) -> Timestamp {
        if self.is_instant { zone.to_local(self.timestamp) } else { self.timestamp }
    }

    /// The instant, where a point without a zone is read in `zone`.
    pub fn instant(self, zone: &Zone) -> Timestamp {
        if self.is_instant { self.timestamp } else { zone.to_instant(self.timestamp) }
    }
}

/// The integer that stores `timestamp` as the call's result.
#[inline]
pub fn result(site: &Site, timestamp: Timestamp) -> i128 {
    match site.result().kind {
        Kind::Date => timestamp.date().days().into(),
        Kind::Time(_) => timestamp.time().millis().into(),
        _ => timestamp.to_wide(),
    }
}

/// The digits in the fraction of the call's result, which is an instant.
pub fn result_precision(site: &Site) -> u8 {
    if let Kind::TimestampLtz(precision) = site.result().kind { precision } else { 3 }
}

#[inline]
pub fn midnight(date: Date) -> Timestamp {
    date.at(Time::default())
}

/// Months since January of the year 0.
pub fn month_number(date: Date) -> i64 {
    let (year, month, _) = date.ymd();
    i64::from(year) * 12 + i64::from(month) - 1
}

/// That day of the month with this [`month_number`], or its last day if the month is too short.
pub fn day_in_month(month_number: i64, day: u32) -> Date {
    let (year, month) = (month_number.div_euclid(12) as i32, month_number.rem_euclid(12) as u32 + 1);
    let days = days_from_civil(year, month, day.min(days_in_month(year, month)));
    Date::from_days(days as i32)
}

/// The same day and time in another month, or that month's last day.
pub fn add_months(timestamp: Timestamp, months: i64) -> Timestamp {
    let date = timestamp.date();
    let moved = day_in_month(month_number(date).wrapping_add(months), date.ymd().2);
    timestamp.plus_millis(midnight(moved).millis() - midnight(date).millis())
}

/// Nanoseconds since 1970.
pub fn to_nanos(timestamp: Timestamp) -> i128 {
    let seconds = timestamp.millis().div_euclid(1000);
    i128::from(seconds) * i128::from(NANOS_PER_SECOND) + i128::from(timestamp.nanosecond())
}

/// The reverse of [`to_nanos`].
pub fn from_nanos(nanos: i128) -> Timestamp {
    let millis = nanos.div_euclid(NANOS_PER_MILLI.into()) as i64;
    Timestamp::from_millis(millis).with_nanosecond(nanos.rem_euclid(NANOS_PER_SECOND.into()) as u32)
}
