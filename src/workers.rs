//! Runs a query on worker threads, and hands its result to the host's thread as if that were a table.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::thread::{self, JoinHandle};

use flinkc_cluster::Team;
use flinkc_connectors::Instance;
use flinkc_core::checkpoint::StateOptions;
use flinkc_core::connector::{Progress, Sink, Source};
use flinkc_core::job::{IDLE_PAUSE, Job};
use flinkc_core::parallel::Seat;
use flinkc_core::{Batch, Environment};

use crate::engine::Opener;
use crate::{Error, Result};

/// So many batches may wait for the host before the workers wait too.
const WAITING_BATCHES: usize = 64;

#[derive(Default)]
struct Flags {
    has_begun: AtomicBool,
    is_cancelled: AtomicBool,
}

struct Forward(SyncSender<Batch>);

struct Relay {
    batches: Option<Receiver<Batch>>,
    leader: Option<JoinHandle<Result<bool>>>,
    flags: Arc<Flags>,
}

/// Starts the workers, waits until they have begun, and returns a job that reads what they make.
pub fn start(open: Opener, options: StateOptions) -> Result<Instance> {
    let ((sender, batches), (describe, descriptions)) = (mpsc::sync_channel(WAITING_BATCHES), mpsc::channel());
    let flags = Arc::<Flags>::default();
    let shared = flags.clone();
    let lead = move || {
        let open = |seat: Seat| {
            let Instance { mut job, result, .. } = open(seat)?;
            if let Some((node, table)) = result {
                job.add_sink(node, Box::new(Forward(sender.clone())));
                _ = describe.send(table);
            }
            Ok(job)
        };
        let Flags { has_begun: may_restart, is_cancelled: cancel } = &*shared;
        Team { options: &options, open: &open, stop: &false.into(), cancel, may_restart }
            .run(options.cluster.parallelism)
    };
    let leader = thread::Builder::new().name("flinkc-0".into()).stack_size(Team::STACK_BYTES).spawn(lead);
    let leader = leader.map_err(|cause| Error::new(format!("cannot start a worker: {cause}")))?;
    while !flags.has_begun.load(Ordering::Relaxed) && !leader.is_finished() {
        thread::sleep(IDLE_PAUSE / 10);
    }
    let mut relay = Relay { batches: Some(batches), leader: Some(leader), flags };
    if !relay.flags.has_begun.load(Ordering::Relaxed) {
        relay.join()?;
    }
    let mut job = Job::new(Environment::new(Some("UTC"))?);
    let node = job.add_source(Box::new(relay));
    Ok(Instance { job, inputs: Vec::new(), result: descriptions.try_recv().ok().map(|table| (node, table)) })
}

impl Sink for Forward {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.0.send(batch.clone()).map_err(|_| Error::closed_output())
    }
}

impl Relay {
    fn join(&mut self) -> Result<()> {
        let join = |leader: JoinHandle<_>| leader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.leader.take().map(join).transpose().map(drop)
    }
}

impl Source for Relay {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        match self.batches.as_ref().map_or(Err(TryRecvError::Disconnected), Receiver::try_recv) {
            Ok(batch) => *output = batch,
            Err(TryRecvError::Empty) => return Ok(Progress::Idle),
            Err(TryRecvError::Disconnected) => return self.join().map(|()| Progress::End),
        }
        Ok(Progress::More)
    }

    fn save(&self) -> Vec<u8> {
        unreachable!("the engine refuses a snapshot of a query on workers")
    }

    fn restore(&mut self, _: &[u8]) -> Result<()> {
        unreachable!("a query that is restored from bytes has no workers")
    }
}

/// The workers are gone, and have let go of any checkpoint folder, when their query has been dropped.
impl Drop for Relay {
    fn drop(&mut self) {
        self.flags.is_cancelled.store(true, Ordering::Relaxed);
        self.batches = None;
        self.leader.take().into_iter().for_each(|leader| drop(leader.join()));
    }
}
