//! What is seen of running jobs. The metrics are tested in `tests/connectors`, with Prometheus's own parser.

mod analysis;
mod embedding;
mod log;
#[cfg(target_os = "linux")]
mod progress;
mod summary;

use std::fmt::Write;

use crate::support::{Outcome, Run, Scratch};

/// Small chunks, so that all workers decode some.
const EVENTS: &str = "SET 'flinkc.source.chunk-size' = '1 kb';
    CREATE TABLE events (k INT, second BIGINT, ts AS TO_TIMESTAMP_LTZ(second, 0), WATERMARK FOR ts AS ts)
    WITH ('connector' = 'filesystem', 'path' = 'events.csv', 'format' = 'csv', 'dead-letter.path' = 'bad.json');
    CREATE TABLE plain (k INT, second BIGINT)
    WITH ('connector' = 'filesystem', 'path' = 'events.csv', 'format' = 'csv', 'dead-letter.path' = 'bad.json');";
const WINDOWS: &str = "SELECT k, COUNT(*) AS n FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '100' SECOND)
    GROUP BY k, window_start, window_end";
const ENDLESS: &str = "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000');";

/// 2,000 rows in order of time with 4 keys, one to the second, and among them 3 that are late and 2 that are bad.
fn folder() -> Scratch {
    let (folder, mut rows) = (Scratch::new(), String::new());
    for second in 0..2000 {
        _ = writeln!(rows, "{},{second}", second % 4);
        match second {
            700 | 1200 | 1900 => _ = writeln!(rows, "{},5", second % 3),
            300 | 1500 => rows += "x,y\n",
            _ => {}
        }
    }
    folder.write("events.csv", rows);
    folder
}

fn run(folder: &Scratch, flags: &[&str], statements: &str) -> Outcome {
    folder.flinkc(&["run", "-e", &format!("{EVENTS} {statements}")]).args(flags).run()
}

/// The lines of standard error that sum up a job, once it is certain that the process succeeded.
#[track_caller]
fn summaries(outcome: Outcome) -> Vec<String> {
    outcome.failure(0).lines().filter_map(|line| line.strip_prefix("summary: ")).map(Into::into).collect()
}
