//! A producer that writes messages straight into Kafka's record batches.
//!
//! librdkafka allocates, locks and frees for each message, which costs more than all the rest of a simple job. So here
//! it only finds the partitions and their leaders, for the `scout`. The sink fills batches in the `queues`, and a
//! `courier` for each broker takes them there. A partition has one batch on its way at a time, which keeps its order
//! through any retry.

mod connection;
mod courier;
mod depot;
mod login;
mod queues;
mod record_batch;
mod requests;
mod scout;
mod tuning;

use std::sync::Arc;
use std::thread::Thread;
use std::time::{Instant, SystemTime};

use flinkc_core::{Batch, Result};

use self::depot::Depot;
use self::record_batch::Message;
pub use self::tuning::Tuning;
use super::encode::Records;
use super::outlet::Outlet;
use super::sink::Sender;

pub struct Producer {
    depot: Arc<Depot>,
    scout: Thread,
    /// The position in the queues of the last message's topic.
    topic: usize,
    headers: Vec<u8>,
}

impl Producer {
    pub fn start(outlet: Outlet, tuning: Tuning) -> Result<Self> {
        let depot = Arc::new(Depot::new(outlet, tuning)?);
        Ok(Self { scout: depot.spawn(scout::run)?, depot, topic: 0, headers: Vec::new() })
    }
}

impl Sender for Producer {
    fn greet(&self, topic: Option<&str>) -> Result<()> {
        self.depot.outlet.greet(topic).map(|()| self.scout.unpark())
    }

    fn send_rows(&mut self, records: &mut Records, batch: &Batch) -> Result<()> {
        let depot = &*self.depot;
        let mut queues = depot.wait(depot.lock(), |queues| queues.unconfirmed_bytes() < depot.tuning.memory)?;
        let (now, millis) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64);
        for (kind, row) in batch.iter() {
            let record = records.encode(kind, row)?;
            if !queues.is_topic(self.topic, record.topic) {
                self.topic = queues.topic(record.topic, now);
                if !queues.has_partitions(self.topic) {
                    self.scout.unpark();
                    queues = depot.wait(queues, |queues| queues.has_partitions(self.topic))?;
                }
            }
            let message = Message::new(&record, millis, &mut self.headers);
            queues.add(self.topic, record.partition, &message, now).map_err(|refusal| depot.error(&refusal))?;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.depot.check()
    }

    fn drain(&self) -> Result<()> {
        self.depot.wait(self.depot.lock(), |queues| queues.unconfirmed_bytes() == 0).map(drop)
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        self.depot.close();
        self.scout.unpark();
    }
}
