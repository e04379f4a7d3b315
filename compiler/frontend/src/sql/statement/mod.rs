//! The grammar of statements.

mod function;

use flinkc_plan::Result;
use flinkc_plan::catalog::TableOption;
use sqlparser::tokenizer::Token;

use super::reader::Reader;
use crate::ast::{ColumnKind, CreateTable, CreateView, Insert, Statement, StatementKind};

impl Reader<'_, '_> {
    pub fn statement(&mut self) -> Result<Statement> {
        let start = self.here();
        let kind = if self.eat("CREATE TABLE") {
            StatementKind::CreateTable(Box::new(self.create_table()?))
        } else if self.eat("CREATE VIEW") {
            StatementKind::CreateView(self.create_view()?)
        } else if self.eat_any(&["CREATE FUNCTION", "CREATE TEMPORARY FUNCTION"]).is_some() {
            let name = self.path()?;
            StatementKind::CreateFunction(self.user_function(&name)?)
        } else if self.eat("INSERT INTO") {
            StatementKind::Insert(Insert { table: self.path()?, query: self.query()? })
        } else if self.eat("SET") {
            StatementKind::Set(self.option()?)
        } else if self.is_at(&Token::LParen)
            || ["SELECT", "WITH", "VALUES", "TABLE"].iter().any(|word| self.is_at_keywords(word))
        {
            StatementKind::Query(self.query()?)
        } else {
            return Err(self.expected("a statement such as SELECT, INSERT or CREATE TABLE"));
        };
        Ok(Statement { kind, span: self.since(start) })
    }

    fn create_table(&mut self) -> Result<CreateTable> {
        let mut table =
            CreateTable { name: self.path()?, columns: Vec::new(), watermark: None, options: Vec::new(), query: None };
        if self.is_at(&Token::LParen) {
            self.parenthesized(|reader| reader.table_element(&mut table))?;
        }
        if self.eat("WITH") {
            table.options = self.parenthesized(Self::option)?;
        }
        if self.eat("AS") {
            table.query = Some(self.query()?);
        }
        Ok(table)
    }

    fn table_element(&mut self, table: &mut CreateTable) -> Result<()> {
        if self.eat("WATERMARK FOR") {
            let column = self.name()?;
            self.expect("AS")?;
            table.watermark = Some((column, self.expr()?));
            return Ok(());
        }
        let name = self.name()?;
        let kind =
            if self.eat("AS") { ColumnKind::Computed(self.expr()?) } else { ColumnKind::Physical(self.data_type()?) };
        table.columns.push((name, kind));
        Ok(())
    }

    fn create_view(&mut self) -> Result<CreateView> {
        let name = self.path()?;
        let columns = if self.is_at(&Token::LParen) { self.parenthesized(Self::name)? } else { Vec::new() };
        self.expect("AS")?;
        Ok(CreateView { name, columns, query: self.query()? })
    }

    fn option(&mut self) -> Result<TableOption> {
        let (key, key_span) = self.string()?;
        self.expect_token(&Token::Eq)?;
        let (value, value_span) = self.string()?;
        Ok(TableOption { key, value, key_span, value_span })
    }
}
