//! Files that a query names by their path, whose definition is inferred.

use flinkc_connectors::{self as connectors, INFERRED_OPTION, Place, TYPE_OPTION, TableError};
use flinkc_core::Field;
use flinkc_core::error::{printable, quoted};
use flinkc_plan::{Diagnostic, Plan, Relation, Result, Span};

use super::Validator;
use crate::ast::{self, ColumnKind, File, Name, Properties, Property};
use crate::catalog::Table;
use crate::sql;

impl Validator<'_> {
    /// Samples a file, and gives its definition with the plan that reads it.
    pub fn file(&mut self, File { path, options }: &File) -> Result<(Table, Plan)> {
        if self.options.generates_code {
            return Err(undeclared(path, "generated code"));
        }
        if let Some(fixed) = ["connector", "path"].iter().find_map(|key| options.get(*key)) {
            let message = format!("a file that is named by its path takes no option '{}'", fixed.key.text);
            return Err(Diagnostic::new(fixed.key.span, message).help("remove it"));
        }
        let name = |text: &str| Name { text: text.into(), span: path.span };
        let option = |(key, value): (&str, &str)| {
            (key.to_owned(), Property { key: name(key), value: value.into(), value_span: path.span })
        };
        let (types, mut options): (Properties, Properties) =
            options.clone().into_iter().partition(|(key, _)| key.starts_with(TYPE_OPTION));
        options.extend([("connector", "filesystem"), ("path", &*path.text)].map(option));

        let given = Vec::from_iter(options.iter().map(|(key, option)| (key.clone(), option.value.clone())));
        let declared = types.values().map(declared_column).collect::<Result<Vec<_>>>()?;
        let inferred = connectors::infer(&given, &declared).map_err(|TableError { place, error }| {
            let span = match &place {
                Place::OptionKey(key) => options.get(key).or(types.get(key)).map(|option| option.key.span),
                Place::OptionValue(key) => options.get(key).map(|option| option.value_span),
                Place::Table | Place::Column(_) => None,
            };
            Diagnostic::from_error(span.unwrap_or(path.span), &error)
        })?;
        self.notes.extend(inferred.notes.iter().map(|note| printable(note).into_owned()));
        options.extend(inferred.options.iter().map(|(key, value)| option((key, value))));

        let column = |field: &Field| ast::Column {
            name: name(&field.name),
            kind: ColumnKind::Physical(field.ty.clone()),
            comment: None,
            position: None,
        };
        let definition = ast::Table {
            columns: inferred.columns.iter().map(column).collect(),
            partition_keys: inferred.partition_keys.iter().map(|key| name(key)).collect(),
            options,
            ..ast::Table::default()
        };
        let table = self.define_table(&name(&inferred.name), definition)?;
        let plan = self.scan(&table, &marked_as_inferred(path), path.span)?;
        Ok((table, plan))
    }
}

/// The option that tells a table from a declared one.
pub fn marked_as_inferred(path: &Name) -> Properties {
    let key = Name { text: INFERRED_OPTION.into(), span: path.span };
    [(key.text.clone(), Property { key, value: "true".into(), value_span: path.span })].into()
}

/// The column of an option such as `'type.zip' = 'STRING'`.
fn declared_column(Property { key, value, value_span }: &Property) -> Result<Field> {
    let ty = sql::parse_type(value, Span::of(value)).map_err(|error| {
        Diagnostic::new(*value_span, format!("{} is no type: {}", quoted(value), error.message))
            .help("write it as in CREATE TABLE, such as 'STRING' or 'DECIMAL(10, 2)'")
    })?;
    Ok(Field::new(&key.text[TYPE_OPTION.len()..], ty))
}

/// Refuses inferred columns in a job that may be restored, since a later sample could give it other state.
pub fn check_declared(plan: &Plan) -> Result<()> {
    for plan in parts(plan) {
        if let Relation::Scan(source, _) = &plan.relation
            && source.table.is_inferred()
        {
            let path = Name { text: source.table.option("path").unwrap_or_default().into(), span: plan.span };
            return Err(undeclared(&path, "a job with checkpoints or savepoints"));
        }
    }
    Ok(())
}

/// Whether a query aggregates files that end and are named by their paths, and follows no clock. Batch mode then gives
/// the same rows sooner.
pub fn only_sums_up_files(plan: &Plan) -> bool {
    let parts = parts(plan);
    let sources = Vec::from_iter(parts.iter().filter_map(|part| match &part.relation {
        Relation::Scan(source, _) => Some(source),
        _ => None,
    }));
    !sources.is_empty()
        && sources.iter().all(|source| source.table.is_inferred() && source.traits.bounded && !source.traits.updating)
        && parts.iter().any(|part| matches!(part.relation, Relation::Aggregate { .. }))
        && parts.iter().flat_map(|part| &part.columns).all(|column| column.time.is_none())
}

/// A plan and all below it.
fn parts(plan: &Plan) -> Vec<&Plan> {
    let (mut parts, mut next) = (vec![plan], 0);
    while let Some(&part) = parts.get(next) {
        parts.extend(&part.inputs);
        next += 1;
    }
    parts
}

fn undeclared(path: &Name, user: &str) -> Diagnostic {
    Diagnostic::new(path.span, format!("{user} cannot take its columns from a sample of {}", quoted(&path.text))).help(
        format!("declare the table: run DESCRIBE {} by itself to get its CREATE TABLE", sql::quote_text(&path.text)),
    )
}
