//! librdkafka's producer, made to wait when its queue is full, and never to lose a message in silence.

use std::time::Duration;

use flinkc_core::{Batch, Environment, Error, Result};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _};

use super::bulk;
use super::client::{self, Closing, Watch};
use super::encode::{Record, Records};
use super::inbox::Message;
use super::sink::Sender;
use crate::kafka::properties::Properties;

const PAUSE: Duration = Duration::from_millis(1);
const LONGEST_RUN: usize = 512;

pub struct Outlet {
    pub producer: Closing<BaseProducer<Watch>>,
}

impl Outlet {
    pub fn new(properties: &Properties, required: &[(&str, &str)], environment: &Environment) -> Result<Self> {
        // As in Java: retries keep the order, and a key has the same partition.
        let preferred = [
            ("enable.idempotence", if properties.allows_idempotence() { "true" } else { "false" }),
            ("partitioner", "murmur2_random"),
            ("queue.buffering.max.kbytes", "32768"),
            ("transaction.timeout.ms", "300000"),
        ];
        let required = [required, &[("delivery.report.only.error", "true")]].concat();
        client::create(properties, [&preferred, &required], environment).map(|producer| Self { producer })
    }

    /// Sends the records that [`Record::write`] has appended.
    pub fn send(&self, mut stored: &[u8]) -> Result<()> {
        let mut run = Vec::<Record<'_>>::new();
        while !stored.is_empty() {
            let record = Record::read(&mut stored).ok_or_else(|| Error::new("the saved output is malformed"))?;
            let is_plain = record.timestamp.is_none() && record.headers.is_none();
            let is_alike = |first: &Record<'_>| first.topic == record.topic && first.partition == record.partition;
            if !is_plain || run.len() == LONGEST_RUN || !run.first().is_none_or(is_alike) {
                self.send_run(&run)?;
                run.clear();
            }
            if is_plain {
                run.push(record);
            } else {
                self.send_one(&record, record.headers.map(|_| headers(record.header_entries())))?;
            }
        }
        self.send_run(&run)
    }

    /// Sends a message on as it is, with the reason in the header `flinkc.error`.
    pub fn send_dead_letter(&self, topic: &str, message: Message<'_>, refusal: &Error) -> Result<()> {
        let headers = headers(message.headers().chain([(&b"flinkc.error"[..], Some(refusal.message().as_bytes()))]));
        self.send_one(&Record { topic, key: message.key(), value: message.value(), ..Record::default() }, Some(headers))
    }

    fn send_one(
        &self,
        &Record { topic, partition, timestamp, key, value, .. }: &Record<'_>,
        headers: Option<OwnedHeaders>,
    ) -> Result<()> {
        // To librdkafka, a time of 0 means now.
        let timestamp = timestamp.map(|millis| millis.max(1));
        let mut record = BaseRecord { topic, partition, payload: value, key, timestamp, headers, delivery_opaque: () };
        loop {
            let Err((cause, unsent)) = self.producer.send(record) else { return Ok(()) };
            self.await_room(topic, cause)?;
            record = unsent;
        }
    }

    fn send_run(&self, mut run: &[Record<'_>]) -> Result<()> {
        while let Err((position, code)) = bulk::produce(&self.producer, run) {
            run = &run[position..];
            self.await_room(run[0].topic, KafkaError::MessageProduction(code))?;
        }
        Ok(())
    }

    /// Fails unless a message was refused only because the queue is full.
    fn await_room(&self, topic: &str, cause: KafkaError) -> Result<()> {
        match cause.rdkafka_error_code().unwrap_or(Code::Unknown) {
            Code::QueueFull => self.look(PAUSE),
            code => Err(self.producer.context().unwritten(topic, code, code)),
        }
    }

    /// Waits so long for reports, and fails if a message could not be delivered.
    fn look(&self, patience: Duration) -> Result<()> {
        self.producer.poll(patience);
        self.producer.context().take_undelivered().and_then(|()| Watch::check(self.producer.client()))
    }
}

impl Sender for Outlet {
    fn greet(&self, topic: Option<&str>) -> Result<()> {
        Watch::greet(self.producer.client(), topic, || self.producer.poll(PAUSE)).map(drop)
    }

    fn send_rows(&mut self, records: &mut Records, batch: &Batch) -> Result<()> {
        let mut stored = Vec::new();
        for (kind, row) in batch.iter() {
            records.encode(kind, row)?.write(&mut stored);
        }
        self.send(&stored)
    }

    fn check(&self) -> Result<()> {
        self.look(Duration::ZERO)
    }

    fn drain(&self) -> Result<()> {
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
