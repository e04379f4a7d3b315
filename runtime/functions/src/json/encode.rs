//! SQL values as JSON text. The JSON functions, the formats and the console differ only in their [`Style`].

use std::fmt;
use std::io::Write;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use flinkc_core::row::Scalar;
use flinkc_core::types::{Timestamp, Zone};
use flinkc_core::value::{BytesAs, JavaFloat, Map, Row};
use flinkc_core::{Error, Kind, Result, Value};

use super::number::write_big_decimal;

/// The choices in writing a value. The default is that of the `json` format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// Whether `T` parts a timestamp's date from its time, and not a space.
    pub iso_timestamps: bool,
    /// Whether a decimal keeps its scale, as in `100.00`, or takes its shortest form, `1E+2`.
    pub plain_decimals: bool,
    /// Whether the fields of a row and the entries of a map are sorted by name.
    pub sort_keys: bool,
    /// Whether the NULL fields of a row are left out.
    pub skip_null_fields: bool,
    /// What becomes of a map's NULL key.
    pub null_key: NullKey,
}

/// What becomes of a map's NULL key, which JSON cannot express.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum NullKey {
    /// It is an error.
    #[default]
    Fail,
    /// The entry is left out.
    Drop,
    /// This name stands for it.
    Literal(String),
}

impl Style {
    /// Appends a value. The only error is that of [`NullKey::Fail`].
    pub fn write(&self, out: &mut Vec<u8>, value: Option<Value<'_>>) -> Result<()> {
        let Some(value) = value else {
            out.extend_from_slice(b"null");
            return Ok(());
        };
        match value.ty.kind {
            Kind::Null => out.extend_from_slice(b"null"),
            Kind::Boolean => out.extend_from_slice(if value.boolean() { b"true" } else { b"false" }),
            Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt | Kind::IntervalMonths | Kind::IntervalMillis => {
                out.extend_from_slice(itoa::Buffer::new().format(value.integer() as i64).as_bytes());
            }
            Kind::Float | Kind::Double if !value.float().is_finite() => {
                print(out, format_args!("\"{}\"", JavaFloat(value.float())));
            }
            Kind::Float => print(out, JavaFloat(f32::read(value.bytes))),
            Kind::Double => print(out, JavaFloat(f64::read(value.bytes))),
            Kind::Decimal(..) if self.plain_decimals => print(out, value.decimal()),
            Kind::Decimal(_, scale) => write_shortest_decimal(out, value.integer(), scale),
            Kind::Char(_) | Kind::Varchar(_) => write_string(out, &value.text()),
            Kind::Binary(_) | Kind::Varbinary(_) => {
                print(out, format_args!("\"{}\"", Base64Display::new(value.bytes, &STANDARD)));
            }
            Kind::Date => print(out, format_args!("\"{}\"", value.date())),
            Kind::Time(_) => print(out, format_args!("\"{}\"", value.time())),
            Kind::Timestamp(_) => self.write_timestamp(out, value.timestamp(), ""),
            Kind::TimestampLtz(_) => self.write_timestamp(out, value.timestamp(), "Z"),
            Kind::Array(_) => write_list(out, *b"[]", value.array().iter(), |out, item| self.write(out, item))?,
            Kind::Map(..) | Kind::Multiset(_) => self.write_map(out, value.map())?,
            Kind::Row(_) => self.write_row(out, value.row())?,
        }
        Ok(())
    }

    /// Appends a row as an object.
    pub fn write_row(&self, out: &mut Vec<u8>, row: Row<'_>) -> Result<()> {
        let fields = row.ty.fields().iter().map(|field| &field.name).zip(row.iter());
        self.write_object(out, fields.filter(|(_, value)| value.is_some() || !self.skip_null_fields))
    }

    fn write_map(&self, out: &mut Vec<u8>, map: Map<'_>) -> Result<()> {
        if self.null_key == NullKey::Fail && map.keys.iter().any(|key| key.is_none()) {
            return Err(Error::new("a map with a NULL key cannot be written as JSON"));
        }
        let entries = map.iter().filter_map(|(key, value)| match (key, &self.null_key) {
            (Some(key), _) if key.ty.kind.is_text() => Some((key.text(), value)),
            (Some(key), _) => Some((key.display(&Zone::UTC, BytesAs::Hex).to_string().into(), value)),
            (None, NullKey::Literal(name)) => Some((name.into(), value)),
            (None, _) => None,
        });
        self.write_object(out, entries)
    }

    fn write_object<'a, N: AsRef<str>>(
        &self,
        out: &mut Vec<u8>,
        members: impl Iterator<Item = (N, Option<Value<'a>>)>,
    ) -> Result<()> {
        let write_member = |out: &mut Vec<u8>, (name, value): (N, _)| {
            write_name(out, name.as_ref());
            self.write(out, value)
        };
        if !self.sort_keys {
            return write_list(out, *b"{}", members, write_member);
        }
        let mut members: Vec<_> = members.collect();
        members.sort_by(|(a, _), (b, _)| compare_names(a.as_ref(), b.as_ref()));
        write_list(out, *b"{}", members, write_member)
    }

    fn write_timestamp(&self, out: &mut Vec<u8>, timestamp: Timestamp, suffix: &str) {
        let start = out.len();
        print(out, format_args!("\"{timestamp}{suffix}\""));
        if self.iso_timestamps
            && let Some(space) = out[start..].iter_mut().find(|byte| **byte == b' ')
        {
            *space = b'T';
        }
    }
}

/// Appends text in quotes, escaping only what JSON requires.
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    let mut rest = text.as_bytes();
    out.push(b'"');
    while let Some(at) = rest.iter().position(|&byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        out.extend_from_slice(&rest[..at]);
        match short_escape(rest[at].into()) {
            Some(letter) => out.extend([b'\\', letter]),
            None => print(out, format_args!("\\u{:04X}", rest[at])),
        }
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

/// Appends the items between brackets, with commas between them.
pub fn write_list<T, E>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut Vec<u8>, T) -> Result<(), E>,
) -> Result<(), E> {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_item(out, item)?;
    }
    out.push(close);
    Ok(())
}

pub(super) fn write_name(out: &mut Vec<u8>, name: &str) {
    write_string(out, name);
    out.push(b':');
}

/// The order of Java's strings, in which Flink sorts the members of an object.
pub(super) fn compare_names(a: &str, b: &str) -> std::cmp::Ordering {
    a.encode_utf16().cmp(b.encode_utf16())
}

/// What follows the backslash, if the character has an escape of two characters.
pub(super) fn short_escape(character: char) -> Option<u8> {
    match character {
        '"' | '\\' => Some(character as u8),
        '\u{8}' => Some(b'b'),
        '\u{c}' => Some(b'f'),
        '\n' => Some(b'n'),
        '\r' => Some(b'r'),
        '\t' => Some(b't'),
        _ => None,
    }
}

pub(super) fn print(out: &mut Vec<u8>, value: impl fmt::Display) {
    // Writing to a vector cannot fail.
    _ = write!(out, "{value}");
}

/// Appends a decimal without its trailing zeros, in scientific notation if any of them came before the point.
pub fn write_shortest_decimal(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(unscaled.unsigned_abs());
    match digits.trim_end_matches('0') {
        "" => out.push(b'0'),
        kept => write_big_decimal(out, unscaled < 0, kept, i64::from(scale) - (digits.len() - kept.len()) as i64),
    }
}
