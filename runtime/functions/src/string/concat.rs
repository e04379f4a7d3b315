//! Joining strings.

use flinkc_core::row::check_size;
use flinkc_core::types::Zone;
use flinkc_core::value::BytesAs;
use flinkc_core::{Context, Result, Value};
use flinkc_declare::function;

use super::types;
use crate::declaration::Rest;

/// `a` followed by `b`.
#[function(
    "||(a STRING, b STRING) -> STRING",
    "||(a BYTES, b BYTES) -> BYTES",
    syntax = "a || b",
    returns = types::both,
    example = "'tea' || 'pot'" => "teapot",
)]
#[inline]
fn append<'a>(cx: &'a Context, a: &[u8], b: &[u8]) -> Result<&'a [u8]> {
    check_size(a.len() + b.len())?;
    Ok(cx.build(|out| {
        out.extend_from_slice(a);
        out.extend_from_slice(b);
    }))
}

/// Beside a string, a number, boolean, date or time is first cast to `STRING`.
#[function(
    "||(a STRING, b ANY) -> STRING",
    "||(a ANY, b STRING) -> STRING",
    syntax = "a || b",
    returns = types::printed,
    example = "'q' || 17" => "q17",
)]
fn append_printed<'a>(cx: &'a Context, zone: &Zone, a: Value<'_>, b: Value<'_>) -> Result<&'a [u8]> {
    join(cx, b"", [a, b].into_iter(), |out, value| print(out, value, zone))
}

/// The strings one after another, or NULL if any is NULL.
#[function("CONCAT(first STRING, more STRING...) -> STRING", example = "CONCAT('a', 'b', 'c')" => "abc")]
#[inline]
fn concat<'a>(cx: &'a Context, first: Value<'a>, more: Rest<'a, '_>) -> Result<Option<&'a [u8]>> {
    all_present(first, more).map(|values| join(cx, b"", values, copy)).transpose()
}

/// Numbers, booleans, dates and times are first cast to `STRING`.
#[function(
    "CONCAT(first ANY, more ANY...) -> STRING",
    returns = types::printed,
    example = "CONCAT('gate ', 7)" => "gate 7",
)]
fn concat_printed<'a>(cx: &'a Context, zone: &Zone, first: Value<'a>, more: Rest<'a, '_>) -> Result<Option<&'a [u8]>> {
    all_present(first, more).map(|values| join(cx, b"", values, |out, value| print(out, value, zone))).transpose()
}

/// The strings that are not NULL, with `separator` between them.
#[function(
    "CONCAT_WS(separator STRING, texts STRING...) -> STRING",
    example = "CONCAT_WS('-', 'a', CAST(NULL AS STRING), 'c')" => "a-c",
)]
#[inline]
fn concat_ws<'a>(cx: &'a Context, separator: &[u8], texts: Rest<'a, '_>) -> Result<&'a [u8]> {
    join(cx, separator, texts.iter().flatten(), copy)
}

/// Numbers, booleans, dates and times are first cast to `STRING`.
#[function(
    "CONCAT_WS(separator STRING, values ANY...) -> STRING",
    returns = types::printed,
    example = "CONCAT_WS('/', 'a', 1, TRUE)" => "a/1/TRUE",
)]
fn concat_ws_printed<'a>(cx: &'a Context, zone: &Zone, separator: &[u8], values: Rest<'a, '_>) -> Result<&'a [u8]> {
    join(cx, separator, values.iter().flatten(), |out, value| print(out, value, zone))
}

#[inline]
fn all_present<'a>(first: Value<'a>, more: Rest<'a, '_>) -> Option<impl Iterator<Item = Value<'a>>> {
    more.iter().all(|value| value.is_some()).then(|| std::iter::once(first).chain(more.iter().flatten()))
}

#[inline]
fn join<'a, 'v>(
    cx: &'a Context,
    separator: &[u8],
    values: impl Iterator<Item = Value<'v>>,
    write: impl Fn(&mut Vec<u8>, Value<'v>),
) -> Result<&'a [u8]> {
    cx.try_build(|out| {
        values.enumerate().try_for_each(|(index, value)| {
            if index > 0 {
                out.extend_from_slice(separator);
            }
            write(out, value);
            check_size(out.len())
        })
    })
}

#[inline]
fn copy(out: &mut Vec<u8>, value: Value<'_>) {
    out.extend_from_slice(value.bytes);
}

fn print(out: &mut Vec<u8>, value: Value<'_>, zone: &Zone) {
    crate::print::display(out, value.display(zone, BytesAs::Utf8));
}
