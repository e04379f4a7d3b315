//! Values as Flink's text formats write them.

use std::fmt;
use std::io::Write;

use base64::Engine;
use flinkc_core::types::{Decimal, Timestamp};

/// Appends whatever `value` prints.
#[inline]
pub fn display(out: &mut Vec<u8>, value: impl fmt::Display) {
    // Writing to a vector cannot fail.
    _ = write!(out, "{value}");
}

/// Appends an integer.
#[inline]
pub fn integer(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Appends a decimal without its trailing zeros, as Java's `BigDecimal` prints it: 12.50 is `12.5`, 100 is `1E+2`.
pub fn shortest_decimal(out: &mut Vec<u8>, value: Decimal) {
    let (mut buffer, magnitude) = (itoa::Buffer::new(), value.unscaled().unsigned_abs());
    let digits =
        if let Ok(narrow) = u64::try_from(magnitude) { buffer.format(narrow) } else { buffer.format(magnitude) };
    shortest_big_decimal(out, value.unscaled() < 0, digits, value.scale().into());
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
    let two = |number: u32| [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8];
    let ((year, month, day), (hour, minute, second)) = (value.date().ymd(), value.time().hms());
    match u32::try_from(year) {
        Ok(year @ ..10_000) => out.extend_from_slice([two(year / 100), two(year % 100)].as_flattened()),
        _ => display(out, format_args!("{year:+05}")),
    }
    let parts = [(b'-', month), (b'-', day), (separator, hour), (b':', minute), (b':', second)];
    out.extend_from_slice(parts.map(|(mark, number)| [mark, two(number)[0], two(number)[1]]).as_flattened());
    let nanosecond = value.nanosecond();
    if nanosecond > 0 {
        let three = |number: u32| [b'0' + (number / 100) as u8, two(number % 100)[0], two(number % 100)[1]];
        let digits = [nanosecond / 1_000_000, nanosecond / 1000 % 1000, nanosecond % 1000].map(three);
        let zeros = digits.as_flattened().iter().rev().take_while(|&&digit| digit == b'0').count();
        out.push(b'.');
        out.extend_from_slice(digits.as_flattened());
        out.truncate(out.len() - zeros);
    }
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
    use super::*;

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
