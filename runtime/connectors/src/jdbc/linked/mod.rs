//! Reads and writes tables through PostgreSQL's own protocol. Values travel as parameters, and names are quoted.

mod cells;
mod changes;
mod connection;
mod lookup;
mod parameters;
mod scan;
mod selection;
mod sink;
mod url;

pub use lookup::open_lookup;
pub use scan::open_source;
pub use sink::open as open_sink;
