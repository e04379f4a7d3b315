//! Values as Flink's text formats write them.

pub(crate) mod short;

use std::fmt;
use std::io::Write;

use base64::Engine;
use flinkc_core::room;
use flinkc_core::types::{Decimal, Timestamp};

use self::short::PlainDecimal;

/// Appends whatever `value` prints.
#[inline]
pub fn display(out: &mut Vec<u8>, value: impl fmt::Display) {
    // Writing to a vector cannot fail.
    _ = write!(out, "{value}");
}

/// Appends an integer.
#[inline]
pub fn integer(out: &mut Vec<u8>, value: i64) {
    room::fill(out, short::ROOM, |room| short::integer(room, value));
}

/// Appends a decimal without its trailing zeros, as Java's `BigDecimal` prints it: 12.50 is `12.5`, 100 is `1E+2`.
pub fn shortest_decimal(out: &mut Vec<u8>, value: Decimal) {
    if let Some(plain) = PlainDecimal::new(value) {
        return room::fill(out, short::ROOM, |room| plain.write(room));
    }
    let magnitude = value.unscaled().unsigned_abs();
    shortest_big_decimal(out, value.unscaled() < 0, itoa::Buffer::new().format(magnitude), value.scale().into());
}

/// Like [`big_decimal`], without trailing zeros.
pub fn shortest_big_decimal(out: &mut Vec<u8>, negative: bool, digits: &str, scale: i64) {
    match digits.trim_end_matches('0') {
        "" => out.push(b'0'),
        kept => big_decimal(out, negative, kept, scale - (digits.len() - kept.len()) as i64),
    }
}

/// Appends `digits / 10^scale` as Java's `BigDecimal` prints it.
pub fn big_decimal(out: &mut Vec<u8>, negative: bool, digits: &str, scale: i64) {
    let (negative, digits) = match digits.trim_start_matches('0') {
        "" => (false, "0"),
        digits => (negative, digits),
    };
    let exponent = digits.len() as i64 - 1 - scale;
    let sign = if negative { "-" } else { "" };
    if scale < 0 || exponent < -6 {
        let (first, rest) = digits.split_at(1);
        display(out, format_args!("{sign}{first}{}{rest}E{exponent:+}", if rest.is_empty() { "" } else { "." }));
    } else if exponent < 0 {
        display(out, format_args!("{sign}0.{}{digits}", &"00000"[..(-1 - exponent) as usize]));
    } else {
        let (whole, fraction) = digits.split_at(exponent as usize + 1);
        out.extend(negative.then_some(b'-'));
        out.extend_from_slice(whole.as_bytes());
        out.extend((!fraction.is_empty()).then_some(b'.'));
        out.extend_from_slice(fraction.as_bytes());
    }
}

/// Appends a timestamp with `separator` after its date, and no trailing zeros in its fraction.
pub fn timestamp(out: &mut Vec<u8>, value: Timestamp, separator: u8) {
    room::fill(out, short::ROOM, |room| short::timestamp(room, value, separator));
}

/// A timestamp's time as Java's `toString` has it: the fraction is in groups of three digits, and only an instant shows
/// seconds that are zero.
pub fn java_time(timestamp: Timestamp, is_instant: bool) -> impl fmt::Display {
    let ((hour, minute, second), nanos) = (timestamp.time().hms(), timestamp.nanosecond());
    fmt::from_fn(move |f| {
        write!(f, "{hour:02}:{minute:02}")?;
        if is_instant || second > 0 || nanos > 0 {
            write!(f, ":{second:02}")?;
        }
        match nanos {
            0 => Ok(()),
            _ if nanos.is_multiple_of(1_000_000) => write!(f, ".{:03}", nanos / 1_000_000),
            _ if nanos.is_multiple_of(1_000) => write!(f, ".{:06}", nanos / 1_000),
            _ => write!(f, ".{nanos:09}"),
        }
    })
}

/// Appends a binary value as Base64.
pub fn base64(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    // The room is exact.
    _ = base64::engine::general_purpose::STANDARD.encode_slice(bytes, &mut out[start..]);
}

#[cfg(test)]
mod tests {
    use flinkc_core::types::power_of_ten;
    use proptest::prelude::*;

    use super::*;

    fn printed(print: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = b"before".to_vec();
        print(&mut out);
        String::from_utf8(out).unwrap().strip_prefix("before").unwrap().into()
    }

    #[test]
    fn integers_print_at_each_change_of_length() {
        let powers = (0..19).map(|exponent| 10i64.pow(exponent));
        for value in powers.flat_map(|power| [power - 1, power, -power]).chain([i64::MIN, i64::MAX]) {
            assert_eq!(printed(|out| integer(out, value)), value.to_string());
        }
    }

    proptest! {
        #[test]
        fn a_short_decimal_prints_as_any_other(digits: i64, shift in 0..64, zeros in 0..9u8, scale in 0..9u8) {
            let unscaled = i128::from(digits >> shift) * power_of_ten(zeros);
            let digits = unscaled.unsigned_abs().to_string();
            prop_assert_eq!(
                printed(|out| shortest_decimal(out, Decimal::new(unscaled, scale))),
                printed(|out| shortest_big_decimal(out, unscaled < 0, &digits, scale.into()))
            );
        }

        #[test]
        fn a_timestamp_has_its_parts(millis in -1i64 << 50..1 << 50, nanos in 0..1_000_000_000u32, places in 0..=9u8) {
            let value = Timestamp::from_millis(millis).with_nanosecond(nanos).truncate(places);
            let ((year, month, day), (hour, minute, second)) = (value.date().ymd(), value.time().hms());
            let year = if (0..10_000).contains(&year) { format!("{year:04}") } else { format!("{year:+05}") };
            let fraction = format!(".{:09}", value.nanosecond());
            let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
            let expected = format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}");
            prop_assert_eq!(printed(|out| timestamp(out, value, b'T')), expected);
        }
    }

    #[test]
    fn a_decimal_prints_as_in_java() {
        let cases = [("12.50", "12.5"), ("100.00", "1E+2"), ("-1200", "-1.2E+3"), ("0.00", "0"), ("-0.05", "-0.05")];
        for (value, expected) in
            cases.into_iter().chain([("0.000001", "0.000001"), ("0.00000012", "1.2E-7"), ("7", "7")])
        {
            let mut out = Vec::new();
            shortest_decimal(&mut out, value.parse().unwrap());
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
