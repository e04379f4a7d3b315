//! The rarer ways to write a string literal, each made one plain token.

use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::{Token, Tokenizer};

use super::dialect::Flink;
use super::tokens::is_keyword;

/// Rewrites the last tokens if they are `E'..'`, `_UTF8'..'` or `U&'..' UESCAPE '#'`.
pub fn simplify_last(tokens: &mut Vec<(Token, Span)>, script: &str) -> Result<()> {
    let names_charset = |token| ["_UTF8", "_UTF16", "_LATIN1"].iter().any(|name| is_keyword(token, name));
    let (count, text) = match &tokens[..] {
        [.., (Token::EscapedStringLiteral(text), _)] => (1, text.clone()),
        [.., (charset, _), (Token::SingleQuotedString(text), _)] if names_charset(charset) => (2, text.clone()),
        [.., (Token::UnicodeStringLiteral(_), literal), (word, _), (Token::SingleQuotedString(escape), last)]
            if is_keyword(word, "UESCAPE") =>
        {
            let text = with_escape(&script[literal.start..literal.end], escape).ok_or_else(|| {
                Diagnostic::new(literal.to(*last), "this is not a valid Unicode literal")
                    .help("UESCAPE takes one character, and in the text four hexadecimal digits follow each use of it")
            })?;
            (3, text)
        }
        _ => return Ok(()),
    };
    let span = tokens.drain(tokens.len() - count..).map(|(_, span)| span).reduce(Span::to).unwrap_or_default();
    tokens.push((Token::SingleQuotedString(text), span));
    Ok(())
}

/// The text of `U&'..'` where `escape` stands for the backslash.
fn with_escape(literal: &str, escape: &str) -> Option<String> {
    let escape = escape.parse::<char>().ok().filter(|escape| !escape.is_ascii_hexdigit() && *escape != '\'')?;
    let respell = |character| match character {
        _ if character == escape => r"\".into(),
        '\\' => r"\\".into(),
        _ => String::from(character),
    };
    let (prefix, quoted) = literal.split_at("U&".len());
    let doubled = format!("{escape}{escape}");
    let parts = quoted.split(&doubled).map(|part| part.chars().map(respell).collect::<String>());
    let standard = parts.collect::<Vec<_>>().join(&format!(r"\+{:06x}", u32::from(escape)));
    match Tokenizer::new(&Flink::default(), &format!("{prefix}{standard}")).tokenize().ok()?.pop()? {
        Token::UnicodeStringLiteral(text) => Some(text),
        _ => None,
    }
}
