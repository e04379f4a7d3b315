//! SQL text to [`crate::ast`].
//!
//! sqlparser supplies the tokens and the standard grammar of expressions, and `expr` and `window` convert its tree.
//! The rest is read from the same tokens with a `Reader`: statements, queries and types directly, and subqueries
//! and special forms inside expressions through the hooks of `dialect::Flink`.

mod comparison;
mod dialect;
mod expr;
mod formula;
mod gauge;
mod hint;
mod interval;
mod json;
pub mod literal;
mod query;
mod reader;
mod special;
mod statement;
mod text;
mod tokens;
mod types;
mod window;

use flinkc_core::DataType;
use flinkc_plan::limits::MAX_NESTING;
use flinkc_plan::{Result, Span};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use self::dialect::Flink;
pub(crate) use self::formula::quote_text;
pub(crate) use self::gauge::too_large;
pub use self::json::as_json;
use self::reader::Reader;
pub use self::statement::is_rust_path;
use self::tokens::Tokens;
use crate::ast::{Expr, Formula, Path, Statement};

/// The statements in a part of a text.
pub fn parse(text: &str, part: Span) -> Result<Vec<Statement>> {
    read(Tokens::within(text, part)?, |reader| {
        let mut statements = Vec::new();
        loop {
            while reader.eat_token(&Token::SemiColon) {}
            if reader.is_at(&Token::EOF) {
                return Ok(statements);
            }
            reader.dialect.gauge.start_statement();
            statements.push(reader.statement()?);
            if !reader.is_at_end() {
                return Err(reader.expected("`;` at the end of the statement"));
            }
        }
    })
}

/// The type that is all of a part of a text.
pub fn parse_type(text: &str, part: Span) -> Result<DataType> {
    read_all(text, part, |reader| reader.data_type())
}

/// The same for an expression.
pub fn parse_expr(text: &str, part: Span) -> Result<Expr> {
    read_all(text, part, |reader| reader.expr())
}

/// The same for an expression that `DESCRIBE` shows.
pub fn parse_formula(text: &str, part: Span) -> Result<Formula> {
    read_all(text, part, |reader| reader.formula())
}

/// The same for the name of a table.
pub fn parse_path(text: &str, part: Span) -> Result<Path> {
    read_all(text, part, |reader| reader.path())
}

fn read_all<T>(text: &str, part: Span, grammar: fn(&mut Reader<'_, '_>) -> Result<T>) -> Result<T> {
    read(Tokens::within(text, part)?, |reader| {
        let value = grammar(reader)?;
        if reader.is_at(&Token::EOF) { Ok(value) } else { Err(reader.expected("nothing more")) }
    })
}

fn read<T>(tokens: Tokens, grammar: impl FnOnce(&mut Reader<'_, '_>) -> Result<T>) -> Result<T> {
    // sqlparser counts a few levels for each one that a user sees. `Tokens` enforces the exact limit on brackets.
    const RECURSION_LIMIT: usize = 4 * MAX_NESTING;
    let dialect = Flink::new(tokens);
    let parser = Parser::new(&dialect).with_recursion_limit(RECURSION_LIMIT);
    grammar(&mut Reader {
        parser: &mut parser.with_tokens_with_locations(dialect.tokens.numbered()),
        dialect: &dialect,
    })
}
