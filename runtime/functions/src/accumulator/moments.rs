//! Variance by Welford's method, which keeps its digits where a sum of squares would lose them.

use flinkc_core::Value;
use flinkc_core::row::{self, Scalar};
use flinkc_core::state::Entry;
use flinkc_declare::function;

use super::to_double;

/// The size of the slots.
pub const SIZE: usize = 32;

#[derive(Clone, Copy)]
struct Moments {
    count: i64,
    mean: f64,
    /// The sum of the squares of the distances from the mean.
    squares: f64,
    /// Infinite values and NaNs are only counted, so that taking them back leaves no trace.
    not_finite: i64,
}

impl Moments {
    #[inline]
    fn read(slots: &[u8], at: i32) -> Self {
        let slots = &slots[at as usize..][..SIZE];
        let (count, not_finite) = (row::get(slots, 0), row::get(slots, 24));
        Self { count, mean: row::get(slots, 8), squares: row::get(slots, 16), not_finite }
    }

    #[inline]
    fn write(self, slots: &mut [u8], at: i32) {
        let slots = &mut slots[at as usize..][..SIZE];
        self.count.write(slots);
        self.mean.write(&mut slots[8..]);
        self.squares.write(&mut slots[16..]);
        self.not_finite.write(&mut slots[24..]);
    }
}

/// Counts a value in if `sign` is 1, and takes it back if it is -1.
#[function]
fn update(entry: &mut Entry<'_>, at: i32, value: Value<'_>, sign: i64) {
    let (mut moments, value) = (Moments::read(entry.slots(), at), to_double(value));
    if value.is_finite() {
        moments.count += sign;
        let (distance, sign) = (value - moments.mean, sign as f64);
        moments.mean = if moments.count == 0 { 0.0 } else { moments.mean + sign * distance / moments.count as f64 };
        // Taking values back leaves rounding errors, which must not show where the truth is plain.
        let squares = moments.squares + sign * distance * (value - moments.mean);
        moments.squares = if moments.count <= 1 || squares < 0.0 { 0.0 } else { squares };
    } else {
        moments.not_finite += sign;
    }
    moments.write(entry.slots(), at);
}

#[function]
fn merge(entry: &mut Entry<'_>, at: i32, other: &[u8]) {
    let (mut moments, other) = (Moments::read(entry.slots(), at), Moments::read(other, at));
    let count = moments.count + other.count;
    if other.count != 0 && count != 0 {
        let (distance, share) = (other.mean - moments.mean, other.count as f64 / count as f64);
        moments.squares += other.squares + distance * (moments.count as f64 * share) * distance;
        moments.mean += distance * share;
    }
    Moments { count, not_finite: moments.not_finite + other.not_finite, ..moments }.write(entry.slots(), at);
}

#[function]
fn variance(entry: &mut Entry<'_>, at: i32, is_sample: bool) -> Option<f64> {
    let moments = Moments::read(entry.slots(), at);
    let freedom = moments.count + moments.not_finite - i64::from(is_sample);
    (freedom > 0).then(|| if moments.not_finite > 0 { f64::NAN } else { moments.squares / freedom as f64 })
}

#[function]
fn deviation(entry: &mut Entry<'_>, at: i32, is_sample: bool) -> Option<f64> {
    variance(entry, at, is_sample).map(f64::sqrt)
}

/// The integer that `value` is but for rounding errors, or else `value`. Cutting 8.999... to 8 would be wrong by one.
#[function]
fn snap_to_integer(value: f64) -> f64 {
    const RELATIVE_ERROR: f64 = 1e-12;
    if (value - value.round()).abs() <= value * RELATIVE_ERROR { value.round() } else { value }
}
