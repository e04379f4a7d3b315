//! The grammar of `ALTER`.

use flinkc_plan::{Diagnostic, Result};
use sqlparser::tokenizer::Token;

use super::NOUNS;
use crate::ast::{Alteration, Noun, StatementKind, Table};
use crate::sql::reader::Reader;

impl Reader<'_, '_> {
    pub(super) fn alter(&mut self) -> Result<StatementKind> {
        let start = self.here();
        let noun = if self.eat_any(&["TEMPORARY FUNCTION", "TEMPORARY SYSTEM FUNCTION"]).is_some() {
            Noun::Function
        } else {
            self.choice(&NOUNS)?
        };
        let existing = self.existing(noun)?;
        let alteration = match noun {
            Noun::Table | Noun::View if self.eat("RENAME TO") => Alteration::RenameTo(self.path()?),
            Noun::Table => self.table_alteration()?,
            Noun::View => Alteration::Redefine(self.view()?),
            Noun::Database => {
                self.expect("SET")?;
                Alteration::Set(self.properties()?)
            }
            Noun::Catalog => return Err(Diagnostic::unsupported(start, "ALTER CATALOG")),
            Noun::Function => {
                return Err(
                    Diagnostic::new(start, "a function cannot be altered").help("use CREATE OR REPLACE FUNCTION")
                );
            }
        };
        Ok(StatementKind::Alter(existing, Box::new(alteration)))
    }

    fn table_alteration(&mut self) -> Result<Alteration> {
        let start = self.here();
        let partitions = ["ADD PARTITION", "ADD IF NOT EXISTS PARTITION", "DROP PARTITION", "DROP IF EXISTS PARTITION"];
        if self.eat_any(&partitions).is_some() || self.eat("PARTITION") {
            return Err(Diagnostic::new(self.since(start), "there is no metastore that lists partitions")
                .help("a partition is a folder: INSERT makes one, and reading finds all that are there"));
        }
        let verb = self.choice(&["ADD", "MODIFY", "DROP", "RENAME", "SET", "RESET"].map(|verb| (verb, verb)))?;
        // Flink has no such word here, and other databases do.
        self.eat("COLUMN");
        Ok(match verb {
            "ADD" => Alteration::Add(self.table_parts()?),
            "MODIFY" => Alteration::Modify(self.table_parts()?),
            "DROP" => self.dropped_part()?,
            "RENAME" => {
                let old = self.name()?;
                self.expect("TO")?;
                Alteration::RenameColumn(old, self.name()?)
            }
            "SET" => Alteration::Set(self.properties()?),
            _ => Alteration::Reset(self.parenthesized(Self::quoted_name)?),
        })
    }

    fn table_parts(&mut self) -> Result<Table> {
        let (mut parts, start) = (Table::default(), self.here());
        if self.is_at_keywords("DISTRIBUTION BY") || self.is_at_keywords("DISTRIBUTION INTO") {
            self.advance();
            parts.distribution = Some(self.distribution(start)?);
        } else if self.is_at(&Token::LParen) {
            self.parenthesized(|reader| reader.table_element(&mut parts, true))?;
        } else {
            self.table_element(&mut parts, true)?;
        }
        Ok(parts)
    }

    fn dropped_part(&mut self) -> Result<Alteration> {
        Ok(match self.eat_any(&["PRIMARY KEY", "CONSTRAINT", "WATERMARK", "DISTRIBUTION"]) {
            Some("PRIMARY KEY") => Alteration::DropPrimaryKey(None),
            Some("CONSTRAINT") => Alteration::DropPrimaryKey(Some(self.name()?)),
            Some("WATERMARK") => Alteration::DropWatermark,
            Some(_) => Alteration::DropDistribution,
            None if self.is_at(&Token::LParen) => Alteration::DropColumns(self.names()?),
            None => Alteration::DropColumns(vec![self.name()?]),
        })
    }
}
