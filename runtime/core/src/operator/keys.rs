//! The keys of a batch's rows.

use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::row::{Batch, RowKind};

/// A transform that computes one key for each row, and the keys of the latest batch.
pub(super) struct Keys<K> {
    transform: K,
    computed: Batch,
}

impl<K: Transform> Keys<K> {
    pub fn new(transform: K) -> Self {
        Self { transform, computed: Batch::default() }
    }

    /// Each change with its key.
    #[inline]
    pub fn of<'a>(
        &'a mut self,
        cx: &Context,
        input: &'a Batch,
    ) -> Result<impl Iterator<Item = (RowKind, &'a [u8], &'a [u8])> + use<'a, K>> {
        self.computed.clear();
        self.transform.apply(cx, input, &mut self.computed)?;
        Ok(input.iter().zip(self.computed.iter()).map(|((kind, row), (_, key))| (kind, row, key)))
    }
}
