//! The small steps that our own grammar rules are made of.

use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::dialect::Flink;
use super::tokens::is_keyword;
use crate::ast::{Expr, Name, Path};

/// A position in the tokens, shared with sqlparser. Keywords are given as text, several with spaces between.
pub struct Reader<'a, 'p> {
    pub parser: &'a mut Parser<'p>,
    pub dialect: &'a Flink,
}

impl Reader<'_, '_> {
    pub fn peek(&self, ahead: usize) -> &Token {
        &self.parser.peek_nth_token_ref(ahead).token
    }

    /// The next token in upper case, if it is a word without backticks.
    pub fn peek_word(&self) -> Option<String> {
        match self.peek(0) {
            Token::Word(word) if word.quote_style.is_none() => Some(word.value.to_uppercase()),
            _ => None,
        }
    }

    pub fn is_at(&self, token: &Token) -> bool {
        self.peek(0) == token
    }

    pub fn is_at_keywords(&self, keywords: &str) -> bool {
        keywords.split(' ').enumerate().all(|(ahead, keyword)| is_keyword(self.peek(ahead), keyword))
    }

    /// The span of the next token.
    pub fn here(&self) -> Span {
        self.dialect.tokens.span(self.parser.peek_token_ref().span)
    }

    /// From `start` to the last token read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.dialect.tokens.span(self.parser.get_current_token().span))
    }

    /// Passes the next token, and returns its span.
    pub fn advance(&mut self) -> Span {
        let span = self.here();
        self.parser.advance_token();
        span
    }

    pub fn eat(&mut self, keywords: &str) -> bool {
        let found = self.is_at_keywords(keywords);
        keywords.split(' ').filter(|_| found).for_each(|_| self.parser.advance_token());
        found
    }

    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|keywords| self.eat(keywords))
    }

    pub fn eat_token(&mut self, token: &Token) -> bool {
        self.parser.consume_token(token)
    }

    pub fn expect(&mut self, keywords: &str) -> Result<()> {
        if self.eat(keywords) { Ok(()) } else { Err(self.expected(keywords)) }
    }

    pub fn expect_token(&mut self, token: &Token) -> Result<()> {
        if self.eat_token(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// The error for finding the next token in place of `what`.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found =
            if self.is_at(&Token::EOF) { "the end of the script".into() } else { format!("`{}`", self.peek(0)) };
        let error = Diagnostic::new(self.here(), format!("expected {what}, found {found}"));
        match self.peek(0) {
            Token::DoubleQuotedString(_) => error.help("write text in 'single quotes' and names in `backticks`"),
            _ => error,
        }
    }

    pub fn name(&mut self) -> Result<Name> {
        let Token::Word(word) = self.peek(0) else { return Err(self.expected("a name")) };
        Ok(Name { text: word.value.clone(), span: self.advance() })
    }

    pub fn path(&mut self) -> Result<Path> {
        let mut names = vec![self.name()?];
        while self.eat_token(&Token::Period) {
            names.push(self.name()?);
        }
        Ok(Path(names))
    }

    pub fn string(&mut self) -> Result<(String, Span)> {
        let (Token::SingleQuotedString(text) | Token::UnicodeStringLiteral(text)) = self.peek(0) else {
            return Err(self.expected("a string in single quotes"));
        };
        Ok((text.clone(), self.advance()))
    }

    pub fn integer(&mut self) -> Result<(u64, Span)> {
        let value = if let Token::Number(digits, _) = self.peek(0) { digits.parse().ok() } else { None };
        Ok((value.ok_or_else(|| self.expected("a whole number"))?, self.advance()))
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat_token(&Token::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list, perhaps empty, between two tokens.
    pub fn enclosed<T>(
        &mut self,
        [open, close]: [Token; 2],
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect_token(&open)?;
        let items = if self.is_at(&close) { Vec::new() } else { self.list(item)? };
        if self.eat_token(&close) { Ok(items) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    pub fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.enclosed([Token::LParen, Token::RParen], item)
    }

    pub fn expr(&mut self) -> Result<Expr> {
        self.expr_above(0)
    }

    /// An expression whose operators all bind tighter than `precedence`.
    pub fn expr_above(&mut self, precedence: u8) -> Result<Expr> {
        let start = self.here();
        let expr = self.library(|parser| parser.parse_subexpr(precedence))?;
        self.dialect.expr(&expr, self.since(start))
    }
}

impl<'p> Reader<'_, 'p> {
    /// Runs one of sqlparser's rules.
    pub fn library<T>(&mut self, rule: impl FnOnce(&mut Parser<'p>) -> Result<T, ParserError>) -> Result<T> {
        rule(self.parser).map_err(|error| self.dialect.explain(error, self.here()))
    }
}
