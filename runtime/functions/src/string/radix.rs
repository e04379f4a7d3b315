//! Bytes and numbers written in base 2, 16 and 64.

use std::hash::{BuildHasher, RandomState};

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use flinkc_core::error::quoted;
use flinkc_core::row::check_size;
use flinkc_core::{Context, Error, Result};
use flinkc_declare::function;

pub(crate) const LOWER_DIGITS: &[u8; 16] = b"0123456789abcdef";
pub(super) const UPPER_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// The two hexadecimal digits of a byte.
#[inline]
pub(super) fn hex_pair(byte: u8, digits: &[u8; 16]) -> [u8; 2] {
    [digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]
}

/// The byte that two hexadecimal digits stand for.
#[inline]
pub(super) fn parse_hex_pair([high, low]: [u8; 2]) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

/// Two hexadecimal digits for each byte.
#[inline]
pub(crate) fn to_hex<'a>(cx: &'a Context, bytes: &[u8], digits: &[u8; 16]) -> &'a [u8] {
    cx.slice(bytes.iter().map(|&byte| hex_pair(byte, digits))).as_flattened()
}

/// `number` in base 2. A negative one is shown as 64 bits of two's complement.
#[function("BIN(number BIGINT) -> STRING", example = "BIN(12)" => "1100")]
fn bin(cx: &Context, number: i64) -> &str {
    cx.print(format_args!("{number:b}"))
}

/// `number` in base 16. A negative one is shown as 64 bits of two's complement.
#[function("HEX(number BIGINT) -> STRING", example = "HEX(255)" => "FF")]
fn hex_of_number(cx: &Context, number: i64) -> &str {
    cx.print(format_args!("{number:X}"))
}

/// Two hexadecimal digits for each byte.
#[function("HEX(text STRING) -> STRING", "HEX(bytes BYTES) -> STRING", example = "HEX('Köln')" => "4BC3B66C6E")]
fn hex<'a>(cx: &'a Context, bytes: &[u8]) -> Result<&'a [u8]> {
    check_size(bytes.len() * 2).map(|()| to_hex(cx, bytes, UPPER_DIGITS))
}

/// The bytes that pairs of hexadecimal digits stand for, or NULL for any other character. Of an odd number of digits,
/// the first gives a zero byte.
#[function("UNHEX(digits STRING) -> BYTES", example = "UNHEX('4bC3')" => "x'4bc3'")]
fn unhex<'a>(cx: &'a Context, digits: &[u8]) -> Option<&'a [u8]> {
    let (odd, pairs) = digits.as_rchunks();
    let bytes = odd.iter().map(|digit| digit.is_ascii_hexdigit().then_some(0));
    let mut bytes = bytes.chain(pairs.iter().map(|&pair| parse_hex_pair(pair)));
    cx.try_build(|out| bytes.try_for_each(|byte| byte.map(|byte| out.push(byte))).ok_or(())).ok()
}

/// Reads what Java reads: padding is optional, and the spare bits of the last digit are ignored.
static BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// The bytes in Base64, with padding.
#[function(
    "TO_BASE64(text STRING) -> STRING",
    "TO_BASE64(bytes BYTES) -> STRING",
    example = "TO_BASE64('tea!')" => "dGVhIQ==",
)]
fn to_base64<'a>(cx: &'a Context, bytes: &[u8]) -> Result<&'a str> {
    check_size(bytes.len().div_ceil(3) * 4).map(|()| cx.build_text(|out| BASE64.encode_string(bytes, out)))
}

/// The text that Base64 `digits` stand for. Cast it to `BYTES` to read binary data.
#[function(
    "FROM_BASE64(digits STRING) -> STRING",
    "FROM_BASE64(digits BYTES) -> STRING",
    example = "FROM_BASE64('dGVhIQ==')" => "tea!",
)]
fn from_base64<'a>(cx: &'a Context, digits: &[u8]) -> Result<&'a [u8]> {
    cx.try_build(|out| BASE64.decode_vec(digits, out)).map_err(|_| {
        Error::new(format!("{} is not Base64", quoted(digits))).with_help(
            "Base64 has only letters, digits, + and /, with = at its end; \
             TRANSLATE(text, '-_', '+/') converts the form that URLs use",
        )
    })
}

/// A new random UUID (version 4), such as `3d3c68f7-f608-473f-b60c-b0c44ad4cc4e`.
#[function("UUID() -> CHAR(36)", volatile, example = "CHAR_LENGTH(UUID())" => "36")]
fn uuid(cx: &Context) -> &[u8] {
    // Each `RandomState` has a new 128-bit key that derives from the system's entropy, at no system call per row.
    let key = RandomState::new();
    let mut bytes = (u128::from(key.hash_one(0)) << 64 | u128::from(key.hash_one(1))).to_be_bytes();
    bytes[6] = 0x40 | bytes[6] & 0x0F;
    bytes[8] = 0x80 | bytes[8] & 0x3F;
    cx.build(|out| {
        for (index, byte) in bytes.into_iter().enumerate() {
            out.extend(matches!(index, 4 | 6 | 8 | 10).then_some(b'-'));
            out.extend(hex_pair(byte, LOWER_DIGITS));
        }
    })
}
