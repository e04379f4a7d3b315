//! The operators that keep no rows.

use super::{Demand, Operator, Output};
use crate::checkpoint::codec;
use crate::connector::{Progress, Source};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::row::{Batch, RowKind};
use crate::state::Visitor;

/// A fused filter and projection.
pub struct Calc<K>(K);

impl<K: Transform> Calc<K> {
    /// The operator that applies `transform`.
    pub fn new(transform: K) -> Self {
        Self(transform)
    }
}

impl<K: Transform> Operator for Calc<K> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.0.apply(cx, input, output.batch)
    }

    fn visit_state(&mut self, _: &mut Visitor<'_>) {}
}

/// `UNION ALL`.
#[derive(Default)]
pub struct Union;

impl Union {
    /// The union of any number of inputs.
    pub fn new() -> Self {
        Self
    }
}

impl Operator for Union {
    fn process(&mut self, _: usize, input: &Batch, _: &mut Context, output: &mut Output<'_>) -> Result<()> {
        output.forward(input)
    }

    fn visit_state(&mut self, _: &mut Visitor<'_>) {}
}

/// `OFFSET` and `LIMIT` over an input that only inserts.
pub struct Limit {
    to_skip: u64,
    to_pass: u64,
}

impl Limit {
    /// The operator that passes `count` rows after the first `offset`.
    pub fn new(offset: u64, count: u64) -> Self {
        Self { to_skip: offset, to_pass: count }
    }
}

impl Operator for Limit {
    fn process(&mut self, _: usize, input: &Batch, _: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let skipped = self.to_skip.min(input.len() as u64);
        let passed = self.to_pass.min(input.len() as u64 - skipped);
        (self.to_skip, self.to_pass) = (self.to_skip - skipped, self.to_pass - passed);
        input.iter().skip(skipped as usize).take(passed as usize).for_each(|(kind, row)| output.batch.push(kind, row));
        Ok(())
    }

    fn demand(&self) -> Demand {
        if self.to_pass == 0 { Demand::Nothing } else { Demand::Any }
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.count("to skip", &mut self.to_skip);
        state.count("to pass", &mut self.to_pass);
    }
}

/// A source of constant rows.
pub struct Values {
    rows: Vec<Box<[u8]>>,
    next: usize,
}

impl Values {
    /// A source of these packed rows.
    pub fn new<R: AsRef<[u8]>>(rows: &[R]) -> Self {
        Self { rows: rows.iter().map(|row| row.as_ref().into()).collect(), next: 0 }
    }
}

impl Source for Values {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        while !output.is_full() {
            let Some(row) = self.rows.get(self.next) else { return Ok(Progress::End) };
            output.push(RowKind::Insert, row);
            self.next += 1;
        }
        Ok(Progress::More)
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.next)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        codec::decode(saved).map(|next| self.next = next)
    }
}
