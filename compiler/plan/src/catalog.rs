//! The definitions that plans refer to. Tables and views are spelled out during validation, and end there.

use flinkc_core::DataType;

use crate::Span;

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
