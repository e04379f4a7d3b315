//! `INSERT`.

use std::sync::Arc;

use flinkc_connectors::Insert;
use flinkc_plan::catalog::{Object, TableDefinition};
use flinkc_plan::expr::Failure;
use flinkc_plan::job::{Sink, Target};
use flinkc_plan::types::is_assignable;
use flinkc_plan::{Diagnostic, Expr, Op, Plan, Result, Span};

use super::Session;
use crate::ast;
use crate::validate::table::{connector_table, explain};

impl Session<'_> {
    pub(super) fn insert(&mut self, insert: &ast::Insert) -> Result<(Plan, Target)> {
        let span = insert.table.span();
        let Object::Table(table) = self.validator().object(&insert.table)?.clone() else {
            return Err(Diagnostic::new(span, format!("`{}` is a view, and cannot be written to", insert.table)));
        };
        let plan = self.validator().query(&insert.query)?;
        self.write(&plan, &table, span)
    }

    /// Fits the rows of `plan` to the table that the statement names at `span`.
    pub(super) fn write(&mut self, plan: &Plan, definition: &TableDefinition, span: Span) -> Result<(Plan, Target)> {
        let (table, insert) = (connector_table(definition), Insert::default());
        let accepts = flinkc_connectors::check_sink(&table, &insert, &mut self.script.notes)
            .map_err(|error| explain(definition, &error))?;
        if plan.columns.len() != table.columns.len() {
            let message = format!(
                "the query has {} columns, and `{}` takes {}",
                plan.columns.len(),
                table.name,
                table.columns.len()
            );
            return Err(Diagnostic::new(span, message));
        }
        let mut items = Vec::new();
        for (index, column) in table.columns.iter().enumerate() {
            let value = plan.column(index);
            if !is_assignable(&value.ty.kind, &column.ty.kind) {
                let message = format!(
                    "the column `{}` takes {}, and the query gives it {}",
                    column.name, column.ty.kind, value.ty.kind
                );
                return Err(Diagnostic::new(span, message).help(format!("write CAST(... AS {})", column.ty.kind)));
            }
            let mut value = value.cast(&column.ty.kind);
            if value.ty.nullable && !column.ty.nullable {
                let message =
                    format!("the column `{}` of `{}` is NOT NULL, and the query gave it NULL", column.name, table.name);
                let failure =
                    Failure { message, help: "filter such rows out, or fill the value in with COALESCE".into() };
                value = Expr::call(Op::RequireNotNull(Arc::new(failure)), vec![value], column.ty.clone());
            }
            items.push((column.name.clone(), value));
        }
        Ok((plan.project(items), Target::Table(Arc::new(Sink { table, insert, accepts, span }))))
    }
}
