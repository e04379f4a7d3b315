//! The rows of one partition, and how they compare.

use std::ops::Range;

use super::OverOptions;
use crate::error::Result;
use crate::row::{self, Layout, Slot};
use crate::spill::{Reader, Spool};
use crate::types::DataType;
use crate::value::{Direction, Value};

/// Rows in the window's order, each with its facts as its key.
pub struct Partition {
    pub rows: Spool,
    types: Vec<DataType>,
    facts: Layout,
    order: Vec<Direction>,
}

/// Where a row stands in its partition.
#[derive(Default)]
pub struct Position {
    pub number: usize,
    /// The rows that tie with it, itself included.
    pub peers: Range<usize>,
    pub dense_rank: i64,
}

/// A place on the line of the only sort key. Points are ordered as the rows are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Point {
    LeadingNull,
    Value(i128),
    TrailingNull,
}

impl Partition {
    pub fn new(rows: Spool, options: &OverOptions) -> Self {
        let facts = Layout::new(options.facts.iter().map(DataType::repr));
        Self { rows, types: options.facts.clone(), facts, order: options.order.clone() }
    }

    #[inline]
    pub fn slot(&self, fact: usize) -> Slot {
        self.facts.slot(fact)
    }

    /// Moves `position` on to the next row, which has this number and these facts.
    #[inline]
    pub fn step(&self, position: &mut Position, number: usize, facts: &[u8], scout: &mut Reader) -> Result<()> {
        position.number = number;
        if number == position.peers.end {
            let keys = &self.facts.slots()[..self.order.len()];
            let ties = |other: &[u8]| keys.iter().all(|&key| row::field(facts, key) == row::field(other, key));
            let mut end = number + 1;
            while end < self.rows.len() && ties(scout.get(&self.rows, end)?.key) {
                end += 1;
            }
            (position.peers, position.dense_rank) = (number..end, position.dense_rank + 1);
        }
        Ok(())
    }

    /// A fact as a value of the sort key, which is a number or a time.
    #[inline]
    pub fn point(&self, facts: &[u8], fact: usize) -> Point {
        let (Direction { descending, nulls_first }, slot) = (self.order[0], self.slot(fact));
        let Some(bytes) = row::field(facts, slot) else {
            return if nulls_first { Point::LeadingNull } else { Point::TrailingNull };
        };
        let value = Value::new(&self.types[fact], bytes);
        let ordinal = if slot.repr.is_float() {
            // Facts are normalized as keys are, so there is one zero, and NaN is the greatest.
            let bits = value.float().to_bits() as i64;
            i128::from(if bits < 0 { bits ^ i64::MAX } else { bits })
        } else {
            value.integer()
        };
        Point::Value(if descending { !ordinal } else { ordinal })
    }
}
