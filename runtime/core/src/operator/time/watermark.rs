//! Where watermarks come from.

use std::ops::Range;

use super::partitions::Partitions;
use crate::connector::{Part, PartitionNews};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::kernel::Transform;
use crate::operator::{Demand, News, Operator, Output, Watermarker};
use crate::row::{self, Batch};
use crate::state::Visitor;
use crate::types::{Timestamp, quote_identifier};

/// How long a table may hold results back in silence before the user is told.
const STALL_MILLIS: u64 = 10_000;

/// How a table's `WATERMARK` is emitted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WatermarkOptions {
    /// The table, for messages.
    pub table: String,
    /// `pipeline.auto-watermark-interval`: a watermark is due when it has risen by so much.
    pub interval: u64,
    /// `table.exec.source.idle-timeout`.
    pub idle_timeout: Option<u64>,
    /// Whether the wall clock counts too. On an input that ends, only the data decides which rows are late.
    pub is_live: bool,
    /// Whether the query reads `CURRENT_WATERMARK`.
    pub is_observed: bool,
}

/// Emits the highest watermark that the rows of a table have given. Its kernel computes a row's time and watermark.
///
/// Each part or partition of the table has its own, and one that has not been read yet holds the others back.
pub struct AssignWatermarks<T> {
    times: T,
    computed: Batch,
    options: WatermarkOptions,
    part: Part,
    partitions: Partitions,
    /// The lowest watermark of the partitions that are not being read.
    ceiling: i64,
    rows: u64,
    /// The highest watermark of the current part, of the parts before it, that has been due, and that was emitted.
    highest: i64,
    of_earlier_parts: i64,
    due: i64,
    emitted: i64,
    /// By the wall clock, when the last watermark was emitted, and since when the source has had no rows.
    emitted_at: i64,
    silent_since: Option<i64>,
    is_idle: bool,
    has_told_of_stall: bool,
}

impl<T: Transform> AssignWatermarks<T> {
    /// The operator before any row.
    pub fn new(times: T, options: WatermarkOptions) -> Self {
        Self {
            times,
            computed: Batch::default(),
            options,
            part: Part { number: 0, is_last: true },
            partitions: Partitions::default(),
            ceiling: i64::MAX,
            rows: 0,
            highest: i64::MIN,
            of_earlier_parts: i64::MIN,
            due: i64::MIN,
            emitted: i64::MIN,
            emitted_at: i64::MIN,
            silent_since: None,
            is_idle: false,
            has_told_of_stall: false,
        }
    }

    fn wake(&mut self, output: &mut Output<'_>) -> Result<()> {
        (self.silent_since, self.has_told_of_stall) = (None, false);
        if std::mem::take(&mut self.is_idle) { output.advance(self.emitted) } else { Ok(()) }
    }

    #[inline]
    fn raise(&mut self, watermark: i64) {
        self.highest = self.highest.max(watermark);
        if self.part.is_last && self.reached() >= self.due.saturating_add_unsigned(self.options.interval) {
            self.due = self.reached();
        }
    }

    #[inline]
    fn reached(&self) -> i64 {
        self.highest.min(self.ceiling)
    }

    /// Sees which partitions hold the watermark back by now.
    fn weigh_partitions(&mut self, cx: &Context) {
        if !self.partitions.highest.is_empty() {
            let (ceiling, reached) = self.partitions.bounds(cx.now(), self.options.idle_timeout);
            (self.ceiling, self.due) = (ceiling, self.due.max(reached));
        }
    }

    fn emit(&mut self, cx: &Context, output: &mut Output<'_>) -> Result<()> {
        if self.due <= self.emitted {
            return Ok(());
        }
        self.emitted = self.due;
        if self.options.is_live {
            self.emitted_at = cx.now();
        }
        output.advance(self.emitted)
    }

    fn silent(&mut self, waiting_at: Option<i64>, cx: &Context, output: &mut Output<'_>) -> Result<()> {
        let silence = cx.now().abs_diff(*self.silent_since.get_or_insert(cx.now()));
        self.weigh_partitions(cx);
        if self.options.is_live {
            self.due = self.due.max(self.reached()).max(self.of_earlier_parts);
            self.emit(cx, output)?;
        }
        match self.options.idle_timeout {
            Some(timeout) if silence >= timeout && !self.is_idle && self.partitions.are_drained() => {
                self.is_idle = true;
                return output.go_idle();
            }
            None if silence >= STALL_MILLIS && waiting_at >= Some(self.emitted) && !self.has_told_of_stall => {
                self.has_told_of_stall = true;
                cx.environment().warn(self.stall(silence));
            }
            _ => {}
        }
        Ok(())
    }

    fn stall(&self, silence: u64) -> String {
        let watermark = match self.emitted {
            i64::MIN => "has no watermark yet".into(),
            watermark => format!("holds the watermark at {}", Timestamp::from_millis(watermark)),
        };
        format!(
            "results are waiting for {}, which {watermark} and has had no rows for {} s; \
            with 'table.exec.source.idle-timeout' set, other inputs go on without it",
            quote_identifier(&self.options.table),
            silence / 1000
        )
    }

    #[cold]
    fn no_time(&self, index: usize) -> Error {
        let (number, table) = (self.rows + index as u64 + 1, quote_identifier(&self.options.table));
        Error::new(format!("row {number} of {table} has a NULL event time"))
            .with_help("compute the WATERMARK's column with a COALESCE that gives such a row a time")
    }
}

impl<T: Transform> Operator for AssignWatermarks<T> {
    fn process(&mut self, _: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.wake(output)?;
        self.computed.clear();
        self.times.apply(cx, input, &mut self.computed)?;
        let mut passed = 0;
        let computed = std::mem::take(&mut self.computed);
        for (index, (_, times)) in computed.iter().enumerate() {
            let (time, watermark) = time_and_watermark(times).ok_or_else(|| self.no_time(index))?;
            // A watermark can wait for the end of the batch, unless a row could tell.
            if self.due > self.emitted && (time <= self.due || self.options.is_observed) {
                pass(input, std::mem::replace(&mut passed, index)..index, output)?;
                self.emit(cx, output)?;
            }
            self.raise(watermark);
        }
        self.computed = computed;
        pass(input, passed..input.len(), output)?;
        self.rows += input.len() as u64;
        if self.options.is_live && self.part.is_last && cx.now().abs_diff(self.emitted_at) >= self.options.interval {
            self.due = self.due.max(self.reached());
        }
        self.emit(cx, output)
    }

    /// The input has ended, or the host has moved its watermark.
    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        self.due = self.due.max(cx.watermark());
        self.emit(cx, output)
    }

    fn hear(&mut self, news: News, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        match news {
            News::Silent(waiting_at) => return self.silent(waiting_at, cx, output),
            News::Tick | News::Snapshot => {}
            News::Partition(news) => {
                self.partitions.park(self.highest);
                self.highest = self.partitions.hear(news, cx.now());
                // The others that are being opened count too.
                if !matches!(news, PartitionNews::Opened(_)) {
                    self.weigh_partitions(cx);
                    return self.emit(cx, output);
                }
            }
            News::Part(part) if part.number == self.part.number => self.part = part,
            News::Part(part) => {
                self.of_earlier_parts = self.of_earlier_parts.max(self.highest);
                (self.part, self.highest) = (part, i64::MIN);
            }
        }
        Ok(())
    }

    fn demand(&self) -> Demand {
        Demand::Paced(self.emitted)
    }

    fn visit_state(&mut self, state: &mut Visitor<'_>) {
        self.partitions.park(self.highest);
        state.numbers("partitions", &mut self.partitions.highest);
        state.count("part", &mut self.part.number);
        state.flag("is last part", &mut self.part.is_last);
        state.count("rows", &mut self.rows);
        state.number("highest", &mut self.highest);
        state.number("of earlier parts", &mut self.of_earlier_parts);
        state.number("due", &mut self.due);
        state.number("emitted", &mut self.emitted);
    }

    fn watermarker(&mut self) -> Option<&mut dyn Watermarker> {
        Some(self)
    }
}

impl<T: Transform> Watermarker for AssignWatermarks<T> {
    fn survey(&mut self, input: &Batch, cx: &Context, peaks: &mut Vec<i64>) -> Result<()> {
        self.computed.clear();
        self.times.apply(cx, input, &mut self.computed)?;
        for (index, (_, times)) in self.computed.iter().enumerate() {
            let (_, watermark) = time_and_watermark(times).ok_or_else(|| self.no_time(index))?;
            peaks.extend((peaks.last() < Some(&watermark)).then_some(watermark));
        }
        Ok(())
    }

    fn skim(&mut self, rows: u64, peaks: &[i64], output: &mut Output<'_>) -> Result<()> {
        self.wake(output)?;
        peaks.iter().for_each(|&peak| self.raise(peak));
        (self.rows, self.emitted) = (self.rows + rows, self.emitted.max(self.due));
        self.repeat(output)
    }

    fn repeat(&mut self, output: &mut Output<'_>) -> Result<()> {
        output.advance(self.emitted)
    }
}

/// Reads a result of the kernel, unless its time is NULL.
#[inline]
fn time_and_watermark(times: &[u8]) -> Option<(i64, i64)> {
    let watermark = if row::is_null(times, 1) { i64::MIN } else { row::get(times, 9) };
    (!row::is_null(times, 0)).then(|| (row::get(times, 1), watermark))
}

fn pass(input: &Batch, rows: Range<usize>, output: &mut Output<'_>) -> Result<()> {
    if rows.len() == input.len() {
        return output.forward(input);
    }
    rows.for_each(|index| output.batch.push(input.kind(index), input.row(index)));
    Ok(())
}

/// Drops the watermarks of its input, which are those of another column. Time then follows the wall clock, or else
/// stands still until the input ends.
pub struct ReplaceWatermarks {
    follows_clock: bool,
}

impl ReplaceWatermarks {
    /// The operator for processing time, or for a plain timestamp.
    pub fn new(follows_clock: bool) -> Self {
        Self { follows_clock }
    }
}

impl Operator for ReplaceWatermarks {
    fn process(&mut self, _: usize, input: &Batch, _: &mut Context, output: &mut Output<'_>) -> Result<()> {
        output.forward(input)
    }

    fn advance(&mut self, _: &mut Context, _: &mut Output<'_>) -> Result<()> {
        Ok(())
    }

    fn hear(&mut self, news: News, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        if news == News::Tick { output.advance(cx.now() - 1) } else { Ok(()) }
    }

    fn follows_clock(&self) -> bool {
        self.follows_clock
    }

    fn visit_state(&mut self, _: &mut Visitor<'_>) {}
}
