//! The longest that a job with over 1 GB of state stands still, with a checkpoint every second and without any.
//!
//! It times each step of the job, which is one batch. The keys are random, so that every page changes between two
//! checkpoints, and each must be copied while it is frozen.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use flinkc::jit::Compiler;
use flinkc_core::checkpoint::Saved;

const KEYS: usize = 5_000_000;
/// Enough rows for nearly every key to have had one.
const FILLING_ROWS: usize = 3 * KEYS;
const MEASURED: Duration = Duration::from_secs(40);

fn script(settings: &str) -> String {
    format!(
        "{settings}
        CREATE TABLE events (k BIGINT, payload STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
            'fields.k.min' = '1', 'fields.k.max' = '{KEYS}', 'fields.payload.length' = '200');
        SELECT k, COUNT(*), LAST_VALUE(payload) FROM events GROUP BY k"
    )
}

/// Prints a line of the table.
fn measure(name: &str, checkpoints: Option<&Path>) -> Result<(), Box<dyn Error>> {
    let settings = checkpoints.map(|folder| {
        format!(
            "SET 'execution.checkpointing.dir' = '{}'; SET 'execution.checkpointing.interval' = '1 s';",
            folder.display()
        )
    });
    let mut query = Compiler::new().compile(&script(&settings.unwrap_or_default()))?.start()?;
    let mut step = || -> flinkc::Result<(usize, Duration)> {
        let start = Instant::now();
        let rows = query.poll()?.into_iter().flatten().filter(|change| change.kind.adds()).count();
        Ok((rows, start.elapsed()))
    };
    let (mut filled, mut steps) = (0, Vec::new());
    while filled < FILLING_ROWS {
        filled += step()?.0;
    }
    let newest =
        || checkpoints.map(Saved::open).transpose().map(|saved| saved.map(|saved| saved.manifest).unwrap_or_default());
    let (first, start) = (newest()?.header.number, Instant::now());
    while start.elapsed() < MEASURED {
        steps.push(step()?.1);
    }
    drop(query);
    let (last, millis) = (newest()?, |step: Duration| step.as_secs_f64() * 1e3);
    let bytes: u64 = last.nodes.iter().flat_map(|node| &node.tables).map(|table| last.bytes_of(table)).sum();
    steps.sort();
    let [median, most, longest] =
        [0.5, 0.999, 1.0].map(|share| millis(steps[((steps.len() - 1) as f64 * share) as usize]));
    println!(
        "| {name} | {} | {} | {} | {median:.2} | {most:.1} | {longest:.1} |",
        last.header.number - first,
        bytes / 1_000_000,
        steps.len()
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "| checkpoints | taken | MB in the last | steps | median, ms | 99.9%, ms | longest, ms |\n| --- |{}",
        " ---: |".repeat(6)
    );
    measure("none", None)?;
    measure("every second", Some(tempfile::tempdir()?.path()))
}
