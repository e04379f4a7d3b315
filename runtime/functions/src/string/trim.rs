//! Trimming and padding.

use flinkc_core::row::check_size;
use flinkc_core::{Context, Result};
use flinkc_declare::function;

use super::{chars, types};

/// `text` without any of `characters`, by default a space, at its start (`LEADING`), its end (`TRAILING`) or `BOTH`.
#[function(
    "TRIM(side KEYWORD, characters STRING, text STRING) -> STRING",
    syntax = "TRIM([[BOTH | LEADING | TRAILING] [characters] FROM] text)",
    returns = types::part_of::<2>,
    example = "TRIM('  tea ')" => "tea",
    example = "TRIM(LEADING '0' FROM '0070')" => "70",
)]
#[inline]
fn trim<'a>(side: &[u8], characters: &str, text: &'a str) -> &'a str {
    match side {
        b"LEADING" => ltrim(text, characters),
        b"TRAILING" => rtrim(text, characters),
        _ => btrim(text, characters),
    }
}

/// `text` without any of `characters` at its start.
#[function(
    "LTRIM(text STRING, characters STRING = ' ') -> STRING",
    returns = types::part_of::<0>,
    example = "LTRIM('banana', 'ab')" => "nana",
)]
#[inline]
fn ltrim<'a>(text: &'a str, characters: &str) -> &'a str {
    text.trim_start_matches(among(characters))
}

/// `text` without any of `characters` at its end.
#[function(
    "RTRIM(text STRING, characters STRING = ' ') -> STRING",
    returns = types::part_of::<0>,
    example = "RTRIM('banana', 'an')" => "b",
)]
#[inline]
fn rtrim<'a>(text: &'a str, characters: &str) -> &'a str {
    text.trim_end_matches(among(characters))
}

/// `text` without any of `characters` at either end.
#[function("BTRIM(text STRING, characters STRING = ' ') -> STRING", example = "BTRIM('banana', 'ab')" => "nan")]
#[inline]
fn btrim<'a>(text: &'a str, characters: &str) -> &'a str {
    text.trim_matches(among(characters))
}

#[inline]
fn among(characters: &str) -> impl Fn(char) -> bool {
    |c| characters.chars().any(|listed| listed == c)
}

/// `text` cut to `length` characters, or filled up to it at the start with copies of `padding`. NULL if `length` is
/// negative or `padding` is empty.
#[function("LPAD(text STRING, length BIGINT, padding STRING = ' ') -> STRING", example = "LPAD('7', 3, '0')" => "007")]
fn lpad<'a>(cx: &'a Context, text: &'a [u8], length: i64, padding: &[u8]) -> Result<Option<&'a [u8]>> {
    pad(cx, [b"", text], length, padding)
}

/// `text` cut to `length` characters, or filled up to it at the end with copies of `padding`. NULL if `length` is
/// negative or `padding` is empty.
#[function(
    "RPAD(text STRING, length BIGINT, padding STRING = ' ') -> STRING",
    example = "RPAD('a', 4, '-=')" => "a-=-",
)]
fn rpad<'a>(cx: &'a Context, text: &'a [u8], length: i64, padding: &[u8]) -> Result<Option<&'a [u8]>> {
    pad(cx, [text, b""], length, padding)
}

/// Pads between two texts, of which one is empty.
fn pad<'a>(cx: &'a Context, [before, after]: [&'a [u8]; 2], length: i64, padding: &[u8]) -> Result<Option<&'a [u8]>> {
    let (text, period) = (if before.is_empty() { after } else { before }, chars::count(padding));
    if length < 0 || period == 0 {
        return Ok(None);
    }
    let length = chars::clamp(length);
    if let Some((head, _)) = chars::split(text, length) {
        return Ok(Some(head));
    }
    let missing = length.saturating_sub(chars::count(text));
    let (copies, partial) = (missing / period, chars::take(padding, missing % period));
    check_size(copies.saturating_mul(padding.len()).saturating_add(partial.len() + text.len()))?;
    Ok(Some(cx.build(|out| {
        out.extend_from_slice(before);
        (0..copies).for_each(|_| out.extend_from_slice(padding));
        out.extend_from_slice(partial);
        out.extend_from_slice(after);
    })))
}
