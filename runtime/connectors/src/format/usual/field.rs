//! Reads the digits of a field as words of eight bytes.

use flinkc_core::types::power_of_ten;

use crate::format::parse::{ZEROS, are_digits, eight_digits};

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
    pub(super) fn text(self) -> &'a [u8] {
        &self.up_to_end[self.up_to_end.len() - self.length..]
    }

    #[inline(always)]
    pub(super) fn last(self, length: usize) -> Self {
        Self { length, ..self }
    }

    #[inline(always)]
    pub(super) fn without_last(self, length: usize) -> Self {
        Self { up_to_end: &self.up_to_end[..self.up_to_end.len() - length], length: self.length - length }
    }

    /// Whether it has a minus sign, and the rest.
    #[inline(always)]
    pub(super) fn split_sign(self) -> Option<(bool, Self)> {
        let negative = *self.up_to_end.get(self.up_to_end.len().wrapping_sub(self.length))? == b'-';
        Some((negative, self.last(self.length - usize::from(negative))))
    }

    /// From 1 to 8 bytes less `0` each, in the high end of a word.
    #[inline(always)]
    pub(super) fn word(self) -> Option<u64> {
        let word = u64::from_le_bytes(*self.up_to_end.last_chunk()?) ^ ZEROS;
        (1..=8).contains(&self.length).then(|| word & u64::MAX << (64 - 8 * self.length))
    }

    /// From 1 to 8 digits.
    #[inline(always)]
    fn few_digits(self) -> Option<u64> {
        self.word().filter(|&word| are_digits(word)).map(eight_digits)
    }

    /// From 1 to 18 digits.
    #[inline(always)]
    pub(super) fn digits(self) -> Option<u64> {
        let short = Self::few_digits;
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
    pub(super) fn digits_around(self, point: u8) -> Option<(u64, usize)> {
        const ONES: u64 = u64::MAX / 255;
        let Some(word) = self.word() else { return self.long_digits_around(point) };
        // The lowest byte that borrows is the first point.
        let others = word ^ (ONES * u64::from(point ^ b'0'));
        let points = others.wrapping_sub(ONES) & !others & (ONES * 0x80);
        let through_point = if points == 0 { 0 } else { points ^ (points - 1) };
        let digits = word & !through_point | (word << 8) & through_point;
        let places = 7 - (points | 1 << 63).trailing_zeros() as usize / 8;
        (are_digits(digits) && (points == 0 || self.length > 1)).then(|| (eight_digits(digits), places))
    }

    fn long_digits_around(self, point: u8) -> Option<(u64, usize)> {
        let text = Some(self.text()).filter(|text| text.len() <= 19)?;
        let Some(places) = text.iter().rev().position(|&byte| byte == point) else { return Some((self.digits()?, 0)) };
        Some((self.without_last(places + 1).digits()? * POWERS[places] + self.last(places).digits()?, places))
    }
}

/// The powers of ten that fit.
pub const POWERS: [u64; 20] = {
    let (mut powers, mut exponent) = ([1; 20], 0);
    while exponent < powers.len() {
        powers[exponent] = power_of_ten(exponent as u8) as u64;
        exponent += 1;
    }
    powers
};
