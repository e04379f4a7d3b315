//! A running job that the host feeds and drains. Typed and dynamic queries are both thin layers over it.

use flinkc_connectors::{Instance, resolve_paths};
use flinkc_core::checkpoint::StateOptions;
use flinkc_core::connector::Progress;
use flinkc_core::job::{IDLE_PAUSE, Job, NodeId};
use flinkc_core::parallel::Seat;
use flinkc_core::row::Narrowing;
use flinkc_core::types::quote_identifier;
use flinkc_core::{Batch, Field, RowType};

use crate::convert::RowBuilder;
use crate::{Changes, Error, Record, Result, RowKind, Timestamp, TimestampLtz};

/// How many staged batches are kept for the next call, so that one huge call does not hold on to its memory.
const KEPT_BATCHES: usize = 64;

/// How the rows of a table without a connector enter a job.
pub struct Feed<'a> {
    /// The table's name.
    pub name: &'a str,
    /// The columns that the job uses.
    pub fields: Vec<Field>,
    /// Each place where the job reads the table: its position among the job's inputs, and the `fields` that it takes.
    pub scans: Vec<(usize, Vec<usize>)>,
}

/// Opens a job for one worker.
pub type Opener = Box<dyn Fn(Seat) -> Result<Instance> + Send + Sync>;
/// Any bytes to start from, with whether state may be lost.
pub type Snapshot<'a> = Option<(&'a [u8], bool)>;

/// A running job.
pub struct Engine {
    job: Job,
    /// Whether that only relays the result of worker threads.
    has_workers: bool,
    inputs: Vec<Input>,
    /// The rows of one call. All are encoded before any is pushed, so that a refused row changes nothing.
    staged: Vec<Batch>,
    narrowed: Batch,
    result: RowType,
    /// Whether the host has been given the changes that the job holds for it.
    is_delivered: bool,
}

struct Input {
    name: String,
    ty: RowType,
    /// A scan may take fewer fields than another scan of the same table.
    scans: Vec<(NodeId, Option<Narrowing>)>,
}

impl Engine {
    /// Starts afresh, from a checkpoint, or from a snapshot. If the only sources are `VALUES`, they are read now, so
    /// that the host need not poll.
    pub fn start(
        open: Opener,
        options: StateOptions,
        feeds: Vec<Feed<'_>>,
        reads_connectors: bool,
        snapshot: Snapshot<'_>,
    ) -> Result<Self> {
        let mut options = resolve_paths(options)?;
        options.allows_loss |= snapshot.is_some_and(|(_, allows_loss)| allows_loss);
        let obstacle = match () {
            () if !cfg!(feature = "parallel") => Some("the `flinkc` crate lacks its feature `parallel`"),
            () if feeds.iter().any(|feed| !feed.scans.is_empty()) => Some("the program feeds it"),
            () => snapshot.map(|_| "it is restored from bytes"),
        };
        let wants_workers = reads_connectors && options.cluster.parallelism > Some(1);
        let has_workers = wants_workers && obstacle.is_none();
        let Instance { mut job, inputs, result } = match has_workers {
            #[cfg(feature = "parallel")]
            true => crate::workers::start(open, std::mem::take(&mut options))?,
            _ => open(Seat { chunk_bytes: options.cluster.chunk_bytes, ..Seat::default() })?,
        };
        if let Some(obstacle) = obstacle.filter(|_| wants_workers) {
            job.environment().note(format_args!("the query runs on its caller's thread, since {obstacle}"));
        }
        let fields = result.map_or_else(Vec::new, |(node, table)| {
            job.add_host_output(node);
            table.fields
        });
        job.begin(&options, snapshot.map(|(bytes, _)| bytes))?;
        while !reads_connectors && job.step()? == Progress::More {}
        Ok(Self {
            job,
            has_workers,
            inputs: feeds.into_iter().map(|feed| Input::new(feed, &inputs)).collect(),
            staged: vec![Batch::default()],
            narrowed: Batch::default(),
            result: RowType::new(fields),
            is_delivered: false,
        })
    }

    pub(crate) fn snapshot(&mut self) -> Result<Vec<u8>> {
        self.refuse_workers("a snapshot to bytes").and_then(|()| self.job.snapshot())
    }

    fn refuse_workers(&self, what: &str) -> Result<()> {
        let error = || {
            Error::new(format!("{what} needs a query on the caller's thread")).with_help("remove 'parallelism.default'")
        };
        if self.has_workers { Err(error()) } else { Ok(()) }
    }

    /// Sends changes of the table at position `table` through the job. `write` sets the used fields of a row.
    /// Generated code knows the size of their slots, which makes zeroing them a few stores.
    #[inline(always)]
    pub(crate) fn push<T, R: Record>(
        &mut self,
        table: usize,
        fixed_size: Option<usize>,
        changes: impl IntoIterator<Item = (RowKind, T)>,
        write: impl Fn(T, &mut RowBuilder<'_>) -> Result<()>,
    ) -> Result<Changes<'_, R>> {
        let (Input { name, ty, .. }, mut last) = (&self.inputs[table], 0);
        self.staged[0].clear();
        for (kind, row) in changes {
            if self.staged[last].is_full() {
                last += 1;
                self.staged.resize_with(self.staged.len().max(last + 1), Batch::default);
                self.staged[last].clear();
            }
            let batch = &mut self.staged[last];
            write(
                row,
                &mut RowBuilder::new(batch.begin(fixed_size.unwrap_or_else(|| ty.layout().fixed_size())), ty.fields()),
            )
            .and_then(|()| batch.commit(kind))
            .map_err(|error| error.at(format_args!("a row of {}", quote_identifier(name))))?;
        }
        self.push_staged(table, last + 1)?;
        Ok(self.changes())
    }

    #[inline]
    fn push_staged(&mut self, table: usize, batches: usize) -> Result<()> {
        if self.job.has_finished() {
            return Err(Error::new("the query has finished, and takes no more rows").with_help("start a new one"));
        }
        self.forget_delivered();
        self.job.keep_up()?;
        for batch in &self.staged[..batches] {
            for (node, narrowing) in &self.inputs[table].scans {
                if let Some(narrowing) = narrowing {
                    self.narrowed.clear();
                    batch.iter().try_for_each(|(kind, row)| narrowing.push(kind, row, &mut self.narrowed))?;
                }
                self.job.push(*node, if narrowing.is_some() { &self.narrowed } else { batch })?;
            }
        }
        self.staged.truncate(KEPT_BATCHES);
        Ok(())
    }

    /// Raises the watermark of the table at position `table`.
    pub(crate) fn advance_watermark<R: Record>(&mut self, table: usize, time: Timestamp) -> Result<Changes<'_, R>> {
        self.forget_delivered();
        self.inputs[table].scans.iter().try_for_each(|(node, _)| self.job.advance(*node, time.millis()))?;
        Ok(self.changes())
    }

    pub(crate) fn set_clock<R: Record>(&mut self, now: TimestampLtz) -> Result<Changes<'_, R>> {
        self.forget_delivered();
        self.refuse_workers("a clock of the program's own")?;
        self.job.set_clock(Timestamp::from_millis(now.millis()))?;
        Ok(self.changes())
    }

    /// Reads what one connector has ready. Gives `None` once all have ended, and nothing is left to deliver.
    pub(crate) fn poll<R: Record>(&mut self) -> Result<Option<Changes<'_, R>>> {
        self.forget_delivered();
        let has_ended = self.job.step()? == Progress::End;
        Ok((!has_ended || !self.job.host_output().is_empty()).then(|| self.changes()))
    }

    /// Finishes, and gives all changes at once.
    pub(crate) fn finish<R: Record>(&mut self) -> Result<Changes<'_, R>> {
        self.forget_delivered();
        while self.advance()? {}
        Ok(self.changes())
    }

    /// Finishes, and gives the changes as they come, also those that precede an error.
    pub(crate) fn run<R: Record>(&mut self, mut receive: impl FnMut(Changes<'_, R>) -> Result<()>) -> Result<()> {
        loop {
            self.forget_delivered();
            let goes_on = self.advance();
            if !self.job.host_output().is_empty() {
                receive(self.changes())?;
            }
            if !goes_on? {
                return Ok(());
            }
        }
    }

    /// Takes one step toward the end of the job, and tells whether more are needed.
    fn advance(&mut self) -> Result<bool> {
        match self.job.step()? {
            Progress::More => {}
            Progress::Idle => std::thread::sleep(IDLE_PAUSE),
            Progress::End => self.job.finish()?,
        }
        Ok(!self.job.has_finished())
    }

    #[inline]
    fn forget_delivered(&mut self) {
        if std::mem::take(&mut self.is_delivered) {
            self.job.host_output().clear();
        }
    }

    #[inline]
    fn changes<R: Record>(&mut self) -> Changes<'_, R> {
        self.is_delivered = true;
        Changes::new(self.job.host_output(), &self.result)
    }
}

impl Input {
    fn new(Feed { name, fields, scans }: Feed<'_>, nodes: &[NodeId]) -> Self {
        let ty = RowType::new(fields);
        let scan = |(input, fields): (usize, Vec<usize>)| (nodes[input], Narrowing::new(ty.layout(), &fields));
        Self { name: name.into(), scans: scans.into_iter().map(scan).collect(), ty }
    }
}
