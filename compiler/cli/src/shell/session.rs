//! Runs statements one after another, and keeps what they define.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use flinkc_cluster::launch::Launcher;
use flinkc_connectors::Instance;
use flinkc_connectors::console::Format;
use flinkc_core::parallel::Seat;
use flinkc_core::{Environment, Error};
use flinkc_driver::{Diagnostic, Options, Sampling};
use flinkc_kernel::job::JobDescription;
use flinkc_table::Origin;
use flinkc_table::api::TableEnvironment;

use super::live::LiveTable;
use super::statements::{Command, split};
use crate::report::{self, Failure, Result};
use crate::run::{reads_standard_input, starter};
use crate::script::find_rust_function;

const RESULT_MODE: &str = "sql-client.execution.result-mode";

/// What follows some statements.
#[derive(PartialEq, Eq)]
pub enum Next {
    /// More of them.
    GoOn,
    /// The end of the shell.
    Quit,
}

/// The definitions and options so far.
pub struct Session<'a> {
    environment: TableEnvironment,
    cancel: &'a AtomicBool,
    can_draw: bool,
}

impl<'a> Session<'a> {
    /// One without definitions, whose statements stop once `cancel` is set.
    pub fn new(cancel: &'a AtomicBool, can_draw: bool) -> Self {
        let options = Options { sampling: Sampling::ToChoose, may_spread: true, ..Options::default() };
        Self { environment: TableEnvironment::with_options(options), cancel, can_draw }
    }

    /// The tables, views, columns and functions that a query can use.
    pub fn names(&self) -> BTreeSet<String> {
        self.environment.inspect(|session| session.names())
    }

    /// Runs the statements of a text, up to the first that fails or is cancelled. A typed text has no `file`.
    pub fn run(&self, text: &str, file: Option<&str>) -> Result<Next> {
        self.cancel.store(false, Ordering::Relaxed);
        let ((ended, rest), mut line, mut counted) = (split(text), 1, 0);
        for range in ended.into_iter().chain(rest) {
            line += text[std::mem::replace(&mut counted, range.start)..range.start].matches('\n').count();
            let origin = file.map_or_else(|| "the prompt".into(), |file| format!("line {line} of {file}"));
            let outcome = match Command::of(&text[range.clone()]) {
                Some(Command::Quit) => return Ok(Next::Quit),
                Some(Command::Help) => report::print(include_str!("help.txt")),
                None => self.execute(&text[range], &origin),
            };
            if self.cancel.load(Ordering::Relaxed) {
                // The terminal has echoed `^C`.
                report::say("");
                report::note("cancelled");
                break;
            }
            outcome?;
        }
        Ok(Next::GoOn)
    }

    fn execute(&self, statement: &str, origin: &str) -> Result<()> {
        let refuse = |error| Failure::Script(self.environment.report(error, report::is_colored()).to_string());
        let program = self.environment.at(Origin::Named(origin.into())).compile_sql(statement).map_err(refuse)?;
        program.notes.iter().filter(|note| !note.contains(RESULT_MODE)).for_each(|note| report::note(note));
        if let Some(error) = find_rust_function(&program, "which the shell cannot compile") {
            return Err(refuse(error));
        }
        if let Some(job) = program.jobs.iter().find(|job| reads_standard_input(job)) {
            let error = Diagnostic::new(job.span, "this reads standard input, which the statements come from");
            return Err(refuse(error.help("read a file, or use `flinkc run`")));
        }
        Ok(program.jobs.iter().try_for_each(|job| self.run_job(&job.description))?)
    }

    fn run_job(&self, job: &JobDescription) -> std::result::Result<(), Error> {
        let mode = self.environment.inspect(|session| session.option(RESULT_MODE).map(|it| it.trim().to_lowercase()));
        let (mode, start) = (mode.as_deref().unwrap_or("table"), starter(job));
        let environment = Environment::new(job.zone.as_deref())?;
        let launch = |open: &(dyn Fn(Seat) -> flinkc_core::Result<Instance> + Sync)| {
            Launcher::embedded().run_until(&[(job.state.clone(), open)], self.cancel)
        };
        // A restored job does not repeat its earlier changes, which a live table would lack.
        let may_be_restored = job.state.checkpoints.is_some() || job.state.restore_from.is_some();
        let is_live = self.can_draw && mode == "table" && !may_be_restored;
        if let Some(result) = job.result().filter(|result| is_live && result.updating) {
            let live = LiveTable::new(result, environment);
            let open = |seat: Seat| {
                if seat.leads() {
                    live.clear();
                }
                let mut instance = start(live.environment().seated(seat))?;
                if let Some((node, _)) = instance.result.take() {
                    instance.job.add_sink(node, Box::new(live.clone()));
                }
                Ok(instance)
            };
            return live.show(self.cancel, || launch(&open));
        }
        launch(&|seat| {
            let mut instance = start(environment.clone().seated(seat))?;
            if let Some((_, result)) = &mut instance.result {
                // The console shows each change of a result that has no end.
                result.bounded &= mode != "tableau";
            }
            let format = if mode == "changelog" { Format::Changelog } else { Format::Table };
            Ok(Instance { job: instance.printing(format, Box::new(io::stdout())), inputs: Vec::new(), result: None })
        })
    }
}
