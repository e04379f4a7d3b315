//! The values that `DISTINCT` has seen.
//!
//! A `Collection::Multiset` counts the copies of each. Where none is ever taken back, calls that differ in their
//! filters share a `Collection::TalliedMultiset` instead, whose tallies have a bit for each filter that a copy passed.

use flinkc_core::row;
use flinkc_core::state::{Entry, Exported};
use flinkc_declare::function;

/// Counts copies of a value, and tells whether they are the first.
#[function]
fn add(entry: &mut Entry<'_>, at: i32, value: &[u8], copies: i64) -> bool {
    entry.add_copies(at as usize, value, copies as u64) == copies as u64
}

/// Starts to fetch the place of a value.
#[function]
#[inline]
fn prefetch(entry: &mut Entry<'_>, at: i32, value: &[u8]) {
    entry.prefetch_member(at as usize, value);
}

/// Takes a copy back, and tells whether it was the last.
#[function]
fn remove(entry: &mut Entry<'_>, at: i32, value: &[u8]) -> bool {
    entry.remove(at as usize, value) == Some(0)
}

/// Notes the filters that a value passed, and returns those that it passed for the first time.
#[function]
#[inline]
fn mark(entry: &mut Entry<'_>, at: i32, value: &[u8], filters: i64) -> i64 {
    filters & !(entry.tally_bits(at as usize, value, filters as u64) as i64)
}

/// The value of the item at `position` of an exported set.
#[function]
fn exported_value(other: &[u8], position: i32) -> &[u8] {
    Exported(other).item(position as u32).value
}

/// Its number of copies.
#[function]
fn exported_copies(other: &[u8], position: i32) -> i64 {
    Exported(other).item(position as u32).copies as i64
}

/// The filters that it passed.
#[function]
fn exported_filters(other: &[u8], position: i32) -> i64 {
    row::get(Exported(other).item(position as u32).key, 0)
}

/// The position of the item after it, or 0.
#[function]
fn exported_next(other: &[u8], position: i32) -> i32 {
    Exported(other).item(position as u32).next as i32
}
