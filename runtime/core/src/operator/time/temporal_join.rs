//! `FOR SYSTEM_TIME AS OF`: each left row meets the right table as it was at one moment, and is never revised.

use super::late::{LatePolicy, LateRows};
use super::{sortable, time_in, time_of};
use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::keys::Keys;
use crate::operator::{JoinShape, Operator, Output, Side};
use crate::row::{Batch, RowKind, Slot};
use crate::state::{Collection, Contents, Entry, KeyedState, Rows, StateLayout, Timers, Visitor};

/// A key's versions by time. That of a delete is empty.
const VERSIONS: usize = 0;
const ALARM: usize = 4;

/// Joins each left row, once the watermark has reached it, with the version of its key that held at its time.
pub struct TemporalJoin<L, R, C> {
    left_keys: Keys<L>,
    right_keys: Keys<R>,
    joiner: Joiner<C>,
    times: [Slot; 2],
    late: LateRows,
    /// Each left row waits after its kind and its key.
    probes: Timers,
    state: KeyedState,
    /// When a key's oldest version is superseded.
    expiries: Timers,
}

impl<L: Transform, R: Transform, C: Combine> TemporalJoin<L, R, C> {
    /// A join without any row. `times` are the time column of each input.
    pub fn new(left_key: L, right_key: R, combine: C, shape: JoinShape, times: [Slot; 2], late: LatePolicy) -> Self {
        Self {
            left_keys: Keys::new(left_key),
            right_keys: Keys::new(right_key),
            joiner: Joiner { combine, shape },
            times,
            late: LateRows::new(late),
            probes: Timers::default(),
            state: KeyedState::new(StateLayout {
                size: ALARM + Timers::ALARM,
                ..StateLayout::of(&[Collection::OrderedMap])
            }),
            expiries: Timers::default(),
        }
    }

    fn answer(&mut self, probe: &[u8], time: i64, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (key, row) = bytes::split_after_key(&probe[1..]);
        let entry = self.state.get(key).filter(|_| self.joiner.can_match(key));
        let version = entry.as_ref().and_then(|entry| {
            let position = entry.ordered_position(VERSIONS, &sortable(time.saturating_add(1))).checked_sub(1)?;
            entry.ordered_from(VERSIONS, position).next().map(|(_, version, _)| version)
        });
        let kind = RowKind::ALL[usize::from(probe[0])];
        emit_matches(&self.joiner, kind, row, version.into_iter().filter(|version| !version.is_empty()), cx, output)
    }
}

impl<L: Transform, R: Transform, C: Combine> Operator for TemporalJoin<L, R, C> {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        if Side::BOTH[port] == Side::Left {
            for (kind, row, key) in self.left_keys.of(cx, input)? {
                let time = time_of(row, self.times[0])?;
                if time <= cx.watermark()
                    && self.state.get(key).is_some_and(|entry| oldest_times(&entry).next() > Some(time))
                {
                    // Its version, if it had one, is gone.
                    self.late.drop(cx, time)?;
                }
                self.probes.set_from(time, &[&[kind as u8], &bytes::length_of(key), key, row]);
            }
            return Ok(());
        }
        for (kind, row, key) in self.right_keys.of(cx, input)?.filter(|(kind, ..)| *kind != RowKind::UpdateBefore) {
            let (time, mut entry) = (time_of(row, self.times[1])?, self.state.entry(key));
            entry.ordered_remove(VERSIONS, &sortable(time));
            entry.ordered_add(VERSIONS, &sortable(time), if kind.adds() { row } else { &[] });
            if !entry.is_new() || !kind.adds() {
                self.expiries.arm(time, key, &mut entry, ALARM);
            }
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        while let Some(due) = self.probes.pop(cx.watermark()) {
            due.iter().try_for_each(|probe| self.answer(probe, due.time, cx, output))?;
            self.probes.recycle(due);
        }
        while let Some(due) = self.expiries.pop(cx.watermark()) {
            for key in due.iter() {
                let Some(mut entry) = self.state.get(key) else { continue };
                if !due.disarms(&mut entry, ALARM) {
                    continue;
                }
                match forget_superseded(&mut entry, cx.watermark()) {
                    Some(next) => self.expiries.arm(next, key, &mut entry, ALARM),
                    None if entry.is_empty(VERSIONS) => self.state.remove(key),
                    None => {}
                }
            }
        }
        self.late.conclude(cx);
        output.advance(cx.watermark())
    }

    fn waits_for_watermark(&self) -> bool {
        self.probes.next().is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("versions", &mut self.state, Contents::rows(&[(VERSIONS, Rows::of(1))]));
        state.waiting_rows("probes", &mut self.probes, Rows::of(0).after(1).after_key());
        state.timers("expiries", &mut self.expiries);
        self.late.visit_state(state);
    }
}

fn oldest_times<'a>(entry: &'a Entry<'_>) -> impl Iterator<Item = i64> + 'a {
    entry.ordered_from(VERSIONS, 0).map(|(time, ..)| time_in(time))
}

/// Removes the versions that no row after the watermark can meet, and returns when the next one can go.
fn forget_superseded(entry: &mut Entry<'_>, watermark: i64) -> Option<i64> {
    loop {
        let oldest = oldest_times(entry).next()?;
        let is_delete = entry.ordered_first(VERSIONS).is_some_and(<[u8]>::is_empty);
        let expiry = if is_delete { oldest } else { oldest_times(entry).nth(1)? };
        if expiry > watermark {
            return Some(expiry);
        }
        entry.ordered_remove(VERSIONS, &sortable(oldest));
    }
}

/// Emits all that comes of a left row, given every right row with its key.
pub(super) fn emit_matches<'a, C: Combine>(
    joiner: &Joiner<C>,
    kind: RowKind,
    row: &[u8],
    partners: impl Iterator<Item = &'a [u8]>,
    cx: &mut Context,
    output: &mut Output<'_>,
) -> Result<()> {
    let mut has_match = false;
    for partner in partners {
        if joiner.matches(cx, Side::Left, row, partner)? {
            has_match = true;
            joiner.emit_pair(cx, kind, Side::Left, row, partner, output.batch)?;
            output.flush_if_full(cx)?;
        }
    }
    joiner.emit_alone(cx, kind, Side::Left, row, has_match, output.batch)
}
