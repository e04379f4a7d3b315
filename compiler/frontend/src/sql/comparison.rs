//! The comparisons that sqlparser lacks: `OVERLAPS`, `BETWEEN SYMMETRIC`, and `ANY` or `ALL` of a list.

use flinkc_plan::{Diagnostic, Result};
use sqlparser::ast as sql;
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use super::tokens::is_keyword;
use crate::ast::{Expr, ExprKind};

impl Reader<'_, '_> {
    /// Reads the rest of a special form if one goes on here, after `left`.
    pub fn special_infix(&mut self, left: &sql::Expr) -> Result<Option<Expr>> {
        if let Some(quantifier) = self.list_quantifier() {
            return self.compared_with_each(left, quantifier).map(Some);
        }
        let forms =
            ["OVERLAPS", "BETWEEN SYMMETRIC", "NOT BETWEEN SYMMETRIC", "BETWEEN ASYMMETRIC", "NOT BETWEEN ASYMMETRIC"];
        let operator = self.here();
        let Some(form) = self.eat_any(&forms) else { return self.is_json(left) };
        let (left, right) = (self.dialect.expr(left, operator)?, self.expr_above(self.comparison_precedence())?);
        let start = left.span;
        if form == "OVERLAPS" {
            return Ok(Some(Expr::call(form, [period(left)?, period(right)?].concat(), self.since(start))));
        }
        self.expect("AND")?;
        let arguments = vec![left, right, self.expr_above(self.comparison_precedence())?];
        let name = if form.ends_with(" SYMMETRIC") { "BETWEEN SYMMETRIC" } else { "BETWEEN" };
        Ok(Some(Expr::call(name, arguments, self.since(start)).negated_if(form.starts_with("NOT"))))
    }

    pub fn comparison_precedence(&self) -> u8 {
        self.dialect.prec_value(Precedence::Between)
    }

    /// `ALL` or `ANY`, if `> ALL (1, 2)` or its like starts here. With a query it is sqlparser's to read.
    fn list_quantifier(&self) -> Option<&'static str> {
        let compares =
            matches!(self.peek(0), Token::Eq | Token::Neq | Token::Lt | Token::LtEq | Token::Gt | Token::GtEq);
        let quantifiers = [("ALL", "ALL"), ("ANY", "ANY"), ("SOME", "ANY")];
        let (_, quantifier) = quantifiers.into_iter().find(|(word, _)| compares && is_keyword(self.peek(1), word))?;
        let first_word = (2..).find(|&ahead| self.peek(ahead) != &Token::LParen)?;
        (first_word > 2 && !self.is_at_query(first_word)).then_some(quantifier)
    }

    /// A call such as `ALL OF LIST`, of the operator, the value and the list.
    fn compared_with_each(&mut self, left: &sql::Expr, quantifier: &str) -> Result<Expr> {
        let left = self.dialect.expr(left, self.here())?;
        let (start, symbol) = (left.span, self.peek(0).to_string());
        let mut arguments = vec![Self::keyword_argument(&symbol, self.advance()), left];
        self.advance();
        self.expect_token(&Token::LParen)?;
        arguments.extend(self.list(Self::expr)?);
        self.expect_token(&Token::RParen)?;
        Ok(Expr::call(&format!("{quantifier} OF LIST"), arguments, self.since(start)))
    }
}

fn period(side: Expr) -> Result<Vec<Expr>> {
    match side.kind {
        ExprKind::Call(call) if matches!(&*call.name.text, "ROW" | "PERIOD") && call.arguments.len() == 2 => {
            Ok(call.arguments)
        }
        _ => Err(Diagnostic::new(side.span, "each side of OVERLAPS must be a period").help("write it as (start, end)")),
    }
}
