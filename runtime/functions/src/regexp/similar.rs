//! `SIMILAR TO`, whose patterns are rewritten as regular expressions.

use std::fmt::Write;

use flinkc_core::{Context, Result};
use flinkc_declare::function;

use super::java::{self, Anchors};
use super::matcher::Matcher;
use crate::declaration::{Prepare, Site};
use crate::string::wildcard::{self, Escaped, Symbol, Syntax};

/// Whether all of `text` matches `pattern`: a regular expression with the `%` and `_` of `LIKE` and classes such as
/// `[[:ALPHA:]]`, in which `\` and `$` are plain characters.
#[function(
    "SIMILAR TO(text STRING, pattern STRING) -> BOOLEAN",
    syntax = "text [NOT] SIMILAR TO pattern",
    example = "'AB-12' SIMILAR TO '[A-Z]{2}_(1|2)%'" => "TRUE",
)]
fn similar_to(text: &str, pattern: &Similar) -> Result<bool> {
    pattern.0.is_match(text)
}

/// After the character `escape`, a special character stands for itself.
#[function(
    "SIMILAR TO(text STRING, pattern STRING, escape STRING) -> BOOLEAN",
    syntax = "text [NOT] SIMILAR TO pattern ESCAPE escape",
    returns = wildcard::checked::<Similar>,
    example = "'1+1' SIMILAR TO '_!+_' ESCAPE '!'" => "TRUE",
)]
fn similar_to_escaped(cx: &Context, site: &Site, text: &str, pattern: &[u8], escape: &[u8]) -> Result<bool> {
    similar_to(text, &Escaped::at(cx, site, pattern, escape)?.0)
}

struct Similar(Matcher);

const CLASSES: [(&str, &str); 7] = [
    ("[:ALPHA:]", r"\p{Alpha}"),
    ("[:UPPER:]", r"\p{Upper}"),
    ("[:LOWER:]", r"\p{Lower}"),
    ("[:DIGIT:]", r"\d"),
    ("[:SPACE:]", "[ ]"),
    ("[:WHITESPACE:]", r"\s"),
    ("[:ALNUM:]", r"\p{Alnum}"),
];

impl Syntax for Similar {
    const SPECIAL: &str = "[]()|^-+*_%?{}.$";

    fn compile(symbols: &[Symbol]) -> Result<Self> {
        let regex = rewrite(symbols);
        // The group that ties it to both ends would hide a fault such as `a)(b`.
        let matcher = java::translate(&regex, Anchors::AtEnds).and_then(|_| Matcher::new(&format!(r"\A(?:{regex})\z")));
        let written = || symbols.iter().map(|symbol| symbol.char()).collect::<String>();
        matcher.map(Self).map_err(|refusal| refusal.into_error(&written()))
    }
}

impl Prepare for Similar {
    fn prepare(pattern: &str) -> Result<Self> {
        wildcard::compile(pattern, "")
    }
}

fn rewrite(mut symbols: &[Symbol]) -> String {
    let (mut regex, mut in_class) = (String::new(), false);
    while let [first, rest @ ..] = symbols {
        let spelled = |name: &str| {
            let upper = symbols.iter().take(name.len()).map(|symbol| symbol.char().to_ascii_uppercase());
            name.chars().eq(upper)
        };
        if let Some((name, class)) = CLASSES.iter().find(|(name, _)| in_class && spelled(name)) {
            regex.push_str(class);
            symbols = &symbols[name.len()..];
            continue;
        }
        match (*first, in_class) {
            (Symbol::Bare('%'), false) => regex.push_str("(?s:.*)"),
            (Symbol::Bare('_'), false) => regex.push_str("(?s:.)"),
            (Symbol::Bare(c @ '['), false) | (Symbol::Bare(c @ ']'), true) => {
                regex.push(c);
                in_class = !in_class;
            }
            (Symbol::Literal(c) | Symbol::Bare(c @ ('\\' | '$' | '[' | '&')), _) => {
                _ = write!(regex, r"\x{{{:X}}}", u32::from(c));
            }
            (Symbol::Bare(c), _) => regex.push(c),
        }
        symbols = rest;
    }
    regex
}
