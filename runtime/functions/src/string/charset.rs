//! Characters and their codes.

use encoding_rs::{EncoderResult, Encoding};
use flinkc_core::error::quoted;
use flinkc_core::row::check_size;
use flinkc_core::{Context, Error, Result};
use flinkc_declare::function;

use crate::declaration::Prepare;

/// The first byte of `text`, or 0 if it is empty. Bytes are signed, so beyond ASCII the result is negative.
#[function("ASCII(text STRING) -> INT", example = "ASCII('abc')" => "97")]
#[inline]
fn ascii(text: &[u8]) -> i32 {
    text.first().map_or(0, |&byte| (byte as i8).into())
}

/// The Latin-1 character with `code` modulo 256, or an empty string if `code` is negative.
#[function("CHR(code BIGINT) -> STRING", example = "CHR(97)" => "a")]
#[inline]
fn chr(cx: &Context, code: i64) -> &str {
    if code < 0 { "" } else { cx.text(char::from(code as u8).encode_utf8(&mut [0; 2])) }
}

/// The bytes of `text` in US-ASCII, ISO-8859-1, UTF-8, UTF-16 or UTF-32 (the last two also with `BE` or `LE`), or in
/// a legacy encoding of the web such as windows-1252, GBK or Shift_JIS. A character that `charset` lacks becomes `?`.
#[function("ENCODE(text STRING, charset STRING) -> BYTES", example = "ENCODE('é', 'UTF-16LE')" => "x'e900'")]
fn encode<'a>(cx: &'a Context, text: &'a str, charset: &Charset) -> Result<&'a [u8]> {
    let bytes = match *charset {
        Charset::Utf8 => text.as_bytes(),
        Charset::Below(limit) => {
            cx.build(|out| out.extend(text.chars().map(|c| if c < limit { c as u8 } else { b'?' })))
        }
        Charset::Utf16(order) => cx.build(|out| {
            let mark = (order == Order::Marked && !text.is_empty()).then_some(BYTE_ORDER_MARK as u16);
            out.extend(mark.into_iter().chain(text.encode_utf16()).flat_map(|unit| order.arrange(unit.to_be_bytes())));
        }),
        Charset::Utf32(order) => {
            cx.build(|out| out.extend(text.chars().flat_map(|c| order.arrange(u32::from(c).to_be_bytes()))))
        }
        Charset::Legacy(encoding) => cx.build(|out| encode_legacy(out, text, encoding)),
    };
    check_size(bytes.len()).map(|()| bytes)
}

/// The text that `bytes` hold in one of the character sets of `ENCODE`. What is malformed becomes U+FFFD.
#[function("DECODE(bytes BYTES, charset STRING) -> STRING", example = "DECODE(x'e9', 'ISO-8859-1')" => "é")]
fn decode<'a>(cx: &'a Context, bytes: &'a [u8], charset: &Charset) -> Result<&'a str> {
    let text = match *charset {
        Charset::Utf8 => cx.decode(bytes),
        Charset::Below(limit) => collect(cx, bytes.iter().map(|&byte| Some(char::from(byte)).filter(|&c| c < limit))),
        Charset::Utf16(order) => {
            let (units, partial) = order.units(bytes, (BYTE_ORDER_MARK as u16).to_be_bytes());
            collect(cx, char::decode_utf16(units.map(u16::from_be_bytes)).map(Result::ok).chain(partial))
        }
        Charset::Utf32(order) => {
            let (units, partial) = order.units(bytes, BYTE_ORDER_MARK.to_be_bytes());
            collect(cx, units.map(|unit| char::from_u32(u32::from_be_bytes(unit))).chain(partial))
        }
        Charset::Legacy(encoding) => cx.text(&encoding.decode_without_bom_handling(bytes).0),
    };
    check_size(text.len()).map(|()| text)
}

fn encode_legacy(out: &mut Vec<u8>, mut text: &str, encoding: &'static Encoding) {
    let (mut encoder, mut chunk) = (encoding.new_encoder(), [0; 256]);
    loop {
        let (outcome, read, written) = encoder.encode_from_utf8_without_replacement(text, &mut chunk, true);
        out.extend_from_slice(&chunk[..written]);
        text = &text[read..];
        match outcome {
            EncoderResult::InputEmpty => return,
            EncoderResult::Unmappable(_) => out.push(b'?'),
            EncoderResult::OutputFull => {}
        }
    }
}

fn collect(cx: &Context, chars: impl Iterator<Item = Option<char>>) -> &str {
    cx.build_text(|out| out.extend(chars.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))))
}

const BYTE_ORDER_MARK: u32 = 0xFEFF;

#[derive(Clone, Copy)]
enum Charset {
    Utf8,
    /// One byte for each code point below this one.
    Below(char),
    Utf16(Order),
    Utf32(Order),
    Legacy(&'static Encoding),
}

/// The order of the bytes in a code unit.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Big,
    Little,
    /// As a leading byte order mark says, and else big-endian.
    Marked,
}

impl Order {
    /// Turns a big-endian unit into one of this order, or back.
    fn arrange<const N: usize>(self, mut unit: [u8; N]) -> [u8; N] {
        if self == Self::Little {
            unit.reverse();
        }
        unit
    }

    /// The big-endian units of `bytes`, and one malformed character if bytes are left over.
    fn units<const N: usize>(
        self,
        bytes: &[u8],
        mark: [u8; N],
    ) -> (impl Iterator<Item = [u8; N]>, Option<Option<char>>) {
        let after_mark = |order: Self| Some((order, bytes.strip_prefix(&order.arrange(mark))?));
        let marked = [Self::Big, Self::Little].into_iter().filter(|_| self == Self::Marked).find_map(after_mark);
        let (order, bytes) = marked.unwrap_or((self, bytes));
        let (units, left_over) = bytes.as_chunks();
        (units.iter().map(move |&unit| order.arrange(unit)), (!left_over.is_empty()).then_some(None))
    }
}

const CHARSETS: [(&str, Charset); 11] = [
    ("UTF-8", Charset::Utf8),
    ("US-ASCII", Charset::Below('\u{80}')),
    ("ASCII", Charset::Below('\u{80}')),
    ("ISO-8859-1", Charset::Below('\u{100}')),
    ("LATIN1", Charset::Below('\u{100}')),
    ("UTF-16", Charset::Utf16(Order::Marked)),
    ("UTF-16BE", Charset::Utf16(Order::Big)),
    ("UTF-16LE", Charset::Utf16(Order::Little)),
    ("UTF-32", Charset::Utf32(Order::Marked)),
    ("UTF-32BE", Charset::Utf32(Order::Big)),
    ("UTF-32LE", Charset::Utf32(Order::Little)),
];

impl Prepare for Charset {
    fn prepare(name: &str) -> Result<Self> {
        let bare = |name: &str| name.replace(['-', '_'], "").to_ascii_uppercase();
        let standard = CHARSETS.iter().find(|(known, _)| bare(known) == bare(name)).map(|&(_, charset)| charset);
        // Some labels name an encoding that can only be read.
        let legacy = || Encoding::for_label(name.as_bytes()).filter(|&encoding| encoding.output_encoding() == encoding);
        standard.or_else(|| legacy().map(Self::Legacy)).ok_or_else(|| {
            Error::new(format!("unknown character set {}", quoted(name)))
                .with_help("use a name such as 'UTF-8', 'UTF-16', 'US-ASCII', 'ISO-8859-1', 'windows-1252' or 'GBK'")
        })
    }
}
