//! `ABS` and `SIGN`.

use flinkc_core::types::{Decimal, power_of_ten};
use flinkc_declare::function;

/// `x` without its sign. The smallest integer of each type has no opposite, and stays as it is.
#[function(
    "ABS(x INTEGRAL) -> TYPE OF x",
    "ABS(x DECIMAL) -> TYPE OF x",
    "ABS(x INTERVAL SECOND) -> TYPE OF x",
    "ABS(x INTERVAL MONTH) -> TYPE OF x",
    example = "ABS(-4.50)" => "4.50",
    example = "ABS(INTERVAL '-2' MONTH)" => "+0-02",
)]
fn abs_exact(x: i128) -> i128 {
    x.wrapping_abs()
}

/// `x` without its sign.
#[function("ABS(x FLOAT) -> FLOAT", example = "ABS(CAST(-0.1 AS FLOAT))" => "0.1")]
fn abs_float(x: f32) -> f32 {
    x.abs()
}

/// `x` without its sign.
#[function("ABS(x DOUBLE) -> DOUBLE", example = "ABS(-2.5e0)" => "2.5")]
fn abs_double(x: f64) -> f64 {
    x.abs()
}

/// -1, 0 or 1, in the type of `x`.
#[function("SIGN(x INTEGRAL) -> TYPE OF x", "SIGN(x DECIMAL) -> TYPE OF x", example = "SIGN(-4.50)" => "-1.00")]
fn sign_exact(x: Decimal) -> i128 {
    x.unscaled().signum() * power_of_ten(x.scale())
}

/// -1 or 1, or `x` itself if it is zero or NaN.
#[function("SIGN(x FLOAT) -> FLOAT", example = "SIGN(CAST(0.1 AS FLOAT))" => "1.0")]
fn sign_float(x: f32) -> f32 {
    sign_double(x.into()) as f32
}

/// -1 or 1, or `x` itself if it is zero or NaN.
#[function("SIGN(x DOUBLE) -> DOUBLE", example = "SIGN(0e0)" => "0.0")]
fn sign_double(x: f64) -> f64 {
    if x == 0.0 { x } else { x.signum() }
}
