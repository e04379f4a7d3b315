//! The definitions that plans refer to. Tables and views are spelled out during validation, and end there.

use std::fmt;

use flinkc_core::operator::{Batched, ProcessCode, StateDeclaration};
use flinkc_core::{DataType, Field, Given, Kind};
use flinkc_functions::user::Implementation;

use crate::Span;

/// One overload of a function that the user wrote.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserFunction {
    /// Its name in SQL, as it was declared.
    pub name: String,
    /// Its path in Rust: only identifiers and `::`. It is empty if the code is given.
    pub path: String,
    /// Its code, if a program has given that.
    pub code: Option<Given<Implementation>>,
    /// How it is called.
    pub kind: FunctionKind,
    /// The types of its parameters.
    pub parameters: Vec<DataType>,
    /// Whether it has no parameters of its own, and takes whatever a call has.
    pub takes_any: bool,
    /// The type of its result. For a table function that is an array of rows.
    pub result: DataType,
    /// Whether equal arguments give equal results. Even so, it is never called before the job runs.
    pub is_deterministic: bool,
    /// Where the statement gives its name.
    pub span: Span,
}

/// A user's logic for the rows of each key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProcessFunction {
    /// Its name, by which a restore finds its state.
    pub name: String,
    /// Its code.
    pub code: ProcessCode,
    /// What it keeps for each key.
    pub states: Vec<StateDeclaration>,
    /// The name and the `ROW` of each output. The main one comes first.
    pub outputs: Vec<Field>,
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
    /// Its code, if that takes many rows at a time.
    pub fn batched(&self) -> Option<Given<dyn Batched>> {
        if let Implementation::Batched(code) = self.code.as_deref()? { Some(Given(code.clone())) } else { None }
    }

    /// Whether it is no aggregate, or one whose accumulators can be merged.
    pub fn merges(&self) -> bool {
        !matches!(self.code.as_deref(), Some(Implementation::Accumulating(code)) if !code.merges())
    }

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
