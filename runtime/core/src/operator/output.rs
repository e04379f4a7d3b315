//! Where an operator puts its changes and its watermarks.

use crate::context::Context;
use crate::error::Result;
use crate::row::Batch;

/// The consumers of an operator. A closure can stand for ones that ignore time.
pub trait Downstream {
    /// Takes changes.
    fn rows(&mut self, batch: &Batch) -> Result<()>;

    /// Takes a watermark, or `None` if the stream has gone idle and should hold no other back.
    fn watermark(&mut self, _watermark: Option<i64>) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&Batch) -> Result<()>> Downstream for F {
    fn rows(&mut self, batch: &Batch) -> Result<()> {
        self(batch)
    }
}

/// Where an operator puts its changes. Whatever is left in `batch` when it returns is passed on at once.
pub struct Output<'a> {
    /// The changes that have not been passed on.
    pub batch: &'a mut Batch,
    downstream: &'a mut dyn Downstream,
}

impl<'a> Output<'a> {
    /// An output that collects changes in `batch` and hands them to `downstream`.
    pub fn new(batch: &'a mut Batch, downstream: &'a mut dyn Downstream) -> Self {
        Self { batch, downstream }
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
        self.downstream.rows(batch)
    }

    /// Promises, after whatever there is, that no row of this time or earlier is to come.
    #[inline]
    pub fn advance(&mut self, watermark: i64) -> Result<()> {
        self.flush()?;
        self.downstream.watermark(Some(watermark))
    }

    /// Lets time go on without this stream, until its next watermark.
    pub fn go_idle(&mut self) -> Result<()> {
        self.flush()?;
        self.downstream.watermark(None)
    }

    /// Passes on whatever there is.
    #[inline]
    pub fn flush(&mut self) -> Result<()> {
        let delivered = if self.batch.is_empty() { Ok(()) } else { self.downstream.rows(self.batch) };
        self.batch.clear();
        delivered
    }
}
