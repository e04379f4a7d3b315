//! Tells the group how far a job has come, which only monitors and a start without a checkpoint go by.

use std::sync::Arc;

use flinkc_core::Result;
use flinkc_core::connector::Transaction;
use rdkafka::Offset;
use rdkafka::consumer::{CommitMode, Consumer as _};

use super::client::Consumer;
use super::outlet::Outlet;
use super::partitions::{self, Name};
use super::sink::Sender as _;

/// The dead letters before those offsets must have arrived first.
pub struct Acknowledgement {
    pub consumer: Option<Arc<Consumer>>,
    pub offsets: Vec<(Name, i64)>,
    pub dead_letters: Option<Arc<Outlet>>,
}

impl Transaction for Acknowledgement {
    fn make_durable(&self) -> Result<()> {
        self.dead_letters.iter().try_for_each(|outlet| outlet.drain())
    }

    fn has_output(&self) -> bool {
        false
    }

    fn commit(&self) -> Result<()> {
        if let Some(consumer) = self.consumer.as_ref().filter(|_| !self.offsets.is_empty()) {
            let offsets = partitions::list(self.offsets.iter().map(|(name, next)| (name, Offset::Offset(*next))));
            // The consumer reports a failure.
            _ = consumer.commit(&offsets, CommitMode::Async);
        }
        Ok(())
    }
}
