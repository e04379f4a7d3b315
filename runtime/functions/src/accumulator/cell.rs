//! One value of any length, in a `Collection::Value`.

use flinkc_core::state::{Entry, Exported};
use flinkc_core::{Context, bytes};
use flinkc_declare::function;

#[function]
fn get<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> &'a [u8] {
    cx.bytes(entry.value(at as usize).unwrap_or_default())
}

#[function]
fn set(entry: &mut Entry<'_>, at: i32, value: &[u8]) {
    entry.set_value(at as usize, value);
}

/// -1, 0 or 1 as `value` is less than the stored one, equal to it or greater.
#[function]
fn compare(entry: &mut Entry<'_>, at: i32, value: &[u8]) -> i32 {
    bytes::compare(value, entry.value(at as usize).unwrap_or_default()) as i32
}

#[function]
fn exported(at: i32, other: &[u8]) -> &[u8] {
    Exported(other).items(at as usize).next().map_or(&[], |item| item.value)
}
