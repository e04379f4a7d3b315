//! The grammar of `SET`, `RESET` and lists of options.

use flinkc_plan::Result;
use sqlparser::tokenizer::Token;

use crate::ast::{Name, Properties, Property, Show, StatementKind, Subject};
use crate::sql::reader::Reader;

impl Reader<'_, '_> {
    pub(super) fn set(&mut self) -> Result<StatementKind> {
        if self.is_at_end() {
            return Ok(StatementKind::Show(Show { subject: Subject::Options, filter: None }));
        }
        let key = self.key()?;
        // Without quotes, `=-1` and its like can be one token.
        if !self.dialect.tokens.text(self.here()).starts_with('=') {
            return Err(self.expected("`=`"));
        }
        let equals = self.here();
        let is_quoted = self.eat_token(&Token::Eq) && self.is_at_string();
        if self.is_at_end() {
            return Err(self.expected("a value"));
        }
        let Name { text: value, span: value_span } = if is_quoted {
            self.quoted_name()?
        } else {
            self.bare_text(equals.start + 1, |token| matches!(token, Token::SemiColon))
        };
        Ok(StatementKind::Set(Property { key, value, value_span }))
    }

    pub(super) fn reset(&mut self) -> Result<StatementKind> {
        (!self.is_at_end()).then(|| self.key()).transpose().map(StatementKind::Reset)
    }

    /// `('key' = 'value', ...)`. Of two values for a key, the later counts.
    pub(super) fn properties(&mut self) -> Result<Properties> {
        Ok(self.parenthesized(Self::property)?.into_iter().map(|option| (option.key.text.clone(), option)).collect())
    }

    pub fn property(&mut self) -> Result<Property> {
        let key = self.key()?;
        self.expect_token(&Token::Eq)?;
        if !self.is_at_string() && !matches!(self.peek(0), Token::DoubleQuotedString(_)) {
            return Err(self.expected("a string").help("put every value in single quotes, even a number"));
        }
        let (value, value_span) = self.string()?;
        Ok(Property { key, value, value_span })
    }

    pub(super) fn quoted_name(&mut self) -> Result<Name> {
        self.string().map(|(text, span)| Name { text, span })
    }

    fn is_at_string(&self) -> bool {
        matches!(self.peek(0), Token::SingleQuotedString(_) | Token::UnicodeStringLiteral(_))
    }

    /// A key in quotes, or a bare one such as `table.local-time-zone`.
    fn key(&mut self) -> Result<Name> {
        if self.peek_word().is_none() {
            return self.quoted_name();
        }
        let is_part =
            |token: &Token| matches!(token, Token::Word(_) | Token::Number(..) | Token::Period | Token::Minus);
        Ok(self.bare_text(self.here().start, |token| !is_part(token)))
    }

    /// The script's own text from `offset` up to the token that `ends` it, of which there is at least one.
    fn bare_text(&mut self, offset: usize, ends: impl Fn(&Token) -> bool) -> Name {
        let mut span = self.advance();
        while !self.is_at(&Token::EOF) && !ends(self.peek(0)) {
            span = span.to(self.advance());
        }
        span.start = span.start.max(offset);
        Name { text: self.dialect.tokens.text(span).trim().into(), span }
    }
}
