//! Logic that is not relational: a function of the rows of each key, with state and timers.
//!
//! A [`ProcessFunction`] sits between tables. `table::Process` declares its state and its outputs in SQL's types, and
//! each access is checked against those. Its state is in checkpoints, on disk and divided among workers like any other.

mod state;

use std::sync::Arc;

use flinkc_core::error::nearest;
pub use flinkc_core::operator::Clock;
use flinkc_core::operator::{Logic, ProcessCode, Turn};
use flinkc_core::types::quote_identifier;
use flinkc_core::value::Row;
use flinkc_core::{Context as Arena, DataType, Field, Given, Kind, Value};

pub use self::state::{ListState, MapState, Stored, ValueState};
use crate::convert::{Place, Returned, RowBuilder};
use crate::function::guarded;
use crate::{Error, FromSql, Result, RowKind, SqlType, Timestamp, ToSql};

/// What happens for each row and each timer of a key. All workers share one value, so what it must remember goes in
/// the state of the [`Context`]. An error stops the job.
pub trait ProcessFunction: Send + Sync + 'static {
    /// Takes a row.
    fn process(&self, row: Input<'_>, cx: &mut Context<'_, '_>) -> Result<()>;

    /// Learns that a timer of the current key is due.
    fn on_timer(&self, _timer: Timer, _cx: &mut Context<'_, '_>) -> Result<()> {
        Ok(())
    }
}

/// A change of one of the inputs.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    port: usize,
    kind: RowKind,
    row: Row<'a>,
}

impl<'a> Input<'a> {
    /// Which input it comes from: 0, or 1 for the one that was connected to that.
    pub fn port(self) -> usize {
        self.port
    }

    /// What it does to that input.
    pub fn kind(self) -> RowKind {
        self.kind
    }

    /// A column. One that can be NULL needs an `Option`.
    pub fn get<T: FromSql>(self, column: &str) -> Result<T::Item<'a>> {
        field::<T>(self.row, column)
    }
}

/// A timer that is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timer {
    /// Its clock.
    pub clock: Clock,
    /// The time that it was set for. Processing time is in UTC.
    pub time: Timestamp,
}

/// The key, the state, the timers and the outputs of one call.
pub struct Context<'a, 'b>(&'a mut Turn<'b>);

impl<'b> Context<'_, 'b> {
    /// A column of the current key.
    pub fn key<T: FromSql>(&self, column: &str) -> Result<T::Item<'b>> {
        field::<T>(self.0.key, column)
    }

    /// The event time of the row or the timer, if it has one.
    pub fn time(&self) -> Option<Timestamp> {
        self.0.time.map(Timestamp::from_millis)
    }

    /// The watermark of the inputs, once they have one.
    pub fn watermark(&self) -> Option<Timestamp> {
        Some(self.0.cx.watermark()).filter(|&millis| millis > i64::MIN).map(Timestamp::from_millis)
    }

    /// Whether the inputs have ended. Every timer of event time is then due, so one that sets the next must stop.
    pub fn has_ended(&self) -> bool {
        self.0.cx.watermark() == i64::MAX
    }

    /// The wall clock, in UTC.
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.0.cx.now())
    }

    /// Sets a timer for the current key, to the millisecond. A key has at most one for a time.
    pub fn set_timer(&mut self, clock: Clock, time: Timestamp) {
        self.0.set_timer(clock, time.millis());
    }

    /// Takes a timer back, if the current key has it.
    pub fn delete_timer(&mut self, clock: Clock, time: Timestamp) {
        self.0.delete_timer(clock, time.millis());
    }

    /// Emits a row: a value if the output has one column, and else a tuple.
    pub fn emit(&mut self, row: impl ToSql) -> Result<()> {
        self.emit_at(0, &row).map_err(|error| error.at("the output"))
    }

    /// Emits a row to a side output.
    pub fn emit_to(&mut self, output: &str, row: impl ToSql) -> Result<()> {
        let (all, has_time) = (fields(&self.0.options.output), !self.0.options.times.is_empty());
        let names = all[self.0.key.ty.fields().len() + 1..all.len() - usize::from(has_time)].iter().map(|it| &it.name);
        let position = find("side output", output, names)?;
        self.emit_at(position + 1, &row).map_err(|error| error.at(format_args!("the side output `{output}`")))
    }

    fn emit_at<T: ToSql>(&mut self, output: usize, row: &T) -> Result<()> {
        let (arena, ty) = (self.0.cx, &fields(&self.0.options.output)[self.0.key.ty.fields().len() + output].ty);
        let encoded = match fields(ty) {
            [only] if T::SHAPE.includes(&only.ty.kind) => encode_row(arena, ty, |fields| fields.push(row))?,
            _ => encode(arena, ty, row)?.ok_or_else(|| Error::new("a whole row cannot be NULL"))?,
        };
        self.0.emit(output, encoded)
    }
}

fn fields(row: &DataType) -> &[Field] {
    row.kind.as_row().map_or(&[], |row| row.fields())
}

/// The position of a name.
fn find<'n>(what: &str, name: &str, mut names: impl Iterator<Item = &'n String> + Clone) -> Result<usize> {
    let all = names.clone();
    names.position(|known| known == name).ok_or_else(|| {
        let error = Error::new(format!("there is no {what} {}", quote_identifier(name)));
        nearest(name, all).into_iter().fold(error, |error, near| error.with_help(format!("did you mean `{near}`?")))
    })
}

fn field<'a, T: FromSql>(row: Row<'a>, column: &str) -> Result<T::Item<'a>> {
    let position = find("column", column, row.ty.fields().iter().map(|field| &field.name))?;
    read::<T>(&row.ty.fields()[position].ty.kind, row.get(position)).map_err(|error| error.at(quote_identifier(column)))
}

fn check<T: SqlType + ?Sized>(kind: &Kind) -> Result<()> {
    let error =
        || Error::new(format!("its type is {kind}, and `{}` stands for {}", std::any::type_name::<T>(), T::SHAPE));
    if T::SHAPE.includes(kind) { Ok(()) } else { Err(error()) }
}

fn read<'a, T: FromSql>(kind: &Kind, value: Option<Value<'a>>) -> Result<T::Item<'a>> {
    check::<T>(kind)?;
    T::read(value).ok_or_else(|| Error::new("it is NULL, or holds a NULL").with_help("read it as an `Option`"))
}

fn encode<'a, T: ToSql>(arena: &'a Arena, ty: &DataType, value: &T) -> Result<Option<&'a [u8]>> {
    let mut encoded = None;
    check::<T>(&ty.kind).and_then(|()| value.write(ty, Returned(arena, &mut encoded))).map(|()| encoded)
}

fn encode_row<'a>(
    arena: &'a Arena,
    ty: &DataType,
    fill: impl FnOnce(&mut RowBuilder<'_>) -> Result<()>,
) -> Result<&'a [u8]> {
    let mut encoded = None;
    Returned(arena, &mut encoded).row(ty, fill).map(|()| encoded.unwrap_or_default())
}

struct Adapter<P>(P);

impl<P: ProcessFunction> Logic for Adapter<P> {
    fn row(&self, port: usize, kind: RowKind, row: Row<'_>, turn: &mut Turn<'_>) -> Result<()> {
        guarded(|| self.0.process(Input { port, kind, row }, &mut Context(turn)))
    }

    fn timer(&self, clock: Clock, time: i64, turn: &mut Turn<'_>) -> Result<()> {
        guarded(|| self.0.on_timer(Timer { clock, time: Timestamp::from_millis(time) }, &mut Context(turn)))
    }
}

/// A function as the operator calls it.
#[doc(hidden)]
pub fn process_code(function: impl ProcessFunction) -> ProcessCode {
    ProcessCode::Given(Given(Arc::new(Adapter(function))))
}
