//! The `FROM` clause.

use flinkc_plan::{Diagnostic, Plan, Result};

use super::hint::check_hints;
use super::scope::Scope;
use super::spread::SpreadTable;
use super::{Validator, one_row, rename};
use crate::ast::{Alias, JoinHint, Path, Properties, TableKind, TableRef};
use crate::catalog::Object;

impl Validator<'_> {
    /// The whole clause.
    pub(super) fn tables(&mut self, tables: &TableRef, hints: &[JoinHint]) -> Result<(Plan, Scope)> {
        check_hints(hints, tables)?;
        self.table_ref(tables, hints)
    }

    pub(super) fn table_ref(&mut self, table: &TableRef, hints: &[JoinHint]) -> Result<(Plan, Scope)> {
        let (alias, span) = (table.alias.as_ref(), table.span);
        let (plan, path) = match &table.kind {
            TableKind::Named(path, options) => self.named(path, options)?,
            TableKind::File(file) => self.file(file).map(|(table, plan)| (plan, vec![table.name.text]))?,
            TableKind::Anonymous(name, declared) => {
                let table = self.define_table(name, (**declared).clone())?;
                (self.scan(&table, &Properties::new(), span)?, Vec::new())
            }
            TableKind::Process(call) => (self.process(call, span)?, Vec::new()),
            TableKind::Subquery(query) | TableKind::Lateral(query) => (self.relation(query)?, Vec::new()),
            TableKind::Spread(source, numbered) => {
                let table = SpreadTable { source, numbered: *numbered, alias, span };
                return self.spread(&one_row(span), &Scope::default(), &table, false);
            }
            TableKind::Windows(call) => (self.windowing(call, span)?, Vec::new()),
            TableKind::Match(clause) => (self.match_recognize(clause, span)?, Vec::new()),
            TableKind::AsOf(_, time) => {
                return Err(Diagnostic::new(time.span, "only the right table of a join can be read as of a time")
                    .help("write `left JOIN right FOR SYSTEM_TIME AS OF left.time ON ...`"));
            }
            TableKind::Join(join) if alias.is_none() => return self.join(join, hints, span),
            TableKind::Join(join) => {
                self.join(join, hints, span).map(|(plan, scope)| (plan.project(scope.columns), Vec::new()))?
            }
        };
        let (plan, path) = match alias {
            Some(Alias { name, columns }) => (rename(plan, columns)?, vec![name.text.clone()]),
            None => (plan, path),
        };
        let scope = Scope::of(path, &plan.columns);
        Ok((plan, scope))
    }

    /// The plan of a table, a view or a query of `WITH`, and its full name.
    fn named(&mut self, path: &Path, hints: &Properties) -> Result<(Plan, Vec<String>)> {
        let check_no_hints = || match hints.values().next() {
            Some(hint) => Err(Diagnostic::new(hint.key.span, format!("`{path}` is not a table, and takes no options"))
                .help("put the hint on the table in its query")),
            None => Ok(()),
        };
        if let [name] = &path.0[..]
            && let Some((_, plan)) = self.named_queries.iter().rfind(|(other, _)| *other == name.text)
        {
            return check_no_hints().map(|()| (plan.clone(), vec![name.text.clone()]));
        }
        let (identifier, object) = self.object(path)?;
        let plan = match object {
            Object::Table(table) => self.scan(table, hints, path.span())?,
            Object::View(view) => check_no_hints().and_then(|()| self.view_plan(view, path))?,
        };
        let full_name = identifier.parts().map(String::from).into();
        self.reads.push(identifier);
        Ok((plan, full_name))
    }
}
