//! The grammar of `SHOW` and `DESCRIBE`.

use flinkc_plan::{Diagnostic, Result};
use sqlparser::tokenizer::Token;

use crate::ast::{NameFilter, Noun, Show, Subject};
use crate::sql::reader::Reader;

/// Reads what follows the words that name the subject.
type Rest = fn(&mut Reader<'_, '_>) -> Result<Subject>;

impl Reader<'_, '_> {
    pub(super) fn show(&mut self) -> Result<Show> {
        let subjects: [(&str, Rest); 11] = [
            ("TABLES", |reader| reader.within(Reader::path).map(Subject::Tables)),
            ("VIEWS", |reader| reader.within(Reader::path).map(Subject::Views)),
            ("COLUMNS", |reader| {
                reader.within(Reader::path)?.map(Subject::Columns).ok_or_else(|| reader.expected("FROM"))
            }),
            ("DATABASES", |reader| reader.within(Reader::name).map(Subject::Databases)),
            ("CATALOGS", |_| Ok(Subject::Catalogs)),
            ("FUNCTIONS", |reader| reader.within(Reader::path).map(|_| Subject::Functions { built_in: true })),
            ("USER FUNCTIONS", |reader| reader.within(Reader::path).map(|_| Subject::Functions { built_in: false })),
            ("CURRENT DATABASE", |_| Ok(Subject::CurrentDatabase)),
            ("CURRENT CATALOG", |_| Ok(Subject::CurrentCatalog)),
            ("CREATE TABLE", |reader| Ok(Subject::Create(Noun::Table, reader.path()?))),
            ("CREATE VIEW", |reader| Ok(Subject::Create(Noun::View, reader.path()?))),
        ];
        let subject = self.choice(&subjects)?(self)?;
        let negated = self.eat("NOT");
        let filter = match self.eat_any(&["LIKE", "ILIKE"]) {
            Some(operator) => {
                let (pattern, span) = self.string()?;
                Some(NameFilter { negated, operator, pattern: Self::keyword_argument(&pattern, span) })
            }
            None if negated => return Err(self.expected("LIKE")),
            None => None,
        };
        Ok(Show { subject, filter })
    }

    pub(super) fn describe(&mut self) -> Result<Show> {
        // Each of these words is a table's name if no other follows it.
        let (start, has_keyword) = (self.here(), matches!(self.peek(1), Token::Word(_) | Token::SingleQuotedString(_)));
        let others = ["CATALOG", "DATABASE", "FUNCTION", "JOB", "MODEL", "CONNECTION"];
        if has_keyword && let Some(noun) = self.eat_any(&others) {
            return Err(Diagnostic::unsupported(start, format!("DESCRIBE {noun}")));
        } else if has_keyword {
            self.eat_any(&["EXTENDED", "TABLE"]);
        }
        let subject = match self.file() {
            Some(file) => Subject::File(file),
            None => Subject::Columns(self.path()?),
        };
        Ok(Show { subject, filter: None })
    }

    fn within<T>(&mut self, place: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat_any(&["FROM", "IN"]).map(|_| place(self)).transpose()
    }
}
