//! The keys of a batch's rows.

use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::row::{Batch, Changes, RowKind};
use crate::state::KeyedState;

/// A transform that computes one key for each row, and the keys of the latest batch.
pub(super) struct Keys<K> {
    transform: K,
    computed: Batch,
}

impl<K: Transform> Keys<K> {
    pub fn new(transform: K) -> Self {
        Self { transform, computed: Batch::default() }
    }

    /// The key of each change.
    #[inline]
    pub fn compute(&mut self, cx: &Context, input: &Batch) -> Result<&mut Batch> {
        self.computed.clear();
        self.transform.apply(cx, input, &mut self.computed).map(|()| &mut self.computed)
    }

    /// Each change with its key.
    #[inline(always)]
    pub fn of<'a>(&'a mut self, cx: &Context, input: &'a Batch) -> Result<Keyed<'a>> {
        self.prepared(|_| Ok(()), cx, input)
    }

    /// Each change with its key, which is about to be looked up in `state`.
    #[inline(always)]
    pub fn for_lookup<'a>(&'a mut self, state: &mut KeyedState, cx: &Context, input: &'a Batch) -> Result<Keyed<'a>> {
        state.read_clock(cx);
        self.prepared(
            |keys| {
                state.prefetch(keys);
                Ok(())
            },
            cx,
            input,
        )
    }

    /// Each change with its key, after `prepare` has had all keys.
    #[inline(always)]
    pub fn prepared<'a>(
        &'a mut self,
        prepare: impl FnOnce(&mut Batch) -> Result<()>,
        cx: &Context,
        input: &'a Batch,
    ) -> Result<Keyed<'a>> {
        prepare(self.compute(cx, input)?)?;
        Ok(Keyed { rows: input.iter(), keys: self.computed.iter(), key_size: self.transform.fixed_size() })
    }
}

/// The kind, the row and the key of each change.
#[derive(Clone)]
pub(super) struct Keyed<'a> {
    rows: Changes<'a>,
    keys: Changes<'a>,
    key_size: Option<usize>,
}

impl<'a> Iterator for Keyed<'a> {
    type Item = (RowKind, &'a [u8], &'a [u8]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (kind, row) = self.rows.next()?;
        let (_, key) = self.keys.next()?;
        Some((kind, row, self.key_size.map_or(key, |size| &key[..size])))
    }
}
