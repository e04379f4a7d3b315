//! The driver that runs a graph of operators on the caller's thread.
//!
//! ```
//! use flinkc_core::connector::Progress;
//! use flinkc_core::operator::{Union, Values};
//! use flinkc_core::{Environment, job::Job};
//!
//! let mut job = Job::new(Environment::new(Some("UTC"))?);
//! let rows = job.add_source(Box::new(Values::new(&[[0], [1]])));
//! let twice = job.add_operator(&[rows, rows], Box::new(Union));
//! job.add_host_output(twice);
//! assert_eq!(job.step()?, Progress::End);
//! assert_eq!(job.host_output().len(), 4);
//! # Ok::<(), flinkc_core::Error>(())
//! ```

mod capture;
mod checkpoints;
mod clock;
mod node;
mod restore;
mod rounds;
mod shares;
mod turns;
mod upkeep;
mod watching;

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::checkpoints::Checkpoints;
use self::node::{Consumer, Exits, Node, Work};
use self::rounds::Inlet;
pub use self::shares::{Share, Summons};
pub use self::turns::{Cue, Decoded, Survey};
use self::upkeep::Upkeep;
use self::watching::Watched;
pub use self::watching::log_failure;
use crate::checkpoint::{Header, Identity, PageWriter, StateOptions};
use crate::connector::{Occasion, Progress, Sink, Source, Transaction};
use crate::context::{Context, Environment};
use crate::error::{Error, Result};
use crate::operator::{News, Operator, Signal};
use crate::parallel::{Outbox, Placement};
use crate::row::Batch;
use crate::types::Timestamp;
use crate::watch::{Activity, LOG_TARGET, Outline};

/// How long a job whose inputs are all idle waits before it asks them again.
pub const IDLE_PAUSE: Duration = Duration::from_millis(2);

/// A node of a [`Job`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(usize);

crate::stored_structs!(NodeId { 0 });

/// Sources, operators and sinks, each added after its inputs. A batch goes all the way through before the next is read.
pub struct Job {
    /// It comes first, so that a checkpoint is done before the sinks are dropped.
    checkpoints: Option<Checkpoints>,
    environment: Environment,
    options: StateOptions,
    /// What each node is, and what the headers of all of its snapshots share.
    identities: Vec<Identity>,
    lineage: Header,
    upkeep: Option<Upkeep>,
    outline: Arc<Outline>,
    watched: Option<Watched>,
    nodes: Vec<Node>,
    /// The sources that have not ended, in the order of their turns.
    sources: VecDeque<(NodeId, Box<dyn Source>)>,
    /// Those of the sources that have ended since the last snapshot.
    last_acknowledgements: Vec<Box<dyn Transaction>>,
    /// The operators that follow the wall clock.
    clock_followers: Vec<NodeId>,
    input: Batch,
    exits: Exits,
    /// Where each node runs if there are several workers, and then the receiving end of each exchange.
    placements: Vec<Placement>,
    inlets: Vec<Inlet>,
    /// The snapshot whose state it has, if that is a file.
    restored_from: Option<PathBuf>,
    /// What writes the pages of a worker that does not lead.
    share_writer: Arc<Mutex<PageWriter>>,
    has_stepped: bool,
    /// Whether the operators have been told of a pause.
    has_paused: bool,
    has_finished: bool,
    /// After an error the operators' state is half updated, so the job refuses to go on.
    failure: Option<Error>,
}

impl Job {
    /// A job without nodes.
    pub fn new(environment: Environment) -> Self {
        Self {
            exits: Exits { host: Batch::default(), outbox: Outbox::new(&environment), stopwatch: None },
            placements: Vec::new(),
            inlets: Vec::new(),
            restored_from: None,
            share_writer: Arc::default(),
            checkpoints: None,
            environment,
            options: StateOptions::default(),
            identities: Vec::new(),
            lineage: Header::default(),
            upkeep: None,
            outline: Arc::default(),
            watched: None,
            has_finished: false,
            nodes: Vec::new(),
            sources: VecDeque::new(),
            last_acknowledgements: Vec::new(),
            clock_followers: Vec::new(),
            input: Batch::default(),
            has_stepped: false,
            has_paused: false,
            failure: None,
        }
    }

    /// The environment that its connectors should be opened in.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Tells what each node is, in the order in which they are added. Snapshots need it.
    pub fn identify(&mut self, identities: Vec<Identity>) {
        self.identities = identities;
    }

    /// Has the sources give about so many rows in a turn, so that a test can stop after any row.
    pub fn limit_reads(&mut self, rows: usize) {
        self.input = Batch::full_at(rows);
    }

    /// Whether it has come to its end, in this run or in the one that it was restored from.
    pub fn has_finished(&self) -> bool {
        self.has_finished
    }

    /// Adds an input that the job reads by itself.
    pub fn add_source(&mut self, source: Box<dyn Source>) -> NodeId {
        let node = self.add(&[], Work::Source);
        self.sources.push_back((node, source));
        node
    }

    /// Adds an input that takes [`Job::push`].
    pub fn add_host_input(&mut self) -> NodeId {
        self.add(&[], Work::HostInput)
    }

    /// Adds an operator.
    pub fn add_operator(&mut self, inputs: &[NodeId], operator: Box<dyn Operator>) -> NodeId {
        self.clock_followers.extend(operator.follows_clock().then_some(NodeId(self.nodes.len())));
        self.add(inputs, Work::Operator(operator, Box::new(Context::new(self.environment.clone())), Batch::default()))
    }

    /// Sends a node's changes to a sink.
    pub fn add_sink(&mut self, input: NodeId, sink: Box<dyn Sink>) -> NodeId {
        self.add(&[input], Work::Sink(sink))
    }

    /// Sends a node's changes to [`Job::host_output`].
    pub fn add_host_output(&mut self, input: NodeId) -> NodeId {
        self.add(&[input], Work::HostOutput)
    }

    fn add(&mut self, inputs: &[NodeId], work: Work) -> NodeId {
        let id = self.nodes.len();
        for (port, &NodeId(input)) in inputs.iter().enumerate() {
            self.nodes[input].consumers.push(Consumer { offset: id - input - 1, port, exchange: None });
        }
        self.nodes.push(Node::new(id, work, inputs.len().max(1)));
        NodeId(id)
    }

    /// The changes that have reached the host since it last cleared them.
    #[inline]
    pub fn host_output(&mut self) -> &mut Batch {
        &mut self.exits.host
    }

    /// Sends changes from the host through the job.
    #[inline]
    pub fn push(&mut self, input: NodeId, batch: &Batch) -> Result<()> {
        self.guarded(|job| {
            if job.nodes[input.0].open_inputs == 0 {
                return Err(Error::new("the query's input has ended").with_help("start a new query for more rows"));
            }
            job.tick()?;
            node::deliver(&mut job.nodes[input.0..], 0, batch, &mut job.exits)?;
            // An aggregate over no rows waits for the first pause.
            if job.has_paused { Ok(()) } else { job.pause() }
        })
    }

    /// Promises that the host will push no row of this time or earlier to an input.
    pub fn advance(&mut self, input: NodeId, watermark: i64) -> Result<()> {
        self.guarded(|job| {
            node::advance(&mut job.nodes[input.0..], 0, Some(watermark.min(i64::MAX - 1)), &mut job.exits)
        })
    }

    /// Puts the operators' clock under the host's control, at this time, and lets them act on it.
    pub fn set_clock(&mut self, now: Timestamp) -> Result<()> {
        self.guarded(|job| {
            job.environment.clock = Arc::new(move || now);
            for node in &mut job.nodes {
                if let Work::Operator(_, cx, _) = &mut node.work {
                    cx.environment.clock = job.environment.clock.clone();
                }
            }
            job.tidy_state()?;
            job.tick()?;
            job.pause()
        })
    }

    /// Reads one batch from the next source that has any. If none has, it flushes the operators and the sinks.
    pub fn step(&mut self) -> Result<Progress> {
        self.guarded(|job| {
            if job.has_finished {
                return Ok(Progress::End);
            }
            job.prepare_step()?;
            for _ in 0..job.sources.len() {
                if job.read_next()? {
                    return Ok(if job.sources.is_empty() { Progress::End } else { Progress::More });
                }
            }
            job.pause()?;
            job.flush_sinks(0)?;
            Ok(if job.sources.is_empty() { Progress::End } else { Progress::Idle })
        })
    }

    fn prepare_step(&mut self) -> Result<()> {
        self.keep_up_now()?;
        // The first step may come before the host has set the clock.
        if std::mem::replace(&mut self.has_stepped, true) {
            self.tick()?;
        }
        node::weigh_demands(&mut self.nodes);
        self.cut_off_if_due();
        if !self.is_within_chunk() {
            self.order_sources();
        }
        Ok(())
    }

    fn is_within_chunk(&self) -> bool {
        !self.input.is_small() && self.sources.front().is_some_and(|(_, source)| source.is_within_chunk())
    }

    /// Puts the sources that operators want first. Among those with watermarks, the lowest takes the next turn.
    fn order_sources(&mut self) {
        let (sources, nodes) = (self.sources.make_contiguous(), &self.nodes);
        sources.sort_by_key(|(node, _)| nodes[node.0].reluctance);
        let demand = |index: usize| (nodes[sources[index].0.0].reluctance, nodes[sources[index].0.0].pace);
        let paced = (0..sources.len()).filter(|&index| demand(0).1.and(demand(index).1).is_some());
        if let Some(lowest) = paced.min_by_key(|&index| demand(index)) {
            sources[..=lowest].rotate_right(1);
        }
    }

    /// Gives one source its turn, and tells whether that came to anything.
    fn read_next(&mut self) -> Result<bool> {
        let Some((node, mut source)) = self.sources.pop_front() else { return Ok(false) };
        let nodes = &mut self.nodes[node.0..];
        self.input.clear();
        let progress = match nodes[0].reluctance {
            Some(_) => self.exits.timed(Activity::Node(node.0), || source.read(&mut self.input)),
            None => Ok(Progress::End),
        };
        let is_silent = self.input.is_empty() && progress == Ok(Progress::Idle);
        let news = if is_silent { News::Silent(node::waiting_at(nodes)) } else { News::Part(source.part()) };
        let delivered = std::iter::from_fn(|| source.partition_news().map(News::Partition))
            .chain([news])
            .try_for_each(|news| node::tell(nodes, news, &mut self.exits))
            .and_then(|()| node::deliver(nodes, 0, &self.input, &mut self.exits));
        match delivered.and(progress) {
            Ok(progress) => self.requeue(node, source, progress).map(|()| !is_silent),
            Err(error) => {
                self.sources.push_front((node, source));
                Err(error)
            }
        }
    }

    /// Puts a source back after a read, or ends it.
    fn requeue(&mut self, node: NodeId, mut source: Box<dyn Source>, progress: Progress) -> Result<()> {
        match progress {
            Progress::End => {
                self.nodes[node.0].intake = source.intake();
                self.nodes[node.0].progress = self.watched.as_ref().and_then(|_| source.progress());
                self.last_acknowledgements.extend(source.acknowledgement());
                return node::end(&mut self.nodes[node.0..], 0, &mut self.exits);
            }
            _ if !self.input.is_small() && source.is_within_chunk() => self.sources.push_front((node, source)),
            _ => self.sources.push_back((node, source)),
        }
        Ok(())
    }

    #[inline]
    fn tick(&mut self) -> Result<()> {
        let Self { clock_followers, nodes, exits, .. } = self;
        // Later stages act only within their rounds.
        clock_followers.iter().try_for_each(|node| match nodes[node.0].stage {
            0 => node::tell_first(&mut nodes[node.0..], News::Tick, exits),
            _ => Ok(()),
        })
    }

    fn pause(&mut self) -> Result<()> {
        self.has_paused = true;
        self.pause_stage(0)
    }

    /// Tells the operators of a stage that the inputs pause.
    fn pause_stage(&mut self, stage: usize) -> Result<()> {
        self.nodes_here(stage).into_iter().try_for_each(|index| {
            node::act(&mut self.nodes[index..], &mut self.exits, |operator, cx, output| {
                operator.signal(Signal::Idle, cx, output)
            })
        })
    }

    fn flush_sinks(&mut self, stage: usize) -> Result<()> {
        self.nodes_here(stage).into_iter().try_for_each(|index| match &mut self.nodes[index].work {
            Work::Sink(sink) => self.exits.timed(Activity::Sink(index), || sink.flush()),
            _ => Ok(()),
        })
    }

    /// The positions of the nodes of a stage that this worker runs.
    fn nodes_here(&self, stage: usize) -> smallvec::SmallVec<[usize; 16]> {
        let is_here = |node: &Node| node.stage == stage && (self.environment.seat.leads() || node.home.is_spread());
        (0..self.nodes.len()).filter(|&index| is_here(&self.nodes[index])).collect()
    }

    /// Reads every source to its end and finishes, unless `stop` is set first: then it ends with a savepoint.
    pub fn run(&mut self, stop: &AtomicBool) -> Result<()> {
        self.run_unless_cancelled(stop, &false.into())
    }

    /// The same, except that once `cancel` is set it ends as if its output had been closed.
    pub fn run_unless_cancelled(&mut self, stop: &AtomicBool, cancel: &AtomicBool) -> Result<()> {
        while self.has_finished || !stop.load(Ordering::Relaxed) || !self.can_save() {
            if cancel.load(Ordering::Relaxed) {
                return self.guarded(|_| Err(Error::closed_output()));
            }
            self.post_if_due();
            match self.step()? {
                Progress::More => {}
                Progress::Idle => self.exits.timed(Activity::Idle, || std::thread::sleep(IDLE_PAUSE)),
                Progress::End => return self.finish(),
            }
        }
        self.stop_with(Vec::new())
    }

    /// Ends every input that is still open, so that operators emit what they have held back, and closes the sinks.
    pub fn finish(&mut self) -> Result<()> {
        self.guarded(|job| {
            if std::mem::replace(&mut job.has_finished, true) {
                return Ok(());
            }
            job.sources.clear();
            for index in 0..job.nodes.len() {
                if matches!(job.nodes[index].work, Work::Source | Work::HostInput) {
                    node::end(&mut job.nodes[index..], 0, &mut job.exits)?;
                }
            }
            for index in 0..job.nodes.len() {
                if let Work::Sink(sink) = &mut job.nodes[index].work {
                    job.exits.timed(Activity::Sink(index), || sink.finish())?;
                } else if job.report() == Some(NodeId(index)) {
                    job.emit_report(NodeId(index))?;
                }
            }
            if job.checkpoints.is_some() {
                let (_, transactions) = job.checkpoint_now(Occasion::End, &mut [])?;
                job.commit(&transactions)?;
            }
            job.checkpoints = None;
            job.post(&[]);
            tracing::info!(target: LOG_TARGET, job = job.name(), "job finished");
            Ok(())
        })
    }

    fn sinks(&mut self) -> impl Iterator<Item = &mut Box<dyn Sink>> {
        self.nodes.iter_mut().filter_map(|node| if let Work::Sink(sink) = &mut node.work { Some(sink) } else { None })
    }

    #[inline]
    fn guarded<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        // See `Error::throw`.
        let thrown =
            |payload: Box<dyn Any + Send>| Err(*payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)));
        let outcome = catch_unwind(AssertUnwindSafe(|| action(self))).unwrap_or_else(thrown);
        outcome.inspect_err(|error| self.fail(error))
    }
}
