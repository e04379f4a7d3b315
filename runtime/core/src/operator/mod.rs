//! The operators. Each is written once, generic over its kernels, and is a plain state machine.

mod batch;
mod joiner;
mod keys;
mod rank;
mod stateless;
mod streaming;
mod unnest;

pub use batch::*;
pub use joiner::{JoinKind, JoinShape, Side};
pub use rank::RankFunction;
pub use stateless::{Calc, Limit, Union, Values};
pub use streaming::*;
pub use unnest::{Unnest, UnnestOptions};

use crate::context::Context;
use crate::error::Result;
use crate::row::Batch;

/// Turns the changes of its inputs into changes of its result.
pub trait Operator: Send {
    /// Takes a batch from the input numbered `port`.
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()>;

    /// Learns of something that happened between batches.
    fn signal(&mut self, _signal: Signal, _cx: &mut Context, _output: &mut Output<'_>) -> Result<()> {
        Ok(())
    }

    /// What it would like to get next.
    fn demand(&self) -> Demand {
        Demand::Any
    }
}

/// Something that happens between batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// No input has rows ready, so nothing should be held back only to save work.
    Idle,
    /// The input with this number has ended. After the last one, the operator has ended too.
    End(usize),
}

/// What an operator asks of the driver. It must still cope with whatever it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Rows of any input.
    Any,
    /// All of this input first, since rows of the other would have to be buffered.
    First(usize),
    /// No more rows can change its result.
    Nothing,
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

    /// Passes a whole batch on, after whatever there is.
    #[inline]
    pub fn forward(&mut self, batch: &Batch) -> Result<()> {
        self.flush()?;
        (self.deliver)(batch)
    }

    /// Passes on whatever there is.
    #[inline]
    pub fn flush(&mut self) -> Result<()> {
        let delivered = if self.batch.is_empty() { Ok(()) } else { (self.deliver)(self.batch) };
        self.batch.clear();
        delivered
    }
}
