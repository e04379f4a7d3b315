//! Between a table's definition and its connector.

use std::sync::Arc;

use flinkc_connectors::{Place, SourceTraits, Table, TableError};
use flinkc_plan::catalog::TableDefinition;
use flinkc_plan::logical::{Source, identity};
use flinkc_plan::{Column, Diagnostic, Plan, Relation, Result, Span};

use super::Validator;

impl Validator<'_> {
    /// Reads a table's stored columns, and computes the rest.
    pub(super) fn scan(&mut self, definition: &TableDefinition, span: Span) -> Result<Plan> {
        let table = connector_table(definition);
        let is_host = self.options.hosted && table.options.is_empty();
        let traits = match is_host {
            true => SourceTraits { bounded: false, updating: true, takes_filter: false },
            false => {
                flinkc_connectors::check_source(&table, self.notes).map_err(|error| explain(definition, &error))?
            }
        };
        let stored: Vec<Column> =
            table.columns.iter().map(|column| Column::new(&column.name, column.ty.clone())).collect();
        let mut reads = identity(&stored).into_iter();
        let exprs =
            definition.columns.iter().filter_map(|column| column.computed.clone().or_else(|| reads.next())).collect();
        let scan = Relation::Scan(Arc::new(Source { table, traits, is_host }), (0..stored.len()).collect());
        let columns = definition.columns.iter().map(|column| column.column.clone()).collect();
        Ok(Plan::new(Relation::Project(exprs), vec![Plan::new(scan, Vec::new(), stored, span)], columns, span))
    }
}

pub fn connector_table(definition: &TableDefinition) -> Table {
    let stored = definition.columns.iter().filter(|column| column.computed.is_none()).map(|column| &column.column);
    Table {
        name: definition.name.clone(),
        columns: stored
            .map(|column| flinkc_connectors::Column {
                name: column.name.clone(),
                ty: column.ty.clone(),
                metadata: None,
            })
            .collect(),
        partition_keys: Vec::new(),
        primary_key: Vec::new(),
        options: definition.options.iter().map(|option| (option.key.clone(), option.value.clone())).collect(),
    }
}

/// Points a connector's complaint at the part of the definition that it is about.
pub fn explain(definition: &TableDefinition, error: &TableError) -> Diagnostic {
    let option = |key: &str| definition.options.iter().rfind(|option| option.key == key);
    let span = match &error.place {
        Place::Table => None,
        Place::OptionKey(key) => option(key).map(|option| option.key_span),
        Place::OptionValue(key) => option(key).map(|option| option.value_span),
        Place::Column(name) => {
            definition.columns.iter().find(|column| column.column.name == *name).map(|column| column.span)
        }
    };
    Diagnostic::from_error(span.unwrap_or(definition.span), &error.error)
}
