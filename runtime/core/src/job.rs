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

use std::collections::VecDeque;
use std::time::Duration;

use crate::connector::{Progress, Sink, Source};
use crate::context::{Context, Environment};
use crate::error::{Error, Result};
use crate::operator::{Operator, Output};
use crate::row::Batch;

/// How long a job whose inputs are all idle waits before it asks them again.
pub const IDLE_PAUSE: Duration = Duration::from_millis(2);

/// A node of a [`Job`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(usize);

/// Sources, operators and sinks, each added after its inputs. A batch goes all the way through before the next is read.
pub struct Job {
    environment: Environment,
    nodes: Vec<Node>,
    /// The sources that have not ended, in the order of their turns.
    sources: VecDeque<(NodeId, Box<dyn Source>)>,
    input: Batch,
    host_output: Batch,
    /// After an error the operators' state is half updated, so the job refuses to go on.
    failure: Option<Error>,
}

struct Node {
    work: Work,
    /// Each consumer, counted from the next node, with the number of the input that this node is to it.
    consumers: Vec<(usize, usize)>,
}

enum Work {
    Input,
    Operator(Box<dyn Operator>, Box<Context>, Batch),
    Sink(Box<dyn Sink>),
    HostOutput,
}

impl Job {
    /// A job without nodes.
    pub fn new(environment: Environment) -> Self {
        let (input, host_output) = Default::default();
        Self { environment, nodes: Vec::new(), sources: VecDeque::new(), input, host_output, failure: None }
    }

    /// The environment that its connectors should be opened in.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Adds an input that the job reads by itself.
    pub fn add_source(&mut self, source: Box<dyn Source>) -> NodeId {
        let node = self.add_host_input();
        self.sources.push_back((node, source));
        node
    }

    /// Adds an input that takes [`Job::push`].
    pub fn add_host_input(&mut self) -> NodeId {
        self.add(&[], Work::Input)
    }

    /// Adds an operator.
    pub fn add_operator(&mut self, inputs: &[NodeId], operator: Box<dyn Operator>) -> NodeId {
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
            self.nodes[input].consumers.push((id - input - 1, port));
        }
        self.nodes.push(Node { work, consumers: Vec::new() });
        NodeId(id)
    }

    /// The changes that have reached the host since it last cleared them.
    #[inline]
    pub fn host_output(&mut self) -> &mut Batch {
        &mut self.host_output
    }

    /// Sends changes from the host through the job.
    #[inline]
    pub fn push(&mut self, input: NodeId, batch: &Batch) -> Result<()> {
        self.guarded(|job| deliver(&mut job.nodes[input.0..], 0, batch, &mut job.host_output))
    }

    /// Reads one batch from the next source that has any. If none has, it flushes the sinks.
    pub fn step(&mut self) -> Result<Progress> {
        self.guarded(|job| {
            for _ in 0..job.sources.len() {
                let Some((node, mut source)) = job.sources.pop_front() else { break };
                job.input.clear();
                let progress = source.read(&mut job.input);
                deliver(&mut job.nodes[node.0..], 0, &job.input, &mut job.host_output)?;
                if progress.as_ref() != Ok(&Progress::End) {
                    job.sources.push_back((node, source));
                }
                if progress? != Progress::Idle || !job.input.is_empty() {
                    return Ok(if job.sources.is_empty() { Progress::End } else { Progress::More });
                }
            }
            job.sinks().try_for_each(|sink| sink.flush())?;
            Ok(if job.sources.is_empty() { Progress::End } else { Progress::Idle })
        })
    }

    /// Reads every source to its end, and finishes.
    pub fn run(mut self) -> Result<()> {
        loop {
            match self.step()? {
                Progress::More => {}
                Progress::Idle => std::thread::sleep(IDLE_PAUSE),
                Progress::End => return self.finish(),
            }
        }
    }

    /// Tells the sinks that nothing more will come.
    pub fn finish(mut self) -> Result<()> {
        self.guarded(|job| job.sinks().try_for_each(|sink| sink.finish()))
    }

    fn sinks(&mut self) -> impl Iterator<Item = &mut Box<dyn Sink>> {
        self.nodes.iter_mut().filter_map(|node| if let Work::Sink(sink) = &mut node.work { Some(sink) } else { None })
    }

    #[inline]
    fn guarded<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None => action(self).inspect_err(|error| self.failure = Some(error.clone())),
        }
    }
}

/// Hands a batch to the first of `nodes`, and whatever comes of it to the nodes after.
fn deliver(nodes: &mut [Node], port: usize, batch: &Batch, host_output: &mut Batch) -> Result<()> {
    let (Some((node, later)), false) = (nodes.split_first_mut(), batch.is_empty()) else { return Ok(()) };
    let mut pass_on = |batch: &Batch| {
        node.consumers
            .iter()
            .try_for_each(|&(consumer, port)| deliver(&mut later[consumer..], port, batch, host_output))
    };
    match &mut node.work {
        Work::Input => pass_on(batch),
        Work::Operator(operator, cx, pending) => {
            let mut output = Output::new(pending, &mut pass_on);
            cx.reset();
            operator.process(port, batch, cx, &mut output)?;
            output.flush()
        }
        Work::Sink(sink) => sink.write(batch),
        Work::HostOutput => {
            batch.iter().for_each(|(kind, row)| host_output.push(kind, row));
            Ok(())
        }
    }
}
