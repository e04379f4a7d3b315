//! The formats that print each row on its own.

use std::fmt::Write;

use flinkc_core::error::printable;
use flinkc_core::types::Zone;
use flinkc_core::value::{BytesAs, Row};
use flinkc_core::{Result, RowKind, Value};
use flinkc_functions::json::{NullKey, Style, write_string};

use super::{Printer, ResultTable};

/// The name under which a change shows its kind.
pub const KIND_COLUMN: &str = "op";

/// Turns values into the text that Flink's client shows, in one reused buffer.
pub struct Cells {
    zone: Zone,
    text: String,
}

impl Cells {
    pub fn new(zone: Zone) -> Self {
        Self { zone, text: String::new() }
    }

    pub fn text(&mut self, value: Value<'_>) -> &str {
        self.text.clear();
        // Writing to a string cannot fail.
        _ = write!(self.text, "{}", value.display(&self.zone, BytesAs::Hex));
        &self.text
    }
}

pub struct Changelog(Cells);

impl Changelog {
    pub fn new(zone: Zone) -> Self {
        Self(Cells::new(zone))
    }
}

impl Printer for Changelog {
    fn row(&mut self, out: &mut Vec<u8>, kind: RowKind, row: Row<'_>) -> Result<()> {
        out.extend(kind.symbol().bytes().chain(*b"["));
        for (index, value) in row.iter().enumerate() {
            out.extend_from_slice(if index > 0 { b", " } else { b"" });
            out.extend_from_slice(printable(value.map_or("NULL", |value| self.0.text(value))).as_bytes());
        }
        out.extend_from_slice(b"]\n");
        Ok(())
    }
}

pub struct Csv {
    with_kinds: bool,
    cells: Cells,
}

impl Csv {
    pub fn new(with_kinds: bool, zone: Zone) -> Self {
        Self { with_kinds, cells: Cells::new(zone) }
    }

    /// An empty string is quoted, which tells it from NULL.
    fn write_field(out: &mut Vec<u8>, text: &str) {
        if text.is_empty() || text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
            out.push(b'"');
            text.bytes().for_each(|byte| if byte == b'"' { out.extend(b"\"\"") } else { out.push(byte) });
            out.push(b'"');
        } else {
            out.extend_from_slice(text.as_bytes());
        }
    }

    fn write_record<T>(
        out: &mut Vec<u8>,
        kind: Option<&str>,
        fields: impl Iterator<Item = T>,
        mut write_field: impl FnMut(&mut Vec<u8>, T),
    ) {
        out.extend_from_slice(kind.unwrap_or_default().as_bytes());
        for (index, field) in fields.enumerate() {
            out.extend((index > 0 || kind.is_some()).then_some(b','));
            write_field(out, field);
        }
        out.push(b'\n');
    }
}

impl Printer for Csv {
    fn header(&self, out: &mut Vec<u8>, result: &ResultTable) {
        let names = result.fields.iter().map(|field| field.name.as_str());
        Self::write_record(out, self.with_kinds.then_some(KIND_COLUMN), names, Self::write_field);
    }

    fn row(&mut self, out: &mut Vec<u8>, kind: RowKind, row: Row<'_>) -> Result<()> {
        Self::write_record(out, self.with_kinds.then(|| kind.symbol()), row.iter(), |out, value| {
            if let Some(value) = value {
                Self::write_field(out, self.cells.text(value));
            }
        });
        Ok(())
    }
}

pub struct Json {
    with_kinds: bool,
    style: Style,
}

impl Json {
    pub fn new(with_kinds: bool) -> Self {
        let style = Style { plain_decimals: true, null_key: NullKey::Literal("null".into()), ..Style::default() };
        Self { with_kinds, style }
    }
}

impl Printer for Json {
    fn row(&mut self, out: &mut Vec<u8>, kind: RowKind, row: Row<'_>) -> Result<()> {
        if self.with_kinds {
            out.extend(["{\"", KIND_COLUMN, "\":\"", kind.symbol(), "\",\"row\":"].into_iter().flat_map(str::bytes));
        }
        self.style.write_row(out, row)?;
        out.extend_from_slice(if self.with_kinds { b"}\n" } else { b"\n" });
        Ok(())
    }
}

pub struct Strings(Cells);

impl Strings {
    pub fn new(zone: Zone) -> Self {
        Self(Cells::new(zone))
    }
}

impl Printer for Strings {
    fn header(&self, out: &mut Vec<u8>, result: &ResultTable) {
        out.extend_from_slice(b"{\"columns\": [");
        for (index, (field, type_name)) in result.fields.iter().zip(&result.type_names).enumerate() {
            out.extend_from_slice(if index > 0 { b", [" } else { b"[" });
            write_string(out, &field.name);
            out.extend_from_slice(b", ");
            write_string(out, type_name);
            out.push(b']');
        }
        out.extend_from_slice(b"]}\n");
    }

    fn row(&mut self, out: &mut Vec<u8>, kind: RowKind, row: Row<'_>) -> Result<()> {
        out.push(b'[');
        write_string(out, kind.symbol());
        for value in row.iter() {
            out.extend_from_slice(b", ");
            match value {
                Some(value) => write_string(out, self.0.text(value)),
                None => out.extend_from_slice(b"null"),
            }
        }
        out.extend_from_slice(b"]\n");
        Ok(())
    }
}
