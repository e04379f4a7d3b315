//! What the user of a command line sees of its jobs, apart from their results.

mod endpoint;
mod log;
mod metrics;
mod progress;

use std::io::{self, IsTerminal};

use flinkc_core::Result;
use flinkc_core::job::Job;
use flinkc_core::terminal::Standard;
use flinkc_core::watch::{Totals, Watch, counted};

use self::endpoint::Endpoint;
pub use self::log::{level, start_log};
use self::progress::Progress;

/// Watches the jobs of one script.
pub struct Watcher {
    /// Whether it shows progress and summaries.
    speaks: bool,
    endpoint: Option<Endpoint>,
    /// One for each job, which outlasts its restarts.
    watches: Vec<Watch>,
}

impl Watcher {
    /// It listens on any address for `metrics` at once, so that a port in use stops the script before it starts.
    pub fn new(jobs: usize, speaks: bool, metrics: Option<&str>) -> Result<Self> {
        let watches = (0..jobs).map(|_| Watch::default()).collect();
        Ok(Self { speaks, endpoint: metrics.map(Endpoint::open).transpose()?, watches })
    }

    /// Has one worker of the job at this position post its figures, if anything would show them.
    pub fn attach(&self, position: usize, mut job: Job) -> Job {
        if self.speaks || self.endpoint.is_some() {
            job.watch(&self.watches[position], self.endpoint.is_some());
        }
        job
    }

    /// Shows a job while `run` runs it, and sums it up unless it fails.
    pub fn show<T>(&self, position: usize, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let watch = &self.watches[position];
        self.endpoint.iter().for_each(|endpoint| endpoint.serve(watch));
        let progress = (self.speaks && io::stderr().is_terminal()).then(|| Progress::start(watch));
        let outcome = run();
        drop(progress);
        if self.speaks && outcome.is_ok() {
            sum_up(watch);
        }
        outcome
    }

    /// The job at this position has failed, and will start again.
    pub fn note_restart(&self, position: usize) {
        self.watches[position].figures().note_restart();
    }
}

fn sum_up(watch: &Watch) {
    let figures = watch.figures().clone();
    if !figures.outline.has_connector {
        return;
    }
    let Totals { rows_in, rows_out, late_rows, bad_rows } = figures.totals();
    let (rows_in, rows_out) = (counted(rows_in, "row"), counted(rows_out, "row"));
    let since = if figures.restarts > 0 { format!(", since restart {}", figures.restarts) } else { String::new() };
    Standard::Error.say(format_args!("summary: {rows_in} in, {rows_out} out, {late_rows} late, {bad_rows} bad{since}"));
}
