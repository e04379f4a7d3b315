//! A job as one of several workers: where its graph is cut, and what a stage does with a round.

use super::Job;
use super::clock::{Clock, Tick};
use super::node::{self, Work};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::kernel::Transform;
use crate::operator::{Coalesce, Downstream, Hold, News, Operator, Output, Signal};
use crate::parallel::{Content, Event, Exchange, Home, KeyFields, Merge, Parcel, Placement, Route, Seat};
use crate::row::Batch;
use crate::watch::Activity;

/// The receiving end of an exchange.
pub struct Inlet {
    /// The watermark of each sender, if they all take part in every round. Otherwise they speak as one.
    senders: Option<Clock>,
    open_senders: usize,
    /// What adds up the changes of a round, for [`Route::Settle`].
    settler: Option<(Box<dyn Operator>, Context, Batch)>,
}

/// The input that an exchange leads to.
struct Receiver<'a> {
    nodes: &'a mut [node::Node],
    port: usize,
    exits: &'a mut node::Exits,
}

impl Downstream for Receiver<'_> {
    fn rows(&mut self, batch: &Batch) -> Result<()> {
        node::deliver(self.nodes, self.port, batch, self.exits)
    }

    fn watermark(&mut self, watermark: Option<i64>) -> Result<()> {
        node::advance(self.nodes, self.port, watermark, self.exits)
    }
}

/// Stands in for a router that has gone elsewhere.
struct Moved;

impl Transform for Moved {
    fn apply(&self, _: &Context, _: &Batch, _: &mut Batch) -> Result<()> {
        unreachable!("only its new owner uses a router")
    }
}

impl Job {
    /// Tells where each node runs if there are several workers, with the kernels that the placements refer to.
    pub fn place(&mut self, placements: Vec<Placement>, routers: Vec<Box<dyn Transform>>) {
        (self.placements, self.exits.outbox.routers) = (placements, routers);
    }

    /// Whether it can have more than one worker, and its inputs are worth that.
    pub fn is_large(&self) -> bool {
        !self.placements.is_empty() && self.sources.iter().any(|(_, source)| source.is_large())
    }

    /// Makes the leader of a job that has not begun its only worker.
    pub fn go_alone(&mut self) {
        self.environment.seat = Seat { workers: 1, threads: 1, ..self.environment.seat.clone() };
        (0..self.nodes.len()).for_each(|index| self.count_alone(index));
    }

    /// How many stages it has, counting that of the sources.
    pub fn stages(&self) -> usize {
        self.placements.iter().map(|placement| placement.stage + 1).max().unwrap_or(1)
    }

    /// Has a stage go through all that it gets in one round, and returns what that sends on.
    pub fn process(&mut self, stage: usize, parcels: Vec<Parcel>) -> Result<Vec<Parcel>> {
        let outer = self.exits.switch(Activity::Upkeep);
        let sent = self.guarded(|job| {
            let mut events = Merge::new(parcels)?;
            while let Some((from, Event { tag, exchange, content })) = events.pop()? {
                job.keep_up_now()?;
                job.exits.outbox.set_cause(tag);
                match content {
                    Content::Pause | Content::Flush => {
                        job.settle(stage).and_then(|()| job.conclude(stage, &content))?
                    }
                    content => job.receive(exchange, from, content)?,
                }
            }
            job.settle(stage).map(|()| job.exits.outbox.take())
        });
        self.spend(outer);
        sent
    }

    /// Ends the leader's own part in a round, and returns what that sends on.
    pub fn close_round(&mut self) -> Vec<Parcel> {
        self.exits.outbox.take()
    }

    /// Tells all stages at the end of this round that no source has rows ready.
    pub fn pause_round(&mut self) -> Result<()> {
        self.guarded(|job| job.conclude(0, &Content::Pause).map(|()| job.exits.outbox.conclude(&Content::Pause)))
    }

    /// Has all stages pass on at the end of this round what they hold back only to save work.
    pub fn flush_round(&mut self) -> Result<()> {
        self.guarded(|job| job.conclude(0, &Content::Flush).map(|()| job.exits.outbox.conclude(&Content::Flush)))
    }

    /// Cuts the edges that are exchanges, if there are several workers.
    pub(super) fn spread(&mut self) -> Result<()> {
        let workers = self.environment.seat.workers;
        if workers == 1 {
            return Ok(());
        }
        if self.placements.len() != self.nodes.len() {
            return Err(Error::new("this job was compiled for one worker"));
        }
        self.exits.outbox.open(self.stages(), workers);
        self.exits.outbox.take();
        for index in 0..self.nodes.len() {
            let Placement { home, stage, .. } = self.placements[index];
            (self.nodes[index].home, self.nodes[index].stage) = (home, stage);
            if home == Home::Leader {
                self.count_alone(index);
            }
            for position in 0..self.nodes[index].consumers.len() {
                let consumer = self.nodes[index].consumers[position];
                self.nodes[index].consumers[position].exchange =
                    self.cut(home, index + 1 + consumer.offset, consumer.port);
            }
        }
        Ok(())
    }

    /// Lets an operator take what it counts for all that there is.
    pub(super) fn count_alone(&mut self, index: usize) {
        if let Work::Operator(_, cx, _) = &mut self.nodes[index].work {
            cx.environment.seat.workers = 1;
        }
    }

    /// Makes an exchange for an input, if its route is one.
    fn cut(&mut self, sender: Home, node: usize, port: usize) -> Option<usize> {
        let (Placement { home, stage, routes, routers, key_fields }, outbox) =
            (&self.placements[node], &mut self.exits.outbox);
        let (route, router, workers) = (routes[port], routers[port], self.environment.seat.workers);
        if route == Route::Direct {
            return None;
        }
        let settler = router.filter(|_| route == Route::Settle).map(|router| {
            let key = std::mem::replace(&mut outbox.routers[router], Box::new(Moved));
            let settler = Coalesce::new(
                key,
                Hold::MiniBatch { changes: u64::MAX, millis: u64::MAX },
                !key_fields.is_empty(),
                true,
            );
            (Box::new(settler) as Box<dyn Operator>, Context::new(self.environment.clone()), Batch::default())
        });
        let senders = if sender.is_spread() { workers } else { 1 };
        self.inlets.push(Inlet { senders: (senders > 1).then(|| Clock::new(senders)), open_senders: senders, settler });
        let (receivers, fields) = (if home.is_spread() { workers } else { 1 }, KeyFields::new(key_fields));
        let exchange =
            Exchange { node, port, stage: *stage, route, receivers, router, fields, watermark: i64::MIN, rest: 0 };
        outbox.exchanges.push(exchange);
        Some(outbox.exchanges.len() - 1)
    }

    fn receive(&mut self, exchange: usize, from: usize, content: Content) -> Result<()> {
        let Exchange { node, port, .. } = self.exits.outbox.exchanges[exchange];
        match content {
            Content::Rows(batch) => {
                self.let_in(
                    exchange,
                    |receiver| receiver.rows(&batch),
                    |settler, cx, output| settler.process(0, &batch, cx, output),
                )?;
                self.exits.outbox.recycle(batch);
            }
            Content::Partials(batch) => {
                self.nodes[node].rows_in += batch.len() as u64;
                node::act(&mut self.nodes[node..], &mut self.exits, |operator, cx, output| {
                    operator.combiner().map_or(Ok(()), |combiner| combiner.absorb(&batch, cx, output))
                })?;
                self.exits.outbox.recycle(batch);
            }
            Content::Watermark(watermark) => self.combine_watermarks(exchange, from, watermark)?,
            _ => {
                self.inlets[exchange].open_senders -= 1;
                if self.inlets[exchange].open_senders > 0 {
                    return self.combine_watermarks(exchange, from, Some(i64::MAX));
                }
                self.release(exchange)?;
                node::end(&mut self.nodes[node..], port, &mut self.exits)?;
            }
        }
        Ok(())
    }

    /// An input's watermark is the lowest of those senders that are not idle.
    fn combine_watermarks(&mut self, exchange: usize, from: usize, watermark: Option<i64>) -> Result<()> {
        let news: &[Option<i64>] = match &mut self.inlets[exchange].senders {
            None => &[watermark],
            Some(senders) => match senders.update(from, watermark) {
                Tick::Nothing => &[],
                Tick::Advance => &[Some(senders.watermark())],
                Tick::Idle => &[Some(senders.watermark()), None],
            },
        };
        news.iter().try_for_each(|&watermark| {
            self.let_in(
                exchange,
                |receiver| receiver.watermark(watermark),
                |settler, cx, output| {
                    cx.watermark = watermark.unwrap_or(cx.watermark);
                    settler.advance(cx, output)
                },
            )
        })
    }

    /// Passes something to the receiver of an exchange, by way of its settler if it has one.
    fn let_in(
        &mut self,
        exchange: usize,
        directly: impl FnOnce(&mut Receiver<'_>) -> Result<()>,
        settling: impl FnOnce(&mut dyn Operator, &mut Context, &mut Output<'_>) -> Result<()>,
    ) -> Result<()> {
        let Exchange { node, port, .. } = self.exits.outbox.exchanges[exchange];
        let mut receiver = Receiver { nodes: &mut self.nodes[node..], port, exits: &mut self.exits };
        let Some((settler, cx, pending)) = &mut self.inlets[exchange].settler else { return directly(&mut receiver) };
        let mut output = Output::new(pending, &mut receiver);
        cx.reset();
        settling(settler.as_mut(), cx, &mut output).and_then(|()| output.flush())
    }

    fn release(&mut self, exchange: usize) -> Result<()> {
        self.let_in(exchange, |_| Ok(()), |settler, cx, output| settler.signal(Signal::Idle, cx, output))
    }

    /// The exchanges into a stage have brought all changes of this round.
    fn settle(&mut self, stage: usize) -> Result<()> {
        (0..self.inlets.len()).try_for_each(|exchange| {
            if self.exits.outbox.exchanges[exchange].stage == stage { self.release(exchange) } else { Ok(()) }
        })
    }

    fn conclude(&mut self, stage: usize, content: &Content) -> Result<()> {
        if let Content::Pause = content {
            return self.pause_stage(stage).and_then(|()| self.flush_sinks(stage));
        }
        self.nodes_here(stage).into_iter().try_for_each(|index| {
            node::act(&mut self.nodes[index..], &mut self.exits, |operator, cx, output| {
                operator.hear(News::Snapshot, cx, output)
            })
        })
    }
}
