//! The grammar of queries: `WITH`, set operations, `VALUES`, `ORDER BY` and `LIMIT`.

mod from;
mod group_by;
mod pattern;
mod select;
mod subquery;
mod windowing;

use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::{Diagnostic, Result};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use crate::ast::{Alias, Expr, Name, Ordering, Query, QueryKind, Select, SelectItem, SetOperator, SortKey};
use crate::validate::plan_too_large;

/// Words that go on with a query, and so are no alias unless `AS` or backticks say so.
const NO_ALIAS: &str = "CROSS END EXCEPT FETCH FOR FROM FULL GROUP HAVING INNER INSERT INTERSECT INTO JOIN LATERAL LEFT \
    LIMIT MATCH_RECOGNIZE MINUS NATURAL OFFSET ON ORDER OUTER PIVOT QUALIFY RIGHT SELECT TABLESAMPLE UNION UNPIVOT \
    USING WHERE WINDOW WITH";

impl Reader<'_, '_> {
    pub fn query(&mut self) -> Result<Query> {
        let span = self.here();
        if !self.eat("WITH") {
            return self.ordered_query();
        }
        if self.is_at_keywords("RECURSIVE") {
            return Err(Diagnostic::new(self.since(span).to(self.here()), "Flink SQL has no recursive queries"));
        }
        let named = self.list(|reader| {
            let alias = Alias { name: reader.name()?, columns: reader.column_names()? };
            reader.expect("AS")?;
            Ok((alias, reader.within_parentheses(Self::query)?))
        })?;
        Ok(Query { kind: QueryKind::With(named, Box::new(self.ordered_query()?)), span })
    }

    fn ordered_query(&mut self) -> Result<Query> {
        let query = self.set_operations(&[SetOperator::Union, SetOperator::Except], |reader| {
            reader.set_operations(&[SetOperator::Intersect], Self::simple_query)
        })?;
        let start = self.here();
        let keys = if self.eat("ORDER BY") { self.sort_keys()? } else { Vec::new() };
        let mut limit = self.limit()?;
        let offset = if self.eat("OFFSET") { self.row_count()? } else { 0 };
        if limit.is_none() {
            limit = self.limit()?;
        }
        if self.here() == start {
            return Ok(query);
        }
        let (ordering, span) = (Ordering { keys, offset, limit, span: self.since(start) }, query.span);
        Ok(Query { kind: QueryKind::Ordered(Box::new(query), ordering), span })
    }

    pub fn sort_keys(&mut self) -> Result<Vec<SortKey>> {
        let start = self.here();
        let keys = self.list(|reader| reader.library(Parser::parse_order_by_expr))?;
        self.dialect.sort_keys(&keys, self.since(start))
    }

    fn limit(&mut self) -> Result<Option<u64>> {
        if self.eat("LIMIT ALL") {
            return Ok(None);
        }
        if self.eat("LIMIT") {
            let (count, _) = self.integer()?;
            if self.is_at(&Token::Comma) {
                return Err(self.expected("the end of LIMIT").help("write LIMIT count OFFSET start"));
            }
            return Ok(Some(count));
        }
        if self.eat_any(&["FETCH FIRST", "FETCH NEXT"]).is_none() {
            return Ok(None);
        }
        let count = if self.eat_any(&["ROW", "ROWS"]).is_some() { 1 } else { self.row_count()? };
        if self.is_at_keywords("WITH TIES") {
            return Err(self.expected("ONLY").help("keep ties with QUALIFY RANK() OVER (ORDER BY ...) <= count"));
        }
        self.expect("ONLY")?;
        Ok(Some(count))
    }

    fn row_count(&mut self) -> Result<u64> {
        let (count, _) = self.integer()?;
        self.eat_any(&["ROW", "ROWS"]);
        Ok(count)
    }

    /// A chain of operands with any of these operators between them, which bind from the left.
    fn set_operations(&mut self, operators: &[SetOperator], operand: fn(&mut Self) -> Result<Query>) -> Result<Query> {
        let mut query = operand(self)?;
        for _ in 0..MAX_PLAN_SIZE {
            let Some(operator) = self.set_operator().filter(|next| operators.contains(next)) else { return Ok(query) };
            let span = self.advance();
            let distinct = self.eat_any(&["ALL", "DISTINCT"]) != Some("ALL");
            let right = operand(self)?;
            match &mut query.kind {
                QueryKind::SetOperation { operator: SetOperator::Union, distinct: same, inputs }
                    if operator == SetOperator::Union && *same == distinct =>
                {
                    inputs.push(right);
                }
                _ => {
                    query =
                        Query { kind: QueryKind::SetOperation { operator, distinct, inputs: vec![query, right] }, span }
                }
            }
        }
        Err(plan_too_large(query.span))
    }

    fn set_operator(&self) -> Option<SetOperator> {
        match self.peek_word()?.as_str() {
            "UNION" => Some(SetOperator::Union),
            "INTERSECT" => Some(SetOperator::Intersect),
            "EXCEPT" | "MINUS" => Some(SetOperator::Except),
            _ => None,
        }
    }

    fn simple_query(&mut self) -> Result<Query> {
        let span = self.here();
        let kind = match self.eat_any(&["SELECT", "VALUES", "TABLE"]) {
            Some("SELECT") => QueryKind::Select(Box::new(self.select(span)?)),
            Some("VALUES") => QueryKind::Values(self.list(|reader| reader.expr().map(Expr::into_fields))?),
            Some(_) => {
                let (items, from) = (vec![SelectItem::Star(None, span)], Some(self.named_table()?));
                QueryKind::Select(Box::new(Select { items, from, ..Select::default() }))
            }
            None if self.is_at(&Token::LParen) => return self.within_parentheses(Self::query),
            None => return Err(self.expected("SELECT, VALUES or a query in parentheses")),
        };
        Ok(Query { kind, span })
    }

    fn within_parentheses<T>(&mut self, content: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect_token(&Token::LParen)?;
        let content = content(self)?;
        self.expect_token(&Token::RParen)?;
        Ok(content)
    }

    fn alias_name(&mut self) -> Result<Option<Name>> {
        let is_named = self.eat("AS") || (matches!(self.peek(0), Token::Word(_)) && !self.is_at_clause());
        is_named.then(|| self.name()).transpose()
    }

    fn is_at_clause(&self) -> bool {
        self.peek_word().is_some_and(|word| NO_ALIAS.split(' ').any(|keyword| keyword == word))
    }

    fn column_names(&mut self) -> Result<Vec<Name>> {
        if self.is_at(&Token::LParen) {
            self.within_parentheses(|reader| reader.list(Self::name))
        } else {
            Ok(Vec::new())
        }
    }
}
