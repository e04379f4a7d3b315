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
use super::{Share, Summons};
use crate::checkpoint::{CheckpointOptions, Files, Folder, Manifest, Request, Snapshot, Writer};
use crate::connector::Occasion;
use crate::context::Environment;
use crate::error::{Error, Result};
use crate::state::Extent;
use crate::watch::{CheckpointCost, LOG_TARGET};

pub struct Checkpoints {
    options: CheckpointOptions,
    /// It is away while a checkpoint is being written.
    writer: Option<Writer>,
    writing: Option<JoinHandle<(Writer, Written)>>,
    /// A checkpoint that waits for the shares of the other workers.
    waiting: Option<Task>,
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
    started_at: Instant,
    deadline: Option<Instant>,
    files: Files,
    /// Whether the other workers have written their shares.
    shared: Result<()>,
}

struct Written {
    number: u64,
    checkpoint: Result<CheckpointCost>,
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
            waiting: None,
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
        let checkpoint = output
            .clone()
            .and(self.shared)
            .and_then(|()| writer.write(self.checkpoint, self.started_at, self.deadline));
        let checkpoint = checkpoint.map_err(|error| error.at(format_args!("checkpoint {number} failed")));
        let write = |(snapshot, folder): (Snapshot, PathBuf)| snapshot.write_savepoint(&folder, &self.files);
        let savepoint = self.savepoint.map(|savepoint| checkpoint.clone().and_then(|_| write(savepoint)));
        if checkpoint.is_err() {
            writer.abandon();
            return Written { number, checkpoint, savepoint, output, tidied: Ok(()) };
        }
        Written { number, checkpoint, savepoint, output: self.transactions.commit(), tidied: writer.tidy() }
    }
}

impl Job {
    /// Takes a savepoint and commits the output up to it. The job should then end.
    pub fn stop(&mut self, mut shares: Vec<Share>) -> Result<PathBuf> {
        self.guarded(|job| {
            let folder = job.savepoint_folder(None)?;
            job.pause_if_alone()?;
            let (manifest, transactions) = job.checkpoint_now(Occasion::Savepoint, &mut shares)?;
            job.post(&shares);
            let mut savepoint = job.capture_state(manifest, Extent::Copy)?;
            savepoint.shares = shares.into_iter().map(|share| share.savepoint).collect();
            let path = savepoint.write_savepoint(&folder, &job.environment.files)?;
            job.commit(&transactions).map(|()| path)
        })
    }

    /// Stops, and says so.
    pub fn stop_with(&mut self, shares: Vec<Share>) -> Result<()> {
        let savepoint = self.stop(shares)?;
        self.environment.note(format_args!("stopped with the savepoint {}", savepoint.display()));
        tracing::info!(target: LOG_TARGET, job = self.name(), "job stopped");
        Ok(())
    }

    /// What the other workers must do before the leader can stop.
    pub fn summon_stop(&mut self) -> Result<Summons> {
        self.guarded(|job| job.conclude_checkpoint().and_then(|()| Ok(job.summons(Some(job.savepoint_folder(None)?)))))
    }

    /// Takes a checkpoint at once and waits for it, if the job has checkpoints.
    pub fn checkpoint(&mut self) -> Result<()> {
        self.guarded(|job| {
            job.conclude_checkpoint()?;
            job.start_checkpoint()?;
            job.conclude_checkpoint()
        })
    }

    /// Whether it is time for a checkpoint. It acts on the outcome of one that has been written meanwhile.
    pub fn is_checkpoint_due(&mut self) -> Result<bool> {
        if self.checkpoints.as_ref().and_then(|it| it.writing.as_ref()).is_some_and(JoinHandle::is_finished) {
            self.conclude_checkpoint()?;
        }
        let is_idle = |checkpoints: &&mut Checkpoints| checkpoints.writing.is_none() && checkpoints.waiting.is_none();
        let Some(checkpoints) = self.checkpoints.as_mut().filter(is_idle) else { return Ok(false) };
        let (CheckpointOptions { folder, interval, min_pause, .. }, now) = (&checkpoints.options, Instant::now());
        let has_passed = |since: Instant, millis: u64| now - since >= Duration::from_millis(millis);
        if checkpoints.request.is_none() && now - checkpoints.polled_at >= Request::poll_interval(Path::new(folder)) {
            (checkpoints.request, checkpoints.polled_at) = (Request::take(Path::new(folder)), now);
        }
        let is_due = has_passed(checkpoints.started_at, *interval) && has_passed(checkpoints.ended_at, *min_pause);
        Ok((is_due || checkpoints.request.is_some()) && self.can_save())
    }

    /// Whether the job has restored state and takes checkpoints, so that the first of those is due before any row.
    pub fn needs_first_checkpoint(&self) -> bool {
        self.checkpoints.is_some() && self.restored_from.is_some()
    }

    /// Freezes the leader's state for a checkpoint, which [`Job::write_checkpoint`] must follow.
    pub fn summon_checkpoint(&mut self) -> Result<Summons> {
        self.guarded(Self::capture_checkpoint)
    }

    /// Has a thread write the checkpoint that was captured, with the shares of any other workers.
    pub fn write_checkpoint(&mut self, shares: Result<Vec<Share>>) -> Result<()> {
        let Some(checkpoints) = &mut self.checkpoints else { return Ok(()) };
        let Some((mut task, mut writer)) = checkpoints.waiting.take().zip(checkpoints.writer.take()) else {
            unreachable!("a checkpoint has been captured, and none is being written")
        };
        task.shared = shares.map(|shares| {
            for Share { checkpoint, savepoint, .. } in shares {
                task.checkpoint.shares.push(checkpoint);
                task.savepoint.iter_mut().for_each(|(snapshot, _)| snapshot.shares.push(savepoint.clone()));
            }
        });
        let thread = thread::Builder::new().name("flinkc-checkpoint".into()).spawn(move || {
            let written = task.run(&mut writer);
            (writer, written)
        });
        let thread = thread.map_err(|cause| Error::new(format!("cannot start a thread for a checkpoint: {cause}")))?;
        checkpoints.writing = Some(thread);
        Ok(())
    }

    /// It tells a later run which files are this one's to clean up, so no row may be written before it is done.
    /// A job that resumes need not wait, since the checkpoint before it says as much.
    pub(super) fn take_first_checkpoint(&mut self, is_blank: bool) -> Result<()> {
        self.lineage.is_blank = is_blank;
        self.start_checkpoint()?;
        self.lineage.is_blank = false;
        if self.lineage.number == 0 { self.conclude_checkpoint() } else { Ok(()) }
    }

    pub(super) fn checkpoint_if_due(&mut self) -> Result<()> {
        if self.environment.seat.is_alone() && self.is_checkpoint_due()? { self.start_checkpoint() } else { Ok(()) }
    }

    /// Takes all steps but the last on this thread, and the checkpoint only if the job has those.
    pub(super) fn checkpoint_now(
        &mut self,
        occasion: Occasion,
        shares: &mut [Share],
    ) -> Result<(Manifest, Transactions)> {
        self.conclude_checkpoint()?;
        let (started, started_at) = (self.writer().map(Writer::start), Instant::now());
        let (manifest, transactions) = self.capture_graph(occasion, started.map_or(0, |(number, _)| number))?;
        transactions.make_durable()?;
        if let Some((number, extent)) = started {
            let mut checkpoint = self.capture_state(manifest.clone(), extent)?;
            checkpoint.shares = shares.iter_mut().map(|share| std::mem::take(&mut share.checkpoint)).collect();
            let written = self.writer().map(|writer| writer.write(checkpoint, started_at, None));
            written.iter().for_each(|written| self.note_checkpoint(number, written));
            written.transpose().map_err(|error| error.at(format_args!("checkpoint {number} failed")))?;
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

    fn start_checkpoint(&mut self) -> Result<()> {
        self.capture_checkpoint().and_then(|_| self.write_checkpoint(Ok(Vec::new())))
    }

    fn capture_checkpoint(&mut self) -> Result<Summons> {
        let request = self.checkpoints.as_ref().and_then(|checkpoints| checkpoints.request.as_ref());
        let target = request.map(|request| self.savepoint_folder(request.target.as_deref())).transpose()?;
        let summons = self.summons(target.clone());
        let Some((number, extent)) = self.writer().map(Writer::start) else { return Ok(summons) };
        if target.is_some() {
            self.pause_if_alone()?;
        }
        let (started_at, occasion) =
            (Instant::now(), if target.is_some() { Occasion::Savepoint } else { Occasion::Checkpoint });
        let (manifest, transactions) = self.capture_graph(occasion, number)?;
        let copy = |folder| self.capture_state(manifest.clone(), Extent::Copy).map(|snapshot| (snapshot, folder));
        let savepoint = target.map(copy).transpose()?;
        let checkpoint = self.capture_state(manifest, extent)?;
        if let Some(checkpoints) = &mut self.checkpoints {
            let deadline = started_at.checked_add(Duration::from_millis(checkpoints.options.timeout));
            let files = self.environment.files.clone();
            checkpoints.waiting =
                Some(Task { checkpoint, savepoint, transactions, started_at, deadline, files, shared: Ok(()) });
            checkpoints.started_at = started_at;
        }
        Ok(summons)
    }

    fn summons(&self, savepoint: Option<PathBuf>) -> Summons {
        let writer = self.checkpoints.as_ref().and_then(|checkpoints| checkpoints.writer.as_ref());
        let checkpoint = writer.map(|writer| writer.folder.path.clone());
        Summons { checkpoint, is_incremental: writer.is_some_and(Writer::is_incremental), savepoint }
    }

    /// Several workers have flushed in their last round.
    fn pause_if_alone(&mut self) -> Result<()> {
        if self.environment.seat.is_alone() { self.pause() } else { Ok(()) }
    }

    /// Waits for the checkpoint that is being written, if any, and acts on its outcome.
    pub fn conclude_checkpoint(&mut self) -> Result<()> {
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
        let is_intolerable = checkpoints.failures > checkpoints.options.tolerated_failures;
        self.note_checkpoint(written.number, &written.checkpoint);
        written.output?;
        match written.checkpoint {
            Ok(_) => self.confirm(written.tidied),
            Err(error) if is_intolerable => return Err(error),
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
