//! SQL text to [`crate::ast`].
//!
//! sqlparser supplies the tokens and the standard grammar of expressions, and `expr` and `window` convert its tree.
//! The rest is read from the same tokens with a [`Reader`]: statements, queries and types directly, and subqueries
//! and special forms inside expressions through the hooks of [`dialect::Flink`].

mod comparison;
mod dialect;
mod expr;
mod formula;
mod gauge;
mod hint;
mod interval;
mod json;
mod literal;
mod query;
mod reader;
mod special;
mod statement;
mod text;
mod tokens;
mod types;
mod window;

use flinkc_core::DataType;
use flinkc_plan::Result;
use flinkc_plan::limits::MAX_NESTING;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use self::dialect::Flink;
pub use self::formula::quote_text;
pub use self::gauge::too_large;
use self::reader::Reader;
use self::tokens::Tokens;
use crate::ast::{Expr, Statement};

pub fn parse(script: &str) -> Result<Vec<Statement>> {
    read(Tokens::new(script)?, |reader| {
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

pub fn parse_type(text: &str) -> Result<DataType> {
    read(Tokens::new(text)?, |reader| reader.data_type())
}

pub fn parse_expr(text: &str) -> Result<Expr> {
    read(Tokens::new(text)?, |reader| reader.expr())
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
