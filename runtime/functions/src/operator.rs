//! The parts of SQL's operators that are too large to be instructions.

use flinkc_core::value::Array;
use flinkc_declare::function;

#[function]
fn float_remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

/// `IN` over a long list of constants, which the compiler has sorted by their encoded bytes.
#[function]
fn in_sorted(value: &[u8], list: Array<'_>) -> bool {
    let (mut low, mut high) = (0, list.len());
    while low < high {
        let middle = low.midpoint(high);
        match list.get(middle).map(|item| item.bytes).cmp(&Some(value)) {
            std::cmp::Ordering::Equal => return true,
            std::cmp::Ordering::Less => low = middle + 1,
            std::cmp::Ordering::Greater => high = middle,
        }
    }
    false
}
