//! Casts to text and binary strings, which cut and pad to the type's length.

use flinkc_core::value::{BytesAs, JavaFloat};
use flinkc_core::{Context, Kind, Value};

use super::Failure;

pub(super) fn convert<'a>(cx: &'a Context, value: Value<'a>, to: &Kind) -> Result<&'a [u8], Failure<'a>> {
    let first_bytes = |length: u32| &value.bytes[..value.bytes.len().min(length as usize)];
    match *to {
        Kind::Varchar(length) => Ok(first_characters(text(cx, value), length as usize).as_bytes()),
        Kind::Char(length) => {
            let text = first_characters(text(cx, value), length as usize);
            padded(cx, text.as_bytes(), b' ', length as usize - text.chars().count())
        }
        Kind::Varbinary(length) => Ok(first_bytes(length)),
        Kind::Binary(length) => padded(cx, first_bytes(length), 0, (length as usize).saturating_sub(value.bytes.len())),
        _ => unreachable!("{to} is not a string"),
    }
}

fn text<'a>(cx: &'a Context, value: Value<'a>) -> &'a str {
    match &value.ty.kind {
        kind if kind.is_text() || kind.is_binary() => cx.decode(value.bytes),
        kind if kind.is_integer() => cx.text(itoa::Buffer::new().format(value.integer() as i64)),
        Kind::Double => cx.text(&JavaFloat(value.float()).text()),
        _ => cx.print(value.display(&cx.environment().zone, BytesAs::Utf8)),
    }
}

fn first_characters(text: &str, count: usize) -> &str {
    if text.len() <= count { text } else { text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end]) }
}

fn padded<'a>(cx: &'a Context, bytes: &'a [u8], filler: u8, missing: usize) -> Result<&'a [u8], Failure<'a>> {
    if missing == 0 {
        return Ok(bytes);
    }
    Failure::check_size(bytes.len() + missing)?;
    Ok(cx.build(|out| out.extend(bytes.iter().copied().chain(std::iter::repeat_n(filler, missing)))))
}
