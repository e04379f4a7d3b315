//! Java's date patterns, such as `yyyy-MM-dd HH:mm`, with English names.
//!
//! Flink's functions use two dialects that share most letters: [`Strict`] is Java's `DateTimeFormatter`, and
//! [`Lenient`] is its older `SimpleDateFormat`.

mod format;
mod names;
mod parse;
mod resolve;
mod syntax;
mod template;

use flinkc_core::Result;

use super::field::Field;
use crate::declaration::Prepare;
pub use parse::Reading;
use template::Template;

/// A pattern that reads only text of exactly its form.
pub struct Strict(pub Pattern);

/// A pattern that reads numbers of any width, carries 32 January over to February, and ignores any text that is left.
pub struct Lenient(pub Pattern);

impl Prepare for Strict {
    fn prepare(text: &str) -> Result<Self> {
        Pattern::new(text, Dialect::Strict).map(Self)
    }
}

impl Prepare for Lenient {
    fn prepare(text: &str) -> Result<Self> {
        Pattern::new(text, Dialect::Lenient).map(Self)
    }
}

/// A pattern, ready for writing and reading.
pub struct Pattern {
    dialect: Dialect,
    items: Vec<Item>,
    template: Option<Template>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Strict,
    Lenient,
}

enum Item {
    Literal(String),
    /// A field, padded with zeros to this width.
    Number(Field, usize),
    /// The last two digits of a year.
    ShortYear(Field),
    /// This many digits of the fraction of a second.
    Fraction(usize),
    /// A field, by its name in this list.
    Name(Field, &'static [&'static str]),
    Offset(OffsetStyle),
    Zone(ZoneStyle),
    /// An item, padded with spaces to this width.
    Padded(usize, Box<Item>),
    /// Items that the text may lack.
    Optional(Vec<Item>),
}

#[derive(Clone, Copy)]
struct OffsetStyle {
    /// What precedes the sign.
    prefix: &'static str,
    /// What stands for UTC, if not digits.
    zero: Option<&'static str>,
    hour_width: usize,
    separator: &'static str,
    /// Whether a whole hour is written without its minutes.
    is_short: bool,
}

#[derive(Clone, Copy)]
enum ZoneStyle {
    /// `Europe/Berlin`
    Id,
    /// `CET`
    Abbreviation,
    /// `Central European Standard Time`
    Name,
}

impl Pattern {
    fn new(text: &str, dialect: Dialect) -> Result<Self> {
        let items = syntax::items(text, dialect)?;
        Ok(Self { dialect, template: Template::new(&items), items })
    }
}
