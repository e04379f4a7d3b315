//! `OVER` windows of a sorted input.
//!
//! A kernel computes each row's *facts*: its sort keys, then whatever else the functions need of it. Functions name
//! a fact by its position.

mod edge;
mod frame;
mod partition;
mod suffixes;

pub use self::edge::Edge;
use self::frame::FrameAggregate;
pub use self::frame::{Frame, Sliding};
use self::partition::{Partition, Position};
use super::Keys;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::{Accumulator, Transform};
use crate::operator::{Operator, Output, RankFunction, Signal};
use crate::row::{self, Batch, Layout, RowKind, RowWriter, Slot};
use crate::spill::{Memory, Reader, Record, Share, Spool};
use crate::state::Visitor;
use crate::types::DataType;
use crate::value::Direction;

/// What the plan knows about the functions that share a window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OverOptions {
    /// The columns of the result: those of the input, then one for each function.
    pub columns: Vec<DataType>,
    /// The types of the facts.
    pub facts: Vec<DataType>,
    /// The direction of each sort key.
    pub order: Vec<Direction>,
    /// What the new columns hold.
    pub functions: Vec<OverFunction>,
    /// One for each accumulator.
    pub frames: Vec<Frame>,
}

/// What one new column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverFunction {
    /// `ROW_NUMBER`, `RANK` or `DENSE_RANK`.
    Rank(RankFunction),
    /// `PERCENT_RANK`.
    PercentRank,
    /// `CUME_DIST`.
    CumeDist,
    /// `NTILE` of so many buckets.
    Ntile(u64),
    /// `LEAD` or `LAG`, whose value, offset and default are the three facts from this one.
    Shift(usize),
    /// The next result of the frame with this number.
    Aggregate(usize),
}

/// Keeps one partition at a time, on disk if need be, and emits its rows with their new columns.
pub struct Over {
    keys: Keys,
    /// The key of the rows in `window`.
    current: Vec<u8>,
    window: OverPartition,
}

/// Computes the functions over one partition after another.
pub(in crate::operator) struct OverPartition {
    facts: Keys,
    partition: Partition,
    emitter: Emitter,
}

struct Emitter {
    input: Layout,
    output: Layout,
    columns: Vec<NewColumn>,
    frames: Vec<FrameAggregate>,
    reader: Reader,
    /// Runs ahead to find the end of the current row's peers.
    scout: Reader,
}

struct NewColumn {
    function: OverFunction,
    slot: Slot,
    /// For an aggregate, its place in the results of its frame.
    result: Slot,
    /// For a shift, the reader of the other row.
    reader: Reader,
}

impl Over {
    /// The operator for an input that is sorted by `partition`, and then by the window's order.
    pub fn new(
        partition: impl Transform + 'static,
        facts: impl Transform + 'static,
        accumulators: Vec<Box<dyn Accumulator>>,
        options: OverOptions,
        memory: &Memory,
    ) -> Self {
        let window = OverPartition::new(facts, accumulators, options, memory);
        Self { keys: Keys::new(Box::new(partition)), current: Vec::new(), window }
    }
}

impl OverPartition {
    pub fn new(
        facts: impl Transform + 'static,
        accumulators: Vec<Box<dyn Accumulator>>,
        options: OverOptions,
        memory: &Memory,
    ) -> Self {
        let share = memory.share("a window");
        let partition = Partition::new(Spool::new(&share), &options);
        Self { facts: Keys::new(Box::new(facts)), partition, emitter: Emitter::new(accumulators, options, &share) }
    }

    /// Replaces `results` with those of a whole partition, given in order.
    pub fn compute(&mut self, rows: &Batch, cx: &mut Context, results: &mut Batch) -> Result<()> {
        for (_, row, facts) in self.facts.of(cx, rows)? {
            self.partition.rows.push_or_spill(Record { key: facts, row })?;
        }
        results.clear();
        let (mut pending, mut collect) = (Batch::default(), |batch: &Batch| {
            results.append(batch);
            Ok(())
        });
        let mut output = Output::new(&mut pending, &mut collect);
        self.emitter.emit(&self.partition, cx, &mut output)?;
        self.partition.rows.recycle();
        output.flush()
    }
}

impl Operator for Over {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let OverPartition { facts, partition, emitter } = &mut self.window;
        for ((_, row, key), (_, _, facts)) in self.keys.of(cx, input)?.zip(facts.of(cx, input)?) {
            if self.current != key {
                emitter.emit(partition, cx, output)?;
                partition.rows.recycle();
                key.clone_into(&mut self.current);
            }
            partition.rows.push_or_spill(Record { key: facts, row })?;
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Signal::End(_) = signal else { return Ok(()) };
        let OverPartition { partition, emitter, .. } = &mut self.window;
        emitter.emit(partition, cx, output)?;
        partition.rows.clear();
        emitter.frames.clear();
        Ok(())
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.opaque(self.window.partition.rows.share().used());
    }
}

impl Emitter {
    fn new(accumulators: Vec<Box<dyn Accumulator>>, options: OverOptions, share: &Share) -> Self {
        let OverOptions { columns, functions, frames, .. } = options;
        let layout = |types: &[DataType]| Layout::new(types.iter().map(DataType::repr));
        let (input, output) = (layout(&columns[..columns.len() - functions.len()]), layout(&columns));
        let column = |(&function, &slot)| NewColumn { function, slot, result: slot, reader: Reader::default() };
        let mut columns: Vec<_> = functions.iter().zip(&output.slots()[input.slots().len()..]).map(column).collect();
        for frame in 0..frames.len() {
            let of_frame = columns.iter_mut().filter(|column| column.function == OverFunction::Aggregate(frame));
            let of_frame: Vec<_> = of_frame.collect();
            let results = Layout::new(of_frame.iter().map(|column| column.slot.repr));
            of_frame.into_iter().zip(results.slots()).for_each(|(column, &slot)| column.result = slot);
        }
        let frames =
            accumulators.into_iter().zip(frames).map(|(kernels, frame)| FrameAggregate::new(kernels, frame, share));
        Self { input, output, columns, frames: frames.collect(), reader: Reader::default(), scout: Reader::default() }
    }

    fn emit(&mut self, partition: &Partition, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.frames.iter_mut().for_each(FrameAggregate::restart);
        let mut position = Position::default();
        for number in 0..partition.rows.len() {
            let record = self.reader.get(&partition.rows, number)?;
            partition.step(&mut position, number, record.key, &mut self.scout)?;
            for frame in &mut self.frames {
                frame.move_to(partition, &position, record.key, cx)?;
            }
            let mut writer = output.batch.begin(self.output.fixed_size());
            for (&from, &to) in self.input.slots().iter().zip(self.output.slots()) {
                writer.set_field(to, row::field(record.row, from));
            }
            for column in &mut self.columns {
                column.write(&mut writer, partition, &position, record.key, &self.frames)?;
            }
            output.batch.commit(RowKind::Insert)?;
            output.flush_if_full(cx)?;
        }
        Ok(())
    }
}

impl NewColumn {
    #[inline]
    fn write(
        &mut self,
        writer: &mut RowWriter<'_>,
        partition: &Partition,
        &Position { number, ref peers, dense_rank }: &Position,
        facts: &[u8],
        frames: &[FrameAggregate],
    ) -> Result<()> {
        let (count, at) = (partition.rows.len(), self.slot.offset);
        match self.function {
            OverFunction::Rank(RankFunction::RowNumber) => writer.set(at, number as i64 + 1),
            OverFunction::Rank(RankFunction::Rank) => writer.set(at, peers.start as i64 + 1),
            OverFunction::Rank(RankFunction::DenseRank) => writer.set(at, dense_rank),
            OverFunction::PercentRank => writer.set(at, peers.start as f64 / (count - 1).max(1) as f64),
            OverFunction::CumeDist => writer.set(at, peers.end as f64 / count as f64),
            OverFunction::Ntile(buckets) => writer.set(at, bucket_of(number as u64, count as u64, buckets) as i64 + 1),
            OverFunction::Shift(first) => {
                let [value, offset, default] = [0, 1, 2].map(|fact| partition.slot(first + fact));
                let other = number.checked_add_signed(row::get::<i64>(facts, offset.offset) as isize);
                let field = match other.filter(|&other| other < count) {
                    _ if row::is_null(facts, offset.index) => None,
                    Some(other) => row::field(self.reader.get(&partition.rows, other)?.key, value),
                    None => row::field(facts, default),
                };
                writer.set_field(self.slot, field);
            }
            OverFunction::Aggregate(frame) => {
                writer.set_field(self.slot, row::field(frames[frame].results(), self.result));
            }
        }
        Ok(())
    }
}

/// The bucket of a row, both counted from 0. The first buckets take the rows that are left over.
fn bucket_of(number: u64, count: u64, buckets: u64) -> u64 {
    let (size, larger) = (count / buckets, count % buckets);
    if number < larger * (size + 1) { number / (size + 1) } else { (number - larger) / size }
}
