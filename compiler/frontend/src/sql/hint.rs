//! Hints: comments that start with `/*+`. sqlparser drops comments, so each is read by itself beforehand.

use std::cell::Cell;

use flinkc_connectors::quantity;
use flinkc_core::error::quoted;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use super::tokens::Tokens;
use crate::ast::{JoinHint, Name, Properties, Property};

/// The hints of a script, in order.
#[derive(Debug, Default)]
pub struct Hints(Vec<Hint>);

#[derive(Debug)]
struct Hint {
    /// In upper case.
    name: Name,
    /// The arguments of `OPTIONS`.
    options: Vec<Property>,
    /// The names among the arguments of any other.
    names: Vec<Name>,
    /// For `STATE_TTL`, the milliseconds of each name.
    ttls: Vec<u64>,
    has_table: Cell<bool>,
    /// Where its comment ends.
    end: usize,
}

impl Hints {
    /// Reads the hints of one comment, from between its `/*+` and its `*/`.
    pub fn read(&mut self, script: &str, content: Span) -> Result<()> {
        let hints = super::read(Tokens::within(script, content)?, |reader| {
            let mut hints = Vec::new();
            while !reader.is_at(&Token::EOF) {
                hints.push(reader.hint(content.end + "*/".len())?);
                reader.eat_token(&Token::Comma);
            }
            Ok(hints)
        })?;
        self.0.extend(hints);
        Ok(())
    }

    /// Hands the `OPTIONS` in `span` to a table.
    pub fn take_options(&self, span: Span) -> Properties {
        let hints = self.within(span).iter().inspect(|hint| hint.has_table.set(true));
        hints.flat_map(|hint| &hint.options).map(|option| (option.key.text.clone(), option.clone())).collect()
    }

    /// The hints in `span` that choose how a join is run, or how long state is kept.
    pub fn of_joins(&self, span: Span) -> Vec<JoinHint> {
        let hints = self
            .within(span)
            .iter()
            .filter(|hint| JoinHint::NAMES.contains(&hint.name.text.as_str()) || !hint.ttls.is_empty());
        hints
            .map(|hint| JoinHint { name: hint.name.clone(), tables: hint.names.clone(), ttls: hint.ttls.clone() })
            .collect()
    }

    /// The names of the other hints in `span`. All `OPTIONS` there must have found their table by now.
    pub fn others(&self, span: Span) -> Result<Vec<Name>> {
        let (options, others): (Vec<_>, Vec<_>) =
            self.within(span).iter().partition(|hint| hint.name.text == "OPTIONS");
        match options.iter().find(|hint| !hint.has_table.get()) {
            Some(hint) => Err(Diagnostic::new(hint.name.span, "these options belong to no table")
                .help("put the hint right after a table's name, as in FROM orders /*+ OPTIONS('path' = 'new.csv') */")),
            None => Ok(others.iter().map(|hint| hint.name.clone()).collect()),
        }
    }

    /// Where the values in `span` stand that must not be printed.
    pub fn secrets(&self, span: Span) -> impl Iterator<Item = Span> {
        let options = self.within(span).iter().flat_map(|hint| &hint.options);
        options.filter(|option| option.is_secret()).map(|option| option.value_span)
    }

    /// Where the last hint in `span` ends, or 0.
    pub fn end(&self, span: Span) -> usize {
        self.within(span).last().map_or(0, |hint| hint.end)
    }

    fn within(&self, span: Span) -> &[Hint] {
        let first_from = |offset| self.0.partition_point(|hint| hint.name.span.start < offset);
        &self.0[first_from(span.start)..first_from(span.end.max(span.start))]
    }
}

impl Reader<'_, '_> {
    fn hint(&mut self, end: usize) -> Result<Hint> {
        let Name { text, span } = self.name()?;
        let (name, mut options, mut names) = (Name { text: text.to_uppercase(), span }, Vec::new(), Vec::new());
        let mut ttls = Vec::new();
        if name.text == "OPTIONS" {
            options = self.parenthesized(Self::property)?;
        } else if name.text == JoinHint::STATE_TTL {
            for Property { key, value, value_span } in self.parenthesized(Self::property)? {
                let ttl = quantity::duration(&value).ok_or_else(|| {
                    Diagnostic::new(
                        value_span,
                        format!("a time to live must be a length of time such as '2 d', not {}", quoted(&value)),
                    )
                })?;
                names.push(key);
                ttls.push(ttl.as_millis() as u64);
            }
        } else if self.eat_token(&Token::LParen) {
            while !self.is_at(&Token::RParen) && !self.is_at(&Token::EOF) {
                match self.peek(0) {
                    Token::Word(_) if self.peek(1) != &Token::Period => names.push(self.name()?),
                    _ => _ = self.advance(),
                }
            }
            self.expect_token(&Token::RParen)?;
        }
        Ok(Hint { name, options, names, ttls, has_table: Cell::new(false), end })
    }
}
