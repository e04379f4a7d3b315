//! The proleptic Gregorian calendar over day numbers, for any year that a `DATE` can hold.

/// Milliseconds in a day.
pub const MILLIS_PER_DAY: i64 = 86_400_000;

// The arithmetic counts years from 1 March, so that a leap day is the last day of its year.
const DAYS_PER_400_YEARS: i64 = 146_097;
const DAYS_FROM_YEAR_0_TO_1970: i64 = 719_468;

/// Whether February has 29 days.
pub const fn is_leap_year(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

/// The length of a month, where January is 1.
pub const fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 if is_leap_year(year) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// Days from 1970-01-01 to a date, which is not checked.
#[inline]
pub const fn days_from_civil(year: i32, month: u32, day: u32) -> i64 {
    let (year, month) = if month > 2 { (year as i64, month as i64 - 3) } else { (year as i64 - 1, month as i64 + 9) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 + day as i64 - 1 - DAYS_FROM_YEAR_0_TO_1970
}

/// The year, month and day that lie `days` after 1970-01-01.
#[inline]
pub const fn civil_from_days(days: i64) -> (i32, u32, u32) {
    let quarter_days = 4 * (days + DAYS_FROM_YEAR_0_TO_1970) + 3;
    let century = quarter_days.div_euclid(DAYS_PER_400_YEARS);
    let in_century = quarter_days.rem_euclid(DAYS_PER_400_YEARS) as u32 | 3;
    let year = (100 * century + (in_century / 1461) as i64) as i32;
    let in_year = 5 * (in_century % 1461 / 4) + 2;
    let (month, day) = (in_year / 153, in_year % 153 / 5 + 1);
    if month < 10 { (year, month + 3, day) } else { (year.wrapping_add(1), month - 9, day) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn day_numbers_follow_the_calendar_day_by_day() {
        let mut days = days_from_civil(-801, 1, 1);
        for year in -801..2500 {
            for month in 1..=12 {
                for day in 1..=days_in_month(year, month) {
                    assert_eq!(days_from_civil(year, month, day), days);
                    assert_eq!(civil_from_days(days), (year, month, day));
                    days += 1;
                }
            }
        }
        assert_eq!(days_from_civil(1970, 1, 1), 0);
    }
}
