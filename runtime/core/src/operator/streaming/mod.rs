//! The operators that keep their result up to date under any changes, with all their memory in keyed state.
//!
//! Each takes a row back only after it has emitted it, and before it emits the row that replaces it.

mod aggregate;
mod coalesce;
mod deduplicate;
mod join;
mod top_n;
mod upsert;

pub use aggregate::{AggregateOptions, GroupAggregate};
pub use coalesce::{Coalesce, Hold};
pub use deduplicate::Deduplicate;
pub use join::StreamJoin;
pub use top_n::{RankOptions, TopN};
pub use upsert::{MaterializeUpserts, Normalize};

use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::row::{Batch, RowKind};

/// A transform that computes one key for each row, and the keys of the latest batch.
struct Keys<K> {
    transform: K,
    computed: Batch,
}

impl<K: Transform> Keys<K> {
    fn new(transform: K) -> Self {
        Self { transform, computed: Batch::default() }
    }

    /// Each change with its key.
    #[inline]
    fn of<'a>(
        &'a mut self,
        cx: &Context,
        input: &'a Batch,
    ) -> Result<impl Iterator<Item = (RowKind, &'a [u8], &'a [u8])> + use<'a, K>> {
        self.computed.clear();
        self.transform.apply(cx, input, &mut self.computed)?;
        Ok(input.iter().zip(self.computed.iter()).map(|((kind, row), (_, key))| (kind, row, key)))
    }
}
