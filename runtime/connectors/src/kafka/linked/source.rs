//! Reads a table's partitions side by side. The rows of one read are all of one partition.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Intake, PartitionNews, Progress, Source, Transaction};
use flinkc_core::error::quoted;
use flinkc_core::{Batch, Environment, Error, Result, bytes};
use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::acknowledgement::Acknowledgement;
use super::client::{self, Consumer, Watch};
use super::decode::{Decoders, Rows};
use super::inbox::Inbox;
use super::outlet::Outlet;
use super::partitions::{self, Name};
use crate::kafka::Settings;
use crate::kafka::offsets::Offsets;
use crate::{Scan, Table};

/// How often the client's reports are looked at, and how often the user hears of bad rows.
const UPKEEP: Duration = Duration::from_millis(100);
const REPORTS: Duration = Duration::from_secs(10);
/// A filter may drop every row, and a read must still end.
const MOST_MESSAGES: usize = 8192;

pub struct KafkaSource {
    settings: Settings,
    environment: Environment,
    rows: Rows,
    /// Every partition that it has ever had, since their positions here are their numbers in the job. There is no
    /// list before the first start.
    partitions: Option<Vec<Partition>>,
    link: Option<Link>,
    dead_letters: Option<Arc<Outlet>>,
    news: VecDeque<PartitionNews>,
}

#[derive(Clone)]
struct Partition {
    name: Name,
    next: i64,
    end: Option<i64>,
}

flinkc_core::stored_structs!(Partition { name, next, end });

/// A consumer with its partitions.
struct Link {
    inbox: Inbox,
    consumer: Arc<Consumer>,
    /// The position of each partition that has not ended.
    open: HashMap<Name, usize>,
    /// The one that was read last.
    current: Option<usize>,
    /// When each of these was last done.
    kept_up_at: Instant,
    discovered_at: Instant,
    committed_at: Instant,
    reported_at: Option<Instant>,
}

pub fn open(
    table: &Table,
    settings: Settings,
    decoders: Decoders,
    scan: Scan,
    environment: &Environment,
) -> Result<Box<dyn Source>> {
    let (rows, environment) = (Rows::new(table, &settings, decoders, scan, environment)?, environment.clone());
    let (partitions, link, dead_letters, news) = Default::default();
    Ok(Box::new(KafkaSource { settings, environment, rows, partitions, link, dead_letters, news }))
}

impl KafkaSource {
    /// It waits for the first read, since a restore comes before that and only the leader reads.
    fn connect(&mut self) -> Result<()> {
        let Settings { topics, properties, start, end, .. } = &self.settings;
        let consumer = Arc::new(client::consumer(properties, &[], &self.environment)?);
        let names = partitions::discover(topics, |topic| {
            Watch::greet(consumer.client(), topic, || partitions::poll(&consumer))
        })?;
        if names.is_empty() {
            self.environment
                .warn(format_args!("no topic has the pattern of the table {} yet", quoted(&self.settings.table)));
        }
        // What has appeared since the first start is read from its beginning.
        let (start, now) = (if self.partitions.is_some() { &Offsets::Earliest } else { start }.clone(), Instant::now());
        let ends = end.as_ref().map(|end| partitions::resolve(&consumer, &names, end)).transpose()?;
        let (inbox, open) = (Inbox::new(consumer.clone()), HashMap::new());
        let link = Link {
            inbox,
            consumer,
            open,
            current: None,
            kept_up_at: now,
            discovered_at: now,
            committed_at: now,
            reported_at: None,
        };
        self.link = Some(link);
        self.take_on(&names, &start, ends)
    }

    /// Starts to read those of these partitions that it does not read yet.
    fn take_on(&mut self, names: &[Name], start: &Offsets, ends: Option<Vec<i64>>) -> Result<()> {
        let Link { inbox, consumer, open, .. } = self.link.as_mut().expect("it is connected");
        let known = self.partitions.as_deref().unwrap_or_default();
        let mut positions: HashMap<Name, usize> =
            known.iter().map(|partition| partition.name.clone()).zip(0..).collect();
        let new = Vec::from_iter(names.iter().filter(|name| !positions.contains_key(name)).cloned());
        let (starts, all) = (partitions::resolve(consumer, &new, start)?, self.partitions.get_or_insert_default());
        for (name, next) in new.into_iter().zip(starts) {
            positions.insert(name.clone(), all.len());
            all.push(Partition { name, next, end: None });
        }
        let mut assigned = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let (position, end) = (positions[name], ends.as_ref().map(|ends| ends[index]));
            let partition = &mut all[position];
            partition.end = end.and(partition.end.or(end));
            if partition.end.is_none_or(|end| partition.next < end) && open.insert(name.clone(), position).is_none() {
                inbox.admit(&name.topic, name.number);
                assigned.push((name, Offset::Offset(partition.next)));
                self.news.push_back(PartitionNews::Opened(position));
            }
        }
        self.news.extend(
            (0..all.len()).filter(|&position| !open.contains_key(&all[position].name)).map(PartitionNews::Ended),
        );
        consumer
            .incremental_assign(&partitions::list(assigned))
            .map_err(|cause| consumer.context().failed("read", &cause))
    }

    fn keep_up(&mut self) -> Result<()> {
        let Some(link) = self.link.as_mut().filter(|link| link.kept_up_at.elapsed() >= UPKEEP) else { return Ok(()) };
        let (consumer, now) = (link.consumer.clone(), Instant::now());
        let is_due = |at: &mut Instant, interval: Option<Duration>| {
            interval.is_some_and(|it| now - *at >= it).then(|| *at = now).is_some()
        };
        let commits = is_due(&mut link.committed_at, self.settings.properties.auto_commit);
        let discovers =
            is_due(&mut link.discovered_at, self.settings.discovery.filter(|_| self.settings.end.is_none()));
        if link.reported_at.is_none_or(|at| now - at >= REPORTS) && self.settings.end.is_none() {
            self.rows.report();
            link.reported_at = Some(now);
        }
        link.kept_up_at = now;
        partitions::poll(&consumer);
        Watch::check(consumer.client())?;
        if commits {
            self.acknowledge(true).commit()?;
        }
        let ask = |topic: Option<&str>| {
            consumer.fetch_metadata(topic, UPKEEP * 20).map_err(|_| consumer.context().unreachable())
        };
        // The next look may go better, and an outage is reported anyway.
        match discovers.then(|| partitions::discover(&self.settings.topics, ask)) {
            Some(Ok(names)) => self.take_on(&names, &Offsets::Earliest, None),
            _ => Ok(()),
        }
    }

    /// Reads until the batch is full, or until there is news that must not overtake its rows.
    fn drain(&mut self, output: &mut Batch) -> Result<Progress> {
        let (Some(link), Some(all)) = (&mut self.link, &mut self.partitions) else { return Ok(Progress::Idle) };
        let mut has_read = false;
        for _ in 0..MOST_MESSAGES {
            let Some(message) = link.inbox.peek() else { return Ok(Progress::Idle) };
            let is_current = |&at: &usize| {
                all[at].name.number == message.partition()
                    && bytes::equal(all[at].name.topic.as_bytes(), message.topic())
            };
            let name = || Name { topic: String::from_utf8_lossy(message.topic()).into(), number: message.partition() };
            let position = link.current.filter(is_current).or_else(|| link.open.get(&name()).copied());
            let Some(position) = position else {
                link.inbox.pass();
                continue;
            };
            let (partition, offset) = (&mut all[position], message.offset());
            let is_news = message.error().is_some() || partition.end.is_some_and(|end| offset >= end);
            if output.is_full() || has_read && (is_news || link.current != Some(position)) {
                break;
            }
            match message.error() {
                None if is_news => partition.next = partition.next.max(partition.end.unwrap_or(offset)),
                None => {
                    if link.current.replace(position) != Some(position) {
                        self.rows.turn_to(&partition.name.to_string());
                    }
                    if !std::mem::replace(&mut has_read, true) {
                        self.news.push_back(PartitionNews::Reading(position));
                    }
                    if let (Some(refusal), Some(topic)) =
                        (self.rows.add(message, output)?, &self.settings.dead_letter_topic)
                    {
                        let outlet = match &self.dead_letters {
                            Some(outlet) => outlet,
                            None => self
                                .dead_letters
                                .insert(Outlet::new(&self.settings.properties, &[], &self.environment)?.into()),
                        };
                        outlet.send_dead_letter(topic, message, &refusal)?;
                    }
                    partition.next = offset + 1;
                }
                Some(Code::PartitionEOF) => {
                    // The marks of transactions have offsets too.
                    partition.next = partition.next.max(offset.min(partition.end.unwrap_or(offset)));
                    self.news.push_back(PartitionNews::Drained(position));
                }
                Some(Code::AutoOffsetReset | Code::OffsetOutOfRange) => {
                    return self.reset(position).map(|()| Progress::More);
                }
                Some(code) => {
                    let reason = String::from_utf8_lossy(message.value().unwrap_or_default());
                    let error =
                        Error::new(format!("cannot read {}, offset {}: {reason}", partition.name, partition.next));
                    if !matches!(
                        code,
                        Code::UnknownPartition | Code::UnknownTopicOrPartition | Code::BrokerTransportFailure
                    ) {
                        return Err(error);
                    }
                    self.environment.warn(error.message());
                }
            }
            link.inbox.pass();
            if partition.end.is_some_and(|end| partition.next >= end) {
                break;
            }
        }
        Ok(Progress::More)
    }

    fn close_ended(&mut self) {
        let (Some(link), Some(all), Some(_)) = (&mut self.link, &self.partitions, &self.settings.end) else { return };
        for (name, position) in link.open.extract_if(|_, position| all[*position].end <= Some(all[*position].next)) {
            // That only spares the fetching of messages which would be passed over.
            _ = link.consumer.incremental_unassign(&partitions::list([(&name, Offset::Invalid)]));
            link.current.take_if(|current| *current == position);
            self.news.push_back(PartitionNews::Ended(position));
        }
    }

    /// A partition's next offset is not there. If the table allows, it connects anew at another.
    fn reset(&mut self, position: usize) -> Result<()> {
        let (Some(link), Some(all)) = (self.link.take(), &mut self.partitions) else { return Ok(()) };
        let Partition { name, next, .. } = &mut all[position];
        let at =
            |choice| partitions::resolve(&link.consumer, std::slice::from_ref(name), choice).map(|offsets| offsets[0]);
        let (earliest, latest) = (at(&Offsets::Earliest)?, at(&Offsets::Latest)?);
        let fate = if *next < earliest { "has been deleted" } else { "is not there" };
        let loss = format!("offset {next} of {name} {fate}; the partition now goes from {earliest} to {latest}");
        *next = match self.settings.properties.reset {
            Some(Offsets::Earliest) => earliest,
            Some(_) => latest,
            None => {
                let help = "to go on without what is lost, set 'properties.auto.offset.reset' = 'earliest' or 'latest'";
                return Err(Error::new(loss).with_help(help));
            }
        };
        self.environment.warn(format_args!("{loss}, and the job goes on at {next}"));
        Ok(())
    }

    fn acknowledge(&self, tells_group: bool) -> Acknowledgement {
        let consumer = self.link.as_ref().filter(|_| tells_group && self.settings.properties.group.is_some());
        let partitions =
            self.partitions.iter().flatten().filter(|partition| self.settings.topics.contains(&partition.name.topic));
        let (consumer, dead_letters) = (consumer.map(|link| link.consumer.clone()), self.dead_letters.clone());
        Acknowledgement { consumer, offsets: partitions.map(|it| (it.name.clone(), it.next)).collect(), dead_letters }
    }
}

impl Source for KafkaSource {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        if self.link.is_none() {
            self.connect()?;
        }
        self.keep_up()?;
        self.close_ended();
        if self.settings.end.is_some() && self.link.as_ref().is_some_and(|link| link.open.is_empty()) {
            let acknowledgement = self.acknowledge(self.settings.properties.auto_commit.is_some());
            return acknowledgement.make_durable().and_then(|()| acknowledgement.commit()).map(|()| Progress::End);
        }
        let progress = self.drain(output);
        self.rows.flush().and(progress).map(|progress| if self.news.is_empty() { progress } else { Progress::More })
    }

    fn intake(&mut self) -> Intake {
        self.rows.intake()
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.partitions)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        codec::decode(saved).map(|partitions| self.partitions = partitions)
    }

    fn acknowledgement(&self) -> Option<Box<dyn Transaction>> {
        Some(Box::new(self.acknowledge(self.settings.properties.commits_with_checkpoints)))
    }

    fn partition_news(&mut self) -> Option<PartitionNews> {
        self.news.pop_front()
    }
}

impl Drop for KafkaSource {
    /// A job that stops early still tells of the rows that it skipped.
    fn drop(&mut self) {
        self.rows.report();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_stays_as_it_is() {
        let partitions = vec![Partition { name: Name { topic: "t".into(), number: 1 }, next: 2, end: Some(3) }];
        assert_eq!(codec::encode(&Some(partitions)), b"\x01\x01\x01t\x02\x04\x01\x06");
    }
}
