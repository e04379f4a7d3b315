//! Functions that join and cut arrays without looking at their elements, and `ARRAY_JOIN`.

use flinkc_core::value::{Array, write_array};
use flinkc_core::{Context, Result, Value, row};
use flinkc_declare::function;

use super::{build_array, check_total_size};
use crate::declaration::Rest;

/// The array with `element`, which may be NULL, at its end.
#[function(
    "ARRAY_APPEND(array ARRAY<T>, element T) -> ARRAY<T>",
    example = "ARRAY_APPEND(ARRAY[1, 2], 3)" => "[1, 2, 3]",
)]
fn append<'a>(cx: &'a Context, array: Array<'a>, element: Option<Value<'a>>) -> &'a [u8] {
    build_array(cx, array.element, array.len() + 1, array.iter().chain([element]))
}

/// The array with `element`, which may be NULL, at its start.
#[function(
    "ARRAY_PREPEND(array ARRAY<T>, element T) -> ARRAY<T>",
    example = "ARRAY_PREPEND(ARRAY[1, 2], 3)" => "[3, 1, 2]",
)]
fn prepend<'a>(cx: &'a Context, array: Array<'a>, element: Option<Value<'a>>) -> &'a [u8] {
    build_array(cx, array.element, array.len() + 1, [element].into_iter().chain(array.iter()))
}

/// The elements of all the arrays in order, or NULL if any array is NULL.
#[function(
    "ARRAY_CONCAT(array ARRAY<T>, more ARRAY<T>...) -> ARRAY<T>",
    example = "ARRAY_CONCAT(ARRAY[1, 2], ARRAY[2], ARRAY[3])" => "[1, 2, 2, 3]",
)]
fn concat<'a>(cx: &'a Context, array: Value<'a>, more: Rest<'a, '_>) -> Result<Option<&'a [u8]>> {
    let all = [Some(array)].into_iter().chain(more.iter());
    check_total_size(all.clone())?;
    let count = all.clone().map(|array| Some(array?.array().len())).sum::<Option<usize>>();
    let elements = all.flatten().flat_map(|array| array.array().iter());
    Ok(count.map(|count| build_array(cx, array.array().element, count, elements)))
}

/// The elements from `first` to `last`, both included. Positions count from 1, or back from -1; 0 is the same as 1.
#[function(
    "ARRAY_SLICE(array ARRAY<T>, first INTEGRAL, last INTEGRAL = -1) -> ARRAY<T>",
    example = "ARRAY_SLICE(ARRAY[1, 2, 3, 4], 2, 3)" => "[2, 3]",
    example = "ARRAY_SLICE(ARRAY[1, 2, 3, 4], -2)" => "[3, 4]",
)]
fn slice<'a>(cx: &'a Context, array: Array<'a>, first: i64, last: i64) -> &'a [u8] {
    let len = array.len() as i64;
    let from_start = |position: i64| if position < 0 { position + len + 1 } else { position };
    let (first, last) = (from_start(first), from_start(last));
    let (start, end) = (first.max(1) - 1, if last == 0 { 1 } else { last }.clamp(0, len));
    cx.build(|out| write_array(out, array.element, (start as usize..end as usize).map(|index| array.get(index))))
}

/// The elements from last to first.
#[function("ARRAY_REVERSE(array ARRAY<T>) -> ARRAY<T>", example = "ARRAY_REVERSE(ARRAY[1, NULL, 3])" => "[3, NULL, 1]")]
fn reverse<'a>(cx: &'a Context, array: Array<'a>) -> &'a [u8] {
    cx.build(|out| write_array(out, array.element, array.iter().rev()))
}

/// The elements that are not NULL, with `delimiter` between them.
#[function(
    "ARRAY_JOIN(array ARRAY<STRING>, delimiter STRING) -> STRING",
    example = "ARRAY_JOIN(ARRAY['a', NULL, 'c'], '|')" => "a|c",
)]
fn join<'a>(cx: &'a Context, array: Array<'_>, delimiter: &[u8]) -> Result<&'a [u8]> {
    joined(cx, array.iter().flatten().map(|element| element.bytes), delimiter)
}

/// The elements with `delimiter` between them, and `replacement` for each NULL.
#[function(
    "ARRAY_JOIN(array ARRAY<STRING>, delimiter STRING, replacement STRING) -> STRING",
    example = "ARRAY_JOIN(ARRAY['a', NULL, 'c'], '|', '?')" => "a|?|c",
)]
fn join_with_nulls<'a>(cx: &'a Context, array: Array<'_>, delimiter: &[u8], replacement: &[u8]) -> Result<&'a [u8]> {
    joined(cx, array.iter().map(|element| element.map_or(replacement, |element| element.bytes)), delimiter)
}

fn joined<'a, 'b>(cx: &'a Context, parts: impl Iterator<Item = &'b [u8]>, delimiter: &[u8]) -> Result<&'a [u8]> {
    cx.try_build(|out| {
        parts.enumerate().try_for_each(|(index, part)| {
            out.extend_from_slice(if index > 0 { delimiter } else { &[] });
            out.extend_from_slice(part);
            row::check_size(out.len())
        })
    })
}
