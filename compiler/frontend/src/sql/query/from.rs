//! The grammar of `FROM`.

use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::logical::JoinKind;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::tokenizer::Token;

use crate::ast::{Alias, ExprKind, File, Join, JoinCondition, Name, Spread, TableKind, TableRef};
use crate::sql::reader::Reader;
use crate::sql::tokens::is_keyword;
use crate::validate::plan_too_large;

const JOINS: [(&str, JoinKind); 8] = [
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right),
    ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full),
    ("FULL OUTER JOIN", JoinKind::Full),
];

impl Reader<'_, '_> {
    /// As in Flink, a comma binds as tightly as `CROSS JOIN`.
    pub(super) fn tables(&mut self) -> Result<TableRef> {
        let mut left = self.table()?;
        for _ in 0..MAX_PLAN_SIZE {
            let start = self.here();
            let is_natural = self.eat("NATURAL");
            let conditional = JOINS.into_iter().find(|(keywords, _)| self.eat(keywords)).map(|(_, kind)| kind);
            let (kind, is_applied) = match conditional {
                Some(kind) => (kind, false),
                None if is_natural => return Err(self.expected("JOIN")),
                None if self.eat_token(&Token::Comma) || self.eat("CROSS JOIN") => (JoinKind::Inner, false),
                None if self.eat("CROSS APPLY") => (JoinKind::Inner, true),
                None if self.eat("OUTER APPLY") => (JoinKind::Left, true),
                None => return self.refuse_other_joins().map(|()| left),
            };
            let span = self.since(start);
            let mut right = self.table()?;
            if is_applied && let TableKind::Subquery(query) = right.kind {
                right.kind = TableKind::Lateral(query);
            }
            let condition = match conditional {
                Some(_) if is_natural => JoinCondition::Natural,
                Some(_) => self.join_condition(&right, span)?,
                None => JoinCondition::None,
            };
            left =
                TableRef { kind: TableKind::Join(Box::new(Join { kind, left, right, condition })), alias: None, span };
        }
        Err(plan_too_large(left.span))
    }

    fn refuse_other_joins(&self) -> Result<()> {
        if self.is_at_keywords("LEFT SEMI") || self.is_at_keywords("LEFT ANTI") {
            return Err(Diagnostic::new(self.here(), "Flink SQL has no SEMI or ANTI join")
                .help("write WHERE EXISTS (...) or WHERE NOT EXISTS (...)"));
        }
        if self.is_at_keywords("LATERAL VIEW") {
            return Err(Diagnostic::new(self.here(), "Flink SQL has no LATERAL VIEW")
                .help("write CROSS JOIN UNNEST(array) AS t (element)"));
        }
        Ok(())
    }

    fn join_condition(&mut self, right: &TableRef, join: Span) -> Result<JoinCondition> {
        match self.eat_any(&["ON", "USING"]) {
            Some("ON") => self.expr().map(JoinCondition::On),
            Some(_) => self.within_parentheses(|reader| reader.list(Self::name)).map(JoinCondition::Using),
            None if matches!(right.kind, TableKind::Lateral(_) | TableKind::Spread(..)) => Ok(JoinCondition::None),
            None => Err(Diagnostic::new(join, "this join has no condition").help("add ON, or write CROSS JOIN")),
        }
    }

    fn table(&mut self) -> Result<TableRef> {
        let (start, is_lateral) = (self.here(), self.eat("LATERAL"));
        let mut table = match (self.peek(0), self.peek(1)) {
            (Token::LParen, _) if is_lateral || self.is_query_in_parentheses(0) => {
                let query = Box::new(self.within_parentheses(Self::query)?);
                let kind = if is_lateral { TableKind::Lateral(query) } else { TableKind::Subquery(query) };
                TableRef { kind, alias: None, span: self.since(start) }
            }
            (Token::LParen, _) => self.within_parentheses(Self::tables)?,
            (Token::Word(_), Token::LParen) => {
                let kind = match self.windowing()? {
                    Some(windows) => windows,
                    None => TableKind::Spread(self.spread()?, self.eat("WITH ORDINALITY")),
                };
                TableRef { kind, alias: None, span: self.since(start) }
            }
            _ if is_lateral => return Err(self.expected("a subquery, TABLE(...) or UNNEST(...)")),
            _ => self.named_table()?,
        };
        if self.eat("FOR SYSTEM_TIME AS OF") {
            let kind = TableKind::AsOf(Box::new(table), Box::new(self.expr()?));
            table = TableRef { kind, alias: None, span: self.since(start) };
        }
        table = self.aliased(table)?;
        let keyword = self.here();
        if self.eat("MATCH_RECOGNIZE") {
            let kind = TableKind::Match(Box::new(self.within_parentheses(|reader| reader.match_recognize(table))?));
            table = self.aliased(TableRef { kind, alias: None, span: keyword })?;
        }
        Ok(table)
    }

    fn aliased(&mut self, mut table: TableRef) -> Result<TableRef> {
        self.refuse_table_clauses()?;
        if let Some(name) = self.alias_name()? {
            if let TableKind::Named(_, options) | TableKind::File(File { options, .. }) = &mut table.kind {
                options.extend(self.dialect.tokens.options_after(name.span));
            }
            table.alias = Some(Alias { name, columns: self.column_names()? });
        }
        self.refuse_table_clauses()?;
        Ok(table)
    }

    pub(super) fn named_table(&mut self) -> Result<TableRef> {
        if let Some(file) = self.file() {
            return Ok(TableRef { span: file.path.span, kind: TableKind::File(file), alias: None });
        }
        if !matches!(self.peek(0), Token::Word(_)) || self.is_at_clause() {
            return Err(self.expected("the name of a table"));
        }
        let path = self.path()?;
        let span = path.span();
        Ok(TableRef { kind: TableKind::Named(path, self.dialect.tokens.options_after(span)), alias: None, span })
    }

    /// Reads a path in quotes and its hint, if one is here.
    pub(in crate::sql) fn file(&mut self) -> Option<File> {
        let (text, span) = self.string().ok()?;
        Some(File { path: Name { text, span }, options: self.dialect.tokens.options_after(span) })
    }

    fn refuse_table_clauses(&self) -> Result<()> {
        let missing = ["PIVOT", "UNPIVOT", "TABLESAMPLE"];
        let found = missing.into_iter().find(|clause| self.is_at_keywords(clause));
        found.map_or(Ok(()), |clause| Err(Diagnostic::unsupported(self.here(), clause)))
    }

    /// `UNNEST(collection)`, `TABLE(call)` or a bare call.
    fn spread(&mut self) -> Result<Spread> {
        if self.eat("TABLE") {
            return self.within_parentheses(Self::table_function);
        }
        if !self.eat("UNNEST") {
            return self.table_function();
        }
        self.within_parentheses(|reader| {
            let collection = reader.expr()?;
            if reader.is_at(&Token::Comma) {
                return Err(Diagnostic::unsupported(reader.here(), "UNNEST of several collections at once"));
            }
            Ok(Spread::Unnest(Box::new(collection)))
        })
    }

    fn table_function(&mut self) -> Result<Spread> {
        let (tokens, name) = (&self.dialect.tokens, self.here());

        let mut pairs = tokens.slice(tokens.close(tokens.grow(name, 0, 1))).windows(2);
        if pairs.any(|pair| is_keyword(&pair[0].0, "TABLE") && matches!(pair[1].0, Token::Word(_))) {
            return Err(Diagnostic::unsupported(name, "a function that takes a table"));
        }
        let call = self.expr()?;
        match call.kind {
            ExprKind::Call(call) => Ok(Spread::Function(call)),
            _ => Err(Diagnostic::new(call.span, "expected a call of a table function")),
        }
    }
}
