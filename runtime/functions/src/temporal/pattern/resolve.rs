//! Combines the fields that were read into a timestamp.

use flinkc_core::Context;
use flinkc_core::types::calendar::{MILLIS_PER_DAY, days_in_month};
use flinkc_core::types::{Date, Timestamp};

use crate::temporal::field::{Field, weekday};
use crate::temporal::point::{NANOS_PER_MILLI, NANOS_PER_SECOND, add_months, day_in_month, midnight};

/// The last year that text may state. It keeps day numbers within a `DATE`.
const MAX_YEAR: i64 = 999_999;

#[derive(Clone, Default)]
pub struct Fields {
    values: [i64; Field::COUNT],
    /// One bit for each field that has a value.
    present: u32,
    /// Whether the year lacks its century.
    pub has_short_year: bool,
}

impl Fields {
    /// Returns the value that it replaces.
    pub fn set(&mut self, field: Field, value: i64) -> Option<i64> {
        let earlier = self.get(field);
        self.values[field as usize] = value;
        self.present |= 1 << field as u32;
        earlier
    }

    fn get(&self, field: Field) -> Option<i64> {
        (self.present >> field as u32 & 1 == 1).then(|| self.values[field as usize])
    }

    /// Refuses a field that is out of range or contradicts another. Like Java, it lets 30 February stand for the last
    /// day of that month, and 24:00:00 for the next midnight.
    pub fn strict(&self) -> Option<Timestamp> {
        use Field::*;
        let year = self.year(if self.has_short_year { 2000 } else { 0 })?;
        let mut fields = self.clone();
        if let (Some(month @ 1..=12), Some(day @ 29..=31)) = (self.get(Month), self.get(Day)) {
            fields.set(Day, day.min(days_in_month(year as i32, month as u32).into()));
        }
        let is_end_of_day = self.get(Hour) == Some(24) && self.millis_of_day() == MILLIS_PER_DAY;
        if is_end_of_day {
            fields.set(Hour, 0);
        }
        if self.get(HalfDay).is_none() && self.get(HourFrom1To12) == Some(12) {
            fields.set(HalfDay, 1);
        }
        let timestamp = fields.carried(year);
        let agrees = |field: &Field| fields.get(*field).is_none_or(|value| value == field.of(timestamp));
        let of_the_day = [Month, Day, DayOfYear, Quarter, Week];
        let of_the_clock = [HalfDay, Hour, HourFrom1To24, HourFrom0To11, HourFrom1To12, Minute, Second];
        // Without a year, the day of the week contradicts nothing.
        let has_year = self.get(YearOfEra).or(self.get(Year)).is_some();
        let is_valid = of_the_day.iter().chain(&of_the_clock).all(agrees)
            && (!has_year || self.get(Day).is_none() || agrees(&Weekday))
            && (self.get(YearOfEra) != Some(0) || self.has_short_year);
        is_valid.then(|| timestamp.plus_millis(if is_end_of_day { MILLIS_PER_DAY } else { 0 }))
    }

    /// A year of two digits lies from 80 years ago to 20 years ahead.
    pub fn lenient(&self, cx: &Context) -> Option<Timestamp> {
        if !self.has_short_year {
            return Some(self.carried(self.year(0)?));
        }
        let earliest = add_months((cx.environment().clock)(), -80 * 12);
        let year = self.year(Field::Year.of(earliest) / 100 * 100)?;
        Some(self.carried(if self.carried(year) < earliest { year + 100 } else { year }))
    }

    fn year(&self, century: i64) -> Option<i64> {
        let stated = self.get(Field::YearOfEra).or(self.get(Field::Year)).or(self.get(Field::WeekYear));
        let year = stated.map_or(1970, |year| century + year);
        (year <= MAX_YEAR).then(|| if self.get(Field::Era) == Some(0) { 1 - year } else { year })
    }

    /// The timestamp, with the excess of each field carried over into the next larger one.
    fn carried(&self, year: i64) -> Timestamp {
        let start_of = |month: i64| day_in_month(year * 12 + month - 1, 1);
        let (start, days) = match (self.get(Field::Day), self.get(Field::DayOfYear), self.get(Field::Week)) {
            (None, Some(day), _) => (start_of(1), day - 1),
            (None, None, Some(week)) => (start_of(1), self.days_to_week(start_of(1), week)),
            (day, ..) => {
                let month = self.get(Field::Month).or(self.get(Field::Quarter).map(|quarter| quarter * 3 - 2));
                (start_of(month.unwrap_or(1)), day.unwrap_or(1) - 1)
            }
        };
        let timestamp = midnight(start).plus_millis(days * MILLIS_PER_DAY + self.millis_of_day());
        let nanosecond = self.get(Field::Nanosecond).or(self.get(Field::NanosecondOfDay));
        nanosecond.map_or(timestamp, |nanos| timestamp.with_nanosecond((nanos % NANOS_PER_SECOND) as u32))
    }

    fn days_to_week(&self, new_year: Date, week: i64) -> i64 {
        let day = self.get(Field::Weekday).or(self.get(Field::IsoWeekday).map(|day| day % 7 + 1));
        (week - 1) * 7 + day.unwrap_or(1) - weekday(new_year)
    }

    fn millis_of_day(&self) -> i64 {
        let or_zero = |field| self.get(field).unwrap_or(0);
        let wrapped = |field, last| self.get(field).map(|hour| if hour == last { 0 } else { hour });
        let hour = self.get(Field::Hour).or(wrapped(Field::HourFrom1To24, 24)).unwrap_or_else(|| {
            wrapped(Field::HourFrom1To12, 12).unwrap_or(or_zero(Field::HourFrom0To11)) + 12 * or_zero(Field::HalfDay)
        });
        let whole = self.get(Field::MillisecondOfDay).or(self.get(Field::NanosecondOfDay).map(|n| n / NANOS_PER_MILLI));
        whole.unwrap_or(((hour * 60 + or_zero(Field::Minute)) * 60 + or_zero(Field::Second)) * 1000)
    }
}
