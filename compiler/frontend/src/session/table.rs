//! `CREATE TABLE`.

use std::sync::Arc;

use flinkc_core::Kind;
use flinkc_plan::catalog::{ColumnDefinition, Object, TableDefinition};
use flinkc_plan::job::Target;
use flinkc_plan::logical::TimeAttribute;
use flinkc_plan::{Column, Diagnostic, Expr, Plan, Result};

use super::Session;
use crate::ast::{self, ColumnKind, CreateTable, Name};

impl Session<'_> {
    /// Defines the table, and returns what `CREATE TABLE AS` writes to it.
    pub(super) fn create_table(&mut self, table: CreateTable) -> Result<Option<(Plan, Target)>> {
        let name = table.name.last();
        let plan = table.query.as_ref().map(|query| self.validator().query(query)).transpose()?;
        let mut declared = table.columns;
        let copied = |column: &Column| {
            (Name { text: column.name.clone(), span: name.span }, ColumnKind::Physical(column.ty.clone()))
        };
        declared.extend(plan.iter().flat_map(|plan| &plan.columns).map(copied));
        let mut columns = self.columns(&declared)?;
        let watermark =
            table.watermark.map(|(column, expr)| self.watermark(&mut columns, &column, &expr)).transpose()?;
        let definition = Arc::new(TableDefinition {
            name: name.text.clone(),
            span: name.span,
            columns,
            watermark,
            options: table.options,
        });
        self.define(name, Object::Table(definition.clone()))?;
        plan.map(|plan| self.write(&plan, &definition, name.span)).transpose()
    }

    fn columns(&mut self, declared: &[(Name, ColumnKind)]) -> Result<Vec<ColumnDefinition>> {
        let physical = |(name, kind): &(Name, ColumnKind)| match kind {
            ColumnKind::Physical(ty) => Some(Column::new(&name.text, ty.clone())),
            ColumnKind::Computed(_) => None,
        };
        let stored: Vec<Column> = declared.iter().filter_map(physical).collect();
        let mut columns: Vec<ColumnDefinition> = Vec::new();
        for (name, kind) in declared {
            if let Some(first) = columns.iter().find(|other| other.column.name == name.text) {
                return Err(Diagnostic::new(name.span, format!("the column `{}` is declared twice", name.text))
                    .label(first.span, "first declared here"));
            }
            let (column, computed) = match kind {
                ColumnKind::Physical(ty) => (Column::new(&name.text, ty.clone()), None),
                ColumnKind::Computed(expr) => {
                    let expr = self.validator().scalar(expr, &stored, "a computed column")?;
                    (Column::computed(&name.text, &expr, &stored), Some(expr))
                }
            };
            columns.push(ColumnDefinition { column, computed, span: name.span });
        }
        Ok(columns)
    }

    fn watermark(&mut self, columns: &mut [ColumnDefinition], name: &Name, expr: &ast::Expr) -> Result<Expr> {
        let tells_time = |kind: &Kind| matches!(kind, Kind::Timestamp(..=3) | Kind::TimestampLtz(..=3));
        let advice = "it must be a TIMESTAMP or TIMESTAMP_LTZ with a precision of at most 3";
        let all: Vec<Column> = columns.iter().map(|definition| definition.column.clone()).collect();
        let Some(column) =
            columns.iter_mut().map(|definition| &mut definition.column).find(|column| column.name == name.text)
        else {
            let error = Diagnostic::new(name.span, format!("the table has no column `{}`", name.text));
            return Err(error.suggest(&name.text, all.iter().map(|column| &column.name)));
        };
        if !tells_time(&column.ty.kind) || column.time.is_some() {
            let message = format!("a column of type {} cannot be the event time", column.type_name());
            return Err(Diagnostic::new(name.span, message).help(advice));
        }
        column.time = Some(TimeAttribute::Event);
        let watermark = self.validator().scalar(expr, &all, "a watermark")?;
        if !tells_time(&watermark.ty.kind) {
            return Err(
                Diagnostic::new(expr.span, format!("a watermark cannot be of type {}", watermark.ty.kind)).help(advice)
            );
        }
        Ok(watermark)
    }
}
