//! The Rust types of the SQL values for which neither the standard library nor the runtime has one.

mod instant;
mod interval;

pub use instant::TimestampLtz;
pub use interval::{DayTimeInterval, YearMonthInterval};

/// A SQL `MAP` or `MULTISET` as a list of entries. It serves keys that hold floats, which a `BTreeMap` cannot order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entries<K, V>(pub Vec<(K, V)>);
