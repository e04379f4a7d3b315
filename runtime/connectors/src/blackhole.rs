//! The `blackhole` connector, which discards every change.

use flinkc_core::connector::Sink;
use flinkc_core::{Batch, Result};

use crate::options::{Checked, Options};
use crate::{Accepts, Connector, Insert, SinkPlan, Table};

pub const CONNECTOR: Connector =
    Connector { name: "blackhole", metadata: |_| Ok(Vec::new()), source: None, sink: Some(plan), statistics: None };

fn plan<'t>(_: &'t Table, _: &'t Insert, _: &mut Options) -> Checked<SinkPlan<'t>> {
    Ok(SinkPlan { accepts: Accepts::Upserts, open: Box::new(|_| Ok(Box::new(Blackhole))) })
}

pub struct Blackhole;

impl Sink for Blackhole {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        // Benchmarks end here, so the rows must still be built.
        std::hint::black_box(batch);
        Ok(())
    }
}
