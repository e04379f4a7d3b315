//! Writes CSV, with quotes where Flink puts them.

use flinkc_core::error::quoted;
use flinkc_core::types::{Decimal, Zone};
use flinkc_core::value::{BytesAs, Row};
use flinkc_core::{Kind, Result, RowKind, RowType, Value};

use super::{Dialect, Symbol};
use crate::format::{Encoder, print};

/// Flink quotes longer text without looking at it.
const LONGEST_UNQUOTED: usize = 24;

pub struct CsvEncoder {
    dialect: Dialect,
    ty: RowType,
    header: Vec<u8>,
    /// Text with a character up to this one is quoted.
    last_unsafe: char,
    scratch: Vec<u8>,
    warning: Option<String>,
    has_warned: bool,
}

impl CsvEncoder {
    pub fn new(dialect: Dialect, ty: &RowType) -> Self {
        let last_unsafe = [dialect.delimiter, dialect.quote].iter().filter_map(Symbol::character).fold('\r', char::max);
        let (header, scratch) = Default::default();
        let mut encoder =
            Self { dialect, ty: ty.clone(), header, last_unsafe, scratch, warning: None, has_warned: false };
        // Whatever reading skips must be there.
        let mut header = vec![b'\n'; encoder.dialect.skip_lines as usize];
        if encoder.dialect.header == Some(true) {
            for (index, field) in ty.fields().iter().enumerate() {
                header.extend_from_slice(if index > 0 { encoder.dialect.delimiter.bytes() } else { b"" });
                let start = header.len();
                header.extend_from_slice(field.name.as_bytes());
                encoder.protect(&mut header, start, true);
            }
            header.push(b'\n');
        }
        Self { header, ..encoder }
    }

    /// Puts quotes or escapes in the field that `out` has from `start` on, if it needs them.
    fn protect(&mut self, out: &mut Vec<u8>, start: usize, is_text: bool) {
        let Dialect { delimiter, quote, escape, .. } = self.dialect;
        let field = &out[start..];
        let breaks_row = |text: &[u8], at: usize| delimiter.is_at(text, at) || matches!(text[at], b'\n' | b'\r');
        let is_quoted = quote != Symbol::NONE;
        let needed = if is_text && is_quoted {
            self.needs_quotes(field)
        } else {
            (0..field.len()).any(|at| breaks_row(field, at) || escape.is_at(field, at))
        };
        if !needed {
            return;
        } else if !is_quoted && escape == Symbol::NONE {
            return self.warn(|dialect| {
                let fix = dialect.setting("escape-character", '\\');
                format!("{} will not read back as one field; allow quotes or set {fix}", quoted(field))
            });
        }
        self.scratch.clear();
        self.scratch.extend_from_slice(field);
        let text = &self.scratch[..];
        out.truncate(start);
        out.extend_from_slice(quote.bytes());
        if is_quoted && memchr::memchr2(quote.utf8[0], escape.utf8[0], text).is_none() {
            out.extend_from_slice(text);
        } else {
            for (at, &byte) in text.iter().enumerate() {
                if quote.is_at(text, at) {
                    out.extend_from_slice(quote.bytes());
                } else if escape.is_at(text, at) || !is_quoted && breaks_row(text, at) {
                    out.extend_from_slice(escape.bytes());
                }
                out.push(byte);
            }
        }
        out.extend_from_slice(quote.bytes());
    }

    fn warn(&mut self, message: impl FnOnce(&Dialect) -> String) {
        if !std::mem::replace(&mut self.has_warned, true) {
            self.warning = Some(message(&self.dialect));
        }
    }

    fn needs_quotes(&self, field: &[u8]) -> bool {
        let escape = self.dialect.escape.character().unwrap_or('\\');
        let is_unsafe = |c: char| c <= self.last_unsafe || c == escape || c == '#' && self.dialect.allow_comments;
        if field.is_ascii() {
            return field.len() > LONGEST_UNQUOTED || field.iter().any(|&byte| is_unsafe(byte.into()));
        }
        let text = String::from_utf8_lossy(field);
        text.encode_utf16().nth(LONGEST_UNQUOTED).is_some() || text.contains(is_unsafe)
    }
}

impl Encoder for CsvEncoder {
    fn encode(&mut self, _: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        for index in 0..self.ty.fields().len() {
            out.extend_from_slice(if index > 0 { self.dialect.delimiter.bytes() } else { b"" });
            let (start, value) = (out.len(), Row::new(&self.ty, row).get(index));
            self.dialect.write_value(out, value);
            let Some(value) = value else { continue };
            let is_text = !value.ty.kind.is_numeric() && value.ty.kind != Kind::Boolean;
            let parts = match &value.ty.kind {
                Kind::Array(_) => value.array().len(),
                Kind::Row(row) => row.fields().len(),
                _ => 0,
            };
            if parts > 0 && self.dialect.elements(&out[start..]).count() > parts {
                self.warn(|Dialect { prefix, .. }| {
                    format!(
                        "{} will not read back as {parts} parts; set '{prefix}array-element-delimiter'",
                        quoted(&out[start..])
                    )
                });
            }
            self.protect(out, start, is_text);
        }
        Ok(())
    }

    fn header(&self) -> &[u8] {
        &self.header
    }

    fn take_warning(&mut self) -> Option<String> {
        self.warning.take()
    }
}

impl Dialect {
    fn write_value(&self, out: &mut Vec<u8>, value: Option<Value<'_>>) {
        let Some(value) = value else {
            return out.extend_from_slice(self.null_literal.as_deref().unwrap_or("").as_bytes());
        };
        let start = out.len();
        match value.ty.kind {
            Kind::Char(_) | Kind::Varchar(_) => out.extend_from_slice(value.bytes),
            Kind::Binary(_) | Kind::Varbinary(_) => print::base64(out, value.bytes),
            Kind::Boolean => print::display(out, value.boolean()),
            Kind::Decimal(..) if self.scientific_decimals => print::shortest_decimal(out, value.decimal()),
            Kind::Decimal(..) => print::display(out, without_trailing_zeros(value.decimal())),
            Kind::Float | Kind::Double => print::display(out, value.display(&Zone::UTC, BytesAs::Utf8)),
            Kind::Date => print::display(out, value.date()),
            Kind::Time(_) => print::display(out, value.time()),
            Kind::Timestamp(_) => print::timestamp(out, value.timestamp(), b' '),
            Kind::TimestampLtz(_) => {
                print::timestamp(out, value.timestamp(), b' ');
                out.push(b'Z');
            }
            Kind::Array(_) => self.write_elements(out, value.array().iter()),
            Kind::Row(_) => self.write_elements(out, value.row().iter()),
            _ => print::integer(out, value.integer() as i64),
        }
        if self.notation.has_decimal_comma() && value.ty.kind.is_numeric() {
            out[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|point| *point = b',');
        }
    }

    fn write_elements<'a>(&self, out: &mut Vec<u8>, elements: impl Iterator<Item = Option<Value<'a>>>) {
        for (index, element) in elements.enumerate() {
            out.extend_from_slice(if index > 0 { self.element_delimiter.as_bytes() } else { b"" });
            self.write_value(out, element);
        }
    }
}

fn without_trailing_zeros(mut value: Decimal) -> Decimal {
    while value.scale() > 0 && value.unscaled() % 10 == 0 {
        value = Decimal::new(value.unscaled() / 10, value.scale() - 1);
    }
    value
}
