//! The hybrid hash join. Without keys all rows share one, which makes it a block nested-loop join.

mod pass;
mod table;

use self::pass::{Building, Probing};
use super::Keys;
use super::pairs::Pairs;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::{Demand, JoinShape, Operator, Output, Side, Signal};
use crate::row::Batch;
use crate::spill::{Memory, Record, Spool};
use crate::state::Visitor;

/// Looks the rows of one input, the probe side, up in a table of the other, the build side.
pub struct HashJoin {
    keys: [Keys; 2],
    joiner: Joiner<Box<dyn Combine>>,
    build: Side,
    phase: Phase,
    /// The probe rows that came before the build side had ended.
    early: Spool,
    open_inputs: usize,
}

enum Phase {
    Building(Building),
    Probing(Probing),
    Done,
}

impl HashJoin {
    /// A join that keeps the rows of `build`.
    pub fn new(
        left_key: impl Transform + 'static,
        right_key: impl Transform + 'static,
        combine: impl Combine + 'static,
        shape: JoinShape,
        build: Side,
        memory: &Memory,
    ) -> Self {
        let share = memory.share("a join");
        Self {
            keys: [Keys::new(Box::new(left_key)), Keys::new(Box::new(right_key))],
            joiner: Joiner { combine: Box::new(combine), shape },
            build,
            phase: Phase::Building(Building::new(build, 0, &share)),
            early: Spool::new(&share),
            open_inputs: 2,
        }
    }
}

impl Operator for HashJoin {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (side, rows) = (Side::BOTH[port], self.keys[port].of(cx, input)?);
        let mut pairs = Pairs { joiner: &self.joiner, cx, output };
        for (_, row, key) in rows {
            let record = Record { key, row };
            match &mut self.phase {
                _ if !self.joiner.can_match(key) => pairs.settle(side, row, false)?,
                Phase::Probing(probing) => probing.probe(record, &mut pairs)?,
                Phase::Building(building) if side == self.build => {
                    // A probe row on disk is read once, while a build row there takes its partners along.
                    if self.early.share().is_full() && !self.early.has_spilled() {
                        self.early.spill()?;
                    }
                    building.push(record)?;
                }
                _ => self.early.push_or_spill(record)?,
            }
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Signal::End(port) = signal else { return Ok(()) };
        let mut pairs = Pairs { joiner: &self.joiner, cx, output };
        self.open_inputs -= 1;
        self.phase = match std::mem::replace(&mut self.phase, Phase::Done) {
            Phase::Building(building) if Side::BOTH[port] == self.build => {
                let mut probing = building.finish(self.joiner.shape.kind)?;
                self.early.drain(&mut |record| probing.probe(record, &mut pairs))?;
                Phase::Probing(probing)
            }
            phase => phase,
        };
        if self.open_inputs == 0
            && let Phase::Probing(probing) = std::mem::replace(&mut self.phase, Phase::Done)
        {
            probing.finish(&mut pairs)?;
        }
        Ok(())
    }

    fn demand(&self) -> Demand {
        match &self.phase {
            Phase::Building(_) => Demand::First(self.build as usize),
            Phase::Probing(probing) if probing.is_empty() => {
                if self.joiner.shape.kind.keeps_unmatched(self.build.other()) { Demand::Any } else { Demand::Nothing }
            }
            _ => Demand::Any,
        }
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.opaque(self.early.share().used());
    }
}
