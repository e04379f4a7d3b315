//! Makes librdkafka's clients, and keeps watch over their connections.
//!
//! librdkafka tries again for ever, and in silence. Here a job hears of an outage within seconds, and gives up in time.

use std::fmt::Display;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use flinkc_core::error::{Outlook, quoted};
use flinkc_core::{Environment, Error, Result};
use rdkafka::TopicPartitionList;
use rdkafka::client::{Client, ClientContext};
use rdkafka::config::{ClientConfig, FromClientConfigAndContext};
use rdkafka::consumer::{BaseConsumer, ConsumerContext};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::{DeliveryResult, Message};
use rdkafka::metadata::Metadata;
use rdkafka::producer::ProducerContext;
use rdkafka::types::RDKafkaConfRes;

use crate::kafka::properties::Properties;

/// How long each try waits for a first answer.
const FIRST_TRIES: [Duration; 3] = [Duration::from_millis(500), Duration::from_millis(1500), Duration::from_secs(3)];
pub const PROBE: Duration = Duration::from_secs(1);
/// An outage is reported once it has lasted so long.
pub const BRIEF: Duration = Duration::from_secs(2);

pub type Consumer = Closing<BaseConsumer<Watch>>;

/// What a client has reported.
pub struct Watch {
    pub properties: Properties,
    pub environment: Environment,
    reports: Mutex<Reports>,
}

#[derive(Default)]
struct Reports {
    /// Why a connection last failed, and whether that was for its login or its certificates.
    reason: Option<(String, bool)>,
    down_since: Option<Instant>,
    probed_at: Option<Instant>,
    has_warned: bool,
    has_told_of_commit: bool,
    undelivered: Option<Error>,
}

/// Makes a client. The `preferred` settings yield to the table's properties, and the `required` ones do not.
pub fn create<T: FromClientConfigAndContext<Watch> + Send + 'static>(
    properties: &Properties,
    [preferred, required]: [&[(&str, &str)]; 2],
    environment: &Environment,
) -> Result<Closing<T>> {
    let (mut config, pem) = (ClientConfig::new(), properties.stores.load()?);
    let mut set = |key: &str, value: &str| _ = config.set(key, value);
    let usual = [("client.id", "flinkc"), ("reconnect.backoff.max.ms", "1000"), ("socket.nagle.disable", "true")];
    usual.iter().chain(preferred).for_each(|(key, value)| set(key, value));
    properties.native.iter().for_each(|(key, value)| set(key, value));
    required.iter().chain([&("bootstrap.servers", &*properties.servers)]).for_each(|(key, value)| set(key, value));
    pem.authorities.iter().for_each(|text| set("ssl.ca.pem", text));
    if let Some((chain, key)) = &pem.identity {
        set("ssl.certificate.pem", chain);
        set("ssl.key.pem", key);
    }
    loop {
        let watch =
            Watch { properties: properties.clone(), environment: environment.clone(), reports: Mutex::default() };
        // No error is printed whole, since it holds the value.
        let reason = match config.create_with_context(watch) {
            Ok(client) => return Ok(Closing(Some(client))),
            Err(KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, _, key, _)) => {
                environment.warn(format_args!("the Kafka property {} is unknown, and has no effect", quoted(&key)));
                config.remove(&key);
                continue;
            }
            Err(KafkaError::ClientConfig(_, reason, ..) | KafkaError::ClientCreation(reason)) => reason,
            Err(other) => other.to_string(),
        };
        return Err(
            Error::new(format!("cannot make a Kafka client: {reason}")).with_help("check the table's 'properties.*'")
        );
    }
}

/// A consumer that joins no group, and is told its partitions.
pub fn consumer(properties: &Properties, required: &[(&str, &str)], environment: &Environment) -> Result<Consumer> {
    // Flink's isolation, and a full queue that delays the next fetch for less than a second.
    let preferred = [("isolation.level", "read_uncommitted"), ("fetch.queue.backoff.ms", "5")];
    let own = [
        ("group.id", properties.group.as_deref().unwrap_or("flinkc")),
        ("enable.auto.commit", "false"),
        ("enable.auto.offset.store", "false"),
        ("enable.partition.eof", "true"),
        ("auto.offset.reset", "error"),
    ];
    create(properties, [&preferred, &[&own, required].concat()], environment)
}

impl Watch {
    fn reports(&self) -> MutexGuard<'_, Reports> {
        self.reports.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first request, for one topic or for all. `poll` has the client hand over its reports.
    pub fn greet(client: &Client<Self>, topic: Option<&str>, poll: impl Fn()) -> Result<Metadata> {
        let watch = client.context();
        for patience in FIRST_TRIES {
            let answer = client.fetch_metadata(topic, patience);
            poll();
            match answer {
                Ok(metadata) => return Ok(metadata),
                Err(_) if watch.reports().reason.as_ref().is_some_and(|(_, is_refusal)| *is_refusal) => break,
                Err(_) => {}
            }
        }
        Err(watch.unreachable())
    }

    /// Warns if all brokers are away, and fails once they have been for too long. It then waits up to a second.
    pub fn check(client: &Client<Self>) -> Result<()> {
        let watch = client.context();
        let Reports { down_since: Some(since), probed_at, .. } = *watch.reports() else { return Ok(()) };
        if probed_at.is_some_and(|at| at.elapsed() < PROBE) {
            return Ok(());
        }
        let is_back = client.fetch_metadata(None, PROBE).is_ok();
        let (error, mut reports) = (watch.unreachable(), watch.reports());
        reports.probed_at = Some(Instant::now());
        if is_back {
            reports.down_since = None;
            if std::mem::take(&mut reports.has_warned) {
                watch.environment.note(format_args!("Kafka at {} is back", watch.properties.servers));
            }
        } else if since.elapsed() >= watch.properties.patience {
            return Err(error);
        } else if since.elapsed() >= BRIEF && !std::mem::replace(&mut reports.has_warned, true) {
            let seconds = watch.properties.patience.as_secs();
            watch.environment.warn(format_args!("{}; the job waits for up to {seconds} s", error.message()));
        }
        Ok(())
    }

    pub fn unreachable(&self) -> Error {
        let (reason, is_refusal) = self.reports().reason.clone().unwrap_or(("it does not answer".into(), false));
        let help = match is_refusal {
            true => "check 'properties.security.protocol', the login and the certificates",
            false => "check 'properties.bootstrap.servers' and 'properties.security.protocol'",
        };
        let error = Error::new(format!("cannot reach Kafka at {}: {reason}", self.properties.servers));
        error.with_help(help).with_outlook(Outlook::Passing)
    }

    /// The error of a request that did not get the answer that it wanted.
    pub fn failed(&self, action: impl Display, cause: &KafkaError) -> Error {
        let cause = match cause {
            KafkaError::Transaction(error) => error.string(),
            other => other.rdkafka_error_code().map_or_else(|| other.to_string(), |code| code.to_string()),
        };
        self.cannot(action, cause)
    }

    /// The error of a message that did not reach its topic.
    pub fn unwritten(&self, topic: &str, code: Code, reason: impl Display) -> Error {
        let error = self.cannot(format_args!("write to the topic {}", quoted(topic)), reason);
        match code {
            Code::MessageSizeTooLarge => error
                .with_help("raise 'properties.max.request.size', and the topic's own limit")
                .with_outlook(Outlook::Unknown),
            Code::UnknownTopicOrPartition => error.with_help("create the topic, or check its name"),
            Code::TopicAuthorizationFailed => error.with_help("allow this user to write the topic"),
            _ => error,
        }
    }

    fn cannot(&self, action: impl Display, reason: impl Display) -> Error {
        Error::new(format!("cannot {action} in Kafka at {}: {reason}", self.properties.servers))
            .with_outlook(Outlook::Passing)
    }

    /// Why a message was not delivered, if that has happened since the last call.
    pub fn take_undelivered(&self) -> Result<()> {
        self.reports().undelivered.take().map_or(Ok(()), Err)
    }
}

impl ClientContext for Watch {
    fn error(&self, error: KafkaError, reason: &str) {
        let mut reports = self.reports();
        match error.rdkafka_error_code() {
            Some(Code::AllBrokersDown) => _ = reports.down_since.get_or_insert_with(Instant::now),
            code => reports.reason = Some((reason.into(), matches!(code, Some(Code::Authentication | Code::SSL)))),
        }
    }
}

impl ConsumerContext for Watch {
    fn commit_callback(&self, result: KafkaResult<()>, _: &TopicPartitionList) {
        if let Err(cause) = result
            && !std::mem::replace(&mut self.reports().has_told_of_commit, true)
        {
            let error = self.failed("commit the group's offsets", &cause);
            self.environment.warn(format_args!("{}; checkpoints do not depend on those", error.message()));
        }
    }
}

impl ProducerContext for Watch {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((cause, message)) = result {
            let code = cause.rdkafka_error_code().unwrap_or(Code::Unknown);
            let error = self.unwritten(message.topic(), code, code);
            self.reports().undelivered.get_or_insert(error);
        }
    }
}

/// A client that is given only a moment to close, since without a broker that takes most of a minute.
pub struct Closing<T: Send + 'static>(Option<T>);

impl<T: Send> Deref for Closing<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until it is dropped")
    }
}

impl<T: Send> Drop for Closing<T> {
    fn drop(&mut self) {
        let (client, (closed, wait)) = (self.0.take(), mpsc::channel::<()>());
        if std::thread::Builder::new().name("flinkc-kafka".into()).spawn(move || drop((client, closed))).is_ok() {
            _ = wait.recv_timeout(BRIEF);
        }
    }
}
