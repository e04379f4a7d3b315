//! The parts of SQL's operators that are too large to be instructions.

use flinkc_core::value::Array;
use flinkc_core::{Context, Value};
use flinkc_declare::function;

use crate::collection::key::sort_key;

#[function]
fn float_remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

/// `GREATEST` of two values that are stored as integers.
#[function]
fn greater_integer(a: i128, b: i128) -> i128 {
    a.max(b)
}

/// `LEAST` of two values that are stored as integers.
#[function]
fn lesser_integer(a: i128, b: i128) -> i128 {
    a.min(b)
}

/// `GREATEST` of two values of any one type.
#[function]
fn greater<'a>(cx: &'a Context, a: Value<'a>, b: Value<'a>) -> Value<'a> {
    if sort_key(cx, a) >= sort_key(cx, b) { a } else { b }
}

/// `LEAST` of two values of any one type.
#[function]
fn lesser<'a>(cx: &'a Context, a: Value<'a>, b: Value<'a>) -> Value<'a> {
    if sort_key(cx, a) <= sort_key(cx, b) { a } else { b }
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

/// `IN` over a long list of rows that have no NULL field. It is NULL if only the NULL fields of `row` leave it open.
#[function]
fn row_in_sorted(row: Value<'_>, list: Array<'_>) -> Option<bool> {
    let fields = || row.row().iter();
    if fields().all(|field| field.is_some()) {
        return Some(in_sorted(row.bytes, list));
    }
    let could_equal = |item: Value<'_>| {
        fields().zip(item.row().iter()).all(|(ours, theirs)| ours.zip(theirs).is_none_or(|(a, b)| a.bytes == b.bytes))
    };
    (!list.iter().flatten().any(could_equal)).then_some(false)
}
