//! The properties that the producer obeys.

use std::collections::BTreeMap;
use std::time::Duration;

use super::login::{Credentials, Mechanism};
use super::record_batch::Compression;
use crate::kafka::properties::Properties;

/// The starts of names that are for reading, for transactions, or for librdkafka's part of the work.
const NOT_ITS_OWN: &[&str] = &[
    "allow.auto.create.topics",
    "check.crcs",
    "client.rack",
    "fetch.",
    "isolation.level",
    "max.in.flight",
    "max.partition.fetch.bytes",
    "queued.",
    "reconnect.backoff.",
    "socket.receive.buffer.bytes",
    "transaction.timeout.ms",
];

pub struct Tuning {
    pub batching: Batching,
    /// The sink waits while so many bytes are on their way.
    pub memory: usize,
    pub acks: i16,
    pub is_idempotent: bool,
    pub compression: Compression,
    pub request_timeout: Duration,
    pub delivery_timeout: Duration,
    pub metadata_age: Duration,
    /// A connection is closed once it has been idle for so long.
    pub longest_rest: Duration,
    pub client_id: String,
    pub has_tls: bool,
    pub checks_host_name: bool,
    pub credentials: Option<Credentials>,
}

/// When a batch is sent, and sent again.
#[derive(Clone, Copy)]
pub struct Batching {
    pub linger: Duration,
    /// A batch of this size does not linger. It may still grow while another is on its way.
    pub enough_bytes: usize,
    pub most_bytes: usize,
    pub retries: u32,
    pub backoff: Duration,
}

/// The properties that have not been looked at.
struct Unread<'a>(BTreeMap<&'a str, &'a str>);

impl Unread<'_> {
    fn number(&mut self, key: &str, usual: u32, least: u32) -> Option<u32> {
        self.0.remove(key).map_or(Some(usual), |text| text.trim().parse().ok().filter(|number| *number >= least))
    }

    fn millis(&mut self, key: &str, usual: u32, least: u32) -> Option<Duration> {
        self.number(key, usual, least).map(|millis| Duration::from_millis(millis.into()))
    }

    /// The first is the usual one.
    fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        let text = self.0.remove(key).unwrap_or(choices[0].0).trim();
        choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, choice)| choice)
    }

    fn credentials(&mut self) -> Option<Credentials> {
        let (mechanism, mut text) = (self.0.remove("sasl.mechanism"), |key| self.0.remove(key).map(String::from));
        let (user, password) = (text("sasl.username"), text("sasl.password"));
        Some(Credentials { mechanism: Mechanism::named(mechanism?)?, user: user?, password: password? })
    }
}

impl Tuning {
    /// There is none if a property, or its value, is one that only librdkafka can obey.
    pub fn new(properties: &Properties) -> Option<Self> {
        let mut unread = Unread(properties.native.iter().map(|(key, value)| (&**key, &**value)).collect());
        let protocols = [
            ("plaintext", (false, false)),
            ("ssl", (true, false)),
            ("sasl_plaintext", (false, true)),
            ("sasl_ssl", (true, true)),
        ];
        let ((has_tls, has_login), credentials) =
            (unread.choice("security.protocol", &protocols)?, unread.credentials());
        let most_bytes = unread.number("message.max.bytes", 1_000_000, 1)?;
        let tuning = Self {
            batching: Batching {
                linger: unread.millis("linger.ms", 5, 0)?,
                enough_bytes: unread.number("batch.size", most_bytes, 0)? as usize,
                most_bytes: most_bytes as usize,
                retries: unread.number("retries", u32::MAX, 1)?,
                backoff: unread.millis("retry.backoff.ms", 100, 1)?,
            },
            memory: (unread.number("queue.buffering.max.kbytes", 32 << 10, 1)? as usize) << 10,
            acks: unread.choice("acks", &[("all", -1), ("-1", -1), ("1", 1)])?,
            is_idempotent: unread.choice("enable.idempotence", &[("true", true), ("false", false)])?
                && properties.allows_idempotence(),
            compression: unread.choice("compression.type", &Compression::NAMED)?,
            request_timeout: unread.millis("request.timeout.ms", 30_000, 1)?,
            delivery_timeout: unread.millis("delivery.timeout.ms", 120_000, 1)?,
            metadata_age: unread.millis("metadata.max.age.ms", 300_000, 1)?,
            longest_rest: unread.millis("connections.max.idle.ms", 180_000, 1000)?,
            client_id: unread.0.remove("client.id").unwrap_or("flinkc").into(),
            has_tls,
            checks_host_name: unread
                .choice("ssl.endpoint.identification.algorithm", &[("https", true), ("none", false)])?,
            credentials: if has_login { Some(credentials?) } else { None },
        };
        unread.0.keys().all(|key| NOT_ITS_OWN.iter().any(|start| key.starts_with(start))).then_some(tuning)
    }
}
