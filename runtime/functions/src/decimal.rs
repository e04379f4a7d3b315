//! `DECIMAL` arithmetic that can round or overflow. Kernels do the rest inline.
//!
//! Each result is rounded to the call's type, with halves away from zero, and is NULL if it does not fit.

use ethnum::I256;
use flinkc_core::types::{Decimal, power_of_ten};
use flinkc_core::{Error, Result};
use flinkc_declare::function;

use crate::declaration::Site;

#[function]
fn add(site: &Site, left: Decimal, right: Decimal) -> Option<Decimal> {
    let scale = left.scale().max(right.scale());
    fit(site, at_scale(left, scale) + at_scale(right, scale), scale)
}

#[function]
fn subtract(site: &Site, left: Decimal, right: Decimal) -> Option<Decimal> {
    add(site, left, Decimal::new(-right.unscaled(), right.scale()))
}

#[function]
fn multiply(site: &Site, left: Decimal, right: Decimal) -> Option<Decimal> {
    fit(site, I256::new(left.unscaled()) * I256::new(right.unscaled()), left.scale() + right.scale())
}

#[function]
fn divide(site: &Site, left: Decimal, right: Decimal) -> Result<Option<Decimal>> {
    check_divisor(right)?;
    let (_, scale) = result_digits(site);
    let shift = i32::from(scale) + i32::from(right.scale()) - i32::from(left.scale());
    let divisor = I256::new(right.unscaled()) * ten_to((-shift).max(0) as u8);
    // A dividend that overflows 256 bits gives a quotient of more than 38 digits.
    let dividend = I256::new(left.unscaled()).checked_mul(ten_to(shift.max(0) as u8));
    Ok(dividend.and_then(|dividend| fit(site, rounded_quotient(dividend, divisor), scale)))
}

#[function]
fn remainder(site: &Site, left: Decimal, right: Decimal) -> Result<Option<Decimal>> {
    check_divisor(right)?;
    let scale = left.scale().max(right.scale());
    Ok(fit(site, at_scale(left, scale) % at_scale(right, scale), scale))
}

/// -1, 0 or 1, for numbers that have no common type of 38 digits.
#[function]
fn compare(left: Decimal, right: Decimal) -> i32 {
    left.cmp(&right) as i32
}

fn check_divisor(divisor: Decimal) -> Result<()> {
    if divisor.unscaled() == 0 { Err(division_by_zero()) } else { Ok(()) }
}

/// The error of any exact division by zero.
pub fn division_by_zero() -> Error {
    Error::new("division by zero").with_help("divide by NULLIF(divisor, 0) to get NULL instead")
}

fn result_digits(site: &Site) -> (u8, u8) {
    site.result().kind.exact_digits().expect("decimal arithmetic has an exact result")
}

/// For an exponent of at most 76.
fn ten_to(exponent: u8) -> I256 {
    I256::new(power_of_ten(exponent / 2)) * I256::new(power_of_ten(exponent.div_ceil(2)))
}

fn at_scale(value: Decimal, scale: u8) -> I256 {
    I256::new(value.unscaled()) * I256::new(power_of_ten(scale - value.scale()))
}

fn rounded_quotient(dividend: I256, divisor: I256) -> I256 {
    let (quotient, remainder) = dividend.div_rem(divisor);
    let round_away = remainder.abs() >= divisor.abs() - remainder.abs();
    if round_away { quotient + dividend.signum() * divisor.signum() } else { quotient }
}

fn fit(site: &Site, unscaled: I256, scale: u8) -> Option<Decimal> {
    let (precision, wanted) = result_digits(site);
    let unscaled = if scale > wanted { rounded_quotient(unscaled, ten_to(scale - wanted)) } else { unscaled };
    Decimal::new(unscaled.try_into().ok()?, scale.min(wanted)).fit(precision, wanted)
}
