//! Cuts SQL that is still being typed into tokens. The compiler's tokenizer refuses such text.

use std::ops::Range;

/// What a token is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A keyword or a name.
    Word,
    /// A name in backticks.
    QuotedName,
    /// A string literal.
    Text,
    /// A numeric literal.
    Number,
    /// A comment or a hint.
    Comment,
    /// Any other character.
    Symbol,
}

/// A token, with its place in the text.
pub struct Token<'a> {
    /// What it is.
    pub class: Class,
    /// Its bytes.
    pub range: Range<usize>,
    /// Its characters.
    pub text: &'a str,
    /// Whether it lacks the mark that closes it, and so runs to the end.
    pub is_open: bool,
}

impl Token<'_> {
    /// Whether it is this keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }
}

/// Whether a name can have this character without quotes.
pub fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The tokens of any text, without the space between them.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let word = || rest.find(|character| !is_word_part(character)).unwrap_or(rest.len());
        let (class, length) = match rest.chars().next()? {
            '-' if rest.starts_with("--") => (Class::Comment, Some(rest.find('\n').unwrap_or(rest.len()))),
            '/' if rest.starts_with("/*") => (Class::Comment, rest[2..].find("*/").map(|inner| inner + 4)),
            'e' | 'E' if rest[1..].starts_with('\'') => (Class::Text, quoted(&rest[1..], true).map(|it| it + 1)),
            '\'' | '"' => (Class::Text, quoted(rest, false)),
            '`' => (Class::QuotedName, quoted(rest, false)),
            '0'..='9' => (Class::Number, Some(word())),
            first if is_word_part(first) => (Class::Word, Some(word())),
            first => (Class::Symbol, Some(first.len_utf8())),
        };
        let start = text.len() - rest.len();
        end = start + length.unwrap_or(rest.len());
        Some(Token { class, range: start..end, text: &text[start..end], is_open: length.is_none() })
    })
}

/// The length of what the first character opens. Within that, a quote is doubled.
fn quoted(text: &str, has_escapes: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    loop {
        at += match *bytes.get(at)? {
            b'\\' if has_escapes => 2,
            byte if byte != bytes[0] => 1,
            _ if bytes.get(at + 1) == Some(&bytes[0]) => 2,
            _ => return Some(at + 1),
        };
    }
}
