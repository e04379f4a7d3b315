//! One partition's batches, and when the next is due.

use std::collections::VecDeque;
use std::time::Instant;

use rdkafka::error::RDKafkaErrorCode as Code;

use super::super::record_batch::{RecordBatch, Stamp};
use super::super::tuning::Batching;

#[derive(Default)]
pub struct Partition {
    /// A position among the brokers.
    pub leader: Option<usize>,
    pub waiting: VecDeque<Waiting>,
    /// When the batch that is on its way was begun.
    pub in_flight: Option<Instant>,
    /// That of its next batch, once it has sent any. It outlasts connections and leaders.
    pub stamp: Option<Stamp>,
    /// Why its first batch has not been written.
    pub setback: Option<Setback>,
}

pub struct Waiting {
    pub records: RecordBatch,
    pub since: Instant,
    /// After the first, the broker may have it, and it must stay as it is.
    pub tries: u32,
}

#[derive(Clone)]
pub struct Setback {
    pub code: Code,
    pub reason: String,
    pub at: Instant,
}

impl Partition {
    /// When its first batch should be sent.
    pub fn due(&self, batching: &Batching, is_hurried: bool) -> Option<Instant> {
        let first = self.waiting.front().filter(|_| self.in_flight.is_none())?;
        Some(match &self.setback {
            Some(setback) => setback.at + batching.backoff,
            None if is_hurried || self.waiting.len() > 1 || first.records.size() >= batching.enough_bytes => {
                first.since
            }
            None => first.since + batching.linger,
        })
    }

    /// When its first unconfirmed batch was begun.
    pub fn oldest(&self) -> Option<Instant> {
        self.in_flight.or_else(|| self.waiting.front().map(|first| first.since))
    }

    /// The batch that may still grow.
    #[inline]
    pub fn open_batch(&mut self) -> Option<&mut RecordBatch> {
        self.waiting.back_mut().filter(|last| last.tries == 0).map(|last| &mut last.records)
    }

    /// Whether it has batches which are not getting through.
    pub fn is_held_up(&self) -> bool {
        self.setback.is_some() || self.leader.is_none() && !self.waiting.is_empty()
    }
}

impl Waiting {
    pub fn halves(&self) -> [Self; 2] {
        let mut halves = [(); 2].map(|()| Self { records: RecordBatch::default(), since: self.since, tries: 0 });
        for (message, position) in self.records.messages().zip(0..) {
            halves[usize::from(position >= self.records.count() / 2)].records.push(&message);
        }
        halves
    }
}

/// Whether another try, or another leader, may fare better.
pub fn may_pass(code: Code) -> bool {
    matches!(
        code,
        Code::InvalidMessage
            | Code::UnknownTopicOrPartition
            | Code::LeaderNotAvailable
            | Code::NotLeaderForPartition
            | Code::RequestTimedOut
            | Code::BrokerNotAvailable
            | Code::ReplicaNotAvailable
            | Code::NetworkException
            | Code::NotEnoughReplicas
            | Code::NotEnoughReplicasAfterAppend
            | Code::KafkaStorageError
            | Code::FencedLeaderEpoch
            | Code::UnknownLeaderEpoch
            | Code::ThrottlingQuotaExceeded
    )
}
