//! The tables and views that a script has defined.

use std::collections::BTreeMap;
use std::sync::Arc;

use flinkc_core::DataType;

use crate::{Column, Expr, Plan, Span};

/// Named objects.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    objects: BTreeMap<String, Object>,
    functions: BTreeMap<String, Vec<Arc<UserFunction>>>,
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

/// One overload of a function that the user wrote in Rust.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserFunction {
    /// Its name in SQL, as it was declared.
    pub name: String,
    /// Its path in Rust: only identifiers and `::`.
    pub path: String,
    /// The types of its parameters.
    pub parameters: Vec<DataType>,
    /// The type of its result.
    pub result: DataType,
    /// Where the statement gives its name.
    pub span: Span,
}

impl Catalog {
    /// The overloads of the user's function with this name, in any letter case.
    pub fn functions(&self, name: &str) -> &[Arc<UserFunction>] {
        self.functions.get(&name.to_uppercase()).map_or(&[], Vec::as_slice)
    }

    /// Adds an overload.
    pub fn add_function(&mut self, function: UserFunction) {
        self.functions.entry(function.name.to_uppercase()).or_default().push(Arc::new(function));
    }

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
