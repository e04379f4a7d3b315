//! The rows of a test file, whose cells stand between bars.

use flinkc_core::error::printable;
use flinkc_plan::{Diagnostic, Result, Span};
use unicode_width::UnicodeWidthStr;

/// The column that holds the kind of a change.
pub const KIND_COLUMN: &str = "op";
const NULL: &str = "NULL";

/// The text of each value of a row, or `None` for NULL.
pub type Texts = Vec<Option<String>>;

/// A row as it is written.
pub struct Line {
    /// From its first bar to its last.
    pub span: Span,
    /// Its cells.
    pub cells: Vec<Cell>,
}

/// A value or the name of a column, as it is written.
pub struct Cell {
    /// Its place.
    pub span: Span,
    /// Its text without any quotes, or `None` for NULL.
    pub value: Option<String>,
}

impl Cell {
    /// Its text, where NULL has no meaning.
    pub fn word(&self) -> &str {
        self.value.as_deref().unwrap_or(NULL)
    }
}

impl Line {
    /// Reads the part of a file that starts with a bar and ends with its line.
    pub fn parse(file: &str, span: Span) -> Result<Self> {
        let (mut cells, mut rest) = (Vec::new(), file[span.start + 1..span.end].trim_start());
        while !rest.is_empty() {
            let start = span.end - rest.len();
            let refuse = |message, help| Diagnostic::new(Span { start, ..span }, message).help(help);
            let (value, length) = if rest.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                let help = r#"close it with `"`, and write `\"` and `\\` within it"#;
                let text = strings.next().and_then(|text| text.ok());
                (Some(text.ok_or_else(|| refuse("this is no valid quoted text", help))?), strings.byte_offset())
            } else {
                let text = rest.split('|').next().unwrap_or(rest).trim_end();
                ((text != NULL).then(|| text.into()), text.len())
            };
            cells.push(Cell { span: Span { start, end: start + length }, value });
            let after = rest[length..].trim_start().strip_prefix('|');
            rest =
                after.ok_or_else(|| refuse("this cell does not end with `|`", "add it after the value"))?.trim_start();
        }
        Ok(Self { span, cells })
    }
}

/// Each row with its bars, in aligned columns.
pub fn render<'a>(rows: impl IntoIterator<Item = &'a Texts>) -> Vec<String> {
    let rows = Vec::from_iter(rows.into_iter().map(|row| Vec::from_iter(row.iter().map(|it| spell(it.as_deref())))));
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
    }
    let padded = |(cell, width): (&String, &usize)| format!("| {cell}{} ", " ".repeat(width - cell.width()));
    rows.iter().map(|row| row.iter().zip(&widths).map(padded).chain(["|".into()]).collect()).collect()
}

/// A text has quotes if it would not be read back without them.
fn spell(value: Option<&str>) -> String {
    let Some(text) = value else { return NULL.into() };
    let is_plain = |text: &str| printable(text) == text;
    if !matches!(text, "" | NULL)
        && text.trim() == text
        && !text.starts_with('"')
        && !text.contains('|')
        && is_plain(text)
    {
        return text.into();
    }
    // JSON leaves some of the characters that steer a terminal as they are.
    let escape = |character: char| match character.to_string() {
        plain if is_plain(&plain) => plain,
        _ => format!("\\u{:04x}", u32::from(character)),
    };
    serde_json::Value::from(text).to_string().chars().map(escape).collect()
}
