//! Checks a table's definition, and gives its columns their types.

use std::collections::HashMap;

use flinkc_core::Kind;
use flinkc_plan::limits::MAX_COLUMNS;
use flinkc_plan::logical::{TimeAttribute, identity};
use flinkc_plan::{Column, Diagnostic, Expr, Result, Span};

use super::Validator;
use super::expr::Binder;
use super::scope::Scope;
use crate::ast::{self, ColumnKind, Name};
use crate::catalog::Table;

impl Validator<'_> {
    pub fn define_table(&mut self, name: &Name, mut declared: ast::Table) -> Result<Table> {
        if declared.columns.len() > MAX_COLUMNS {
            return Err(too_many_columns(name.span));
        }
        check_distinct(declared.columns.iter().map(|column| &column.name), "is declared twice")?;
        let keys = declared.columns.iter().filter_map(ast::Column::metadata_key);
        check_distinct(keys, "is the metadata key of two columns")
            .map_err(|error| error.help("make the second a computed column that copies the first"))?;
        physical_columns(&declared, &declared.partition_keys, "a partition key")?;
        if let Some(distribution) = &declared.distribution {
            physical_columns(&declared, &distribution.columns, "a distribution key")?;
        }
        let key = declared.primary_key.as_ref().map_or(&[][..], |key| &key.columns);
        for index in physical_columns(&declared, key, "in the primary key")? {
            if let ColumnKind::Physical(ty) = &mut declared.columns[index].kind {
                ty.nullable = false;
            }
        }
        let (mut columns, values) = self.typed_columns(&declared)?;
        let watermark = declared.watermark.as_ref().map(|watermark| self.watermark(watermark, &declared, &mut columns));
        Ok(Table {
            name: name.clone(),
            watermark: watermark.transpose()?,
            declared,
            columns,
            values,
            is_analyzed: false,
        })
    }

    fn typed_columns(&mut self, table: &ast::Table) -> Result<(Vec<Column>, Vec<Expr>)> {
        let stored = |column: &ast::Column| Some(Column::new(&column.name.text, column.stored_type()?.clone()));
        let stored: Vec<Column> = table.columns.iter().filter_map(stored).collect();
        let (scope, mut reads) = (Scope::of(Vec::new(), &stored), identity(&stored).into_iter());
        let typed = |column: &ast::Column| {
            let value = match &column.kind {
                ColumnKind::Computed(formula) => Binder::new(self, &scope, "a computed column")
                    .bind(&formula.expr)
                    .map_err(|error| blame_computed(error, table))?,
                _ => reads.next().expect("every other column is stored"),
            };
            if value.ty.kind == Kind::Null {
                return Err(Diagnostic::new(
                    column.name.span,
                    format!("the column `{}` has no type", column.name.text),
                )
                .help("give its NULL one, as in CAST(NULL AS STRING)"));
            }
            Ok((Column::computed(&column.name.text, &value, &stored), value))
        };
        table.columns.iter().map(typed).collect()
    }

    fn watermark(&mut self, watermark: &ast::Watermark, table: &ast::Table, columns: &mut [Column]) -> Result<Expr> {
        let (name, written) = (&watermark.column, &watermark.formula.expr);
        let index = find_column(table, name)?;
        let column = &columns[index];
        if !matches!(column.ty.kind, Kind::Timestamp(..=3) | Kind::TimestampLtz(..=3)) || column.time.is_some() {
            let message = format!("a column of type {} cannot be the event time", column.type_name());
            return Err(Diagnostic::new(name.span, message).help(match column.ty.kind {
                _ if column.time.is_some() => "processing time needs no watermark; leave it out".into(),
                Kind::Timestamp(_) => "declare it as TIMESTAMP(3)".into(),
                Kind::TimestampLtz(_) => "declare it as TIMESTAMP_LTZ(3)".into(),
                Kind::Int | Kind::BigInt => {
                    format!("use a computed column, as in `ts AS TO_TIMESTAMP_LTZ({}, 3)`", name.text)
                }
                _ => format!("use a computed column of type TIMESTAMP(3), as in `ts AS TO_TIMESTAMP({})`", name.text),
            }));
        }
        let expr = self.scalar(written, columns, "a watermark")?;
        use Kind::{Timestamp, TimestampLtz};
        if !matches!(
            (&column.ty.kind, &expr.ty.kind),
            (Timestamp(_), Timestamp(..=3)) | (TimestampLtz(_), TimestampLtz(..=3))
        ) {
            let message =
                format!("this watermark is of type {}, and its column of type {}", expr.ty.kind, column.ty.kind);
            return Err(Diagnostic::new(written.span, message)
                .help(format!("write it like `{} - INTERVAL '5' SECOND`", name.text)));
        }
        columns[index].time = Some(TimeAttribute::Event);
        Ok(expr)
    }
}

/// Says why a name is unknown, if it is that of a computed column.
fn blame_computed(error: Diagnostic, table: &ast::Table) -> Diagnostic {
    let mut computed = table.columns.iter().filter(|column| column.stored_type().is_none());
    match computed.find(|column| error.message == format!("there is no column `{}`", column.name.text)) {
        Some(column) => Diagnostic::new(error.span, "a computed column cannot use a computed column")
            .label(column.name.span, "computed here")
            .help("repeat its expression, or compute this one in a view"),
        None => error,
    }
}

/// The positions of columns that must be physical and distinct. `role` ends the sentence "it cannot be ...".
fn physical_columns(table: &ast::Table, names: &[Name], role: &str) -> Result<Vec<usize>> {
    check_distinct(names, "is listed twice")?;
    let position = |name: &Name| {
        let index = find_column(table, name)?;
        let kind = match table.columns[index].kind {
            ColumnKind::Physical(_) => return Ok(index),
            ColumnKind::Metadata { .. } => "metadata",
            ColumnKind::Computed(_) => "computed",
        };
        Err(Diagnostic::new(name.span, format!("the {kind} column `{}` cannot be {role}", name.text))
            .help("only a physical column can"))
    };
    names.iter().map(position).collect()
}

pub fn find_column(table: &ast::Table, name: &Name) -> Result<usize> {
    table.position(&name.text).ok_or_else(|| {
        Diagnostic::new(name.span, format!("the table has no column `{}`", name.text))
            .suggest(&name.text, table.columns.iter().map(|column| &column.name.text))
    })
}

/// `fault` ends the sentence that starts with a repeated name.
pub fn check_distinct<'n>(names: impl IntoIterator<Item = &'n Name>, fault: &str) -> Result<()> {
    let mut seen = HashMap::new();
    names.into_iter().try_for_each(|name| match seen.insert(&name.text, name.span) {
        Some(first) => Err(Diagnostic::new(name.span, format!("`{}` {fault}", name.text)).label(first, "first here")),
        None => Ok(()),
    })
}

pub fn too_many_columns(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("the table is over the limit of {MAX_COLUMNS} columns"))
        .help("declare only the columns that are needed, or keep related values in a MAP")
}
