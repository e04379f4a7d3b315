//! The parts of aggregate functions that do not fit in fixed slots. `at` is the slot of a collection in the entry.
//!
//! Results are copied into the arena, so that no pointer into state outlives the call.

use flinkc_core::state::Entry;
use flinkc_core::value::write_sort_key;
use flinkc_core::{Context, Value};
use flinkc_declare::function;

/// Counts a value, and tells whether it is the first of its kind.
#[function]
fn distinct_add(entry: &mut Entry<'_>, at: i32, value: &[u8]) -> bool {
    entry.add(at as usize, value) == 1
}

/// Takes a value back, and tells whether it was the last of its kind.
#[function]
fn distinct_remove(entry: &mut Entry<'_>, at: i32, value: &[u8]) -> bool {
    entry.remove(at as usize, value) == Some(0)
}

#[function]
fn value_get<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.value(at as usize).map(|value| &*cx.bytes(value))
}

#[function]
fn value_set(entry: &mut Entry<'_>, at: i32, value: &[u8]) {
    entry.set_value(at as usize, value);
}

#[function]
fn ordered_add(cx: &Context, entry: &mut Entry<'_>, at: i32, value: Value<'_>) {
    entry.ordered_add(at as usize, cx.build(|key| write_sort_key(key, Some(value))), value.bytes);
}

#[function]
fn ordered_remove(cx: &Context, entry: &mut Entry<'_>, at: i32, value: Value<'_>) {
    entry.ordered_remove(at as usize, cx.build(|key| write_sort_key(key, Some(value))));
}

#[function]
fn ordered_first<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.ordered_first(at as usize).map(|value| &*cx.bytes(value))
}

#[function]
fn ordered_last<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.ordered_last(at as usize).map(|value| &*cx.bytes(value))
}
