//! The expressions of computed columns and watermarks, with the text that Flink shows for them.

use std::collections::HashSet;

use flinkc_core::Kind;
use flinkc_core::types::quote_identifier;
use flinkc_plan::{Result, Span};
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use crate::ast::{Expr, ExprKind, Formula};

/// The words after which `(` opens a group, and not the arguments of a call.
const OPERATORS: &str = "AND BETWEEN CASE ELSE FOR FROM IN LIKE NOT OR OVERLAPS PLACING THEN TO WHEN";

/// The functions that Flink's grammar takes for a user's, so that it prints them in backticks and as written.
const QUOTED_FUNCTIONS: &str = "BTRIM ELT ENDSWITH GREATEST IFNULL LEAST MAP_ENTRIES MAP_FROM_ARRAYS MAP_KEYS \
    MAP_UNION MAP_VALUES PRINTF REGEXP_COUNT REGEXP_EXTRACT_ALL REGEXP_INSTR REGEXP_SUBSTR SPLIT STARTSWITH \
    TO_TIMESTAMP_LTZ TYPEOF UNHEX URL_DECODE URL_ENCODE";

impl Reader<'_, '_> {
    pub fn formula(&mut self) -> Result<Formula> {
        let start = self.here();
        let expr = self.expr()?;
        let mut names = Names::default();
        names.collect(&expr);
        let (tokens, mut span) = (&self.dialect.tokens, self.since(start));
        while let [(Token::LParen, open), (_, first), .., (_, last), _] | [(Token::LParen, open), (_, first @ last), _] =
            tokens.slice(span)
            && tokens.close(*open) == span
        {
            span = first.to(*last);
        }
        Ok(Formula { expr, text: spell(tokens.slice(span), &names) })
    }
}

/// The words of an expression that are no keywords.
#[derive(Default)]
struct Names {
    columns: HashSet<Span>,
    /// Those of the `ROW` types in casts, which have no spans.
    fields: HashSet<String>,
}

impl Names {
    fn collect(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Subquery(..) => {}
            ExprKind::Column(path) => self.columns.extend(path.0.iter().map(|name| name.span)),
            ExprKind::Call(call) => call.arguments.iter().for_each(|argument| self.collect(argument)),
            ExprKind::Field(row, name) => {
                self.columns.insert(name.span);
                self.collect(row);
            }
            ExprKind::Cast { value, to, .. } => {
                self.collect_fields(&to.kind);
                self.collect(value);
            }
            ExprKind::Case(branches, otherwise) => {
                let parts = branches.iter().flat_map(|(when, then)| [when, then]);
                parts.chain(otherwise.as_deref()).for_each(|part| self.collect(part));
            }
        }
    }

    fn collect_fields(&mut self, kind: &Kind) {
        if let Kind::Row(row) = kind {
            self.fields.extend(row.fields().iter().map(|field| field.name.clone()));
        }
        kind.children().iter().for_each(|child| self.collect_fields(&child.kind));
    }
}

/// Names in backticks, keywords in upper case, and even spaces.
fn spell(tokens: &[(Token, Span)], names: &Names) -> String {
    let mut text = String::new();
    for (index, (token, span)) in tokens.iter().enumerate() {
        if index > 0 && is_spaced(&tokens[..index], token) {
            text.push(' ');
        }
        text += &match token {
            Token::Word(word) => {
                let (upper, is_name) = (word.value.to_uppercase(), names.fields.contains(&word.value));
                if word.quote_style.is_some() || is_name || names.columns.contains(span) || is_quoted_function(&upper) {
                    quote_identifier(&word.value)
                } else {
                    keyword(&upper, tokens.get(index + 1).map(|(next, _)| next)).into()
                }
            }
            Token::SingleQuotedString(value) | Token::UnicodeStringLiteral(value) => quote_text(value),
            other => other.to_string(),
        };
    }
    text
}

fn is_quoted_function(name: &str) -> bool {
    name.starts_with("ARRAY_") || QUOTED_FUNCTIONS.split(' ').any(|function| function == name)
}

fn keyword<'a>(word: &'a str, next: Option<&Token>) -> &'a str {
    match word {
        "INT" => "INTEGER",
        "BETWEEN" if !next.is_some_and(|next| next.to_string().to_uppercase().ends_with("SYMMETRIC")) => {
            "BETWEEN ASYMMETRIC"
        }
        "SECONDS" | "MINUTES" | "HOURS" | "DAYS" | "MONTHS" | "YEARS" => &word[..word.len() - 1],
        _ => word,
    }
}

fn is_spaced(before: &[(Token, Span)], token: &Token) -> bool {
    let ends_operand = |token: &Token| match token {
        Token::Word(_) => !OPERATORS.split(' ').any(|operator| super::tokens::is_keyword(token, operator)),
        _ => matches!(token, Token::RParen | Token::RBracket | Token::Number(..) | Token::SingleQuotedString(_)),
    };
    match (before, token) {
        ([.., (Token::LParen | Token::LBracket | Token::Period, _)], _) => false,
        (_, Token::RParen | Token::LBracket | Token::RBracket | Token::Comma | Token::Period) => false,
        ([.., (last, _)], Token::LParen) => !ends_operand(last),
        // A sign is part of its number.
        ([rest @ .., (Token::Minus, _)], Token::Number(..)) => rest.last().is_some_and(|(last, _)| ends_operand(last)),
        _ => true,
    }
}

/// A string literal, as SQL reads it back.
pub fn quote_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
