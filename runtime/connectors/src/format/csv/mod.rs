//! The `csv` format.
//!
//! There are two ways to read. [`runs`] takes many well-formed records at once, whose fields [`index`] finds with
//! vector instructions. Every other record is [`split`] and read alone, which knows all dialects and explains all faults.

mod decode;
mod diagnose;
mod encode;
mod field;
mod header;
mod index;
pub mod infer;
mod marks;
mod runs;
mod split;
#[cfg(test)]
mod tests;
mod vectors;

use flinkc_core::{Kind, RowType};

use super::notation::Notation;
use super::{Decoder, Encoder, unsupported_column};
use crate::options::{Checked, Options};

pub fn decoder(options: &mut Options, fields: &RowType) -> Checked<Box<dyn Decoder>> {
    Ok(Box::new(decode::CsvDecoder::new(Dialect::new(options, fields)?, fields, Some(vectors::Vectors::widest()))))
}

pub fn encoder(options: &mut Options, fields: &RowType) -> Checked<Box<dyn Encoder>> {
    Ok(Box::new(encode::CsvEncoder::new(Dialect::new(options, fields)?, fields)))
}

/// A character with a meaning, as UTF-8. An empty one never occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Symbol {
    utf8: [u8; 4],
    len: usize,
}

impl Symbol {
    /// Its first byte is one that a scan looks for anyway.
    const NONE: Self = Self { utf8: [b'\n'; 4], len: 0 };

    fn new(character: char) -> Self {
        let mut utf8 = [0; 4];
        let len = character.encode_utf8(&mut utf8).len();
        Self { utf8, len }
    }

    /// One character, or Java's escape for one such as `\t` or `\u0001`.
    fn parse(text: &str) -> Option<Self> {
        let code = |digits, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
        let character = match text.strip_prefix('\\') {
            None | Some("") => text.parse().ok()?,
            Some("t") => '\t',
            Some("b") => '\u{8}',
            Some("f") => '\u{c}',
            Some(same @ ("\\" | "'" | "\"")) => same.parse().ok()?,
            Some(rest) => rest.strip_prefix('u').map_or_else(|| code(rest, 8), |hex| code(hex, 16))?,
        };
        (!matches!(character, '\n' | '\r')).then(|| Self::new(character))
    }

    fn bytes(&self) -> &[u8] {
        &self.utf8[..self.len]
    }

    /// The value of an option that names it.
    fn spelling(&self) -> String {
        match self.character().unwrap_or_default() {
            '\t' => "\\t".into(),
            control if control.is_control() => format!("\\u{:04x}", u32::from(control)),
            plain => plain.into(),
        }
    }

    fn character(&self) -> Option<char> {
        str::from_utf8(self.bytes()).ok()?.chars().next()
    }

    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        text.get(at) == Some(&self.utf8[0]) && (self.len == 1 || self.len > 1 && text[at..].starts_with(self.bytes()))
    }
}

/// The format's options.
#[derive(Clone, Debug)]
struct Dialect {
    delimiter: Symbol,
    quote: Symbol,
    escape: Symbol,
    element_delimiter: String,
    null_literal: Option<String>,
    /// `None` looks at the first row.
    header: Option<bool>,
    /// Whether only exact names count, and a file may lack columns.
    by_name: bool,
    skip_lines: u64,
    allow_comments: bool,
    trim_spaces: bool,
    empty_is_null: bool,
    allow_trailing_delimiter: bool,
    allow_extra_fields: bool,
    /// `None` fails unless errors are ignored.
    fail_on_missing_fields: Option<bool>,
    scientific_decimals: bool,
    notation: Notation,
    /// What the names of these options start with.
    prefix: String,
}

impl Dialect {
    fn new(options: &mut Options, fields: &RowType) -> Checked<Self> {
        check_types(fields)?;
        let [delimiter, quote, escape] = symbols(options)?;
        let not_empty = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let element_delimiter = options.parsed("array-element-delimiter", "at least one character", not_empty)?;
        let headers = [
            ("true", (Some(true), false)),
            ("false", (Some(false), false)),
            ("auto", (None, false)),
            ("by-name", (Some(true), true)),
        ];
        let (header, by_name) = options.choice("header", &headers)?.unwrap_or_default();
        Ok(Self {
            delimiter,
            quote,
            escape,
            element_delimiter: element_delimiter.unwrap_or_else(|| ";".into()),
            null_literal: options.text("null-literal"),
            header,
            by_name,
            skip_lines: options
                .number("skip-lines", "a number of lines up to a million", |lines| *lines <= 1_000_000)?
                .unwrap_or(0),
            allow_comments: options.flag("allow-comments")?,
            trim_spaces: options.flag("trim-spaces")?,
            empty_is_null: options.flag("empty-string-as-null")?,
            allow_trailing_delimiter: options.boolean("allow-trailing-comma")?.unwrap_or(true),
            allow_extra_fields: options.flag("ignore-trailing-unmappable")?,
            fail_on_missing_fields: options.boolean("fail-on-missing-columns")?,
            scientific_decimals: options.boolean("write-bigdecimal-in-scientific-notation")?.unwrap_or(true),
            notation: Notation::new(options)?,
            prefix: options.full_key(""),
        })
    }

    /// Where the record of the line at `start` begins, and whether the line is a comment instead.
    fn start_of_record(&self, bytes: &[u8], start: usize) -> (usize, bool) {
        if !self.allow_comments {
            return (start, false);
        }
        let is_space = |&at: &usize| bytes[at] == b' ' && !self.delimiter.is_at(bytes, at);
        let start = start + (start..bytes.len()).take_while(is_space).count();
        (start, matches!(bytes.get(start), None | Some(b'#' | b'\n' | b'\r')))
    }

    /// An option with a value, as a message suggests it.
    fn setting(&self, key: &str, value: impl std::fmt::Display) -> String {
        format!("'{}{key}' = '{value}'", self.prefix)
    }
}

/// The delimiter, the quote and the escape.
fn symbols(options: &mut Options) -> Checked<[Symbol; 3]> {
    const KEYS: [&str; 3] = ["field-delimiter", "quote-character", "escape-character"];
    let unquoted = options.flag("disable-quote-character")?;
    if unquoted && options.is_set(KEYS[1]) {
        let message = "a quote character is set, but quoting is disabled";
        return options.refuse(KEYS[1], message, "remove one of the two options");
    }
    let mut symbols = [Symbol::new(','), if unquoted { Symbol::NONE } else { Symbol::new('"') }, Symbol::NONE];
    for (symbol, key) in symbols.iter_mut().zip(KEYS) {
        let default = if options.is_deferred(key) { Symbol::NONE } else { *symbol };
        *symbol = options.parsed(key, "one character that ends no line", Symbol::parse)?.unwrap_or(default);
    }
    let [delimiter, quote, escape] = symbols;
    if delimiter != Symbol::NONE && (delimiter == quote || delimiter == escape) {
        let message = "the field delimiter is also the quote or escape character";
        let key = KEYS.into_iter().find(|key| options.is_set(key)).unwrap_or(KEYS[0]);
        return options.refuse(key, message, "give each a character of its own");
    }
    // A quote already escapes a quote.
    Ok([delimiter, quote, if escape == quote { Symbol::NONE } else { escape }])
}

fn check_types(fields: &RowType) -> Checked<()> {
    let is_too_deep = |kind: &Kind| {
        matches!(kind, Kind::Map(..) | Kind::Multiset(_)) || kind.children().iter().any(|child| child.kind.is_nested())
    };
    match fields.fields().iter().find(|field| is_too_deep(&field.ty.kind)) {
        Some(field) => {
            Err(unsupported_column("csv", field, "it holds no MAP and one level of ARRAY or ROW; use 'json'"))
        }
        None => Ok(()),
    }
}
