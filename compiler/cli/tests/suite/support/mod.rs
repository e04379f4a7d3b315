//! What the tests share.

mod generated;
mod process;
mod scratch;
#[cfg(feature = "server-tests")]
mod seaweed;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use flinkc_connectors::Instance;
use flinkc_core::Environment;
use flinkc_kernel::dynamic::instantiate;
use flinkc_kernel::interpret::Interpreter;
use flinkc_kernel::job::JobDescription;
pub use generated::{Executable, compile_rust};
pub use process::{Outcome, Run, flinkc};
use regex_automata::meta::Regex;
pub use scratch::Scratch;
#[cfg(feature = "server-tests")]
pub use seaweed::Seaweed;
pub use workers::{Tap, compile_to_spread, free_ports, run_on, run_script_on, wait_until};

/// Opens a job with the interpreter, which starts far sooner than an unoptimized JIT.
pub fn interpreted(job: &JobDescription, environment: Environment) -> flinkc_core::Result<Instance> {
    instantiate(job, environment, |id| Interpreter::new(job.kernels[id.0].clone()))
}

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The files in a folder of the repository that have this extension, in order. There must be some.
pub fn data_files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = repository().join(folder).read_dir().unwrap_or_else(|error| panic!("{folder}: {error}"));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{extension} file");
    paths
}

/// The name that a case goes by in reports and in `FLINKC_CASES`.
pub fn case_id(file: &Path, name: &str) -> String {
    format!("{}/{name}", file.file_stem().unwrap().display())
}

/// Whether an environment variable is set to 1.
pub fn is_on(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| value == "1")
}

/// Whether slow suites run whole.
pub fn is_full() -> bool {
    is_on("FLINKC_FULL")
}

/// A generator that gives the same numbers in every run, unless `FLINKC_SEED` changes.
pub fn seeded_rng() -> fastrand::Rng {
    fastrand::Rng::with_seed(std::env::var("FLINKC_SEED").map_or(0, |seed| seed.parse().expect("a seed is a number")))
}

static FILTER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    std::env::var("FLINKC_CASES")
        .ok()
        .map(|pattern| Regex::new(&pattern).expect("FLINKC_CASES is a regular expression"))
});

/// Whether `FLINKC_CASES` is set.
pub fn is_filtered() -> bool {
    FILTER.is_some()
}

/// Whether `FLINKC_CASES` lets this case run.
pub fn is_selected(id: &str) -> bool {
    FILTER.as_ref().is_none_or(|filter| filter.is_match(id))
}

/// Fails with every fault at once, given each case's name and verdict.
#[track_caller]
pub fn assert_all_pass<'a>(verdicts: impl IntoIterator<Item = (&'a str, Result<(), String>)>) {
    let verdicts: Vec<_> = verdicts.into_iter().collect();
    let faults = verdicts.iter().filter_map(|(id, verdict)| Some(format!("{id}: {}", verdict.as_ref().err()?)));
    let faults: Vec<_> = faults.collect();
    assert!(!verdicts.is_empty(), "no case was selected");
    assert!(faults.is_empty(), "{} of {} cases failed\n\n{}\n", faults.len(), verdicts.len(), faults.join("\n\n"));
}
