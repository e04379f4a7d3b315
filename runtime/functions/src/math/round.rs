//! `FLOOR`, `CEIL`, `ROUND` and `TRUNCATE` of numbers.

use std::fmt::Write;

use flinkc_core::types::{Decimal, MAX_PRECISION, StackText, power_of_ten};
use flinkc_core::value::JavaFloat;
use flinkc_core::{DataType, Kind, Result};
use flinkc_declare::function;

use crate::declaration::{Argument, Site};

/// An integer is already whole.
#[function(
    "FLOOR(x INTEGRAL) -> TYPE OF x",
    "CEIL(x INTEGRAL) -> TYPE OF x",
    "CEILING(x INTEGRAL) -> TYPE OF x",
    example = "FLOOR(-7)" => "-7",
)]
fn whole_integer(x: i64) -> i64 {
    x
}

/// The largest whole number that is not above `x`.
#[function("FLOOR(x DECIMAL) -> DECIMAL", returns = whole_type, example = "FLOOR(-4.05)" => "-5")]
fn floor_decimal(x: Decimal) -> i128 {
    x.unscaled().div_euclid(power_of_ten(x.scale()))
}

/// The largest whole number that is not above `x`.
#[function("FLOOR(x FLOAT) -> FLOAT", example = "FLOOR(CAST(2.5 AS FLOAT))" => "2.0")]
fn floor_float(x: f32) -> f32 {
    x.floor()
}

/// The largest whole number that is not above `x`.
#[function("FLOOR(x DOUBLE) -> DOUBLE", example = "FLOOR(-0.5e0)" => "-1.0")]
fn floor_double(x: f64) -> f64 {
    x.floor()
}

/// The smallest whole number that is not below `x`.
#[function(
    "CEIL(x DECIMAL) -> DECIMAL",
    "CEILING(x DECIMAL) -> DECIMAL",
    returns = whole_type,
    example = "CEIL(4.05)" => "5",
)]
fn ceil_decimal(x: Decimal) -> i128 {
    -floor_decimal(Decimal::new(-x.unscaled(), x.scale()))
}

/// The smallest whole number that is not below `x`.
#[function("CEIL(x FLOAT) -> FLOAT", "CEILING(x FLOAT) -> FLOAT", example = "CEIL(CAST(2.5 AS FLOAT))" => "3.0")]
fn ceil_float(x: f32) -> f32 {
    x.ceil()
}

/// The smallest whole number that is not below `x`.
#[function("CEIL(x DOUBLE) -> DOUBLE", "CEILING(x DOUBLE) -> DOUBLE", example = "CEILING(-0.5e0)" => "-0.0")]
fn ceil_double(x: f64) -> f64 {
    x.ceil()
}

/// `x` rounded to tens, hundreds and so on if `places` is negative, with halves away from zero.
#[function("ROUND(x INTEGRAL, places INTEGRAL = 0) -> TYPE OF x", example = "ROUND(-25, -1)" => "-30")]
fn round_integer(x: i64, places: i64) -> i64 {
    Rounding::Nearest.digits(x.into(), places.saturating_neg()) as i64
}

/// `x` rounded to `places` digits after the point, with halves away from zero. A literal `places` sets the scale.
#[function(
    "ROUND(x DECIMAL, places INTEGRAL = 0) -> DECIMAL",
    returns = rounded_type,
    example = "ROUND(99.995, 2)" => "100.00",
    example = "ROUND(1250.5, -2)" => "1300",
)]
fn round_decimal(site: &Site, x: Decimal, places: i64) -> Option<Decimal> {
    let (precision, scale) = site.result().kind.exact_digits()?;
    Rounding::Nearest.decimal(x, places, scale).fit(precision, scale)
}

/// `x` rounded as the `DOUBLE` of the same value is.
#[function("ROUND(x FLOAT, places INTEGRAL = 0) -> FLOAT", example = "ROUND(CAST(2.675 AS FLOAT), 2)" => "2.67")]
fn round_float(x: f32, places: i64) -> f32 {
    round_double(x.into(), places) as f32
}

/// The printed digits of `x`, rounded to `places` after the point with halves away from zero.
#[function("ROUND(x DOUBLE, places INTEGRAL = 0) -> DOUBLE", example = "ROUND(2.675e0, 2)" => "2.68")]
fn round_double(x: f64, places: i64) -> f64 {
    Rounding::Nearest.double(x, places)
}

/// `x` cut to tens, hundreds and so on if `places` is negative.
#[function("TRUNCATE(x INTEGRAL, places INTEGRAL = 0) -> TYPE OF x", example = "TRUNCATE(-29, -1)" => "-20")]
fn truncate_integer(x: i64, places: i64) -> i64 {
    Rounding::TowardZero.digits(x.into(), places.saturating_neg()) as i64
}

/// `x` cut to `places` digits after the point. A literal `places` sets the scale.
#[function(
    "TRUNCATE(x DECIMAL, places INTEGRAL = 0) -> DECIMAL",
    returns = rounded_type,
    example = "TRUNCATE(-42.999, 1)" => "-42.9",
)]
fn truncate_decimal(site: &Site, x: Decimal, places: i64) -> Decimal {
    Rounding::TowardZero.decimal(x, places, site.result().kind.exact_digits().map_or(0, |(_, scale)| scale))
}

/// `x` cut as the `DOUBLE` of the same value is.
#[function("TRUNCATE(x FLOAT, places INTEGRAL = 0) -> FLOAT", example = "TRUNCATE(CAST(2.75 AS FLOAT), 1)" => "2.7")]
fn truncate_float(x: f32, places: i64) -> f32 {
    truncate_double(x.into(), places) as f32
}

/// The printed digits of `x`, cut to `places` after the point.
#[function("TRUNCATE(x DOUBLE, places INTEGRAL = 0) -> DOUBLE", example = "TRUNCATE(0.29e0, 2)" => "0.29")]
fn truncate_double(x: f64, places: i64) -> f64 {
    Rounding::TowardZero.double(x, places)
}

fn whole_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    let (precision, _) = arguments[0].ty.kind.exact_digits().unwrap_or((MAX_PRECISION, 0));
    Ok(Kind::Decimal(precision, 0).nullable())
}

fn rounded_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    let (precision, scale) = arguments[0].ty.kind.exact_digits().unwrap_or((MAX_PRECISION, 0));
    let kind = match arguments[1].constant.map(|places| places.integer()) {
        Some(places) if places < i128::from(scale) => {
            let kept = places.max(0) as u8;
            // Rounding can carry into one more digit.
            Kind::Decimal((precision - scale + 1 + kept).min(MAX_PRECISION), kept)
        }
        _ => Kind::Decimal(precision, scale),
    };
    Ok(kind.nullable())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rounding {
    /// Halves go away from zero.
    Nearest,
    TowardZero,
}

impl Rounding {
    /// A number of at most 38 digits, with the last `count` of them rounded off to zeros.
    #[inline]
    fn digits(self, number: i128, count: i64) -> i128 {
        match count {
            ..=0 => number,
            1..=38 => self.without_digits(number, count as u8) * power_of_ten(count as u8),
            _ => 0,
        }
    }

    /// `number / 10^count`, for a count from 1 to 38.
    #[inline]
    fn without_digits(self, number: i128, count: u8) -> i128 {
        let unit = power_of_ten(count);
        (number + if self == Self::Nearest { number.signum() * (unit / 2) } else { 0 }) / unit
    }

    /// The result has this scale, which must keep the places that are left.
    #[inline]
    fn decimal(self, x: Decimal, places: i64, scale: u8) -> Decimal {
        let rounded = self.digits(x.unscaled(), i64::from(x.scale()).saturating_sub(places));
        Decimal::new(rounded / power_of_ten(x.scale() - scale), scale)
    }

    /// The result is never -0.0.
    #[inline]
    fn double(self, x: f64, places: i64) -> f64 {
        self.by_scaling(x, places).or_else(|| self.by_printing(x, places)).unwrap_or(x) + 0.0
    }

    /// Rounds in binary, unless `x` is so near a boundary that its printed digits might lie on the other side.
    #[inline]
    fn by_scaling(self, x: f64, places: i64) -> Option<f64> {
        let unit = (0..=18).contains(&places).then(|| power_of_ten(places as u8) as i64 as f64)?;
        let scaled = x.abs() * unit + if self == Self::Nearest { 0.5 } else { 0.0 };
        let whole = scaled as i64 as f64;
        let margin = scaled * 4.0 * f64::EPSILON;
        (scaled - whole > margin && whole + 1.0 - scaled > margin).then(|| (whole / unit).copysign(x))
    }

    /// `None` if there is nothing to round off, as with NaN and infinity.
    fn by_printing(self, x: f64, places: i64) -> Option<f64> {
        let printed = JavaFloat(x).text();
        let (mantissa, exponent) = printed.split_once('E').unwrap_or((&printed, "0"));
        let (mantissa, exponent) = (mantissa.parse::<Decimal>().ok()?, exponent.parse::<i64>().ok()?);
        let dropped = (i64::from(mantissa.scale()) - exponent).saturating_sub(places);
        let kept = (dropped > 0).then(|| self.without_digits(mantissa.unscaled(), dropped.min(38) as u8))?;
        let mut rounded = StackText::default();
        write!(rounded, "{kept}e{}", places.saturating_neg()).ok()?;
        rounded.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn rounding_by_scaling_agrees_with_the_printed_digits(
            digits in prop_oneof![-2000..2000i64, any::<i64>()],
            (scale, ulps, places) in (0..20u8, -2..=2i64, 0..19i64),
        ) {
            let near = Decimal::new(digits.into(), scale).to_f64();
            let x = f64::from_bits(near.to_bits().saturating_add_signed(ulps));
            for rounding in [Rounding::Nearest, Rounding::TowardZero] {
                assert_eq!(rounding.double(x, places), rounding.by_printing(x, places).unwrap_or(x), "{rounding:?}");
            }
        }
    }

    #[test]
    fn rounding_takes_any_number_of_places() {
        let largest = Decimal::new(power_of_ten(38) - 1, 0);
        assert_eq!(Rounding::Nearest.decimal(largest, -38, 0).unscaled(), power_of_ten(38));
        assert_eq!((round_integer(i64::MAX, i64::MIN), round_integer(i64::MAX, i64::MAX)), (0, i64::MAX));
        assert_eq!((round_double(f64::MAX, i64::MIN), round_double(f64::MAX, i64::MAX)), (0.0, f64::MAX));
    }

    #[test]
    fn infinity_and_nan_round_to_themselves() {
        assert_eq!(round_double(f64::NEG_INFINITY, 2), f64::NEG_INFINITY);
        assert!(truncate_double(f64::NAN, 2).is_nan());
    }
}
