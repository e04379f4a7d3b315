//! The `ESCAPE` clause that `LIKE`, `ILIKE` and `SIMILAR TO` share.

use std::cell::RefMut;

use flinkc_core::error::quoted;
use flinkc_core::{Context, DataType, Error, Kind, Result};

use super::chars;
use crate::declaration::{Argument, Prepare, Site};

/// A character of a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    /// One that may be a wildcard.
    Bare(char),
    /// One that followed the escape character.
    Literal(char),
}

impl Symbol {
    /// The character itself.
    pub fn char(self) -> char {
        let (Self::Bare(c) | Self::Literal(c)) = self;
        c
    }
}

/// A kind of pattern.
pub trait Syntax: Sized + Send + 'static {
    /// The characters that may follow the escape character, apart from itself.
    const SPECIAL: &str;

    /// Compiles a pattern whose escapes are resolved.
    fn compile(symbols: &[Symbol]) -> Result<Self>;
}

/// Compiles `pattern`. An empty `escape` escapes nothing.
pub fn compile<S: Syntax>(pattern: &str, escape: &str) -> Result<S> {
    check_escape(escape.as_bytes())?;
    let (mut chars, mut symbols) = (pattern.chars(), Vec::with_capacity(pattern.len()));
    while let Some(c) = chars.next() {
        if !escape.starts_with(c) {
            symbols.push(Symbol::Bare(c));
        } else if let Some(next) = chars.next().filter(|&next| next == c || S::SPECIAL.contains(next)) {
            symbols.push(Symbol::Literal(next));
        } else {
            let (escape, pattern) = (quoted(escape), quoted(pattern));
            return Err(Error::new(format!("the escape character {escape} escapes nothing in the pattern {pattern}"))
                .with_help(format!("follow it with one of {}, or write it twice to match it", S::SPECIAL)));
        }
    }
    S::compile(&symbols)
}

fn check_escape(escape: &[u8]) -> Result<()> {
    if chars::count(escape) <= 1 {
        return Ok(());
    }
    Err(Error::new(format!("the escape {} is more than one character", quoted(escape)))
        .with_help("give one character, as in ESCAPE '!'"))
}

/// The result rule of `(text, pattern, escape)`, which refuses a wrong literal pattern ahead of any row.
pub fn checked<S: Syntax>(arguments: &[Argument<'_>]) -> Result<DataType> {
    if let (Some(pattern), Some(escape)) = (arguments[1].constant, arguments[2].constant) {
        compile::<S>(&pattern.text(), &escape.text())?;
    }
    Ok(Kind::Boolean.nullable())
}

/// A pattern that is prepared from one text: `+` and its escape character or `-` for none, then the pattern itself.
pub struct Escaped<S>(pub S);

impl<S: Syntax> Escaped<S> {
    /// The pattern of a call `(text, pattern, escape)`, compiled only if it or its escape has changed.
    pub fn at<'s>(cx: &Context, site: &'s Site, pattern: &[u8], escape: &[u8]) -> Result<RefMut<'s, Self>> {
        check_escape(escape)?;
        let joined = cx.build(|out| {
            out.push(if escape.is_empty() { b'-' } else { b'+' });
            out.extend_from_slice(escape);
            out.extend_from_slice(pattern);
        });
        site.prepared(1, joined)
    }
}

impl<S: Syntax> Prepare for Escaped<S> {
    fn prepare(joined: &str) -> Result<Self> {
        let (mark, rest) = joined.split_at(1);
        let (escape, pattern) = rest.split_at(if mark == "+" { rest.ceil_char_boundary(1) } else { 0 });
        compile(pattern, escape).map(Self)
    }
}
