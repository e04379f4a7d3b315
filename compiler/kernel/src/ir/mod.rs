//! The kernel IR: a small typed language with structured control flow.
//!
//! Its types are the [`Repr`]s, and none of them has a NULL: a SQL value is an [`Operand`] of a value and a flag.
//! Expressions are pure and total, so a back end may evaluate them in any order, or not at all. Whatever can fail,
//! allocate or touch state is a statement.

mod expr;
mod print;
mod verify;

use std::sync::Arc;

pub use expr::{Binary, Constant, Expr};
use flinkc_core::DataType;
pub use flinkc_core::row::Repr;
use flinkc_functions::declaration::{Abi, Function, Site};
use flinkc_plan::catalog::UserFunction;
pub use flinkc_plan::expr::{Comparison, Failure};
pub use verify::verify;

/// The kernels that together implement one trait of the runtime.
#[derive(Debug)]
pub struct KernelSet {
    /// Words from the query that say what it is for.
    pub name: String,
    /// The trait.
    pub interface: &'static str,
    /// One for each of the trait's methods. [`Role::Anticipate`] is left out if it has nothing to do.
    pub kernels: Vec<Kernel>,
    /// The calls that they make.
    pub sites: Vec<CallSite>,
}

/// One function.
#[derive(Debug)]
pub struct Kernel {
    /// The method that it implements.
    pub role: Role,
    /// Its variables, starting with its [`Parameter::Row`]s.
    pub variables: Vec<Variable>,
    /// What it does.
    pub body: Vec<Statement>,
}

/// A method of one of the runtime's kernel traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named after the methods")]
pub enum Role {
    Apply,
    Holds,
    Accumulate,
    Anticipate,
    Retract,
    Merge,
    Result,
    Matches,
    Combine,
}

/// What a kernel is given, after the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// The batch that [`Statement::ForEachRow`] reads.
    Input,
    /// The kind of the rows to emit.
    Kind,
    /// A packed row, under this name.
    Row(&'static str),
    /// A key's state.
    Entry,
    /// The batch that [`Statement::Emit`] appends to.
    Output,
}

impl Role {
    /// How many there are.
    pub const COUNT: usize = Self::NAMES.len();
    const NAMES: &[&str] =
        &["apply", "holds", "accumulate", "anticipate", "retract", "merge", "result", "matches", "combine"];

    /// The method's name.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The method's parameters.
    pub fn parameters(self) -> &'static [Parameter] {
        use Parameter::*;
        match self {
            Self::Apply => &[Input, Output],
            Self::Holds => &[Row("row")],
            Self::Accumulate | Self::Anticipate | Self::Retract => &[Row("row"), Entry],
            Self::Merge => &[Row("other"), Entry],
            Self::Result => &[Kind, Row("key"), Entry, Output],
            Self::Matches => &[Row("left"), Row("right")],
            Self::Combine => &[Kind, Row("left"), Row("right"), Output],
        }
    }

    /// The names of the parameters that are rows.
    pub fn rows(self) -> impl Iterator<Item = &'static str> {
        self.parameters()
            .iter()
            .filter_map(|parameter| if let Parameter::Row(name) = parameter { Some(*name) } else { None })
    }

    /// Whether the method tells if it got to its end, rather than to a [`Statement::Skip`].
    pub fn is_test(self) -> bool {
        matches!(self, Self::Holds | Self::Matches)
    }
}

/// A variable of a kernel, by position, with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub usize, pub Repr);

/// What is known about a variable.
#[derive(Debug)]
pub struct Variable {
    /// A word from the query. It need not be unique, nor an identifier.
    pub name: String,
    /// Its type.
    pub repr: Repr,
    /// Whether it is assigned after its definition.
    pub mutable: bool,
}

/// A value that may be NULL.
#[derive(Clone, Debug)]
pub struct Operand {
    /// The value. It is zero or empty if `null` holds.
    pub value: Expr,
    /// Whether it is NULL.
    pub null: Expr,
}

/// A step of a kernel.
#[derive(Debug)]
pub enum Statement {
    /// Defines a variable, for the rest of the enclosing body.
    Let(Var, Expr),
    /// Changes a mutable variable.
    Assign(Var, Expr),
    /// Runs the body if the condition holds.
    If(Expr, Vec<Statement>),
    /// Runs the body again and again while the condition holds.
    While(Expr, Vec<Statement>),
    /// A body that [`Statement::Break`] can leave.
    Block(Vec<Statement>),
    /// Leaves the innermost block.
    Break,
    /// Runs the body with the variable bound to each row of the input, whose kind the emitted rows take.
    ForEachRow(Var, Vec<Statement>),
    /// Is done with the current row: goes on to the next, or outside a loop returns.
    Skip,
    /// Calls a function. An error in it ends the kernel.
    Call {
        /// The position of the [`CallSite`].
        site: usize,
        /// The arguments. Only an `Option` parameter takes one that can be NULL.
        arguments: Vec<Operand>,
        /// Defined as the result, if there is one.
        value: Option<Var>,
        /// Defined as whether the result is NULL, if it can be.
        null: Option<Var>,
    },
    /// Writes the entry's slot at this offset.
    Store(usize, Expr),
    /// Appends a packed row of these fields to the output.
    Emit(Vec<Operand>),
    /// Ends the kernel with an error.
    Fail(Arc<Failure>),
}

/// One call of a function in a query.
#[derive(Debug)]
pub struct CallSite {
    /// The function.
    pub function: &'static Function,
    /// The user's function that it passes the call on to, if it is one of [`flinkc_functions::user`].
    pub user: Option<Arc<UserFunction>>,
    /// The SQL types of the arguments.
    pub arguments: Vec<DataType>,
    /// The SQL type of the result.
    pub result: DataType,
    /// The expression, which an error names.
    pub sql: String,
}

impl CallSite {
    /// What the function takes and returns.
    pub fn abi(&self) -> &Abi {
        &self.function.abi
    }

    /// The state that the call keeps while a job runs.
    pub fn instantiate(&self) -> Site {
        Site::new(self.arguments.clone(), self.result.clone())
    }
}
