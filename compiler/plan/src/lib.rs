//! The data that the compiler's stages hand each other. Nothing here does I/O.

pub mod aggregate;
pub mod catalog;
pub mod diagnostic;
pub mod durability;
pub mod explain;
pub mod expr;
pub mod job;
pub mod limits;
pub mod logical;
pub mod physical;
pub mod tuning;
pub mod types;

pub use diagnostic::{Diagnostic, Result, Span};
pub use expr::{Expr, Node, Op};
pub use logical::{Column, Plan, Relation};
