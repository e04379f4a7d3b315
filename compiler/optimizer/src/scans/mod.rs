//! Decides how each table is read: how often, and with which filter.

mod filter;
mod lookup;
mod share;

pub use filter::push_filters;
pub use lookup::ask_by_key;
pub use share::share;
