//! Splits a record into fields.

use super::Dialect;
use super::marks::Marks;

/// Fields beyond this number are dropped, so that a line of delimiters cannot fill the memory.
pub const MAX_FIELDS: usize = 100_000;

/// Where a field's text lies, without its quotes.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub quoted: bool,
    /// Whether the text holds an escape or a doubled quote.
    pub escaped: bool,
}

impl Span {
    #[inline(always)]
    fn starting_at(start: usize) -> Self {
        Self { start: start as u32, end: 0, quoted: false, escaped: false }
    }

    /// The text as it is written.
    #[inline(always)]
    pub fn raw(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..self.end as usize]
    }

    /// The text that is meant, which may be built in `scratch`.
    #[inline(always)]
    pub fn text<'a>(self, dialect: &Dialect, bytes: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
        let raw = self.raw(bytes);
        let text = if self.escaped { unescape(dialect, raw, self.quoted, scratch) } else { raw };
        if dialect.trim_spaces && !self.quoted { text.trim_ascii() } else { text }
    }
}

/// Why a record's quotes make no sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    UnclosedQuote,
    TextAfterQuote,
}

/// Fills `fields` with those of the record at `start`. Returns where it ends, or `None` if more bytes are needed.
pub fn split(
    dialect: &Dialect,
    (bytes, is_last): (&[u8], bool),
    start: usize,
    fields: &mut Vec<Span>,
) -> Option<(usize, Option<Flaw>)> {
    let Dialect { delimiter, quote, escape, .. } = dialect;
    let (mut field, mut flaw) = (Span::starting_at(start), None);
    let marks = &mut Marks::new(dialect, bytes, start);
    fields.clear();
    loop {
        let at = marks.take();
        let ends_record = if delimiter.is_at(bytes, at) {
            false
        } else if at == bytes.len() && !is_last {
            return None;
        } else if matches!(bytes.get(at), None | Some(b'\n' | b'\r')) {
            true
        } else {
            let before = &bytes[field.start as usize..at];
            let opens = !field.quoted && (before.is_empty() || dialect.trim_spaces && is_blank(before));
            if opens && quote.is_at(bytes, at) {
                field = quoted_field(dialect, bytes, marks, at + quote.len);
            } else if escape.is_at(bytes, at) {
                field.escaped = true;
                marks.skip_to(at + escape.len + 1);
            }
            continue;
        };
        if !field.quoted {
            field.end = at as u32;
        } else if field.end as usize == at {
            flaw = Some(Flaw::UnclosedQuote);
        } else if !is_blank(&bytes[field.end as usize + quote.len..at]) {
            flaw = Some(Flaw::TextAfterQuote);
        }
        if fields.len() < MAX_FIELDS {
            fields.push(field);
        }
        if ends_record {
            return Some((at, flaw));
        }
        field = Span::starting_at(at + delimiter.len);
    }
}

/// The field that runs from `start` to its closing quote, or else to the end of the bytes.
#[inline(always)]
fn quoted_field(dialect: &Dialect, bytes: &[u8], marks: &mut Marks<'_>, start: usize) -> Span {
    let Dialect { quote, escape, .. } = dialect;
    let mut escaped = false;
    loop {
        let at = marks.take();
        let is_quote = quote.is_at(bytes, at);
        if is_quote && !quote.is_at(bytes, at + quote.len) || at == bytes.len() {
            return Span { start: start as u32, end: at as u32, quoted: true, escaped };
        }
        if is_quote || escape.is_at(bytes, at) {
            escaped = true;
            marks.skip_to(at + if is_quote { quote.len } else { escape.len } + 1);
        }
    }
}

#[inline(always)]
pub fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|byte| matches!(byte, b' ' | b'\t'))
}

fn unescape<'a>(dialect: &Dialect, mut raw: &[u8], quoted: bool, out: &'a mut Vec<u8>) -> &'a [u8] {
    let Dialect { quote, escape, .. } = dialect;
    out.clear();
    while let Some(at) = memchr::memchr2(quote.utf8[0], escape.utf8[0], raw) {
        out.extend_from_slice(&raw[..at]);
        let (kept, byte) = if escape.is_at(raw, at) && at + escape.len < raw.len() {
            let meaning = match raw[at + escape.len] {
                b'0' => 0,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                itself => itself,
            };
            (at + escape.len, meaning)
        } else {
            (if quoted && quote.is_at(raw, at) { at + quote.len } else { at }, raw[at])
        };
        out.push(byte);
        raw = raw.get(kept + 1..).unwrap_or_default();
    }
    out.extend_from_slice(raw);
    out
}
