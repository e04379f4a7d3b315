//! The thread that finds each partition's leader, and tells of messages that do not get through.

use std::sync::Arc;
use std::time::{Duration, Instant};

use flinkc_core::Result;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::metadata::Metadata;
use rdkafka::producer::Producer as _;

use super::connection::Address;
use super::courier;
use super::depot::Depot;
use crate::kafka::linked::client::{BRIEF, PROBE};
use crate::kafka::linked::sink::Sender as _;

const ROUND: Duration = Duration::from_millis(100);

pub fn run(depot: &Arc<Depot>) -> Result<()> {
    let mut has_warned = false;
    // Until the sink has greeted the cluster, an outage is for it to report.
    std::thread::park();
    loop {
        std::thread::park_timeout(ROUND);
        if depot.check().is_err() {
            return Ok(());
        }
        let (topics, mut is_answered) = (depot.lock().doubtful_topics(depot.tuning.metadata_age), true);
        for (topic, name) in topics {
            match depot.outlet.producer.client().fetch_metadata(Some(&name), 2 * PROBE) {
                Ok(metadata) => learn(depot, topic, &metadata)?,
                Err(_) => {
                    is_answered = false;
                    break;
                }
            }
        }
        // If all brokers are away, this says so.
        depot.outlet.check()?;
        let Some((since, refusal)) = depot.lock().longest_delay() else {
            has_warned = false;
            continue;
        };
        let (error, patience) = (depot.error(&refusal), depot.tuning.delivery_timeout);
        if since.elapsed() >= patience {
            return Err(error);
        } else if is_answered && since.elapsed() >= BRIEF && !std::mem::replace(&mut has_warned, true) {
            let seconds = patience.as_secs();
            depot.watch().environment.warn(format_args!("{}; the job waits for up to {seconds} s", error.message()));
        }
    }
}

/// Takes in what the cluster says of a topic, and starts a courier for each leader that is new.
fn learn(depot: &Arc<Depot>, topic: usize, metadata: &Metadata) -> Result<()> {
    let Some(found) = metadata.topics().first() else { return Ok(()) };
    let mut leaders = vec![None; found.partitions().len()];
    for partition in found.partitions() {
        let leader = metadata.brokers().iter().find(|broker| broker.id() == partition.leader());
        if let Some(slot) = leaders.get_mut(partition.id() as usize) {
            *slot = leader.map(|broker| Address { host: broker.host().into(), port: broker.port() as u16 });
        }
    }
    let answer = found.error().map_or(Ok(leaders), |code| Err(Code::from(code)));
    for (broker, address) in depot.update(|queues| queues.learn(topic, answer, Instant::now()))? {
        depot.spawn(move |depot| courier::run(depot, broker, &address))?;
    }
    Ok(())
}
