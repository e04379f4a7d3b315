//! Several workers in one process give what one does: the same rows, late rows and messages.
//!
//! The conformance cases and the comparison with SQLite also run on several, and `recovery` has their snapshots.

#[cfg(target_os = "linux")]
mod backpressure;
mod files;
mod time;

use flinkc_driver::Sampling;

use crate::support::{Outcome, run_script_on};

fn run(workers: usize, chunk_bytes: usize, script: &str) -> Outcome {
    run_script_on(workers, &format!("SET 'flinkc.source.chunk-size' = '{chunk_bytes} b'; {script}"), Sampling::Never)
}
