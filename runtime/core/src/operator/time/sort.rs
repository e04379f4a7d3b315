//! Puts a stream in order of time, for `ORDER BY`, `OVER` and `MATCH_RECOGNIZE`.

use super::late::{LatePolicy, LateRows};
use super::time_of;
use crate::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::operator::keys::Keys;
use crate::operator::{Operator, Output};
use crate::row::{Batch, RowKind, Slot};
use crate::state::{Rows, Timers, Visitor};
use crate::value::Collation;

/// Holds each row until the watermark reaches its time. Rows of one time go by further keys, and then by arrival.
pub struct SortByTime<O> {
    order: Keys<O>,
    collation: Collation,
    time: Slot,
    late: Option<(i64, LateRows)>,
    /// Each row waits after its sort key.
    rows: Timers,
    sort_key: Vec<u8>,
}

impl<O: Transform> SortByTime<O> {
    /// The operator without any row. A policy applies to the rows that are at least so far behind the watermark.
    /// Any other late row is passed on with the next watermark.
    pub fn new(order: O, collation: Collation, time: Slot, late: Option<(i64, LatePolicy)>) -> Self {
        Self {
            order: Keys::new(order),
            collation,
            time,
            late: late.map(|(lag, policy)| (lag, LateRows::new(policy))),
            rows: Timers::default(),
            sort_key: Vec::new(),
        }
    }
}

impl<O: Transform> Operator for SortByTime<O> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        for (_, row, keys) in self.order.of(cx, input)? {
            let time = time_of(row, self.time)?;
            match &mut self.late {
                Some((lag, late)) if time + *lag <= cx.watermark() => late.drop(cx, time)?,
                _ => {
                    self.sort_key.clear();
                    self.collation.write(&mut self.sort_key, keys);
                    self.rows.set_from(time, &[&bytes::length_of(&self.sort_key), &self.sort_key, row]);
                }
            }
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        while let Some(due) = self.rows.pop_all(cx.watermark()) {
            let rows = due.iter().map(bytes::split_after_key);
            let mut emit = |(_, row)| {
                output.batch.push(RowKind::Insert, row);
                output.flush_if_full(cx)
            };
            if self.collation.is_empty() {
                rows.into_iter().try_for_each(emit)?;
            } else {
                let mut rows: Vec<_> = rows.collect();
                rows.sort_by_key(|&(sort_key, _)| sort_key);
                rows.into_iter().try_for_each(&mut emit)?;
            }
            self.rows.recycle(due);
        }
        self.late.iter_mut().for_each(|(_, late)| late.conclude(cx));
        output.advance(cx.watermark())
    }

    fn waits_for_watermark(&self) -> bool {
        self.rows.next().is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.waiting_rows("rows", &mut self.rows, Rows::of(0).after_key());
        self.late.iter_mut().for_each(|(_, late)| late.visit_state(state));
    }
}
