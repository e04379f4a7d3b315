//! The `flinkc` command. Results go to standard output, and everything else to standard error.

mod arguments;
mod build;
mod explain;
mod output;
mod report;
mod script;

use std::process::ExitCode;

use clap::Parser;
use flinkc_connectors::launch::Launcher;
use flinkc_core::Environment;
use flinkc_driver::{Options, Program};
use flinkc_plan::limits::with_deep_stack;

use crate::arguments::{Command, RunFlags};
use crate::output::Output;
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
        Command::Compile { source, output } => {
            let output = output.filter(|path| path != "-").map(|path| Output::new(path, &source.path)).transpose()?;
            let module = rust_module(&Script::read(source)?)?;
            output.map_or_else(|| report::print(&module), |output| Ok(output.write(&module)?))
        }
        Command::Build { source, output, functions } => {
            let output = Output::new(output, source.path.iter().chain(&functions))?;
            let program = Script::read(source)?.compile(&Options::default())?;
            Ok(build::build(&program, functions.as_deref(), &output)?)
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

fn rust_module(script: &Script) -> Result<String> {
    let program = script.compile(&Options::default())?;
    Ok(with_deep_stack(|| flinkc_rustgen::format(flinkc_rustgen::jobs(&program))))
}
