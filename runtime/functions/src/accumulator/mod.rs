//! The parts of aggregate functions that take more than a few instructions.
//!
//! `at` is the offset of a slot in the entry, and `other` is an exported entry of the same layout, whose rows came later.
//! Results are copied into the arena, so that no pointer into state outlives the call.

pub mod bag;
pub mod cell;
pub mod distinct;
pub mod moments;
pub mod sequence;
pub mod sorted;

use flinkc_core::row::MAX_ROW_BYTES;
use flinkc_core::{Error, Result, Value};

/// Any number as a `DOUBLE`.
fn to_double(value: Value<'_>) -> f64 {
    match &value.ty.kind {
        kind if kind.is_float() => value.float(),
        kind if kind.is_integer() => value.integer() as f64,
        _ => value.decimal().to_f64(),
    }
}

/// Refuses a result of this size if no row can hold it.
fn check_growth(bytes: usize) -> Result<()> {
    if bytes <= MAX_ROW_BYTES {
        return Ok(());
    }
    Err(Error::new(format!("the values of one group are over a row's limit of {} MiB", MAX_ROW_BYTES >> 20))
        .with_help("make the groups smaller, or leave out values with FILTER or DISTINCT"))
}
