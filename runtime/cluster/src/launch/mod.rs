//! Runs a script's jobs from a command line. `flinkc run` and built executables share it, and so take the same flags.

mod flags;
mod restart;
mod signals;
mod watching;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use flinkc_connectors::console::Format;
use flinkc_connectors::{BuiltJob, Instance, resolve_paths, write_lines};
use flinkc_core::checkpoint::{Saved, StateOptions};
use flinkc_core::error::Outlook;
use flinkc_core::job::{IDLE_PAUSE, Job};
use flinkc_core::parallel::{KEY_GROUPS, Seat};
use flinkc_core::terminal::Standard;
use flinkc_core::{Environment, Error, Result};
use tracing::level_filters::LevelFilter;

use self::flags::help;
pub use self::flags::{FLAGS, Flag};
use self::restart::Restarts;
use self::watching::Watcher;
use crate::peers::{Agenda, Meeting, Peers, Secret};
use crate::team::{Team, cores, useful_threads};

/// Runs jobs as the [`FLAGS`] ask.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launcher {
    format: Format,
    savepoint: Option<String>,
    allows_loss: bool,
    parallelism: Option<usize>,
    peers: Vec<String>,
    index: Option<usize>,
    listen: Option<String>,
    secret_file: Option<PathBuf>,
    is_quiet: bool,
    metrics: Option<String>,
    log: Option<LevelFilter>,
}

impl Launcher {
    /// One for a program that has its own use for standard error: it shows no progress and no summary.
    pub fn embedded() -> Self {
        Self { is_quiet: true, ..Self::default() }
    }

    /// Whether it starts from a savepoint.
    pub fn restores(&self) -> bool {
        self.savepoint.is_some()
    }

    /// Whether it prints only the final rows of a result that ends.
    pub fn shows_final_rows(&self) -> bool {
        self.format.shows_final_rows()
    }

    /// Whether it is one of several processes, which must all come to the same plan.
    pub fn has_peers(&self) -> bool {
        self.peers.len() > 1
    }

    /// Runs each job to its end before it starts the next, which may read what it wrote. A savepoint is of one job,
    /// and those before that have had their turn.
    pub fn run(&self, jobs: &[(StateOptions, impl Fn(Seat) -> Result<Instance> + Sync)]) -> Result<()> {
        watching::start_log(self.log)?;
        self.run_all(jobs, None)
    }

    /// The same without any handler of signals. It ends with [`Error::closed_output`] soon after `cancel` is set.
    pub fn run_until(
        &self,
        jobs: &[(StateOptions, impl Fn(Seat) -> Result<Instance> + Sync)],
        cancel: &AtomicBool,
    ) -> Result<()> {
        self.run_all(jobs, Some(cancel))
    }

    /// Whoever gives no `cancel` leaves the signals to it.
    fn run_all(
        &self,
        jobs: &[(StateOptions, impl Fn(Seat) -> Result<Instance> + Sync)],
        cancel: Option<&AtomicBool>,
    ) -> Result<()> {
        let numbers: Vec<usize> = jobs.iter().map(|(options, _)| options.number).collect();
        let restored = self.savepoint.as_ref().map(|path| position_of(Path::new(path), &numbers)).transpose()?;
        let plan = jobs.iter().fold(0u64, |plans, (options, _)| plans.rotate_left(7) ^ options.cluster.plan);
        let (peers, mut position) = (self.listen(plan)?, restored.unwrap_or(0));
        let mut restarts = Vec::from_iter(jobs.iter().map(|(options, _)| Restarts::new(options.restart)));
        // Only the first of several processes learns the figures of all.
        let speaks = !self.is_quiet && self.index.unwrap_or(0) == 0;
        let watcher = Watcher::new(jobs.len(), speaks, self.metrics.as_deref())?;
        let may_restart = AtomicBool::new(false);
        while let Some((options, _)) = jobs.get(position) {
            check_cancel(cancel)?;
            let meeting = peers.as_ref().map(|peers| self.meet(peers, position, options)).transpose();
            let attempt = meeting.and_then(|meeting| {
                // A process that has been started anew is at another job, and the leader's counts.
                position = meeting.as_ref().map_or(position, |meeting| meeting.job);
                let (options, open) = &jobs[position];
                let open =
                    |seat| Ok(watcher.attach(position, open(seat)?.printing(self.format, Box::new(Standard::Output))));
                let is_restored = restored == Some(position);
                watcher.show(position, || self.attempt(options, &open, is_restored, meeting, &may_restart, cancel))
            });
            let error = match attempt {
                Ok(has_finished) => {
                    position = if has_finished { position + 1 } else { jobs.len() };
                    may_restart.store(false, Ordering::Relaxed);
                    continue;
                }
                Err(error) if error.outlook() == Outlook::Passing => error,
                Err(error) if error.outlook() == Outlook::Unknown && may_restart.load(Ordering::Relaxed) => error,
                Err(error) => return Err(error),
            };
            let Some(pause) = restarts[position].after_failure(Instant::now()) else { return Err(error) };
            let (message, count, millis) = (error.message(), restarts[position].count(), pause.as_millis());
            Environment::new(Some("UTC"))?.warn(format_args!("{message}; restart {count} follows in {millis} ms"));
            watcher.note_restart(position);
            wait(pause, cancel)?;
        }
        Ok(())
    }

    /// Tells whether the job came to its end, and was not stopped.
    fn attempt(
        &self,
        options: &StateOptions,
        open: &(dyn Fn(Seat) -> Result<Job> + Sync),
        is_restored: bool,
        meeting: Option<Meeting>,
        may_restart: &AtomicBool,
        cancel: Option<&AtomicBool>,
    ) -> Result<bool> {
        let mut options = resolve_paths(options.clone())?;
        options.allows_loss |= self.allows_loss;
        if is_restored {
            options.restore_from.clone_from(&self.savepoint);
        }
        let listen = || signals::Stop::listen(options.savepoint_folder.is_some());
        let (signals, never) = (cancel.is_none().then(listen).transpose()?, AtomicBool::new(false));
        let (stop, cancel) = (signals.as_ref().map_or(&never, |signals| signals.flag()), cancel.unwrap_or(&never));
        let team = Team { options: &options, open, stop, cancel, may_restart };
        match meeting {
            Some(meeting) => team.run_with_peers(meeting),
            None => team.run(self.parallelism.or(options.cluster.parallelism)),
        }
    }

    fn listen(&self, plan: u64) -> Result<Option<Peers>> {
        let (Some(index), true) = (self.index, self.has_peers()) else { return Ok(None) };
        let secret = Secret::read(self.secret_file.as_deref())?;
        Peers::new(self.peers.clone(), index, self.listen.as_deref(), secret, plan).map(Some)
    }

    fn meet(&self, peers: &Peers, job: usize, options: &StateOptions) -> Result<Meeting> {
        let processes = self.peers.len();
        let workers =
            self.parallelism.or(options.cluster.parallelism).unwrap_or(processes * cores().min(KEY_GROUPS / processes));
        if !workers.is_multiple_of(processes) {
            return Err(Error::new(format!("a parallelism of {workers} cannot be divided among {processes} peers"))
                .with_help(format!("give --parallelism {}", workers.next_multiple_of(processes))));
        }
        peers.meet(
            Agenda { job, threads: useful_threads(workers / processes)?, session: fastrand::u64(1..) },
            &options.cluster,
        )
    }
}

fn check_cancel(cancel: Option<&AtomicBool>) -> Result<()> {
    if cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed)) { Err(Error::closed_output()) } else { Ok(()) }
}

fn wait(pause: Duration, cancel: Option<&AtomicBool>) -> Result<()> {
    let start = Instant::now();
    while let Some(rest) = pause.checked_sub(start.elapsed()) {
        check_cancel(cancel)?;
        std::thread::sleep(rest.min(5 * IDLE_PAUSE));
    }
    Ok(())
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
            (launcher.run(&Vec::from_iter(jobs.iter().map(|&(options, open)| (options(), open)))), ExitCode::FAILURE)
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
