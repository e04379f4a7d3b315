//! The connectors `kafka` and `upsert-kafka`: their options. What talks to a broker is in `linked`.

mod layout;
#[cfg(feature = "kafka")]
mod linked;
mod offsets;
mod properties;

use std::time::Duration;

use flinkc_core::error::quoted;
use flinkc_core::{DataType, Kind};
use regex_automata::meta::Regex;

use self::layout::Layout;
use self::offsets::Offsets;
use self::properties::Properties;
use crate::features::if_linked;
use crate::options::{Checked, Options};
use crate::{Accepts, Connector, Insert, MetadataKeys, SinkPlan, SourcePlan, SourceTraits, Table, TableError};

pub const PLAIN: Connector =
    Connector { name: "kafka", metadata, source: Some(plan_source), sink: Some(plan_sink), statistics: None };
pub const UPSERT: Connector = Connector { name: "upsert-kafka", ..PLAIN };

/// What a metadata column can have of a message.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Metadata {
    Topic,
    Partition,
    Headers,
    LeaderEpoch,
    Offset,
    Timestamp,
    TimestampType,
}

impl Metadata {
    fn all() -> [(&'static str, Self, DataType); 7] {
        [
            ("topic", Self::Topic, Kind::STRING.not_null()),
            ("partition", Self::Partition, Kind::Int.not_null()),
            ("headers", Self::Headers, Kind::map(Kind::STRING.nullable(), Kind::BYTES.nullable()).not_null()),
            ("leader-epoch", Self::LeaderEpoch, Kind::Int.nullable()),
            ("offset", Self::Offset, Kind::BigInt.not_null()),
            ("timestamp", Self::Timestamp, Kind::TimestampLtz(3).not_null()),
            ("timestamp-type", Self::TimestampType, Kind::STRING.not_null()),
        ]
    }

    fn named(key: &str) -> Option<Self> {
        Self::all().into_iter().find(|(name, ..)| *name == key).map(|(_, metadata, _)| metadata)
    }
}

enum Topics {
    List(Vec<String>),
    Pattern(Regex),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Guarantee {
    None,
    AtLeastOnce,
    ExactlyOnce,
}

/// The options for reading and for writing, since one table may do both.
struct Settings {
    table: String,
    is_upsert: bool,
    topics: Topics,
    properties: Properties,
    layout: Layout,
    start: Offsets,
    end: Option<Offsets>,
    /// How often it looks for new partitions and topics.
    discovery: Option<Duration>,
    dead_letter_topic: Option<String>,
    guarantee: Guarantee,
    transaction_prefix: Option<String>,
    /// Whether to write a checkpoint's output if Kafka has forgotten whether that was done.
    writes_doubtful: Option<bool>,
    /// Whether every message goes to the first partition.
    is_fixed: bool,
}

fn metadata(options: &mut Options) -> Checked<MetadataKeys> {
    let of_format =
        layout::value_format(options)?.1.metadata().into_iter().map(|(key, ty)| (format!("value.{key}"), ty));
    Ok(Metadata::all().into_iter().map(|(key, _, ty)| (key.into(), ty)).chain(of_format).collect())
}

impl Settings {
    fn new(table: &Table, options: &mut Options) -> Checked<Self> {
        let is_upsert = table.option("connector") == Some(UPSERT.name);
        options.ignore(&[
            "scan.parallelism",
            "sink.parallelism",
            "sink.transaction-naming-strategy",
            "scan.watermark.emit.strategy",
        ]);
        options.ignore_rest_of("scan.watermark.alignment");
        options.ignore(if is_upsert { &["sink.buffer-flush.interval", "sink.buffer-flush.max-rows"] } else { &[] });
        options.duration(crate::IDLE_TIMEOUT)?;
        options.require_literal(crate::IDLE_TIMEOUT)?;
        let guarantees = [
            ("none", Guarantee::None),
            ("at-least-once", Guarantee::AtLeastOnce),
            ("exactly-once", Guarantee::ExactlyOnce),
        ];
        let guarantee =
            options.choice("sink.delivery-guarantee", &guarantees)?.or(options.choice("sink.semantic", &guarantees)?);
        let partitioners = [("default", false), ("round-robin", false), ("fixed", true)];
        let discovery = options.duration("scan.topic-partition-discovery.interval")?;
        options.require_literal("scan.bounded.mode")?;
        let settings = Self {
            table: table.name.clone(),
            is_upsert,
            topics: Topics::new(options)?,
            properties: Properties::new(options)?,
            layout: Layout::new(table, options, is_upsert)?,
            start: Offsets::start(options)?.unwrap_or(if is_upsert { Offsets::Earliest } else { Offsets::Group }),
            end: Offsets::end(options)?,
            discovery: Some(discovery.unwrap_or(Duration::from_secs(300))).filter(|interval| !interval.is_zero()),
            dead_letter_topic: options
                .parsed("dead-letter.topic", TOPIC_RULE, |name| is_topic(name).then(|| name.into()))?,
            guarantee: guarantee.unwrap_or(Guarantee::AtLeastOnce),
            transaction_prefix: options.text("sink.transactional-id-prefix"),
            writes_doubtful: options.choice("sink.doubtful-output", &[("write", true), ("skip", false)])?,
            is_fixed: options.choice("sink.partitioner", &partitioners)?.unwrap_or(false),
        };
        Ok(settings)
    }

    fn check_reading(&self, options: &mut Options) -> Checked<()> {
        for (key, offsets) in [("scan.startup.mode", Some(&self.start)), ("scan.bounded.mode", self.end.as_ref())] {
            match (offsets, &self.topics) {
                (Some(Offsets::Group), _) if !options.is_set("properties.group.id") && !options.is_deferred(key) => {
                    let help =
                        "name the group in 'properties.group.id', or set 'scan.startup.mode' = 'earliest-offset'";
                    return options.refuse(key, "the table goes by a group's offsets, and names no group", help);
                }
                (Some(Offsets::Specific(_)), topics) if !matches!(topics, Topics::List(names) if names.len() < 2) => {
                    return options.refuse(key, "specific offsets are of one topic", "name just one in 'topic'");
                }
                _ => {}
            }
        }
        match &self.dead_letter_topic {
            Some(topic) if self.topics.contains(topic) => {
                options.refuse("dead-letter.topic", "the table would read its own dead letters", "name another topic")
            }
            _ => Ok(()),
        }
    }

    fn check_writing(&self, table: &Table, insert: &Insert, options: &mut Options) -> Checked<()> {
        if insert.overwrite {
            return Err(TableError::of_table("a topic cannot be overwritten", "use INSERT INTO"));
        }
        let is_read_only = |key: &str| !["topic", "headers", "timestamp"].contains(&key);
        if let Some(column) = table.columns.iter().find(|column| column.metadata.as_deref().is_some_and(is_read_only)) {
            let message =
                format!("the metadata {} cannot be written", quoted(column.metadata.as_deref().unwrap_or_default()));
            return Err(TableError::of_column(&column.name, message, "declare the column as METADATA VIRTUAL"));
        }
        let names_topic = self.layout.metadata.iter().any(|(_, metadata)| *metadata == Metadata::Topic);
        if !names_topic && !matches!(&self.topics, Topics::List(names) if names.len() < 2) {
            let help = "name one in 'topic', or add a column `topic` STRING METADATA";
            return Err(TableError::of_table("the table has several topics, and its rows name none", help));
        }
        if self.guarantee == Guarantee::ExactlyOnce {
            options.required("sink.transactional-id-prefix", "orders-job")?;
        }
        Ok(())
    }
}

const TOPIC_RULE: &str = "up to 249 letters, digits, dots, dashes and underscores";

fn is_topic(name: &str) -> bool {
    (1..250).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

impl Topics {
    fn new(options: &mut Options) -> Checked<Self> {
        if options.is_set("topic-pattern") {
            if options.is_set("topic") {
                return options.refuse("topic-pattern", "the table has both 'topic' and 'topic-pattern'", "remove one");
            }
            return Ok(options.pattern("topic-pattern")?.map_or(Self::List(Vec::new()), Self::Pattern));
        }
        options.required("topic", "orders")?;
        let expected = format!("names with ; between them, each of {TOPIC_RULE}");
        let names =
            |list: &str| list.split(';').map(str::trim).map(|name| is_topic(name).then(|| name.into())).collect();
        Ok(Self::List(options.parsed("topic", &expected, names)?.unwrap_or_default()))
    }

    fn contains(&self, topic: &str) -> bool {
        match self {
            Self::List(names) => names.iter().any(|name| name == topic),
            Self::Pattern(pattern) => pattern.is_match(topic) && is_topic(topic),
        }
    }
}

fn plan_source<'t>(table: &'t Table, options: &mut Options) -> Checked<SourcePlan<'t>> {
    let settings = Settings::new(table, options)?;
    settings.check_reading(options)?;
    let (key, value) = settings.layout.both(options, |half, options| half.format.decoder(options, &half.schema))?;
    let (upserts, halves) = (settings.is_upsert || value.0.gives_upserts(), settings.layout.halves());
    let traits = SourceTraits {
        bounded: settings.end.is_some(),
        updating: upserts || settings.layout.value.format.is_changelog,
        upserts,
        // An upsert that fails a filter must still replace its row.
        takes_filter: !upserts,
        prunes_fields: halves.into_iter().all(|half| half.format.finds_fields_by_name),
        ..SourceTraits::default()
    };
    Ok(SourcePlan {
        traits,
        open: Box::new(
            move |scan, environment| if_linked!("kafka" => linked::open_source(table, settings, (key, value), scan, environment), crate::features::unlinked()),
        ),
    })
}

fn plan_sink<'t>(table: &'t Table, insert: &'t Insert, options: &mut Options) -> Checked<SinkPlan<'t>> {
    let settings = Settings::new(table, options)?;
    settings.check_writing(table, insert, options)?;
    let encoders = settings.layout.both(options, |half, options| half.format.encoder(options, &half.schema))?;
    let accepts = match (settings.is_upsert, settings.layout.value.format.is_changelog) {
        (true, _) => Accepts::Upserts,
        (false, true) => Accepts::Retractions,
        (false, false) => Accepts::Inserts,
    };
    Ok(SinkPlan {
        accepts,
        open: Box::new(
            move |environment| if_linked!("kafka" => linked::open_sink(table, settings, encoders, environment), crate::features::unlinked()),
        ),
    })
}
