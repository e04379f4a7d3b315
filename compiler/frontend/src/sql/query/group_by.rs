//! The grammar of `GROUP BY`, which spells `ROLLUP`, `CUBE` and `GROUPING SETS` out as sets of keys.

use flinkc_plan::limits::MAX_GROUPING_SETS;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::Token;

use crate::ast::{Expr, GroupBy};
use crate::sql::reader::Reader;

type Sets = Vec<Vec<usize>>;

impl Reader<'_, '_> {
    pub(super) fn group_by(&mut self) -> Result<Option<GroupBy>> {
        let start = self.here();
        if !self.eat("GROUP BY") {
            return Ok(None);
        }
        let (distinct, mut keys) = (self.eat_any(&["DISTINCT", "ALL"]) == Some("DISTINCT"), Vec::new());
        let elements = self.list(|reader| reader.grouping_element(&mut keys))?;
        let span = self.since(start);
        if self.is_at_keywords("WITH ROLLUP") || self.is_at_keywords("WITH CUBE") {
            return Err(self.expected("the end of GROUP BY").help("write GROUP BY ROLLUP (a, b) or CUBE (a, b)"));
        }
        Ok(Some(GroupBy { keys, sets: product(elements, span)?, distinct, span }))
    }

    fn grouping_element(&mut self, keys: &mut Vec<Expr>) -> Result<Sets> {
        let start = self.here();
        if self.eat("GROUPING SETS") {
            let mut all = Vec::new();
            self.parenthesized(|reader| {
                all.extend(reader.grouping_element(keys)?);
                check_count(all.len(), reader.since(start))
            })?;
            return if all.is_empty() { Err(Diagnostic::new(self.since(start), "this lists no set")) } else { Ok(all) };
        }
        let form = if self.peek(1) == &Token::LParen { self.eat_any(&["ROLLUP", "CUBE"]) } else { None };
        let Some(form) = form else { return Ok(vec![self.grouping_set(keys)?]) };
        let units = self.parenthesized(|reader| reader.grouping_set(keys))?;
        if form == "CUBE" {
            return product(units.into_iter().map(|unit| vec![unit, Vec::new()]), self.since(start));
        }
        check_count(units.len() + 1, self.since(start))?;
        Ok((0..=units.len()).rev().map(|length| units[..length].concat()).collect())
    }

    /// One key, or any number of them in parentheses.
    fn grouping_set(&mut self, keys: &mut Vec<Expr>) -> Result<Vec<usize>> {
        let first = keys.len();
        if self.is_at(&Token::LParen) && self.peek(1) == &Token::RParen {
            self.within_parentheses(|_| Ok(()))?;
        } else if self.is_at(&Token::LParen) {
            keys.extend(self.expr()?.into_fields());
        } else {
            keys.push(self.expr()?);
        }
        Ok((first..keys.len()).collect())
    }
}

/// Each way to take one set from each element, and unite them.
fn product(elements: impl IntoIterator<Item = Sets>, span: Span) -> Result<Sets> {
    elements.into_iter().try_fold(vec![Vec::new()], |sets: Sets, element| {
        check_count(sets.len() * element.len(), span)?;
        Ok(sets.iter().flat_map(|set| element.iter().map(move |more| [&set[..], more].concat())).collect())
    })
}

fn check_count(sets: usize, span: Span) -> Result<()> {
    if sets <= MAX_GROUPING_SETS {
        return Ok(());
    }
    Err(Diagnostic::new(span, format!("this is over the limit of {MAX_GROUPING_SETS} grouping sets"))
        .help("list the sets that you need with GROUPING SETS"))
}
