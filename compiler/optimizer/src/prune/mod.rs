//! Removes the columns, and the fields within columns, that nothing uses.

mod columns;
mod fields;

pub use columns::columns;
pub use fields::fields;

/// Where `index` stands in a rising list that holds it, or how many of the list come before it.
pub fn position(list: &[usize], index: usize) -> usize {
    list.partition_point(|&other| other < index)
}
