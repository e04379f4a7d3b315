//! `CREATE TABLE`, and `CREATE TABLE AS`.

use std::sync::Arc;

use flinkc_plan::{Column, Diagnostic, Plan, Result, Span};

use super::object::wrong_noun;
use super::{Output, Session, like};
use crate::ast::{self, ColumnKind, Create, Insert, Like, Name, Noun, Properties, Query};
use crate::catalog::{Object, Table};
use crate::validate::check_distinct;

impl Session {
    pub(super) fn create_table(&mut self, create: &Create, declared: ast::Table, like: Option<&Like>) -> Result<()> {
        let table = match like {
            None => self.checked_table(create.name.last(), declared)?,
            Some(like) => {
                let (path, span) = (&like.source, like.source.span());
                let (_, Object::Table(source)) = self.validator().object(path)? else {
                    return Err(Diagnostic::new(span, format!("`{path}` is a view, and LIKE copies only a table"))
                        .help(format!("CREATE TABLE ... AS SELECT * FROM {path} takes its columns and its rows")));
                };
                let merged = like::merge(&source.declared, declared, like)?;
                self.checked_table(create.name.last(), merged)
                    .map_err(|error| inherited(error, &create.name, span, "copied here"))?
            }
        };
        self.define(create, Object::Table(Arc::new(table))).map(drop)
    }

    /// Returns what is written to the table. To `explain` it defines nothing.
    pub(super) fn create_table_as(
        &mut self,
        create: &Create,
        mut declared: ast::Table,
        order: &[Name],
        query: Query,
        explain: bool,
    ) -> Result<Output> {
        let (path, plan) = (&create.name, self.validator().query(&query)?);
        let filled: Vec<Name> =
            plan.columns.iter().map(|column| Name { text: column.name.clone(), span: path.span() }).collect();
        declared.columns = merge_columns(declared.columns, &in_order(&plan, order)?, query.span)?;
        let new = Object::Table(Arc::new(self.checked_table(path.last(), declared)?));
        let object = self.claim(create, Noun::Table)?.1.unwrap_or_else(|| new.clone());
        let Object::Table(table) = object else { return Err(wrong_noun(path, Noun::View, Noun::Table, "DROP")) };
        let insert = Insert {
            table: path.clone(),
            definition: None,
            overwrite: false,
            options: Properties::new(),
            partition: Vec::new(),
            columns: filled,
            query,
        };
        let enforcers = self.config.enforcers;
        let output = self.validator().write(&plan, &insert, &table, enforcers)?;
        if !explain {
            self.define(create, new)?;
        }
        Ok(output)
    }

    /// Returns what is written to a table that no catalog has.
    pub(super) fn insert_anonymous(&mut self, insert: &Insert, mut declared: ast::Table) -> Result<Output> {
        let (plan, enforcers) = (self.validator().query(&insert.query)?, self.config.enforcers);
        if !declared.columns.iter().any(|column| matches!(column.kind, ColumnKind::Physical(_))) {
            declared.columns = merge_columns(declared.columns, &in_order(&plan, &[])?, insert.query.span)?;
        }
        let table = self.checked_table(insert.table.last(), declared)?;
        self.validator().write(&plan, insert, &table, enforcers)
    }

    pub(super) fn checked_table(&mut self, name: &Name, declared: ast::Table) -> Result<Table> {
        if declared.distribution.is_some() {
            self.script.notes.push("DISTRIBUTED has no effect, since no connector here writes buckets".into());
        }
        self.validator().define_table(name, declared)
    }
}

/// Marks `cause` in an error about a part of a table that an earlier statement than that of `path` declared.
pub fn inherited(error: Diagnostic, path: &ast::Path, cause: Span, label: &str) -> Diagnostic {
    if error.span.start < path.span().start { error.label(cause, label) } else { error }
}

/// The query's columns, in the order of these names if there are any.
fn in_order<'p>(plan: &'p Plan, order: &[Name]) -> Result<Vec<&'p Column>> {
    let Some(span) = order.iter().map(|name| name.span).reduce(Span::to) else {
        return Ok(plan.columns.iter().collect());
    };
    check_distinct(order, "is listed twice")?;
    let find = |name: &Name| {
        plan.columns.iter().find(|column| column.name == name.text).ok_or_else(|| {
            Diagnostic::new(name.span, format!("the query has no column `{}`", name.text))
                .help("this list only orders the query's columns; rename one with AS in the query")
        })
    };
    let columns = order.iter().map(find).collect::<Result<Vec<_>>>()?;
    match plan.columns.iter().find(|column| order.iter().all(|name| name.text != column.name)) {
        Some(left_out) => Err(Diagnostic::new(span, format!("this list lacks the query's column `{}`", left_out.name))),
        None => Ok(columns),
    }
}

/// The declared columns that the query lacks, then those of the query, each as it is declared if it is.
fn merge_columns(mut declared: Vec<ast::Column>, selected: &[&Column], query: Span) -> Result<Vec<ast::Column>> {
    check_distinct(declared.iter().map(|column| &column.name), "is declared twice")?;
    let mut filled = Vec::new();
    for column in selected {
        let name = Name { text: column.name.clone(), span: query };
        filled.push(match declared.iter().position(|other| other.name.text == name.text) {
            Some(index) => declared.remove(index),
            None => ast::Column { name, kind: ColumnKind::Physical(column.ty.clone()), comment: None, position: None },
        });
    }
    if let Some(ast::Column { name, .. }) = filled.iter().find(|column| !column.is_writable()) {
        let message = format!("the query fills the column `{}`, so it cannot be computed or virtual", name.text);
        return Err(Diagnostic::new(name.span, message).help("give one of the two another name"));
    }
    declared.extend(filled);
    Ok(declared)
}
