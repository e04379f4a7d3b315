//! Cutting a string at separators, and choosing among strings.

use flinkc_core::row::check_size;
use flinkc_core::value::{begin_array, write_map};
use flinkc_core::{Context, DataType, Kind, Result};
use flinkc_declare::function;

use super::needle::Needle;
use super::types;
use crate::declaration::Rest;
use crate::hash::java_hash;
use crate::regexp::pattern::Pattern;

static STRING: DataType = Kind::STRING.nullable();

/// The parts of `text` between each `separator`, or its characters if `separator` is empty. Empty text has no parts.
#[function("SPLIT(text STRING, separator STRING) -> ARRAY<STRING>", example = "SPLIT('a,,c', ',')" => "[a, , c]")]
fn split<'a>(cx: &'a Context, text: &[u8], separator: &Needle) -> Result<&'a [u8]> {
    if text.is_empty() || separator.bytes().is_empty() {
        string_array(cx, cx.decode(text).split_inclusive(|_| true).map(|c| Some(c.as_bytes())))
    } else {
        string_array(cx, separator.split(text).map(Some))
    }
}

/// An `ARRAY<STRING>`. It goes over the elements twice, to count them without storing them.
pub(crate) fn string_array<'a, 't>(
    cx: &'a Context,
    elements: impl Iterator<Item = Option<&'t [u8]>> + Clone,
) -> Result<&'a [u8]> {
    let (mut count, mut size) = (0, 0);
    for element in elements.clone() {
        count += 1;
        size += STRING.repr().width() + element.map_or(0, <[u8]>::len);
        check_size(size)?;
    }
    Ok(cx.build(|out| {
        let (mut writer, slots) = begin_array(out, &STRING, count);
        slots.zip(elements).for_each(|(slot, element)| writer.set_field(slot, element));
    }))
}

/// The part of `text` at `index`, counted from 0, or NULL if there is none. An empty `separator` stands for any
/// white-space character.
#[function(
    "SPLIT_INDEX(text STRING, separator STRING, index BIGINT) -> STRING",
    example = "SPLIT_INDEX('a/b/c', '/', 1)" => "b",
)]
#[inline]
fn split_index<'a>(cx: &'a Context, text: &'a [u8], separator: &Needle, index: i64) -> Option<&'a [u8]> {
    let index = part_index(text, index)?;
    if separator.bytes().is_empty() {
        return cx.decode(text).split(is_breaking_space).nth(index).map(str::as_bytes);
    }
    separator.piece(text, index)
}

/// The separator may be given as a character's code, from 1 to 255.
#[function(
    "SPLIT_INDEX(text STRING, code BIGINT, index BIGINT) -> STRING",
    example = "SPLIT_INDEX('a,b,c', 44, 2)" => "c",
)]
fn split_index_at_code(text: &str, code: i64, index: i64) -> Option<&str> {
    let separator = u8::try_from(code).ok().filter(|&code| code > 0)?;
    text.split(char::from(separator)).nth(part_index(text.as_bytes(), index)?)
}

#[inline]
fn part_index(text: &[u8], index: i64) -> Option<usize> {
    usize::try_from(index).ok().filter(|_| !text.is_empty())
}

/// White space as Java's `Character.isWhitespace` has it.
fn is_breaking_space(c: char) -> bool {
    matches!(c, '\x1c'..='\x1f') || c.is_whitespace() && !matches!(c, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}')
}

/// The map that `text` spells. Both separators are regular expressions. A key without a value maps to NULL, and of
/// equal keys the last wins.
#[function(
    "STR_TO_MAP(text STRING, between_entries STRING = ',', after_key STRING = '=') -> MAP<STRING, STRING>",
    example = "STR_TO_MAP('a=1,b=2')" => "{a=1, b=2}",
    example = "STR_TO_MAP('a:1; b', ';\\s*', ':')" => "{a=1, b=NULL}",
)]
fn str_to_map<'a>(cx: &'a Context, text: &str, between_entries: &Pattern, after_key: &Pattern) -> Result<&'a [u8]> {
    let (between_entries, after_key) = (between_entries.required()?, after_key.required()?);
    let mut entries = Vec::new();
    for entry in between_entries.split(text) {
        check_size(text.len() + entries.len() * 2 * STRING.repr().width())?;
        let entry = entry?;
        entries.push(match after_key.separators(entry).next().transpose()? {
            Some(found) => (Some(&entry[..found.start]), Some(&entry[found.end..])),
            None => (Some(entry), None),
        });
    }
    while entries.pop_if(|entry| *entry == (Some(""), None)).is_some() {}
    as_hash_map(&mut entries);
    Ok(cx.build(|out| write_map(out, &STRING, &STRING, &entries)))
}

/// Leaves one entry for each key, in the order of a Java `HashMap` sized for all, which is the order that Flink prints.
fn as_hash_map(entries: &mut Vec<(Option<&str>, Option<&str>)>) {
    let buckets = if entries.len() <= 2 { entries.len() + 1 } else { (entries.len() * 4).div_ceil(3) };
    let bucket = |key: Option<&str>| {
        let hash = java_hash(key.unwrap_or_default()) as u32;
        (hash ^ hash >> 16) as usize & (buckets.next_power_of_two() - 1)
    };
    let mut numbered: Vec<_> = entries.drain(..).enumerate().map(|(at, (key, value))| (key, at, value)).collect();
    numbered.sort_unstable();
    numbered.dedup_by(|later, first| {
        if later.0 == first.0 {
            first.2 = later.2;
        }
        later.0 == first.0
    });
    numbered.sort_unstable_by_key(|&(key, at, _)| (bucket(key), at));
    entries.extend(numbered.into_iter().map(|(key, _, value)| (key, value)));
}

/// The string at `index`, counted from 1, or NULL if there is none.
#[function(
    "ELT(index BIGINT, first STRING, more STRING...) -> STRING",
    "ELT(index BIGINT, first BYTES, more BYTES...) -> BYTES",
    returns = types::any_after_first,
    example = "ELT(2, 'tea', 'milk')" => "milk",
)]
#[inline]
fn elt<'a>(index: i64, first: Option<&'a [u8]>, more: Rest<'a, '_>) -> Option<&'a [u8]> {
    let mut strings = std::iter::once(first).chain(more.iter().map(|value| value.map(|value| value.bytes)));
    strings.nth(usize::try_from(index.saturating_sub(1)).ok()?)?
}
