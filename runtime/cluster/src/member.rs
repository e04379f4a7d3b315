//! One worker's copy of the job, and what it does about the leader's orders.

use std::collections::{HashMap, VecDeque};
use std::thread::{self, JoinHandle};

use flinkc_core::checkpoint::StateOptions;
use flinkc_core::job::{Decoded, Job, NodeId, Share};
use flinkc_core::parallel::Parcel;
use flinkc_core::{Error, Result};

use crate::letter::{Order, Report, Ticket};

pub struct Member {
    pub job: Job,
    options: StateOptions,
    /// The chunks that it is to decode, and those that wait for their turn.
    to_decode: VecDeque<(Ticket, NodeId, Vec<u8>)>,
    pub decoded: HashMap<Ticket, Decoded>,
    writing: Option<JoinHandle<Result<Share>>>,
    /// What the leader has not had yet.
    pub reports: Vec<Report>,
    pub has_begun: bool,
    /// Whether a stage has had anything to do since this was cleared.
    pub has_worked: bool,
}

impl Member {
    pub fn new(job: Job, options: &StateOptions) -> Self {
        let (to_decode, decoded, writing, reports, has_begun, has_worked) = Default::default();
        Self { job, options: options.clone(), to_decode, decoded, writing, reports, has_begun, has_worked }
    }

    /// Returns what the first stage sends on. An error unwinds through timely, so that the round never ends.
    pub fn obey(&mut self, order: Order) -> Vec<Parcel> {
        self.try_to_obey(order).unwrap_or_else(|error| error.throw())
    }

    /// The same for a round of a later stage.
    pub fn process(&mut self, stage: usize, parcels: Vec<Parcel>) -> Vec<Parcel> {
        self.has_worked = true;
        self.job.process(stage, parcels).unwrap_or_else(|error| error.throw())
    }

    /// Decodes the next chunk, and tells whether there was one.
    pub fn decode(&mut self) -> bool {
        let Some((ticket, source, chunk)) = self.to_decode.pop_front() else { return false };
        let (decoded, survey) = self.job.decode(source, &chunk).unzip();
        self.decoded.extend(decoded.map(|decoded| (ticket, decoded)));
        self.reports.push(Report::Decoded(ticket, survey));
        true
    }

    /// Reports its share of a snapshot, if that has been written.
    pub fn report_share(&mut self) {
        if let Some(thread) = self.writing.take_if(|thread| thread.is_finished()) {
            let share = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            self.reports.push(Report::Captured(self.job.environment().seat.index, share.map(Box::new)));
        }
    }

    fn try_to_obey(&mut self, order: Order) -> Result<Vec<Parcel>> {
        match order {
            Order::Begin(snapshot) => {
                self.job.join(&self.options, snapshot.as_deref())?;
                self.has_begun = true;
            }
            Order::Decode(ticket, source, chunk) => self.to_decode.push_back((ticket, source, chunk)),
            Order::Play(ticket, cue) => {
                self.has_worked = true;
                return self.job.play(self.decoded.remove(&ticket).expect("it has reported the chunk"), &cue);
            }
            Order::Discard(ticket) => {
                self.to_decode.retain(|(other, ..)| *other != ticket);
                self.decoded.remove(&ticket);
            }
            Order::Capture(summons) if summons.is_empty() => {
                let share = self.job.capture_share(summons)?();
                self.reports.push(Report::Captured(self.job.environment().seat.index, share.map(Box::new)));
            }
            Order::Capture(summons) => {
                let thread =
                    thread::Builder::new().name("flinkc-checkpoint".into()).spawn(self.job.capture_share(summons)?);
                let no_thread = |cause| Error::new(format!("cannot start a thread for a checkpoint: {cause}"));
                self.writing = Some(thread.map_err(no_thread)?);
            }
        }
        Ok(Vec::new())
    }
}

/// No file is written behind the back of the next run.
impl Drop for Member {
    fn drop(&mut self) {
        self.writing.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}
