//! What a script says of its state: how long that is kept, where, and how it survives a failure.

use std::path::Path;

use flinkc_core::checkpoint::{CheckpointOptions, Restart, StateOptions};
use flinkc_core::operator::MemoryOptions;

use crate::Span;
use crate::job::Settings;

const SECOND: u64 = 1000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;

/// The options of state, checkpoints and restarts, as far as they are set. Lengths of time are milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StateSettings {
    /// `table.exec.state.ttl`.
    pub ttl: Option<u64>,
    /// Each `STATE_TTL` of the script so far.
    pub ttl_hints: Vec<TtlHint>,
    /// Whether `state.backend.type` asks for the disk.
    pub is_on_disk: bool,
    /// `state.backend.rocksdb.memory.fixed-per-slot`.
    pub disk_budget: Option<u64>,
    /// `state.backend.rocksdb.localdir`.
    pub disk_folders: Vec<String>,
    /// `execution.checkpointing.dir`.
    pub checkpoint_folder: Option<String>,
    /// `execution.checkpointing.interval`.
    pub interval: Option<u64>,
    /// `execution.checkpointing.timeout`.
    pub timeout: Option<u64>,
    /// `execution.checkpointing.min-pause`.
    pub min_pause: u64,
    /// `execution.checkpointing.num-retained`.
    pub retained: Option<usize>,
    /// `execution.checkpointing.tolerable-failed-checkpoints`.
    pub tolerated_failures: u64,
    /// `execution.checkpointing.savepoint-dir`.
    pub savepoint_folder: Option<String>,
    /// `execution.state-recovery.path`.
    pub restore_from: Option<String>,
    /// `execution.state-recovery.ignore-unclaimed-state`.
    pub allows_loss: bool,
    /// Whether a flag gives a savepoint to start from.
    pub is_restored: bool,
    /// The options of `restart-strategy`.
    pub restart: RestartSettings,
}

/// The time to live that a hint gives to the state of one input of a join, or to that of an aggregation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TtlHint {
    /// The join, or the clause that aggregates.
    pub clause: Span,
    /// The input.
    pub port: usize,
    /// 0 is for ever.
    pub millis: u64,
}

/// `restart-strategy.type`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in Flink")]
pub enum Strategy {
    #[default]
    Disable,
    FixedDelay,
    ExponentialDelay,
    FailureRate,
}

/// The options of all restart strategies. A ratio is in thousandths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in Flink")]
pub struct RestartSettings {
    pub strategy: Strategy,
    pub fixed_attempts: Option<u64>,
    pub fixed_delay: Option<u64>,
    pub initial_backoff: Option<u64>,
    pub max_backoff: Option<u64>,
    pub backoff_multiplier: Option<u64>,
    pub jitter_factor: Option<u64>,
    pub reset_backoff_threshold: Option<u64>,
    pub attempts_before_reset: Option<u64>,
    pub max_failures: Option<u64>,
    pub failure_interval: Option<u64>,
    pub failure_delay: Option<u64>,
}

impl RestartSettings {
    /// The defaults are Flink's.
    fn chosen(self) -> Restart {
        match self.strategy {
            Strategy::Disable => Restart::Never,
            Strategy::FixedDelay => Restart::FixedDelay {
                attempts: self.fixed_attempts.unwrap_or(1),
                delay: self.fixed_delay.unwrap_or(SECOND),
            },
            Strategy::ExponentialDelay => Restart::ExponentialDelay {
                initial: self.initial_backoff.unwrap_or(SECOND),
                most: self.max_backoff.unwrap_or(MINUTE),
                multiplier: self.backoff_multiplier.unwrap_or(1500),
                jitter: self.jitter_factor.unwrap_or(100),
                reset_after: self.reset_backoff_threshold.unwrap_or(HOUR),
                attempts: self.attempts_before_reset.unwrap_or(i32::MAX as u64),
            },
            Strategy::FailureRate => Restart::FailureRate {
                failures: self.max_failures.unwrap_or(1),
                interval: self.failure_interval.unwrap_or(MINUTE),
                delay: self.failure_delay.unwrap_or(SECOND),
            },
        }
    }
}

impl StateSettings {
    /// For how long the operator of a clause keeps the state of an input, if not for ever.
    pub fn ttl_of(&self, clause: Span, port: usize) -> Option<u64> {
        let hint = self.ttl_hints.iter().find(|hint| (hint.clause, hint.port) == (clause, port));
        hint.map(|hint| hint.millis).or(self.ttl).filter(|&millis| millis > 0)
    }
}

impl Settings {
    /// Whether a job's state may outlive it, so that its plan must be the same at each start.
    pub fn is_durable(&self) -> bool {
        !self.batch && self.state.is_restored || self.state_options(1, 1).is_durable()
    }

    /// The options of the job with this [`StateOptions::number`]. `tenant` counts the jobs of its checkpoint folder.
    pub fn state_options(&self, number: usize, tenant: usize) -> StateOptions {
        let state = &self.state;
        let (restart, cluster) = (state.restart.chosen(), self.cluster.clone());
        let plain = StateOptions { number, is_batch: self.batch, restart, cluster, ..StateOptions::default() };
        if self.batch || number == 0 {
            return plain;
        }
        let below = |folder: &String, name: &str| Path::new(folder).join(name).display().to_string();
        let checkpoints = |(folder, interval): (&String, u64)| CheckpointOptions {
            folder: if tenant > 1 { below(folder, &format!("job-{tenant}")) } else { folder.clone() },
            interval,
            timeout: state.timeout.unwrap_or(10 * MINUTE),
            min_pause: state.min_pause,
            retained: state.retained.unwrap_or(1),
            tolerated_failures: state.tolerated_failures,
        };
        let disk = || MemoryOptions {
            budget: state.disk_budget.unwrap_or(self.memory.budget),
            folders: if state.disk_folders.is_empty() { &self.memory.folders } else { &state.disk_folders }.clone(),
        };
        let beside_checkpoints = || state.checkpoint_folder.as_ref().map(|folder| below(folder, "savepoints"));
        StateOptions {
            disk: state.is_on_disk.then(disk),
            checkpoints: state.checkpoint_folder.as_ref().zip(state.interval).map(checkpoints),
            savepoint_folder: state.savepoint_folder.clone().or_else(beside_checkpoints),
            restore_from: state.restore_from.clone(),
            allows_loss: state.allows_loss,
            ..plain
        }
    }
}
