//! The tokens of a script, and exact spans over them.
//!
//! sqlparser's spans count lines and characters, and leave out the keywords and brackets at the edges of a node.
//! So it is given each token's number in place of its line, and spans are worked out here.

use flinkc_plan::limits::{MAX_NESTING, MAX_SCRIPT_BYTES, MAX_STATEMENT_TOKENS};
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::{self, Location, Token, TokenWithSpan, Tokenizer, Whitespace};

use super::dialect::Flink;
use super::formula::quote_text;
use super::hint::Hints;
use crate::ast::{Properties, Property};

#[derive(Debug, Default)]
pub struct Tokens {
    tokens: Vec<(Token, Span)>,
    pub hints: Hints,
    /// The text that they come from, and its place in the script.
    text: String,
    span: Span,
}

impl Tokens {
    /// The tokens of a part of the script.
    pub fn within(script: &str, part: Span) -> Result<Self> {
        if part.end - part.start > MAX_SCRIPT_BYTES {
            let message = format!("the script is over the limit of {} MiB", MAX_SCRIPT_BYTES >> 20);
            let start = Span { end: part.start, ..part };
            return Err(Diagnostic::new(start, message).help("read large data from a file, not from VALUES"));
        }
        let mut offsets = Offsets::new(script, part);
        let found = Tokenizer::new(&Flink::default(), offsets.rest).tokenize_with_location().map_err(|error| {
            let start = offsets.advance_to(error.location);
            Diagnostic::new(Span { start, end: start + 1 }, error.message.to_lowercase())
        })?;
        let (mut tokens, mut hints) = (Vec::new(), Hints::default());
        for TokenWithSpan { token, span } in found {
            let span = Span { start: offsets.advance_to(span.start), end: offsets.advance_to(span.end) };
            match token {
                Token::Whitespace(Whitespace::MultiLineComment(comment)) if comment.starts_with('+') => {
                    hints.read(script, Span { start: span.start + "/*+".len(), end: span.end - "*/".len() })?;
                }
                Token::Whitespace(_) => {}
                token => {
                    push_split(&mut tokens, token, span);
                    super::text::simplify_last(&mut tokens, script)?;
                }
            }
        }
        check_limits(&tokens)?;
        Ok(Self { tokens, hints, text: script[part.start..part.end].into(), span: part })
    }

    /// The tokens for sqlparser, each on the "line" of its number, from 1.
    pub fn numbered(&self) -> Vec<TokenWithSpan> {
        let numbered = |(line, (token, _)): (u64, &(Token, Span))| {
            TokenWithSpan::at(token.clone(), Location::new(line, 1), Location::new(line, 2))
        };
        (1..).zip(&self.tokens).map(numbered).collect()
    }

    /// The span of the token with this number. No token has the number 0, which stands for the end.
    pub fn span_of_number(&self, number: u64) -> Span {
        let end = self.tokens.last().map_or(self.span.start, |(_, span)| span.end);
        let token = (number as usize).checked_sub(1).and_then(|index| self.tokens.get(index));
        token.map_or(Span { start: end, end }, |(_, span)| *span)
    }

    pub fn span(&self, span: tokenizer::Span) -> Span {
        self.span_of_number(span.start.line).to(self.span_of_number(span.end.line))
    }

    /// `span` with more tokens at its edges.
    pub fn grow(&self, span: Span, before: usize, after: usize) -> Span {
        let first = self.first_from(span.start).saturating_sub(before);
        let last = (self.first_from(span.end) + after).min(self.tokens.len()).saturating_sub(1);
        [first, last].iter().filter_map(|&index| self.tokens.get(index)).fold(span, |span, (_, edge)| span.to(*edge))
    }

    /// `span` up to the bracket that closes the last one open in it.
    pub fn close(&self, span: Span) -> Span {
        let mut depth = 0;
        let mut closing = self.tokens[self.first_from(span.start)..].iter().filter(|(token, place)| {
            depth += nesting(token);
            depth <= 0 && place.end >= span.end
        });
        closing.next().map_or(span, |(_, place)| span.to(*place))
    }

    /// The last use of a keyword before `span`, or else `span`.
    pub fn keyword_before(&self, span: Span, keyword: &str) -> Span {
        let mut before = self.tokens[..self.first_from(span.start)].iter().rev();
        before.find(|(token, _)| is_keyword(token, keyword)).map_or(span, |(_, place)| *place)
    }

    /// The tokens in `span`.
    pub fn slice(&self, span: Span) -> &[(Token, Span)] {
        &self.tokens[self.first_from(span.start)..self.first_from(span.end)]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.text[span.start - self.span.start..span.end - self.span.start]
    }

    /// The text of `span`, with a mask over each secret in its hints.
    pub fn text_without_secrets(&self, span: Span) -> String {
        let span = Span { end: self.hints.end(self.with_gaps(span)).max(span.end), ..span };
        let (mut text, mut start) = (String::new(), span.start);
        for secret in self.hints.secrets(span) {
            text.extend([self.text(Span { start, end: secret.start }), &quote_text(Property::MASK)]);
            start = secret.end;
        }
        text + self.text(Span { start, ..span })
    }

    /// `span` with the spaces and comments on both sides of it.
    pub fn with_gaps(&self, span: Span) -> Span {
        let before = self.tokens[..self.first_from(span.start)].last();
        let after = self.tokens.get(self.first_from(span.end));
        Span {
            start: before.map_or(self.span.start, |(_, place)| place.end),
            end: after.map_or(self.span.end, |(_, place)| place.start),
        }
    }

    /// The options of the hints in and right after the name of a table.
    pub fn options_after(&self, name: Span) -> Properties {
        self.hints.take_options(Span { start: name.start, ..self.with_gaps(name) })
    }

    fn first_from(&self, offset: usize) -> usize {
        self.tokens.partition_point(|(_, span)| span.start < offset)
    }
}

pub fn is_keyword(token: &Token, keyword: &str) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(keyword))
}

/// Flink has no `>>`, so it is the end of two nested types.
fn push_split(tokens: &mut Vec<(Token, Span)>, token: Token, span: Span) {
    if token != Token::ShiftRight {
        return tokens.push((token, span));
    }
    tokens.extend([span.start, span.start + 1].map(|start| (Token::Gt, Span { start, end: start + 1 })));
}

fn nesting(token: &Token) -> isize {
    match token {
        Token::LParen | Token::LBracket => 1,
        Token::RParen | Token::RBracket => -1,
        _ => 0,
    }
}

/// sqlparser builds and drops a chain such as `1 + 1 + ...` without any limit of its own.
fn check_limits(tokens: &[(Token, Span)]) -> Result<()> {
    for statement in tokens.split(|(token, _)| *token == Token::SemiColon) {
        if let Some((_, span)) = statement.get(MAX_STATEMENT_TOKENS) {
            let message = format!("the statement is over the limit of {MAX_STATEMENT_TOKENS} words and symbols");
            return Err(Diagnostic::new(*span, message).help("read large data from a file, or split the statement"));
        }
        let mut depth = 0;
        for (token, span) in statement {
            depth += nesting(token);
            if depth > MAX_NESTING as isize {
                return Err(too_deep(*span));
            }
        }
    }
    Ok(())
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("this is nested deeper than the limit of {MAX_NESTING} levels"))
        .help("move an inner part into a view")
}

/// Turns rising lines and columns into byte offsets.
struct Offsets<'a> {
    rest: &'a str,
    end: usize,
    location: Location,
}

impl<'a> Offsets<'a> {
    fn new(script: &'a str, part: Span) -> Self {
        let text = &script[part.start..part.end];
        Self { rest: text.strip_prefix('\u{feff}').unwrap_or(text), end: part.end, location: Location::new(1, 1) }
    }

    fn advance_to(&mut self, target: Location) -> usize {
        let mut characters = self.rest.chars();
        while self.location < target
            && let Some(character) = characters.next()
        {
            let Location { line, column } = self.location;
            self.location =
                if character == '\n' { Location::new(line + 1, 1) } else { Location::new(line, column + 1) };
        }
        self.rest = characters.as_str();
        self.end - self.rest.len()
    }
}
