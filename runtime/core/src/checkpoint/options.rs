//! What a script says about its state. Lengths of time are milliseconds.

use crate::parallel::ClusterOptions;
use crate::spill::MemoryOptions;

/// Where a job keeps its state, and how that survives a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StateOptions {
    /// Its place among the script's jobs that read or write a table, from 1. Any other job has 0.
    pub number: usize,
    /// Whether it runs in batch mode, and so takes no snapshot.
    pub is_batch: bool,
    /// The budget and the folder of the disk backend, if that is used.
    pub disk: Option<MemoryOptions>,
    /// Set if it takes checkpoints.
    pub checkpoints: Option<CheckpointOptions>,
    /// Where savepoints go. Without it, a signal ends the job at once.
    pub savepoint_folder: Option<String>,
    /// The savepoint to start from.
    pub restore_from: Option<String>,
    /// Whether a restore may drop state that the query has no place for.
    pub allows_loss: bool,
    /// What happens after an error.
    pub restart: Restart,
    /// The workers that the state is divided among.
    pub cluster: ClusterOptions,
}

impl StateOptions {
    /// Whether its state outlives it, so that its plan must be the same at each start.
    pub fn is_durable(&self) -> bool {
        self.checkpoints.is_some() || self.savepoint_folder.is_some() || self.restore_from.is_some()
    }
}

/// Flink's `execution.checkpointing` options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckpointOptions {
    /// The folder, which is this job's alone.
    pub folder: String,
    /// From the start of one checkpoint to that of the next.
    pub interval: u64,
    /// How long one may take.
    pub timeout: u64,
    /// From the end of one to the start of the next, at least.
    pub min_pause: u64,
    /// How many are kept.
    pub retained: usize,
    /// How many in a row may fail before the job does.
    pub tolerated_failures: u64,
}

/// Flink's `restart-strategy`. A ratio is in thousandths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are named after Flink's options")]
pub enum Restart {
    /// An error ends the job.
    #[default]
    Never,
    /// Up to `attempts` restarts.
    FixedDelay { attempts: u64, delay: u64 },
    /// Ever longer pauses, until the job has run for `reset_after`.
    ExponentialDelay { initial: u64, most: u64, multiplier: u64, jitter: u64, reset_after: u64, attempts: u64 },
    /// Restarts, unless there were more than `failures` within `interval`.
    FailureRate { failures: u64, interval: u64, delay: u64 },
}
