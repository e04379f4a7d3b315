//! `flinkc run`.

use std::sync::OnceLock;

use flinkc_cluster::launch::Launcher;
use flinkc_connectors::Instance;
use flinkc_core::Environment;
use flinkc_driver::{CompiledJob, Diagnostic, Options, Sampling};
use flinkc_jit::MachineCode;
use flinkc_kernel::job::{JobDescription, Work};
use flinkc_plan::limits::with_deep_stack;

use crate::report::Result;
use crate::script::Script;

/// Runs a script with the JIT, once it is known that every job can start.
pub fn run(script: &Script, launcher: &Launcher) -> Result<()> {
    run_with(script, launcher, Options::default(), |_, instance| instance)
}

/// The same with other `options`. `complete` gets each instance, with the position of its job.
pub fn run_with(
    script: &Script,
    launcher: &Launcher,
    options: Options,
    complete: impl Fn(usize, Instance) -> Instance + Copy + Sync,
) -> Result<()> {
    let program = script.compile(&Options {
        sampling: if launcher.has_peers() { Sampling::Never } else { Sampling::ToChoose },
        may_spread: true,
        is_restored: launcher.restores(),
        shows_final_rows: launcher.shows_final_rows(),
        ..options
    })?;
    script.refuse_rust_functions(&program, "which `flinkc run` cannot compile")?;
    if script.is_from_standard_input()
        && let Some(job) = program.jobs.iter().find(|job| reads_standard_input(job))
    {
        let error = Diagnostic::new(job.span, "this reads standard input, which the script itself came from");
        return Err(script.refuse(&error.help("give the script as a file, or with -e")));
    }
    let jobs = program.jobs.iter().enumerate().map(|(position, job)| {
        let (job, start) = (&job.description, starter(&job.description));
        let open = move |seat| Ok(complete(position, start(Environment::new(job.zone.as_deref())?.seated(seat))?));
        (job.state.clone(), open)
    });
    Ok(launcher.run(&Vec::from_iter(jobs))?)
}

/// Opens a job for one worker after another, with code that is compiled for the first.
pub fn starter(job: &JobDescription) -> impl Fn(Environment) -> flinkc_core::Result<Instance> + Sync {
    let code = OnceLock::new();
    move |environment| {
        with_deep_stack(|| code.get_or_init(|| MachineCode::compile(job)).clone()?.start(job, environment, &|_| None))
    }
}

/// Whether one of its tables is standard input.
pub fn reads_standard_input(job: &CompiledJob) -> bool {
    let names_it = |(key, value): &(String, String)| key == "path" && matches!(value.as_str(), "-" | "/dev/stdin");
    let mut works = job.description.nodes.iter().map(|node| &node.work);
    works.any(|work| matches!(work, Work::Scan { source, .. } if source.table.options.iter().any(names_it)))
}
