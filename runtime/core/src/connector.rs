//! Where a job's rows come from and go to.

use crate::context::{Context, Environment};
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

    /// Its position after the latest read.
    fn save(&self) -> Vec<u8>;

    /// Goes to a position that [`Source::save`] gave, before the first read.
    fn restore(&mut self, saved: &[u8]) -> Result<()>;

    /// Whether it has a position to save. Checkpoints wait while it has none.
    fn can_save(&self) -> bool {
        true
    }

    /// What tells the input's owner of the position so far. It is committed after a snapshot with that position.
    fn acknowledgement(&self) -> Option<Box<dyn Transaction>> {
        None
    }

    /// What it reads, if that is something like a pipe that it cannot go back in.
    fn unrepeatable_input(&self) -> Option<String> {
        None
    }

    /// Where the rows of the latest read came from.
    fn part(&self) -> Part {
        Part { number: 0, is_last: true }
    }

    /// Takes the next thing that has happened to its partitions. All of that came before the latest read's rows.
    fn partition_news(&mut self) -> Option<PartitionNews> {
        None
    }

    /// Whether the latest read ended within a chunk, so that the next comes before that of any other source.
    fn is_within_chunk(&self) -> bool {
        false
    }

    /// Whether so much is ready to be read that more workers will be worth their start.
    fn is_large(&self) -> bool {
        false
    }

    /// What has become of the records that it has read in this run, apart from its rows.
    fn intake(&mut self) -> Intake {
        Intake::default()
    }

    /// How far it is through an input that ends, in bytes or rows, if it can tell.
    fn progress(&mut self) -> Option<Fraction> {
        None
    }

    /// The way for several workers to share its decoding, if there is one.
    fn chunks(&mut self) -> Option<&mut dyn Chunks> {
        None
    }
}

/// The records of a source that did not simply become rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Intake {
    /// Those that gave no row, because they failed its filter or were bad.
    pub withheld_rows: u64,
    /// Those that were skipped, set aside, or read with NULL for a bad value.
    pub bad_rows: u64,
}

/// A part of a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction {
    /// The part.
    pub done: u64,
    /// The whole.
    pub total: u64,
}

/// Lets any worker decode a piece of the input ahead of its turn.
///
/// That is a guess, since where a record starts depends on all that came before. The leader's source checks it, and
/// reads a chunk itself if the guess was wrong or if there is anything to report. So rows, messages and positions are
/// those of one reader.
pub trait Chunks {
    /// Describes the next chunks, from that of the next read. It gives at most so many.
    fn upcoming(&mut self, most: usize) -> Result<Vec<Vec<u8>>>;

    /// Fills `batch` as reads would, and calls `take` after each. Gives a receipt unless anything was amiss.
    fn decode(&mut self, chunk: &[u8], batch: &mut Batch, take: &mut TakeBatch<'_>) -> Option<Vec<u8>>;

    /// Moves past the next chunk, if the receipt is of the rows that it would have read.
    fn skip(&mut self, receipt: &[u8]) -> Result<Option<Progress>>;
}

/// Takes the rows of a batch, and leaves it empty.
pub type TakeBatch<'a> = dyn FnMut(&mut Batch) -> Result<()> + 'a;

/// A piece of a table with an order of time of its own, such as a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// It changes when the source goes on to another part.
    pub number: u64,
    /// Whether no other part is waiting to be read.
    pub is_last: bool,
}

/// News of a partition: one of the pieces of a table that are read side by side, each in an order of time of its own.
/// They are numbered from 0, and keep their numbers across a restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartitionNews {
    /// It exists, and holds the watermark back.
    Opened(usize),
    /// The next rows are its own.
    Reading(usize),
    /// It has no more rows for now, and so may become idle.
    Drained(usize),
    /// It will have no more.
    Ended(usize),
}

/// Asks another system for the rows of a table by key, for a lookup join.
pub trait Lookup: Send {
    /// How long answers may be kept, if at all.
    fn cache(&self) -> Option<CacheOptions>;

    /// Appends the rows that have any of these keys, each once. It may add others.
    fn fetch(&mut self, keys: &Batch, rows: &mut Batch) -> Result<()>;
}

/// Opens a [`Lookup`].
pub trait OpenLookup: Send {
    /// It is called on each worker that has a key to look up.
    fn open(&self, environment: &Environment) -> Result<Box<dyn Lookup>>;
}

/// The limits of a cache of lookups. Lengths of time are milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CacheOptions {
    /// The most rows. A key without any counts as one.
    pub rows: u64,
    /// How long an answer lasts after it was fetched.
    pub after_write: u64,
    /// How long it lasts after its latest use.
    pub after_access: u64,
    /// Whether it is remembered that a key has no rows.
    pub keeps_misses: bool,
}

/// Consumes the changes of a query.
pub trait Sink: Send {
    /// Takes a batch, which it may buffer.
    fn write(&mut self, batch: &Batch) -> Result<()>;

    /// Every input is idle, so whatever is buffered should become visible.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Every input has ended. A sink that is dropped without this call belongs to a job that failed or was stopped.
    fn finish(&mut self) -> Result<()> {
        self.flush()
    }

    /// Learns how the job starts, before the first row. It must now commit what it had prepared.
    fn begin(&mut self, _start: Start<'_>) -> Result<()> {
        Ok(())
    }

    /// The first phase of a commit. The rows so far will not come again once the snapshot is complete.
    fn prepare(&mut self, _barrier: Barrier) -> Result<Prepared> {
        self.flush().map(|()| Prepared::default())
    }

    /// The latest transaction is committed. Without this call, the next one must include it.
    fn confirm(&mut self) {}
}

/// How a job starts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Start<'a> {
    /// The sink's [`Prepared::state`] in the snapshot that the job is restored from.
    pub saved: Option<&'a [u8]>,
    /// Whether that is the job's own latest checkpoint, so that no other run goes on from there.
    pub is_resumed: bool,
    /// Whether the job has checkpoints, so that output must wait for one.
    pub is_checkpointed: bool,
}

/// The moment of a snapshot, as a sink sees it.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    /// Why it is taken.
    pub occasion: Occasion,
    /// The watermark of the sink's input.
    pub watermark: i64,
}

/// Why a snapshot is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// It is time for a checkpoint.
    Checkpoint,
    /// Someone asks for a savepoint, which should depend on no unfinished output.
    Savepoint,
    /// Every input has ended.
    End,
}

/// What a sink adds to a snapshot.
#[derive(Default)]
pub struct Prepared {
    /// All that it takes to go on, and to commit after a crash.
    pub state: Vec<u8>,
    /// What is left to do, if anything.
    pub transaction: Option<Box<dyn Transaction>>,
}

/// Output that waits for a snapshot. It is completed on the thread that writes the snapshot.
pub trait Transaction: Send {
    /// Makes sure that the output survives a crash, before the snapshot is written.
    fn make_durable(&self) -> Result<()>;

    /// Whether a commit shows readers rows that an earlier snapshot would write again.
    fn has_output(&self) -> bool;

    /// Shows the output to readers. Doing so twice does no harm.
    fn commit(&self) -> Result<()>;
}

/// The kernel of a filter that a reader applies, before it decodes the columns that the filter does not use.
pub trait Predicate: Send {
    /// Whether to keep the record, given a row of the filter's columns.
    fn holds(&self, cx: &Context, row: &[u8]) -> Result<bool>;
}
