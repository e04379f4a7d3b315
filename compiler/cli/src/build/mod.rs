//! `flinkc build`: has cargo compile the generated Rust against the runtime that this command carries.

mod cache;
mod cargo;

use std::collections::BTreeSet;
use std::path::Path;

use flinkc_connectors::features;
use flinkc_core::Error;
use flinkc_core::checkpoint::{StateOptions, is_in_bucket};
use flinkc_core::error::quoted;
use flinkc_driver::{Options, Program};
use flinkc_plan::limits::with_deep_stack;

use self::cache::Cache;
use crate::output::Output;
use crate::report::Result;
use crate::script::Script;

const LOCK_FILE: &str = include_str!(env!("FLINKC_LOCK_FILE"));

/// The crate's root is the user's file of functions, so that its private items and its `crate::` paths resolve.
const ROOT: &str = "src/main.rs";

/// What follows the user's functions, whose lines thus keep their numbers.
const ROOT_TAIL: &str = "\n#[path = \"job.rs\"]\nmod flinkc_job;\nuse flinkc_job::main;\n";

const JOB_HEAD: &str = "#![forbid(unsafe_code)]

pub fn main() -> ::std::process::ExitCode {
    ::flinkc::__private::cluster::launch::main(JOBS)
}

";

/// Builds an executable. `functions` is the Rust file that defines the script's functions.
pub fn build(script: &Script, functions: Option<&Path>, output: &Output) -> Result<()> {
    let program = script.compile(&Options { may_spread: true, generates_code: true, ..Options::default() })?;
    if functions.is_none() {
        script.refuse_rust_functions(&program, "and no file defines it")?;
    }
    let root = functions.map(read_functions).transpose()?.unwrap_or_default();
    let job = with_deep_stack(|| flinkc_rustgen::format(flinkc_rustgen::jobs(&program)));
    cargo::check_toolchain()?;

    let cache = Cache::lock()?;
    let runtime = cache.unpack_runtime()?;
    let package = cache.write_package(&[
        ("Cargo.toml", &manifest(&runtime, &Vec::from_iter(features(&program)))),
        ("Cargo.lock", LOCK_FILE),
        (ROOT, &(root + ROOT_TAIL)),
        ("src/job.rs", &format!("{JOB_HEAD}{job}")),
    ])?;
    Ok(output.install(&cargo::build(&package, functions.map(|path| (ROOT, path)))?)?)
}

fn read_functions(path: &Path) -> flinkc_core::Result<String> {
    std::fs::read_to_string(path).map_err(|cause| {
        Error::new(format!("cannot read the functions in {}: {cause}", quoted(path.display().to_string())))
    })
}

/// What the jobs need of the runtime. A path that starts with a variable may turn out to be in a bucket.
fn features(program: &Program) -> BTreeSet<&'static str> {
    let states = || program.jobs.iter().map(|job| &job.description.state);
    let may_be_in_bucket = |path: &String| is_in_bucket(Path::new(path)) || path.starts_with("${");
    let uses_bucket = |state: &StateOptions| {
        let checkpoints = state.checkpoints.iter().map(|checkpoints| &checkpoints.folder);
        checkpoints.chain(&state.savepoint_folder).chain(&state.restore_from).any(may_be_in_bucket)
    };
    let optional = [("disk-state", states().any(|state| state.disk.is_some())), ("s3", states().any(uses_bucket))];
    let used = optional.into_iter().filter_map(|(name, is_used)| is_used.then_some(name));
    let tables = program.jobs.iter().flat_map(|job| job.description.tables());
    used.chain(["launch"]).chain(tables.flat_map(features::possible)).collect()
}

/// There is no link-time optimization, which would compile the runtime again for each job. The job's crate still gets
/// its own copy of what is hot, since operators are generic and row access is `#[inline]`.
fn manifest(runtime: &str, features: &[&str]) -> String {
    let rust_version = env!("CARGO_PKG_RUST_VERSION");
    format!(
        r#"[package]
name = "job"
edition = "2024"
rust-version = "{rust_version}"

[dependencies]
flinkc = {{ path = "../{runtime}/flinkc", default-features = false, features = {features:?} }}

# A script need not call every function in the user's file.
[lints.rust]
dead_code = "allow"

[profile.release]
codegen-units = 1

[workspace]
"#
    )
}
