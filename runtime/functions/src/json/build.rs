//! Functions that make JSON text.
//!
//! `JSON_OBJECT` and `JSON_ARRAY` take values that are JSON already: the compiler puts a `JSON_STRING` around each.

use flinkc_core::row::check_size;
use flinkc_core::{Context, Error, Result, Value};
use flinkc_declare::function;

use super::encode::{NullKey, Style, compare_names, write_list, write_name};
use super::parser::with_parser;
use super::string::{short_escape, unescape};
use crate::declaration::Rest;
use crate::print;

static STYLE: Style = Style {
    iso_timestamps: true,
    plain_decimals: true,
    canonical: true,
    skip_null_fields: false,
    null_key: NullKey::Fail,
};

/// An object with sorted keys, of which the last of a name counts. The default is `NULL ON NULL`. A value that is a
/// call of `JSON_OBJECT`, `JSON_ARRAY` or `JSON` is nested, and any other is written as by `JSON_STRING`.
#[function(
    "JSON_OBJECT(on_null KEYWORD, pair STRING STRING...) -> STRING",
    syntax = "JSON_OBJECT([[KEY] key {VALUE | :} value, ...] [{NULL | ABSENT} ON NULL])",
    example = "JSON_OBJECT('b' VALUE JSON_ARRAY(1), 'a' VALUE 'x')" => r#"{"a":"x","b":[1]}"#
)]
fn json_object<'a>(cx: &'a Context, on_null: &[u8], pairs: Rest<'a, '_>) -> Result<&'a [u8]> {
    let members = cx.slice_mut(std::iter::repeat_n(("", 0, NULL), pairs.iter().len() / 2));
    let mut count = 0;
    for (key, value) in pairs.iter().step_by(2).zip(pairs.iter().skip(1).step_by(2)) {
        let null_key = || Error::new("a key of a JSON object is NULL").with_help("give it a fallback with COALESCE");
        let key = cx.decode(key.ok_or_else(null_key)?.bytes);
        if let Some(value) = present(value, on_null) {
            members[count] = (key, count, value);
            count += 1;
        }
    }
    members[..count].sort_unstable_by(|a, b| compare_names(a.0, b.0).then(b.1.cmp(&a.1)));
    let latest = members[..count].chunk_by(|a, b| a.0 == b.0).map(|equals| equals[0]);
    cx.try_build(|out| {
        write_list(out, *b"{}", latest, |out, (key, _, value)| {
            write_name(out, key);
            append(out, value)
        })
    })
}

/// An array of the values, which are written as in `JSON_OBJECT`. The default is `ABSENT ON NULL`.
#[function(
    "JSON_ARRAY(on_null KEYWORD, value STRING...) -> STRING",
    syntax = "JSON_ARRAY([value, ...] [{NULL | ABSENT} ON NULL])",
    example = "JSON_ARRAY(1, 'two', CAST(NULL AS INT))" => r#"[1,"two"]"#
)]
fn json_array<'a>(cx: &'a Context, on_null: &[u8], values: Rest<'a, '_>) -> Result<&'a [u8]> {
    cx.try_build(|out| write_list(out, *b"[]", values.iter().filter_map(|value| present(value, on_null)), append))
}

/// Marks `text` as JSON, so that `JSON_OBJECT` and `JSON_ARRAY` nest it and do not quote it. Blank text is NULL.
#[function("JSON(text STRING) -> STRING", example = r#"JSON_ARRAY(JSON('{"b": 1, "a": 2}'))"# => r#"[{"a":2,"b":1}]"#)]
fn json<'a>(cx: &'a Context, text: &[u8]) -> Result<Option<&'a [u8]>> {
    if text.trim_ascii().is_empty() {
        return Ok(None);
    }
    with_parser(|parser| match parser.parse(text) {
        Ok(json) => Ok(Some(cx.build(|out| json.write_canonical(out)))),
        Err(malformed) => Err(malformed.error(text).with_help("test the text with IS JSON first")),
    })
}

/// A value as JSON. Rows and maps become objects with sorted keys, bytes become Base64, and timestamps ISO 8601.
#[function("JSON_STRING(value ANY) -> STRING", example = "JSON_STRING(MAP['a', ARRAY[1, 2]])" => r#"{"a":[1,2]}"#)]
fn json_string<'a>(cx: &'a Context, value: Value<'a>) -> Result<&'a [u8]> {
    cx.try_build(|out| STYLE.write(out, Some(value)).and_then(|()| check_size(out.len())))
}

/// `text` as a JSON string in ASCII.
#[function("JSON_QUOTE(text STRING) -> STRING", example = "JSON_QUOTE('é/\"')" => r#""\u00e9\/\"""#)]
fn json_quote<'a>(cx: &'a Context, text: &str) -> Result<&'a [u8]> {
    cx.try_build(|out| {
        out.push(b'"');
        for character in text.chars() {
            match short_escape(character) {
                Some(letter) => out.extend([b'\\', letter]),
                None if (' '..='\u{7f}').contains(&character) => out.push(character as u8),
                None => {
                    for unit in character.encode_utf16(&mut [0; 2]) {
                        print::display(out, format_args!("\\u{unit:04x}"));
                    }
                }
            }
        }
        out.push(b'"');
        check_size(out.len())
    })
}

/// The content of a JSON string. Any other text stays as it is.
#[function("JSON_UNQUOTE(text STRING) -> STRING", example = r#"JSON_UNQUOTE('"caf\u00e9"')"# => "café")]
fn json_unquote<'a>(cx: &'a Context, text: &'a [u8]) -> &'a [u8] {
    match text {
        [b'"', content @ .., b'"'] if with_parser(|parser| parser.parse_prefix(text).is_ok()) => {
            cx.build(|out| unescape(out, content))
        }
        _ => text,
    }
}

const NULL: &[u8] = b"null";

/// The text to write for a value, if any.
fn present<'a>(value: Option<Value<'a>>, on_null: &[u8]) -> Option<&'a [u8]> {
    value.map(|value| value.bytes).or((on_null == b"NULL").then_some(NULL))
}

fn append(out: &mut Vec<u8>, json: &[u8]) -> Result<()> {
    check_size(out.len() + json.len()).map(|()| out.extend_from_slice(json))
}
