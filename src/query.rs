//! The query that `flink_sql!` and `flinkc compile` generate, and the traits that tie its types together.

use std::fmt;
use std::marker::PhantomData;

use crate::convert::RowBuilder;
use crate::engine::{Engine, Snapshot};
use crate::{Change, Changes, Record, Result, RowKind, Timestamp, TimestampLtz};

/// A compiled query or `INSERT`. Only generated code implements this.
pub trait Job {
    /// A row of its result. It is `()` for an `INSERT`, which has none.
    type Row: Record;

    #[doc(hidden)]
    fn start(snapshot: Snapshot<'_>) -> Result<Engine>;
}

/// A row of a table without a connector, which the program feeds to the job `J`. Only generated code implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no row of a table that this query is fed",
    note = "each table without a connector has a struct in the query's module"
)]
pub trait Table<J> {
    #[doc(hidden)]
    const POSITION: usize;

    #[doc(hidden)]
    const FIXED_SIZE: usize;

    #[doc(hidden)]
    fn write(&self, row: &mut RowBuilder<'_>) -> Result<()>;
}

/// A row of a table that also takes retractions and updates. Only generated code implements this.
#[diagnostic::on_unimplemented(
    message = "the table of `{Self}` takes only inserts",
    note = "remove its option 'changelog-mode' = 'I' to retract or update rows"
)]
pub trait Retractable {}

impl<J, T: Table<J>> Table<J> for &T {
    const POSITION: usize = T::POSITION;
    const FIXED_SIZE: usize = T::FIXED_SIZE;

    #[inline]
    fn write(&self, row: &mut RowBuilder<'_>) -> Result<()> {
        T::write(self, row)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Retractable> Retractable for &T {}

/// A running query with its state. It works only during a call, on the caller's thread, unless its script sets
/// `parallelism.default`.
///
/// Each call takes rows by value or by reference, and returns the changes that they cause in the result.
///
/// # Errors
/// A value that does not fit its column refuses the whole call, and the query goes on as if it had not been made.
/// Any other error, such as a division by zero, stops the query: each later call returns it again.
pub struct Query<J> {
    engine: Engine,
    job: PhantomData<fn() -> J>,
}

impl<J: Job> Query<J> {
    /// Starts the query over empty tables, and opens its connectors. One whose script sets a checkpoint folder
    /// resumes from that, if it can.
    pub fn new() -> Result<Self> {
        Ok(Self { engine: J::start(None)?, job: PhantomData })
    }

    /// Starts the query from what [`Query::snapshot`] gave, or from the bytes of a savepoint. The query may have
    /// changed since, as long as it has a place for all of that state.
    pub fn restore(snapshot: &[u8]) -> Result<Self> {
        Ok(Self { engine: J::start(Some((snapshot, false)))?, job: PhantomData })
    }

    /// Does as [`Query::restore`], and drops the state that the query has no place for.
    pub fn restore_allowing_loss(snapshot: &[u8]) -> Result<Self> {
        Ok(Self { engine: J::start(Some((snapshot, true)))?, job: PhantomData })
    }

    /// All of its state and the positions of its connectors, as the bytes of a savepoint. It commits what an `INSERT`
    /// has written so far, and the query goes on.
    pub fn snapshot(&mut self) -> Result<Vec<u8>> {
        self.engine.snapshot()
    }

    /// Adds a row to its table.
    #[inline]
    pub fn insert(&mut self, row: impl Table<J>) -> Result<Changes<'_, J::Row>> {
        self.push([(RowKind::Insert, row)])
    }

    /// Adds rows to their table, which is faster than one by one.
    #[inline]
    pub fn insert_all(&mut self, rows: impl IntoIterator<Item: Table<J>>) -> Result<Changes<'_, J::Row>> {
        self.push(rows.into_iter().map(|row| (RowKind::Insert, row)))
    }

    /// Takes back a row that is in its table.
    #[inline]
    pub fn retract(&mut self, row: impl Table<J> + Retractable) -> Result<Changes<'_, J::Row>> {
        self.push([(RowKind::Delete, row)])
    }

    /// Replaces a row that is in its table.
    #[inline]
    pub fn update<T: Table<J> + Retractable>(&mut self, old: T, new: T) -> Result<Changes<'_, J::Row>> {
        self.push([(RowKind::UpdateBefore, old), (RowKind::UpdateAfter, new)])
    }

    /// Applies changes of any kind to one table, in order.
    #[inline]
    pub fn apply<T: Table<J> + Retractable>(
        &mut self,
        changes: impl IntoIterator<Item = Change<T>>,
    ) -> Result<Changes<'_, J::Row>> {
        self.push(changes.into_iter().map(|change| (change.kind, change.row)))
    }

    /// Promises that the table of `T` gets no more rows of this event time or earlier, which closes windows.
    /// For a `TIMESTAMP_LTZ` column the time is in UTC.
    pub fn advance_watermark<T: Table<J>>(&mut self, time: Timestamp) -> Result<Changes<'_, J::Row>> {
        self.engine.advance_watermark(T::POSITION, time)
    }

    /// Sets processing time, which from then on moves only by this call.
    pub fn set_clock(&mut self, now: TimestampLtz) -> Result<Changes<'_, J::Row>> {
        self.engine.set_clock(now)
    }

    /// Reads one batch from the tables that have connectors, without waiting, or else flushes what is buffered.
    /// Gives `None` once all of those tables have ended. The others still take rows then.
    pub fn poll(&mut self) -> Result<Option<Changes<'_, J::Row>>> {
        self.engine.poll()
    }

    /// Reads the tables that have connectors to their end, ends the others, and commits what an `INSERT` wrote.
    /// `ORDER BY` and batch mode give their rows now. A query that is dropped unfinished counts as failed.
    pub fn finish(&mut self) -> Result<Changes<'_, J::Row>> {
        self.engine.finish()
    }

    /// Does as [`Query::finish`], but hands over the changes as they come. An error from `receive` ends the run.
    pub fn run(mut self, receive: impl FnMut(Changes<'_, J::Row>) -> Result<()>) -> Result<()> {
        self.engine.run(receive)
    }

    #[inline]
    fn push<T: Table<J>>(&mut self, changes: impl IntoIterator<Item = (RowKind, T)>) -> Result<Changes<'_, J::Row>> {
        self.engine.push(T::POSITION, Some(T::FIXED_SIZE), changes, |row, fields| row.write(fields))
    }
}

impl<J> fmt::Debug for Query<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(std::any::type_name::<Self>()).finish_non_exhaustive()
    }
}
