//! An exact decimal number.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::{MAX_PRECISION, StackText};
use crate::error::{Error, quoted};

/// `10^exponent`, for an exponent of at most 38.
#[inline]
pub const fn power_of_ten(exponent: u8) -> i128 {
    const POWERS: [i128; 39] = {
        let mut powers = [1; 39];
        let mut i = 1;
        while i < powers.len() {
            powers[i] = powers[i - 1] * 10;
            i += 1;
        }
        powers
    };
    POWERS[exponent as usize]
}

/// A SQL `DECIMAL`: an integer divided by a power of ten. `1.5` and `1.50` are equal, and print differently.
#[derive(Clone, Copy, Default)]
pub struct Decimal {
    unscaled: i128,
    scale: u8,
}

impl Decimal {
    /// `unscaled / 10^scale`, so that `Decimal::new(1250, 2)` is 12.50.
    ///
    /// # Panics
    /// If `scale` is above 38.
    #[inline]
    pub const fn new(unscaled: i128, scale: u8) -> Self {
        assert!(scale <= MAX_PRECISION, "the scale of a DECIMAL is at most 38");
        Self { unscaled, scale }
    }

    /// The digits, without the point.
    pub const fn unscaled(self) -> i128 {
        self.unscaled
    }

    /// How many of the digits follow the point.
    pub const fn scale(self) -> u8 {
        self.scale
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        // Both operands are exact in this range, so the quotient is rounded once.
        if self.unscaled.unsigned_abs() < 1 << 53 && self.scale <= 22 {
            return self.unscaled as i64 as f64 / power_of_ten(self.scale) as f64;
        }
        let mut text = StackText::default();
        write!(text, "{self}").ok().and_then(|()| text.parse().ok()).expect("a decimal prints as a short number")
    }

    /// The part before the point.
    #[doc(hidden)]
    #[inline]
    pub const fn whole(self) -> i128 {
        if self.scale == 0 { self.unscaled } else { self.unscaled / power_of_ten(self.scale) }
    }

    /// The value as a `DECIMAL(precision, scale)`, with halves rounded away from zero, or `None` if it is too large.
    #[doc(hidden)]
    #[inline]
    pub fn fit(self, precision: u8, scale: u8) -> Option<Self> {
        let unscaled = match scale.cmp(&self.scale) {
            Ordering::Equal => self.unscaled,
            Ordering::Greater => self.unscaled.checked_mul(power_of_ten(scale - self.scale))?,
            Ordering::Less => {
                let divisor = power_of_ten(self.scale - scale);
                let round_away = (self.unscaled % divisor).abs() >= divisor / 2;
                self.unscaled / divisor + if round_away { self.unscaled.signum() } else { 0 }
            }
        };
        (unscaled.unsigned_abs() < power_of_ten(precision).unsigned_abs()).then_some(Self { unscaled, scale })
    }

    /// Reads text such as `-1.5` or `2e3` as a `DECIMAL(precision, scale)`, rounding as [`Decimal::fit`] does.
    ///
    /// The outer `None` means that the text is no number, and the inner one that the number is too large.
    #[doc(hidden)]
    pub fn parse_as(text: &[u8], precision: u8, scale: u8) -> Option<Option<Self>> {
        Some(Numeral::split(text)?.fit(precision, scale))
    }

    /// The whole part, and the fraction at the greatest scale.
    fn parts(self) -> (i128, i128) {
        let unit = power_of_ten(self.scale);
        (self.unscaled / unit, self.unscaled % unit * power_of_ten(MAX_PRECISION - self.scale))
    }
}

/// The pieces of a number written in text.
struct Numeral<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl<'a> Numeral<'a> {
    fn split(text: &'a [u8]) -> Option<Self> {
        let digits = |text: &'a [u8]| text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let negative = text.first() == Some(&b'-');
        let (whole, rest) = digits(if let [b'-' | b'+', rest @ ..] = text { rest } else { text });
        let (fraction, rest) = if let [b'.', rest @ ..] = rest { digits(rest) } else { (&[][..], rest) };
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse::<i32>().ok()?.into(),
            _ => return None,
        };
        (whole.len() + fraction.len() > 0).then_some(Self { negative, whole, fraction, exponent })
    }

    fn fit(&self, precision: u8, scale: u8) -> Option<Decimal> {
        let kept = self.whole.len() as i64 + self.exponent + i64::from(scale);
        let mut digits = self.whole.iter().chain(self.fraction).map(|digit| i128::from(digit - b'0'));
        let mut unscaled: i128 = 0;
        for _ in 0..kept {
            let digit = digits.next();
            if digit.is_none() && unscaled == 0 {
                break;
            }
            unscaled = unscaled.checked_mul(10)?.checked_add(digit.unwrap_or(0))?;
        }
        let round_away = kept >= 0 && digits.next().is_some_and(|digit| digit >= 5);
        unscaled = unscaled.checked_add(round_away.into())?;
        Decimal::new(if self.negative { -unscaled } else { unscaled }, scale).fit(precision, scale)
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let exact = |numeral: Numeral<'_>| {
            let scale = u8::try_from((numeral.fraction.len() as i64 - numeral.exponent).max(0)).ok()?;
            (scale <= MAX_PRECISION).then(|| numeral.fit(MAX_PRECISION, scale))?
        };
        Numeral::split(text.as_bytes())
            .and_then(exact)
            .ok_or_else(|| Error::new(format!("{} is not a decimal number of at most 38 digits", quoted(text))))
    }
}

impl From<i64> for Decimal {
    fn from(value: i64) -> Self {
        Self::new(value.into(), 0)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut buffer, scale) = (itoa::Buffer::new(), usize::from(self.scale));
        let magnitude = buffer.format(self.unscaled.unsigned_abs());
        let (whole, fraction) = magnitude.split_at(magnitude.len().saturating_sub(scale));
        let mut digits = StackText::default();
        digits.write_str(if whole.is_empty() { "0" } else { whole })?;
        if scale > 0 {
            write!(digits, ".{fraction:0>scale$}")?;
        }
        f.pad_integral(self.unscaled >= 0, "", &digits)
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.scale == other.scale { self.unscaled.cmp(&other.unscaled) } else { self.parts().cmp(&other.parts()) }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str, precision: u8, scale: u8) -> Option<Option<String>> {
        Decimal::parse_as(text.as_bytes(), precision, scale).map(|fit| fit.map(|value| value.to_string()))
    }

    #[test]
    fn parsing_rounds_halves_away_from_zero() {
        for (text, expected) in [("12.345", "12.35"), ("-.005", "-0.01"), ("1.5e2", "150.00"), ("4e-9", "0.00")] {
            assert_eq!(parsed(text, 6, 2), Some(Some(expected.into())), "{text}");
        }
    }

    #[test]
    fn parsing_tells_too_large_from_malformed() {
        assert_eq!(parsed("9999.995", 6, 2), Some(None));
        assert_eq!(parsed("1e2000000000", 38, 0), Some(None));
        assert_eq!(parsed("0e2000000000", 38, 0), Some(Some("0".into())));
        for text in ["", "-", ".", "1e", "1,5", "1 "] {
            assert_eq!(parsed(text, 6, 2), None, "{text}");
        }
    }

    #[test]
    fn comparison_ignores_the_scale() {
        assert_eq!(Decimal::new(15, 1), Decimal::new(1500, 3));
        assert!(Decimal::new(-151, 2) < Decimal::new(-15, 1));
    }
}
