//! `LIKE` and `ILIKE`, matched without backtracking.

use flinkc_core::{Context, Result};
use flinkc_declare::function;
use memchr::memmem::Finder;

use super::case::lower;
use super::chars;
use super::wildcard::{self, Escaped, Symbol, Syntax};
use crate::declaration::{Prepare, Site};

/// Whether all of `text` matches `pattern`, in which `%` stands for any characters and `_` for one.
#[function(
    "LIKE(text STRING, pattern STRING) -> BOOLEAN",
    syntax = "text [NOT] LIKE pattern",
    example = "'teapot' LIKE 't_a%'" => "TRUE",
)]
#[inline]
fn like(text: &[u8], pattern: &Like) -> bool {
    pattern.matches(text)
}

/// After the character `escape`, a `%`, a `_` or `escape` stands for itself.
#[function(
    "LIKE(text STRING, pattern STRING, escape STRING) -> BOOLEAN",
    syntax = "text [NOT] LIKE pattern ESCAPE escape",
    returns = wildcard::checked::<Like>,
    example = "'50%' LIKE '%!%' ESCAPE '!'" => "TRUE",
)]
fn like_escaped(cx: &Context, site: &Site, text: &[u8], pattern: &[u8], escape: &[u8]) -> Result<bool> {
    Ok(Escaped::<Like>::at(cx, site, pattern, escape)?.0.matches(text))
}

/// `LIKE`, ignoring letter case.
#[function(
    "ILIKE(text STRING, pattern STRING) -> BOOLEAN",
    syntax = "text [NOT] ILIKE pattern",
    example = "'Teapot' ILIKE 'tEA%'" => "TRUE",
)]
#[inline]
fn ilike(cx: &Context, text: &[u8], pattern: &Caseless) -> bool {
    pattern.matches(cx, text)
}

/// `LIKE` with an escape character, ignoring letter case.
#[function(
    "ILIKE(text STRING, pattern STRING, escape STRING) -> BOOLEAN",
    syntax = "text [NOT] ILIKE pattern ESCAPE escape",
    returns = wildcard::checked::<Caseless>,
    example = "'A_B' ILIKE 'a!_b' ESCAPE '!'" => "TRUE",
)]
fn ilike_escaped(cx: &Context, site: &Site, text: &[u8], pattern: &[u8], escape: &[u8]) -> Result<bool> {
    Ok(Escaped::<Caseless>::at(cx, site, pattern, escape)?.0.matches(cx, text))
}

/// A pattern, cut at each `%`.
struct Like {
    first: Run,
    /// Each run between two `%`, with a searcher for its leading literal.
    middle: Vec<(Run, Finder<'static>)>,
    last: Option<Run>,
}

/// A stretch of pattern without `%`: its literals, with one `_` between each two.
struct Run {
    head: Vec<u8>,
    tail: Vec<Vec<u8>>,
    chars: usize,
}

impl Like {
    fn new(symbols: &[Symbol]) -> Self {
        let mut runs = symbols.split(|&symbol| symbol == Symbol::Bare('%')).map(Run::new);
        let (first, last) = (runs.next().unwrap_or_else(|| Run::new(&[])), runs.next_back());
        let with_searcher = |run: Run| {
            let searcher = Finder::new(&run.head).into_owned();
            (run, searcher)
        };
        Self { first, middle: runs.map(with_searcher).collect(), last }
    }

    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let Some(rest) = self.first.strip(text) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        // A run has a fixed length, so its leftmost place leaves the most room for those after it.
        chars::split_back(rest, last.chars).is_some_and(|(inner, end)| {
            last.strip(end).is_some()
                && self.middle.iter().try_fold(inner, |rest, (run, searcher)| run.pass(searcher, rest)).is_some()
        })
    }
}

impl Run {
    fn new(symbols: &[Symbol]) -> Self {
        let literal = |symbols: &[Symbol]| symbols.iter().map(|symbol| symbol.char()).collect::<String>().into_bytes();
        let mut literals = symbols.split(|&symbol| symbol == Symbol::Bare('_')).map(literal);
        Self { head: literals.next().unwrap_or_default(), tail: literals.collect(), chars: symbols.len() }
    }

    /// What follows this run, if `text` starts with it.
    #[inline]
    fn strip<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        let rest = text.strip_prefix(&self.head[..])?;
        self.tail.iter().try_fold(rest, |rest, literal| chars::split(rest, 1)?.1.strip_prefix(&literal[..]))
    }

    /// What follows the first place of this run in `text`.
    fn pass<'t>(&self, searcher: &Finder<'_>, mut text: &'t [u8]) -> Option<&'t [u8]> {
        loop {
            text = &text[searcher.find(text)?..];
            match self.strip(text) {
                Some(rest) => return Some(rest),
                None => text = chars::split(text, 1)?.1,
            }
        }
    }
}

impl Syntax for Like {
    const SPECIAL: &str = "%_";

    fn compile(symbols: &[Symbol]) -> Result<Self> {
        Ok(Self::new(symbols))
    }
}

impl Prepare for Like {
    fn prepare(pattern: &str) -> Result<Self> {
        wildcard::compile(pattern, "")
    }
}

/// A pattern whose letters are folded, for text that is folded likewise.
struct Caseless(Like);

impl Caseless {
    #[inline]
    fn matches(&self, cx: &Context, text: &[u8]) -> bool {
        if text.is_ascii() {
            return self.0.matches(lower(cx, text));
        }
        let text = cx.decode(text);
        self.0.matches(cx.build_text(|out| out.extend(text.chars().map(fold))).as_bytes())
    }
}

/// One character for all cases of a letter. Unlike `LOWER` it ignores the context, and keeps the count that `_` needs.
fn fold(c: char) -> char {
    let mut upper = c.to_uppercase();
    let upper = if upper.len() == 1 { upper.next().unwrap_or(c) } else { c };
    upper.to_lowercase().next().unwrap_or(c)
}

impl Syntax for Caseless {
    const SPECIAL: &str = Like::SPECIAL;

    fn compile(symbols: &[Symbol]) -> Result<Self> {
        let folded = symbols.iter().map(|&symbol| match symbol {
            Symbol::Bare(c) => Symbol::Bare(fold(c)),
            Symbol::Literal(c) => Symbol::Literal(fold(c)),
        });
        Ok(Self(Like::new(&folded.collect::<Vec<_>>())))
    }
}

impl Prepare for Caseless {
    fn prepare(pattern: &str) -> Result<Self> {
        wildcard::compile(pattern, "")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The definition, which tries every length for each `%`.
    fn by_definition(text: &[char], pattern: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|skipped| by_definition(&text[skipped..], rest)),
            [c, rest @ ..] => {
                text.first().is_some_and(|first| *c == '_' || c == first) && by_definition(&text[1..], rest)
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4000))]

        #[test]
        fn like_agrees_with_its_definition(text in "[aé🚀]{0,6}", pattern in "[aé%_]{0,6}") {
            let chars = |text: &str| text.chars().collect::<Vec<_>>();
            let expected = by_definition(&chars(&text), &chars(&pattern));
            prop_assert_eq!(Like::prepare(&pattern).unwrap().matches(text.as_bytes()), expected);
        }
    }
}
