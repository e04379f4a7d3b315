//! The grammar of subqueries in expressions.

use flinkc_plan::expr::Comparison;
use flinkc_plan::{Result, Span};
use sqlparser::ast as sql;
use sqlparser::tokenizer::Token;

use crate::ast::{Expr, ExprKind, Question};
use crate::sql::reader::Reader;
use crate::sql::tokens::is_keyword;

impl Reader<'_, '_> {
    /// Reads `(query)` or `[NOT] EXISTS (query)` if one starts here.
    pub fn subquery_prefix(&mut self) -> Result<Option<Expr>> {
        let start = self.here();
        let negated = self.is_at_keywords("NOT EXISTS");
        if self.peek(1 + usize::from(negated)) == &Token::LParen && self.eat_any(&["EXISTS", "NOT EXISTS"]).is_some() {
            return Ok(Some(self.subquery(Question::Exists, start)?.negated_if(negated)));
        }
        self.is_query_in_parentheses(0).then(|| self.subquery(Question::Value, start)).transpose()
    }

    /// Reads `IN (query)`, `> ALL (query)` or their like if one goes on here, after `left`.
    pub fn subquery_infix(&mut self, left: &sql::Expr) -> Result<Option<Expr>> {
        let Some((tokens, comparison, negated)) = self.quantified_comparison() else { return Ok(None) };
        if !self.is_query_in_parentheses(tokens) {
            return Ok(None);
        }
        let left = self.dialect.expr(left, self.here())?;
        (0..tokens).for_each(|_| self.parser.advance_token());
        let start = left.span;
        Ok(Some(self.subquery(Question::Any(Box::new(left), comparison), start)?.negated_if(negated)))
    }

    /// The number of tokens in the operator that starts here, and its meaning as an `ANY` that may be negated.
    fn quantified_comparison(&self) -> Option<(usize, Comparison, bool)> {
        let (comparison, opposite) = match self.peek(0) {
            _ if self.is_at_keywords("IN") => return Some((1, Comparison::Eq, false)),
            _ if self.is_at_keywords("NOT IN") => return Some((2, Comparison::Eq, true)),
            Token::Eq => (Comparison::Eq, Comparison::Ne),
            Token::Neq => (Comparison::Ne, Comparison::Eq),
            Token::Lt => (Comparison::Lt, Comparison::Ge),
            Token::LtEq => (Comparison::Le, Comparison::Gt),
            Token::Gt => (Comparison::Gt, Comparison::Le),
            Token::GtEq => (Comparison::Ge, Comparison::Lt),
            _ => return None,
        };
        match self.peek(1) {
            word if is_keyword(word, "ANY") || is_keyword(word, "SOME") => Some((2, comparison, false)),
            word => is_keyword(word, "ALL").then_some((2, opposite, true)),
        }
    }

    fn subquery(&mut self, question: Question, start: Span) -> Result<Expr> {
        let query = Box::new(self.within_parentheses(Self::query)?);
        Ok(Expr { kind: ExprKind::Subquery(question, query), span: self.since(start) })
    }

    /// Whether a parenthesis is so far ahead, and holds a query: `((SELECT 1) UNION ...)` and not `((SELECT 1) + 1)`.
    pub(super) fn is_query_in_parentheses(&self, ahead: usize) -> bool {
        let is_any = |token: &Token, keywords: &[&str]| keywords.iter().any(|keyword| is_keyword(token, keyword));
        let goes_on = |inner: usize| {
            let tokens = &self.dialect.tokens;
            let enclosed = tokens.close(tokens.span(self.parser.peek_nth_token_ref(inner).span));
            let clauses = ["UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT", "OFFSET", "FETCH"];
            let after = tokens.slice(tokens.grow(enclosed, 0, 1)).last();
            after.is_some_and(|(token, _)| *token == Token::RParen || is_any(token, &clauses))
        };
        self.peek(ahead) == &Token::LParen
            && (is_any(self.peek(ahead + 1), &["SELECT", "WITH", "VALUES", "TABLE"])
                || (self.is_query_in_parentheses(ahead + 1) && goes_on(ahead + 1)))
    }
}
