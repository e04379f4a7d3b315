//! Carries batches and signals through a job's graph.
//!
//! Each function takes the nodes from one on, since a node's consumers all come after it.

use smallvec::{SmallVec, smallvec};

use super::clock::{Clock, Tick};
use crate::connector::Sink;
use crate::context::Context;
use crate::error::Result;
use crate::operator::{Demand, Downstream, News, Operator, Output, Signal};
use crate::row::Batch;
use crate::state::{Piece, Visitor};

pub struct Node {
    pub work: Work,
    /// Each consumer, counted from the next node, with the number of the input that this node is to it.
    pub consumers: Vec<(usize, usize)>,
    /// How many of its inputs have not ended. A source or host input is its own.
    pub open_inputs: usize,
    /// How many operators downstream would rather wait for something else. `None` means that no row is needed.
    pub reluctance: Option<u32>,
    /// The watermark that its rows have led to, if they get one.
    pub pace: Option<i64>,
    pub clock: Clock,
}

impl Node {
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
        self.visit_state(|_, piece| is_opaque |= matches!(piece, Piece::Opaque));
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
pub fn deliver(nodes: &mut [Node], port: usize, batch: &Batch, host_output: &mut Batch) -> Result<()> {
    let (Some((node, later)), false) = (nodes.split_first_mut(), batch.is_empty()) else { return Ok(()) };
    match &mut node.work {
        Work::Source | Work::HostInput => Consumers { consumers: &node.consumers, later, host_output }.rows(batch),
        Work::Operator(..) => {
            operate(node, later, host_output, |operator, cx, output| operator.process(port, batch, cx, output))
        }
        Work::Sink(sink) => sink.write(batch),
        Work::HostOutput => {
            host_output.append(batch);
            Ok(())
        }
    }
}

/// Gives the first of `nodes` the watermark of one input, or `None` if that has gone idle.
pub fn advance(nodes: &mut [Node], port: usize, watermark: Option<i64>, host_output: &mut Batch) -> Result<()> {
    let Some((node, later)) = nodes.split_first_mut() else { return Ok(()) };
    let (tick, watermark) = (node.clock.update(port, watermark), node.clock.watermark());
    match (&node.work, &tick) {
        (_, Tick::Nothing) => Ok(()),
        (Work::Source | Work::HostInput, _) => {
            Consumers { consumers: &node.consumers, later, host_output }.watermark(Some(watermark))
        }
        _ => operate(node, later, host_output, |operator, cx, output| {
            cx.watermark = watermark;
            operator.advance(cx, output)?;
            if let Tick::Idle = tick { output.go_idle() } else { Ok(()) }
        }),
    }
}

/// Tells every operator downstream of the first of `nodes`.
pub fn tell(nodes: &mut [Node], news: News, host_output: &mut Batch) -> Result<()> {
    downstream(nodes).into_iter().try_for_each(|index| tell_first(&mut nodes[index..], news, host_output))
}

/// Tells only the first of `nodes`.
pub fn tell_first(nodes: &mut [Node], news: News, host_output: &mut Batch) -> Result<()> {
    let Some((node, later)) = nodes.split_first_mut() else { return Ok(()) };
    operate(node, later, host_output, |operator, cx, output| operator.hear(news, cx, output))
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
        for consumer in nodes[index].consumers.iter().map(|(consumer, _)| index + 1 + consumer) {
            if let Err(position) = reached.binary_search(&consumer) {
                reached.insert(position, consumer);
            }
        }
        done += 1;
    }
    reached
}

/// Tells every operator that has not ended that the inputs pause.
pub fn pause(mut nodes: &mut [Node], host_output: &mut Batch) -> Result<()> {
    while let Some((node, later)) = nodes.split_first_mut() {
        if node.open_inputs > 0 {
            operate(node, later, host_output, |operator, cx, output| operator.signal(Signal::Idle, cx, output))?;
        }
        nodes = later;
    }
    Ok(())
}

/// Ends one input of the first of `nodes`, and with its last input the node itself.
pub fn end(nodes: &mut [Node], port: usize, host_output: &mut Batch) -> Result<()> {
    advance(nodes, port, Some(i64::MAX), host_output)?;
    let Some((node, later)) = nodes.split_first_mut().filter(|(node, _)| node.open_inputs > 0) else { return Ok(()) };
    operate(node, later, host_output, |operator, cx, output| operator.signal(Signal::End(port), cx, output))?;
    node.open_inputs -= 1;
    let consumers = if node.open_inputs == 0 { &node.consumers[..] } else { &[] };
    consumers.iter().try_for_each(|&(consumer, port)| end(&mut later[consumer..], port, host_output))
}

/// Brings each node's reluctance and pace up to date, from the sinks back.
pub fn weigh_demands(nodes: &mut [Node]) {
    for index in (0..nodes.len()).rev() {
        let of_consumer = |&(consumer, port): &(usize, usize)| {
            let consumer = &nodes[index + 1 + consumer];
            match &consumer.work {
                Work::Operator(operator, ..) => match operator.demand() {
                    Demand::Nothing => None,
                    Demand::First(wanted) if wanted != port => consumer.reluctance.map(|later| later.saturating_add(1)),
                    _ => consumer.reluctance,
                },
                _ => Some(0),
            }
        };
        let reluctance = nodes[index].consumers.iter().filter_map(of_consumer).max();
        let pace = match &nodes[index].work {
            Work::Operator(operator, ..) if let Demand::Paced(watermark) = operator.demand() => Some(watermark),
            _ => nodes[index].consumers.iter().filter_map(|(consumer, _)| nodes[index + 1 + consumer].pace).min(),
        };
        (nodes[index].reluctance, nodes[index].pace) = (reluctance, pace);
    }
}

#[inline]
fn operate(
    node: &mut Node,
    later: &mut [Node],
    host_output: &mut Batch,
    action: impl FnOnce(&mut dyn Operator, &mut Context, &mut Output<'_>) -> Result<()>,
) -> Result<()> {
    let Work::Operator(operator, cx, pending) = &mut node.work else { return Ok(()) };
    let mut consumers = Consumers { consumers: &node.consumers, later, host_output };
    let mut output = Output::new(pending, &mut consumers);
    cx.reset();
    action(operator.as_mut(), cx, &mut output)?;
    output.flush()
}

struct Consumers<'a> {
    consumers: &'a [(usize, usize)],
    later: &'a mut [Node],
    host_output: &'a mut Batch,
}

impl Downstream for Consumers<'_> {
    #[inline]
    fn rows(&mut self, batch: &Batch) -> Result<()> {
        self.consumers
            .iter()
            .try_for_each(|&(consumer, port)| deliver(&mut self.later[consumer..], port, batch, self.host_output))
    }

    fn watermark(&mut self, watermark: Option<i64>) -> Result<()> {
        self.consumers
            .iter()
            .try_for_each(|&(consumer, port)| advance(&mut self.later[consumer..], port, watermark, self.host_output))
    }
}
