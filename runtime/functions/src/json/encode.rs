//! SQL values as JSON text. The JSON functions, the formats and the console differ only in their [`Style`].

use std::io::Write;

use flinkc_core::row::Scalar;
use flinkc_core::types::{Timestamp, Zone};
use flinkc_core::value::{BytesAs, JavaFloat, Map, Row};
use flinkc_core::{Error, Kind, Result, Value};

use smallvec::SmallVec;

use super::number::Floats;
use super::string::write_string;
use crate::print;

/// The choices in writing a value. The default is that of the `json` format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// Whether `T` parts a timestamp's date from its time, and not a space.
    pub iso_timestamps: bool,
    /// Whether a decimal keeps its scale, as in `100.00`, or takes its shortest form, `1E+2`.
    pub plain_decimals: bool,
    /// The form of the JSON functions: members sorted by name, and every number spelt as a Java `BigDecimal`.
    pub canonical: bool,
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
                print::integer(out, value.integer() as i64);
            }
            Kind::Float | Kind::Double if !value.float().is_finite() => {
                in_quotes(out, |out| print::display(out, JavaFloat(value.float())));
            }
            Kind::Float | Kind::Double if self.canonical => {
                let mut text = SmallVec::<[u8; 32]>::new();
                // Writing to a vector cannot fail.
                _ = write!(text, "{}", JavaFloat(value.float()));
                Floats::Exact.write(out, &text);
            }
            Kind::Float => print::display(out, JavaFloat(f32::read(value.bytes))),
            Kind::Double => print::display(out, JavaFloat(f64::read(value.bytes))),
            Kind::Decimal(_, scale) if self.canonical => {
                let digits = value.integer().unsigned_abs();
                print::big_decimal(out, value.integer() < 0, itoa::Buffer::new().format(digits), scale.into());
            }
            Kind::Decimal(..) if self.plain_decimals => print::display(out, value.decimal()),
            Kind::Decimal(..) => print::shortest_decimal(out, value.decimal()),
            Kind::Char(_) | Kind::Varchar(_) => write_string(out, &value.text()),
            Kind::Binary(_) | Kind::Varbinary(_) => in_quotes(out, |out| print::base64(out, value.bytes)),
            Kind::Date => in_quotes(out, |out| print::display(out, value.date())),
            Kind::Time(_) => in_quotes(out, |out| print::display(out, value.time())),
            Kind::Timestamp(_) => self.write_timestamp(out, value.timestamp(), b""),
            Kind::TimestampLtz(_) => self.write_timestamp(out, value.timestamp(), b"Z"),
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
        if !self.canonical {
            return write_list(out, *b"{}", members, write_member);
        }
        let mut members: SmallVec<[_; 16]> = members.collect();
        members.sort_by(|(a, _), (b, _)| compare_names(a.as_ref(), b.as_ref()));
        write_list(out, *b"{}", members, write_member)
    }

    fn write_timestamp(&self, out: &mut Vec<u8>, timestamp: Timestamp, zone: &[u8]) {
        in_quotes(out, |out| {
            print::timestamp(out, timestamp, if self.iso_timestamps { b'T' } else { b' ' });
            out.extend_from_slice(zone);
        });
    }
}

fn in_quotes(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    write(out);
    out.push(b'"');
}

/// Appends the items between brackets, with commas between them.
pub(crate) fn write_list<T, E>(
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

pub(crate) fn write_name(out: &mut Vec<u8>, name: &str) {
    write_string(out, name);
    out.push(b':');
}

/// The order of Java's strings, in which Flink sorts the members of an object.
pub(crate) fn compare_names(a: &str, b: &str) -> std::cmp::Ordering {
    a.encode_utf16().cmp(b.encode_utf16())
}
