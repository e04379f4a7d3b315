//! The join by keys that hold a window.

use super::{Closing, OpenWindows};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::joiner::Joiner;
use crate::operator::keys::Keys;
use crate::operator::{JoinShape, Operator, Output, Side};
use crate::row::{Batch, RowKind};
use crate::state::{Collection, Contents, Entry, KeyedState, Rows, StateLayout, Visitor};

const ROWS: [usize; 2] = [0, 4];

/// Keeps the rows of both inputs under their key, and joins them when its window closes.
pub struct WindowJoin<L, R, C> {
    left_keys: Keys<L>,
    right_keys: Keys<R>,
    joiner: Joiner<C>,
    windows: OpenWindows,
    state: KeyedState,
}

impl<L: Transform, R: Transform, C: Combine> WindowJoin<L, R, C> {
    /// A join without any row. Both inputs only insert.
    pub fn new(left_key: L, right_key: R, combine: C, shape: JoinShape, closing: Closing) -> Self {
        Self {
            left_keys: Keys::new(left_key),
            right_keys: Keys::new(right_key),
            joiner: Joiner { combine, shape },
            windows: OpenWindows::new(closing),
            state: KeyedState::new(StateLayout::of(&[Collection::List; 2])),
        }
    }
}

impl<L: Transform, R: Transform, C: Combine> Operator for WindowJoin<L, R, C> {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        let keep = |(_, row, key): (RowKind, &[u8], &[u8])| {
            if self.windows.admits(cx, key)? {
                let mut entry = self.state.entry(key);
                if entry.is_new() {
                    self.windows.open(key);
                }
                entry.push(ROWS[port], row);
            }
            Ok(())
        };
        match Side::BOTH[port] {
            Side::Left => self.left_keys.of(cx, input)?.try_for_each(keep),
            Side::Right => self.right_keys.of(cx, input)?.try_for_each(keep),
        }
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.windows.close(cx, |cx, key| {
            join(&self.joiner, self.joiner.can_match(key), &mut self.state.entry(key), cx, output)?;
            self.state.remove(key);
            Ok(())
        })?;
        output.advance(cx.watermark())
    }

    fn waits_for_watermark(&self) -> bool {
        self.windows.timers.next().is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        let rows = [0, 1].map(|port| (ROWS[port], Rows::of(port)));
        state.keyed("rows", &mut self.state, Contents::rows(&rows));
        self.windows.visit_state(state);
    }
}

fn join<C: Combine>(
    joiner: &Joiner<C>,
    can_match: bool,
    entry: &mut Entry<'_>,
    cx: &mut Context,
    output: &mut Output<'_>,
) -> Result<()> {
    let kind = joiner.shape.kind;
    for side in Side::BOTH.into_iter().filter(|&side| side == Side::Left || kind.tracks(side)) {
        let emits_pairs = side == Side::Left && kind.pairs();
        let (own, other) = (ROWS[side as usize], ROWS[side.other() as usize]);
        let mut next_row = entry.first(own);
        while let Some(current) = next_row {
            let (mut has_match, mut next_partner) = (false, entry.first(other).filter(|_| can_match));
            while let Some(candidate) = next_partner {
                let (row, partner) = (entry.member(current).0, entry.member(candidate).0);
                if joiner.matches(cx, side, row, partner)? {
                    has_match = true;
                    if !emits_pairs {
                        break;
                    }
                    joiner.emit_pair(cx, RowKind::Insert, side, row, partner, output.batch)?;
                    output.flush_if_full(cx)?;
                }
                next_partner = entry.next(other, candidate);
            }
            joiner.emit_alone(cx, RowKind::Insert, side, entry.member(current).0, has_match, output.batch)?;
            output.flush_if_full(cx)?;
            next_row = entry.next(own, current);
        }
    }
    Ok(())
}
