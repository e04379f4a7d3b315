//! The inner join of two changelogs.

use super::{Operator, Output};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::row::{self, Batch};
use crate::state::{Collection, KeyedState, StateLayout};

/// The slots of the left and the right rows in a key's entry.
const SIDES: [usize; 2] = [0, 4];

/// What the plan knows about a join.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinOptions {
    /// Whether each input takes rows back. One that does not needs no index of its rows.
    pub updating: [bool; 2],
    /// The fields of the key that can be NULL, which equals nothing.
    pub nullable_keys: Vec<usize>,
}

/// Keeps the rows of both inputs under their key, so that one lookup both stores a row and finds its partners.
pub struct HashJoin<L, R, C> {
    left_key: L,
    right_key: R,
    combine: C,
    options: JoinOptions,
    keys: Batch,
    state: KeyedState,
}

impl<L: Transform, R: Transform, C: Combine> HashJoin<L, R, C> {
    /// A join without any row.
    pub fn new(left_key: L, right_key: R, combine: C, options: JoinOptions) -> Self {
        let collections =
            options.updating.map(|updating| if updating { Collection::Multiset } else { Collection::List });
        let state = KeyedState::new(StateLayout { size: 8, collections: SIDES.into_iter().zip(collections).collect() });
        Self { left_key, right_key, combine, options, keys: Batch::default(), state }
    }
}

impl<L: Transform, R: Transform, C: Combine> Operator for HashJoin<L, R, C> {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let (is_left, own, other) = (port == 0, SIDES[port], SIDES[1 - port]);
        self.keys.clear();
        if is_left {
            self.left_key.apply(cx, input, &mut self.keys)?
        } else {
            self.right_key.apply(cx, input, &mut self.keys)?
        }
        for ((kind, row), (_, key)) in input.iter().zip(self.keys.iter()) {
            if self.options.nullable_keys.iter().any(|&field| row::is_null(key, field)) {
                continue;
            }
            let mut entry = self.state.entry(key);
            let mut takes_effect = true;
            match (kind.adds(), self.options.updating[port]) {
                (true, false) => entry.push(own, row),
                (true, true) => _ = entry.add(own, row),
                (false, _) => takes_effect = entry.remove(own, row).is_some(),
            }
            for (partner, copies) in entry.members(other).take_while(|_| takes_effect) {
                let (left, right) = if is_left { (row, partner) } else { (partner, row) };
                for _ in 0..copies {
                    self.combine.combine(cx, kind, left, right, output.batch)?;
                    output.flush_if_full(cx)?;
                }
            }
            if entry.is_empty(own) && entry.is_empty(other) {
                self.state.remove(key);
            }
        }
        Ok(())
    }
}
