//! The options `properties.*`, from the Java client's spelling to librdkafka's.

use std::collections::BTreeMap;
use std::time::Duration;

use flinkc_core::error::quoted;

use super::offsets::Offsets;
use crate::options::{Checked, Options};
use crate::tls::Stores;

const RENAMED: [(&str, &str); 4] = [
    ("fetch.max.wait.ms", "fetch.wait.max.ms"),
    ("max.request.size", "message.max.bytes"),
    ("receive.buffer.bytes", "socket.receive.buffer.bytes"),
    ("send.buffer.bytes", "socket.send.buffer.bytes"),
];

/// They mean nothing outside Java, or to a reader that joins no group.
const IGNORED: &[&str] = &[
    "client.dns.lookup",
    "client.id.prefix",
    "heartbeat.interval.ms",
    "interceptor.classes",
    "key.deserializer",
    "key.serializer",
    "max.block.ms",
    "max.poll.interval.ms",
    "max.poll.records",
    "metric.reporters",
    "partition.assignment.strategy",
    "partition.discovery.interval.ms",
    "register.consumer.metrics",
    "session.timeout.ms",
    "ssl.enabled.protocols",
    "ssl.protocol",
    "value.deserializer",
    "value.serializer",
];

#[derive(Clone)]
pub struct Properties {
    pub servers: String,
    /// Those that go to librdkafka.
    pub native: BTreeMap<String, String>,
    pub stores: Stores,
    pub group: Option<String>,
    /// Where to go on if an offset is not there.
    pub reset: Option<Offsets>,
    pub commits_with_checkpoints: bool,
    pub auto_commit: Option<Duration>,
    /// How long the brokers may be away before the job fails.
    pub patience: Duration,
}

impl Properties {
    pub fn new(options: &mut Options) -> Checked<Self> {
        let mut properties = options.within("properties", Self::own)?;
        for (key, value) in options.rest_of("properties") {
            let key = RENAMED.iter().find(|(java, _)| *java == key).map_or(&*key, |(_, native)| native);
            let value = match (key, value.trim()) {
                ("socket.receive.buffer.bytes" | "socket.send.buffer.bytes", "-1") => "0",
                ("ssl.endpoint.identification.algorithm", "") => "none",
                _ => &value,
            };
            properties.native.insert(key.into(), value.into());
        }
        Ok(properties)
    }

    /// Whether no property rules it out that a producer numbers its messages, as Java's then does.
    #[cfg(feature = "kafka")]
    pub fn allows_idempotence(&self) -> bool {
        let allows = |key, values: &[&str]| self.native.get(key).is_none_or(|value| values.contains(&value.trim()));
        allows("acks", &["all", "-1"])
            && allows("max.in.flight.requests.per.connection", &["1", "2", "3", "4", "5"])
            && self.native.get("retries").is_none_or(|retries| retries.trim() != "0")
    }

    fn own(options: &mut Options) -> Checked<Self> {
        options.ignore(IGNORED);
        let mut native = login(options)?;
        let memory = options.number("buffer.memory", "a number of bytes", |bytes: &u64| *bytes > 0)?;
        native.extend(memory.map(|bytes| ("queue.buffering.max.kbytes".into(), bytes.div_ceil(1024).to_string())));
        let resets = [("earliest", Some(&Offsets::Earliest)), ("latest", Some(&Offsets::Latest)), ("none", None)];
        let mut millis = |key, usual| {
            let millis = options.number(key, "a number of milliseconds", |&millis: &u32| millis > 0)?;
            Ok(Duration::from_millis(millis.unwrap_or(usual).min(i32::MAX as u32).into()))
        };
        let (interval, patience) =
            (millis("auto.commit.interval.ms", 5000)?, millis("default.api.timeout.ms", 60_000)?);
        Ok(Self {
            servers: options.required("bootstrap.servers", "localhost:9092")?.unwrap_or_default(),
            native,
            stores: Stores::new(options),
            group: options.text("group.id"),
            reset: options.choice("auto.offset.reset", &resets)?.flatten().cloned(),
            commits_with_checkpoints: options.boolean("commit.offsets.on.checkpoint")?.unwrap_or(true),
            auto_commit: options.flag("enable.auto.commit")?.then_some(interval),
            patience,
        })
    }
}

/// The user and the password in `sasl.jaas.config`. No message may show its text.
fn login(options: &mut Options) -> Checked<BTreeMap<String, String>> {
    const KEY: &str = "sasl.jaas.config";
    let mut native = BTreeMap::new();
    if let Some(mechanism) = options.text("sasl.mechanism").map(|name| name.trim().to_uppercase()) {
        if !["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"].contains(&&*mechanism) {
            let message = format!("the mechanism {} is not supported yet", quoted(mechanism));
            return options.refuse("sasl.mechanism", message, "use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
        }
        native.insert("sasl.mechanism".into(), mechanism);
    }
    let Some(config) = options.text(KEY) else { return Ok(native) };
    let mut settings = jaas_settings(&config);
    for name in ["username", "password"] {
        let Some(value) = settings.remove(name) else {
            let help = r#"write it as '...PlainLoginModule required username="..." password="...";'"#;
            return options.refuse(KEY, format!("the login has no {name}"), help);
        };
        native.insert(format!("sasl.{name}"), value);
    }
    Ok(native)
}

/// Each `name=value`, where a value is a word or is in quotes with escapes.
fn jaas_settings(mut config: &str) -> BTreeMap<&str, String> {
    let mut settings = BTreeMap::new();
    while let Some((before, after)) = config.split_once('=') {
        let (mut value, mut rest) = (String::new(), after.trim_start().chars());
        let quote = rest.clone().next().filter(|quote| matches!(quote, '"' | '\'')).and_then(|_| rest.next());
        while let Some(c) = rest.next().filter(|&c| quote.map_or(!c.is_whitespace() && c != ';', |quote| c != quote)) {
            value.extend(if c == '\\' { rest.next() } else { Some(c) });
        }
        settings.insert(before.split_whitespace().next_back().unwrap_or_default(), value);
        config = rest.as_str();
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_may_be_quoted_either_way_or_not_at_all() {
        let settings = jaas_settings(r#"a.PlainLoginModule required username = ann password="p=\"x y;" other='z';"#);
        let found = Vec::from_iter(settings.iter().map(|(name, value)| (*name, value.as_str())));
        assert_eq!(found, [("other", "z"), ("password", "p=\"x y;"), ("username", "ann")]);
    }
}
