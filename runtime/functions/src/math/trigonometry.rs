//! Angles, in radians unless a name says otherwise.
//!
//! Each function comes from `std` or from `libm`, whichever agrees more often with Java in the last digit.

use flinkc_declare::function;

/// The ratio of a circle's circumference to its diameter. The parentheses may be left out.
#[function("PI() -> DOUBLE", example = "PI()" => "3.141592653589793")]
fn pi() -> f64 {
    std::f64::consts::PI
}

/// An angle in radians, as degrees.
#[function("DEGREES(x DOUBLE) -> DOUBLE", example = "DEGREES(PI())" => "180.0")]
fn degrees(x: f64) -> f64 {
    x.to_degrees()
}

/// An angle in degrees, as radians.
#[function("RADIANS(x DOUBLE) -> DOUBLE", example = "RADIANS(90)" => "1.5707963267948966")]
fn radians(x: f64) -> f64 {
    x.to_radians()
}

/// The sine.
#[function("SIN(x DOUBLE) -> DOUBLE", example = "SIN(1)" => "0.8414709848078965")]
fn sin(x: f64) -> f64 {
    x.sin()
}

/// The cosine.
#[function("COS(x DOUBLE) -> DOUBLE", example = "COS(PI())" => "-1.0")]
fn cos(x: f64) -> f64 {
    x.cos()
}

/// The tangent.
#[function("TAN(x DOUBLE) -> DOUBLE", example = "TAN(1)" => "1.5574077246549023")]
fn tan(x: f64) -> f64 {
    x.tan()
}

/// The cotangent.
#[function("COT(x DOUBLE) -> DOUBLE", example = "COT(0)" => "Infinity")]
fn cot(x: f64) -> f64 {
    1.0 / x.tan()
}

/// The angle whose sine is `x`, or NaN.
#[function("ASIN(x DOUBLE) -> DOUBLE", example = "ASIN(1)" => "1.5707963267948966")]
fn asin(x: f64) -> f64 {
    libm::asin(x)
}

/// The angle whose cosine is `x`, or NaN.
#[function("ACOS(x DOUBLE) -> DOUBLE", example = "ACOS(2)" => "NaN")]
fn acos(x: f64) -> f64 {
    libm::acos(x)
}

/// The angle whose tangent is `x`.
#[function("ATAN(x DOUBLE) -> DOUBLE", example = "ATAN(1)" => "0.7853981633974483")]
fn atan(x: f64) -> f64 {
    libm::atan(x)
}

/// The angle of the point (`x`, `y`).
#[function("ATAN2(y DOUBLE, x DOUBLE) -> DOUBLE", example = "ATAN2(1, -1)" => "2.356194490192345")]
fn atan2(y: f64, x: f64) -> f64 {
    libm::atan2(y, x)
}

/// The hyperbolic sine.
#[function("SINH(x DOUBLE) -> DOUBLE", example = "SINH(1)" => "1.1752011936438014")]
fn sinh(x: f64) -> f64 {
    libm::sinh(x)
}

/// The hyperbolic cosine.
#[function("COSH(x DOUBLE) -> DOUBLE", example = "COSH(2)" => "3.7621956910836314")]
fn cosh(x: f64) -> f64 {
    libm::cosh(x)
}

/// The hyperbolic tangent.
#[function("TANH(x DOUBLE) -> DOUBLE", example = "TANH(100)" => "1.0")]
fn tanh(x: f64) -> f64 {
    x.tanh()
}
