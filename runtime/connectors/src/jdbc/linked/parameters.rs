//! Values as the text of parameters, which the server reads as whatever type their place has.

use std::error::Error;

use bytes::BytesMut;
use flinkc_core::types::{Date, Timestamp, Zone};
use flinkc_core::value::BytesAs;
use flinkc_core::{Kind, Value};
use postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

use crate::format::print;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter<'a>(pub Option<&'a [u8]>);

impl<'a> Parameter<'a> {
    pub fn text(text: &'a str) -> Self {
        Self(Some(text.as_bytes()))
    }
}

impl ToSql for Parameter<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        out.extend_from_slice(self.0.unwrap_or_default());
        Ok(if self.0.is_some() { IsNull::No } else { IsNull::Yes })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// A timestamp is the time in the zone with its offset, which suits a column with a zone and one without.
pub fn write(value: Value<'_>, zone: &Zone, out: &mut Vec<u8>) {
    match &value.ty.kind {
        kind if kind.is_text() => out.extend_from_slice(value.bytes),
        kind if kind.is_binary() => {
            out.extend(br"\x");
            value.bytes.iter().for_each(|byte| print::display(out, format_args!("{byte:02x}")));
        }
        Kind::Boolean => out.push(if value.boolean() { b't' } else { b'f' }),
        Kind::Date => write_dated(value.date(), out, |_| ()),
        Kind::Time(_) => print::display(out, value.time()),
        Kind::Timestamp(_) => write_timestamp(value.timestamp(), zone.to_instant(value.timestamp()), out),
        Kind::TimestampLtz(_) => write_timestamp(zone.to_local(value.timestamp()), value.timestamp(), out),
        Kind::Array(_) => {
            out.push(b'{');
            for (index, element) in value.array().iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                match element {
                    Some(element) if !element.ty.kind.is_nested() => {
                        let mut text = Vec::new();
                        write(element, zone, &mut text);
                        write_quoted(&text, out);
                    }
                    Some(array) => write(array, zone, out),
                    None => out.extend(b"NULL"),
                }
            }
            out.push(b'}');
        }
        _ => print::display(out, value.display(zone, BytesAs::Utf8)),
    }
}

/// Appends an element of an array.
pub fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    text.iter().for_each(|&byte| out.extend(matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte])));
    out.push(b'"');
}

fn write_timestamp(local: Timestamp, instant: Timestamp, out: &mut Vec<u8>) {
    let ((hour, minute, second), offset) = (local.time().hms(), local.millis().wrapping_sub(instant.millis()) / 1000);
    let (sign, offset) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
    write_dated(local.date(), out, |out| {
        print::display(out, format_args!(" {hour:02}:{minute:02}:{second:02}.{:09}", local.nanosecond()));
        print::display(out, format_args!("{sign}{:02}:{:02}:{:02}", offset / 3600, offset / 60 % 60, offset % 60));
    });
}

/// PostgreSQL has no year 0.
fn write_dated(date: Date, out: &mut Vec<u8>, write_time: impl FnOnce(&mut Vec<u8>)) {
    let (year, month, day) = date.ymd();
    print::display(out, format_args!("{:04}-{month:02}-{day:02}", if year > 0 { year } else { 1 - year }));
    write_time(out);
    out.extend(if year > 0 { "" } else { " BC" }.bytes());
}
