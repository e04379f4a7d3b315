//! The words that name a field or a unit of time.

use flinkc_core::error::{nearest, quoted};
use flinkc_core::types::Timestamp;
use flinkc_core::types::calendar::MILLIS_PER_DAY;
use flinkc_core::{Error, Result};

use super::field::Field;
use super::point::{add_months, from_nanos, month_number, to_nanos};
use crate::declaration::{Argument, Prepare};

/// A length of time, which for months is not fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Months(i64),
    Millis(i64),
    /// Less than a millisecond.
    Nanos(i64),
}

impl Unit {
    pub const WEEK: Self = Self::Millis(7 * MILLIS_PER_DAY);

    /// Whether it is a whole number of days.
    pub fn is_on_the_calendar(self) -> bool {
        matches!(self, Self::Months(_) | Self::Millis(MILLIS_PER_DAY..))
    }

    /// The time `count` units after `start`.
    pub fn add(self, start: Timestamp, count: i64) -> Timestamp {
        match self {
            Self::Months(length) => add_months(start, count.wrapping_mul(length)),
            Self::Millis(length) => start.plus_millis(count.wrapping_mul(length)),
            Self::Nanos(length) => from_nanos(to_nanos(start) + i128::from(count) * i128::from(length)),
        }
    }

    /// The whole units from `start` to `end`, which are negative if `end` comes first.
    pub fn between(self, start: Timestamp, end: Timestamp) -> i128 {
        match self {
            Self::Months(_) if end < start => -self.between(end, start),
            Self::Months(length) => {
                let months = month_number(end.date()) - month_number(start.date());
                ((months - i64::from(add_months(start, months) > end)) / length).into()
            }
            Self::Millis(length) => (end.millis().saturating_sub(start.millis()) / length).into(),
            Self::Nanos(length) => (to_nanos(end) - to_nanos(start)) / i128::from(length),
        }
    }
}

const UNITS: &[(&str, Unit)] = &[
    ("MILLENNIUM", Unit::Months(12_000)),
    ("CENTURY", Unit::Months(1200)),
    ("DECADE", Unit::Months(120)),
    ("YEAR", Unit::Months(12)),
    ("QUARTER", Unit::Months(3)),
    ("MONTH", Unit::Months(1)),
    ("WEEK", Unit::WEEK),
    ("DAY", Unit::Millis(MILLIS_PER_DAY)),
    ("HOUR", Unit::Millis(3_600_000)),
    ("MINUTE", Unit::Millis(60_000)),
    ("SECOND", Unit::Millis(1000)),
    ("MILLISECOND", Unit::Millis(1)),
    ("MICROSECOND", Unit::Nanos(1000)),
    ("NANOSECOND", Unit::Nanos(1)),
];

const FIELDS: &[(&str, Field)] = &[
    ("MILLENNIUM", Field::Millennium),
    ("CENTURY", Field::Century),
    ("DECADE", Field::Decade),
    ("YEAR", Field::Year),
    ("ISOYEAR", Field::IsoWeekYear),
    ("QUARTER", Field::Quarter),
    ("MONTH", Field::Month),
    ("WEEK", Field::IsoWeek),
    ("DAY", Field::Day),
    ("DOY", Field::DayOfYear),
    ("DAYOFYEAR", Field::DayOfYear),
    ("DOW", Field::Weekday),
    ("DAYOFWEEK", Field::Weekday),
    ("ISODOW", Field::IsoWeekday),
    ("HOUR", Field::Hour),
    ("MINUTE", Field::Minute),
    ("SECOND", Field::Second),
    ("MILLISECOND", Field::Millisecond),
    ("MICROSECOND", Field::Microsecond),
    ("NANOSECOND", Field::Nanosecond),
    ("EPOCH", Field::Epoch),
];

impl Prepare for Unit {
    fn prepare(word: &str) -> Result<Self> {
        look_up(word, UNITS)
    }
}

impl Prepare for Field {
    fn prepare(word: &str) -> Result<Self> {
        look_up(word, FIELDS)
    }
}

/// Takes any letter case, a plural, and ODBC's names such as `SQL_TSI_DAY`.
fn look_up<T: Copy>(word: &str, table: &[(&str, T)]) -> Result<T> {
    let upper = word.to_ascii_uppercase();
    let name = upper.strip_prefix("SQL_TSI_").unwrap_or(&upper);
    let name = if name == "FRAC_SECOND" { "NANOSECOND" } else { name.strip_suffix('S').unwrap_or(name) };
    table.iter().find(|(known, _)| *known == name).map(|(_, meaning)| *meaning).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|(known, _)| *known).collect();
        let help = match nearest(name, &names) {
            Some(name) => format!("did you mean {name}?"),
            None => format!("use one of {}", names.join(", ")),
        };
        Error::new(format!("{} is not a unit of time that this function takes", quoted(word))).with_help(help)
    })
}

/// The word that a result rule was given as a `KEYWORD`.
pub fn keyword(argument: &Argument<'_>) -> String {
    argument.constant.map(|word| word.text().into_owned()).unwrap_or_default()
}
