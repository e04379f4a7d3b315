//! Lets a streaming job with a sort at its end be checkpointed.

use super::{Demand, Operator, Output, Signal};
use crate::context::Context;
use crate::error::Result;
use crate::row::{Batch, RowKind};
use crate::state::{Rows, Timers, Visitor};

/// Keeps the only input of a batch operator as state, and hands all of it over when it ends.
pub struct Deferred {
    operator: Box<dyn Operator>,
    rows: Timers,
}

impl Deferred {
    pub fn new(operator: Box<dyn Operator>) -> Self {
        Self { operator, rows: Timers::default() }
    }
}

impl Operator for Deferred {
    fn process(&mut self, _: usize, input: &Batch, _: &mut Context, _: &mut Output<'_>) -> Result<()> {
        input.iter().for_each(|(_, row)| self.rows.set(0, row));
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Signal::End(port) = signal else { return Ok(()) };
        self.rows.drain_in_batches(
            |row| (RowKind::Insert, row),
            |batch| {
                cx.reset();
                self.operator.process(port, batch, cx, output)
            },
        )?;
        self.operator.signal(signal, cx, output)
    }

    fn demand(&self) -> Demand {
        self.operator.demand()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.waiting_rows("rows", &mut self.rows, Rows::of(0));
    }
}
