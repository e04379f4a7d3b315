//! Between a table's definition and its connector.

use std::sync::Arc;

use flinkc_connectors::{self as connectors, Place, SourceTraits, TableError};
use flinkc_core::error::quoted;
use flinkc_core::{DataType, Kind};
use flinkc_functions::cast::is_castable;
use flinkc_plan::expr::Failure;
use flinkc_plan::logical::Source;
use flinkc_plan::tuning::Statistics;
use flinkc_plan::{Column, Diagnostic, Expr, Op, Plan, Relation, Result, Span};

use super::time::with_watermark;
use super::{Validator, host, statistics};
use crate::ast::{self, Name, Properties};
use crate::catalog::Table;

/// One use of a table, for reading or for writing.
pub struct Access<'t> {
    table: &'t Table,
    /// The table's options, overridden by those of a hint.
    options: Properties,
    /// The columns that go through the connector.
    pub columns: Vec<(&'t ast::Column, &'t DataType)>,
}

impl Validator<'_> {
    /// Reads a table's stored columns, and computes the rest.
    pub(super) fn scan(&mut self, definition: &Table, hints: &Properties, span: Span) -> Result<Plan> {
        let access = Access::new(definition, hints, |_| true, span)?;
        let source = if self.is_fed(definition) && hints.is_empty() {
            host::source(definition)?
        } else if let Some(rows) = &definition.declared.rows {
            let count = rows.iter().map(|batch| batch.len() as u64).sum();
            let (traits, statistics) =
                (SourceTraits { bounded: true, ..<_>::default() }, Statistics { rows: Some(count), ..<_>::default() });
            Source {
                table: access.as_declared(),
                traits,
                is_host: false,
                rows: Some(rows.clone()),
                is_looked_up: false,
                statistics,
            }
        } else {
            let table = self.guard_secrets(access.for_connector(is_castable)?);
            let traits = connectors::check_source(&table, self.notes).map_err(|error| access.explain(&error))?;
            let SourceTraits { bounded, updating, upserts, .. } = traits;
            // A test gives whole rows in their declared types, and does none of a reader's other work.
            let (table, traits) = match self.options.is_tested {
                true => (access.as_declared(), SourceTraits { bounded, updating, upserts, ..<_>::default() }),
                false => (table, traits),
            };
            Source { table, traits, is_host: false, rows: None, is_looked_up: false, statistics: access.statistics()? }
        };
        let stored: Vec<Column> =
            source.table.columns.iter().map(|column| Column::new(&column.name, column.ty.clone())).collect();
        let as_declared = |index: usize, ty: &DataType| {
            let value = Expr::column(index, stored[index].ty.clone()).cast(&ty.kind);
            require_not_null(value, ty, || Failure {
                message: format!("the column `{}` is NOT NULL, and its metadata is NULL", stored[index].name),
                help: "declare it without NOT NULL".into(),
            })
        };
        let exprs = definition.values.iter().map(|value| value.substitute(&as_declared)).collect();
        let scan = Relation::Scan(Arc::new(source), (0..stored.len()).collect());
        let scan = Plan::new(scan, Vec::new(), stored, span);
        Ok(with_watermark(
            Plan::new(Relation::Project(exprs), vec![scan], definition.columns.clone(), span),
            definition,
        ))
    }

    /// A variable takes the place of each password that would be in generated code.
    pub(super) fn guard_secrets(&mut self, mut table: connectors::Table) -> connectors::Table {
        if self.options.generates_code {
            self.notes.extend(connectors::secrets::replace(&mut table));
        }
        table
    }
}

/// `value`, which fails if it is NULL and `ty` does not admit that.
pub fn require_not_null(value: Expr, ty: &DataType, failure: impl FnOnce() -> Failure) -> Expr {
    if ty.nullable || !value.ty.nullable {
        return value;
    }
    Expr::call(Op::RequireNotNull(Arc::new(failure())), vec![value], ty.clone())
}

impl<'t> Access<'t> {
    /// A use at `span` of the stored columns that pass the test.
    pub fn new(table: &'t Table, hints: &Properties, test: fn(&ast::Column) -> bool, span: Span) -> Result<Self> {
        if table.columns.is_empty() {
            return Err(Diagnostic::new(span, format!("the table `{}` has no columns", table.name.text))
                .help("list them after its name, or copy them with LIKE"));
        }
        let columns = table.declared.columns.iter().filter(|column| test(column));
        let columns = columns.filter_map(|column| Some((column, column.stored_type()?))).collect();
        let options = table.declared.options.clone().into_iter().chain(hints.clone()).collect();
        Ok(Self { table, options, columns })
    }

    pub fn position(&self, name: &Name) -> Option<usize> {
        self.columns.iter().position(|(column, _)| column.name.text == name.text)
    }

    /// The table with each metadata column in the type of its key, which `converts` to the declared one.
    pub fn for_connector(&self, converts: fn(&Kind, &Kind) -> bool) -> Result<connectors::Table> {
        let mut table = self.as_declared();
        let known = connectors::metadata(&table).map_err(|error| self.explain(&error))?;
        for (column, (declared, _)) in table.columns.iter_mut().zip(&self.columns) {
            let Some(key) = declared.metadata_key() else { continue };
            let Some((_, ty)) = known.iter().find(|(name, _)| *name == key.text) else {
                let error = Diagnostic::new(key.span, format!("this connector has no metadata {}", quoted(&key.text)));
                return Err(match known.is_empty() {
                    true => error.help("it has none at all; remove the column"),
                    false => error.suggest(&key.text, known.iter().map(|(name, _)| name)),
                });
            };
            if !converts(&ty.kind, &column.ty.kind) {
                let message =
                    format!("the metadata {} is of type {}, not {}", quoted(&key.text), ty.kind, column.ty.kind);
                return Err(Diagnostic::new(declared.name.span, message).help(format!("declare it as {}", ty.kind)));
            }
            (column.ty, column.metadata) = (ty.clone(), Some(key.text.clone()));
        }
        Ok(table)
    }

    pub fn statistics(&self) -> Result<Statistics> {
        let names: Vec<&str> = self.columns.iter().map(|(column, _)| &*column.name.text).collect();
        Ok(Statistics { is_analyzed: self.table.is_analyzed, ..statistics::declared(&self.options, &names)? })
    }

    pub fn as_declared(&self) -> connectors::Table {
        let column = |&(column, ty): &(&ast::Column, &DataType)| connectors::Column {
            name: column.name.text.clone(),
            ty: ty.clone(),
            metadata: None,
        };
        let declared = &self.table.declared;
        let key = declared.primary_key.iter().flat_map(|key| &key.columns);
        connectors::Table {
            name: self.table.name.text.clone(),
            columns: self.columns.iter().map(column).collect(),
            partition_keys: declared.partition_keys.iter().filter_map(|name| self.position(name)).collect(),
            primary_key: key.filter_map(|name| self.position(name)).collect(),
            event_time: None,
            options: self
                .options
                .iter()
                .filter(|(key, _)| !statistics::is_declaration(key))
                .map(|(key, option)| (key.clone(), option.value.clone()))
                .collect(),
        }
    }

    /// Points a connector's complaint at the part of the definition, or of the hint, that it is about.
    pub fn explain(&self, error: &TableError) -> Diagnostic {
        let declared = &self.table.declared;
        let span = match &error.place {
            Place::Table => None,
            Place::OptionKey(key) => self.options.get(key).map(|option| option.key.span),
            Place::OptionValue(key) => self.options.get(key).map(|option| option.value_span),
            Place::Column(name) => declared.position(name).map(|index| declared.columns[index].name.span),
        };
        Diagnostic::from_error(span.unwrap_or(self.table.name.span), &error.error)
    }
}
