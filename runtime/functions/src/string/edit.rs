//! Strings made by changing another.

use flinkc_core::row::check_size;
use flinkc_core::{Context, Result};
use flinkc_declare::function;

use super::needle::Needle;
use super::{chars, types};

/// `text` with `replacement` in the place of each `needle`. An empty `needle` is found around every character.
#[function(
    "REPLACE(text STRING, needle STRING, replacement STRING) -> STRING",
    example = "REPLACE('banana', 'an', 'o')" => "booa",
)]
#[inline]
fn replace<'a>(cx: &'a Context, text: &'a [u8], needle: &Needle, replacement: &[u8]) -> Result<&'a [u8]> {
    let Some(first) = needle.find(text) else { return Ok(text) };
    match (needle.bytes(), replacement) {
        ([], _) => interleave(cx, b"", cx.decode(text).split("").skip(1).map(str::as_bytes), replacement),
        // A single byte may be frequent, and these two ways have no branch that its places could mislead.
        (&[old], &[new]) => Ok(cx.slice(text.iter().map(|&byte| if byte == old { new } else { byte }))),
        (&[old], []) => {
            let (copy, mut kept) = (cx.bytes(text), first);
            for &byte in &text[first + 1..] {
                copy[kept] = byte;
                kept += usize::from(byte != old);
            }
            Ok(&copy[..kept])
        }
        (old, _) => interleave(cx, &text[..first], needle.split(&text[first + old.len()..]), replacement),
    }
}

#[inline]
fn interleave<'a, 't>(
    cx: &'a Context,
    first: &[u8],
    mut others: impl Iterator<Item = &'t [u8]>,
    separator: &[u8],
) -> Result<&'a [u8]> {
    cx.try_build(|out| {
        out.extend_from_slice(first);
        others.try_for_each(|piece| {
            out.extend_from_slice(separator);
            out.extend_from_slice(piece);
            check_size(out.len())
        })
    })
}

/// `text` with `replacement` in the place of `length` characters from `start`. It is unchanged if it has no character
/// at `start`, and a negative `length` reaches to its end.
#[function(
    "OVERLAY(text STRING, replacement STRING, start BIGINT, length BIGINT) -> STRING",
    syntax = "OVERLAY(text PLACING replacement FROM start FOR length)",
    returns = types::part_of_both,
    example = "OVERLAY('teapot' PLACING 'coffee' FROM 1 FOR 3)" => "coffeepot",
)]
fn overlay<'a>(cx: &'a Context, text: &'a [u8], replacement: &[u8], start: i64, length: i64) -> Result<&'a [u8]> {
    let parts = usize::try_from(start.saturating_sub(1)).ok().and_then(|before| chars::split(text, before));
    let Some((head, tail @ [_, ..])) = parts else { return Ok(text) };
    interleave(cx, head, [chars::skip(tail, usize::try_from(length).unwrap_or(usize::MAX))].into_iter(), replacement)
}

/// Without a length, as many characters are replaced as `replacement` has.
#[function(
    "OVERLAY(text STRING, replacement STRING, start BIGINT) -> STRING",
    syntax = "OVERLAY(text PLACING replacement FROM start)",
    returns = types::part_of_both,
    example = "OVERLAY('teapot' PLACING 'cu' FROM 4)" => "teacut",
)]
fn overwrite<'a>(cx: &'a Context, text: &'a [u8], replacement: &[u8], start: i64) -> Result<&'a [u8]> {
    overlay(cx, text, replacement, start, chars::count(replacement) as i64)
}

/// `count` copies of `text`.
#[function("REPEAT(text STRING, count BIGINT) -> STRING", example = "REPEAT('ab', 3)" => "ababab")]
fn repeat<'a>(cx: &'a Context, text: &[u8], count: i64) -> Result<&'a [u8]> {
    let copies = if text.is_empty() { 0 } else { chars::clamp(count) };
    check_size(copies.saturating_mul(text.len()))?;
    Ok(cx.build(|out| (0..copies).for_each(|_| out.extend_from_slice(text))))
}

/// The characters of `text`, last first.
#[function("REVERSE(text STRING) -> STRING", example = "REVERSE('größe')" => "eßörg")]
fn reverse<'a>(cx: &'a Context, text: &[u8]) -> &'a [u8] {
    if text.is_ascii() {
        return cx.slice(text.iter().rev().copied());
    }
    let text = cx.decode(text);
    cx.build_text(|out| out.extend(text.chars().rev())).as_bytes()
}

/// `text` with each character of `from` changed to the one at the same position in `to`, or dropped if `to` is too
/// short. A NULL `from` or `to` is like an empty one.
#[function(
    "TRANSLATE(text STRING, from STRING, to STRING) -> STRING",
    "TRANSLATE3(text STRING, from STRING, to STRING) -> STRING",
    example = "TRANSLATE('1,234.5 €', '., €', ',.')" => "1.234,5",
)]
fn translate<'a>(cx: &'a Context, text: &str, from: Option<&str>, to: Option<&str>) -> &'a str {
    let (from, to) = (from.unwrap_or_default(), to.unwrap_or_default());
    let ascii = from.is_ascii() && to.is_ascii();
    let translated = |c: char| match from.find(c) {
        None => Some(c),
        Some(at) if ascii => to.as_bytes().get(at).map(|&byte| char::from(byte)),
        Some(at) => to.chars().nth(from[..at].chars().count()),
    };
    cx.build_text(|out| out.extend(text.chars().filter_map(translated)))
}
