//! Flink's rules for combining types.

mod arithmetic;
mod coercion;

pub use arithmetic::{arithmetic_type, average_type, sum_can_overflow, sum_type};
pub use coercion::{common_kind, common_type, comparison_kind, is_assignable, stores_alike, widest_kind};
