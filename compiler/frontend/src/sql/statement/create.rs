//! The grammar of `CREATE` and `DROP`.

use flinkc_plan::{Diagnostic, Result};
use sqlparser::tokenizer::Token;

use super::NOUNS;
use crate::ast::{Create, Definition, Drop, Existing, IfTaken, Noun, Properties, StatementKind, View};
use crate::sql::reader::Reader;

impl Reader<'_, '_> {
    /// What follows `CREATE`, or `REPLACE` if `must_replace`.
    pub(super) fn create(&mut self, must_replace: bool) -> Result<StatementKind> {
        let or_replace = self.eat("OR REPLACE");
        let is_aggregate = (0..3).any(|ahead| self.is_at_aggregate_function(ahead));
        let (temporary, noun) = self.lifetime_and_noun()?;
        let if_taken = match self.eat("IF NOT EXISTS") {
            true => IfTaken::Keep,
            false if must_replace => IfTaken::MustReplace,
            false if or_replace => IfTaken::Replace,
            false => IfTaken::Fail,
        };
        let name = self.path()?;
        let replaces = must_replace || or_replace;
        if replaces && (if_taken == IfTaken::Keep || matches!(noun, Noun::Catalog | Noun::Database)) {
            let what = if if_taken == IfTaken::Keep { "IF NOT EXISTS".into() } else { format!("a {noun}") };
            return Err(Diagnostic::new(name.span(), format!("REPLACE does not go with {what}")).help("leave it out"));
        }
        let definition = match noun {
            Noun::Catalog => Definition::Catalog(self.comment_and_properties()?),
            Noun::Database => self.comment_and_properties().map(|_| Definition::Database)?,
            Noun::Table => self.table_definition()?,
            Noun::View => Definition::View(self.view()?),
            Noun::Function => Definition::Function(self.user_function(&name, is_aggregate)?),
        };
        Ok(StatementKind::Create(Create { name, temporary, if_taken }, Box::new(definition)))
    }

    pub(super) fn drop(&mut self) -> Result<StatementKind> {
        let (temporary, noun) = self.lifetime_and_noun()?;
        let existing = self.existing(noun)?;
        let cascade = noun == Noun::Database && self.eat_any(&["CASCADE", "RESTRICT"]) == Some("CASCADE");
        Ok(StatementKind::Drop(existing, Drop { temporary, cascade }))
    }

    pub(super) fn existing(&mut self, noun: Noun) -> Result<Existing> {
        Ok(Existing { noun, if_exists: self.eat("IF EXISTS"), name: self.path()? })
    }

    /// What follows the name of a view.
    pub(super) fn view(&mut self) -> Result<View> {
        let columns = if self.is_at(&Token::LParen) { self.names()? } else { Vec::new() };
        let comment = self.comment()?;
        self.expect("AS")?;
        let start = self.here();
        let query = self.query()?;
        Ok(View { columns, comment, query, text: self.dialect.tokens.text_without_secrets(self.since(start)) })
    }

    fn lifetime_and_noun(&mut self) -> Result<(bool, Noun)> {
        let temporary = self.eat("TEMPORARY");
        if self.eat_any(&["SYSTEM FUNCTION", "AGGREGATE FUNCTION", "SYSTEM AGGREGATE FUNCTION"]).is_some() {
            return Ok((temporary, Noun::Function));
        }
        Ok((temporary, self.choice(if temporary { &NOUNS[..3] } else { &NOUNS })?))
    }

    fn comment_and_properties(&mut self) -> Result<Properties> {
        self.comment()?;
        if self.eat("WITH") { self.properties() } else { Ok(Properties::new()) }
    }
}
