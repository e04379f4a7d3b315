//! The usual spelling of each type, read eight bytes at a time and with few branches on the data.
//!
//! Each function gives what [`super::notation::Notation`] would, or else `None`.

use flinkc_core::types::{Date, Timestamp, power_of_ten};

use super::parse::{self, ZEROS, are_digits, eight_digits};

/// Text with what comes before it, so that a whole word can be loaded from its end.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    up_to_end: &'a [u8],
    length: usize,
}

impl<'a> Field<'a> {
    /// The last `length` bytes of the text.
    #[inline(always)]
    pub fn new(up_to_end: &'a [u8], length: usize) -> Self {
        Self { up_to_end, length }
    }

    #[inline(always)]
    fn text(self) -> &'a [u8] {
        &self.up_to_end[self.up_to_end.len() - self.length..]
    }

    #[inline(always)]
    fn last(self, length: usize) -> Self {
        Self { length, ..self }
    }

    #[inline(always)]
    fn without_last(self, length: usize) -> Self {
        Self { up_to_end: &self.up_to_end[..self.up_to_end.len() - length], length: self.length - length }
    }

    /// Whether it has a minus sign, and the rest.
    #[inline(always)]
    fn split_sign(self) -> Option<(bool, Self)> {
        let negative = *self.up_to_end.get(self.up_to_end.len().wrapping_sub(self.length))? == b'-';
        Some((negative, self.last(self.length - usize::from(negative))))
    }

    /// From 1 to 8 bytes less `0` each, in the high end of a word.
    #[inline(always)]
    fn word(self) -> Option<u64> {
        let word = u64::from_le_bytes(*self.up_to_end.last_chunk()?) ^ ZEROS;
        (1..=8).contains(&self.length).then(|| word & u64::MAX << (64 - 8 * self.length))
    }

    /// From 1 to 18 digits.
    #[inline(always)]
    fn digits(self) -> Option<u64> {
        let short = |field: Self| field.word().filter(|&word| are_digits(word)).map(eight_digits);
        match self.length {
            ..=8 => short(self),
            9..=16 => Some(short(self.without_last(8))? * POWERS[8] + short(self.last(8))?),
            17..=18 => {
                let high = short(self.without_last(16))? * POWERS[8] + short(self.without_last(8).last(8))?;
                Some(high * POWERS[8] + short(self.last(8))?)
            }
            _ => None,
        }
    }

    /// The digits of a number without its point, and how many of them follow that.
    #[inline(always)]
    fn digits_around(self, point: u8) -> Option<(u64, usize)> {
        const ONES: u64 = u64::MAX / 255;
        let Some(word) = self.word() else { return self.long_digits_around(point) };
        // The lowest byte that borrows is the first point.
        let others = word ^ (ONES * u64::from(point ^ b'0'));
        let points = others.wrapping_sub(ONES) & !others & (ONES * 0x80);
        let through_point = if points == 0 { 0 } else { points ^ (points - 1) };
        let digits = word & !through_point | (word << 8) & through_point;
        let places = (8 - through_point.count_ones() as usize / 8) % 8;
        (are_digits(digits) && (points == 0 || self.length > 1)).then(|| (eight_digits(digits), places))
    }

    fn long_digits_around(self, point: u8) -> Option<(u64, usize)> {
        let text = Some(self.text()).filter(|text| text.len() <= 19)?;
        let Some(places) = text.iter().rev().position(|&byte| byte == point) else { return Some((self.digits()?, 0)) };
        Some((self.without_last(places + 1).digits()? * POWERS[places] + self.last(places).digits()?, places))
    }
}

const POWERS: [u64; 20] = {
    let (mut powers, mut exponent) = ([1; 20], 0);
    while exponent < powers.len() {
        powers[exponent] = power_of_ten(exponent as u8) as u64;
        exponent += 1;
    }
    powers
};

#[inline(always)]
pub fn boolean(field: Field<'_>) -> Option<bool> {
    let (is_true, is_false) = (field.text() == b"true", field.text() == b"false");
    (is_true | is_false).then_some(is_true)
}

#[inline(always)]
pub fn integer(field: Field<'_>) -> Option<i64> {
    let (negative, field) = field.split_sign()?;
    field.digits().map(|digits| if negative { -(digits as i64) } else { digits as i64 })
}

/// The unscaled value of a `DECIMAL` of at most 18 digits.
#[inline(always)]
pub fn decimal(field: Field<'_>, point: u8, precision: u8, scale: u8) -> Option<i64> {
    let (negative, field) = field.split_sign()?;
    let (digits, places) = field.digits_around(point)?;
    let unscaled = digits.checked_mul(*POWERS.get(usize::from(scale).wrapping_sub(places))?)?;
    (unscaled < *POWERS.get(usize::from(precision))?)
        .then(|| if negative { -(unscaled as i64) } else { unscaled as i64 })
}

#[inline(always)]
pub fn wide_decimal(field: Field<'_>, point: u8, precision: u8, scale: u8) -> Option<i128> {
    let (negative, field) = field.split_sign()?;
    let (digits, places) = field.digits_around(point)?;
    // Both factors are below 10^19, so the product fits.
    let unscaled = i128::from(digits) * i128::from(*POWERS.get(usize::from(scale).wrapping_sub(places))?);
    (unscaled < power_of_ten(precision)).then(|| if negative { -unscaled } else { unscaled })
}

/// Both operands of the division are exact, so its result is the nearest `f64`.
#[inline(always)]
pub fn double(field: Field<'_>, point: u8) -> Option<f64> {
    let (negative, field) = field.split_sign()?;
    let (digits, places) = field.digits_around(point).filter(|&(digits, _)| digits < 1 << 53)?;
    let magnitude = digits as i64 as f64 / POWERS[places] as i64 as f64;
    Some(if negative { -magnitude } else { magnitude })
}

/// Like [`double`].
#[inline(always)]
pub fn float(field: Field<'_>, point: u8) -> Option<f32> {
    let (negative, field) = field.split_sign()?;
    let (digits, places) = field.digits_around(point).filter(|&(digits, places)| digits < 1 << 24 && places <= 10)?;
    let magnitude = digits as i64 as f32 / POWERS[places] as i64 as f32;
    Some(if negative { -magnitude } else { magnitude })
}

#[inline(always)]
pub fn date(field: Field<'_>) -> Option<Date> {
    parse::padded_date(field.up_to_end.last_chunk().filter(|_| field.length == 10)?)
}

/// Reads timestamps, which come in runs of the same day.
pub struct Timestamps {
    precision: usize,
    are_instants: bool,
    last_date: ([u8; 10], Date),
}

impl Timestamps {
    pub fn new(precision: u8, are_instants: bool) -> Self {
        Self { precision: precision.into(), are_instants, last_date: (*b"1970-01-01", Date::default()) }
    }

    #[inline(always)]
    pub fn read(&mut self, field: Field<'_>) -> Option<Timestamp> {
        let field = if self.are_instants && field.text().ends_with(b"Z") { field.without_last(1) } else { field };
        let (date, [b' ' | b'T', rest @ ..]) = field.text().split_first_chunk()? else { return None };
        let (time, fraction) = rest.split_first_chunk()?;
        if *date != self.last_date.0 {
            self.last_date = (*date, parse::padded_date(date)?);
        }
        let time = parse::padded_time(time)?;
        let nanosecond = match fraction {
            [] => 0,
            [b'.', digits @ ..] if digits.len() <= self.precision => {
                field.last(digits.len()).digits()? * POWERS[9 - digits.len()]
            }
            _ => return None,
        };
        Some(self.last_date.1.at(time).with_nanosecond(nanosecond as u32))
    }
}

#[cfg(test)]
mod tests {
    use flinkc_core::Kind;
    use flinkc_core::value::Fixed;
    use proptest::prelude::*;

    use super::*;
    use crate::format::notation::Notation;

    /// Checks a reader against the notation, and tells whether it read the text.
    fn agrees(kind: Kind, text: &str, read: impl FnOnce(Field<'_>) -> Option<Fixed>) -> bool {
        let Some(value) = read(Field::new(format!("-9.9,12-{text}").as_bytes(), text.len())) else { return false };
        let expected = Notation::default().parse_exactly(&kind, text.as_bytes());
        assert_eq!(expected.map(|it| it.map(|it| it.to_vec())), Ok(Some(value.to_vec())), "{text} as {kind}");
        true
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn numbers_read_as_in_the_notation(
            text in "-?[0-9]{0,5}\\.?[0-9]{0,4}|-?[0-9]{0,20}\\.?[0-9]{0,20}|[--:]{0,10}",
            precision in 1..=18u8,
            scale in 0..=18u8,
        ) {
            let is_read = agrees(Kind::BigInt, &text, |field| integer(field).map(Fixed::new));
            prop_assert!(is_read || text.len() > 18 || text.parse::<i64>().is_err());
            agrees(Kind::Double, &text, |field| double(field, b'.').map(Fixed::new));
            agrees(Kind::Float, &text, |field| float(field, b'.').map(Fixed::new));
            let (narrow, wide) = (scale.min(precision), precision + 20);
            agrees(Kind::Decimal(precision, narrow), &text, |it| decimal(it, b'.', precision, narrow).map(Fixed::new));
            agrees(Kind::Decimal(wide, scale), &text, |it| wide_decimal(it, b'.', wide, scale).map(Fixed::new));
        }

        #[test]
        fn timestamps_read_as_in_the_notation(
            text in "[0-9]{4}-[01][0-9]-[0-3][0-9][ T][0-2][0-9]:[0-6][0-9][:;][0-6][0-9](\\.[0-9:]{0,10})?Z?",
            precision in 0..=9u8,
            is_instant: bool,
        ) {
            let kind = if is_instant { Kind::TimestampLtz(precision) } else { Kind::Timestamp(precision) };
            let mut timestamps = Timestamps::new(precision, is_instant);
            agrees(kind.clone(), &text, |field| Some(Fixed::timestamp(&kind, timestamps.read(field)?)));
        }
    }
}
