//! The grammar of `SELECT`.

use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use crate::ast::{Call, Expr, ExprKind, Name, Path, Select, SelectItem, Window};
use crate::sql::reader::Reader;

impl Reader<'_, '_> {
    /// What follows the word `SELECT`, which stands at `keyword`.
    pub(super) fn select(&mut self, keyword: Span) -> Result<Select> {
        let quantifier = self.here();
        if self.is_at_keywords("DISTINCT ON") {
            return Err(Diagnostic::new(quantifier, "Flink SQL has no DISTINCT ON")
                .help("keep one row of each key with QUALIFY ROW_NUMBER() OVER (PARTITION BY key ORDER BY ...) = 1"));
        }
        if self.is_at_keywords("TOP") && matches!(self.peek(1), Token::Number(..)) {
            return Err(Diagnostic::new(quantifier, "Flink SQL has no TOP").help("end the query with LIMIT"));
        }
        let mut select = Select {
            join_hints: self.dialect.tokens.hints.of_joins(keyword.to(quantifier)),
            distinct: (self.eat_any(&["DISTINCT", "ALL"]) == Some("DISTINCT")).then_some(quantifier),
            items: self.list(Self::select_item)?,
            from: self.eat("FROM").then(|| self.tables()).transpose()?,
            filter: self.condition_after("WHERE")?,
            group_by: self.group_by()?,
            having: self.condition_after("HAVING")?,
            windows: self.named_windows()?,
            qualify: self.condition_after("QUALIFY")?,
        };
        select.windows.extend(self.named_windows()?);
        Ok(select)
    }

    /// Reads any `FILTER` and `OVER` after a call whose arguments have a syntax of their own.
    pub fn call_clauses(&mut self, call: &mut Call) -> Result<()> {
        if self.peek(1) == &Token::LParen && self.eat("FILTER") {
            call.filter = Some(self.within_parentheses(|reader| reader.expect("WHERE").and_then(|()| reader.expr()))?);
        }
        call.over = self.eat("OVER").then(|| self.window()).transpose()?;
        Ok(())
    }

    fn select_item(&mut self) -> Result<SelectItem> {
        let is_qualifier = |ahead| matches!((self.peek(ahead), self.peek(ahead + 1)), (Token::Word(_), Token::Period));
        let (start, qualifiers) = (self.here(), (0..).step_by(2).take_while(|&ahead| is_qualifier(ahead)).count());
        if self.peek(2 * qualifiers) != &Token::Mul {
            let expr = self.expr()?;
            // A function without parentheses, such as CURRENT_DATE, names its column.
            let is_bare = matches!(&expr.kind, ExprKind::Call(_)) && expr.span == start;
            let own_name = is_bare.then(|| Name { text: self.dialect.tokens.text(start).into(), span: start });
            return Ok(SelectItem::Expr(expr, self.alias_name()?.or(own_name)));
        }
        let mut names = Vec::new();
        while !self.eat_token(&Token::Mul) {
            names.push(self.name()?);
            self.advance();
        }
        Ok(SelectItem::Star((qualifiers > 0).then_some(Path(names)), self.since(start)))
    }

    fn condition_after(&mut self, keyword: &str) -> Result<Option<Expr>> {
        self.eat(keyword).then(|| self.expr()).transpose()
    }

    fn named_windows(&mut self) -> Result<Vec<(Name, Window)>> {
        if !self.eat("WINDOW") {
            return Ok(Vec::new());
        }
        self.list(|reader| {
            let name = reader.name()?;
            reader.expect("AS")?;
            Ok((name, reader.window()?))
        })
    }

    fn window(&mut self) -> Result<Window> {
        let start = self.here();
        if !self.eat_token(&Token::LParen) {
            return self.name().map(Window::named);
        }
        let window = self.library(Parser::parse_window_spec)?;
        self.dialect.window(&window, self.since(start))
    }
}
