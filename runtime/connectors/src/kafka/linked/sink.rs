//! Writes a table's messages: at once, or in a transaction after each checkpoint.

use flinkc_core::connector::{Barrier, Occasion, Prepared, Sink, Start};
use flinkc_core::{Batch, Environment, Result};

use super::encode::{Encoders, Records};
use super::outlet::Outlet;
use super::producer::{Producer, Tuning};
use super::transactions::Transactions;
use crate::Table;
use crate::kafka::{Guarantee, Settings};
use crate::ledger::{self, Ledger};

/// What sends messages in the background.
pub trait Sender: Send {
    /// Makes sure that a broker answers.
    fn greet(&self, topic: Option<&str>) -> Result<()>;

    /// Takes a message for each row. It waits if too many are on their way.
    fn send_rows(&mut self, records: &mut Records, batch: &Batch) -> Result<()>;

    /// Fails if a message could not be delivered.
    fn check(&self) -> Result<()>;

    /// Waits until the brokers have every message.
    fn drain(&self) -> Result<()>;
}

struct Direct {
    records: Records,
    sender: Box<dyn Sender>,
    environment: Environment,
    /// Whether a checkpoint waits until the brokers have all messages before it.
    holds_checkpoints: bool,
}

pub fn open(table: &Table, settings: Settings, encoders: Encoders, environment: &Environment) -> Result<Box<dyn Sink>> {
    if settings.guarantee == Guarantee::ExactlyOnce {
        let (transactions, warnings) = (Transactions::new(&settings, environment), environment.clone());
        let mut records = Records::new(table, settings, encoders)?;
        return Ok(Box::new(Ledger::new(transactions, environment, move |batch, entry| {
            for (kind, row) in batch.iter() {
                let record = records.encode(kind, row)?;
                record.write(entry.records_for(record.topic.as_bytes()));
            }
            records.pass_on_warnings(&warnings);
            Ok(())
        })));
    }
    let outlet = Outlet::new(&settings.properties, &[], environment)?;
    let sender: Box<dyn Sender> = match Tuning::new(&settings.properties) {
        Some(tuning) => Box::new(Producer::start(outlet, tuning)?),
        None => Box::new(outlet),
    };
    let (holds_checkpoints, environment) = (settings.guarantee != Guarantee::None, environment.clone());
    Ok(Box::new(Direct { records: Records::new(table, settings, encoders)?, sender, environment, holds_checkpoints }))
}

impl Sink for Direct {
    fn begin(&mut self, start: Start<'_>) -> Result<()> {
        ledger::check_settled(start)?;
        self.sender.greet(self.records.only_topic())
    }

    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.sender.send_rows(&mut self.records, batch)?;
        self.records.pass_on_warnings(&self.environment);
        self.flush()
    }

    /// Messages leave by themselves, within `linger.ms`.
    fn flush(&mut self) -> Result<()> {
        self.sender.check()
    }

    fn finish(&mut self) -> Result<()> {
        self.sender.drain()
    }

    fn prepare(&mut self, barrier: Barrier) -> Result<Prepared> {
        if self.holds_checkpoints || barrier.occasion != Occasion::Checkpoint {
            self.sender.drain()?;
        }
        Ok(Prepared::default())
    }
}
