//! What operators ask of compiled code. Generated Rust implements these traits, and the JIT implements them with
//! pointers to machine code.

use crate::context::Context;
use crate::error::Result;
use crate::row::{Batch, RowKind};
use crate::state::Entry;

/// Computes rows from rows: a fused filter and projection, or the keys of a batch.
pub trait Transform: Send {
    /// Appends the rows for each row of `input`, with that row's kind.
    fn apply(&self, cx: &Context, input: &Batch, output: &mut Batch) -> Result<()>;
}

/// Folds the rows of a group into an entry, which starts as zeros.
pub trait Accumulator: Send {
    /// Counts a row in.
    fn accumulate(&self, cx: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()>;

    /// Takes a row back. It does nothing if the plan says that the input only inserts.
    fn retract(&self, cx: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()>;

    /// Appends one row: the key, then the results.
    fn result(&self, cx: &Context, kind: RowKind, key: &[u8], entry: &mut Entry<'_>, output: &mut Batch) -> Result<()>;
}

/// Makes one row of two.
pub trait Combine: Send {
    /// Appends the joined row, if the pair meets the join's condition.
    fn combine(&self, cx: &Context, kind: RowKind, left: &[u8], right: &[u8], output: &mut Batch) -> Result<()>;
}
