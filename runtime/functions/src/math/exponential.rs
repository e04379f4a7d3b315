//! Powers and logarithms.

use flinkc_declare::function;

/// `base` raised to `exponent`.
#[function(
    "POWER(base DOUBLE, exponent DOUBLE) -> DOUBLE",
    "POW(base DOUBLE, exponent DOUBLE) -> DOUBLE",
    example = "POWER(2, 10)" => "1024.0",
)]
fn power(base: f64, exponent: f64) -> f64 {
    // C gives 1 for these, and Java NaN.
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}

/// The square root, which is NaN below zero.
#[function("SQRT(x DOUBLE) -> DOUBLE", example = "SQRT(6.25)" => "2.5")]
fn sqrt(x: f64) -> f64 {
    x.sqrt() + 0.0
}

/// Euler's number raised to `x`.
#[function("EXP(x DOUBLE) -> DOUBLE", example = "EXP(2)" => "7.38905609893065")]
fn exp(x: f64) -> f64 {
    x.exp()
}

/// Euler's number.
#[function("E() -> DOUBLE", example = "E()" => "2.718281828459045")]
fn e() -> f64 {
    std::f64::consts::E
}

/// The natural logarithm, which is NaN below zero.
#[function("LN(x DOUBLE) -> DOUBLE", "LOG(x DOUBLE) -> DOUBLE", example = "LN(E())" => "1.0")]
fn ln(x: f64) -> f64 {
    x.ln()
}

/// `LN(x) / LN(base)`.
#[function("LOG(base DOUBLE, x DOUBLE) -> DOUBLE", example = "LOG(3, 81)" => "4.0")]
fn log(base: f64, x: f64) -> f64 {
    x.ln() / base.ln()
}

/// `LOG(2, x)`.
#[function("LOG2(x DOUBLE) -> DOUBLE", example = "LOG2(1024)" => "10.0")]
fn log2(x: f64) -> f64 {
    log(2.0, x)
}

/// The logarithm to base 10.
#[function("LOG10(x DOUBLE) -> DOUBLE", example = "LOG10(1000)" => "3.0")]
fn log10(x: f64) -> f64 {
    libm::log10(x)
}
