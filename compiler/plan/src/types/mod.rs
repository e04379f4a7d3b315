//! Flink's rules for combining types.

mod arithmetic;
mod cast;
mod coercion;

pub use arithmetic::{arithmetic_type, average_type, sum_can_overflow, sum_type};
pub use cast::cast_kind;
pub use coercion::{common_kind, common_type, comparison_kind, is_assignable, stores_alike, widest_kind};
