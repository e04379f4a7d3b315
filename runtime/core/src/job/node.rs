//! Carries batches and signals through a job's graph.
//!
//! Each function takes the nodes from one on, since a node's consumers all come after it.

use crate::connector::Sink;
use crate::context::Context;
use crate::error::Result;
use crate::operator::{Demand, Operator, Output, Signal};
use crate::row::Batch;

pub struct Node {
    pub work: Work,
    /// Each consumer, counted from the next node, with the number of the input that this node is to it.
    pub consumers: Vec<(usize, usize)>,
    /// How many of its inputs have not ended. A source or host input is its own.
    pub open_inputs: usize,
    /// How many operators downstream would rather wait for something else. `None` means that no row is needed.
    pub reluctance: Option<u32>,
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
        Work::Source | Work::HostInput => pass_on(&node.consumers, later, batch, host_output),
        Work::Operator(..) => {
            operate(node, later, host_output, |operator, cx, output| operator.process(port, batch, cx, output))
        }
        Work::Sink(sink) => sink.write(batch),
        Work::HostOutput => {
            batch.iter().for_each(|(kind, row)| host_output.push(kind, row));
            Ok(())
        }
    }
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
    let Some((node, later)) = nodes.split_first_mut().filter(|(node, _)| node.open_inputs > 0) else { return Ok(()) };
    operate(node, later, host_output, |operator, cx, output| operator.signal(Signal::End(port), cx, output))?;
    node.open_inputs -= 1;
    let consumers = if node.open_inputs == 0 { &node.consumers[..] } else { &[] };
    consumers.iter().try_for_each(|&(consumer, port)| end(&mut later[consumer..], port, host_output))
}

/// Brings each node's reluctance up to date, from the sinks back.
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
        nodes[index].reluctance = nodes[index].consumers.iter().filter_map(of_consumer).max();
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
    let mut deliver = |batch: &Batch| pass_on(&node.consumers, later, batch, host_output);
    let mut output = Output::new(pending, &mut deliver);
    cx.reset();
    action(operator.as_mut(), cx, &mut output)?;
    output.flush()
}

#[inline]
fn pass_on(consumers: &[(usize, usize)], later: &mut [Node], batch: &Batch, host_output: &mut Batch) -> Result<()> {
    consumers.iter().try_for_each(|&(consumer, port)| deliver(&mut later[consumer..], port, batch, host_output))
}
