//! `MATCH_RECOGNIZE`, for rows that come in order.
//!
//! The first column of a row is an `INT` in which the operator writes the variable that the row is tried as.
//! A thread's registers are a packed row of all that `DEFINE` and `MEASURES` navigate to.

use super::time_of;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Combine, Transform};
use crate::nfa::{Automaton, Program, Thread, Threads};
use crate::operator::keys::Keys;
use crate::operator::{Operator, Output};
use crate::row::{Batch, RowKind, Scalar, Slot};
use crate::state::{Collection, Contents, Entry, KeyedState, LoneEntry, StateLayout, Timers, Visitor};

const THREADS: usize = 0;
/// The rows since the start of the oldest thread, which all threads share.
const ROWS: usize = 4;
/// The positions of the first of those rows, and of the next to come.
const FIRST: usize = 8;
const NEXT: usize = 16;
const ALARM: usize = 24;

/// What the plan knows about a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatchOptions {
    /// The automaton.
    pub program: Program,
    /// The column that the rows are in order of.
    pub time: Slot,
    /// The offset of a row's first column.
    pub variable_at: usize,
    /// The registers before any row.
    pub registers: Vec<u8>,
    /// The slots of the aggregates in `MEASURES`. Without any, no row is kept.
    pub layout: StateLayout,
}

/// Runs the automaton over each partition, and emits the measures of each match.
pub struct MatchRecognize<K, D, A, M> {
    keys: Keys<K>,
    define: D,
    state: KeyedState,
    timers: Timers,
    defined: Batch,
    row: Vec<u8>,
    matcher: Matcher<A, M>,
}

struct Matcher<A, M> {
    accumulator: A,
    measures: M,
    options: MatchOptions,
    automaton: Automaton,
    /// The threads of the current partition.
    threads: Threads,
    aggregates: LoneEntry,
    results: Batch,
}

impl<K: Transform, D: Combine, A: Accumulator, M: Combine> MatchRecognize<K, D, A, M> {
    /// The operator without any row.
    ///
    /// `define` turns registers and a row into new registers, or into nothing if the row fails its condition.
    /// `measures` combines the last registers with the result of `accumulator` over the rows of a match.
    pub fn new(key: K, define: D, accumulator: A, measures: M, options: MatchOptions) -> Self {
        let layout =
            StateLayout { size: ALARM + Timers::ALARM, ..StateLayout::of(&[Collection::Value, Collection::List]) };
        let (automaton, aggregates) = (Automaton::new(options.program.clone()), LoneEntry::new(options.layout.clone()));
        let (timers, defined, row, threads, results) = Default::default();
        let matcher = Matcher { accumulator, measures, options, automaton, threads, aggregates, results };
        Self { keys: Keys::new(key), define, state: KeyedState::new(layout), timers, defined, row, matcher }
    }
}

impl<K: Transform, D: Combine, A: Accumulator, M: Combine> Operator for MatchRecognize<K, D, A, M> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let matcher = &mut self.matcher;
        for (_, row, key) in self.keys.for_lookup(&mut self.state, cx, input)? {
            let (time, mut entry) = (time_of(row, matcher.options.time)?, self.state.entry(key));
            matcher.load(&entry, time);
            let position = entry.get::<u64>(NEXT);
            row.clone_into(&mut self.row);
            let Matcher { automaton, threads, options, .. } = matcher;
            automaton.offer(
                threads,
                position,
                time,
                &options.registers,
                |variable, thread: Thread<'_>, registers: &mut Vec<u8>| {
                    variable.write(&mut self.row[options.variable_at..]);
                    self.defined.clear();
                    self.define.combine(cx, RowKind::Insert, thread.registers(), &self.row, &mut self.defined)?;
                    self.defined.iter().for_each(|(_, defined)| registers.extend_from_slice(defined));
                    Ok(!self.defined.is_empty())
                },
            )?;
            entry.set(NEXT, position + 1);
            if options.layout.size > 0 && !threads.is_empty() {
                entry.push(ROWS, row);
            }
            if !matcher.store(key, &mut entry, &mut self.timers, cx, output)? {
                self.state.remove(key);
            }
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        while let Some(due) = self.timers.pop(cx.watermark()) {
            for key in due.iter() {
                let Some(mut entry) = self.state.get(key) else { continue };
                if !due.disarms(&mut entry, ALARM) {
                    continue;
                }
                self.matcher.load(&entry, due.time);
                if due.time == i64::MAX {
                    self.matcher.automaton.give_up(&mut self.matcher.threads);
                }
                if !self.matcher.store(key, &mut entry, &mut self.timers, cx, output)? {
                    self.state.remove(key);
                }
            }
            self.timers.recycle(due);
        }
        output.advance(cx.watermark())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("matches", &mut self.state, Contents::default());
        state.timers("timers", &mut self.timers);
    }
}

impl<A: Accumulator, M: Combine> Matcher<A, M> {
    /// Makes a partition the current one, as it is at the time `now`.
    #[inline]
    fn load(&mut self, entry: &Entry<'_>, now: i64) {
        entry.value(THREADS).unwrap_or_default().clone_into(&mut self.threads.0);
        self.automaton.expire(&mut self.threads, now, |_| {});
    }

    /// Emits the matches that are certain, keeps the rest, and tells whether there is any.
    fn store(
        &mut self,
        key: &[u8],
        entry: &mut Entry<'_>,
        timers: &mut Timers,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<bool> {
        self.automaton.harvest(&mut self.threads, |found| {
            let mut aggregates = self.aggregates.entry();
            let rows = entry.members(ROWS).skip((found.start() - entry.get::<u64>(FIRST)) as usize);
            for ((row, _), (_, variable)) in rows.zip(found.rows()) {
                let row = cx.bytes(row);
                variable.write(&mut row[self.options.variable_at..]);
                self.accumulator.accumulate(cx, row, &mut aggregates)?;
            }
            self.results.clear();
            self.accumulator.result(cx, RowKind::Insert, key, &mut aggregates, &mut self.results)?;
            self.aggregates.reset();
            self.measures.combine(cx, RowKind::Insert, found.registers(), self.results.row(0), output.batch)?;
            output.flush_if_full(cx)
        })?;
        let Some(oldest) = self.threads.iter().next() else { return Ok(false) };
        (entry.get(FIRST)..oldest.start()).for_each(|_: u64| entry.pop_oldest(ROWS));
        entry.set(FIRST, oldest.start());
        entry.set_value(THREADS, &self.threads.0);
        // A match that only waits for better ones is emitted at the end of the input, at the latest.
        let has_match = || self.threads.iter().any(|thread| thread.step().is_none());
        let alarm = self.automaton.deadline(&self.threads).or_else(|| has_match().then_some(i64::MAX));
        alarm.inspect(|&time| timers.arm(time, key, entry, ALARM));
        Ok(true)
    }
}
