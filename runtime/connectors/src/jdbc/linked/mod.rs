//! Reads and writes tables through PostgreSQL's own protocol. Values travel as parameters, and names are quoted.

mod cells;
mod changes;
mod connection;
mod parameters;
mod read;
mod sink;
mod url;

pub use read::{open_lookup, open_source};
pub use sink::open as open_sink;
