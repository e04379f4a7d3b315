//! Checks JSON text and notes where each value lies, in one pass that converts nothing.
//!
//! Flink reads text that Rust's JSON libraries refuse: half a surrogate pair, and in files a raw tab in a string.

use std::cell::RefCell;

use flinkc_core::Error;
use flinkc_core::error::quoted;

use super::node::{Json, Token};
use super::string::{ONES, find_special, read_escape};

/// How deeply arrays and objects may nest, which is also Flink's limit.
pub const MAX_DEPTH: usize = 1000;

/// Parses one document after another in the same memory.
#[derive(Debug, Default)]
pub struct Parser {
    tokens: Vec<Token>,
    admits_controls: bool,
}

/// Where text stops being JSON, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// The offset of the fault, which is the text's length if more text could mend it.
    pub at: usize,
    expected: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Expected {
    Value,
    Name,
    Colon,
    ObjectEnd,
    ArrayEnd,
    Quote,
    Escape,
    Digit,
    End,
    LessDepth,
}

impl Malformed {
    /// Describes the fault in `text`.
    #[cold]
    pub fn error(self, text: &[u8]) -> Error {
        let expected = match self.expected {
            Expected::Value => "a value",
            Expected::Name => "a key in double quotes",
            Expected::Colon => "':'",
            Expected::ObjectEnd => "',' or '}'",
            Expected::ArrayEnd => "',' or ']'",
            Expected::Quote => "a closing quote",
            Expected::Escape => r"an escape such as \\ or \n",
            Expected::Digit => "a digit",
            Expected::End => "nothing more",
            Expected::LessDepth => {
                return Error::new(format!("the JSON is nested deeper than the limit of {MAX_DEPTH} levels"));
            }
        };
        let (before, rest) = text.split_at(self.at.min(text.len()));
        let found = if rest.is_empty() { "the end".into() } else { quoted(&rest[..rest.len().min(20)]) };
        let before = before[before.len().saturating_sub(40)..].trim_ascii();
        let after = if before.is_empty() { String::new() } else { format!(" after {}", quoted(before)) };
        Error::new(format!("malformed JSON: expected {expected}{after}, but found {found}"))
    }
}

impl Parser {
    /// A parser that admits control characters in strings, apart from a line feed.
    pub fn admitting_controls() -> Self {
        Self { tokens: Vec::new(), admits_controls: true }
    }

    /// The value at the start of `text`, whatever follows it.
    #[inline]
    pub fn parse_prefix<'a>(&'a mut self, text: &'a [u8]) -> Result<Json<'a>, Malformed> {
        self.tokens.clear();
        let scanner = self.scanner(text);
        Pass { scanner, tokens: &mut self.tokens }.value(scanner.skip_space(0), 0)?;
        Ok(Json::new(scanner.text, &self.tokens, None))
    }

    #[inline(always)]
    pub(super) fn scanner<'a>(&self, text: &'a [u8]) -> Scanner<'a> {
        // Tokens hold 32-bit offsets.
        Scanner { text: &text[..text.len().min(u32::MAX as usize)], admits_controls: self.admits_controls }
    }

    /// The one value in `text`.
    pub fn parse<'a>(&'a mut self, text: &'a [u8]) -> Result<Json<'a>, Malformed> {
        let json = self.parse_prefix(text)?;
        let rest = text[json.end()..].trim_ascii_start();
        if rest.is_empty() { Ok(json) } else { fault(text.len() - rest.len(), Expected::End) }
    }
}

/// Lends a parser whose memory this thread reuses.
pub(super) fn with_parser<R>(work: impl FnOnce(&mut Parser) -> R) -> R {
    thread_local!(static IDLE: RefCell<Vec<Parser>> = const { RefCell::new(Vec::new()) });
    let mut parser = IDLE.with_borrow_mut(Vec::pop).unwrap_or_default();
    let result = work(&mut parser);
    IDLE.with_borrow_mut(|idle| idle.push(parser));
    result
}

/// Each method takes the offset where its piece starts, and returns the offset where it ends.
struct Pass<'a> {
    scanner: Scanner<'a>,
    tokens: &'a mut Vec<Token>,
}

/// Finds the ends of scalars.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    pub text: &'a [u8],
    admits_controls: bool,
}

type Step = Result<usize, Malformed>;

fn fault<T>(at: usize, expected: Expected) -> Result<T, Malformed> {
    Err(Malformed { at, expected })
}

impl Pass<'_> {
    #[inline(always)]
    fn value(&mut self, start: usize, depth: usize) -> Step {
        match self.scanner.byte(start) {
            b'{' => self.container::<b'}'>(start, depth),
            b'[' => self.container::<b']'>(start, depth),
            _ => self.scanner.scalar(start).map(|token| self.add(token)),
        }
    }

    #[inline(always)]
    fn add(&mut self, token: Token) -> usize {
        self.tokens.push(token);
        token.end as usize
    }

    fn container<const CLOSE: u8>(&mut self, start: usize, depth: usize) -> Step {
        if depth == MAX_DEPTH {
            return fault(start, Expected::LessDepth);
        }
        let (scanner, index) = (self.scanner, self.tokens.len());
        self.tokens.push(Token::default());
        let mut at = scanner.skip_space(start + 1);
        let mut more = scanner.byte(at) != CLOSE;
        while more {
            if CLOSE == b'}' {
                at = self.name(at)?;
            }
            at = self.value(at, depth + 1)?;
            at = scanner.skip_space(at);
            match scanner.byte(at) {
                b',' => at = scanner.skip_space(at + 1),
                byte if byte == CLOSE => more = false,
                _ => return fault(at, if CLOSE == b'}' { Expected::ObjectEnd } else { Expected::ArrayEnd }),
            }
        }
        self.tokens[index] = Token::new(start..at + 1, self.tokens.len() - index, false);
        Ok(at + 1)
    }

    /// A key with its colon.
    #[inline(always)]
    fn name(&mut self, start: usize) -> Step {
        let scanner = self.scanner;
        let key =
            if scanner.byte(start) == b'"' { scanner.string(start)? } else { return fault(start, Expected::Name) };
        let at = scanner.skip_space(self.add(key));
        if scanner.byte(at) == b':' { Ok(scanner.skip_space(at + 1)) } else { fault(at, Expected::Colon) }
    }
}

impl Scanner<'_> {
    /// No valid JSON has a zero byte outside a string, so it stands for the end.
    #[inline(always)]
    fn byte(self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn skip_space(self, mut at: usize) -> usize {
        // The first test alone rules out nearly every byte.
        while self.byte(at) <= b' ' && matches!(self.byte(at), b' ' | b'\n' | b'\r' | b'\t') {
            at += 1;
        }
        at
    }

    // Without optimization, its many temporaries would swell each frame of the recursive parser.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn scalar(self, start: usize) -> Result<Token, Malformed> {
        let end = match self.byte(start) {
            b'"' => return self.string(start),
            b'-' | b'0'..=b'9' => self.number(start)?,
            b't' => self.word(start, b"true")?,
            b'f' => self.word(start, b"false")?,
            _ => self.word(start, b"null")?,
        };
        Ok(Token::new(start..end, 1, false))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(self, start: usize) -> Result<Token, Malformed> {
        let at = find_special(self.text, start + 1);
        let is_plain = self.byte(at) == b'"';
        let end = if is_plain { at + 1 } else { self.rest_of_string(at)? };
        Ok(Token::new(start..end, 1, !is_plain))
    }

    fn rest_of_string(self, mut at: usize) -> Step {
        loop {
            let rest = &self.text[at..];
            let length = match rest {
                [b'"', ..] => return Ok(at + 1),
                [b'\\'] => return fault(self.text.len(), Expected::Escape),
                [b'\\', b'u', digits @ ..] if digits.len() < 4 && digits.iter().all(u8::is_ascii_hexdigit) => {
                    return fault(self.text.len(), Expected::Escape);
                }
                [b'\\', ..] => read_escape(rest).map_or(fault(at, Expected::Escape), |(_, length)| Ok(length))?,
                [control, ..] if self.admits_controls && *control != b'\n' => 1,
                _ => return fault(at, Expected::Quote),
            };
            at = find_special(self.text, at + length);
        }
    }

    #[inline(always)]
    fn number(self, start: usize) -> Step {
        let whole = start + usize::from(self.byte(start) == b'-');
        let mut at = if self.byte(whole) == b'0' { whole + 1 } else { self.digits(whole)? };
        if self.byte(at) == b'.' {
            at = self.digits(at + 1)?;
        }
        if matches!(self.byte(at), b'e' | b'E') {
            at = self.digits(at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-')))?;
        }
        Ok(at)
    }

    #[inline(always)]
    fn digits(self, start: usize) -> Step {
        let mut at = start;
        // Most numbers end within a word, and then their length costs no branch.
        if let Some(&chunk) = self.text.get(start..).and_then(<[u8]>::first_chunk) {
            let word = u64::from_le_bytes(chunk) ^ (ONES * 0x30);
            at += ((word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80)).trailing_zeros() as usize / 8;
        }
        while self.byte(at).is_ascii_digit() {
            at += 1;
        }
        if at > start { Ok(at) } else { fault(at, Expected::Digit) }
    }

    #[inline(always)]
    fn word(self, start: usize, word: &[u8]) -> Step {
        match &self.text[start..] {
            rest if rest.starts_with(word) => Ok(start + word.len()),
            rest if word.starts_with(rest) => fault(self.text.len(), Expected::Value),
            _ => fault(start, Expected::Value),
        }
    }
}
