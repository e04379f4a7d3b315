//! A validated script: the jobs that it runs, in order.

use std::sync::Arc;

use flinkc_connectors::{Accepts, Insert, Table};
use flinkc_core::operator::MemoryOptions;
use flinkc_core::parallel::ClusterOptions;
use flinkc_core::{Given, connector};

use crate::durability::StateSettings;
use crate::logical::Source;
use crate::tuning::OptimizerSettings;
use crate::{Plan, Span};

/// What is left of a script once its definitions have been applied.
#[derive(Debug, Default)]
pub struct Script {
    /// One for each query, `INSERT`, statement set and `SHOW`.
    pub jobs: Vec<Job>,
    /// Remarks for the user, a line each.
    pub notes: Vec<String>,
}

/// Plans that run together.
#[derive(Clone, Debug)]
pub struct Job {
    /// Each plan with where its rows go.
    pub outputs: Vec<(Plan, Target)>,
    /// The tables that a host program can feed it, read or not.
    pub host_tables: Vec<Arc<Source>>,
    /// The options in force.
    pub settings: Settings,
    /// Whether to print the plan instead of running it.
    pub explain: bool,
    /// Whether its result is about the script, as those of `SHOW` and `EXPLAIN` are.
    pub is_listing: bool,
    /// The statement.
    pub span: Span,
}

/// Where a plan's rows go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// To whoever runs the script.
    Result,
    /// Into a table.
    Table(Arc<Sink>),
}

/// A table that a job writes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sink {
    /// Its stored columns and options.
    pub table: Table,
    /// How it is written.
    pub insert: Insert,
    /// The changes that it needs.
    pub accepts: Accepts,
    /// Where the statement names it.
    pub span: Span,
    /// What takes its changes in place of its connector, in a test of the script.
    pub stand_in: Option<Given<OpenSink>>,
}

/// Opens a sink that is no connector's.
pub type OpenSink = dyn Fn() -> Box<dyn connector::Sink> + Send + Sync;

/// The options of `SET` that matter after validation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// `table.local-time-zone`, or `None` for the zone of the machine that runs the job.
    pub zone: Option<String>,
    /// Whether `execution.runtime-mode` is `batch`.
    pub batch: bool,
    /// The budget of batch operators, and where they spill.
    pub memory: MemoryOptions,
    /// The options of `table.exec` that shape a changelog.
    pub changelog: ChangelogSettings,
    /// The options that steer the optimizer.
    pub optimizer: OptimizerSettings,
    /// The options of watermarks, windows and patterns.
    pub time: TimeSettings,
    /// The options of state, checkpoints and restarts.
    pub state: StateSettings,
    /// The options of workers and peers.
    pub cluster: ClusterOptions,
    /// Whether what runs the job can start more workers, even if the script does not ask for them.
    pub may_spread: bool,
    /// `pipeline.name`.
    pub name: Option<String>,
    /// Whether the job's result is what it measures of itself, as for `EXPLAIN ANALYZE`.
    pub analyzes: bool,
    /// `flinkc.analyze.duration`.
    pub analysis_millis: Option<u64>,
}

impl Settings {
    /// Whether the script asks for several workers.
    pub fn asks_for_workers(&self) -> bool {
        self.cluster.parallelism > Some(1)
    }

    /// Whether the job has several workers, unless a flag or the size of its input says otherwise.
    pub fn expects_workers(&self) -> bool {
        self.cluster.parallelism.map_or(self.may_spread, |workers| workers > 1)
    }
}

/// How time is kept. Lengths of time are milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeSettings {
    /// `pipeline.auto-watermark-interval`.
    pub watermark_interval: Option<u64>,
    /// `table.exec.source.idle-timeout`.
    pub idle_timeout: Option<u64>,
    /// Whether `flinkc.late-rows` is `error`.
    pub late_is_error: bool,
    /// `table.exec.emit.early-fire.enabled` and `.delay`.
    pub early_fire: (bool, Option<u64>),
    /// `table.exec.emit.late-fire.enabled` and `.delay`.
    pub late_fire: (bool, Option<u64>),
    /// `table.exec.emit.allow-lateness`.
    pub lateness: u64,
    /// `flinkc.match.max-partial-matches`.
    pub most_partial_matches: Option<usize>,
}

/// How changes are passed on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangelogSettings {
    /// `mini-batch.enabled`.
    pub mini_batch: bool,
    /// `mini-batch.size`.
    pub mini_batch_size: Option<u64>,
    /// `mini-batch.allow-latency`, in milliseconds.
    pub mini_batch_millis: Option<u64>,
    /// `source.cdc-events-duplicate`.
    pub events_repeat: bool,
    /// `sink.upsert-materialize`, or `None` to leave it to the plan.
    pub materialize_upserts: Option<bool>,
}
