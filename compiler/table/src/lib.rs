//! The Table API. Use it through `flinkc::table`.
//!
//! Each call builds a small piece of the frontend's tree over the plan of its input, and has it validated at once. So
//! a [`Table`] is a logical plan or the first mistake, and no SQL text is ever made. [`dynamic`] calls the same methods
//! by name, for Python and for [`syntax`], which reads them from Rust's tokens.

mod descriptor;
pub mod dynamic;
mod environment;
mod expr;
mod function;
mod sources;
mod statement_set;
#[cfg(feature = "syntax")]
pub mod syntax;
mod table;
mod translate;
mod window;

pub use sources::Origin;

/// What users see.
pub mod api {
    pub use crate::descriptor::{DataType, Schema, TableDescriptor};
    pub use crate::environment::TableEnvironment;
    pub use crate::expr::Expr;
    pub use crate::expr::constructors::*;
    pub use crate::expr::literal::{IntoInterval, date, decimal, lit, null_of, time, timestamp};
    pub use crate::function::{Function, Process};
    pub use crate::statement_set::{StatementSet, Target};
    pub use crate::table::{Column, GroupedTable, OverWindowedTable, PartitionedTable, Table, WindowedTable};
    pub use crate::window::{Cumulate, Over, Session, Slide, Tumble, Window};
}
