//! The tables and views that a script has defined.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Column, Expr, Plan, Span};

/// Named objects.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    objects: BTreeMap<String, Object>,
}

/// Something that a query can read.
#[derive(Clone, Debug)]
pub enum Object {
    /// A table.
    Table(Arc<TableDefinition>),
    /// A view, with the plan of its query.
    View(Plan),
}

/// The meaning of a `CREATE TABLE`.
#[derive(Clone, Debug)]
pub struct TableDefinition {
    /// Its name.
    pub name: String,
    /// Where the statement gives that name.
    pub span: Span,
    /// Its columns, in order.
    pub columns: Vec<ColumnDefinition>,
    /// Its `WATERMARK`, as an expression over its columns.
    pub watermark: Option<Expr>,
    /// Its `WITH` options.
    pub options: Vec<TableOption>,
}

/// A column of a table.
#[derive(Clone, Debug)]
pub struct ColumnDefinition {
    /// Its name and type.
    pub column: Column,
    /// Its expression over the table's stored columns, if it is computed.
    pub computed: Option<Expr>,
    /// Where its name stands.
    pub span: Span,
}

/// `'key' = 'value'`.
#[derive(Clone, Debug)]
pub struct TableOption {
    /// The key.
    pub key: String,
    /// The value.
    pub value: String,
    /// Where the key stands.
    pub key_span: Span,
    /// Where the value stands.
    pub value_span: Span,
}

impl Catalog {
    /// The object with this name.
    pub fn get(&self, name: &str) -> Option<&Object> {
        self.objects.get(name)
    }

    /// Defines or replaces an object.
    pub fn insert(&mut self, name: String, object: Object) {
        self.objects.insert(name, object);
    }

    /// All names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.objects.keys().map(String::as_str)
    }
}
