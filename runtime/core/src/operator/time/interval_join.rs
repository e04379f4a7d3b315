//! The join of rows whose times lie within a fixed distance of each other.

use super::late::{LatePolicy, LateRows};
use super::{sortable, sortable_pair, time_in, time_of};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::keys::Keys;
use crate::operator::{JoinShape, Operator, Output, Side};
use crate::row::{Batch, RowKind, Slot};
use crate::state::{Collection, Contents, Entry, KeyedState, Rows, StateLayout, Timers, Visitor};

/// Each input's rows by time and arrival, and the places of those that have no match yet.
const ROWS: [usize; 2] = [0, 4];
const UNMATCHED: [usize; 2] = [8, 12];
const ARRIVALS: usize = 16;
const ALARM: usize = 24;

/// What the plan knows about the times of a join.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntervalOptions {
    /// The time column of each input.
    pub times: [Slot; 2],
    /// For a row of each input, how much later than it a partner can be.
    pub reach: [i64; 2],
    /// What becomes of a row whose partners are all gone.
    pub late: LatePolicy,
}

/// Keeps each row until the watermark has passed every partner that it could have. Nothing is ever taken back.
pub struct IntervalJoin<L, R, C> {
    left_keys: Keys<L>,
    right_keys: Keys<R>,
    state: KeyedState,
    matcher: Matcher<C>,
}

struct Matcher<C> {
    joiner: Joiner<C>,
    options: IntervalOptions,
    timers: Timers,
    late: LateRows,
    newly_matched: Vec<[u8; 16]>,
}

impl<L: Transform, R: Transform, C: Combine> IntervalJoin<L, R, C> {
    /// A join without any row. Its kernels still test the times.
    pub fn new(left_key: L, right_key: R, combine: C, shape: JoinShape, options: IntervalOptions) -> Self {
        let layout = StateLayout { size: ALARM + Timers::ALARM, ..StateLayout::of(&[Collection::OrderedMap; 4]) };
        let (joiner, late) = (Joiner { combine, shape }, LateRows::new(options.late.clone()));
        Self {
            left_keys: Keys::new(left_key),
            right_keys: Keys::new(right_key),
            state: KeyedState::new(layout),
            matcher: Matcher { joiner, options, timers: Timers::default(), late, newly_matched: Vec::new() },
        }
    }
}

impl<L: Transform, R: Transform, C: Combine> Operator for IntervalJoin<L, R, C> {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (side, state, matcher) = (Side::BOTH[port], &mut self.state, &mut self.matcher);
        match side {
            Side::Left => self
                .left_keys
                .of(cx, input)?
                .try_for_each(|(_, row, key)| matcher.add(side, row, key, state, cx, output)),
            Side::Right => self
                .right_keys
                .of(cx, input)?
                .try_for_each(|(_, row, key)| matcher.add(side, row, key, state, cx, output)),
        }
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        while let Some(due) = self.matcher.timers.pop(cx.watermark()) {
            for key in due.iter() {
                let Some(mut entry) = self.state.get(key) else { continue };
                if due.disarms(&mut entry, ALARM) {
                    match self.matcher.expire(&mut entry, cx, output)? {
                        Some(next) => self.matcher.timers.arm(next, key, &mut entry, ALARM),
                        None => self.state.remove(key),
                    }
                }
            }
            self.matcher.timers.recycle(due);
        }
        self.matcher.late.conclude(cx);
        // A row that it still holds can yet be emitted, with its own time.
        let [left, right] = self.matcher.options.reach;
        output.advance(cx.watermark().saturating_sub(left.max(right).max(0)).saturating_sub(1))
    }

    fn waits_for_watermark(&self) -> bool {
        self.matcher.timers.next().is_some()
            && Side::BOTH.into_iter().any(|side| self.matcher.joiner.shape.kind.keeps_unmatched(side))
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        let rows = [0, 1].map(|port| (ROWS[port], Rows::of(port)));
        state.keyed("rows", &mut self.state, Contents::rows(&rows));
        state.timers("timers", &mut self.matcher.timers);
        self.matcher.late.visit_state(state);
    }
}

impl<C: Combine> Matcher<C> {
    fn add(
        &mut self,
        side: Side,
        row: &[u8],
        key: &[u8],
        state: &mut KeyedState,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        if !self.joiner.can_match(key) {
            return self.joiner.emit_alone(cx, RowKind::Insert, side, row, false, output.batch);
        }
        let (own, time) = (side as usize, time_of(row, self.options.times[side as usize])?);
        let mut entry = state.entry(key);
        let has_match = self.meet_partners(side, row, time, &mut entry, cx, output)?;
        let is_expired = self.expiry(side, time) <= cx.watermark();
        if has_match || is_expired {
            self.joiner.emit_alone(cx, RowKind::Insert, side, row, has_match, output.batch)?;
        }
        if is_expired {
            if entry.is_new() {
                state.remove(key);
            }
            return if time < cx.watermark() && !has_match { self.late.drop(cx, time) } else { Ok(()) };
        }
        let place = sortable_pair(time, entry.get(ARRIVALS));
        entry.set(ARRIVALS, entry.get::<u64>(ARRIVALS) + 1);
        entry.ordered_add(ROWS[own], &place, row);
        if !has_match && self.joiner.shape.kind.tracks(side) {
            entry.ordered_add(UNMATCHED[own], &place, &[]);
        }
        self.timers.arm(self.expiry(side, time), key, &mut entry, ALARM);
        Ok(())
    }

    fn meet_partners(
        &mut self,
        side: Side,
        row: &[u8],
        time: i64,
        entry: &mut Entry<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<bool> {
        let (other, reach) = (side.other() as usize, self.options.reach);
        let (earliest, latest) = (time.saturating_sub(reach[other]), time.saturating_add(reach[side as usize]));
        let mut has_match = false;
        for (place, partner, _) in
            entry.ordered_seek(ROWS[other], &sortable(earliest)).take_while(|(place, ..)| time_in(place) <= latest)
        {
            if !self.joiner.matches(cx, side, row, partner)? {
                continue;
            }
            has_match = true;
            if self.joiner.shape.kind.pairs() {
                self.joiner.emit_pair(cx, RowKind::Insert, side, row, partner, output.batch)?;
            }
            if entry.ordered_contains(UNMATCHED[other], place) {
                self.joiner.emit_alone(cx, RowKind::Insert, side.other(), partner, true, output.batch)?;
                self.newly_matched.extend(place.first_chunk());
            }
            output.flush_if_full(cx)?;
        }
        self.newly_matched.drain(..).for_each(|place| entry.ordered_remove(UNMATCHED[other], &place));
        Ok(has_match)
    }

    /// Forgets the rows that can have no more partners, and returns when the next one expires.
    fn expire(&mut self, entry: &mut Entry<'_>, cx: &mut Context, output: &mut Output<'_>) -> Result<Option<i64>> {
        let mut next = None;
        for (side, (rows, unmatched)) in Side::BOTH.into_iter().zip(ROWS.into_iter().zip(UNMATCHED)) {
            loop {
                let Some((place, row, _)) = entry.ordered_from(rows, 0).next() else { break };
                let expiry = self.expiry(side, time_in(place));
                if expiry > cx.watermark() {
                    next = Some(expiry.min(next.unwrap_or(expiry)));
                    break;
                }
                if entry.ordered_contains(unmatched, place) {
                    self.joiner.emit_alone(cx, RowKind::Insert, side, row, false, output.batch)?;
                    output.flush_if_full(cx)?;
                }
                let place = cx.bytes(place);
                entry.ordered_remove(unmatched, place);
                entry.ordered_remove(rows, place);
            }
        }
        Ok(next)
    }

    /// One millisecond is added for a watermark without delay, after which rows of the same time still come.
    #[inline]
    fn expiry(&self, side: Side, time: i64) -> i64 {
        time.saturating_add(self.options.reach[side as usize]).saturating_add(1)
    }
}
