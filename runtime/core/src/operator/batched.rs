//! Calls a function that takes many rows at a time, as one in Python does.

use std::any::Any;

use super::{Operator, Output, Signal};
use crate::Given;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::row::Batch;
use crate::state::Visitor;
use crate::types::RowType;

/// A function whose calls cost so much that each should serve many rows.
pub trait Batched: Any + Send + Sync {
    /// Appends a row of one field for each row of `arguments`.
    fn call(&self, cx: &Context, types: &BatchedTypes, arguments: &Batch, results: &mut Batch) -> Result<()>;

    /// How many rows a call should have, if the function cares. No row waits for one that is not ready.
    fn wanted_rows(&self) -> Option<usize>;
}

/// The rows that a [`Batched`] function takes and gives at one call in a query.
#[derive(Clone, Debug)]
pub struct BatchedTypes {
    /// A field for each argument.
    pub arguments: RowType,
    /// The one field of the result.
    pub result: RowType,
}

/// Appends the result of a function to each row.
pub struct CallInBatches<A, C> {
    arguments: A,
    combine: C,
    function: Given<dyn Batched>,
    types: BatchedTypes,
    wanted_rows: Option<usize>,
    may_wait: bool,
    waiting: Batch,
    computed: [Batch; 2],
}

impl<A: Transform, C: Combine> CallInBatches<A, C> {
    /// Large rows wait only up to this size.
    const MOST_BYTES: usize = 256 << 20;

    /// Rows `may_wait` for others only in a job without snapshots and workers, since they are not in state.
    pub fn new(arguments: A, combine: C, function: Given<dyn Batched>, types: BatchedTypes, may_wait: bool) -> Self {
        let wanted_rows = function.wanted_rows();
        let may_wait = may_wait && wanted_rows.is_some();
        Self {
            arguments,
            combine,
            function,
            types,
            wanted_rows,
            may_wait,
            waiting: Batch::default(),
            computed: <_>::default(),
        }
    }

    fn release(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.computed.iter_mut().for_each(Batch::clear);
        let [arguments, results] = &mut self.computed;
        self.arguments.apply(cx, &self.waiting, arguments)?;
        self.function.call(cx, &self.types, arguments, results)?;
        for ((kind, row), (_, result)) in self.waiting.iter().zip(results.iter()) {
            self.combine.combine(cx, kind, row, result, output.batch)?;
            output.flush_if_full(cx)?;
        }
        self.waiting.clear();
        Ok(())
    }
}

impl<A: Transform, C: Combine> Operator for CallInBatches<A, C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        for (kind, row) in input.iter() {
            self.waiting.push(kind, row);
            if Some(self.waiting.len()) == self.wanted_rows || self.waiting.bytes() >= Self::MOST_BYTES {
                self.release(cx, output)?;
            }
        }
        if self.may_wait { Ok(()) } else { self.release(cx, output) }
    }

    fn signal(&mut self, _: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.release(cx, output)
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.release(cx, output).and_then(|()| output.advance(cx.watermark()))
    }

    fn visit_state(&mut self, _: &mut Visitor<'_>) {}
}
