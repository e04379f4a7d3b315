//! What can be seen of a running job from outside.
//!
//! Every node counts its rows by adding up the lengths of its batches. The rest is done only for a job that is
//! watched or analyzed: each worker copies its counts to a [`Watch`] now and then, and may run a stopwatch.

mod analysis;
mod outline;
mod stopwatch;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use self::analysis::Analysis;
pub use self::outline::{Outline, Role};
pub(crate) use self::stopwatch::Stopwatch;
pub use self::stopwatch::{Activity, Load};
use crate::connector::Fraction;

/// The target of all of flinkc's `tracing` events.
pub const LOG_TARGET: &str = "flinkc";

/// Where the workers of a job leave their figures, for any thread to read.
#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<Figures>>);

impl Watch {
    /// The figures, which no worker can update while this is held.
    pub fn figures(&self) -> MutexGuard<'_, Figures> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The latest that is known of a job.
#[derive(Clone, Default)]
pub struct Figures {
    /// What the job is. It is empty until the job has been opened.
    pub outline: Arc<Outline>,
    /// The nodes of each worker, by its index. Those of other processes are known only to the leader, at the end.
    pub workers: BTreeMap<usize, Vec<NodeFigures>>,
    /// How far the sources are through their input, if all can tell.
    pub progress: Option<Fraction>,
    /// Whether a source reads something like a pipe.
    pub reads_pipe: bool,
    /// Its checkpoints, over all of its restarts.
    pub checkpoints: CheckpointFigures,
    /// How often it has been started again.
    pub restarts: u64,
    pub(crate) stopwatches: BTreeMap<usize, Stopwatch>,
}

/// What one node has done on one worker, since the job's latest start.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeFigures {
    /// The changes that it has got. For a source, also the records that it has read and not passed on.
    pub rows_in: u64,
    /// The changes that it has passed on.
    pub rows_out: u64,
    /// The rows that it has dropped for being late, if it is of a kind that does so.
    pub late_rows: Option<u64>,
    /// See [`crate::connector::Intake::bad_rows`].
    pub bad_rows: u64,
    /// The watermark of its inputs, if this worker runs it.
    pub watermark: Option<i64>,
    /// The size of its state.
    pub state_bytes: u64,
    /// The most that this has been, if the job is timed.
    pub peak_bytes: u64,
    /// The time in it without that in its consumers, if the job is timed.
    pub nanos: u64,
}

crate::stored_structs!(NodeFigures {
    rows_in,
    rows_out,
    late_rows,
    bad_rows,
    watermark,
    state_bytes,
    peak_bytes,
    nanos
});

/// What a job's checkpoints have come to.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckpointFigures {
    /// How many are complete.
    pub completed: u64,
    /// How many have failed.
    pub failed: u64,
    /// The latest that is complete.
    pub last: Option<CheckpointCost>,
}

/// What one checkpoint took.
#[derive(Clone, Copy, Debug)]
pub struct CheckpointCost {
    /// From its capture until it was durable.
    pub duration: Duration,
    /// What it has written.
    pub bytes: u64,
    /// The same with what it shares with earlier ones.
    pub full_bytes: u64,
}

/// The rows of a whole job.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// Those read from tables.
    pub rows_in: u64,
    /// The changes that have reached tables or the result.
    pub rows_out: u64,
    /// Those dropped for being late.
    pub late_rows: u64,
    /// Those that could not be read as they were.
    pub bad_rows: u64,
}

impl Figures {
    /// Forgets what the workers of a failed run have counted.
    pub fn note_restart(&mut self) {
        let (outline, checkpoints) = (self.outline.clone(), self.checkpoints);
        *self = Self { outline, checkpoints, restarts: self.restarts + 1, ..Self::default() };
    }

    /// How each timed worker has spent its time up to this moment.
    pub fn loads(&self) -> BTreeMap<usize, Load> {
        self.stopwatches.iter().map(|(&worker, stopwatch)| (worker, stopwatch.load())).collect()
    }

    /// The sums over all nodes and workers.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for (node, (role, _)) in self.workers.values().flat_map(|nodes| nodes.iter().zip(&self.outline.nodes)) {
            match role {
                Role::Scan => totals.rows_in += node.rows_in,
                Role::Sink => totals.rows_out += node.rows_in,
                Role::Operator => {}
            }
            totals.late_rows += node.late_rows.unwrap_or(0);
            totals.bad_rows += node.bad_rows;
        }
        totals
    }
}

/// A number of bytes, for people.
pub fn size(bytes: u64) -> String {
    match bytes.checked_ilog2().unwrap_or(0) as usize / 10 {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}iB", bytes as f64 / (1u64 << (10 * power)) as f64, &"KMGTPE"[power - 1..power]),
    }
}

/// A count with its noun, such as "1 row" or "2 rows".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
