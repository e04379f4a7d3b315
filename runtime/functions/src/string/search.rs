//! Finding one string in another.

use flinkc_core::{Error, Result};
use flinkc_declare::function;
use memchr::memmem;

use super::chars;
use super::needle::Needle;

/// The position of the first `needle` in `text` from `start` on, or 0 if there is none. An empty `needle` is at 1.
#[function(
    "POSITION(needle STRING, text STRING, start BIGINT = 1) -> INT",
    syntax = "POSITION(needle IN text [FROM start])",
    example = "POSITION('an' IN 'banana')" => "2",
)]
#[inline]
fn position(needle: &Needle, text: &[u8], start: i64) -> i32 {
    if needle.bytes().is_empty() {
        return 1;
    }
    let rest = chars::skip(text, chars::clamp(start.saturating_sub(1)));
    needle.find(rest).map_or(0, |at| chars::count(&text[..text.len() - rest.len() + at]) as i32 + 1)
}

/// In a binary string, positions count bytes.
#[function(
    "POSITION(needle BYTES, bytes BYTES, start BIGINT = 1) -> INT",
    syntax = "POSITION(needle IN bytes [FROM start])",
    example = "POSITION(x'ff' IN x'c3a9ff')" => "3",
)]
fn position_in_bytes(needle: &[u8], bytes: &[u8], start: i64) -> i32 {
    let skipped = if needle.is_empty() { 0 } else { chars::clamp(start.saturating_sub(1)).min(bytes.len()) };
    memmem::find(&bytes[skipped..], needle).map_or(0, |at| (skipped + at + 1) as i32)
}

/// The same as `POSITION`.
#[function("LOCATE(needle STRING, text STRING, start BIGINT = 1) -> INT", example = "LOCATE('an', 'banana', 3)" => "4")]
#[inline]
fn locate(needle: &Needle, text: &[u8], start: i64) -> i32 {
    position(needle, text, start)
}

/// The position of the `nth` `needle` in `text` from `start` on, or 0 if there is none. A negative `start` counts from
/// the end and searches backwards.
#[function(
    "INSTR(text STRING, needle STRING, start BIGINT = 1, nth BIGINT = 1) -> INT",
    example = "INSTR('banana', 'an')" => "2",
    example = "INSTR('banana', 'a', -1, 2)" => "4",
)]
fn instr(text: &[u8], needle: &Needle, start: i64, nth: i64) -> Result<i32> {
    if nth < 1 {
        return Err(Error::new(format!("cannot find appearance number {nth}")).with_help("count appearances from 1"));
    }
    let length = needle.bytes().len();
    // Appearances may overlap, so each search gives up only one byte of the last.
    let found = match start {
        0 => None,
        _ if length == 0 => Some(if start > 0 { 0 } else { text.len() }),
        1.. => {
            let next = |from: usize| needle.find(&text[from..]).map(|at| from + at);
            let first = next(text.len() - chars::skip(text, chars::clamp(start - 1)).len());
            first.and_then(|first| (1..nth).try_fold(first, |at, _| next(at + 1)))
        }
        _ => {
            let previous = |end: usize| memmem::rfind(&text[..end], needle.bytes());
            let last = chars::split_back(text, chars::clamp(-(start + 1))).and_then(|(head, _)| previous(head.len()));
            last.and_then(|last| (1..nth).try_fold(last, |at, _| previous(at + length - 1)))
        }
    };
    Ok(found.map_or(0, |at| chars::count(&text[..at]) as i32 + 1))
}

/// Whether `text` begins with `prefix`.
#[function(
    "STARTSWITH(text STRING, prefix STRING) -> BOOLEAN",
    "STARTSWITH(text BYTES, prefix BYTES) -> BOOLEAN",
    example = "STARTSWITH('teapot', 'tea')" => "TRUE",
)]
#[inline]
fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.starts_with(prefix)
}

/// Whether `text` ends with `suffix`.
#[function(
    "ENDSWITH(text STRING, suffix STRING) -> BOOLEAN",
    "ENDSWITH(text BYTES, suffix BYTES) -> BOOLEAN",
    example = "ENDSWITH('teapot', 'tea')" => "FALSE",
)]
#[inline]
fn ends_with(text: &[u8], suffix: &[u8]) -> bool {
    text.ends_with(suffix)
}
