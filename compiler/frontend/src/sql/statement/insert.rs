//! The grammar of `INSERT` and of statement sets.

use flinkc_plan::{Diagnostic, Result};
use sqlparser::tokenizer::Token;

use crate::ast::{Expr, Insert, Name};
use crate::sql::reader::Reader;

impl Reader<'_, '_> {
    pub(super) fn insert(&mut self) -> Result<Insert> {
        self.expect("INSERT")?;
        let overwrite = self.choice(&[("INTO", false), ("OVERWRITE", true)])?;
        self.eat("TABLE");
        let table = self.path()?;
        let options = self.dialect.tokens.options_after(table.span());
        let mut columns = self.target_columns()?;
        let partition = if self.eat("PARTITION") { self.parenthesized(Self::partition_value)? } else { Vec::new() };
        if columns.is_empty() {
            columns = self.target_columns()?;
        }
        if !self.is_at_query(0) {
            return Err(self.expected_among("SELECT or VALUES", ["SELECT", "VALUES", "PARTITION"].into_iter()));
        }
        let query = self.query()?;
        // A sink does this unasked: of the rows that share its key, it keeps the latest that is still there.
        let start = self.here();
        if self.eat("ON CONFLICT") && !self.eat("DO DEDUPLICATE") {
            let action = self.eat_any(&["DO ERROR", "DO NOTHING"]).ok_or_else(|| self.expected("DO DEDUPLICATE"))?;
            return Err(Diagnostic::unsupported(self.since(start), format!("ON CONFLICT {action}"))
                .help("DO DEDUPLICATE keeps the latest row for each key"));
        }
        Ok(Insert { table, definition: None, overwrite, options, partition, columns, query })
    }

    /// What follows `STATEMENT SET BEGIN`, or the SQL client's `BEGIN STATEMENT SET`.
    pub(super) fn statement_set(&mut self) -> Result<Vec<Insert>> {
        let mut inserts = Vec::new();
        loop {
            while self.eat_token(&Token::SemiColon) {}
            if !inserts.is_empty() && self.eat("END") {
                return Ok(inserts);
            }
            if !self.is_at_keywords("INSERT") {
                let what = if inserts.is_empty() { "INSERT" } else { "INSERT or END" };
                return Err(self.expected(what).help("a statement set holds one or more INSERTs, and then END"));
            }
            inserts.push(self.insert()?);
            if !self.is_at_end() && !self.is_at_keywords("END") {
                return Err(self.expected("`;` at the end of the INSERT"));
            }
        }
    }

    fn target_columns(&mut self) -> Result<Vec<Name>> {
        if !self.is_at(&Token::LParen) || self.is_at_query(1) {
            return Ok(Vec::new());
        }
        self.parenthesized(|reader| {
            let path = reader.path()?;
            match &path.0[..] {
                [name] => Ok(name.clone()),
                _ => Err(Diagnostic::unsupported(path.span(), "inserting into one field of a ROW")),
            }
        })
    }

    fn partition_value(&mut self) -> Result<(Name, Option<Expr>)> {
        Ok((self.name()?, self.eat_token(&Token::Eq).then(|| self.expr()).transpose()?))
    }
}
