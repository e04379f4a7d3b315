//! The format `json`: one object a record.

mod encoder;
pub mod infer;
mod keys;
mod reader;
mod records;
#[cfg(test)]
mod tests;
mod values;

use flinkc_core::error::quoted;
use flinkc_core::value::Row;
use flinkc_core::{Error, Kind, Result, RowKind, RowType, bytes};
use flinkc_functions::json::{Json, NullKey, Style};
use flinkc_functions::print;

use self::encoder::JsonEncoder;
pub use self::keys::Keys;
pub use self::reader::RecordReader;
pub use self::records::{JsonDecoder, Records};
use super::notation::Notation;
use super::{Decoder, Encoder, Fault, Output, type_hint, unsupported_column};
use crate::options::{Checked, Options};

/// The options of `json`, which the formats that wrap its rows share.
pub struct Settings {
    notation: Notation,
    fail_on_missing_field: bool,
    /// Whether a number that is read as a string is spelt anew, as in Flink when it builds a tree of each record.
    pub respells_numbers: bool,
    /// How to write.
    pub style: Style,
    null_key_option: String,
}

impl Settings {
    pub fn new(options: &mut Options, format: &str, fields: &RowType) -> Checked<Self> {
        let has_unnameable_keys = |kind: &Kind| match kind {
            Kind::Map(key, _) | Kind::Multiset(key) => key.kind.is_nested() || key.kind.is_binary(),
            _ => false,
        };
        if let Some(field) = fields.fields().iter().find(|field| field.ty.kind.contains(&has_unnameable_keys)) {
            return Err(unsupported_column(format, field, "a key in JSON is text, so give the map STRING keys"));
        }
        let fail_on_missing_field = options.flag("fail-on-missing-field")?;
        if fail_on_missing_field && options.flag("ignore-parse-errors")? {
            let (fail, ignore) = (options.full_key("fail-on-missing-field"), options.full_key("ignore-parse-errors"));
            let error = Error::new(format!("'{fail}' and '{ignore}' cannot both be true")).with_help("remove one");
            return Err(options.invalid("fail-on-missing-field", error));
        }
        let respells_numbers = options.boolean("decode.json-parser.enabled")? == Some(false);
        let literal = NullKey::Literal(options.text("map-null-key.literal").unwrap_or_else(|| "null".into()));
        let null_keys = [("FAIL", &NullKey::Fail), ("DROP", &NullKey::Drop), ("LITERAL", &literal)];
        let standards = [("SQL", false), ("ISO-8601", true)];
        let style = Style {
            iso_timestamps: options.choice("timestamp-format.standard", &standards)?.unwrap_or(false),
            plain_decimals: options.flag("encode.decimal-as-plain-number")?,
            skip_null_fields: options.flag("encode.ignore-null-fields")?,
            null_key: options.choice("map-null-key.mode", &null_keys)?.cloned().unwrap_or_default(),
            canonical: false,
        };
        let null_key_option = options.full_key("map-null-key.mode");
        Ok(Self { notation: Notation::new(options)?, fail_on_missing_field, respells_numbers, style, null_key_option })
    }

    /// Appends a row as an object.
    pub fn write_row(&self, out: &mut Vec<u8>, row: Row<'_>) -> Result<()> {
        self.write_with(out, |out| self.style.write_row(out, row))
    }

    #[inline]
    fn write_with(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let start = out.len();
        if let Err(error) = write(out) {
            out.truncate(start);
            return Err(error.with_help(format!("set '{}' to 'DROP' or 'LITERAL'", self.null_key_option)));
        }
        escape_surrogate_pairs(out, start);
        Ok(())
    }
}

pub fn decoder(options: &mut Options, fields: &RowType) -> Checked<Box<dyn Decoder>> {
    Ok(Box::new(JsonDecoder::new(Rows {
        settings: Settings::new(options, "json", fields)?,
        reader: RecordReader::new(fields),
        is_first: true,
    })))
}

pub fn encoder(options: &mut Options, fields: &RowType) -> Checked<Box<dyn Encoder>> {
    Ok(Box::new(JsonEncoder::new(Settings::new(options, "json", fields)?, fields)))
}

/// Each record is a row.
struct Rows {
    settings: Settings,
    reader: RecordReader,
    is_first: bool,
}

impl Records for Rows {
    fn want(&mut self, fields: &[usize]) {
        self.reader.want(fields);
    }

    #[inline(always)]
    fn read(&mut self, record: Json<'_>, output: &mut Output<'_>) -> Result<(), Fault> {
        self.reader.locate(record);
        if std::mem::take(&mut self.is_first) && self.reader.found_nothing() && record.children().next().is_some() {
            output.remark("no column", || {
                format!(
                    "{} has no key that names a column, so each is NULL; check the names and the format",
                    quoted(record.raw())
                )
            });
        }
        if output.is_inferred()
            && let Some(key) = self.reader.stray_key(record)
        {
            output.remark("stray key", || {
                let (name, hint) = (quoted(key.content()), type_hint(&key.text(), "STRING"));
                format!("the key {name} is no column, and is skipped; to read it, give it a type, {hint}")
            });
        }
        output.add(
            RowKind::Insert,
            #[inline(always)]
            |target, row, remarks| self.reader.read(&self.settings, record, target, row, remarks),
        )
    }
}

/// Flink's formats, unlike its functions, write a character beyond U+FFFF as two escapes.
fn escape_surrogate_pairs(out: &mut Vec<u8>, start: usize) {
    // Its first byte starts with four ones.
    if !bytes::any(&out[start..], |word| word & word << 1 & word << 2 & word << 3) {
        return;
    }
    for character in String::from_utf8_lossy(&out.split_off(start)).chars() {
        match character.encode_utf16(&mut [0; 2]) {
            [high, low] => print::display(out, format_args!("\\u{high:04X}\\u{low:04X}")),
            _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}
