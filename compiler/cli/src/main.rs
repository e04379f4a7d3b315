//! The `flinkc` command. Results go to standard output, and everything else to standard error.

mod arguments;
mod explain;
mod report;
mod script;

use std::process::ExitCode;

use clap::Parser;
use flinkc_connectors::launch::Launcher;
use flinkc_core::Environment;
use flinkc_driver::{Options, Program};
use flinkc_plan::limits::with_deep_stack;

use crate::arguments::{Command, RunFlags};
use crate::report::Result;
use crate::script::Script;

fn main() -> ExitCode {
    report::conclude(execute(Command::parse()))
}

fn execute(command: Command) -> Result<()> {
    match command {
        Command::Run { source, flags: RunFlags(launcher) } => {
            run(&Script::read(source)?.compile(&Options::default())?, &launcher)
        }
        Command::Explain { source, view } => {
            let program = Script::read(source)?.compile(&Options::default())?;
            report::print(&with_deep_stack(|| explain::render(&program, &view)))
        }
        Command::Check { source } => Script::read(source)?.compile(&Options::default()).map(drop),
    }
}

fn run(program: &Program, launcher: &Launcher) -> Result<()> {
    let jobs = program.jobs.iter().map(|job| {
        let job = &job.description;
        || with_deep_stack(|| flinkc_jit::start(job, Environment::new(job.zone.as_deref())?))
    });
    Ok(launcher.run(jobs)?)
}
