//! The usual spelling of each type, read eight bytes at a time and with few branches on the data.
//!
//! Each reader gives what [`super::notation::Notation`] would, or else `None`.

mod field;
#[cfg(test)]
mod tests;

use flinkc_core::Kind;
use flinkc_core::row::{Repr, Scalar};
use flinkc_core::types::{Date, Timestamp, power_of_ten};

pub use self::field::Field;
use self::field::POWERS;
use super::parse::{self, are_digits, eight_digits};

/// What is done with the reader for a type. It is compiled once for each, so a loop in it never looks at the type.
pub trait Job {
    type Outcome;

    fn run<T: Scalar>(self, read: impl FnMut(Field<'_>) -> Option<T>) -> Self::Outcome;
}

/// Runs a job with the reader for `kind`, where `point` starts the fraction of a number.
#[inline(always)]
pub fn with_reader<J: Job>(kind: &Kind, point: u8, last_date: &mut LastDate, job: J) -> J::Outcome {
    let is_instant = matches!(kind, Kind::TimestampLtz(_));
    match *kind {
        Kind::Boolean => job.run(boolean),
        Kind::TinyInt => job.run(move |field| i8::try_from(integer(field)?).ok()),
        Kind::SmallInt => job.run(move |field| i16::try_from(integer(field)?).ok()),
        Kind::Int => job.run(move |field| i32::try_from(integer(field)?).ok()),
        #[expect(clippy::redundant_closure, reason = "only a closure can be made to go in line")]
        Kind::BigInt => job.run(
            #[inline(always)]
            |field| integer(field),
        ),
        Kind::Float => job.run(move |field| float(field, point)),
        Kind::Double => job.run(move |field| double(field, point)),
        Kind::Decimal(precision, scale) if kind.repr() == Repr::I64 => {
            let decimals = Decimals::new(point, precision, scale);
            job.run(move |field| decimals.read(field))
        }
        Kind::Decimal(precision, scale) => job.run(move |field| wide_decimal(field, point, precision, scale)),
        Kind::Date => job.run(move |field| date(field).map(Date::days)),
        Kind::Timestamp(precision @ ..=3) | Kind::TimestampLtz(precision @ ..=3) => job.run(
            #[inline(always)]
            move |field| {
                let (second, millis) = timestamp::<3>(field, precision, is_instant, last_date)?;
                Some(second.millis() + millis as i64)
            },
        ),
        Kind::Timestamp(precision) | Kind::TimestampLtz(precision) => job.run(move |field| {
            let (second, nanos) = timestamp::<9>(field, precision, is_instant, last_date)?;
            Some(second.with_nanosecond(nanos as u32).to_wide())
        }),
        _ => job.run(|_| None::<bool>),
    }
}

#[inline(always)]
fn boolean(field: Field<'_>) -> Option<bool> {
    let (is_true, is_false) = (field.text() == b"true", field.text() == b"false");
    (is_true | is_false).then_some(is_true)
}

#[inline(always)]
fn integer(field: Field<'_>) -> Option<i64> {
    let (negative, field) = field.split_sign()?;
    field.digits().map(|digits| if negative { -(digits as i64) } else { digits as i64 })
}

/// Reads the unscaled values of a `DECIMAL` of at most 18 digits.
#[derive(Clone, Copy)]
struct Decimals {
    point: u8,
    scale: u8,
    limit: u64,
    /// In the [`Field::word`] of a number that has all its places: the point, and the bytes up to and with it.
    point_in_word: u64,
    through_point: u64,
}

impl Decimals {
    #[inline(always)]
    fn new(point: u8, precision: u8, scale: u8) -> Self {
        let (point_in_word, through_point) = match scale {
            1..=7 => (u64::from(point ^ b'0') << (56 - 8 * scale), u64::MAX >> (8 * scale)),
            _ => (0, 0),
        };
        Self { point, scale, limit: POWERS[usize::from(precision)], point_in_word, through_point }
    }

    #[inline(always)]
    fn read(self, field: Field<'_>) -> Option<i64> {
        let (negative, field) = field.split_sign()?;
        let unscaled = match field.word() {
            Some(word) if are_digits(word) => eight_digits(word).checked_mul(POWERS[usize::from(self.scale)])?,
            Some(word)
                if word & self.through_point & !(self.through_point >> 8) == self.point_in_word
                    && are_digits(word ^ self.point_in_word) =>
            {
                eight_digits(word & !self.through_point | (word << 8) & self.through_point)
            }
            _ => {
                let (digits, places) = field.digits_around(self.point)?;
                digits.checked_mul(*POWERS.get(usize::from(self.scale).wrapping_sub(places))?)?
            }
        };
        (unscaled < self.limit).then(|| if negative { -(unscaled as i64) } else { unscaled as i64 })
    }
}

#[inline(always)]
fn wide_decimal(field: Field<'_>, point: u8, precision: u8, scale: u8) -> Option<i128> {
    let (negative, field) = field.split_sign()?;
    let (digits, places) = field.digits_around(point)?;
    // Both factors are below 10^19, so the product fits.
    let unscaled = i128::from(digits) * i128::from(*POWERS.get(usize::from(scale).wrapping_sub(places))?);
    (unscaled < power_of_ten(precision)).then(|| if negative { -unscaled } else { unscaled })
}

/// Both operands of the division are exact, so its result is the nearest `f64`.
#[inline(always)]
fn double(field: Field<'_>, point: u8) -> Option<f64> {
    let (negative, field) = field.split_sign()?;
    let (digits, places) = field.digits_around(point).filter(|&(digits, _)| digits < 1 << 53)?;
    let magnitude = digits as i64 as f64 / POWERS[places] as i64 as f64;
    Some(if negative { -magnitude } else { magnitude })
}

/// Like [`double`].
#[inline(always)]
fn float(field: Field<'_>, point: u8) -> Option<f32> {
    let (negative, field) = field.split_sign()?;
    let (digits, places) = field.digits_around(point).filter(|&(digits, places)| digits < 1 << 24 && places <= 10)?;
    let magnitude = digits as i64 as f32 / POWERS[places] as i64 as f32;
    Some(if negative { -magnitude } else { magnitude })
}

#[inline(always)]
fn date(field: Field<'_>) -> Option<Date> {
    parse::padded_date(field.text().try_into().ok()?)
}

/// The date of a column's last timestamp, since they come in runs of the same day.
pub struct LastDate([u8; 10], Date);

impl Default for LastDate {
    fn default() -> Self {
        Self(*b"1970-01-01", Date::default())
    }
}

/// The whole second, and the fraction as a number of `DIGITS` digits.
#[inline(always)]
fn timestamp<const DIGITS: usize>(
    field: Field<'_>,
    precision: u8,
    is_instant: bool,
    last_date: &mut LastDate,
) -> Option<(Timestamp, u64)> {
    let field = if is_instant && field.text().ends_with(b"Z") { field.without_last(1) } else { field };
    let (date, [b' ' | b'T', rest @ ..]) = field.text().split_first_chunk()? else { return None };
    let (time, fraction) = rest.split_first_chunk()?;
    if *date != last_date.0 {
        *last_date = LastDate(*date, parse::padded_date(date)?);
    }
    let fraction = match fraction {
        [] => 0,
        [b'.', digits @ ..] if digits.len() <= DIGITS.min(precision.into()) => {
            field.last(digits.len()).digits()? * POWERS[DIGITS - digits.len()]
        }
        _ => return None,
    };
    Some((last_date.1.at(parse::padded_time(time)?), fraction))
}
