//! The grammar of statements.

mod alter;
mod create;
mod function;
mod insert;
mod refused;
mod set;
mod show;
mod table;

use flinkc_core::error::nearest;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::Token;

pub use self::function::is_rust_path;
use super::reader::Reader;
use crate::ast::{Definition, Name, Noun, Statement, StatementKind};

const FIRST_WORDS: &str =
    "ALTER ANALYZE BEGIN CREATE DESCRIBE DROP EXECUTE EXPLAIN INSERT REPLACE RESET SELECT SET SHOW USE VALUES WITH";

const NOUNS: [(&str, Noun); 5] = [
    ("TABLE", Noun::Table),
    ("VIEW", Noun::View),
    ("FUNCTION", Noun::Function),
    ("DATABASE", Noun::Database),
    ("CATALOG", Noun::Catalog),
];

impl Reader<'_, '_> {
    pub fn statement(&mut self) -> Result<Statement> {
        let start = self.here();
        let explain = self.eat("EXPLAIN");
        let analyze = explain && self.eat("ANALYZE");
        if explain && !analyze && !self.eat("PLAN FOR") {
            let details = ["ESTIMATED_COST", "CHANGELOG_MODE", "JSON_EXECUTION_PLAN", "PLAN_ADVICE"];
            while self.eat_any(&details).is_some() && self.eat_token(&Token::Comma) {}
        }
        let kind = self.statement_kind()?;
        let span = self.since(start);
        let has_plan = match &kind {
            StatementKind::Create(_, definition) => matches!(**definition, Definition::TableAs(..)),
            other => matches!(other, StatementKind::Query(_) | StatementKind::Inserts(_)),
        };
        if explain && !has_plan {
            return Err(Diagnostic::new(span, "this statement has no plan to explain")
                .help("EXPLAIN takes a query, an INSERT, a statement set or CREATE TABLE AS"));
        }
        let (kind, explain) =
            if analyze { (StatementKind::ExplainAnalyze(kind.into()), false) } else { (kind, explain) };
        let tokens = &self.dialect.tokens;
        Ok(Statement { kind, explain, hints: tokens.hints.others(tokens.with_gaps(span))?, span })
    }

    fn statement_kind(&mut self) -> Result<StatementKind> {
        self.refuse_statement()?;
        let is_executed = self.eat("EXECUTE");
        if self.is_at_query(0) {
            return self.query().map(StatementKind::Query);
        } else if self.is_at_keywords("INSERT") {
            return Ok(StatementKind::Inserts(vec![self.insert()?]));
        } else if self.eat_any(&["STATEMENT SET BEGIN", "BEGIN STATEMENT SET"]).is_some() {
            return self.statement_set().map(StatementKind::Inserts);
        } else if is_executed {
            return Err(self.expected("INSERT, SELECT or STATEMENT SET BEGIN"));
        }
        let verbs =
            ["CREATE", "REPLACE", "ALTER", "ANALYZE", "DROP", "USE", "SHOW", "DESCRIBE", "DESC", "SET", "RESET"];
        match self.eat_any(&verbs) {
            Some(verb @ ("CREATE" | "REPLACE")) => self.create(verb == "REPLACE"),
            Some("ALTER") => self.alter(),
            Some("ANALYZE") => self.analyze(),
            Some("DROP") => self.drop(),
            Some("USE") if self.eat("CATALOG") => self.name().map(StatementKind::UseCatalog),
            Some("USE") => self.path().map(StatementKind::UseDatabase),
            Some("SHOW") => self.show().map(StatementKind::Show),
            Some("DESCRIBE" | "DESC") => self.describe().map(StatementKind::Show),
            Some("SET") => self.set(),
            Some(_) => self.reset(),
            None => {
                Err(self.expected_among("a statement such as SELECT, INSERT or CREATE TABLE", FIRST_WORDS.split(' ')))
            }
        }
    }

    /// All partitions and columns are measured, whichever the statement lists.
    fn analyze(&mut self) -> Result<StatementKind> {
        self.expect("TABLE")?;
        let table = self.path()?;
        let partition_key = |reader: &mut Self| {
            let column = reader.name()?;
            reader.eat_token(&Token::Eq).then(|| reader.expr()).transpose().map(|_| column)
        };
        let mut columns = if self.eat("PARTITION") { self.parenthesized(partition_key)? } else { Vec::new() };
        self.expect("COMPUTE STATISTICS")?;
        if self.eat("FOR") && self.choice(&[("ALL COLUMNS", false), ("COLUMNS", true)])? {
            columns.extend(self.list(Self::name)?);
        }
        Ok(StatementKind::Analyze(table, columns))
    }

    pub fn is_at_query(&self, ahead: usize) -> bool {
        let is_at = |keyword| super::tokens::is_keyword(self.peek(ahead), keyword);
        self.peek(ahead) == &Token::LParen || ["SELECT", "WITH", "VALUES", "TABLE"].into_iter().any(is_at)
    }

    pub fn is_at_end(&self) -> bool {
        matches!(self.peek(0), Token::SemiColon | Token::EOF)
    }

    /// The meaning of the keyword that must come next.
    fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(keywords, _)| self.eat(keywords));
        found.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let keywords: Vec<&str> = choices.iter().map(|(keywords, _)| *keywords).collect();
            let (last, others) = keywords.split_last().expect("there are choices");
            self.expected_among(&format!("{} or {last}", others.join(", ")), keywords.iter().copied())
        })
    }

    /// [`Reader::expected`], with the keyword that the next word is a misspelling of.
    fn expected_among<'k>(&self, what: &str, keywords: impl Iterator<Item = &'k str>) -> Diagnostic {
        match self.peek_word().and_then(|word| nearest(&word, keywords)) {
            Some(keyword) => self.expected(what).help(format!("did you mean {keyword}?")),
            None => self.expected(what),
        }
    }

    /// One or more names in parentheses.
    fn names(&mut self) -> Result<Vec<Name>> {
        self.expect_token(&Token::LParen)?;
        let names = self.list(Self::name)?;
        if self.eat_token(&Token::RParen) { Ok(names) } else { Err(self.expected("`,` or `)`")) }
    }

    fn comment(&mut self) -> Result<Option<String>> {
        self.eat("COMMENT").then(|| Ok(self.string()?.0)).transpose()
    }
}

/// The error for a second one of what a table has once.
fn repeated(what: &str, first: Span, second: Span) -> Diagnostic {
    Diagnostic::new(second, format!("a table can have only one {what}")).label(first, "this is the first")
}
