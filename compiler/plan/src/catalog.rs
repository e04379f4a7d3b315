//! The definitions that plans refer to. Tables and views are spelled out during validation, and end there.

use std::fmt;

use flinkc_core::{DataType, Field, Kind};

use crate::Span;

/// One overload of a function that the user wrote in Rust.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserFunction {
    /// Its name in SQL, as it was declared.
    pub name: String,
    /// Its path in Rust: only identifiers and `::`.
    pub path: String,
    /// How it is called.
    pub kind: FunctionKind,
    /// The types of its parameters.
    pub parameters: Vec<DataType>,
    /// The type of its result. For a table function that is an array of rows.
    pub result: DataType,
    /// Whether equal arguments give equal results. Even so, it is never called before the job runs.
    pub is_deterministic: bool,
    /// Where the statement gives its name.
    pub span: Span,
}

/// What a user function makes of what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    /// A value of values.
    Scalar,
    /// Rows of values.
    Table,
    /// A value of the rows of a group.
    Aggregate,
}

impl UserFunction {
    /// What its Rust code takes: the parameters as a row, except that an aggregate takes a lone one as it is.
    pub fn input(&self) -> Kind {
        match (self.kind, &self.parameters[..]) {
            (FunctionKind::Aggregate, [only]) => only.kind.clone(),
            (_, parameters) => Kind::row(parameters.iter().map(|ty| Field::new("", ty.clone())).collect()),
        }
    }

    /// What its Rust code gives: the result, or one row of a table function, where a lone column stands for its row.
    pub fn output(&self) -> Kind {
        match (self.kind, &self.result.kind) {
            (FunctionKind::Table, Kind::Array(row)) => match &row.kind.children()[..] {
                [only] => only.kind.clone(),
                _ => row.kind.clone(),
            },
            (_, result) => result.clone(),
        }
    }
}

/// Its name with the types of its parameters.
impl fmt::Display for UserFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(|ty| ty.kind.to_string()).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}

impl fmt::Display for FunctionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["scalar", "table", "aggregate"][*self as usize])
    }
}
