//! Carries batches and signals through a job's graph.
//!
//! Each function takes the nodes from one on, since a node's consumers all come after it.

use smallvec::{SmallVec, smallvec};

use super::clock::{Clock, Tick};
use crate::connector::{Fraction, Intake, Sink};
use crate::context::Context;
use crate::error::Result;
use crate::operator::{Demand, Downstream, News, Operator, Output, Signal};
use crate::parallel::{Content, Home, Outbox};
use crate::row::Batch;
use crate::state::{Piece, Visitor};
use crate::watch::{Activity, Stopwatch};

pub struct Node {
    /// Its position in the job.
    pub index: usize,
    pub work: Work,
    pub consumers: Vec<Consumer>,
    /// Which workers run it, and in which stage. On one worker every node is the leader's, in stage 0.
    pub home: Home,
    pub stage: usize,
    /// How many of its inputs have not ended. A source or host input is its own.
    pub open_inputs: usize,
    /// How many operators downstream would rather wait for something else. `None` means that no row is needed.
    pub reluctance: Option<u32>,
    /// The watermark that its rows have led to, if they get one.
    pub pace: Option<i64>,
    pub clock: Clock,
    /// The changes that it has got and passed on.
    pub rows_in: u64,
    pub rows_out: u64,
    /// The largest that its state has been, if the job is timed.
    pub peak_bytes: u64,
    /// The latest that a source has told, which outlasts it.
    pub intake: Intake,
    pub progress: Option<Fraction>,
}

/// An edge of the graph.
#[derive(Clone, Copy)]
pub struct Consumer {
    /// The node that it leads to, counted from the next, and the number of the input that it is there.
    pub offset: usize,
    pub port: usize,
    /// Set if its rows go by the outbox.
    pub exchange: Option<usize>,
}

/// The ways out of the graph, apart from sinks.
pub struct Exits {
    pub host: Batch,
    pub outbox: Outbox,
    pub stopwatch: Option<Stopwatch>,
}

impl Exits {
    /// Charges the time from now on to an activity, if the job is timed, and returns the one that has ended.
    pub fn switch(&self, activity: Activity) -> Activity {
        self.stopwatch.as_ref().map_or(activity, |stopwatch| stopwatch.switch(activity))
    }

    /// Charges the time of some work to an activity, if the job is timed.
    pub fn timed<T>(&self, activity: Activity, work: impl FnOnce() -> T) -> T {
        let Some(stopwatch) = &self.stopwatch else { return work() };
        let outer = stopwatch.switch(activity);
        let outcome = work();
        stopwatch.switch(outer);
        outcome
    }
}

impl Node {
    /// A node without consumers.
    pub fn new(index: usize, work: Work, open_inputs: usize) -> Self {
        Self {
            index,
            work,
            consumers: Vec::new(),
            home: Home::Leader,
            stage: 0,
            open_inputs,
            reluctance: None,
            pace: None,
            clock: Clock::new(open_inputs),
            rows_in: 0,
            rows_out: 0,
            peak_bytes: 0,
            intake: Intake::default(),
            progress: None,
        }
    }

    /// The size of its operator's state.
    pub fn state_bytes(&mut self) -> u64 {
        let mut bytes = 0;
        self.visit_state(|_, mut piece| bytes += piece.bytes() as u64);
        bytes
    }

    /// Its operator, if it has one.
    pub fn operator(&mut self) -> Option<&mut dyn Operator> {
        if let Work::Operator(operator, ..) = &mut self.work { Some(operator.as_mut()) } else { None }
    }

    /// Shows each piece of its operator's state, if it has an operator.
    pub fn visit_state(&mut self, mut visit: impl FnMut(&'static str, Piece<'_>)) {
        if let Work::Operator(operator, ..) = &mut self.work {
            operator.visit_state(&mut Visitor(&mut visit));
        }
    }

    /// The same, up to the first error.
    pub fn try_visit_state(&mut self, mut visit: impl FnMut(&'static str, Piece<'_>) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        self.visit_state(|name, piece| {
            if outcome.is_ok() {
                outcome = visit(name, piece);
            }
        });
        outcome
    }

    /// Whether it has memory that no snapshot can hold.
    pub fn is_opaque(&mut self) -> bool {
        let mut is_opaque = false;
        self.visit_state(|_, piece| is_opaque |= matches!(piece, Piece::Opaque(_)));
        is_opaque
    }
}

pub enum Work {
    Source,
    HostInput,
    Operator(Box<dyn Operator>, Box<Context>, Batch),
    Sink(Box<dyn Sink>),
    HostOutput,
}

/// Hands a batch to the first of `nodes`, and whatever comes of it to the nodes after.
pub fn deliver(nodes: &mut [Node], port: usize, batch: &Batch, exits: &mut Exits) -> Result<()> {
    let (Some((node, later)), false) = (nodes.split_first_mut(), batch.is_empty()) else { return Ok(()) };
    node.rows_in += batch.len() as u64;
    match &mut node.work {
        Work::Source | Work::HostInput => {
            Consumers { consumers: &node.consumers, sent: &mut node.rows_out, later, exits }.rows(batch)
        }
        Work::Operator(..) => {
            operate(node, later, exits, |operator, cx, output| operator.process(port, batch, cx, output))
        }
        Work::Sink(sink) => exits.timed(Activity::Sink(node.index), || sink.write(batch)),
        Work::HostOutput => {
            exits.host.append(batch);
            Ok(())
        }
    }
}

/// Gives the first of `nodes` the watermark of one input, or `None` if that has gone idle.
pub fn advance(nodes: &mut [Node], port: usize, watermark: Option<i64>, exits: &mut Exits) -> Result<()> {
    let Some((node, later)) = nodes.split_first_mut() else { return Ok(()) };
    let (tick, watermark) = (node.clock.update(port, watermark), node.clock.watermark());
    match (&node.work, &tick) {
        (_, Tick::Nothing) => Ok(()),
        (Work::Source | Work::HostInput, _) => {
            Consumers { consumers: &node.consumers, sent: &mut node.rows_out, later, exits }.watermark(Some(watermark))
        }
        _ => operate(node, later, exits, |operator, cx, output| {
            cx.watermark = watermark;
            operator.advance(cx, output)?;
            if let Tick::Idle = tick { output.go_idle() } else { Ok(()) }
        }),
    }
}

/// Tells every operator downstream of the first of `nodes`, up to any exchange.
pub fn tell(nodes: &mut [Node], news: News, exits: &mut Exits) -> Result<()> {
    let mut reached = downstream(nodes);
    reached.retain(|index| nodes[*index].stage == 0);
    reached.into_iter().try_for_each(|index| tell_first(&mut nodes[index..], news, exits))
}

/// Tells only the first of `nodes`.
pub fn tell_first(nodes: &mut [Node], news: News, exits: &mut Exits) -> Result<()> {
    let Some((node, later)) = nodes.split_first_mut() else { return Ok(()) };
    operate(node, later, exits, |operator, cx, output| operator.hear(news, cx, output))
}

/// The highest watermark at which an operator downstream of the first of `nodes` holds results.
pub fn waiting_at(nodes: &[Node]) -> Option<i64> {
    let waits = |node: &&Node| matches!(&node.work, Work::Operator(operator, ..) if operator.waits_for_watermark());
    downstream(nodes).into_iter().map(|index| &nodes[index]).filter(waits).map(|node| node.clock.watermark()).max()
}

/// The positions of the nodes that the rows of the first can reach, in order.
fn downstream(nodes: &[Node]) -> SmallVec<[usize; 16]> {
    let (mut reached, mut done): (SmallVec<[usize; 16]>, _) = (smallvec![0], 0);
    while let Some(&index) = reached.get(done) {
        for consumer in nodes[index].consumers.iter().map(|consumer| index + 1 + consumer.offset) {
            if let Err(position) = reached.binary_search(&consumer) {
                reached.insert(position, consumer);
            }
        }
        done += 1;
    }
    reached
}

/// Has the first of `nodes` act, if it is an operator that has not ended.
pub fn act(
    nodes: &mut [Node],
    exits: &mut Exits,
    action: impl FnOnce(&mut dyn Operator, &mut Context, &mut Output<'_>) -> Result<()>,
) -> Result<()> {
    let Some((node, later)) = nodes.split_first_mut().filter(|(node, _)| node.open_inputs > 0) else { return Ok(()) };
    operate(node, later, exits, action)
}

/// Ends one input of the first of `nodes`, and with its last input the node itself.
pub fn end(nodes: &mut [Node], port: usize, exits: &mut Exits) -> Result<()> {
    advance(nodes, port, Some(i64::MAX), exits)?;
    let Some((node, later)) = nodes.split_first_mut().filter(|(node, _)| node.open_inputs > 0) else { return Ok(()) };
    operate(node, later, exits, |operator, cx, output| operator.signal(Signal::End(port), cx, output))?;
    node.open_inputs -= 1;
    let consumers = if node.open_inputs == 0 { &node.consumers[..] } else { &[] };
    for consumer in consumers {
        match consumer.exchange {
            None => end(&mut later[consumer.offset..], consumer.port, exits)?,
            Some(exchange) => exits.outbox.signal(exchange, Content::End),
        }
    }
    Ok(())
}

/// Brings each node's reluctance and pace up to date, from the sinks back.
pub fn weigh_demands(nodes: &mut [Node]) {
    for index in (0..nodes.len()).rev() {
        let of_consumer = |&Consumer { offset, port, .. }: &Consumer| {
            let consumer = &nodes[index + 1 + offset];
            match &consumer.work {
                Work::Operator(operator, ..) => match operator.demand() {
                    // What one worker has no use for, another may.
                    Demand::Nothing if !consumer.home.is_spread() => None,
                    Demand::First(wanted) if wanted != port => consumer.reluctance.map(|later| later.saturating_add(1)),
                    _ => consumer.reluctance,
                },
                _ => Some(0),
            }
        };
        let reluctance = nodes[index].consumers.iter().filter_map(of_consumer).max();
        let pace = match &nodes[index].work {
            Work::Operator(operator, ..) if let Demand::Paced(watermark) = operator.demand() => Some(watermark),
            _ => nodes[index].consumers.iter().filter_map(|consumer| nodes[index + 1 + consumer.offset].pace).min(),
        };
        (nodes[index].reluctance, nodes[index].pace) = (reluctance, pace);
    }
}

#[inline]
pub fn operate(
    node: &mut Node,
    later: &mut [Node],
    exits: &mut Exits,
    action: impl FnOnce(&mut dyn Operator, &mut Context, &mut Output<'_>) -> Result<()>,
) -> Result<()> {
    match exits.stopwatch {
        None => operate_untimed(node, later, exits, action),
        Some(_) => operate_timed(node, later, exits, action),
    }
}

#[cold]
#[inline(never)]
fn operate_timed(
    node: &mut Node,
    later: &mut [Node],
    exits: &mut Exits,
    action: impl FnOnce(&mut dyn Operator, &mut Context, &mut Output<'_>) -> Result<()>,
) -> Result<()> {
    let outer = exits.switch(Activity::Node(node.index));
    let outcome = operate_untimed(node, later, exits, action);
    node.peak_bytes = node.state_bytes().max(node.peak_bytes);
    exits.switch(outer);
    outcome
}

#[inline(always)]
fn operate_untimed(
    node: &mut Node,
    later: &mut [Node],
    exits: &mut Exits,
    action: impl FnOnce(&mut dyn Operator, &mut Context, &mut Output<'_>) -> Result<()>,
) -> Result<()> {
    let Work::Operator(operator, cx, pending) = &mut node.work else { return Ok(()) };
    let mut consumers = Consumers { consumers: &node.consumers, sent: &mut node.rows_out, later, exits };
    let mut output = Output::new(pending, &mut consumers);
    cx.reset();
    action(operator.as_mut(), cx, &mut output)?;
    output.flush()
}

struct Consumers<'a> {
    consumers: &'a [Consumer],
    sent: &'a mut u64,
    later: &'a mut [Node],
    exits: &'a mut Exits,
}

impl Downstream for Consumers<'_> {
    #[inline]
    fn rows(&mut self, batch: &Batch) -> Result<()> {
        *self.sent += batch.len() as u64;
        self.consumers.iter().try_for_each(|&Consumer { offset, port, exchange }| {
            let Some(exchange) = exchange else { return deliver(&mut self.later[offset..], port, batch, self.exits) };
            let (watermark, receiver) = (self.later[offset].clock.watermark(), self.later[offset].operator());
            self.exits.outbox.rows(exchange, batch, receiver.and_then(Operator::combiner), watermark)
        })
    }

    fn watermark(&mut self, watermark: Option<i64>) -> Result<()> {
        for &Consumer { offset, port, exchange } in self.consumers {
            match exchange {
                None => advance(&mut self.later[offset..], port, watermark, self.exits)?,
                Some(exchange) => self.exits.outbox.signal(exchange, Content::Watermark(watermark)),
            }
        }
        Ok(())
    }
}
