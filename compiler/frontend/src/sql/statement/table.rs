//! The grammar of a table's definition.

use flinkc_plan::limits::MAX_COLUMNS;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::Token;

use super::repeated;
use crate::ast::{
    Column, ColumnKind, Definition, Distribution, Feature, Like, Name, Position, PrimaryKey, Strategy, Table, Watermark,
};
use crate::sql::reader::Reader;
use crate::validate::too_many_columns;

impl Reader<'_, '_> {
    /// What follows the name in `CREATE TABLE`.
    pub(super) fn table_definition(&mut self) -> Result<Definition> {
        let (mut table, mut order) = (Table::default(), Vec::new());
        if self.is_at(&Token::LParen) && self.is_at_name_list() {
            order = self.names()?;
        } else if self.is_at(&Token::LParen) {
            self.parenthesized(|reader| reader.table_element(&mut table, false))?;
        }
        let (mut like, mut seen) = (None, Vec::new());
        loop {
            let here = self.here();
            let Some(clause) = self.eat_any(&["COMMENT", "DISTRIBUTED", "PARTITIONED BY", "WITH", "LIKE"]) else {
                break;
            };
            if let Some((_, first)) = seen.iter().find(|(other, _)| *other == clause) {
                return Err(repeated(&format!("{clause} clause"), *first, here));
            }
            seen.push((clause, here));
            match clause {
                "COMMENT" => table.comment = Some(self.string()?.0),
                "DISTRIBUTED" => table.distribution = Some(self.distribution(here)?),
                "PARTITIONED BY" => table.partition_keys = self.names()?,
                "WITH" => table.options = self.properties()?,
                _ => like = Some(self.like()?),
            }
        }
        if like.is_none() && self.eat("AS") {
            return Ok(Definition::TableAs(table, order, self.query()?));
        }
        match order.first() {
            Some(name) => Err(Diagnostic::new(name.span, format!("the column `{}` needs a type", name.text))
                .help(format!("write it like `{} STRING`", name.text))),
            None => Ok(Definition::Table(table, like)),
        }
    }

    fn is_at_name_list(&self) -> bool {
        matches!((self.peek(1), self.peek(2)), (Token::Word(_), Token::Comma | Token::RParen))
    }

    /// Adds a column, a primary key or a watermark. Only in `ALTER TABLE` can a column have a position.
    pub(super) fn table_element(&mut self, table: &mut Table, is_altered: bool) -> Result<()> {
        if self.eat("WATERMARK FOR") {
            return self.watermark(table);
        }
        let is_named_constraint = self.is_at_keywords("CONSTRAINT") && self.is_at_constraint(2);
        if is_named_constraint || self.is_at_constraint(0) {
            return self.primary_key(table, None);
        }
        let name = self.name()?;
        if table.columns.len() == MAX_COLUMNS {
            return Err(too_many_columns(name.span));
        }
        let kind = self.column_kind()?;
        let mut comment = self.comment()?;
        if ["CONSTRAINT", "PRIMARY KEY", "UNIQUE"].iter().any(|keywords| self.is_at_keywords(keywords)) {
            self.primary_key(table, Some(&name))?;
            comment = comment.or(self.comment()?);
        }
        let position = match is_altered.then(|| self.eat_any(&["FIRST", "AFTER"])).flatten() {
            Some("FIRST") => Some(Position::First),
            Some(_) => Some(Position::After(self.name()?)),
            None => None,
        };
        table.columns.push(Column { name, kind, comment, position });
        Ok(())
    }

    fn column_kind(&mut self) -> Result<ColumnKind> {
        if self.eat("AS") {
            return self.formula().map(ColumnKind::Computed);
        }
        let ty = self.data_type()?;
        if self.is_at_keywords("DEFAULT") {
            return Err(Diagnostic::new(self.here(), "a column has no default value in Flink SQL")
                .help("fill the value in with COALESCE, in the INSERT or in a computed column"));
        }
        if !self.eat("METADATA") {
            return Ok(ColumnKind::Physical(ty));
        }
        let key = self.eat("FROM").then(|| self.quoted_name()).transpose()?;
        Ok(ColumnKind::Metadata { ty, key, is_virtual: self.eat("VIRTUAL") })
    }

    fn watermark(&mut self, table: &mut Table) -> Result<()> {
        let path = self.path()?;
        if path.0.len() > 1 {
            return Err(Diagnostic::new(path.span(), "a field of a ROW cannot be the event time")
                .help(format!("add a computed column, as in `event_time AS {path}`, and use that")));
        }
        if let Some(first) = &table.watermark {
            return Err(repeated("watermark", first.column.span, path.span()));
        }
        self.expect("AS")?;
        table.watermark = Some(Watermark { column: path.last().clone(), formula: self.formula()? });
        Ok(())
    }

    fn is_at_constraint(&self, ahead: usize) -> bool {
        let is_at = |ahead, keyword| crate::sql::tokens::is_keyword(self.peek(ahead), keyword);
        is_at(ahead, "PRIMARY") && is_at(ahead + 1, "KEY")
            || is_at(ahead, "UNIQUE") && self.peek(ahead + 1) == &Token::LParen
    }

    /// A constraint of the table, or of one `column`.
    fn primary_key(&mut self, table: &mut Table, column: Option<&Name>) -> Result<()> {
        let start = self.here();
        let name = self.eat("CONSTRAINT").then(|| self.name()).transpose()?;
        if self.is_at_keywords("UNIQUE") {
            return Err(Diagnostic::new(self.here(), "Flink SQL has no UNIQUE constraint")
                .help("use PRIMARY KEY ... NOT ENFORCED, or leave it out"));
        }
        self.expect("PRIMARY KEY")?;
        let columns = column.map_or_else(|| self.names(), |column| Ok(vec![column.clone()]))?;
        let span = self.since(start);
        if !self.eat("NOT ENFORCED") {
            return Err(Diagnostic::new(span, "a primary key is a promise about the data, and is never checked")
                .help("say so with NOT ENFORCED after it"));
        }
        if let Some(first) = &table.primary_key {
            return Err(repeated("primary key", first.span, span).help("list all its columns: PRIMARY KEY (a, b)"));
        }
        let unnamed = || columns.iter().fold("PK".to_owned(), |name, column| name + "_" + &column.text);
        table.primary_key = Some(PrimaryKey { name: name.map_or_else(unnamed, |name| name.text), columns, span });
        Ok(())
    }

    /// What follows the word at `start`: `DISTRIBUTED`, or in `ALTER TABLE`, `DISTRIBUTION`.
    pub(super) fn distribution(&mut self, start: Span) -> Result<Distribution> {
        let (mut method, mut columns, mut buckets) = (None, Vec::new(), None);
        if self.eat("BY") {
            method = self.eat_any(&["HASH", "RANGE"]);
            columns = self.names()?;
        }
        if self.eat("INTO") {
            let (count, span) = self.integer()?;
            if count == 0 {
                return Err(Diagnostic::new(span, "there must be at least one bucket"));
            }
            buckets = Some(count);
            self.expect("BUCKETS")?;
        } else if columns.is_empty() {
            return Err(self.expected("BY or INTO"));
        }
        Ok(Distribution { method, columns, buckets, span: self.since(start) })
    }

    fn like(&mut self) -> Result<Like> {
        const STRATEGIES: [(&str, Strategy); 3] = [
            ("INCLUDING", Strategy::Including),
            ("EXCLUDING", Strategy::Excluding),
            ("OVERWRITING", Strategy::Overwriting),
        ];
        let mut like = Like { source: self.path()?, strategies: Vec::new() };
        if !self.eat_token(&Token::LParen) {
            return Ok(like);
        }
        while !self.eat_token(&Token::RParen) {
            let start = self.here();
            let (strategy, feature) = (self.choice(&STRATEGIES)?, self.choice(&Feature::KEYWORDS)?);
            let refuse = |problem| Diagnostic::new(self.since(start), format!("{} {problem}", feature.keyword()));
            if like.strategies.iter().any(|(other, _)| *other == feature) {
                return Err(refuse("is given twice"));
            }
            if strategy == Strategy::Overwriting && !feature.can_be_overwritten() {
                return Err(refuse("cannot be overwritten").help("use INCLUDING or EXCLUDING"));
            }
            like.strategies.push((feature, strategy));
            self.eat_token(&Token::Comma);
        }
        Ok(like)
    }
}
