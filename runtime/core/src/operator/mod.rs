//! The operators. Each is written once, for any kernels, and is a plain state machine.

mod batch;
mod batched;
mod condenser;
mod deferred;
mod joiner;
mod keys;
mod output;
mod rank;
mod stateless;
mod streaming;
mod time;
mod unnest;

pub use batch::*;
pub use batched::{Batched, BatchedTypes, CallInBatches};
pub(crate) use deferred::Deferred;
pub use joiner::{JoinKind, JoinShape, Side};
pub use output::{Downstream, Output};
pub use rank::RankFunction;
pub use stateless::{Calc, Limit, Union, Values};
pub use streaming::*;
pub use time::*;
pub use unnest::{Unnest, UnnestOptions};

use crate::connector::{Part, PartitionNews};
use crate::context::Context;
use crate::error::Result;
use crate::row::Batch;
use crate::state::Visitor;

/// Turns the changes of its inputs into changes of its result.
pub trait Operator: Send {
    /// Takes a batch from the input numbered `port`.
    fn process(&mut self, port: usize, input: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()>;

    /// Shows all that it keeps from one batch to the next.
    fn visit_state(&mut self, state: &mut Visitor<'_>);

    /// Learns of something that happened between batches.
    fn signal(&mut self, _signal: Signal, _cx: &mut Context, _output: &mut Output<'_>) -> Result<()> {
        Ok(())
    }

    /// Learns that the watermark of its inputs has risen to [`Context::watermark`], and passes that on.
    fn advance(&mut self, cx: &mut Context, output: &mut Output<'_>) -> Result<()> {
        output.advance(cx.watermark())
    }

    /// Learns something of a source upstream.
    fn hear(&mut self, _news: News, _cx: &mut Context, _output: &mut Output<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether it holds results that only a higher watermark releases.
    fn waits_for_watermark(&self) -> bool {
        false
    }

    /// Whether it makes watermarks of the wall clock, and so needs [`News::Tick`].
    fn follows_clock(&self) -> bool {
        false
    }

    /// What it would like to get next.
    fn demand(&self) -> Demand {
        Demand::Any
    }

    /// Itself, if it makes watermarks of rows.
    fn watermarker(&mut self) -> Option<&mut dyn Watermarker> {
        None
    }

    /// Itself, if it can take partial aggregates in the place of rows.
    fn combiner(&mut self) -> Option<&mut dyn Combiner> {
        None
    }
}

/// Lets the leader keep a table's watermark while other workers have the rows.
pub trait Watermarker {
    /// Appends each watermark of these rows that is above the last of `peaks`. It changes nothing.
    fn survey(&mut self, input: &Batch, cx: &Context, peaks: &mut Vec<i64>) -> Result<()>;

    /// Does what so many rows with these peaks would, apart from passing them on.
    fn skim(&mut self, rows: u64, peaks: &[i64], output: &mut Output<'_>) -> Result<()>;

    /// Emits its latest watermark again.
    fn repeat(&mut self, output: &mut Output<'_>) -> Result<()>;
}

/// Lets a sender thin out the rows for an aggregation, so that a frequent key does not load one worker.
pub trait Combiner {
    /// Appends each key of `input` with an accumulator of its rows, or tells that it cannot. It changes no state.
    fn condense(&mut self, input: &Batch, cx: &Context, partials: &mut Batch) -> Result<bool>;

    /// Takes what [`Combiner::condense`] made.
    fn absorb(&mut self, partials: &Batch, cx: &mut Context, output: &mut Output<'_>) -> Result<()>;
}

/// Something that happens between batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// No input has rows ready, so nothing should be held back only to save work.
    Idle,
    /// The input with this number has ended. After the last one, the operator has ended too.
    End(usize),
}

/// What some operators need to know of their source or their job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    /// The next rows come from this part.
    Part(Part),
    /// Something has happened to one of its partitions.
    Partition(PartitionNews),
    /// It has no rows ready. Results downstream may be waiting, at so high a watermark.
    Silent(Option<i64>),
    /// Time has passed, and no row that has read the clock is still on its way.
    Tick,
    /// The job's workers are about to take a snapshot, or have restored one. Changes must not be held across that.
    Snapshot,
}

/// What an operator asks of the driver. It must still cope with whatever it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Rows of any input.
    Any,
    /// All of this input first, since rows of the other would have to be buffered.
    First(usize),
    /// Rows, after those of any source whose watermark is lower than this one.
    Paced(i64),
    /// No more rows can change its result.
    Nothing,
}
