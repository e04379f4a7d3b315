//! Tests of what a string spells. None of them is ever NULL.

use std::sync::LazyLock;

use flinkc_core::Value;
use flinkc_declare::function;
use regex_automata::meta::Regex;

/// Matches all of a text against a pattern that is part of this file.
macro_rules! is_all {
    ($pattern:expr, $text:expr) => {{
        static REGEX: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(concat!("^(?:", $pattern, ")$")).expect("the pattern is valid"));
        REGEX.is_match($text)
    }};
}

/// Whether `value` is one or more letters, of any script.
#[function(
    "IS_ALPHA(value STRING) -> BOOLEAN",
    "IS_ALPHA(value NUMERIC) -> BOOLEAN",
    example = "IS_ALPHA('Köln')" => "TRUE",
)]
fn is_alpha(value: Option<Value<'_>>) -> bool {
    value.is_some_and(|value| match value.bytes {
        _ if !value.ty.kind.is_text() => false,
        text if text.is_ascii() => !text.is_empty() && text.iter().all(u8::is_ascii_alphabetic),
        text => is_all!(r"\p{L}+", text),
    })
}

/// Whether `value` is an integer, or one or more decimal digits of any script.
#[function(
    "IS_DIGIT(value STRING) -> BOOLEAN",
    "IS_DIGIT(value NUMERIC) -> BOOLEAN",
    example = "IS_DIGIT('-1')" => "FALSE",
)]
fn is_digit(value: Option<Value<'_>>) -> bool {
    value.is_some_and(|value| match value.bytes {
        _ if !value.ty.kind.is_text() => value.ty.kind.is_integer(),
        text if text.is_ascii() => !text.is_empty() && text.iter().all(u8::is_ascii_digit),
        text => is_all!(r"\p{Nd}+", text),
    })
}

/// Whether `value` is a number, or text that Java reads as one.
#[function(
    "IS_DECIMAL(value STRING) -> BOOLEAN",
    "IS_DECIMAL(value NUMERIC) -> BOOLEAN",
    example = "IS_DECIMAL('-1.5e3')" => "TRUE",
)]
fn is_decimal(value: Option<Value<'_>>) -> bool {
    value.is_some_and(|value| match value.bytes {
        _ if !value.ty.kind.is_text() => true,
        text if text.is_ascii() => is_all!(
            concat!(
                r"[\x00- ]*[+-]?(?:NaN|Infinity|(?i-u:",
                r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?[fd]?",
                r"|0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)p[+-]?\d+[fd]?",
                r"))[\x00- ]*"
            ),
            text
        ),
        text => is_all!(r"[+-]?\p{Nd}{1,18}", text),
    })
}
