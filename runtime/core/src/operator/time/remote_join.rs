//! A lookup join whose right table stays in another system, which is asked for a batch of keys at a time.

use std::collections::HashMap;

use super::temporal_join::emit_matches;
use crate::connector::{CacheOptions, Lookup, OpenLookup};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::keys::Keys;
use crate::operator::{JoinShape, Operator, Output};
use crate::row::{Batch, RowKind};
use crate::state::Visitor;

/// Joins each left row with what the right table has for it now. Its right input has no rows, and it has no state.
pub struct RemoteJoin<L, R, C, P, T> {
    left_keys: Keys<L>,
    right_keys: Keys<R>,
    joiner: Joiner<C>,
    /// The filters and projections between the table and the join.
    prepare: P,
    table: T,
    lookup: Option<Box<dyn Lookup>>,
    answers: Answers,
    wanted: Batch,
    fetched: Batch,
    prepared: Batch,
}

/// The rows of each key of the current batch, and of those in the cache.
#[derive(Default)]
struct Answers {
    by_key: HashMap<Box<[u8]>, Answer>,
    weight: u64,
    /// How many batches there have been.
    batches: u64,
}

struct Answer {
    rows: Vec<Box<[u8]>>,
    written_at: i64,
    used_at: i64,
    /// The latest batch that had its key.
    batch: u64,
}

impl<L: Transform, R: Transform, C: Combine, P: Transform, T: OpenLookup> RemoteJoin<L, R, C, P, T> {
    /// A join that connects at its first row.
    pub fn new(left_key: L, right_key: R, combine: C, prepare: P, shape: JoinShape, table: T) -> Self {
        let (answers, wanted, fetched, prepared) = Default::default();
        let (left_keys, right_keys, joiner) = (Keys::new(left_key), Keys::new(right_key), Joiner { combine, shape });
        Self { left_keys, right_keys, joiner, prepare, table, lookup: None, answers, wanted, fetched, prepared }
    }
}

impl<L: Transform, R: Transform, C: Combine, P: Transform, T: OpenLookup> Operator for RemoteJoin<L, R, C, P, T> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Self { left_keys, right_keys, joiner, prepare, table, lookup, answers, wanted, fetched, prepared } = self;
        let lookup = match lookup {
            Some(lookup) => lookup,
            None => lookup.insert(table.open(cx.environment())?),
        };
        let (keys, cache, now) = (&*left_keys.compute(cx, input)?, lookup.cache(), cx.now());
        [&mut *wanted, fetched, prepared].into_iter().for_each(Batch::clear);
        answers.batches += 1;
        for (_, key) in keys.iter().filter(|(_, key)| joiner.can_match(key) && !answers.touch(key, cache, now)) {
            wanted.push(RowKind::Insert, key);
        }
        if !wanted.is_empty() {
            lookup.fetch(wanted, fetched)?;
            prepare.apply(cx, fetched, prepared)?;
            answers.fill(wanted, right_keys.of(cx, prepared)?.map(|(_, row, key)| (key, row)));
        }
        for ((kind, row), (_, key)) in input.iter().zip(keys.iter()) {
            let partners = answers.by_key.get(key).into_iter().flat_map(|answer| &answer.rows);
            emit_matches(joiner, kind, row, partners.map(|row| &**row), cx, output)?;
        }
        answers.trim(wanted, cache);
        Ok(())
    }

    fn visit_state(&mut self, _: &mut Visitor<'_>) {}
}

impl Answer {
    fn weight(&self) -> u64 {
        self.rows.len().max(1) as u64
    }
}

impl Answers {
    /// Tells whether a key needs no fetch. If it does, its answer is now empty.
    fn touch(&mut self, key: &[u8], cache: Option<CacheOptions>, now: i64) -> bool {
        let is_fresh = |answer: &Answer, cache: CacheOptions| {
            now.abs_diff(answer.written_at) < cache.after_write && now.abs_diff(answer.used_at) < cache.after_access
        };
        match self.by_key.get_mut(key) {
            Some(answer) if answer.batch == self.batches || cache.is_some_and(|cache| is_fresh(answer, cache)) => {
                (answer.used_at, answer.batch) = (now, self.batches);
                true
            }
            _ => {
                let empty = Answer { rows: Vec::new(), written_at: now, used_at: now, batch: self.batches };
                self.weight -= self.by_key.insert(key.into(), empty).map_or(0, |stale| stale.weight());
                false
            }
        }
    }

    /// Gives the `wanted` keys their rows. Rows of any other key are left out, since that may have them already.
    fn fill<'a>(&mut self, wanted: &Batch, rows: impl Iterator<Item = (&'a [u8], &'a [u8])>) {
        let mut found: HashMap<_, _> = wanted.iter().map(|(_, key)| (key, Vec::new())).collect();
        for (key, row) in rows {
            found.get_mut(key).into_iter().for_each(|rows| rows.push(row.into()));
        }
        for (key, rows) in found {
            let answer = self.by_key.get_mut(key).expect("a wanted key has been touched");
            answer.rows = rows;
            self.weight += answer.weight();
        }
    }

    fn trim(&mut self, fetched: &Batch, cache: Option<CacheOptions>) {
        let Some(cache) = cache else {
            self.weight = 0;
            return self.by_key.clear();
        };
        for (_, key) in fetched.iter().filter(|_| !cache.keeps_misses) {
            if self.by_key[key].rows.is_empty() {
                self.by_key.remove(key);
                self.weight -= 1;
            }
        }
        if self.weight <= cache.rows {
            return;
        }
        // An eighth more goes than must, so that this is seldom done.
        let mut by_use = Vec::from_iter(self.by_key.drain());
        by_use.sort_unstable_by_key(|(_, answer)| std::cmp::Reverse(answer.batch));
        self.weight = 0;
        for (key, answer) in by_use {
            if self.weight + answer.weight() <= cache.rows - cache.rows / 8 {
                self.weight += answer.weight();
                self.by_key.insert(key, answer);
            }
        }
    }
}
