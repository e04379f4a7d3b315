//! A topic's partitions, and the choice of one for a message.

use std::sync::Arc;
use std::time::Instant;

use rdkafka::error::RDKafkaErrorCode as Code;

use super::super::record_batch::Message;
use super::partition::Partition;

/// So many bytes of messages without a key stay together, as in Java.
const STICKY_BYTES: usize = 16 << 10;

pub struct Topic {
    pub name: Arc<str>,
    /// There are none until the cluster has named them.
    pub partitions: Vec<Partition>,
    /// Why it has none.
    pub absence: Code,
    /// When it got its partitions and their leaders, or else when they were first wanted.
    pub learnt_at: Instant,
    /// It falls if the topic refuses a batch as too large.
    pub most_batch_bytes: usize,
    /// The partition for messages without a key, and the bytes that it has had in this turn.
    sticky: (usize, usize),
}

impl Topic {
    pub fn new(name: &str, most_batch_bytes: usize, now: Instant) -> Self {
        let (absence, sticky) = (Code::RequestTimedOut, (fastrand::usize(..1 << 30), STICKY_BYTES));
        Self { name: name.into(), partitions: Vec::new(), absence, learnt_at: now, most_batch_bytes, sticky }
    }

    #[inline]
    pub fn choose(&mut self, message: &Message<'_>) -> usize {
        let (count, (current, bytes)) = (self.partitions.len(), &mut self.sticky);
        if let Some(key) = message.key {
            return (murmur2::murmur2(key, murmur2::KAFKA_SEED) & i32::MAX as u32) as usize % count;
        }
        if *bytes >= STICKY_BYTES || self.partitions[*current].open_batch().is_none() {
            let is_well =
                |&number: &usize| self.partitions[number].leader.is_some() && !self.partitions[number].is_held_up();
            let next = (1..=count).map(|step| (*current + step) % count).find(is_well);
            (*current, *bytes) = (next.unwrap_or((*current + 1) % count), 0);
        }
        *bytes += message.value.map_or(0, <[u8]>::len) + 1;
        *current
    }
}
