//! Flink SQL as a dialect of sqlparser.

use std::cell::RefCell;

use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::ast as sql;
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::gauge::Gauge;
use super::reader::Reader;
use super::tokens::{Tokens, is_keyword, too_deep};
use crate::ast::Expr;

/// A hook parses a special form straight into our tree, and leaves sqlparser a numbered placeholder for it.
#[derive(Debug, Default)]
pub struct Flink {
    pub tokens: Tokens,
    pub gauge: Gauge,
    /// Each with its depth.
    special_forms: RefCell<Vec<Option<(Expr, usize)>>>,
    /// The error that a hook met, which says more than a `ParserError` can.
    failure: RefCell<Option<Diagnostic>>,
}

impl Flink {
    pub fn new(tokens: Tokens) -> Self {
        Self { tokens, ..Self::default() }
    }

    /// The special form that a placeholder stands for.
    pub fn take_special_form(&self, placeholder: &str) -> Option<Result<Expr>> {
        let (form, depth) = self.special_forms.borrow_mut().get_mut(placeholder.parse::<usize>().ok()?)?.take()?;
        Some(self.gauge.at(self.gauge.depth() + depth, form.span, || Ok(form)))
    }

    /// `here` is where the parser stopped.
    pub fn explain(&self, error: ParserError, here: Span) -> Diagnostic {
        let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else { return too_deep(here) };
        let (message, place) = text.rsplit_once(" at Line: ").unwrap_or((&text, ""));
        let number = place.split(',').next().and_then(|number| number.parse().ok());
        let span = number.map_or(here, |number| self.tokens.span_of_number(number));
        let message = match message.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found: ")) {
            Some((expected, "EOF")) => format!("expected {expected}, found the end of the script"),
            Some((expected, found)) => format!("expected {expected}, found `{found}`"),
            None => message.to_owned(),
        };
        self.failure.take().unwrap_or_else(|| Diagnostic::new(span, message))
    }

    fn hook(
        &self,
        parser: &mut Parser<'_>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<Option<Expr>>,
    ) -> Option<Result<sql::Expr, ParserError>> {
        let (form, extent) = self.gauge.measure(|| read(&mut Reader { parser, dialect: self }));
        match form.transpose()? {
            Ok(form) => {
                let mut forms = self.special_forms.borrow_mut();
                forms.push(Some((form, extent.depth)));
                Some(Ok(sql::Expr::value(sql::Value::Placeholder((forms.len() - 1).to_string()))))
            }
            Err(failure) => {
                let error = ParserError::ParserError(failure.message.clone());
                self.failure.replace(Some(failure));
                Some(Err(error))
            }
        }
    }
}

macro_rules! supports {
    ($($feature:ident),*) => {$(
        fn $feature(&self) -> bool {
            true
        }
    )*};
}

impl Dialect for Flink {
    supports!(
        supports_filter_during_aggregation,
        supports_string_escape_constant,
        supports_unicode_string_literal,
        supports_window_function_null_treatment_arg,
        supports_string_literal_concatenation_with_newline
    );

    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || matches!(character, '_' | '$')
    }

    fn is_identifier_part(&self, character: char) -> bool {
        self.is_identifier_start(character) || character.is_numeric()
    }

    fn is_delimited_identifier_start(&self, character: char) -> bool {
        character == '`'
    }

    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        keyword == Keyword::NOT
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<sql::Expr, ParserError>> {
        self.hook(parser, |reader| {
            reader.subquery_prefix()?.map_or_else(|| reader.special_prefix(), |form| Ok(Some(form)))
        })
    }

    fn parse_infix(&self, parser: &mut Parser, left: &sql::Expr, _: u8) -> Option<Result<sql::Expr, ParserError>> {
        self.hook(parser, |reader| {
            reader.subquery_infix(left)?.map_or_else(|| reader.special_infix(left), |form| Ok(Some(form)))
        })
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        match &parser.peek_token_ref().token {
            // It ends the key in `JSON_OBJECT(key: value)`.
            Token::Colon => Some(Ok(self.prec_unknown())),
            // These are operators elsewhere, and in Flink can be aliases.
            token if ["DIV", "GLOB", "OPERATOR", "XOR"].iter().any(|word| is_keyword(token, word)) => {
                Some(Ok(self.prec_unknown()))
            }
            token => is_keyword(token, "OVERLAPS").then(|| Ok(self.prec_value(Precedence::Between))),
        }
    }
}
