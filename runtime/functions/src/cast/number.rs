//! Casts to numbers, and to the types that convert as numbers do: `BOOLEAN` and the intervals.

use std::str::FromStr;

use flinkc_core::types::Decimal;
use flinkc_core::value::{Fixed, JavaFloat};
use flinkc_core::{Kind, Value};

/// Converts as Java does: an integer keeps its low bits, and a fraction is cut off.
///
/// The outer `None` is a failure, and the inner one a number that is too large for its `DECIMAL`.
pub(super) fn convert(value: Value<'_>, to: &Kind) -> Option<Option<Fixed>> {
    if value.ty.kind.is_float() { from_float(value.float(), to) } else { Some(from_exact(value.decimal(), to)) }
}

fn from_exact(number: Decimal, to: &Kind) -> Option<Fixed> {
    Some(match *to {
        Kind::Boolean => Fixed::new(number.unscaled() != 0),
        Kind::Float if number.scale() == 0 => Fixed::new(number.unscaled() as f32),
        Kind::Float => Fixed::new(number.to_f64() as f32),
        Kind::Double => Fixed::new(number.to_f64()),
        Kind::Decimal(precision, scale) => Fixed::integer(to, number.fit(precision, scale)?.unscaled()),
        _ => Fixed::integer(to, number.whole()),
    })
}

fn from_float(number: f64, to: &Kind) -> Option<Option<Fixed>> {
    Some(Some(match *to {
        Kind::Boolean => Fixed::new(number != 0.0),
        Kind::Float => Fixed::new(number as f32),
        Kind::Double => Fixed::new(number),
        // The printed digits count, so that 1.005 rounds up although the nearest double lies below it.
        Kind::Decimal(precision, scale) => {
            let fitted = Decimal::parse_as(JavaFloat(number).text().as_bytes(), precision, scale)?;
            return Some(fitted.map(|fitted| Fixed::integer(to, fitted.unscaled())));
        }
        Kind::BigInt => Fixed::new(number as i64),
        _ => Fixed::integer(to, (number as i32).into()),
    }))
}

/// Reads a number, which must fit the type.
pub(super) fn from_text(text: &str, to: &Kind) -> Option<Fixed> {
    Some(match *to {
        Kind::TinyInt => Fixed::new(integer::<i8>(text)?),
        Kind::SmallInt => Fixed::new(integer::<i16>(text)?),
        Kind::Int => Fixed::new(integer::<i32>(text)?),
        Kind::BigInt => Fixed::new(integer::<i64>(text)?),
        Kind::Float => Fixed::new(float::<f32>(text)?),
        Kind::Double => Fixed::new(float::<f64>(text)?),
        Kind::Decimal(precision, scale) => {
            Fixed::integer(to, Decimal::parse_as(text.trim_ascii().as_bytes(), precision, scale)??.unscaled())
        }
        _ => unreachable!("{to} is not a number"),
    })
}

/// Digits with an optional sign. A fraction may follow, and is dropped.
fn integer<T: FromStr + Default>(text: &str) -> Option<T> {
    text.parse().ok().or_else(|| {
        let text = text.trim_matches(' ');
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        match whole {
            _ if !fraction.bytes().all(|byte| byte.is_ascii_digit()) => None,
            "" | "+" | "-" if !fraction.is_empty() => Some(T::default()),
            _ => whole.parse().ok(),
        }
    })
}

/// A decimal literal of Java, which may end in a letter for its type, or `NaN` or `Infinity` in just this spelling.
fn float<T: FromStr>(text: &str) -> Option<T> {
    let text = text.trim_ascii();
    if matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity") {
        return text.parse().ok();
    }
    let numeral = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    numeral.ends_with(|last: char| last.is_ascii_digit() || last == '.').then(|| numeral.parse().ok())?
}
