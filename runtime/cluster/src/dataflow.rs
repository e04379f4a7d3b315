//! The timely dataflow of one worker: a chain of stages for the rounds, and a way back to the leader.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use flinkc_core::parallel::Parcel;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::DistributorPact;
use timely::dataflow::operators::core::input::Handle;
use timely::dataflow::operators::{Capability, Operator, Probe};
use timely::dataflow::{ProbeHandle, Stream};
use timely::worker::Worker;

use crate::letter::{Envelope, Letter, Order, Post, Report};
use crate::member::Member;

/// The timestamp.
pub type Round = u64;

type Envelopes = CapacityContainerBuilder<Envelope>;
type Letters<'scope> = Stream<'scope, Round, Envelope>;

/// The leader's end of the rounds.
pub struct Rounds {
    input: Handle<Round, Envelopes>,
    /// The frontier after the last stage.
    probe: ProbeHandle<Round>,
}

impl Rounds {
    /// Sends an order in the open round.
    pub fn order(&mut self, worker: usize, order: Order) {
        self.input.send_batch(&mut Envelope::new(worker, Letter::Order(order)));
    }

    /// Ends the open round with these parcels.
    pub fn close(&mut self, parcels: Vec<Parcel>) {
        parcels.into_iter().for_each(|parcel| self.input.send_batch(&mut parcel.into()));
        self.input.advance_to(self.input.time() + 1);
    }

    /// How many of the closed rounds some stage of some worker has not finished.
    pub fn in_flight(&self) -> u64 {
        self.probe.with_frontier(|frontier| frontier.first().map_or(0, |oldest| self.input.time() - oldest))
    }
}

/// A worker's way to the leader, which is apart from the rounds.
pub struct Reports(Handle<Round, Envelopes>);

impl Reports {
    pub fn send(&mut self, report: Report) {
        self.0.send_batch(&mut Envelope::new(0, Letter::Report(report)));
    }
}

/// Installs the dataflows. Only the leader may keep the [`Rounds`], since each holds their frontier back.
pub fn build(worker: &mut Worker, member: &Rc<RefCell<Member>>) -> (Rounds, Reports) {
    let (mut rounds, mut reports) =
        (Rounds { input: Handle::new(), probe: ProbeHandle::new() }, Reports(Handle::new()));
    let stages = member.borrow().job.stages();
    worker.dataflow(|scope| {
        let first = obey_orders(rounds.input.to_stream(scope), member.clone());
        (1..stages).fold(first, |letters, stage| run_stage(letters, stage, member.clone())).probe_with(&rounds.probe);
    });
    let leader = member.clone();
    worker.dataflow(|scope| {
        reports.0.to_stream(scope).sink(DistributorPact(|_| Post), "Reports", move |(input, _)| {
            input.for_each(|_, envelope| {
                if let Some(Letter::Report(report)) = envelope.open() {
                    leader.borrow_mut().reports.push(report);
                }
            });
        });
    });
    (rounds, reports)
}

/// The first stage needs no frontier: the leader has put its work in order.
fn obey_orders(letters: Letters<'_>, member: Rc<RefCell<Member>>) -> Letters<'_> {
    letters.unary::<Envelopes, _, _, _>(DistributorPact(|_| Post), "Sources", |_, _| {
        move |input, output| {
            input.for_each(|round, envelope| {
                let parcels = match envelope.open() {
                    Some(Letter::Order(order)) => member.borrow_mut().obey(order),
                    Some(Letter::Parcel(parcel)) => vec![parcel],
                    _ => Vec::new(),
                };
                let mut session = output.session(&round);
                parcels.into_iter().for_each(|parcel| session.give_container(&mut parcel.into()));
            });
        }
    })
}

/// A stage keeps the parcels of each round until it has all, and lets those for later stages through.
fn run_stage(letters: Letters<'_>, stage: usize, member: Rc<RefCell<Member>>) -> Letters<'_> {
    let scope = letters.scope();
    letters.unary_frontier::<Envelopes, _, _, _>(DistributorPact(|_| Post), "Stage", |_, operator| {
        let activator = scope.activator_for(operator.address);
        let mut waiting = BTreeMap::<Round, (Capability<Round>, Vec<Parcel>)>::new();
        move |(input, frontier), output| {
            input.for_each(|round, envelope| match (envelope.open(), round.retain_least(output.output_index())) {
                (Some(Letter::Parcel(parcel)), Some(round)) if parcel.stage == stage => {
                    waiting.entry(*round).or_insert((round, Vec::new())).1.push(parcel);
                }
                (Some(Letter::Parcel(parcel)), _) => output.session(&round).give_container(&mut parcel.into()),
                _ => {}
            });
            // One round at a time, so that the other stages and the conductor have their turns.
            if let Some(oldest) = waiting.first_entry().filter(|oldest| !frontier.less_equal(oldest.key())) {
                let (round, parcels) = oldest.remove();
                let mut session = output.session(&round);
                let sent = member.borrow_mut().process(stage, parcels);
                sent.into_iter().for_each(|parcel| session.give_container(&mut parcel.into()));
                activator.activate();
            }
        }
    })
}
