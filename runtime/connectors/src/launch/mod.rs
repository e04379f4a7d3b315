//! Runs a script's jobs from a command line. `flinkc run` and built executables share it, and so take the same flags.

mod flags;
mod restart;
mod signals;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use flinkc_core::checkpoint::{Saved, StateOptions};
use flinkc_core::{Environment, Error, Result};

use self::flags::help;
pub use self::flags::{FLAGS, Flag};
use self::restart::Restarts;
use crate::console::Format;
use crate::stdout::write_lines;
use crate::{Instance, resolve_paths};

/// A job of a built executable: its options, and the function that opens it.
pub type BuiltJob = (fn() -> StateOptions, fn() -> Result<Instance>);

/// Runs jobs as the [`FLAGS`] ask.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launcher {
    format: Format,
    savepoint: Option<String>,
    allows_loss: bool,
}

impl Launcher {
    /// Whether it starts from a savepoint.
    pub fn restores(&self) -> bool {
        self.savepoint.is_some()
    }

    /// Runs each job to its end before it starts the next, which may read what it wrote. A savepoint is of one job,
    /// and those before that have had their turn.
    pub fn run(&self, jobs: Vec<(StateOptions, impl Fn() -> Result<Instance>)>) -> Result<()> {
        let numbers: Vec<usize> = jobs.iter().map(|(options, _)| options.number).collect();
        let restored = self.savepoint.as_ref().map(|path| position_of(Path::new(path), &numbers)).transpose()?;
        for (position, (options, open)) in jobs.into_iter().enumerate().skip(restored.unwrap_or(0)) {
            let mut options = resolve_paths(options)?;
            options.allows_loss |= self.allows_loss;
            if restored == Some(position) {
                options.restore_from.clone_from(&self.savepoint);
            }
            if !self.run_job(&options, open)? {
                break;
            }
        }
        Ok(())
    }

    /// Tells whether the job came to its end, and was not stopped.
    fn run_job(&self, options: &StateOptions, open: impl Fn() -> Result<Instance>) -> Result<bool> {
        let (mut restarts, mut has_begun) = (Restarts::new(options.restart), false);
        loop {
            let attempt = open().and_then(|instance| {
                let mut job = instance.printing(self.format, Box::new(io::stdout()));
                let stop = signals::Stop::listen(options.savepoint_folder.is_some())?;
                job.begin(options, None)?;
                has_begun = true;
                job.run(stop.flag()).map(|()| job.has_finished())
            });
            // What keeps a job from beginning at all is a mistake, and no passing failure.
            let Err(error) = &attempt else { return attempt };
            let pause = (has_begun && !error.is_closed_output()).then(|| restarts.after_failure(Instant::now()));
            let Some(pause) = pause.flatten() else { return attempt };
            let (message, count) = (error.message(), restarts.count());
            Environment::new(Some("UTC"))?
                .warn(format_args!("{message}; restart {count} follows in {} ms", pause.as_millis()));
            std::thread::sleep(pause);
        }
    }
}

/// The position of the job that a savepoint is of, among jobs with these [`StateOptions::number`]s.
pub fn position_of(savepoint: &Path, numbers: &[usize]) -> Result<usize> {
    let wanted = match numbers.iter().max() {
        // The file may be gone, if the job has checkpoints that stand for it.
        Some(1) => 1,
        _ => Saved::open(savepoint)?.manifest.header.job_number.max(1),
    };
    numbers.iter().position(|&number| number == wanted).ok_or_else(|| {
        Error::new(format!("{} is of job {wanted} of its script, and this script has no such job", savepoint.display()))
            .with_help("keep the queries and INSERTs before it; they are not run again")
    })
}

/// The `main` of a built executable.
pub fn main(jobs: &[BuiltJob]) -> ExitCode {
    const BAD_USAGE: u8 = 2;
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let (outcome, failure) = match Launcher::from_arguments(arguments) {
        Ok(Some(launcher)) => {
            (launcher.run(jobs.iter().map(|&(options, open)| (options(), open)).collect()), ExitCode::FAILURE)
        }
        Ok(None) => (write_lines(io::stdout(), help(&program.to_string_lossy()).as_bytes()), ExitCode::FAILURE),
        Err(error) => (Err(error), BAD_USAGE.into()),
    };
    match outcome {
        Err(error) if !error.is_closed_output() => {
            // If standard error is closed too, the status is all that is left to say it with.
            _ = writeln!(io::stderr(), "error: {error}");
            failure
        }
        _ => ExitCode::SUCCESS,
    }
}
