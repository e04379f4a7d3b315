//! Where a job's rows come from and go to.

use crate::context::Context;
use crate::error::Result;
use crate::row::Batch;

/// What a source has left after a read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// More rows may be ready now.
    More,
    /// No more rows are ready, but some may come later.
    Idle,
    /// The input has ended.
    End,
}

/// Produces the changes of a table.
pub trait Source: Send {
    /// Appends about one batch of rows to `output`. It never waits for input: it reports [`Progress::Idle`].
    /// Rows appended before an error are still processed.
    fn read(&mut self, output: &mut Batch) -> Result<Progress>;

    /// Where the rows of the latest read came from.
    fn part(&self) -> Part {
        Part { number: 0, is_last: true }
    }
}

/// A piece of a table with an order of time of its own, such as a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// It changes when the source goes on to another part.
    pub number: u64,
    /// Whether no other part is waiting to be read.
    pub is_last: bool,
}

/// Finds the rows of a table by key, for a lookup join. It gets a batch at a time, so that one request can serve many.
pub trait Lookup: Send {
    /// Calls `found` with the position of each key, in order, and the rows that have that key.
    fn find(&mut self, keys: &Batch, found: &mut Found<'_>) -> Result<()>;
}

/// Takes the answer for one key of a [`Lookup`].
pub type Found<'a> = dyn FnMut(usize, &mut dyn Iterator<Item = &[u8]>) -> Result<()> + 'a;

/// Consumes the changes of a query.
pub trait Sink: Send {
    /// Takes a batch, which it may buffer.
    fn write(&mut self, batch: &Batch) -> Result<()>;

    /// Every input is idle, so whatever is buffered should become visible.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Every input has ended. A sink that is dropped without this call belongs to a job that failed.
    fn finish(&mut self) -> Result<()> {
        self.flush()
    }
}

/// The kernel of a filter that a reader applies, before it decodes the columns that the filter does not use.
pub trait Predicate: Send {
    /// Whether to keep the record, given a row of the filter's columns.
    fn holds(&self, cx: &Context, row: &[u8]) -> Result<bool>;
}
