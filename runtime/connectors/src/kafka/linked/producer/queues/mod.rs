//! The batches that no broker has confirmed, and which of them go where next. Nothing here waits or touches a socket.

mod partition;
#[cfg(test)]
mod tests;
mod topic;

use std::sync::{Arc, Condvar};
use std::time::{Duration, Instant};

use flinkc_core::bytes;
use rdkafka::error::RDKafkaErrorCode as Code;

use self::partition::{Partition, Setback, Waiting, may_pass};
use self::topic::Topic;
use super::connection::Address;
use super::record_batch::{Message, RecordBatch, Stamp};
use super::tuning::Batching;

const MOST_SPARES: usize = 16;
/// How often it asks after a partition without a leader, if nothing waits for that.
const LEADERLESS_AGE: Duration = Duration::from_secs(1);

pub struct Queues {
    batching: Batching,
    topics: Vec<Topic>,
    brokers: Vec<Broker>,
    unconfirmed_bytes: usize,
    is_hurried: bool,
    /// Batches that have been written, whose memory serves again.
    spares: Vec<RecordBatch>,
}

struct Broker {
    address: Address,
    /// Its courier waits on this, and will wake by itself at that time.
    bell: Arc<Condvar>,
    alarm: Option<Instant>,
}

/// The position of a topic, and the number of a partition.
type Place = (usize, usize);

/// A batch on its way.
pub struct Parcel {
    pub topic: Arc<str>,
    pub stamp: Stamp,
    place: Place,
    batch: Waiting,
}

#[derive(Clone)]
pub enum Verdict {
    Written,
    Refused(Code, String),
    /// No answer came, for this reason. The batch may have been written.
    Unknown(String),
}

/// Why messages do not reach a topic.
#[derive(Debug)]
pub struct Refusal {
    pub topic: Arc<str>,
    pub code: Code,
    pub reason: String,
}

impl Refusal {
    fn of(topic: &Topic, code: Code) -> Self {
        Self { topic: topic.name.clone(), code, reason: code.to_string() }
    }
}

impl Parcel {
    pub fn partition(&self) -> i32 {
        self.place.1 as i32
    }

    pub fn records(&self) -> &RecordBatch {
        &self.batch.records
    }
}

/// For the sink.
impl Queues {
    pub fn new(batching: Batching) -> Self {
        let (topics, brokers, unconfirmed_bytes, is_hurried, spares) = Default::default();
        Self { batching, topics, brokers, unconfirmed_bytes, is_hurried, spares }
    }

    pub fn unconfirmed_bytes(&self) -> usize {
        self.unconfirmed_bytes
    }

    #[inline]
    pub fn is_topic(&self, topic: usize, name: &str) -> bool {
        self.topics.get(topic).is_some_and(|topic| bytes::equal(topic.name.as_bytes(), name.as_bytes()))
    }

    /// The position of a topic, which may be new.
    pub fn topic(&mut self, name: &str, now: Instant) -> usize {
        self.topics.iter().position(|topic| *topic.name == *name).unwrap_or_else(|| {
            self.topics.push(Topic::new(name, self.batching.most_bytes, now));
            self.topics.len() - 1
        })
    }

    pub fn has_partitions(&self, topic: usize) -> bool {
        !self.topics[topic].partitions.is_empty()
    }

    /// The topic must have its partitions.
    #[inline]
    pub fn add(
        &mut self,
        topic: usize,
        partition: Option<i32>,
        message: &Message<'_>,
        now: Instant,
    ) -> Result<(), Refusal> {
        let own = &mut self.topics[topic];
        let (number, most_bytes) =
            (partition.map_or_else(|| own.choose(message), |it| it as usize), own.most_batch_bytes);
        let open = own.partitions.get_mut(number).and_then(Partition::open_batch);
        let Some(batch) = open.filter(|batch| batch.has_room(message, most_bytes)) else {
            return self.start_batch((topic, number), message, now);
        };
        let before = batch.size();
        batch.push(message);
        self.unconfirmed_bytes += batch.size() - before;
        if (before + 1..=batch.size()).contains(&self.batching.enough_bytes) {
            self.rouse((topic, number));
        }
        Ok(())
    }

    fn start_batch(&mut self, place: Place, message: &Message<'_>, now: Instant) -> Result<(), Refusal> {
        let (topic, mut records) = (&mut self.topics[place.0], self.spares.pop().unwrap_or_default());
        if !records.has_room(message, self.batching.most_bytes) {
            return Err(Refusal::of(topic, Code::MessageSizeTooLarge));
        } else if place.1 >= topic.partitions.len() {
            return Err(Refusal::of(topic, Code::UnknownPartition));
        }
        records.push(message);
        self.unconfirmed_bytes += records.size();
        topic.partitions[place.1].waiting.push_back(Waiting { records, since: now, tries: 0 });
        self.rouse(place);
        Ok(())
    }

    /// Says whether batches are sent without lingering.
    pub fn hurry(&mut self, is_hurried: bool) {
        self.is_hurried = is_hurried;
        if is_hurried {
            self.wake_all();
        }
    }

    pub fn wake_all(&mut self) {
        self.brokers.iter().for_each(|broker| broker.bell.notify_one());
    }

    /// Wakes the courier of a partition's leader, if that would sleep too long.
    fn rouse(&mut self, (topic, number): Place) {
        let partition = &self.topics[topic].partitions[number];
        if let Some((leader, due)) = partition.leader.zip(partition.due(&self.batching, self.is_hurried))
            && self.brokers[leader].alarm.take_if(|alarm| *alarm > due).is_some()
        {
            self.brokers[leader].bell.notify_one();
        }
    }
}

/// For the couriers.
impl Queues {
    /// The partitions of a broker that have a batch to send, each with the time for that.
    fn pending(&self, broker: usize) -> impl Iterator<Item = (Instant, Place)> {
        self.topics.iter().enumerate().flat_map(move |(position, topic)| {
            let own = topic.partitions.iter().enumerate().filter(move |(_, it)| it.leader == Some(broker));
            own.filter_map(move |(number, it)| Some((it.due(&self.batching, self.is_hurried)?, (position, number))))
        })
    }

    pub fn next_due(&self, broker: usize) -> Option<Instant> {
        self.pending(broker).map(|(due, _)| due).min()
    }

    /// What a courier waits on, until the given time at the latest.
    pub fn sleep(&mut self, broker: usize, until: Instant) -> Arc<Condvar> {
        self.brokers[broker].alarm = Some(until);
        self.brokers[broker].bell.clone()
    }

    /// Takes as many batches as one request holds, the most overdue first. Those that could linger come along.
    pub fn claim(&mut self, broker: usize, first_stamp: Stamp, now: Instant) -> Vec<Parcel> {
        let (mut pending, mut parcels, mut bytes) = (Vec::from_iter(self.pending(broker)), Vec::new(), 0);
        pending.sort_unstable();
        self.brokers[broker].alarm = None;
        for (due, place) in pending {
            let Topic { name, partitions, .. } = &mut self.topics[place.0];
            let partition = &mut partitions[place.1];
            let fits = |batch: &mut Waiting| bytes == 0 || bytes + batch.records.size() <= self.batching.most_bytes;
            if (due <= now || partition.setback.is_none())
                && let Some(mut batch) = partition.waiting.pop_front_if(fits)
            {
                bytes += batch.records.size();
                batch.tries += 1;
                partition.in_flight = Some(batch.since);
                parcels.push(Parcel {
                    topic: name.clone(),
                    stamp: *partition.stamp.get_or_insert(first_stamp),
                    place,
                    batch,
                });
            }
        }
        parcels.sort_unstable_by_key(|parcel| parcel.place);
        parcels
    }

    /// Takes a batch back with the verdict on it. It fails if the batch cannot be written.
    pub fn settle(&mut self, parcel: Parcel, verdict: Verdict, now: Instant) -> Result<(), Refusal> {
        let Parcel { topic, stamp, place, mut batch } = parcel;
        let Topic { partitions, most_batch_bytes, .. } = &mut self.topics[place.0];
        let (partition, size) = (&mut partitions[place.1], batch.records.size());
        (partition.in_flight, partition.setback) = (None, None);
        let setback = match verdict {
            Verdict::Written => {
                partition.stamp = Some(stamp.after(batch.records.count()));
                self.unconfirmed_bytes -= size;
                batch.records.clear();
                self.spares.extend((self.spares.len() < MOST_SPARES).then_some(batch.records));
                self.rouse(place);
                return Ok(());
            }
            Verdict::Refused(Code::MessageSizeTooLarge | Code::MessageBatchTooLarge, _)
                if batch.records.count() > 1 =>
            {
                *most_batch_bytes = (size / 2).min(*most_batch_bytes);
                for half in batch.halves().into_iter().rev() {
                    self.unconfirmed_bytes += half.records.size();
                    partition.waiting.push_front(half);
                }
                self.unconfirmed_bytes -= size;
                self.rouse(place);
                return Ok(());
            }
            // The broker has forgotten what came before, as after retention.
            Verdict::Refused(code @ (Code::OutOfOrderSequenceNumber | Code::UnknownProducerId), reason)
                if stamp.renewed().is_some() =>
            {
                partition.stamp = stamp.renewed();
                Setback { code, reason, at: now }
            }
            Verdict::Refused(code, reason) if may_pass(code) => Setback { code, reason, at: now },
            Verdict::Refused(code, reason) => return Err(Refusal { topic, code, reason }),
            Verdict::Unknown(reason) => Setback { code: Code::NetworkException, reason, at: now },
        };
        if batch.tries > self.batching.retries {
            return Err(Refusal { topic, code: setback.code, reason: setback.reason });
        }
        partition.setback = Some(setback);
        partition.waiting.push_front(batch);
        self.rouse(place);
        Ok(())
    }

    /// A broker cannot be reached. That is no try of its batches.
    pub fn set_back(&mut self, broker: usize, reason: &str, now: Instant) {
        for (_, (topic, number)) in Vec::from_iter(self.pending(broker)) {
            let setback = Setback { code: Code::BrokerNotAvailable, reason: reason.into(), at: now };
            self.topics[topic].partitions[number].setback = Some(setback);
        }
    }
}

/// For the scout.
impl Queues {
    /// Those whose partitions and leaders are not known, or may have changed.
    pub fn doubtful_topics(&self, greatest_age: Duration) -> Vec<(usize, Arc<str>)> {
        let is_doubtful = |topic: &Topic| {
            let lacks_leader = topic.partitions.iter().any(|partition| partition.leader.is_none());
            topic.partitions.is_empty()
                || topic.partitions.iter().any(Partition::is_held_up)
                || topic.learnt_at.elapsed() >= if lacks_leader { LEADERLESS_AGE } else { greatest_age }
        };
        self.topics.iter().enumerate().filter(|(_, it)| is_doubtful(it)).map(|(at, it)| (at, it.name.clone())).collect()
    }

    /// Takes the leader of each partition of a topic. It gives the brokers that have no courier yet.
    pub fn learn(
        &mut self,
        topic: usize,
        leaders: Result<Vec<Option<Address>>, Code>,
        now: Instant,
    ) -> Result<Vec<(usize, Address)>, Refusal> {
        let (own, known) = (&mut self.topics[topic], self.brokers.len());
        let leaders = leaders.or_else(|code| {
            own.absence = code;
            if may_pass(code) { Ok(Vec::new()) } else { Err(Refusal::of(own, code)) }
        })?;
        own.partitions.resize_with(own.partitions.len().max(leaders.len()), Partition::default);
        if !own.partitions.is_empty() {
            own.learnt_at = now;
        }
        for (number, leader) in leaders.into_iter().enumerate() {
            self.topics[topic].partitions[number].leader = leader.map(|address| self.broker(address));
            self.rouse((topic, number));
        }
        Ok((known..self.brokers.len()).map(|broker| (broker, self.brokers[broker].address.clone())).collect())
    }

    fn broker(&mut self, address: Address) -> usize {
        self.brokers.iter().position(|broker| broker.address == address).unwrap_or_else(|| {
            self.brokers.push(Broker { address, bell: Arc::default(), alarm: None });
            self.brokers.len() - 1
        })
    }

    /// Since when the messages that are held up the longest have waited, and why.
    pub fn longest_delay(&self) -> Option<(Instant, Refusal)> {
        let delays = self.topics.iter().flat_map(|topic| {
            let absent = topic.partitions.is_empty().then(|| (topic.learnt_at, Refusal::of(topic, topic.absence)));
            let held_up = topic.partitions.iter().filter(|partition| partition.is_held_up()).filter_map(|partition| {
                let (since, refusal) = (partition.oldest()?, Refusal::of(topic, Code::LeaderNotAvailable));
                Some(match partition.setback.clone().filter(|_| partition.leader.is_some()) {
                    Some(Setback { code, reason, .. }) => (since, Refusal { code, reason, ..refusal }),
                    None => (since, refusal),
                })
            });
            absent.into_iter().chain(held_up)
        });
        delays.min_by_key(|(since, _)| *since)
    }
}
