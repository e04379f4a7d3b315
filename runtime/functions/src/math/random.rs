//! Random numbers, from the generator that `java.util.Random` specifies, so that a seed gives Flink's numbers.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};

use flinkc_core::{Context, Error, Result};
use flinkc_declare::function;

use crate::declaration::{Function, Prepare};

thread_local! {
    static UNSEEDED: Generator = Generator::new(RandomState::new().hash_one(()) as i64);
}

/// A random number from 0 up to, but without, 1.
#[function("RAND() -> DOUBLE", volatile, example = "FLOOR(RAND())" => "0.0")]
fn rand() -> f64 {
    UNSEEDED.with(Generator::fraction)
}

/// The same, from a sequence. A literal `seed` starts one for all rows, and any other starts one for each row.
#[function("RAND(seed INTEGRAL) -> DOUBLE", example = "RAND(1)" => "0.7308781907032909")]
fn rand_of_seed(seed: i64) -> f64 {
    Generator::new(seed).fraction()
}

/// A random integer from 0 up to, but without, `bound`.
#[function("RAND_INTEGER(bound INT) -> INT", volatile, example = "RAND_INTEGER(6) BETWEEN 0 AND 5" => "TRUE")]
fn rand_integer(bound: i32) -> Result<i32> {
    UNSEEDED.with(|generator| generator.below(bound))
}

/// The same, from a sequence that `seed` starts as it does for `RAND`.
#[function(
    "RAND_INTEGER(seed INTEGRAL, bound INT) -> INT",
    example = "RAND_INTEGER(1, 1000)" => "985",
)]
fn rand_integer_of_seed(seed: i64, bound: i32) -> Result<i32> {
    Generator::new(seed).below(bound)
}

/// `RAND` with a literal seed.
#[function(volatile)]
fn rand_in_sequence(cx: &Context, seed: &Seed) -> f64 {
    seed.draw(cx, Generator::fraction)
}

/// `RAND_INTEGER` with a literal seed.
#[function(volatile)]
fn rand_integer_in_sequence(cx: &Context, seed: &Seed, bound: i32) -> Result<i32> {
    seed.draw(cx, |generator| generator.below(bound))
}

/// Whether a function's result depends on how often it has been called.
pub fn is_sequence(function: &Function) -> bool {
    [&rand_in_sequence::DECLARATION, &rand_integer_in_sequence::DECLARATION].contains(&function)
}

/// The start of one call's sequence. The rest is in the context, where a checkpoint finds it.
struct Seed(u64);

impl Prepare for Seed {
    fn prepare(seed: &str) -> Result<Self> {
        seed.parse().map(|seed| Self(Generator::new(seed).0.get())).map_err(|_| Error::new("a seed must be an integer"))
    }
}

impl Seed {
    fn draw<T>(&self, cx: &Context, draw: impl FnOnce(&Generator) -> T) -> T {
        let mut state = cx.sequence(std::ptr::from_ref(self).addr(), self.0);
        let generator = Generator(Cell::new(*state));
        let drawn = draw(&generator);
        *state = generator.0.get();
        drawn
    }
}

/// A linear congruential generator, of whose state the low 48 bits count.
struct Generator(Cell<u64>);

impl Generator {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn new(seed: i64) -> Self {
        Self(Cell::new(seed as u64 ^ Self::MULTIPLIER))
    }

    fn bits(&self, count: u32) -> u64 {
        self.0.update(|state| state.wrapping_mul(Self::MULTIPLIER).wrapping_add(11));
        self.0.get() << 16 >> (64 - count)
    }

    fn fraction(&self) -> f64 {
        (self.bits(26) << 27 | self.bits(27)) as f64 / (1u64 << 53) as f64
    }

    fn below(&self, bound: i32) -> Result<i32> {
        let Ok(bound @ 1..) = u64::try_from(bound) else {
            return Err(Error::new(format!("no integer from 0 up is below the bound {bound}"))
                .with_help("give RAND_INTEGER a bound of 1 or more"));
        };
        if bound.is_power_of_two() {
            return Ok(((self.bits(31) * bound) >> 31) as i32);
        }
        // A draw from the last, partial run of `bound` numbers would favour the small results.
        let fair_draws = (1 << 31) / bound * bound;
        loop {
            let draw = self.bits(31);
            if draw < fair_draws {
                return Ok((draw % bound) as i32);
            }
        }
    }
}
