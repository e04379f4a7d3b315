//! The worker threads of one process, for one run of a job.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use flinkc_core::checkpoint::StateOptions;
use flinkc_core::job::{IDLE_PAUSE, Job, log_failure};
use flinkc_core::parallel::Seat;
use flinkc_core::watch::Activity;
use flinkc_core::{Environment, Error, Result};
use timely::communication::Hooks;
use timely::communication::allocator::{Allocator, AllocatorBuilder, ProcessBuilder};
use timely::worker::{Config, Worker};

use crate::conductor::{Beat, Conductor};
use crate::dataflow;
use crate::letter::Report;
use crate::member::Member;
use crate::peers::{Meeting, Network};
use crate::verdict::{Origin, Outcome, Verdict};

/// What it takes to run a job.
pub struct Team<'a> {
    /// The job's options, with their paths resolved.
    pub options: &'a StateOptions,
    /// Opens the job for one worker, with all of its sinks.
    pub open: &'a (dyn Fn(Seat) -> Result<Job> + Sync),
    /// Once it is set, the job ends with a savepoint.
    pub stop: &'a AtomicBool,
    /// Once it is set, the job ends as if its output had been closed.
    pub cancel: &'a AtomicBool,
    /// Is set once the job has begun, or has lost a peer. Any earlier error is a mistake, and no passing failure.
    pub may_restart: &'a AtomicBool,
}

impl Team<'_> {
    /// The stack of a worker, in which rows go down a chain of operators by calls.
    pub const STACK_BYTES: usize = 16 << 20;

    /// Runs the job in this process, and tells whether it came to its end and was not stopped. The calling thread
    /// leads. Without a number of `threads`, a job with large inputs has one for each core.
    pub fn run(&self, threads: Option<usize>) -> Result<bool> {
        let workers = threads.map_or_else(|| Ok(cores()), useful_threads)?;
        let seat = Seat { workers, threads: workers, chunk_bytes: self.options.cluster.chunk_bytes, ..Seat::default() };
        let mut job = (self.open)(seat.clone())?;
        if workers > 1 && (threads.is_some() || job.is_large()) {
            let allocators = in_process(workers).into_iter().map(AllocatorBuilder::Process);
            return self.run_threads(allocators.collect(), &seat, Some(job), &Arc::default(), None);
        }
        job.go_alone();
        job.begin(self.options, None)?;
        self.may_restart.store(true, Ordering::Relaxed);
        job.run_unless_cancelled(self.stop, self.cancel).map(|()| job.has_finished())
    }

    /// The same as one of several processes.
    pub(crate) fn run_with_peers(&self, meeting: Meeting) -> Outcome {
        let (threads, chunk_bytes, verdict) = (meeting.threads, self.options.cluster.chunk_bytes, Arc::default());
        let (index, workers) = (meeting.index * threads, meeting.sockets.len() * threads);
        let (allocators, network) = Network::start(meeting, in_process(threads), &self.options.cluster, &verdict)?;
        let seat = Seat { index, workers, threads, chunk_bytes, ..Seat::default() };
        self.run_threads(allocators, &seat, None, &verdict, Some(&network))
    }

    fn run_threads(
        &self,
        mut allocators: Vec<AllocatorBuilder>,
        first: &Seat,
        job: Option<Job>,
        verdict: &Arc<Verdict>,
        network: Option<&Network>,
    ) -> Outcome {
        let own = allocators.remove(0);
        thread::scope(|scope| {
            for (number, allocator) in (first.index + 1..).zip(allocators) {
                let seat = Seat { index: number, ..first.clone() };
                let builder = thread::Builder::new().name(format!("flinkc-{number}")).stack_size(Self::STACK_BYTES);
                // Timely's workers wait for each other at their start, so none can go on without this one.
                if let Err(cause) = builder.spawn_scoped(scope, move || self.work(allocator, seat, None, verdict, None))
                {
                    eprintln!("error: cannot start worker {number}: {cause}\n  help: lower the parallelism");
                    std::process::exit(1);
                }
            }
            self.work(own, first.clone(), job, verdict, network);
        });
        let (outcome, origin) = verdict.get().expect("a worker leaves only after the verdict");
        self.may_restart.fetch_or(*origin == Origin::Loss, Ordering::Relaxed);
        outcome.clone()
    }

    fn work(
        &self,
        allocator: AllocatorBuilder,
        seat: Seat,
        job: Option<Job>,
        verdict: &Verdict,
        network: Option<&Network>,
    ) {
        let allocator = match allocator {
            AllocatorBuilder::Process(builder) => Allocator::Process(builder.build()),
            AllocatorBuilder::Tcp(builder) => Allocator::Tcp(builder.build()),
            AllocatorBuilder::Thread(_) => unreachable!("one worker needs no dataflow"),
        };
        // Without a timer it would never park.
        let mut worker = Worker::new(Config::default(), allocator, Some(Instant::now()));
        verdict.wake_me();
        let (is_first, mut outline) = (seat.index.is_multiple_of(seat.threads), None);
        let serve = || {
            let job = job.map_or_else(|| (self.open)(seat), Ok)?;
            outline = Some(job.outline().clone());
            self.serve(&mut worker, job, verdict)
        };
        if let Err(error) = catch_unwind(AssertUnwindSafe(serve)).unwrap_or_else(|thrown| Err(as_error(thrown))) {
            verdict.reach(Err(error), Origin::Own);
        }
        if let (true, Some(outline), Some((Err(error), _))) = (is_first, outline, verdict.get()) {
            log_failure(&outline.name, error);
        }
        network.inspect(|network| network.announce(verdict));
        worker.installed_dataflows().into_iter().for_each(|dataflow| worker.drop_dataflow(dataflow));
    }

    /// Later stages come first, then new rounds, and decoding ahead only when there is nothing else.
    fn serve(&self, worker: &mut Worker, job: Job, verdict: &Verdict) -> Result<()> {
        let (leads, member) = (job.environment().seat.leads(), Rc::new(RefCell::new(Member::new(job, self.options))));
        let (rounds, mut reports) = dataflow::build(worker, &member);
        let lead = |rounds| {
            let leader = &mut *member.borrow_mut();
            leader.job.begin(self.options, None)?;
            leader.has_begun = true;
            Conductor::new(rounds, leader)
        };
        let (mut conductor, mut has_asked_to_stop) = (leads.then_some(rounds).map(lead).transpose()?, false);
        let mut patience = Duration::ZERO;
        while verdict.get().is_none() {
            if self.cancel.load(Ordering::Relaxed) {
                return Err(Error::closed_output());
            }
            worker.step_or_park(Some(patience));
            let member = &mut *member.borrow_mut();
            member.job.spend(Activity::Upkeep);
            member.job.post_if_due();
            if std::mem::take(&mut member.has_begun) {
                self.may_restart.store(true, Ordering::Relaxed);
            }
            if self.stop.load(Ordering::Relaxed) && !std::mem::replace(&mut has_asked_to_stop, true) {
                member.reports.push(Report::Stop);
            }
            member.report_share();
            let mut has_worked = std::mem::take(&mut member.has_worked);
            match conductor.as_mut().map_or(Ok(Beat::Waiting), |conductor| conductor.conduct(member))? {
                Beat::Worked => has_worked = true,
                Beat::Waiting => {}
                Beat::Ended(has_finished) => verdict.reach(Ok(has_finished), Origin::Own),
            }
            let has_news = worker.activations().borrow().empty_for() == Some(Duration::ZERO);
            has_worked = has_worked || has_news || member.decode();
            if !leads {
                member.reports.drain(..).for_each(|report| reports.send(report));
            }
            patience = if has_worked { Duration::ZERO } else { IDLE_PAUSE };
            if !has_worked {
                let is_held_back = conductor.as_ref().is_some_and(Conductor::is_held_back);
                member.job.spend(if is_held_back { Activity::HeldBack } else { Activity::Idle });
            }
        }
        Ok(())
    }
}

/// How many threads can run at once here, within any limit on this process.
pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, Into::into)
}

/// A script for a large cluster should run well on a small machine, and no answer depends on this number.
pub(crate) fn useful_threads(wanted: usize) -> Result<usize> {
    let most = (2 * cores()).max(16);
    if wanted > most {
        Environment::new(Some("UTC"))?
            .note(format_args!("a process has {most} workers and not {wanted}, since it has {} cores", cores()));
    }
    Ok(wanted.min(most))
}

fn in_process(threads: usize) -> Vec<ProcessBuilder> {
    let Hooks { refill, spill, .. } = Hooks::default();
    ProcessBuilder::new_typed_vector(threads, refill, spill)
}

/// See `Error::throw`. Anything else is a bug, whose panic has been printed.
fn as_error(thrown: Box<dyn Any + Send>) -> Error {
    thrown.downcast().map_or_else(|_| Error::new("a worker has panicked"), |error| *error)
}
