//! The operators. Each is written once, generic over its kernels, and is a plain state machine.

mod aggregate;
mod join;
mod stateless;

pub use aggregate::{AggregateOptions, GroupAggregate};
pub use join::{HashJoin, JoinOptions};
pub use stateless::{Calc, Union, Values};

use crate::context::Context;
use crate::error::Result;
use crate::row::Batch;

/// Turns the changes of its inputs into changes of its result.
pub trait Operator: Send {
    /// Takes a batch from the input numbered `port`.
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()>;
}

/// Where an operator puts its changes. Whatever is left in `batch` when it returns is passed on at once.
pub struct Output<'a> {
    /// The changes that have not been passed on.
    pub batch: &'a mut Batch,
    deliver: &'a mut dyn FnMut(&Batch) -> Result<()>,
}

impl<'a> Output<'a> {
    /// An output that collects changes in `batch` and hands them to `deliver`.
    pub fn new(batch: &'a mut Batch, deliver: &'a mut dyn FnMut(&Batch) -> Result<()>) -> Self {
        Self { batch, deliver }
    }

    /// Passes a full batch on, which bounds the memory of an operator that makes many rows from one.
    #[inline]
    pub fn flush_if_full(&mut self, cx: &mut Context) -> Result<()> {
        if !self.batch.is_full() {
            return Ok(());
        }
        cx.reset();
        self.flush()
    }

    /// Passes on whatever there is.
    #[inline]
    pub fn flush(&mut self) -> Result<()> {
        let delivered = if self.batch.is_empty() { Ok(()) } else { (self.deliver)(self.batch) };
        self.batch.clear();
        delivered
    }
}
