//! Runs a user's own logic for each key, with state and timers.

use crate::Given;
use crate::bytes::sortable_pair;
use crate::context::Context;
use crate::error::Result;
use crate::kernel::Transform;
use crate::operator::keys::Keys;
use crate::operator::{News, Operator, Output, Signal};
use crate::row::{self, Batch, RowKind, Scalar, Slot};
use crate::state::{Collection, Contents, Entry, KeyedState, StateLayout, Timers, Visitor};
use crate::types::{DataType, RowType};
use crate::value::Row;

/// The slot of a key's timers, by their time and clock. Those of its states follow.
const ALARMS: usize = 0;

/// One of a job's two clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clock {
    /// The time in the rows, which the watermark moves on.
    Event,
    /// The wall clock.
    Processing,
}

/// What a process function does. It keeps nothing but the state of its keys.
pub trait Logic: Send + Sync {
    /// Takes a change of the input numbered `port`.
    fn row(&self, port: usize, kind: RowKind, row: Row<'_>, turn: &mut Turn<'_>) -> Result<()>;

    /// Learns that a timer is due.
    fn timer(&self, clock: Clock, time: i64, turn: &mut Turn<'_>) -> Result<()>;
}

/// A state that each key has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StateDeclaration {
    /// Its name.
    pub name: String,
    /// What holds its values. Those of an ordered map are rows of a key and a value, and others rows of one field.
    pub collection: Collection,
    /// Those rows.
    pub ty: DataType,
}

/// The rows and the state of a process function.
#[derive(Clone, Debug)]
pub struct ProcessOptions {
    /// Its name, for messages.
    pub name: String,
    /// The `ROW` of each input.
    pub inputs: Vec<DataType>,
    /// The `ROW` of a key.
    pub key: DataType,
    /// The event time of each input, or none.
    pub times: Vec<Slot>,
    /// Its states.
    pub states: Vec<StateDeclaration>,
    /// The `ROW` that it emits: the key's fields, a `ROW` for each output of which all but one are NULL, and any time.
    pub output: DataType,
}

/// The code of a process function: a value, or in generated Rust the path of its type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ProcessCode {
    /// It can run.
    Given(Given<dyn Logic>),
    /// Only identifiers and `::`.
    Path(String),
}

/// Calls a [`Logic`] for each row and each timer.
pub struct Process {
    keys: Vec<Keys<Box<dyn Transform>>>,
    logic: Given<dyn Logic>,
    options: ProcessOptions,
    state: KeyedState,
    /// The keys that have had a timer for each time, by [`Clock`]. A key's entry tells whether it still does.
    timers: [Timers; 2],
}

/// What a [`Logic`] can reach during one call.
pub struct Turn<'a> {
    /// The key's state.
    pub entry: Entry<'a>,
    /// The key.
    pub key: Row<'a>,
    /// The operator's context.
    pub cx: &'a Context,
    /// The function's declaration.
    pub options: &'a ProcessOptions,
    /// The event time of the row or the timer.
    pub time: Option<i64>,
    timers: &'a mut [Timers; 2],
    output: &'a mut Batch,
}

impl Turn<'_> {
    /// The slot of the state at this position among the declared ones.
    pub fn slot(state: usize) -> usize {
        (state + 1) * u32::WIDTH
    }

    /// Sets a timer, unless the key has it already.
    pub fn set_timer(&mut self, clock: Clock, time: i64) {
        if !has_timer(&self.entry, clock, time) {
            self.entry.ordered_add(ALARMS, &sortable_pair(time, clock as u64), &[]);
            self.timers[clock as usize].set(time, self.key.bytes);
        }
    }

    /// Takes a timer back, if the key has it.
    pub fn delete_timer(&mut self, clock: Clock, time: i64) {
        self.entry.ordered_remove(ALARMS, &sortable_pair(time, clock as u64));
    }

    /// Emits a row to the output at this position.
    pub fn emit(&mut self, output: usize, row: &[u8]) -> Result<()> {
        let (layout, width) = (fields(&self.options.output).layout(), self.key.ty.fields().len());
        let mut writer = self.output.begin(layout.fixed_size());
        for &slot in &layout.slots()[..layout.slots().len() - usize::from(!self.options.times.is_empty())] {
            let own = || (slot.index == width + output).then_some(row);
            writer
                .set_field(slot, if slot.index < width { self.key.get(slot.index).map(|it| it.bytes) } else { own() });
        }
        if let (Some(slot), false) = (layout.slots().last(), self.options.times.is_empty()) {
            // What a timer of the wall clock emits is as early as can be without being late.
            let next = Some(self.cx.watermark()).filter(|it| ![i64::MIN, i64::MAX].contains(it)).map(|it| it + 1);
            writer.set(slot.offset, self.time.or(next).unwrap_or_else(|| self.cx.now()));
        }
        self.output.commit(RowKind::Insert)
    }
}

fn has_timer(entry: &Entry<'_>, clock: Clock, time: i64) -> bool {
    entry.ordered_contains(ALARMS, &sortable_pair(time, clock as u64))
}

fn fields(row: &DataType) -> &RowType {
    row.kind.as_row().expect("it is declared as a row")
}

/// Whether an entry has neither a timer nor any state.
fn is_blank(mut entry: Entry<'_>) -> bool {
    entry.slots().iter().all(|&byte| byte == 0)
}

impl Process {
    /// The operator without any key. The compiler has made sure that its code is given.
    pub fn new(keys: Vec<Box<dyn Transform>>, options: ProcessOptions, code: ProcessCode) -> Self {
        let ProcessCode::Given(logic) = code else { unreachable!("only generated code follows a path") };
        let collections = [Collection::OrderedMap].into_iter().chain(options.states.iter().map(|it| it.collection));
        let state = KeyedState::new(StateLayout::of(&Vec::from_iter(collections)));
        Self { keys: keys.into_iter().map(Keys::new).collect(), logic, options, state, timers: <_>::default() }
    }

    /// Fires the timers of a clock up to `limit`, also those that are set meanwhile.
    fn fire(&mut self, clock: Clock, limit: i64, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let Self { logic, options, state, timers, .. } = self;
        while let Some(due) = timers[clock as usize].pop(limit) {
            for bytes in due.iter() {
                let Some(entry) = state.get(bytes).filter(|entry| has_timer(entry, clock, due.time)) else { continue };
                let (key, time) = (Row::new(fields(&options.key), bytes), (clock == Clock::Event).then_some(due.time));
                let mut turn = Turn { entry, key, cx, options, time, timers, output: output.batch };
                turn.delete_timer(clock, due.time);
                logic.timer(clock, due.time, &mut turn).map_err(|error| error.within(&options.name))?;
                if is_blank(turn.entry) {
                    state.remove(bytes);
                }
                output.flush_if_full(cx)?;
            }
            timers[clock as usize].recycle(due);
        }
        Ok(())
    }

    /// As in Flink, those that are not due when the input ends never fire.
    fn follow_clock(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        let waits = self.timers[Clock::Processing as usize].next().is_some() && cx.watermark() < i64::MAX;
        if waits { self.fire(Clock::Processing, cx.now(), cx, output) } else { Ok(()) }
    }
}

impl Operator for Process {
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.follow_clock(cx, output)?;
        let Self { keys, logic, options, state, timers } = self;
        for (kind, row, key) in keys[port].for_lookup(state, cx, input)? {
            let time = options.times.get(port).and_then(|&slot| row::field(row, slot)).map(i64::read);
            let (entry, row) = (state.entry(key), Row::new(fields(&options.inputs[port]), row));
            let mut turn = Turn {
                entry,
                key: Row::new(fields(&options.key), key),
                cx,
                options,
                time,
                timers,
                output: output.batch,
            };
            logic.row(port, kind, row, &mut turn).map_err(|error| error.within(&options.name))?;
            if is_blank(turn.entry) {
                state.remove(key);
            }
            output.flush_if_full(cx)?;
        }
        Ok(())
    }

    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.fire(Clock::Event, cx.watermark(), cx, output).and_then(|()| output.advance(cx.watermark()))
    }

    fn signal(&mut self, _: Signal, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.follow_clock(cx, output)
    }

    fn hear(&mut self, news: News, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if news == News::Tick { self.follow_clock(cx, output) } else { Ok(()) }
    }

    fn follows_clock(&self) -> bool {
        true
    }

    fn waits_for_watermark(&self) -> bool {
        self.timers[Clock::Event as usize].next().is_some()
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        state.keyed("keys", &mut self.state, Contents::default());
        state.timers("event timers", &mut self.timers[Clock::Event as usize]);
        state.timers("processing timers", &mut self.timers[Clock::Processing as usize]);
    }
}
