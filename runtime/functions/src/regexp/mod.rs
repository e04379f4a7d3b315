//! Regular expressions, with Java's syntax and meaning.
//!
//! `java` rewrites a pattern for Rust's engines, `matcher` chooses between them, and `pattern` keeps what is compiled.
//! `landmark` and `greedy` spare the engines most rows of a typical query.

mod greedy;
mod java;
mod landmark;
mod matcher;
pub(crate) mod pattern;
pub mod similar;
#[cfg(test)]
mod tests;

use std::ops::Range;

use flinkc_core::row::check_size;
use flinkc_core::{Context, Result};
use flinkc_declare::function;

use self::pattern::Pattern;
use crate::declaration::Site;
use crate::string::chars;
use crate::string::split::string_array;

crate::group!("Regular expressions":
    regexp, extract, extract_all, substr, replace, count, instr, similar::similar_to, similar::similar_to_escaped,
);

/// Whether `pattern` matches anywhere in `text`. An empty pattern never does. A malformed one gives a warning and
/// `FALSE` here, and NULL in the functions below.
#[function("REGEXP(text STRING, pattern STRING) -> BOOLEAN", example = "REGEXP('room 12', '\\d+')" => "TRUE")]
#[inline]
fn regexp(cx: &Context, site: &Site, text: &str, pattern: &Pattern) -> Result<bool> {
    pattern.or_warn(cx, site).filter(|matcher| !matcher.is_empty()).map_or(Ok(false), |matcher| matcher.is_match(text))
}

/// What `group` captured in the first match, where group 0 is the whole match. NULL if there is no such capture.
#[function(
    "REGEXP_EXTRACT(text STRING, pattern STRING, group BIGINT = 0) -> STRING",
    example = "REGEXP_EXTRACT('qty=3', '(\\w+)=(\\d+)', 2)" => "3",
)]
#[inline]
fn extract<'a>(cx: &Context, site: &Site, text: &'a str, pattern: &Pattern, group: i64) -> Result<Option<&'a str>> {
    let Some((matcher, group)) = pattern.with_group(cx, site, group) else { return Ok(None) };
    Ok(matcher.find(text, 0, group)?.and_then(|found| text.get(found.group?)))
}

/// What `group` captured in each match, or NULL if the pattern has no such group.
#[function(
    "REGEXP_EXTRACT_ALL(text STRING, pattern STRING, group BIGINT = 1) -> ARRAY<STRING>",
    example = "REGEXP_EXTRACT_ALL('a=1, b=2', '(\\w)=(\\d)')" => "[a, b]",
)]
fn extract_all<'a>(
    cx: &'a Context,
    site: &Site,
    text: &str,
    pattern: &Pattern,
    group: i64,
) -> Result<Option<&'a [u8]>> {
    let Some((matcher, group)) = pattern.with_group(cx, site, group) else { return Ok(None) };
    let mut captures = pattern.captures.borrow_mut();
    captures.clear();
    for found in matcher.find_all(text, group) {
        check_size(captures.len() * size_of::<u64>())?;
        captures.push(found?.group);
    }
    let element = |capture: &Option<Range<usize>>| text.as_bytes().get(capture.clone()?);
    string_array(cx, captures.iter().map(element)).map(Some)
}

/// The first match, or NULL if there is none.
#[function("REGEXP_SUBSTR(text STRING, pattern STRING) -> STRING", example = "REGEXP_SUBSTR('a12b3', '\\d+')" => "12")]
#[inline]
fn substr<'a>(cx: &Context, site: &Site, text: &'a str, pattern: &Pattern) -> Result<Option<&'a str>> {
    extract(cx, site, text, pattern, 0)
}

/// `text` with `replacement` in the place of each match. The replacement is plain text, in which `$1` means nothing.
#[function(
    "REGEXP_REPLACE(text STRING, pattern STRING, replacement STRING) -> STRING",
    example = "REGEXP_REPLACE('a12b3', '\\d+', '#')" => "a#b#",
)]
fn replace<'a>(
    cx: &'a Context,
    site: &Site,
    text: &str,
    pattern: &Pattern,
    replacement: &[u8],
) -> Result<Option<&'a [u8]>> {
    let Some(matcher) = pattern.or_warn(cx, site) else { return Ok(None) };
    let replaced = cx.try_build(|out| {
        let mut copied = 0;
        for found in matcher.find_all(text, 0) {
            let Range { start, end } = found?.whole;
            out.extend_from_slice(&text.as_bytes()[copied..start]);
            out.extend_from_slice(replacement);
            check_size(out.len())?;
            copied = end;
        }
        out.extend_from_slice(&text.as_bytes()[copied..]);
        check_size(out.len())
    });
    replaced.map(Some)
}

/// The number of matches.
#[function("REGEXP_COUNT(text STRING, pattern STRING) -> INT", example = "REGEXP_COUNT('a12b3', '\\d+')" => "2")]
fn count(cx: &Context, site: &Site, text: &str, pattern: &Pattern) -> Result<Option<i32>> {
    let Some(matcher) = pattern.or_warn(cx, site) else { return Ok(None) };
    matcher.find_all(text, 0).try_fold(0, |count, found| found.map(|_| count + 1)).map(Some)
}

/// The position of the first match, or 0 if there is none.
#[function("REGEXP_INSTR(text STRING, pattern STRING) -> INT", example = "REGEXP_INSTR('a12b3', '\\d+')" => "2")]
fn instr(cx: &Context, site: &Site, text: &str, pattern: &Pattern) -> Result<Option<i32>> {
    let Some(matcher) = pattern.or_warn(cx, site) else { return Ok(None) };
    let found = matcher.find(text, 0, 0)?;
    Ok(Some(found.map_or(0, |found| chars::count(&text.as_bytes()[..found.whole.start]) as i32 + 1)))
}
