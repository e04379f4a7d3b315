//! Writes a table's messages: at once, or in a transaction after each checkpoint.

use std::time::Duration;

use flinkc_core::connector::{Barrier, Occasion, Prepared, Sink, Start};
use flinkc_core::{Batch, Environment, Result};

use super::encode::{Encoders, Records};
use super::outlet::Outlet;
use super::transactions::Transactions;
use crate::Table;
use crate::kafka::{Guarantee, Settings};
use crate::ledger::Ledger;

struct Direct {
    records: Records,
    stored: Vec<u8>,
    outlet: Outlet,
    /// Whether a checkpoint waits until the brokers have all messages before it.
    holds_checkpoints: bool,
}

struct Transactional {
    records: Records,
    ledger: Ledger<Transactions>,
    environment: Environment,
}

pub fn open(table: &Table, settings: Settings, encoders: Encoders, environment: &Environment) -> Result<Box<dyn Sink>> {
    if settings.guarantee == Guarantee::ExactlyOnce {
        let (ledger, environment) =
            (Ledger::new(Transactions::new(&settings, environment), environment), environment.clone());
        return Ok(Box::new(Transactional { records: Records::new(table, settings, encoders)?, ledger, environment }));
    }
    let (outlet, holds_checkpoints) =
        (Outlet::new(&settings.properties, &[], environment)?, settings.guarantee != Guarantee::None);
    Ok(Box::new(Direct {
        records: Records::new(table, settings, encoders)?,
        stored: Vec::new(),
        outlet,
        holds_checkpoints,
    }))
}

impl Sink for Direct {
    fn begin(&mut self, start: Start<'_>) -> Result<()> {
        crate::ledger::check_settled(start)?;
        self.outlet.greet(self.records.only_topic())
    }

    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.stored.clear();
        for (kind, row) in batch.iter() {
            self.records.encode(kind, row)?.write(&mut self.stored);
        }
        self.outlet.send(&self.stored)?;
        self.records.pass_on_warnings(self.outlet.environment());
        self.flush()
    }

    /// The producer sends by itself, within `linger.ms`.
    fn flush(&mut self) -> Result<()> {
        self.outlet.look(Duration::ZERO)
    }

    fn finish(&mut self) -> Result<()> {
        self.outlet.drain()
    }

    fn prepare(&mut self, barrier: Barrier) -> Result<Prepared> {
        if self.holds_checkpoints || barrier.occasion != Occasion::Checkpoint {
            self.outlet.drain()?;
        }
        Ok(Prepared::default())
    }
}

impl Sink for Transactional {
    fn begin(&mut self, start: Start<'_>) -> Result<()> {
        self.ledger.begin(start)
    }

    fn write(&mut self, batch: &Batch) -> Result<()> {
        for (kind, row) in batch.iter() {
            let record = self.records.encode(kind, row)?;
            record.write(self.ledger.records(record.topic.as_bytes()));
        }
        self.records.pass_on_warnings(&self.environment);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.ledger.finish()
    }

    fn prepare(&mut self, barrier: Barrier) -> Result<Prepared> {
        Ok(self.ledger.prepare(barrier))
    }

    fn confirm(&mut self) {
        self.ledger.confirm();
    }
}
