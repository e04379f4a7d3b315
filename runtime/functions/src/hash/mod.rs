//! Hashes. Text is hashed as UTF-8, and digests are written in lower-case hexadecimal.

use flinkc_core::{Context, DataType, Error, Kind, Result, Value};
use flinkc_declare::function;
use sha2::Digest;

use crate::declaration::Argument;
use crate::string::radix::{LOWER_DIGITS, to_hex};

crate::group!("Hashes": md5_hex, sha1_hex, sha224_hex, sha256_hex, sha384_hex, sha512_hex, sha2_hex, hash_code);

fn digest<'a, D: Digest>(cx: &'a Context, bytes: &[u8]) -> &'a [u8] {
    to_hex(cx, &D::digest(bytes), LOWER_DIGITS)
}

/// The MD5 digest.
#[function(
    "MD5(text STRING) -> CHAR(32)",
    "MD5(bytes BYTES) -> CHAR(32)",
    example = "MD5('abc')" => "900150983cd24fb0d6963f7d28e17f72",
)]
fn md5_hex<'a>(cx: &'a Context, bytes: &[u8]) -> &'a [u8] {
    digest::<md5::Md5>(cx, bytes)
}

/// The SHA-1 digest.
#[function(
    "SHA1(text STRING) -> CHAR(40)",
    "SHA1(bytes BYTES) -> CHAR(40)",
    example = "SHA1('abc')" => "a9993e364706816aba3e25717850c26c9cd0d89d",
)]
fn sha1_hex<'a>(cx: &'a Context, bytes: &[u8]) -> &'a [u8] {
    digest::<sha1::Sha1>(cx, bytes)
}

/// The SHA-224 digest.
#[function(
    "SHA224(text STRING) -> CHAR(56)",
    "SHA224(bytes BYTES) -> CHAR(56)",
    example = "LEFT(SHA224('abc'), 16)" => "23097d223405d822",
)]
fn sha224_hex<'a>(cx: &'a Context, bytes: &[u8]) -> &'a [u8] {
    digest::<sha2::Sha224>(cx, bytes)
}

/// The SHA-256 digest.
#[function(
    "SHA256(text STRING) -> CHAR(64)",
    "SHA256(bytes BYTES) -> CHAR(64)",
    example = "LEFT(SHA256('abc'), 16)" => "ba7816bf8f01cfea",
)]
fn sha256_hex<'a>(cx: &'a Context, bytes: &[u8]) -> &'a [u8] {
    digest::<sha2::Sha256>(cx, bytes)
}

/// The SHA-384 digest.
#[function(
    "SHA384(text STRING) -> CHAR(96)",
    "SHA384(bytes BYTES) -> CHAR(96)",
    example = "LEFT(SHA384('abc'), 16)" => "cb00753f45a35e8b",
)]
fn sha384_hex<'a>(cx: &'a Context, bytes: &[u8]) -> &'a [u8] {
    digest::<sha2::Sha384>(cx, bytes)
}

/// The SHA-512 digest.
#[function(
    "SHA512(text STRING) -> CHAR(128)",
    "SHA512(bytes BYTES) -> CHAR(128)",
    example = "LEFT(SHA512('abc'), 16)" => "ddaf35a193617aba",
)]
fn sha512_hex<'a>(cx: &'a Context, bytes: &[u8]) -> &'a [u8] {
    digest::<sha2::Sha512>(cx, bytes)
}

/// The SHA-2 digest of 224, 256, 384 or 512 `bits`.
#[function(
    "SHA2(text STRING, bits BIGINT) -> VARCHAR(128)",
    "SHA2(bytes BYTES, bits BIGINT) -> VARCHAR(128)",
    returns = sha2_type,
    example = "LEFT(SHA2('abc', 256), 16)" => "ba7816bf8f01cfea",
)]
fn sha2_hex<'a>(cx: &'a Context, bytes: &[u8], bits: i64) -> Result<&'a [u8]> {
    sha2_variant(bits).map(|digest| digest(cx, bytes))
}

type HexDigest = for<'a> fn(&'a Context, &[u8]) -> &'a [u8];

fn sha2_variant(bits: i64) -> Result<HexDigest> {
    match bits {
        224 => Ok(sha224_hex),
        256 => Ok(sha256_hex),
        384 => Ok(sha384_hex),
        512 => Ok(sha512_hex),
        _ => Err(Error::new(format!("SHA-2 has no digest of {bits} bits")).with_help("use 224, 256, 384 or 512")),
    }
}

fn sha2_type(arguments: &[Argument<'_>]) -> Result<DataType> {
    arguments[1].constant.map(|bits| sha2_variant(bits.integer() as i64)).transpose()?;
    Ok(Kind::Varchar(128).nullable())
}

/// Java's `hashCode` of `value`, which for a string is made positive.
#[function(
    "HASH_CODE(value STRING) -> INT",
    "HASH_CODE(value NUMERIC) -> INT",
    "HASH_CODE(value BOOLEAN) -> INT",
    "HASH_CODE(value DATE) -> INT",
    "HASH_CODE(value TIME) -> INT",
    "HASH_CODE(value TIMESTAMP) -> INT",
    "HASH_CODE(value TIMESTAMP_LTZ) -> INT",
    example = "HASH_CODE('abc')" => "96354",
)]
fn hash_code(value: Value<'_>) -> i32 {
    if value.ty.kind.is_text() { hash_code_of(value).wrapping_abs() } else { hash_code_of(value) }
}

/// The `hashCode` of the Java object that stands for `value`.
pub(crate) fn hash_code_of(value: Value<'_>) -> i32 {
    let folded = |bits: u64| (bits ^ bits >> 32) as i32;
    match value.ty.kind {
        Kind::Char(_) | Kind::Varchar(_) => java_hash(&value.text()),
        Kind::Boolean if value.boolean() => 1231,
        Kind::Boolean => 1237,
        Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::Float | Kind::Date | Kind::Time(_) => value.integer() as i32,
        Kind::BigInt | Kind::Double => folded(value.integer() as u64),
        Kind::Decimal(_, scale) => {
            let words = (0..4).rev().map(|word| (value.integer().unsigned_abs() >> (32 * word)) as i32);
            polynomial([polynomial(words).wrapping_mul(value.integer().signum() as i32), scale.into()])
        }
        Kind::Timestamp(_) | Kind::TimestampLtz(_) => {
            polynomial([folded(value.timestamp().millis() as u64), (value.timestamp().nanosecond() % 1_000_000) as i32])
        }
        _ => polynomial(value.bytes.iter().map(|&byte| byte.into())),
    }
}

/// Java's `String.hashCode`.
pub(crate) fn java_hash(text: &str) -> i32 {
    polynomial(text.encode_utf16().map(i32::from))
}

fn polynomial(terms: impl IntoIterator<Item = i32>) -> i32 {
    terms.into_iter().fold(0, |hash: i32, term| hash.wrapping_mul(31).wrapping_add(term))
}
