//! Arithmetic.

pub mod exponential;
pub mod random;
pub mod round;
pub mod sign;
pub mod trigonometry;

crate::group!("Arithmetic":
    sign::abs_exact, sign::abs_float, sign::abs_double, sign::sign_exact, sign::sign_float, sign::sign_double,
    round::whole_integer, round::floor_decimal, round::floor_float, round::floor_double,
    round::ceil_decimal, round::ceil_float, round::ceil_double,
    round::round_integer, round::round_decimal, round::round_float, round::round_double,
    round::truncate_integer, round::truncate_decimal, round::truncate_float, round::truncate_double,
    exponential::power, exponential::sqrt, exponential::exp, exponential::e,
    exponential::ln, exponential::log, exponential::log2, exponential::log10,
    trigonometry::pi, trigonometry::degrees, trigonometry::radians,
    trigonometry::sin, trigonometry::cos, trigonometry::tan, trigonometry::cot,
    trigonometry::asin, trigonometry::acos, trigonometry::atan, trigonometry::atan2,
    trigonometry::sinh, trigonometry::cosh, trigonometry::tanh,
    random::rand, random::rand_of_seed, random::rand_integer, random::rand_integer_of_seed,
);
