//! Classes in brackets, and single characters.

use std::fmt::Write;

use super::escape::Escape;
use super::scanner::Flags;
use super::{Parsed, Refusal, Translator};
use crate::string::wildcard::Symbol;

const UNCLOSED: &str = "a [ is never closed";

/// The class of no character, which is what a surrogate is in UTF-8.
pub const NOTHING: &str = r"[^\x{0}-\x{10FFFF}]";

impl Translator {
    /// Translates from after a `[`.
    pub(super) fn class(&mut self) -> Parsed<String> {
        let negation = if self.input.eat('^') { "^" } else { "" };
        let (mut intersected, mut members) = (Vec::new(), String::new());
        // A `]` that comes first is a member.
        while members.is_empty() && intersected.is_empty() || !self.input.eat(']') {
            if self.input.rest_starts_with("&&") {
                self.input.position += 2;
                intersected.push(std::mem::take(&mut members));
            } else if self.input.eat('[') {
                members.push_str(&self.nested(Self::class)?);
            } else {
                members.push_str(&self.member()?);
            }
        }
        intersected.push(members);
        intersected.retain(|members| !members.is_empty());
        if intersected.is_empty() {
            return Err(Refusal::Malformed("a class has no members"));
        }
        Ok(format!("[{negation}{}]", intersected.join("&&")))
    }

    /// A character, a range or an escaped class.
    fn member(&mut self) -> Parsed<String> {
        let first = match self.endpoint()? {
            Escape::Char(first) => first,
            Escape::Set(set) => return Ok(set),
            Escape::Other(_) => return Err(Refusal::Malformed("a class holds an escape that is no character")),
        };
        let ends_here = ["-]", "-["].iter().any(|text| self.input.rest_starts_with(text));
        if ends_here || !self.input.eat('-') {
            return Ok(range(first, first, self.input.flags));
        }
        match self.endpoint()? {
            Escape::Char(last) if first <= last => Ok(range(first, last, self.input.flags)),
            _ => Err(Refusal::Malformed("a range in a class does not run from one character up to another")),
        }
    }

    fn endpoint(&mut self) -> Parsed<Escape> {
        match self.input.expect(UNCLOSED)? {
            Symbol::Bare('\\') => self.input.escape(),
            symbol => Ok(Escape::Char(symbol.char().into())),
        }
    }
}

/// One character outside a class.
pub fn literal(code: u32, flags: Flags) -> String {
    match char::from_u32(code) {
        Some(c) if !flags.ignore_case && c.is_ascii_alphanumeric() => c.into(),
        Some(_) if !flags.ignore_case => format!(r"\x{{{code:X}}}"),
        _ => flags.folded(format!("[{}]", range(code, code, flags))),
    }
}

/// The members from `first` to `last`, with the other case of any ASCII letters if case is ignored.
fn range(first: u32, last: u32, flags: Flags) -> String {
    let mut members = String::new();
    let mut add = |low: char, high: char, flip: u32| {
        let (first, last) = (first.max(low.into()), last.min(high.into()));
        if first <= last {
            _ = write!(members, r"\x{{{:X}}}-\x{{{:X}}}", first ^ flip, last ^ flip);
        }
    };
    add('\0', '\u{D7FF}', 0);
    add('\u{E000}', char::MAX, 0);
    if flags.ignore_case {
        add('a', 'z', 0x20);
        add('A', 'Z', 0x20);
    }
    if members.is_empty() { NOTHING.into() } else { members }
}
