//! When checkpoints and savepoints are taken, and the order of the steps that make output exactly-once:
//!
//! 1. The sinks prepare, and the state is frozen. The job goes on, and a thread does the rest.
//! 2. The prepared output is synced.
//! 3. The checkpoint is written. From here on, a restart resumes from it and repeats the next step.
//! 4. The output is committed.

use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Job;
use super::capture::Transactions;
use crate::checkpoint::{CheckpointOptions, Files, Folder, Manifest, Request, Snapshot, Writer};
use crate::connector::Occasion;
use crate::context::Environment;
use crate::error::{Error, Result};
use crate::state::Extent;

/// How often the job looks for a request for a savepoint.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Checkpoints {
    options: CheckpointOptions,
    /// It is away while a checkpoint is being written.
    writer: Option<Writer>,
    writing: Option<JoinHandle<(Writer, Written)>>,
    /// The savepoint that goes with that checkpoint.
    request: Option<Request>,
    started_at: Instant,
    ended_at: Instant,
    polled_at: Instant,
    /// How many in a row have failed.
    failures: u64,
}

/// A checkpoint that has been captured, perhaps with a savepoint of the same moment.
struct Task {
    checkpoint: Snapshot,
    savepoint: Option<(Snapshot, PathBuf)>,
    transactions: Transactions,
    deadline: Option<Instant>,
    files: Files,
}

struct Written {
    checkpoint: Result<()>,
    savepoint: Option<Result<PathBuf>>,
    /// No failure of this is tolerated. A file whose sync has failed may have lost rows, even if the next succeeds.
    output: Result<()>,
    tidied: Result<()>,
}

impl Checkpoints {
    pub fn new(folder: Folder, options: &CheckpointOptions, environment: &Environment) -> Result<Self> {
        // Whoever asked an earlier run has given up.
        Request::take(&folder.path);
        let (writer, now) = (Some(Writer::new(folder, environment.files.clone(), options.retained)?), Instant::now());
        let options = options.clone();
        Ok(Self {
            options,
            writer,
            writing: None,
            request: None,
            started_at: now,
            ended_at: now,
            polled_at: now,
            failures: 0,
        })
    }
}

/// The lock is held until the last write is done.
impl Drop for Checkpoints {
    fn drop(&mut self) {
        self.writing.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}

impl Task {
    fn run(self, writer: &mut Writer) -> Written {
        let number = self.checkpoint.manifest.header.number;
        let output = self.transactions.make_durable();
        let checkpoint = output.clone().and_then(|()| writer.write(self.checkpoint, self.deadline));
        let checkpoint = checkpoint.map_err(|error| error.at(format_args!("checkpoint {number} failed")));
        let write = |(snapshot, folder): (Snapshot, PathBuf)| snapshot.write_savepoint(&folder, &self.files);
        let savepoint = self.savepoint.map(|savepoint| checkpoint.clone().and_then(|()| write(savepoint)));
        if checkpoint.is_err() {
            writer.abandon();
            return Written { checkpoint, savepoint, output, tidied: Ok(()) };
        }
        Written { checkpoint, savepoint, output: self.transactions.commit(), tidied: writer.tidy() }
    }
}

impl Job {
    /// Takes a savepoint and commits the output up to it. The job should then end.
    pub fn stop(&mut self) -> Result<PathBuf> {
        self.guarded(|job| {
            let folder = job.savepoint_folder(None)?;
            job.pause()?;
            let (manifest, transactions) = job.checkpoint_now(Occasion::Savepoint)?;
            let savepoint = job.capture_state(manifest, Extent::Copy)?;
            let path = savepoint.write_savepoint(&folder, &job.environment.files)?;
            job.commit(&transactions).map(|()| path)
        })
    }

    /// Takes a checkpoint at once and waits for it, if the job has checkpoints.
    pub fn checkpoint(&mut self) -> Result<()> {
        self.guarded(|job| {
            job.conclude_checkpoint()?;
            job.start_checkpoint(None)?;
            job.conclude_checkpoint()
        })
    }

    /// It tells a later run which files are this one's to clean up, so no row may be written before it is done.
    /// A job that resumes need not wait, since the checkpoint before it says as much.
    pub(super) fn take_first_checkpoint(&mut self, is_blank: bool) -> Result<()> {
        self.lineage.is_blank = is_blank;
        self.start_checkpoint(None)?;
        self.lineage.is_blank = false;
        if self.lineage.number == 0 { self.conclude_checkpoint() } else { Ok(()) }
    }

    pub(super) fn checkpoint_if_due(&mut self) -> Result<()> {
        let Some(checkpoints) = &mut self.checkpoints else { return Ok(()) };
        if let Some(thread) = &checkpoints.writing {
            return if thread.is_finished() { self.conclude_checkpoint() } else { Ok(()) };
        }
        let (CheckpointOptions { folder, interval, min_pause, .. }, now) = (&checkpoints.options, Instant::now());
        let has_passed = |since: Instant, millis: u64| now - since >= Duration::from_millis(millis);
        let mut request = None;
        if now - checkpoints.polled_at >= POLL_INTERVAL {
            (request, checkpoints.polled_at) = (Request::take(Path::new(folder)), now);
        }
        let is_due = has_passed(checkpoints.started_at, *interval) && has_passed(checkpoints.ended_at, *min_pause);
        if is_due || request.is_some() { self.start_checkpoint(request) } else { Ok(()) }
    }

    /// Takes all steps but the last on this thread, and the checkpoint only if the job has those.
    pub(super) fn checkpoint_now(&mut self, occasion: Occasion) -> Result<(Manifest, Transactions)> {
        self.conclude_checkpoint()?;
        let started = self.writer().map(Writer::start);
        let (manifest, transactions) = self.capture_graph(occasion, started.map_or(0, |(number, _)| number))?;
        transactions.make_durable()?;
        if let Some((number, extent)) = started {
            let checkpoint = self.capture_state(manifest.clone(), extent)?;
            let written = self.writer().map_or(Ok(()), |writer| writer.write(checkpoint, None));
            written.map_err(|error| error.at(format_args!("checkpoint {number} failed")))?;
        }
        Ok((manifest, transactions))
    }

    /// The last step after [`Job::checkpoint_now`].
    pub(super) fn commit(&mut self, transactions: &Transactions) -> Result<()> {
        transactions.commit()?;
        let tidied = self.writer().map_or(Ok(()), Writer::tidy);
        self.confirm(tidied);
        Ok(())
    }

    fn start_checkpoint(&mut self, request: Option<Request>) -> Result<()> {
        let target = request.as_ref().map(|request| self.savepoint_folder(request.target.as_deref())).transpose()?;
        let Some((number, extent)) = self.writer().map(Writer::start) else { return Ok(()) };
        if target.is_some() {
            self.pause()?;
        }
        let (started_at, occasion) =
            (Instant::now(), if target.is_some() { Occasion::Savepoint } else { Occasion::Checkpoint });
        let (manifest, transactions) = self.capture_graph(occasion, number)?;
        let copy = |folder| self.capture_state(manifest.clone(), Extent::Copy).map(|snapshot| (snapshot, folder));
        let savepoint = target.map(copy).transpose()?;
        let checkpoint = self.capture_state(manifest, extent)?;

        let Some(checkpoints) = &mut self.checkpoints else { return Ok(()) };
        let deadline = started_at.checked_add(Duration::from_millis(checkpoints.options.timeout));
        let task = Task { checkpoint, savepoint, transactions, deadline, files: self.environment.files.clone() };
        let mut writer = checkpoints.writer.take().expect("no checkpoint is being written");
        let thread = thread::Builder::new().name("flinkc-checkpoint".into()).spawn(move || {
            let written = task.run(&mut writer);
            (writer, written)
        });
        let thread = thread.map_err(|cause| Error::new(format!("cannot start a thread for a checkpoint: {cause}")))?;
        (checkpoints.writing, checkpoints.request, checkpoints.started_at) = (Some(thread), request, started_at);
        Ok(())
    }

    /// Waits for the checkpoint that is being written, if any, and acts on its outcome.
    fn conclude_checkpoint(&mut self) -> Result<()> {
        let Some(checkpoints) = &mut self.checkpoints else { return Ok(()) };
        let Some(thread) = checkpoints.writing.take() else { return Ok(()) };
        let (writer, written) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if let (Some(request), Some(savepoint)) = (checkpoints.request.take(), &written.savepoint) {
            request
                .answer(&writer.folder.path, savepoint)
                .unwrap_or_else(|error| self.environment.warn(error.message()));
        }
        (checkpoints.writer, checkpoints.ended_at) = (Some(writer), Instant::now());
        checkpoints.failures = if written.checkpoint.is_ok() { 0 } else { checkpoints.failures + 1 };
        written.output?;
        match written.checkpoint {
            Ok(()) => self.confirm(written.tidied),
            Err(error) if checkpoints.failures > checkpoints.options.tolerated_failures => return Err(error),
            Err(error) => self.environment.warn(format_args!("{}; the job goes on, and tries again", error.message())),
        }
        Ok(())
    }

    fn confirm(&mut self, tidied: Result<()>) {
        self.sinks().for_each(|sink| sink.confirm());
        tidied.unwrap_or_else(|error| self.environment.warn(error.message()));
    }

    fn writer(&mut self) -> Option<&mut Writer> {
        self.checkpoints.as_mut()?.writer.as_mut()
    }

    fn savepoint_folder(&self, target: Option<&Path>) -> Result<PathBuf> {
        let folder = target.or(self.options.savepoint_folder.as_deref().map(Path::new));
        folder.map(Into::into).ok_or_else(|| {
            Error::new("the job has no folder for savepoints").with_help("SET 'execution.checkpointing.savepoint-dir'")
        })
    }
}
