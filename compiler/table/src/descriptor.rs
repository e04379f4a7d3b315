//! What `CREATE TABLE` says, as values.

use std::fmt;

use flinkc_core::{Batch, Field, Given};
use flinkc_frontend::ast::{self, ColumnKind, PrimaryKey, Property, TableKind, Watermark};
use flinkc_plan::{Diagnostic, Result};

use crate::api::Table;
use crate::expr::{Expr, names};
use crate::sources::Origin;
use crate::translate::Translator;

/// A type. It converts from its name in SQL, such as `"DECIMAL(10, 2) NOT NULL"`.
#[derive(Clone, Debug)]
pub struct DataType(pub(crate) Spelling);

#[derive(Clone, Debug)]
pub(crate) enum Spelling {
    Sql(String),
    Resolved(flinkc_core::DataType),
}

impl From<&str> for DataType {
    fn from(sql: &str) -> Self {
        Self(Spelling::Sql(sql.into()))
    }
}

impl From<String> for DataType {
    fn from(sql: String) -> Self {
        Self(Spelling::Sql(sql))
    }
}

#[doc(hidden)]
impl From<flinkc_core::DataType> for DataType {
    fn from(ty: flinkc_core::DataType) -> Self {
        Self(Spelling::Resolved(ty))
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Spelling::Sql(sql) => sql.fmt(f),
            Spelling::Resolved(ty) => ty.fmt(f),
        }
    }
}

/// The columns of a table, with its watermark and its key.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Schema {
    columns: Vec<(String, Declared, Origin)>,
    watermark: Option<(String, Expr, Origin)>,
    primary_key: Option<(Vec<String>, Origin)>,
}

#[derive(Clone, Debug)]
enum Declared {
    Physical(DataType),
    Computed(Expr),
    Metadata(DataType, String, bool),
}

impl Schema {
    /// A schema without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column that the table stores.
    #[track_caller]
    pub fn column(self, name: impl Into<String>, ty: impl Into<DataType>) -> Self {
        self.with(name.into(), Declared::Physical(ty.into()))
    }

    /// Adds a column that is computed from those.
    #[track_caller]
    pub fn column_by_expression(self, name: impl Into<String>, value: Expr) -> Self {
        self.with(name.into(), Declared::Computed(value))
    }

    /// Adds a column for a key of the connector's metadata. One that `is_virtual` is only read.
    #[track_caller]
    pub fn column_by_metadata(
        self,
        name: impl Into<String>,
        ty: impl Into<DataType>,
        key: &str,
        is_virtual: bool,
    ) -> Self {
        self.with(name.into(), Declared::Metadata(ty.into(), key.into(), is_virtual))
    }

    /// Makes a column the event time, with the watermark that each row gives.
    #[track_caller]
    pub fn watermark(self, column: impl Into<String>, watermark: Expr) -> Self {
        Self { watermark: Some((column.into(), watermark, Origin::here())), ..self }
    }

    /// Declares that no two rows agree in these columns.
    #[track_caller]
    pub fn primary_key(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { primary_key: Some((names(columns), Origin::here())), ..self }
    }

    /// The same with the columns of another after its own, and with the other's watermark.
    pub(crate) fn extend(self, other: Self) -> Self {
        Self { columns: [self.columns, other.columns].concat(), ..other }
    }

    #[track_caller]
    fn with(mut self, name: String, declared: Declared) -> Self {
        self.columns.push((name, declared, Origin::here()));
        self
    }
}

/// A table: its connector, its options and its schema.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableDescriptor {
    schema: Schema,
    options: Vec<(String, String, Origin)>,
    partition_keys: Vec<String>,
    comment: Option<String>,
    rows: Option<Given<[Batch]>>,
}

impl TableDescriptor {
    /// A table with this connector.
    #[track_caller]
    pub fn for_connector(connector: &str) -> Self {
        Self::default().option("connector", connector)
    }

    /// A table without a connector, whose rows the program feeds to the query.
    pub fn fed(schema: Schema) -> Self {
        Self::default().schema(schema)
    }

    /// A table of these rows. Its schema may add computed columns and a watermark to their fields.
    #[doc(hidden)]
    #[track_caller]
    pub fn of_rows(fields: &[Field], rows: Given<[Batch]>, added: Schema) -> Self {
        let own = fields.iter().fold(Schema::new(), |schema, field| schema.column(&field.name, field.ty.clone()));
        Self { schema: own.extend(added), rows: Some(rows), ..Self::default() }
    }

    /// Its schema. A table that is only written can do without, and then has the columns of the query.
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    /// An option of the `WITH` clause.
    #[track_caller]
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.push((key.into(), value.into(), Origin::here()));
        self
    }

    /// The option `format`.
    #[track_caller]
    pub fn format(self, format: &str) -> Self {
        self.option("format", format)
    }

    /// `PARTITIONED BY`.
    pub fn partitioned_by(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { partition_keys: names(columns), ..self }
    }

    /// `COMMENT`.
    pub fn comment(self, comment: impl Into<String>) -> Self {
        Self { comment: Some(comment.into()), ..self }
    }

    /// What plans and messages call it if it has no name.
    pub(crate) fn sort(&self) -> &str {
        self.options.iter().rfind(|(key, ..)| key == "connector").map_or("rows", |(_, value, _)| value)
    }
}

impl Translator<'_> {
    pub(crate) fn definition(&mut self, descriptor: &TableDescriptor) -> Result<ast::Table> {
        let (Schema { columns, watermark, primary_key }, rows) = (&descriptor.schema, descriptor.rows.clone());
        let mut table = ast::Table { comment: descriptor.comment.clone(), rows, ..ast::Table::default() };
        for (name, declared, origin) in columns {
            let kind = match declared {
                Declared::Physical(ty) => ColumnKind::Physical(self.data_type(ty, origin)?),
                Declared::Computed(value) => ColumnKind::Computed(self.formula(value)?),
                Declared::Metadata(ty, key, is_virtual) => {
                    let key = (key != name).then(|| self.name_at(key, origin));
                    ColumnKind::Metadata { ty: self.data_type(ty, origin)?, key, is_virtual: *is_virtual }
                }
            };
            table.columns.push(ast::Column { name: self.name_at(name, origin), kind, comment: None, position: None });
        }
        if let Some((column, value, origin)) = watermark {
            table.watermark = Some(Watermark { column: self.name_at(column, origin), formula: self.formula(value)? });
        }
        table.primary_key =
            primary_key.as_ref().filter(|(columns, _)| !columns.is_empty()).map(|(columns, origin)| PrimaryKey {
                name: format!("PK_{}", columns.join("_")),
                columns: columns.iter().map(|column| self.name_at(column, origin)).collect(),
                span: self.span_at(origin),
            });
        table.partition_keys = descriptor.partition_keys.iter().map(|key| self.name(key)).collect();
        for (key, value, origin) in &descriptor.options {
            let name = self.name_at(key, origin);
            table.options.insert(key.clone(), Property { value: value.clone(), value_span: name.span, key: name });
        }
        Ok(table)
    }
}

impl Table {
    /// The same source, with further computed columns and perhaps another watermark.
    #[track_caller]
    pub(crate) fn with_schema(&self, added: Schema) -> Self {
        if added.columns.is_empty() && added.watermark.is_none() {
            return self.clone();
        }
        self.environment.table(|it| {
            let (from, added) = (self.source()?, it.definition(&TableDescriptor::fed(added))?);
            let refusal = Diagnostic::new(
                it.span(),
                "only a table can be given computed columns and a watermark, and this is a view",
            );
            let (name, mut declared) =
                from.map(|from| it.state.session.declaration(&from)).transpose()?.flatten().ok_or(refusal)?;
            declared.columns.extend(added.columns);
            declared.watermark = added.watermark.or(declared.watermark);
            Ok(it.select_all(TableKind::Anonymous(name, declared.into())))
        })
    }
}
