//! `ALTER TABLE`: edits what was declared, and checks the result like a new table.

use flinkc_plan::{Diagnostic, Result, Span};

use super::Session;
use super::table::inherited;
use crate::ast::{self, Alteration, Column, Name, Path, Position};
use crate::catalog::Table;
use crate::validate::{check_distinct, find_column};

impl Session {
    pub(super) fn alter_table(&mut self, table: &Table, path: &Path, alteration: Alteration) -> Result<Table> {
        let mut declared = table.declared.clone();
        let lacks = |what: &str| Diagnostic::new(path.span(), format!("`{path}` has no {what}"));
        match alteration {
            Alteration::Add(parts) => edit(&mut declared, parts, Verb::Add)?,
            Alteration::Modify(parts) => edit(&mut declared, parts, Verb::Modify)?,
            Alteration::RenameColumn(old, new) => {
                let index = find_column(&declared, &old)?;
                check_unused(table, &old, &[])?;
                declared.columns[index].name = new.clone();
                let key = declared.primary_key.iter_mut().flat_map(|key| &mut key.columns);
                key.filter(|name| name.text == old.text).for_each(|name| *name = new.clone());
            }
            Alteration::DropColumns(names) => {
                check_distinct(&names, "is listed twice")?;
                for name in &names {
                    declared.columns.remove(find_column(&declared, name)?);
                    check_unused(table, name, &names)?;
                    let key = declared.primary_key.iter().flat_map(|key| &key.columns);
                    check_not_among(key, name, "the primary key")?;
                }
            }
            Alteration::DropPrimaryKey(name) => {
                let key = declared.primary_key.take().ok_or_else(|| lacks("primary key"))?;
                if let Some(name) = name.filter(|name| name.text != key.name) {
                    let error = Diagnostic::new(name.span, format!("`{path}` has no constraint `{}`", name.text));
                    return Err(error.help(format!("its primary key is named `{}`", key.name)));
                }
            }
            Alteration::DropWatermark => _ = declared.watermark.take().ok_or_else(|| lacks("watermark"))?,
            Alteration::DropDistribution => _ = declared.distribution.take().ok_or_else(|| lacks("distribution"))?,
            Alteration::Set(options) => declared.options.extend(options),
            Alteration::Reset(keys) => {
                if let Some(key) = keys.iter().find(|key| key.text == "connector") {
                    return Err(Diagnostic::new(key.span, "the connector cannot be reset").help("change it with SET"));
                }
                keys.iter().for_each(|key| _ = declared.options.remove(&key.text));
            }
            Alteration::RenameTo(_) | Alteration::Redefine(_) => unreachable!("these change no part of a table"),
        }
        self.checked_table(&table.name, declared).map_err(|error| inherited(error, path, path.span(), "altered here"))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Add,
    Modify,
}

fn edit(table: &mut ast::Table, parts: ast::Table, verb: Verb) -> Result<()> {
    check_distinct(parts.columns.iter().map(|column| &column.name), "is listed twice")?;
    parts.columns.into_iter().try_for_each(|column| put_column(table, column, verb))?;
    put(&mut table.watermark, parts.watermark, verb, "watermark", |watermark| watermark.column.span)?;
    put(&mut table.primary_key, parts.primary_key, verb, "primary key", |key| key.span)?;
    put(&mut table.distribution, parts.distribution, verb, "distribution", |distribution| distribution.span)
}

fn put_column(table: &mut ast::Table, mut column: Column, verb: Verb) -> Result<()> {
    let mut index = table.columns.len();
    if verb == Verb::Modify {
        index = find_column(table, &column.name)?;
        let older = table.columns.remove(index);
        column.comment = column.comment.or(older.comment);
    } else if table.position(&column.name.text).is_some() {
        let message = format!("the table already has the column `{}`", column.name.text);
        return Err(Diagnostic::new(column.name.span, message).help("change it with MODIFY"));
    }
    match column.position.take() {
        Some(Position::First) => index = 0,
        Some(Position::After(name)) if name.text == column.name.text => {
            return Err(Diagnostic::new(name.span, "a column cannot come after itself"));
        }
        Some(Position::After(name)) => index = find_column(table, &name)? + 1,
        None => {}
    }
    table.columns.insert(index, column);
    Ok(())
}

/// Adds or modifies something that a table has once.
fn put<T>(slot: &mut Option<T>, part: Option<T>, verb: Verb, what: &str, span: fn(&T) -> Span) -> Result<()> {
    let Some(part) = part else { return Ok(()) };
    let place = span(&part);
    match (slot.replace(part), verb) {
        (Some(older), Verb::Add) => Err(Diagnostic::new(place, format!("the table already has a {what}"))
            .label(span(&older), "declared here")
            .help("change it with MODIFY")),
        (None, Verb::Modify) => Err(Diagnostic::new(place, format!("the table has no {what}")).help("use ADD")),
        _ => Ok(()),
    }
}

/// Fails if an expression, the partitioning or the distribution needs the column. Those in `dropped` do not count.
fn check_unused(table: &Table, name: &Name, dropped: &[Name]) -> Result<()> {
    let declared = &table.declared;
    let mut stored = declared.columns.iter().filter(|column| column.stored_type().is_some());
    let stored = stored.position(|column| column.name.text == name.text);
    for (column, value) in
        declared.columns.iter().zip(&table.values).filter(|(column, _)| column.stored_type().is_none())
    {
        let reads_it = stored.is_some_and(|index| value.columns().contains(&index));
        if reads_it && dropped.iter().all(|other| other.text != column.name.text) {
            return Err(in_use(name, &format!("the computed column `{}`", column.name.text), column.name.span));
        }
    }
    if let (Some(watermark), Some(expr)) = (&declared.watermark, &table.watermark)
        && (watermark.column.text == name.text
            || expr.columns().iter().any(|&index| table.columns[index].name == name.text))
    {
        return Err(in_use(name, "the watermark", watermark.formula.expr.span));
    }
    check_not_among(declared.distribution.iter().flat_map(|by| &by.columns), name, "the distribution")?;
    check_not_among(&declared.partition_keys, name, "PARTITIONED BY")
        .map_err(|error| error.help("partitions cannot be altered; create the table again"))
}

fn check_not_among<'n>(names: impl IntoIterator<Item = &'n Name>, name: &Name, user: &str) -> Result<()> {
    names.into_iter().find(|other| other.text == name.text).map_or(Ok(()), |other| Err(in_use(name, user, other.span)))
}

fn in_use(name: &Name, user: &str, place: Span) -> Diagnostic {
    Diagnostic::new(name.span, format!("{user} needs the column `{}`", name.text))
        .label(place, "used here")
        .help("first change that with MODIFY, or remove it with DROP")
}
