//! The characters of a pattern, with `\Q...\E` resolved and comments skipped.

use super::{Parsed, Refusal, is_line_break};
use crate::string::wildcard::Symbol;

/// What `(?idmsuxU)` has set.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignore_case: bool,
    pub unix_lines: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub unicode_case: bool,
    pub comments: bool,
    pub unicode_classes: bool,
}

impl Flags {
    /// Makes a literal or class ignore case in all scripts, if that is asked for.
    pub fn folded(self, set: String) -> String {
        if self.ignore_case && self.unicode_case { format!("(?i:{set})") } else { set }
    }
}

pub struct Scanner {
    symbols: Vec<Symbol>,
    pub position: usize,
    pub flags: Flags,
}

impl Scanner {
    pub fn new(source: &str) -> Self {
        let (mut rest, mut symbols) = (source, Vec::new());
        while let Some(c) = rest.chars().next() {
            if let Some(quote) = rest.strip_prefix(r"\Q") {
                let (quoted, after) = quote.split_once(r"\E").unwrap_or((quote, ""));
                symbols.extend(quoted.chars().map(Symbol::Literal));
                rest = after;
            } else {
                let (taken, after) = rest.split_at(rest.ceil_char_boundary(if c == '\\' { 2 } else { 1 }));
                symbols.extend(taken.chars().map(Symbol::Bare));
                rest = after;
            }
        }
        Self { symbols, position: 0, flags: Flags::default() }
    }

    pub fn peek(&mut self) -> Option<Symbol> {
        loop {
            match *self.symbols.get(self.position)? {
                Symbol::Bare(' ' | '\t'..='\r') if self.flags.comments => self.position += 1,
                Symbol::Bare('#') if self.flags.comments => while self.raw().is_some_and(|c| !is_line_break(c)) {},
                symbol => return Some(symbol),
            }
        }
    }

    pub fn next(&mut self) -> Option<Symbol> {
        self.peek().inspect(|_| self.position += 1)
    }

    /// The next character, even if it is white space or starts a comment.
    pub fn raw(&mut self) -> Option<char> {
        self.symbols.get(self.position).map(|symbol| symbol.char()).inspect(|_| self.position += 1)
    }

    pub fn expect(&mut self, otherwise: &'static str) -> Parsed<Symbol> {
        self.next().ok_or(Refusal::Malformed(otherwise))
    }

    pub fn eat(&mut self, c: char) -> bool {
        self.peek() == Some(Symbol::Bare(c)) && self.next().is_some()
    }

    pub fn rest_starts_with(&self, text: &str) -> bool {
        text.chars().map(Symbol::Bare).eq(self.symbols[self.position..].iter().copied().take(text.len()))
    }

    /// The characters before the next `end`, which is skipped too.
    pub fn until(&mut self, end: char, otherwise: &'static str) -> Parsed<String> {
        let mut text = String::new();
        while !self.eat(end) {
            text.push(self.expect(otherwise)?.char());
        }
        Ok(text)
    }

    /// Appends to `number` the next digit, if there is one and it keeps the number within `limit`.
    pub fn digit(&mut self, number: u32, radix: u32, limit: u32) -> Option<u32> {
        let Symbol::Bare(c) = self.peek()? else { return None };
        let longer = number.checked_mul(radix)?.checked_add(c.to_digit(radix)?)?;
        (longer <= limit).then(|| self.position += 1).map(|()| longer)
    }

    /// Appends to `number` as many digits as keep it within `limit`.
    pub fn digits(&mut self, mut number: u32, radix: u32, limit: u32) -> u32 {
        while let Some(longer) = self.digit(number, radix, limit) {
            number = longer;
        }
        number
    }

    /// The least and the most repetitions that a quantifier allows, if one is next.
    pub fn repetition(&mut self) -> Parsed<Option<(u32, Option<u32>)>> {
        for (symbol, range) in [('?', (0, Some(1))), ('*', (0, None)), ('+', (1, None))] {
            if self.eat(symbol) {
                return Ok(Some(range));
            }
        }
        if !self.eat('{') {
            return Ok(None);
        }
        let least = self.count().ok_or(Refusal::Malformed("a { starts no count"))?;
        let most = if self.eat(',') { self.count() } else { Some(least) };
        if !self.eat('}') || most.is_some_and(|most| most < least) {
            return Err(Refusal::Malformed("a count is not {n}, {n,} or {n,m} with n up to m"));
        }
        Ok(Some((least, most)))
    }

    fn count(&mut self) -> Option<u32> {
        self.digit(0, 10, 9).map(|first| self.digits(first, 10, i32::MAX as u32))
    }
}
