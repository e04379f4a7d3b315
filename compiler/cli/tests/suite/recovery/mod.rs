//! Checkpoints, savepoints, upgrades and state beyond memory: whatever happens to a job, its committed output is that
//! of an undisturbed run.

#[cfg(all(unix, feature = "server-tests"))]
mod buckets;
mod damage;
mod expiry;
mod fixtures;
mod injection;
#[cfg(unix)]
mod kills;
mod output;
#[cfg(unix)]
mod peers;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod rescaling;
mod restarts;
#[cfg(unix)]
mod savepoints;
mod sizes;
mod sources;
mod upgrades;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use flinkc_connectors::console::Format;
use flinkc_core::connector::Progress;
use flinkc_core::job::Job;
use flinkc_core::types::Timestamp;
use flinkc_core::{Environment, Result};
use flinkc_kernel::job::JobDescription;

use crate::support::{Scratch, interpreted};

const CHECKPOINTS: &str = "SET 'execution.checkpointing.dir' = '${DIR}/checkpoints';";
const EVERY_HOUR: &str = "SET 'execution.checkpointing.interval' = '1 h';";
const ON_DISK: &str =
    "SET 'state.backend.type' = 'rocksdb'; SET 'state.backend.rocksdb.memory.fixed-per-slot' = '256 kb';";
const EVENTS: &str = "
    CREATE TABLE events (id BIGINT, k INT, v INT, second BIGINT, ts AS TO_TIMESTAMP_LTZ(second, 0), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
    WITH ('connector' = 'filesystem', 'path' = '${DIR}/events.csv', 'format' = 'csv');";
const TOTALS: &str = "SELECT k, COUNT(*) AS n, SUM(v) AS total, COUNT(DISTINCT v) AS kinds FROM events GROUP BY k";

/// Rows for [`EVENTS`], ten to the second and a little out of order.
fn events(rows: u64, keys: u32) -> String {
    let mut random = fastrand::Rng::with_seed(rows);
    (0..rows).fold(String::new(), |mut text, id| {
        _ = writeln!(text, "{id},{},{},{}", random.u32(..keys), random.u32(..50), id / 10 + random.u64(..2));
        text
    })
}

/// Writes the changes of a query to the folder `out`, with further options of that table.
fn into_files(query: &str, options: &str) -> String {
    format!(
        "CREATE TABLE output WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/out', 'format' = 'debezium-json' {options}) AS {query};"
    )
}

/// Every file at or below a path, in order.
fn files_below(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return Vec::from_iter(path.is_file().then(|| path.into())) };
    let mut files: Vec<_> = entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect();
    files.sort();
    files
}

fn name_of(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

/// What a reader of a table finds.
fn committed(table: &Path) -> String {
    let visible = files_below(table).into_iter().filter(|file| !name_of(file).starts_with(['.', '_']));
    visible.map(|file| fs::read_to_string(file).unwrap()).collect()
}

/// What changes in Debezium's JSON add up to.
fn net(changes: &str) -> BTreeMap<String, i64> {
    let mut table = BTreeMap::new();
    for change in changes.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()) {
        for (side, weight) in [("before", -1), ("after", 1)].into_iter().filter(|(side, _)| !change[side].is_null()) {
            *table.entry(change[side].to_string()).or_default() += weight;
        }
    }
    table.retain(|_, copies| *copies != 0);
    table
}

/// A folder in which jobs run on this thread, under a clock that the test sets.
struct World {
    folder: Scratch,
    environment: Environment,
    clock: Arc<AtomicI64>,
    said: Arc<Mutex<String>>,
}

impl World {
    fn new() -> Self {
        let (clock, said) = (Arc::new(AtomicI64::new(1_700_000_000_000)), Arc::<Mutex<String>>::default());
        let (now, log) = (clock.clone(), said.clone());
        let say = Arc::new(move |text: &str| log.lock().unwrap().extend([text, "\n"]));
        let environment = Environment {
            clock: Arc::new(move || Timestamp::from_millis(now.load(Ordering::Relaxed))),
            warnings: say.clone(),
            notes: say,
            ..Environment::new(Some("UTC")).unwrap()
        };
        Self { folder: Scratch::new(), environment, clock, said }
    }

    fn with_events(rows: u64, keys: u32) -> Self {
        let world = Self::new();
        world.folder.write("events.csv", events(rows, keys));
        world
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn pass(&self, millis: i64) {
        self.clock.fetch_add(millis, Ordering::Relaxed);
    }

    /// The warnings and notes since the last call.
    fn said(&self) -> String {
        std::mem::take(&mut self.said.lock().unwrap())
    }

    fn fill_in(&self, script: &str) -> String {
        script.replace("${DIR}", self.folder.path().to_str().unwrap())
    }

    /// The last job of a script.
    fn compile(&self, script: &str) -> JobDescription {
        let script = self.fill_in(script);
        let program = flinkc_driver::compile(&script, &Default::default());
        program
            .unwrap_or_else(|error| panic!("{}", error.render("script", &script, false)))
            .jobs
            .pop()
            .unwrap()
            .description
    }

    fn begin(&self, description: &JobDescription) -> Result<Job> {
        let mut job =
            interpreted(description, self.environment.clone())?.printing(Format::Changelog, Box::new(std::io::sink()));
        job.begin(&description.state, None).map(|()| job)
    }

    fn start(&self, script: &str) -> Result<Job> {
        self.begin(&self.compile(script))
    }

    fn run(&self, script: &str) -> Result<()> {
        self.start(script)?.run(&false.into())
    }

    /// Takes a checkpoint after each of so many reads of so many rows, and then drops the job as a crash would.
    fn crash_after(&self, script: &str, reads: usize, rows: usize) {
        let mut job = self.start(script).unwrap();
        job.limit_reads(rows);
        for _ in 0..reads {
            assert_eq!(job.step(), Ok(Progress::More));
            job.checkpoint().unwrap();
        }
    }

    fn output(&self) -> String {
        committed(&self.path("out"))
    }

    /// The names of the checkpoint folder's files that start with `prefix`.
    fn checkpoint_files(&self, prefix: &str) -> Vec<String> {
        let names = files_below(&self.path("checkpoints")).into_iter().map(|file| name_of(&file).to_owned());
        names.filter(|name| name.starts_with(prefix)).collect()
    }
}

/// Reads all that a job over monitored folders can find now.
fn catch_up(world: &World, job: &mut Job) {
    world.pass(1);
    while job.step().unwrap() == Progress::More {}
}

/// [`TOTALS`] into files, with these settings and a checkpoint only when the test takes one.
fn totals_job(settings: &str) -> String {
    format!("{CHECKPOINTS} {EVERY_HOUR} {settings} {EVENTS} {}", into_files(TOTALS, ""))
}

/// The output of a script over so many events when nothing happens to it.
fn undisturbed(script: &str, rows: u64, keys: u32) -> String {
    let world = World::with_events(rows, keys);
    world.run(&script.replace(CHECKPOINTS, "")).unwrap();
    let output = world.output();
    assert!(!output.is_empty());
    output
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in: {text}");
}
