//! Top-N and deduplication by partitions that hold a window.

use super::{Closing, OpenWindows};
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Combine, Transform};
use crate::operator::keys::Keys;
use crate::operator::streaming::top_n::{Numbering, Partition};
use crate::operator::{Operator, Output, RankOptions};
use crate::row::{Batch, RowKind};
use crate::state::{KeyedState, Visitor};

/// Keeps the best rows of each partition, and emits them once, when its window closes.
pub struct WindowTopN<P, O, C> {
    partitions: Keys<P>,
    order: Keys<O>,
    numbering: Numbering<C>,
    windows: OpenWindows,
    state: KeyedState,
    place: Vec<u8>,
}

impl<P: Transform, O: Transform, C: Combine> WindowTopN<P, O, C> {
    /// The operator without any row. Its input only inserts.
    pub fn new(partition: P, order: O, number: C, options: RankOptions, closing: Closing) -> Self {
        Self {
            partitions: Keys::new(partition),
            order: Keys::new(order),
            numbering: Numbering { number, options },
            windows: OpenWindows::new(closing),
            state: KeyedState::new(Partition::layout()),
            place: Vec::new(),
        }
    }
}

impl<P: Transform, O: Transform, C: Combine> Operator for WindowTopN<P, O, C> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, _: &mut Output<'_>) -> Result<()> {
        let (options, place) = (&self.numbering.options, &mut self.place);
        for ((_, row, key), (.., keys)) in self.partitions.of(cx, input)?.zip(self.order.of(cx, input)?) {
            if !self.windows.admits(cx, key)? {
                continue;
            }
            let mut partition = Partition { entry: self.state.entry(key), options };
            if partition.entry.is_new() {
                self.windows.open(key);
            }
            place.clear();
            options.collation.write(place, keys);
            if partition.add(place, row).is_some() {
                partition.trim(place);
            }
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let options = &self.numbering.options;
        self.windows.close(cx, |cx, key| {
            let partition = Partition { entry: self.state.entry(key), options };
            for (rank, row) in partition.ranked_from(options.first) {
                self.numbering.emit(cx, RowKind::Insert, row, rank, output)?;
            }
            self.state.remove(key);
            Ok(())
        })?;
        output.advance(cx.watermark())
    }

    fn waits_for_watermark(&self) -> bool {
        self.windows.timers.next().is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("partitions", &mut self.state, Partition::CONTENTS);
        self.windows.visit_state(state);
    }
}
