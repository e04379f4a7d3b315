//! Integers, dates and times in their standard notation. A function that returns no rest reads all of the text,
//! or gives `None`.

use flinkc_core::types::calendar::{MILLIS_PER_DAY, days_from_civil};
use flinkc_core::types::{Date, Time, Timestamp};

/// Eight times the digit `0`.
pub const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// Whether every byte is at most 9.
#[inline(always)]
pub fn are_digits(word: u64) -> bool {
    (word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080 == 0
}

/// Puts in each byte the two-digit number that starts there.
#[inline(always)]
fn pairs(digits: u64) -> u64 {
    digits.wrapping_mul(10).wrapping_add(digits >> 8)
}

/// The number that eight digits spell, where the lowest byte is the first.
#[inline(always)]
pub fn eight_digits(digits: u64) -> u64 {
    let fours = (pairs(digits) & 0x00ff_00ff_00ff_00ff).wrapping_mul(1 + (100 << 16)) >> 16;
    (fours & 0x0000_ffff_0000_ffff).wrapping_mul(1 + (10_000 << 32)) >> 32
}

/// Digits with an optional sign.
#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    flinkc_core::value::as_text(text)?.parse().ok()
}

/// The pairs of digits in eight bytes, if they have the shape of `pattern`, where `0` is any digit.
#[inline(always)]
fn shaped(text: &[u8; 8], pattern: &[u8; 8]) -> Option<[u32; 8]> {
    let marks = u64::from_le_bytes(pattern.map(|byte| if byte == b'0' { 0 } else { 0xff }));
    let digits = u64::from_le_bytes(*text) ^ u64::from_le_bytes(*pattern);
    (are_digits(digits) & (digits & marks == 0)).then(|| pairs(digits).to_le_bytes().map(u32::from))
}

/// Exactly `2024-02-29`. Dates come in any order, so only the last days of February take a branch.
#[inline(always)]
pub fn padded_date(text: &[u8; 10]) -> Option<Date> {
    /// The length of each month, and the days from 1 March to its start.
    const MONTHS: [(u32, u32); 12] = [
        (31, 306),
        (28, 337),
        (31, 0),
        (30, 31),
        (31, 61),
        (30, 92),
        (31, 122),
        (31, 153),
        (30, 184),
        (31, 214),
        (30, 245),
        (31, 275),
    ];
    const START: i64 = days_from_civil(-400, 3, 1);
    let [century, _, year, _, _, month, ..] = shaped(text.first_chunk()?, b"0000-00-")?;
    let [.., day, _] = shaped(text.last_chunk()?, b"00-00-00")?;
    let (year, &(length, since_march)) = (century * 100 + year, MONTHS.get(month.wrapping_sub(1) as usize)?);
    if day.wrapping_sub(1) >= length {
        std::hint::cold_path();
        return Date::from_ymd(year as i32, month, day);
    }
    let years = year + 400 - u32::from(month <= 2);
    let days = years * 365 + years / 4 - years / 100 + years / 400 + since_march + day - 1;
    Some(Date::from_days(START as i32 + days as i32))
}

/// Exactly `13:14:15`.
#[inline(always)]
pub fn padded_time(text: &[u8; 8]) -> Option<Time> {
    let [hour, _, _, minute, _, _, second, _] = shaped(text, b"00:00:00")?;
    Time::from_hms(hour, minute, second)
}

/// From `fewest` to `most` digits at the start of `text`, and the rest.
pub fn leading_number(text: &[u8], fewest: usize, most: usize) -> Option<(u32, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let value = || digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
    (fewest..=most).contains(&digits.len()).then(|| (value(), rest))
}

/// `2024-02-29` or `2024-2-29` at the start of `text`, and the rest.
pub fn leading_date(text: &[u8]) -> Option<(Date, &[u8])> {
    if let Some((date, rest)) = text.split_first_chunk()
        && let Some(date) = padded_date(date)
    {
        return Some((date, rest));
    }
    let (sign, text) = match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let (year, rest) = leading_number(text, 4, 6)?;
    let (month, rest) = leading_number(rest.strip_prefix(b"-")?, 1, 2)?;
    let (day, rest) = leading_number(rest.strip_prefix(b"-")?, 1, 2)?;
    Some((Date::from_ymd(sign * year as i32, month, day)?, rest))
}

/// `13:14`, `13:14:15` or `13:14:15.123456789` at the start of `text`: the whole seconds, the nanoseconds, the rest.
pub fn leading_time(text: &[u8]) -> Option<(Time, u32, &[u8])> {
    let (hour, rest) = leading_number(text, 1, 2)?;
    let (minute, rest) = leading_number(rest.strip_prefix(b":")?, 2, 2)?;
    let Some(rest) = rest.strip_prefix(b":") else { return Some((Time::from_hms(hour, minute, 0)?, 0, rest)) };
    let (second, rest) = leading_number(rest, 2, 2)?;
    let time = Time::from_hms(hour, minute, second)?;
    let Some(fraction) = rest.strip_prefix(b".") else { return Some((time, 0, rest)) };
    let (digits, rest) = leading_number(fraction, 0, 9)?;
    Some((time, digits * 10u32.pow((9 + rest.len() - fraction.len()) as u32), rest))
}

/// What follows the date in a timestamp: nothing, or `T` or a space and a time. Returns the rest too.
pub fn time_on(date: Date, text: &[u8]) -> Option<(Timestamp, &[u8])> {
    let (time, nanosecond, rest) = match text {
        [] => (Time::default(), 0, text),
        [b' ' | b'T' | b't', time @ ..] if let Some(rest) = time.strip_prefix(b"24:00:00") => {
            return Some((date.at(Time::default()).plus_millis(MILLIS_PER_DAY), rest));
        }
        [b' ' | b'T' | b't', time @ ..] => leading_time(time)?,
        _ => return None,
    };
    Some((date.at(time).with_nanosecond(nanosecond), rest))
}

/// The seconds east of UTC of `Z`, `UTC`, `+02`, `+0200` or `+02:00`.
pub fn offset(text: &[u8]) -> Option<i32> {
    let (sign, digits) = match text.trim_ascii_start() {
        b"Z" | b"z" | b"UTC" => return Some(0),
        [b'+', digits @ ..] => (1, digits),
        [b'-', digits @ ..] => (-1, digits),
        _ => return None,
    };
    let (hours, minutes) = match digits.split_at_checked(2)? {
        (hours, []) => (hours, &b"00"[..]),
        (hours, [b':', minutes @ ..] | minutes) => (hours, minutes),
    };
    let ((hours, []), (minutes, [])) = (leading_number(hours, 2, 2)?, leading_number(minutes, 2, 2)?) else {
        return None;
    };
    (hours <= 18 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60) as i32)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_padded_date_is_checked_against_the_calendar(year in 0..10_000, month in 0..14u32, day in 0..33u32) {
            let text = format!("{year:04}-{month:02}-{day:02}");
            prop_assert_eq!(padded_date(text.as_bytes().try_into().unwrap()), Date::from_ymd(year, month, day));
        }
    }
}
