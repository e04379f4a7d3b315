//! Kafka as the destination of a ledger.
//!
//! The sequence of a commit is the offset of a group that is named as the transactional id is, for the first partition
//! of the topic. Kafka commits offsets within a transaction, and no reader of the topic sees them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use flinkc_core::error::quoted;
use flinkc_core::{Environment, Error, Result};
use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::Producer as _;

use super::client::{self, Consumer, Watch};
use super::outlet::Outlet;
use super::partitions::{self, Name};
use super::sink::Sender as _;
use crate::kafka::Settings;
use crate::kafka::properties::Properties;
use crate::ledger::{Destination, Entry, superseded};

/// How long one call waits, before the connection is looked at.
const STEP: Duration = Duration::from_secs(2);
/// Kafka keeps a group's offsets for seven days unless it is told otherwise, and hardly for less than this.
const LEAST_MEMORY_MILLIS: u64 = 24 * 60 * 60 * 1000;

/// The ids of this process. Two `INSERT`s into one table must not shut each other out.
static TAKEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub struct Transactions {
    id: String,
    properties: Properties,
    environment: Environment,
    writes_doubtful: Option<bool>,
    session: Option<Session>,
}

/// What commits under an id that it has taken over.
struct Session {
    id: String,
    outlet: Outlet,
    group: Consumer,
}

impl Transactions {
    pub fn new(settings: &Settings, environment: &Environment) -> Self {
        let stem = format!("{}-{}", settings.transaction_prefix.as_deref().unwrap_or_default(), settings.table);
        let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let id =
            ids.find(|id| TAKEN.lock().unwrap_or_else(PoisonError::into_inner).insert(id.clone())).unwrap_or_default();
        let (properties, environment) = (settings.properties.clone(), environment.clone());
        Self { id, properties, environment, writes_doubtful: settings.writes_doubtful, session: None }
    }

    fn group(&self, id: &str, isolation: &str) -> Result<Consumer> {
        client::consumer(&self.properties, &[("group.id", id), ("isolation.level", isolation)], &self.environment)
    }
}

impl Drop for Transactions {
    fn drop(&mut self) {
        TAKEN.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.id);
    }
}

fn marker(place: &[u8]) -> Name {
    Name { topic: String::from_utf8_lossy(place).into(), number: 0 }
}

impl Destination for Transactions {
    fn owner(&self, _: Option<&str>) -> String {
        self.id.clone()
    }

    fn progress(&mut self, owner: &str, place: &[u8]) -> Result<Option<u64>> {
        let ask = |group: &Consumer| {
            Watch::greet(group.client(), Some(&marker(place).topic), || partitions::poll(group))?;
            Ok(partitions::ask(group, &[marker(place)], None)?[0].map(|offset| offset as u64))
        };
        match self.session.as_ref().filter(|session| session.id == owner) {
            Some(session) => ask(&session.group),
            // This does not wait for a transaction that a killed run has left open.
            None => ask(&self.group(owner, "read_uncommitted")?),
        }
    }

    fn take_over(&mut self, owner: &str) -> Result<()> {
        let outlet = Outlet::new(
            &self.properties,
            &[("transactional.id", owner), ("enable.idempotence", "true")],
            &self.environment,
        )?;
        let session = Session { id: owner.into(), outlet, group: self.group(owner, "read_committed")? };
        session.outlet.greet(None)?;
        session.persist(|| session.outlet.producer.init_transactions(STEP))?;
        self.session = Some(session);
        Ok(())
    }

    fn is_unwritten(&self, entry: &Entry) -> Result<bool> {
        let is_recent = (self.environment.clock)().millis().abs_diff(entry.sequence as i64) < LEAST_MEMORY_MILLIS;
        self.writes_doubtful.or(is_recent.then_some(true)).ok_or_else(|| {
            Error::new(format!(
                "Kafka no longer knows whether the snapshot's last output reached {}",
                quoted(&entry.place)
            ))
            .with_help("set 'sink.doubtful-output' = 'skip' if the job was stopped in good order, or else 'write'")
        })
    }

    fn commit(&mut self, entries: &[Arc<Entry>]) -> Result<()> {
        let (session, since) = (self.session.as_ref().expect("it has taken over"), Instant::now());
        loop {
            let Err(error) = session.write(entries) else { return Ok(()) };
            // No other end of a transaction is safe: to take the id over again would let a zombie back in.
            if session.is_fenced() || since.elapsed() >= self.properties.patience {
                return Err(if session.is_fenced() { session.fenced() } else { error });
            }
            let aborted = session.persist(|| session.outlet.producer.abort_transaction(STEP));
            aborted.map_err(|_| if session.is_fenced() { session.fenced() } else { error })?;
            session.outlet.producer.poll(STEP / 10);
            _ = session.outlet.producer.context().take_undelivered();
        }
    }
}

impl Session {
    fn write(&self, entries: &[Arc<Entry>]) -> Result<()> {
        let (producer, last) = (&self.outlet.producer, entries.last().map_or(0, |entry| entry.sequence as i64));
        self.persist(|| producer.begin_transaction())?;
        entries.iter().try_for_each(|entry| self.outlet.send(&entry.records))?;
        let markers = Vec::from_iter(
            BTreeSet::from_iter(entries.iter().map(|entry| &entry.place)).into_iter().map(|it| marker(it)),
        );
        let offsets = partitions::list(markers.iter().map(|marker| (marker, Offset::Offset(last))));
        let group = self.group.group_metadata().expect("it has a group");
        self.persist(|| producer.send_offsets_to_transaction(&offsets, &group, STEP))?;
        self.outlet.drain()?;
        partitions::poll(&self.group);
        self.persist(|| producer.commit_transaction(STEP))
    }

    /// Repeats a call for as long as that may help.
    fn persist(&self, call: impl Fn() -> KafkaResult<()>) -> Result<()> {
        let (producer, since) = (&self.outlet.producer, Instant::now());
        loop {
            let Err(cause) = call() else { return Ok(()) };
            let may_pass = matches!(&cause, KafkaError::Transaction(it) if it.is_retriable())
                || matches!(cause, KafkaError::Flush(_));
            if !may_pass || since.elapsed() >= producer.context().properties.patience {
                return Err(producer.context().failed(format_args!("commit as {}", quoted(&self.id)), &cause));
            }
            producer.poll(STEP / 100);
            Watch::check(producer.client())?;
        }
    }

    fn is_fenced(&self) -> bool {
        let fatal = self.outlet.producer.client().fatal_error();
        fatal.is_some_and(|(code, _)| matches!(code, Code::Fenced | Code::ProducerFenced | Code::InvalidProducerEpoch))
    }

    fn fenced(&self) -> Error {
        superseded(&format!("the transactional id {}", quoted(&self.id)))
    }
}
