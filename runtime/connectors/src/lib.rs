//! Formats and connectors: how a table's options turn into a source or a sink.

pub mod console;
mod table;

pub use table::*;
