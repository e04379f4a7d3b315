//! Decides how each table is read: how often, and with which filter.

mod filter;
mod share;

pub use filter::push_filters;
pub use share::share;
