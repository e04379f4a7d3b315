//! The runtime that compiled queries link against: types, packed rows, keyed state, operators and the driver.
//!
//! This crate is an implementation detail of `flinkc`, which re-exports the stable parts.

pub mod bytes;
pub mod checkpoint;
pub mod connector;
pub mod context;
pub mod error;
mod given;
pub mod job;
pub mod kernel;
pub mod nfa;
pub mod operator;
pub mod parallel;
pub mod room;
pub mod row;
mod spill;
pub mod state;
pub mod terminal;
pub mod types;
pub mod value;
pub mod varint;
pub mod watch;

pub use context::{Context, Environment};
pub use error::{Error, Result};
pub use given::Given;
pub use row::{Batch, RowKind};
pub use types::{DataType, Field, Kind, RowType};
pub use value::Value;
