//! `ORDER BY`.

use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::operator::{Demand, Operator, Output, Signal};
use crate::row::{Batch, RowKind};
use crate::spill::{Memory, Record, Sorter};
use crate::state::Visitor;
use crate::value::Collation;

/// What the plan knows about a sort.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortOptions {
    /// The order of the keys.
    pub collation: Collation,
    /// Whether of two rows that tie the later comes first.
    pub latest_first: bool,
    /// How many rows are wanted, if not all.
    pub limit: Option<u64>,
}

/// Emits its input in order once that has ended.
pub struct Sort {
    keys: Keys,
    options: SortOptions,
    sorter: Sorter,
    sort_key: Vec<u8>,
    arrivals: u64,
}

impl Sort {
    /// A sort by the keys that `order` computes.
    pub fn new(order: impl Transform + 'static, options: SortOptions, memory: &Memory) -> Self {
        let limit = options.limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
        let sorter = Sorter::new(&memory.share("a sort"), limit);
        Self { keys: Keys::new(Box::new(order)), options, sorter, sort_key: Vec::new(), arrivals: 0 }
    }
}

impl Operator for Sort {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        for (_, row, keys) in self.keys.of(cx, input)? {
            self.sort_key.clear();
            self.options.collation.write(&mut self.sort_key, keys);
            if self.options.latest_first {
                self.arrivals += 1;
                self.sort_key.extend((!self.arrivals).to_be_bytes());
            }
            self.sorter.push(Record { key: &self.sort_key, row })?;
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Signal::End(_) = signal else { return Ok(()) };
        self.sorter.drain(&mut |record| {
            output.batch.push(RowKind::Insert, record.row);
            output.flush_if_full(cx)
        })
    }

    fn demand(&self) -> Demand {
        if self.options.limit == Some(0) { Demand::Nothing } else { Demand::Any }
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.opaque(self.sorter.share().used());
    }
}
