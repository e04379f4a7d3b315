//! The join of two inputs that are sorted by their keys.

use std::ops::Range;

use super::Keys;
use super::pairs::{Candidates, Pairs};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::{Demand, JoinShape, Operator, Output, Side, Signal};
use crate::row::Batch;
use crate::spill::{Memory, Reader, Record, Spool};
use crate::state::Visitor;
use crate::value::Collation;

/// A sort hands over all of its rows at once, so two cannot be read in step. This keeps the input that ends first,
/// on disk if need be, and walks through it as the other goes by.
pub struct MergeJoin {
    keys: [Keys; 2],
    joiner: Joiner<Box<dyn Combine>>,
    collation: Collation,
    sort_key: Vec<u8>,
    /// The rows that came while both inputs were open.
    held: [Spool; 2],
    walk: Option<Walk>,
}

/// The place that the other input has reached in the one that ended first.
struct Walk {
    side: Side,
    rows: Spool,
    reader: Reader,
    /// The rows that have `key`. All before them are settled.
    group: Range<usize>,
    key: Option<Vec<u8>>,
    /// Whether each row of the group has had a match.
    matched: Vec<bool>,
}

impl MergeJoin {
    /// A join of inputs whose keys are each in the order of `collation`.
    pub fn new(
        left_key: impl Transform + 'static,
        right_key: impl Transform + 'static,
        combine: impl Combine + 'static,
        shape: JoinShape,
        collation: Collation,
        memory: &Memory,
    ) -> Self {
        let share = memory.share("a join");
        Self {
            keys: [Keys::new(Box::new(left_key)), Keys::new(Box::new(right_key))],
            joiner: Joiner { combine: Box::new(combine), shape },
            collation,
            sort_key: Vec::new(),
            held: [Spool::new(&share), Spool::new(&share)],
            walk: None,
        }
    }
}

impl Operator for MergeJoin {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let rows = self.keys[port].of(cx, input)?;
        let mut pairs = Pairs { joiner: &self.joiner, cx, output };
        for (_, row, key) in rows {
            self.sort_key.clear();
            self.collation.write(&mut self.sort_key, key);
            let record = Record { key: &self.sort_key, row };
            match &mut self.walk {
                _ if !self.joiner.can_match(key) => pairs.settle(Side::BOTH[port], row, false)?,
                Some(walk) => walk.probe(record, &mut pairs)?,
                None => self.held[port].push_or_spill(record)?,
            }
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Signal::End(port) = signal else { return Ok(()) };
        let mut pairs = Pairs { joiner: &self.joiner, cx, output };
        if let Some(mut walk) = self.walk.take() {
            return walk.advance(None, &mut pairs);
        }
        let (side, empty) = (Side::BOTH[port], Spool::new(self.held[port].share()));
        let rows = std::mem::replace(&mut self.held[port], empty);
        let walk = Walk { side, rows, reader: Reader::default(), group: 0..0, key: None, matched: Vec::new() };
        let walk = self.walk.insert(walk);
        self.held[side.other() as usize].drain(&mut |record| walk.probe(record, &mut pairs))
    }

    fn demand(&self) -> Demand {
        if self.walk.is_none() { Demand::First(Side::Right as usize) } else { Demand::Any }
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.opaque(self.held[0].share().used());
    }
}

impl Walk {
    fn probe(&mut self, Record { key, row }: Record<'_>, pairs: &mut Pairs<'_, '_>) -> Result<()> {
        if self.key.as_deref() != Some(key) {
            self.advance(Some(key), pairs)?;
        }
        let mut group = Group { rows: &self.rows, reader: &mut self.reader, numbers: self.group.clone(), taken: 0 };
        let has_match = pairs.meet_all(self.side.other(), row, &mut group, &mut self.matched)?;
        pairs.settle(self.side.other(), row, has_match)
    }

    /// Settles the rows before `key`, or without one all, and finds the rows that have it.
    fn advance(&mut self, key: Option<&[u8]>, pairs: &mut Pairs<'_, '_>) -> Result<()> {
        for (number, has_match) in self.group.clone().zip(self.matched.drain(..)) {
            pairs.settle(self.side, self.reader.get(&self.rows, number)?.row, has_match)?;
        }
        self.group.start = self.group.end;
        while self.group.end < self.rows.len() {
            let record = self.reader.get(&self.rows, self.group.end)?;
            if key.is_none_or(|key| record.key < key) {
                pairs.settle(self.side, record.row, false)?;
                self.group.start += 1;
            } else if key != Some(record.key) {
                break;
            }
            self.group.end += 1;
        }
        if pairs.joiner.shape.kind.tracks(self.side) {
            self.matched.resize(self.group.len(), false);
        }
        key.inspect(|&key| key.clone_into(self.key.get_or_insert_default()));
        Ok(())
    }
}

struct Group<'a> {
    rows: &'a Spool,
    reader: &'a mut Reader,
    numbers: Range<usize>,
    taken: usize,
}

impl Candidates for Group<'_> {
    #[inline]
    fn next(&mut self) -> Result<Option<(usize, &[u8])>> {
        let Some(number) = self.numbers.next() else { return Ok(None) };
        self.taken += 1;
        Ok(Some((self.taken - 1, self.reader.get(self.rows, number)?.row)))
    }
}
