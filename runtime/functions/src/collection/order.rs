//! Functions that order the elements of an array.

use std::cmp::Reverse;

use flinkc_core::value::{Array, write_array};
use flinkc_core::{Context, Value};
use flinkc_declare::function;

use super::key::sort_key;

/// The elements in order. NULL counts as the smallest.
#[function(
    "ARRAY_SORT(array ARRAY<T>, ascending BOOLEAN = TRUE) -> ARRAY<T>",
    example = "ARRAY_SORT(ARRAY[2, NULL, 1])" => "[NULL, 1, 2]",
    example = "ARRAY_SORT(ARRAY[2, NULL, 1], FALSE)" => "[2, 1, NULL]",
)]
fn sort<'a>(cx: &'a Context, array: Array<'a>, ascending: bool) -> &'a [u8] {
    sort_with_nulls(cx, array, ascending, ascending)
}

/// The elements in order, with NULL first or last.
#[function(
    "ARRAY_SORT(array ARRAY<T>, ascending BOOLEAN, nulls_first BOOLEAN) -> ARRAY<T>",
    example = "ARRAY_SORT(ARRAY[2, NULL, 1], TRUE, FALSE)" => "[1, 2, NULL]",
)]
fn sort_with_nulls<'a>(cx: &'a Context, array: Array<'a>, ascending: bool, nulls_first: bool) -> &'a [u8] {
    let keys = array.iter().map(|element| element.map(|element| sort_key(cx, element)));
    let order = cx.slice_mut(keys.enumerate());
    if ascending {
        order.sort_unstable_by_key(|&(index, key)| (key.is_some() == nulls_first, key, index));
    } else {
        order.sort_unstable_by_key(|&(index, key)| (key.is_some() == nulls_first, Reverse(key), index));
    }
    cx.build(|out| write_array(out, array.element, order.iter().map(|&(index, _)| array.get(index))))
}

/// The smallest element that is not NULL, or NULL if there is none.
#[function("ARRAY_MIN(array ARRAY<T>) -> T", example = "ARRAY_MIN(ARRAY[2, NULL, 1])" => "1")]
fn min<'a>(cx: &'a Context, array: Array<'a>) -> Option<Value<'a>> {
    array.iter().flatten().min_by_key(|&element| sort_key(cx, element))
}

/// The largest element that is not NULL, or NULL if there is none.
#[function("ARRAY_MAX(array ARRAY<T>) -> T", example = "ARRAY_MAX(ARRAY[2, NULL, 1])" => "2")]
fn max<'a>(cx: &'a Context, array: Array<'a>) -> Option<Value<'a>> {
    array.iter().flatten().min_by_key(|&element| Reverse(sort_key(cx, element)))
}
