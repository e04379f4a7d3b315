//! Expressions with a syntax of their own. Most become calls, with their keywords as string arguments.

use flinkc_core::Kind;
use flinkc_plan::{Result, Span};
use sqlparser::tokenizer::Token;

use super::literal;
use super::reader::Reader;
use crate::ast::{Expr, ExprKind};

/// Words that end an expression, and that sqlparser would take for the name of a column.
const RESERVED: [&str; 16] = [
    "AND", "AS", "ELSE", "END", "FROM", "GROUP", "HAVING", "JOIN", "ON", "OR", "ORDER", "SELECT", "THEN", "UNION",
    "WHEN", "WHERE",
];

impl Reader<'_, '_> {
    /// Reads a special form if one starts here.
    pub fn special_prefix(&mut self) -> Result<Option<Expr>> {
        let Some(word) = self.peek_word() else { return self.difference_as_interval() };
        let start = self.here();
        let arguments: fn(&mut Self) -> Result<Vec<Expr>> = match (word.as_str(), self.peek(1)) {
            ("CASE", _) => return self.case().map(Some),
            ("CAST" | "TRY_CAST", Token::LParen) => return self.cast(word == "TRY_CAST").map(Some),
            ("UNKNOWN", _) => {
                return Ok(Some(Expr::literal(flinkc_plan::Expr::null(Kind::Boolean), self.advance())));
            }
            ("INTERVAL", _) => {
                self.advance();
                return self.interval(start).map(Some);
            }
            ("DATE" | "TIME" | "TIMESTAMP", Token::SingleQuotedString(_)) => {
                let (_, (text, span)) = (self.advance(), self.string()?);
                return Ok(Some(Expr::literal(literal::temporal(&word, &text, span)?, self.since(start))));
            }
            ("TIMESTAMP", _) if self.is_at_keywords("TIMESTAMP WITH LOCAL TIME ZONE") => {
                let (_, (text, span)) = (self.eat("TIMESTAMP WITH LOCAL TIME ZONE"), self.string()?);
                return Ok(Some(Expr::literal(literal::temporal("TIMESTAMP_LTZ", &text, span)?, self.since(start))));
            }
            ("CURRENT_TIME" | "CURRENT_TIMESTAMP" | "LOCALTIME" | "LOCALTIMESTAMP", Token::LParen) => {
                Self::ignored_precision
            }
            ("ARRAY" | "MAP", Token::LBracket) => {
                let (_, elements) = (self.advance(), self.enclosed([Token::LBracket, Token::RBracket], Self::expr)?);
                return Ok(Some(Expr::call(&word, elements, self.since(start))));
            }
            ("EXTRACT", Token::LParen) => |reader| Ok(vec![reader.unit()?, reader.after("FROM")?]),
            ("FLOOR" | "CEIL" | "CEILING", Token::LParen) => Self::rounding_arguments,
            ("TIMESTAMPADD" | "TIMESTAMPDIFF", Token::LParen) => {
                |reader| Ok(vec![reader.unit()?, reader.after(",")?, reader.after(",")?])
            }
            ("SUBSTRING" | "SUBSTR", Token::LParen) => |reader| reader.separated(0, &["FROM", "FOR"]),
            ("OVERLAY", Token::LParen) => |reader| reader.separated(0, &["PLACING", "FROM", "FOR"]),
            ("POSITION", Token::LParen) => |reader| reader.separated(reader.comparison_precedence(), &["IN", "FROM"]),
            ("TRIM", Token::LParen) => Self::trim_arguments,
            ("JSON_EXISTS", Token::LParen) => Self::json_exists_arguments,
            ("JSON_VALUE", Token::LParen) => Self::json_value_arguments,
            ("JSON_QUERY", Token::LParen) => Self::json_query_arguments,
            ("JSON_OBJECT", Token::LParen) => Self::json_object_arguments,
            ("JSON_ARRAY", Token::LParen) => Self::json_array_arguments,
            ("JSON_ARRAYAGG" | "JSON_OBJECTAGG", Token::LParen) => return self.json_aggregate(&word).map(Some),
            ("JSON_STRING", Token::LParen) => return self.json_string().map(Some),
            (word, _) if RESERVED.contains(&word) => {
                return Err(self
                    .expected("an expression")
                    .help(format!("to use {word} as a name, put it in `backticks`")));
            }
            _ => return Ok(None),
        };
        self.advance();
        self.expect_token(&Token::LParen)?;
        let arguments = arguments(self)?;
        self.expect_token(&Token::RParen)?;
        Ok(Some(Expr::call(&word, arguments, self.since(start))))
    }

    /// A word, as the string argument that a `KEYWORD` parameter takes.
    pub fn keyword_argument(word: &str, span: Span) -> Expr {
        Expr::literal(flinkc_plan::Expr::text(word), span)
    }

    fn case(&mut self) -> Result<Expr> {
        let start = self.advance();
        let gauge = &self.dialect.gauge;
        let (operand, extent) = gauge.measure(|| (!self.is_at_keywords("WHEN")).then(|| self.expr()).transpose());
        let operand = operand?;
        self.expect("WHEN")?;
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat("WHEN") {
            let from = self.here();
            let condition = match &operand {
                Some(operand) => {
                    gauge.copy(extent, operand.span)?;
                    Expr::call("IN", [vec![operand.clone()], self.list(Self::expr)?].concat(), self.since(from))
                }
                None => self.expr()?,
            };
            branches.push((condition, self.after("THEN")?));
        }
        let otherwise = if self.eat("ELSE") { Some(Box::new(self.expr()?)) } else { None };
        self.expect("END")?;
        Ok(Expr { kind: ExprKind::Case(branches, otherwise), span: self.since(start) })
    }

    fn cast(&mut self, or_null: bool) -> Result<Expr> {
        let start = self.advance();
        self.expect_token(&Token::LParen)?;
        let value = Box::new(self.expr()?);
        self.expect("AS")?;
        let to = self.data_type()?;
        self.expect_token(&Token::RParen)?;
        Ok(Expr { kind: ExprKind::Cast { value, to, or_null }, span: self.since(start) })
    }

    /// Flink's clocks take a precision, and do not tick any finer or coarser for it.
    fn ignored_precision(&mut self) -> Result<Vec<Expr>> {
        if !self.is_at(&Token::RParen) {
            self.integer()?;
        }
        Ok(Vec::new())
    }

    fn rounding_arguments(&mut self) -> Result<Vec<Expr>> {
        let mut arguments = self.list(Self::expr)?;
        if self.eat("TO") {
            arguments.push(self.unit()?);
        }
        Ok(arguments)
    }

    fn trim_arguments(&mut self) -> Result<Vec<Expr>> {
        let start = self.here();
        let side = Self::keyword_argument(self.eat_any(&["BOTH", "LEADING", "TRAILING"]).unwrap_or("BOTH"), start);
        let space = Self::keyword_argument(" ", start);
        if self.eat("FROM") {
            return Ok(vec![side, space, self.expr()?]);
        }
        let first = self.expr()?;
        Ok(if self.eat("FROM") { vec![side, first, self.expr()?] } else { vec![side, space, first] })
    }

    /// Arguments with these keywords, or commas, between them. The later ones may be left out.
    fn separated(&mut self, precedence: u8, keywords: &[&str]) -> Result<Vec<Expr>> {
        let mut arguments = vec![self.expr_above(precedence)?];
        for keyword in keywords {
            if !self.eat(keyword) && !self.eat_token(&Token::Comma) {
                break;
            }
            arguments.push(self.expr()?);
        }
        Ok(arguments)
    }

    /// The expression after a keyword or a comma.
    fn after(&mut self, separator: &str) -> Result<Expr> {
        if separator == "," {
            self.expect_token(&Token::Comma)?
        } else {
            self.expect(separator)?
        }
        self.expr()
    }

    fn unit(&mut self) -> Result<Expr> {
        let word = self.peek_word().ok_or_else(|| self.expected("a unit of time such as DAY"))?;
        Ok(Self::keyword_argument(&word, self.advance()))
    }
}
