//! Asks the brokers which partitions a table has, and at which offsets those start and end.

use std::fmt;

use flinkc_core::error::{nearest, quoted};
use flinkc_core::{Error, Result};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::metadata::Metadata;
use rdkafka::{Offset, TopicPartitionList};

use super::client::{Consumer, Watch};
use crate::kafka::Topics;
use crate::kafka::offsets::Offsets;

/// A partition.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name {
    pub topic: String,
    pub number: i32,
}

flinkc_core::stored_structs!(Name { topic, number });

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "topic {}, partition {}", quoted(&self.topic), self.number)
    }
}

pub fn list<'a>(offsets: impl IntoIterator<Item = (&'a Name, Offset)>) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    for (Name { topic, number }, offset) in offsets {
        list.add_partition_offset(topic, *number, offset).expect("no offset is negative");
    }
    list
}

/// Has a consumer hand over its reports.
pub fn poll(consumer: &Consumer) {
    (0..64).for_each(|_| _ = consumer.poll(std::time::Duration::ZERO));
}

/// The table's partitions, in order. `ask` gives the metadata of one topic, or of all.
pub fn discover(topics: &Topics, ask: impl Fn(Option<&str>) -> Result<Metadata>) -> Result<Vec<Name>> {
    let answers = match topics {
        Topics::List(names) => names.iter().map(|name| ask(Some(name))).collect::<Result<_>>()?,
        Topics::Pattern(_) => vec![ask(None)?],
    };
    let is_internal = |name: &str| name.starts_with("__") && matches!(topics, Topics::Pattern(_));
    let mut names = Vec::new();
    for topic in
        answers.iter().flat_map(Metadata::topics).filter(|it| topics.contains(it.name()) && !is_internal(it.name()))
    {
        match topic.error().map(Code::from) {
            Some(Code::UnknownTopicOrPartition) => {
                let all = ask(None)?;
                let near = nearest(topic.name(), all.topics().iter().map(|topic| topic.name()));
                let help = near.map_or("create it first".into(), |near| format!("did you mean '{near}'?"));
                return Err(Error::new(format!("the topic {} does not exist", quoted(topic.name()))).with_help(help));
            }
            Some(code) => return Err(Error::new(format!("cannot read the topic {}: {code}", quoted(topic.name())))),
            None => {
                names.extend(topic.partitions().iter().map(|it| Name { topic: topic.name().into(), number: it.id() }))
            }
        }
    }
    names.sort_by(|one, other| (&one.topic, one.number).cmp(&(&other.topic, other.number)));
    names.dedup();
    Ok(names)
}

/// The offset that each partition has for this choice.
pub fn resolve(consumer: &Consumer, names: &[Name], choice: &Offsets) -> Result<Vec<i64>> {
    let (watch, group) = (consumer.context(), &consumer.context().properties.group);
    let committed = || if group.is_some() { ask(consumer, names, None) } else { Ok(vec![None; names.len()]) };
    let (found, fallback) = match choice {
        Offsets::Earliest => (ask(consumer, names, Some(Offset::Beginning))?, None),
        Offsets::Latest => (ask(consumer, names, Some(Offset::End))?, None),
        Offsets::Timestamp(millis) => (ask(consumer, names, Some(Offset::Offset(*millis)))?, Some(&Offsets::Latest)),
        Offsets::Group => (committed()?, watch.properties.reset.as_ref()),
        Offsets::Specific(offsets) => {
            if let Some(number) = offsets.keys().find(|&&number| names.iter().all(|name| name.number != number)) {
                return Err(Error::new(format!("an offset is given for partition {number}, which the topic lacks")));
            }
            let own = names
                .iter()
                .zip(committed()?)
                .map(|(name, committed)| offsets.get(&name.number).copied().or(committed));
            (own.collect(), Some(&Offsets::Earliest))
        }
    };
    let fallback =
        fallback.filter(|_| found.contains(&None)).map(|choice| resolve(consumer, names, choice)).transpose()?;
    let settle = |(index, offset): (usize, Option<i64>)| {
        offset.or(fallback.as_ref().map(|offsets| offsets[index])).ok_or_else(|| {
            Error::new(format!(
                "the group {} has no offset for {}",
                quoted(group.as_deref().unwrap_or_default()),
                names[index]
            ))
            .with_help("set 'properties.auto.offset.reset' = 'earliest' or 'latest', or another 'scan.startup.mode'")
        })
    };
    found.into_iter().enumerate().map(settle).collect()
}

/// Asks for the offsets at a time, or else for those of the group.
pub fn ask(consumer: &Consumer, names: &[Name], time: Option<Offset>) -> Result<Vec<Option<i64>>> {
    let (watch, question): (&Watch, _) =
        (consumer.context(), list(names.iter().map(|name| (name, time.unwrap_or(Offset::Invalid)))));
    let answer = match time {
        _ if names.is_empty() => return Ok(Vec::new()),
        Some(_) => consumer.offsets_for_times(question, watch.properties.patience),
        None => consumer.committed_offsets(question, watch.properties.patience),
    };
    let failed = |cause: KafkaError| watch.failed("look up offsets", &cause);
    let answer = answer.map_err(failed)?;
    let offset = |Name { topic, number }: &Name| {
        let Some(entry) = answer.find_partition(topic, *number) else { return Ok(None) };
        entry.error().map_err(failed).map(|()| entry.offset().to_raw().filter(|offset| *offset >= 0))
    };
    names.iter().map(offset).collect()
}
