//! A producer that waits when its queue is full, and never loses a message in silence.

use std::time::Duration;

use flinkc_core::error::{Outlook, quoted};
use flinkc_core::value::Map;
use flinkc_core::{Environment, Error, Kind, Result};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _};

use super::client::{self, Closing, Watch};
use super::encode::Record;
use super::inbox::Message;
use crate::kafka::properties::Properties;

const PAUSE: Duration = Duration::from_millis(1);

pub struct Outlet {
    pub producer: Closing<BaseProducer<Watch>>,
}

impl Outlet {
    pub fn new(properties: &Properties, required: &[(&str, &str)], environment: &Environment) -> Result<Self> {
        let allows =
            |key, values: &[&str]| properties.native.get(key).is_none_or(|value| values.contains(&value.trim()));
        let is_idempotent = allows("acks", &["all", "-1"])
            && allows("max.in.flight.requests.per.connection", &["1", "2", "3", "4", "5"])
            && properties.native.get("retries").is_none_or(|retries| retries.trim() != "0");
        // As in Java: retries keep the order, and a key has the same partition.
        let preferred = [
            ("enable.idempotence", if is_idempotent { "true" } else { "false" }),
            ("partitioner", "murmur2_random"),
            ("queue.buffering.max.kbytes", "32768"),
            ("transaction.timeout.ms", "300000"),
        ];
        let required = [required, &[("delivery.report.only.error", "true")]].concat();
        client::create(properties, [&preferred, &required], environment).map(|producer| Self { producer })
    }

    pub fn environment(&self) -> &Environment {
        &self.producer.context().environment
    }

    /// Makes sure that a broker answers.
    pub fn greet(&self, topic: Option<&str>) -> Result<()> {
        Watch::greet(self.producer.client(), topic, || self.producer.poll(PAUSE)).map(drop)
    }

    #[inline]
    pub fn send(&self, record: &Record<'_>) -> Result<()> {
        let (text, bytes) = (Kind::STRING.nullable(), Kind::BYTES.nullable());
        let entries = record.headers.map(|map| Map::new(&text, &bytes, map).iter());
        let headers = entries.map(|entries| {
            headers(entries.map(|(name, value)| (name.map_or(&[][..], |it| it.bytes), value.map(|it| it.bytes))))
        });
        self.send_with(record, headers)
    }

    /// Sends a message on as it is, with the reason in the header `flinkc.error`.
    pub fn send_dead_letter(&self, topic: &str, message: Message<'_>, refusal: &Error) -> Result<()> {
        let headers = headers(message.headers().chain([(&b"flinkc.error"[..], Some(refusal.message().as_bytes()))]));
        self.send_with(
            &Record { topic, key: message.key(), value: message.value(), ..Record::default() },
            Some(headers),
        )
    }

    #[inline]
    fn send_with(
        &self,
        &Record { topic, partition, timestamp, key, value, .. }: &Record<'_>,
        headers: Option<OwnedHeaders>,
    ) -> Result<()> {
        // To librdkafka, a time of 0 means now.
        let timestamp = timestamp.map(|millis| millis.max(1));
        let mut record = BaseRecord { topic, partition, payload: value, key, timestamp, headers, delivery_opaque: () };
        loop {
            let cause = match self.producer.send(record) {
                Ok(()) => return Ok(()),
                Err((KafkaError::MessageProduction(Code::QueueFull), unsent)) => {
                    record = unsent;
                    self.look(PAUSE)?;
                    continue;
                }
                Err((cause, _)) => cause,
            };
            let error = self.producer.context().failed(format_args!("write to the topic {}", quoted(topic)), &cause);
            return Err(match cause.rdkafka_error_code() {
                Some(Code::MessageSizeTooLarge) => error
                    .with_help("raise 'properties.max.request.size', and the topic's own limit")
                    .with_outlook(Outlook::Unknown),
                _ => error,
            });
        }
    }

    /// Waits so long for reports, and fails if a message could not be delivered.
    pub fn look(&self, patience: Duration) -> Result<()> {
        self.producer.poll(patience);
        self.producer.context().take_undelivered().and_then(|()| Watch::check(self.producer.client()))
    }

    /// Waits until the brokers have every message.
    pub fn drain(&self) -> Result<()> {
        while self.producer.in_flight_count() > 0 {
            self.look(PAUSE)?;
        }
        self.producer.context().take_undelivered()
    }
}

fn headers<'a>(entries: impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)>) -> OwnedHeaders {
    entries.fold(OwnedHeaders::new(), |headers, (name, value)| {
        headers.insert(Header { key: &String::from_utf8_lossy(name), value })
    })
}
