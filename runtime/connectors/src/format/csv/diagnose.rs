//! Works out why a record does not fit its table, and which option would read it.

use std::ops::Range;

use flinkc_core::Error;
use flinkc_core::error::quoted;

use super::decode::Reader;
use super::split::{Flaw, MAX_FIELDS, Span};
use super::{Dialect, Symbol};
use crate::format::Output;

impl Reader {
    pub(super) fn explain_shape(
        &self,
        bytes: &[u8],
        record: &Range<usize>,
        flaw: Option<Flaw>,
        output: &mut Output<'_>,
    ) -> Error {
        let (dialect, text) = (&self.dialect, &bytes[record.clone()]);
        let (found, expected) = (self.fields.len(), self.columns.width);
        let problem = match flaw {
            Some(Flaw::UnclosedQuote) => "a quote that is never closed".into(),
            Some(Flaw::TextAfterQuote) => "text after a closing quote".into(),
            None => {
                let count = if found == MAX_FIELDS { "at least " } else { "" };
                let (plural, owner) =
                    (if found == 1 { "" } else { "s" }, if self.columns.header.is_some() { "header" } else { "table" });
                format!("{count}{found} field{plural}, but the {owner} has {expected}")
            }
        };
        let help = if let (1, Some(delimiter)) = (self.records, text.strip_prefix(b"sep=")) {
            let delimiter =
                dialect.setting("field-delimiter", String::from_utf8_lossy(&delimiter[..delimiter.len().min(1)]));
            format!("this line names the delimiter: set {delimiter} and {}", dialect.setting("skip-lines", 1))
        } else if self.records == 1 && matches!(text, [b'{', b'"', ..] | [b'[', b'{', ..] | [b'[' | b'{']) {
            "the file seems to be JSON: set 'format' = 'json'".into()
        } else if let Some(help) = self.delimiter_help(text) {
            help
        } else if flaw.is_some() {
            let (escape, off) =
                (dialect.setting("escape-character", '\\'), dialect.setting("disable-quote-character", true));
            format!("double each quote within quotes; or set {escape}, or {off} if quotes are plain text")
        } else if text.starts_with(b"#") {
            format!("if it is a comment, set {}", dialect.setting("allow-comments", true))
        } else if found > expected {
            let drop = dialect.setting("ignore-trailing-unmappable", true);
            format!("put quotes around a value that holds the delimiter, or drop the extra fields with {drop}")
        } else {
            let pad =
                format!("to read missing fields as NULL, set {}", dialect.setting("fail-on-missing-columns", false));
            let skip = dialect.setting("skip-lines", output.line(record.start));
            if self.records == 1 { format!("if it is a title, skip it with {skip}; {pad}") } else { pad }
        };
        Error::new(format!("the row {} has {problem}", quoted(text))).with_help(help)
    }

    /// Names another delimiter that would give the record enough fields.
    pub(super) fn delimiter_help(&self, text: &[u8]) -> Option<String> {
        let width = self.columns.width;
        let others = || b";\t|,: ".iter().copied().filter(|&other| Symbol::new(other.into()) != self.dialect.delimiter);
        let exact = others()
            .find(|&other| self.count_fields(text, other) == width && (self.records == 1 || !b": ".contains(&other)));
        let wider = || {
            others()
                .find(|&other| !b": ".contains(&other) && self.count_fields(text, other) > width.max(self.fields.len()))
        };
        // A title of a few words must not pass for a row that is split at spaces.
        let is_title = |&other: &u8| b": ".contains(&other) && !text.iter().any(u8::is_ascii_digit);
        let other = exact.filter(|other| width > 1 && !is_title(other)).or_else(wider)?;
        let setting = self.dialect.setting("field-delimiter", other.escape_ascii());
        let or_title = if b": ".contains(&other) {
            format!("; if it is a title, set {}", self.dialect.setting("skip-lines", 1))
        } else {
            String::new()
        };
        Some(format!("the file seems to have another delimiter: set {setting}{or_title}"))
    }

    /// Warns of a row like `tea;1,5`, which has the right number of fields only thanks to its decimal commas.
    pub(super) fn check_delimiter(&self, bytes: &[u8], record: &Range<usize>, output: &mut Output<'_>) {
        let text = &bytes[record.clone()];
        let is_decimal_comma =
            |at: usize| matches!(text.get(at.wrapping_sub(1)..at + 2), Some([b'0'..=b'9', _, b'0'..=b'9']));
        if self.dialect.delimiter == Symbol::new(',')
            && self.columns.width > 1
            && memchr::memchr_iter(b',', text).all(is_decimal_comma)
            && let Some(&other) = b";\t".iter().find(|&&other| self.count_fields(text, other) == self.columns.width)
        {
            let delimiter = self.dialect.setting("field-delimiter", other.escape_ascii());
            let comma = self.dialect.setting("decimal-separator", ',');
            let message = || {
                format!(
                    "{} is split at its commas; if they are decimal commas, set {delimiter} and {comma}",
                    quoted(text)
                )
            };
            output.warn(record.start, "delimiter", message);
        }
    }

    /// Warns of a first row like `1, tea, green`, if the job reads text, which keeps those spaces.
    pub(super) fn check_spaces(&self, bytes: &[u8], record: &Range<usize>, output: &mut Output<'_>) {
        let is_spaced = |span: &Span| !span.quoted && matches!(span.raw(bytes), [b' ', next, ..] if *next != b' ');
        let later = self.fields.get(1..).unwrap_or_default();
        if !self.dialect.trim_spaces
            && !later.is_empty()
            && later.iter().all(is_spaced)
            && output.wanted_fields().any(|field| field > 0 && self.columns.are_text[field])
        {
            let trim = self.dialect.setting("trim-spaces", true);
            output.warn(record.start, "spaces", || {
                format!("the space after each delimiter is read as part of a string; to drop it, set {trim}")
            });
        }
    }

    /// Warns of a row like `,,,`, which a spreadsheet saves for an empty line.
    pub(super) fn check_emptiness(&self, record: &Range<usize>, output: &mut Output<'_>) {
        if self.fields.iter().all(|span| span.start == span.end && !span.quoted) {
            output.warn(record.start, "empty row", || {
                "a line of only delimiters is read as a row of empty values".into()
            });
        }
    }

    fn count_fields(&self, text: &[u8], delimiter: u8) -> usize {
        let outside_quotes = text.split(|&byte| self.dialect.quote.bytes() == [byte]).step_by(2);
        1 + outside_quotes.map(|part| memchr::memchr_iter(delimiter, part).count()).sum::<usize>()
    }
}

impl Dialect {
    /// A bad value without a digit, in the first row, is most likely the name of its column.
    pub(super) fn suggest_header(&self, text: &[u8], error: Error) -> Error {
        if text.iter().any(u8::is_ascii_digit) || is_word_for_null(text) {
            return error;
        }
        let (header, skip) = (self.setting("header", true), self.setting("skip-lines", self.skip_lines + 1));
        error.with_help(format!("if this row is a header, set {header}; if it is a title, set {skip}"))
    }

    pub(super) fn suggest_null_literal(&self, text: &[u8], error: Error) -> Error {
        if !is_word_for_null(text) {
            return error;
        }
        error.with_help(format!(
            "if it stands for NULL, set {}",
            self.setting("null-literal", String::from_utf8_lossy(text))
        ))
    }
}

pub(super) fn is_word_for_null(text: &[u8]) -> bool {
    const WORDS: [&str; 9] = ["null", "\\N", "na", "n/a", "#n/a", "none", "nil", "nan", "-"];
    WORDS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}
