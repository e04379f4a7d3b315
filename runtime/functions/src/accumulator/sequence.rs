//! Values in order, any of which may be NULL. An element is a value followed by a 1, or empty for NULL.
//!
//! Values that only arrive, and stay in that order, are a `Collection::List`. Others are a `Collection::OrderedMap`
//! whose key is the row's sort key and then its number of arrival. Where rows are taken back, a second such map is
//! an index: between those two parts its key has the element.

use flinkc_core::state::{Entry, Exported};
use flinkc_core::value::{Direction, write_array};
use flinkc_core::{Context, Kind, Result};
use flinkc_declare::function;

use super::check_growth;
use crate::declaration::{Rest, Site};
use crate::json::write_list;

const ARRIVAL: usize = size_of::<i64>();

/// The bytes that sort as a row's keys do. `directions` has two flags for each key: descending, and NULL first.
#[function]
fn sort_key<'a>(cx: &'a Context, directions: &[u8], keys: Rest<'_, '_>) -> &'a [u8] {
    cx.build(|out| {
        for (key, &[descending, nulls_first]) in keys.iter().zip(directions.as_chunks().0) {
            Direction { descending: descending != 0, nulls_first: nulls_first != 0 }.write_key(out, key);
        }
    })
}

#[function]
fn append(cx: &Context, entry: &mut Entry<'_>, at: i32, value: Option<&[u8]>) {
    entry.push(at as usize, element(cx, value));
}

#[function]
fn append_all(entry: &mut Entry<'_>, at: i32, other: &[u8]) {
    Exported(other).items(at as usize).for_each(|item| entry.push(at as usize, item.value));
}

#[function]
fn insert(
    cx: &Context,
    entry: &mut Entry<'_>,
    at: i32,
    index: Option<i32>,
    value: Option<&[u8]>,
    order: &[u8],
    arrival: i64,
) {
    insert_element(cx, entry, at, index, element(cx, value), order, arrival);
}

/// Inserts the values of another entry, as if they came after the `arrivals` of this one.
#[function]
fn insert_all(cx: &Context, entry: &mut Entry<'_>, at: i32, index: Option<i32>, arrivals: i64, other: &[u8]) {
    for item in Exported(other).items(at as usize) {
        let (order, arrival) = split_arrival(item.key);
        insert_element(cx, entry, at, index, item.value, order, arrivals + arrival);
    }
}

/// Removes the oldest copy of a value with this sort key, if there is any.
#[function]
fn remove(cx: &Context, entry: &mut Entry<'_>, at: i32, index: i32, value: Option<&[u8]>, order: &[u8]) {
    let wanted = identity(cx, order, element(cx, value));
    let next = entry.ordered_seek(index as usize, wanted).next().map(|(key, ..)| split_arrival(key));
    if let Some((_, arrival)) = next.filter(|&(found, _)| found == wanted) {
        entry.ordered_remove(index as usize, with_arrival(cx, wanted, arrival));
        entry.ordered_remove(at as usize, with_arrival(cx, order, arrival));
    }
}

/// The first value of a map.
#[function]
fn first<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.ordered_first(at as usize).and_then(value_of).map(|value| &*cx.bytes(value))
}

/// The last value of a map.
#[function]
fn last<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32) -> Option<&'a [u8]> {
    entry.ordered_last(at as usize).and_then(value_of).map(|value| &*cx.bytes(value))
}

/// `LISTAGG`.
#[function]
fn joined<'a>(
    cx: &'a Context,
    entry: &mut Entry<'_>,
    at: i32,
    is_list: bool,
    separator: &[u8],
) -> Result<Option<&'a [u8]>> {
    if entry.is_empty(at as usize) {
        return Ok(None);
    }
    let join = |out: &mut Vec<u8>| {
        values(entry, at, is_list).flatten().enumerate().try_for_each(|(position, value)| {
            out.extend_from_slice(if position == 0 { &[] } else { separator });
            out.extend_from_slice(value);
            check_growth(out.len())
        })
    };
    cx.try_build(join).map(Some)
}

/// `ARRAY_AGG`.
#[function]
fn array<'a>(cx: &'a Context, site: &Site, entry: &mut Entry<'_>, at: i32, is_list: bool) -> Result<Option<&'a [u8]>> {
    let Kind::Array(element) = &site.result().kind else { unreachable!("ARRAY_AGG gives an array") };
    let values: Vec<_> = values(entry, at, is_list).collect();
    check_growth(values.iter().map(|value| value.map_or(0, <[u8]>::len).max(element.repr().width())).sum())?;
    Ok((!values.is_empty()).then(|| cx.build(|out| write_array(out, element, values))))
}

/// `JSON_ARRAYAGG` of values that are JSON already.
#[function]
fn json_array<'a>(cx: &'a Context, entry: &mut Entry<'_>, at: i32, is_list: bool) -> Result<&'a [u8]> {
    cx.try_build(|out| {
        write_list(out, *b"[]", values(entry, at, is_list).flatten(), |out, json| {
            out.extend_from_slice(json);
            check_growth(out.len())
        })
    })
}

fn values<'e>(entry: &'e Entry<'_>, at: i32, is_list: bool) -> impl Iterator<Item = Option<&'e [u8]>> {
    let listed = is_list.then(|| entry.members(at as usize).map(|(element, _)| element));
    let mapped = (!is_list).then(|| entry.ordered_from(at as usize, 0).map(|(_, element, _)| element));
    listed.into_iter().flatten().chain(mapped.into_iter().flatten()).map(value_of)
}

fn insert_element(
    cx: &Context,
    entry: &mut Entry<'_>,
    at: i32,
    index: Option<i32>,
    element: &[u8],
    order: &[u8],
    arrival: i64,
) {
    entry.ordered_add(at as usize, with_arrival(cx, order, arrival), element);
    if let Some(index) = index {
        entry.ordered_add(index as usize, with_arrival(cx, identity(cx, order, element), arrival), &[]);
    }
}

fn element<'a>(cx: &'a Context, value: Option<&[u8]>) -> &'a [u8] {
    value.map_or(&[], |value| concat(cx, &[value, &[1]]))
}

fn value_of(element: &[u8]) -> Option<&[u8]> {
    element.split_last().map(|(_, value)| value)
}

/// What copies have in common. The length keeps one from being a prefix of another.
fn identity<'a>(cx: &'a Context, order: &[u8], element: &[u8]) -> &'a [u8] {
    concat(cx, &[order, &(element.len() as u32).to_le_bytes(), element])
}

fn with_arrival<'a>(cx: &'a Context, start: &[u8], arrival: i64) -> &'a [u8] {
    concat(cx, &[start, &arrival.to_be_bytes()])
}

fn split_arrival(key: &[u8]) -> (&[u8], i64) {
    let (start, arrival) = key.split_last_chunk::<ARRIVAL>().expect("a key ends with a number of arrival");
    (start, i64::from_be_bytes(*arrival))
}

fn concat<'a>(cx: &'a Context, parts: &[&[u8]]) -> &'a [u8] {
    cx.build(|out| parts.iter().for_each(|part| out.extend_from_slice(part)))
}
