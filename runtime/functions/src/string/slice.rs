//! Lengths and parts of strings. Every part is borrowed from its argument.

use flinkc_declare::function;

use super::{chars, types};

/// The number of characters in `text`.
#[function(
    "CHAR_LENGTH(text STRING) -> INT",
    "CHARACTER_LENGTH(text STRING) -> INT",
    example = "CHAR_LENGTH('größe')" => "5",
)]
#[inline]
fn char_length(text: &[u8]) -> i32 {
    chars::count(text) as i32
}

/// The number of bytes in a binary string, or in the UTF-8 of `text`.
#[function("OCTET_LENGTH(text STRING) -> INT", "OCTET_LENGTH(bytes BYTES) -> INT", example = "OCTET_LENGTH('größe')" => "7")]
#[inline]
fn octet_length(text: &[u8]) -> i32 {
    text.len() as i32
}

/// `text` from the character at `start`, counted from 1. A negative `start` counts from the end, and 0 is like 1.
#[function(
    "SUBSTRING(text STRING, start BIGINT) -> STRING",
    "SUBSTR(text STRING, start BIGINT) -> STRING",
    returns = types::part_of::<0>,
    example = "SUBSTRING('teapot' FROM 4)" => "pot",
    example = "SUBSTR('teapot', -2)" => "ot",
)]
#[inline]
fn substring_from(text: &[u8], start: i64) -> &[u8] {
    if start >= 0 {
        chars::skip(text, chars::clamp(start - 1))
    } else {
        chars::split_back(text, chars::clamp(start.saturating_neg())).map_or(&[], |(_, tail)| tail)
    }
}

/// At most `length` characters of `text` from `start`, or NULL if `length` is negative.
#[function(
    "SUBSTRING(text STRING, start BIGINT, length BIGINT) -> STRING",
    "SUBSTR(text STRING, start BIGINT, length BIGINT) -> STRING",
    returns = types::part_of::<0>,
    example = "SUBSTRING('teapot' FROM 2 FOR 3)" => "eap",
)]
#[inline]
fn substring(text: &[u8], start: i64, length: i64) -> Option<&[u8]> {
    (length >= 0).then(|| left(substring_from(text, start), length))
}

/// The first `count` characters of `text`.
#[function(
    "LEFT(text STRING, count BIGINT) -> STRING",
    returns = types::part_of::<0>,
    example = "LEFT('teapot', 3)" => "tea",
)]
#[inline]
fn left(text: &[u8], count: i64) -> &[u8] {
    chars::take(text, chars::clamp(count))
}

/// The last `count` characters of `text`.
#[function(
    "RIGHT(text STRING, count BIGINT) -> STRING",
    returns = types::part_of::<0>,
    example = "RIGHT('teapot', 3)" => "pot",
)]
#[inline]
fn right(text: &[u8], count: i64) -> &[u8] {
    chars::split_back(text, chars::clamp(count)).map_or(text, |(_, tail)| tail)
}
