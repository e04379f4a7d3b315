//! `SESSION`: windows that grow with their rows, and merge when they touch.

use super::{Calendar, Closing};
use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Combine, Transform};
use crate::operator::keys::Keys;
use crate::operator::time::late::{LatePolicy, LateRows};
use crate::operator::time::{sortable, time_in, time_of};
use crate::operator::{Operator, Output};
use crate::row::{self, Batch, RowKind, Scalar, Slot};
use crate::state::{Collection, Contents, Entry, KeyedState, Rows, StateLayout, Timers, Visitor};

/// A partition's open sessions by their starts, each with the number under which its contents are kept.
const OPEN: usize = 0;
const OPENED: usize = 4;
/// The start and the number of the last of them.
const LAST: usize = 12;
const ALARM: usize = 28;

/// What a session keeps of its rows.
trait Summary {
    const CONTENTS: Contents<'static>;

    fn add(&mut self, cx: &Context, kind: RowKind, row: &[u8], session: &mut Entry<'_>) -> Result<()>;

    /// Fills an empty buffer with what [`Summary::merge`] takes.
    fn export(&self, session: &Entry<'_>, out: &mut Vec<u8>) -> Result<()>;

    fn merge(&mut self, cx: &Context, exported: &[u8], session: &mut Entry<'_>) -> Result<()>;

    fn emit(
        &mut self,
        key: &[u8],
        window: (i64, i64),
        session: &mut Entry<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()>;
}

struct Sessions<K, S> {
    keys: Keys<K>,
    time: Slot,
    gap: i64,
    calendar: Calendar,
    late: LateRows,
    partitions: KeyedState,
    /// Each partition, by a time no later than the end of its first session.
    timers: Timers,
    store: Store<S>,
}

/// Each session under its partition's key followed by its number. Its end follows the slots of its contents.
struct Store<S> {
    contents: S,
    state: KeyedState,
    end_at: usize,
    key: Vec<u8>,
    exported: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Session {
    start: i64,
    number: u64,
}

impl<K: Transform, S: Summary> Sessions<K, S> {
    fn new(
        key: K,
        contents: S,
        layout: &StateLayout,
        time: Slot,
        gap: i64,
        calendar: Calendar,
        late: LatePolicy,
    ) -> Self {
        let state = KeyedState::new(StateLayout { size: layout.size + 8, ..layout.clone() });
        Self {
            keys: Keys::new(key),
            time,
            gap,
            calendar,
            late: LateRows::new(late),
            partitions: KeyedState::new(StateLayout {
                size: ALARM + Timers::ALARM,
                ..StateLayout::of(&[Collection::OrderedMap])
            }),
            timers: Timers::default(),
            store: Store { contents, state, end_at: layout.size, key: Vec::new(), exported: Vec::new() },
        }
    }
}

impl<K: Transform, S: Summary + Send> Operator for Sessions<K, S> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        for (kind, row, key) in self.keys.of(cx, input)? {
            let time = time_of(row, self.time)?;
            let (start, store, mut partition) =
                (self.calendar.local(cx, time), &mut self.store, self.partitions.entry(key));
            let (end, last) =
                (start + self.gap, Session { start: partition.get(LAST), number: partition.get(LAST + 8) });
            // Most rows come in order.
            if !partition.is_new()
                && last.start <= start
                && let (end_at, (contents, mut entry)) = (store.end_at, store.open(key, last, i64::MIN))
                && start <= entry.get(end_at)
            {
                entry.set(end_at, end.max(entry.get(end_at)));
                contents.add(cx, kind, row, &mut entry)?;
                continue;
            }
            let position = partition.ordered_position(OPEN, &sortable(start + 1));
            let before = position.checked_sub(1).and_then(|position| nth(&partition, position));
            let before = before.filter(|&before| store.end(key, before) >= start);
            let after = nth(&partition, position).filter(|after| after.start <= end);
            let session = match (before, after) {
                (None, None) if self.calendar.is_closed(cx, end) => {
                    if partition.is_new() {
                        self.partitions.remove(key);
                    }
                    self.late.drop(cx, time)?;
                    continue;
                }
                (Some(before), None) => before,
                (Some(before), Some(after)) => {
                    partition.ordered_remove(OPEN, &sortable(after.start));
                    store.merge(cx, key, after, before).map(|()| before)?
                }
                (None, after) => {
                    after.inspect(|after| partition.ordered_remove(OPEN, &sortable(after.start)));
                    partition.set(OPENED, partition.get::<u64>(OPENED) + 1);
                    let number = after.map_or(partition.get(OPENED), |after| after.number);
                    partition.ordered_add(OPEN, &sortable(start), &number.to_le_bytes());
                    self.timers.arm(end, key, &mut partition, ALARM);
                    Session { start, number }
                }
            };
            let last = nth(&partition, partition.ordered_len(OPEN) - 1).unwrap_or(session);
            partition.set(LAST, last.start);
            partition.set(LAST + 8, last.number);
            let (contents, mut entry) = store.open(key, session, end);
            contents.add(cx, kind, row, &mut entry)?;
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        while let Some(due) = self.calendar.pop_closed(cx, &mut self.timers) {
            for key in due.iter() {
                let Some(mut partition) = self.partitions.get(key) else { continue };
                let Some(first) = nth(&partition, 0).filter(|_| due.disarms(&mut partition, ALARM)) else { continue };
                let end = self.store.end(key, first);
                if end <= due.time {
                    let (contents, mut entry) = self.store.open(key, first, end);
                    contents.emit(key, (first.start, end), &mut entry, cx, output)?;
                    self.store.state.remove(&self.store.key);
                    partition.ordered_remove(OPEN, &sortable(first.start));
                }
                match nth(&partition, 0) {
                    Some(next) => self.timers.arm(self.store.end(key, next), key, &mut partition, ALARM),
                    None => self.partitions.remove(key),
                }
            }
            self.timers.recycle(due);
        }
        self.late.conclude(cx);
        output.advance(cx.watermark())
    }

    fn waits_for_watermark(&self) -> bool {
        self.timers.next().is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("sessions", &mut self.store.state, S::CONTENTS);
        state.keyed("partitions", &mut self.partitions, Contents::default());
        state.timers("timers", &mut self.timers);
        self.late.visit_state(state);
    }
}

fn nth(partition: &Entry<'_>, position: u64) -> Option<Session> {
    let (start, number, _) = partition.ordered_from(OPEN, position).next()?;
    Some(Session { start: time_in(start), number: row::get(number, 0) })
}

impl<S: Summary> Store<S> {
    /// A session's entry, whose end is then at least `end`.
    #[inline]
    fn open(&mut self, key: &[u8], session: Session, end: i64) -> (&mut S, Entry<'_>) {
        self.key.resize(key.len() + 8, 0);
        bytes::copy(&mut self.key, key);
        session.number.write(&mut self.key[key.len()..]);
        let mut entry = self.state.entry(&self.key);
        entry.set(self.end_at, if entry.is_new() { end } else { end.max(entry.get(self.end_at)) });
        (&mut self.contents, entry)
    }

    #[inline]
    fn end(&mut self, key: &[u8], session: Session) -> i64 {
        let end_at = self.end_at;
        self.open(key, session, i64::MIN).1.get(end_at)
    }

    fn merge(&mut self, cx: &Context, key: &[u8], from: Session, into: Session) -> Result<()> {
        let (end, mut exported) = (self.end(key, from), std::mem::take(&mut self.exported));
        exported.clear();
        let (contents, entry) = self.open(key, from, end);
        contents.export(&entry, &mut exported)?;
        self.state.remove(&self.key);
        let (contents, mut entry) = self.open(key, into, end);
        contents.merge(cx, &exported, &mut entry)?;
        self.exported = exported;
        Ok(())
    }
}

/// The table function: holds each row until its session closes, and then emits it with that window.
pub struct AssignSessions<C> {
    combine: C,
    calendar: Calendar,
}

impl<C: Combine> AssignSessions<C> {
    /// The operator without any session. The right row of `combine` is the window.
    #[expect(clippy::new_ret_no_self, reason = "both kinds of contents share one operator")]
    pub fn new<K: Transform>(
        partition: K,
        combine: C,
        time: Slot,
        gap: i64,
        calendar: Calendar,
        late: LatePolicy,
    ) -> impl Operator {
        Sessions::new(
            partition,
            Self { combine, calendar },
            &StateLayout::of(&[Collection::List]),
            time,
            gap,
            calendar,
            late,
        )
    }
}

/// A row is held after its kind, and exported after its length.
impl<C: Combine> Summary for AssignSessions<C> {
    const CONTENTS: Contents<'static> = Contents::rows(&[(0, Rows::of(0).after(1))]);

    fn add(&mut self, cx: &Context, kind: RowKind, row: &[u8], session: &mut Entry<'_>) -> Result<()> {
        session.push(0, cx.build(|held| held.extend([kind as u8].iter().chain(row))));
        Ok(())
    }

    fn export(&self, session: &Entry<'_>, out: &mut Vec<u8>) -> Result<()> {
        session.members(0).for_each(|(held, _)| out.extend(bytes::length_of(held).iter().chain(held)));
        Ok(())
    }

    fn merge(&mut self, _: &Context, exported: &[u8], session: &mut Entry<'_>) -> Result<()> {
        bytes::values_in(exported).for_each(|held| session.push(0, held));
        Ok(())
    }

    fn emit(
        &mut self,
        _: &[u8],
        (start, end): (i64, i64),
        session: &mut Entry<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let window = self.calendar.window_row(cx, start, end);
        session.visit_members(0, |held, _| {
            self.combine.combine(cx, RowKind::ALL[usize::from(held[0])], &held[1..], &window, output.batch)?;
            output.flush_if_full(cx)
        })
    }
}

/// The table function and the aggregation above it in one, for an input that only inserts.
pub struct SessionAggregate<A> {
    accumulator: A,
    layout: StateLayout,
    closing: Closing,
}

impl<A: Accumulator> SessionAggregate<A> {
    /// The operator without any session. The key is the partition, with the window's columns left zero.
    #[expect(clippy::new_ret_no_self, reason = "both kinds of contents share one operator")]
    pub fn new<K: Transform>(
        key: K,
        accumulator: A,
        layout: StateLayout,
        time: Slot,
        gap: i64,
        closing: Closing,
    ) -> impl Operator {
        let (calendar, late) = (closing.calendar, closing.late.clone());
        Sessions::new(key, Self { accumulator, layout: layout.clone(), closing }, &layout, time, gap, calendar, late)
    }
}

impl<A: Accumulator> Summary for SessionAggregate<A> {
    const CONTENTS: Contents<'static> = Contents::ACCUMULATOR;

    #[inline]
    fn add(&mut self, cx: &Context, _: RowKind, row: &[u8], session: &mut Entry<'_>) -> Result<()> {
        self.accumulator.accumulate(cx, row, session)
    }

    fn export(&self, session: &Entry<'_>, out: &mut Vec<u8>) -> Result<()> {
        session.export(&self.layout, out)
    }

    fn merge(&mut self, cx: &Context, exported: &[u8], session: &mut Entry<'_>) -> Result<()> {
        self.accumulator.merge(cx, exported, session)
    }

    fn emit(
        &mut self,
        key: &[u8],
        (start, end): (i64, i64),
        session: &mut Entry<'_>,
        cx: &mut Context,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let key = cx.bytes(key);
        self.closing.slots.write(key, start, end, self.closing.calendar.last_time(cx, end));
        self.accumulator.result(cx, RowKind::Insert, key, session, output.batch)?;
        output.flush_if_full(cx)
    }
}
