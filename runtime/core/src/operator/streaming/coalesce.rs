//! Holds changes back, so that those which cancel each other are never emitted.

use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::operator::{News, Operator, Output, Signal};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, KeyedState, StateLayout, Timers, Visitor};

/// The slots of a key's rows that have gone, and that have come.
const REMOVED: usize = 0;
const ADDED: usize = 4;

/// How long changes are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hold {
    /// Until there are so many, the oldest has waited so long, or the input pauses.
    MiniBatch {
        /// `table.exec.mini-batch.size`.
        changes: u64,
        /// `table.exec.mini-batch.allow-latency`.
        millis: u64,
    },
    /// Until the input ends, which leaves only the inserts of the final rows.
    UntilEnd,
}

/// Adds up the changes under each key. That is a unique key of the input, or else it is empty.
pub struct Coalesce<K> {
    keys: Keys<K>,
    held: Held,
}

struct Held {
    hold: Hold,
    has_key: bool,
    update_before: bool,
    state: KeyedState,
    /// The keys in the order of their first change.
    touched: Timers,
    changes: u64,
    /// When the first of the changes came.
    since: i64,
    /// A watermark that must not overtake the changes, or `i64::MIN`.
    watermark: i64,
}

impl<K: Transform> Coalesce<K> {
    /// The operator without any change. A row replaced under a key is an update, with a `-U` if `update_before`.
    pub fn new(key: K, hold: Hold, has_key: bool, update_before: bool) -> Self {
        let state = KeyedState::new(StateLayout::of(&[Collection::Multiset; 2]));
        let held = Held {
            hold,
            has_key,
            update_before,
            state,
            touched: Timers::default(),
            changes: 0,
            since: 0,
            watermark: i64::MIN,
        };
        Self { keys: Keys::new(key), held }
    }
}

impl<K: Transform> Operator for Coalesce<K> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (held, now) = (&mut self.held, cx.now());
        for (kind, row, key) in self.keys.of(cx, input)? {
            held.add(kind, row, key, now);
            // The halves of an update count as one change, and stay together.
            if let Hold::MiniBatch { changes, millis } = held.hold
                && kind != RowKind::UpdateBefore
                && (held.changes >= changes || now.abs_diff(held.since) >= millis)
            {
                held.release(cx, output)?;
            }
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.held.watermark = cx.watermark();
        if self.held.touched.next().is_none() { self.held.release(cx, output) } else { Ok(()) }
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if signal == Signal::Idle && self.held.hold == Hold::UntilEnd { Ok(()) } else { self.held.release(cx, output) }
    }

    fn hear(&mut self, news: News, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if news == News::Snapshot { self.signal(Signal::Idle, cx, output) } else { Ok(()) }
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        let Held { state: changes, touched, changes: count, since, watermark, .. } = &mut self.held;
        state.keyed("changes", changes, Contents::default());
        state.timers("keys", touched);
        state.count("count", count);
        state.number("since", since);
        state.number("watermark", watermark);
    }
}

impl Held {
    fn add(&mut self, kind: RowKind, row: &[u8], key: &[u8], now: i64) {
        if self.touched.next().is_none() {
            self.since = now;
        }
        self.changes += u64::from(kind != RowKind::UpdateBefore);
        let mut entry = self.state.entry(key);
        if entry.is_new() {
            self.touched.set(0, key);
        }
        let (same, opposite) = if kind.adds() { (ADDED, REMOVED) } else { (REMOVED, ADDED) };
        // Before the end nothing has been emitted that could be taken back.
        if entry.remove(opposite, row).is_none() && (kind.adds() || self.hold != Hold::UntilEnd) {
            entry.add(same, row);
        }
    }

    fn release(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        while let Some(due) = self.touched.pop(0) {
            due.iter().try_for_each(|key| self.release_key(key, cx, output))?;
            self.touched.recycle(due);
        }
        self.changes = 0;
        match std::mem::replace(&mut self.watermark, i64::MIN) {
            i64::MIN => Ok(()),
            watermark => output.advance(watermark),
        }
    }

    fn release_key(&mut self, key: &[u8], cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let mut entry = self.state.entry(key);
        let is_update = self.has_key && !entry.is_empty(REMOVED) && !entry.is_empty(ADDED);
        let parts: &[_] = match (is_update, self.update_before) {
            (true, true) => &[(REMOVED, RowKind::UpdateBefore), (ADDED, RowKind::UpdateAfter)],
            (true, false) => &[(ADDED, RowKind::UpdateAfter)],
            (false, _) => &[(REMOVED, RowKind::Delete), (ADDED, RowKind::Insert)],
        };
        for &(at, kind) in parts {
            entry.visit_members(at, |row, copies| {
                (0..copies).try_for_each(|_| {
                    output.batch.push(kind, row);
                    output.flush_if_full(cx)
                })
            })?;
        }
        self.state.remove(key);
        Ok(())
    }
}
