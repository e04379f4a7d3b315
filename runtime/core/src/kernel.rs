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

    /// The size of every row that it appends, if that is a constant. A lookup by such a key has no branch on its length.
    #[inline(always)]
    fn fixed_size(&self) -> Option<usize> {
        None
    }
}

/// Folds the rows of a group into an entry, which starts as zeros.
pub trait Accumulator: Send {
    /// Counts a row in.
    fn accumulate(&self, cx: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()>;

    /// Starts to fetch the state that counting a row will read. It changes nothing.
    fn anticipate(&self, _: &Context, _row: &[u8], _: &mut Entry<'_>) -> Result<()> {
        Ok(())
    }

    /// Takes a row back. It does nothing if the plan says that the input only inserts.
    fn retract(&self, cx: &Context, row: &[u8], entry: &mut Entry<'_>) -> Result<()>;

    /// Counts in the rows of another entry, which came after this one's. [`Entry::export`] gives its bytes.
    fn merge(&self, cx: &Context, other: &[u8], entry: &mut Entry<'_>) -> Result<()>;

    /// Appends one row: the key, then the results.
    fn result(&self, cx: &Context, kind: RowKind, key: &[u8], entry: &mut Entry<'_>, output: &mut Batch) -> Result<()>;
}

/// Makes one row of two.
pub trait Combine: Send {
    /// Whether a pair with equal keys meets the rest of the join's condition.
    fn matches(&self, cx: &Context, left: &[u8], right: &[u8]) -> Result<bool>;

    /// Appends the joined row, unless a filter drops it. Either row may be padding.
    fn combine(&self, cx: &Context, kind: RowKind, left: &[u8], right: &[u8], output: &mut Batch) -> Result<()>;
}

impl Transform for Box<dyn Transform> {
    #[inline]
    fn apply(&self, cx: &Context, input: &Batch, output: &mut Batch) -> Result<()> {
        (**self).apply(cx, input, output)
    }
}

impl Combine for Box<dyn Combine> {
    #[inline]
    fn matches(&self, cx: &Context, left: &[u8], right: &[u8]) -> Result<bool> {
        (**self).matches(cx, left, right)
    }

    #[inline]
    fn combine(&self, cx: &Context, kind: RowKind, left: &[u8], right: &[u8], output: &mut Batch) -> Result<()> {
        (**self).combine(cx, kind, left, right, output)
    }
}

/// A function's result as kernels hold it: a value that is zero or empty for NULL, and whether it is NULL.
#[inline(always)]
pub fn value_and_null<T: Default>(result: Option<T>) -> (T, bool) {
    let is_null = result.is_none();
    (result.unwrap_or_default(), is_null)
}
