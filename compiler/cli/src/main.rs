//! The `flinkc` command. Results go to standard output, and everything else to standard error.

mod analyze;
mod arguments;
mod build;
mod explain;
mod help;
mod home;
mod output;
mod report;
mod run;
mod script;
mod shell;
mod state;
mod table_file;
mod testing;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use flinkc_core::checkpoint::request_savepoint;
use flinkc_driver::{Options, Sampling};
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
        Command::Run { source, flags: RunFlags(launcher) } => run::run(&Script::read(source)?, &launcher),
        Command::Compile { source, output } => {
            let output = output.filter(|path| path != "-").map(|path| Output::new(path, &source.path)).transpose()?;
            let program = Script::read(source)?.compile(&Options::generated())?;
            let module = with_deep_stack(|| flinkc_rustgen::format(flinkc_rustgen::module(&program)));
            output.map_or_else(|| report::print(&module), |output| Ok(output.write(&module)?))
        }
        Command::Build { source, output, functions } => {
            let output = Output::new(output, source.path.iter().chain(&functions))?;
            build::build(&Script::read(source)?, functions.as_deref(), &output)
        }
        Command::Explain { source, view } if view.analyze => analyze::analyze(&Script::read(source)?),
        Command::Explain { source, view } => {
            // The script may be one for `flink_sql!`.
            let program = Script::read(source)?.compile(&Options {
                sampling: Sampling::Always,
                may_spread: true,
                shows_final_rows: true,
                ..Options::hosted()
            })?;
            report::print(&with_deep_stack(|| explain::render(&program, &view)))
        }
        Command::Check { source, from_savepoint, allow_state_loss } => {
            let program = Script::read(source)?
                .check(&Options { is_restored: from_savepoint.is_some(), ..Options::default() })?;
            from_savepoint.map_or(Ok(()), |savepoint| state::compare(&program, &savepoint, allow_state_loss))
        }
        Command::Savepoint { folder, target } => {
            report::print(&format!("{}\n", request_savepoint(&folder, target.as_deref())?.display()))
        }
        Command::State { path } => state::list(&path),
        Command::Shell { init } => shell::run(init),
        Command::Test { paths, update } => testing::run(&paths, update),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "flinkc", &mut script);
            report::print(&String::from_utf8_lossy(&script))
        }
    }
}
