//! A job's side of being watched: it posts its figures, logs what happens to it, and reports its own analysis.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::node::{self, Work};
use super::{Job, NodeId, Share};
use crate::connector::Fraction;
use crate::error::{Error, Result, printable};
use crate::parallel::{Home, Placement, Route};
use crate::row::{Batch, Layout, Repr, RowKind};
use crate::state::Piece;
use crate::watch::{Activity, CheckpointCost, LOG_TARGET, NodeFigures, Outline, Stopwatch, Watch};

const POST_INTERVAL: Duration = Duration::from_millis(50);

/// What a job has only while it is watched or analyzed.
pub struct Watched {
    watch: Watch,
    started_at: Instant,
    posted_at: Instant,
    /// The node that emits the text of an analysis.
    report: Option<NodeId>,
    was_cut_off: bool,
}

impl Job {
    /// Tells what the job and its nodes are called.
    pub fn describe(&mut self, outline: Outline) {
        self.outline = Arc::new(outline);
    }

    /// Has this worker post its figures from now on. Timing costs a look at the clock for each batch in each node.
    pub fn watch(&mut self, watch: &Watch, is_timed: bool) {
        let (now, report) = (Instant::now(), self.report());
        self.watched =
            Some(Watched { watch: watch.clone(), started_at: now, posted_at: now, report, was_cut_off: false });
        if is_timed {
            self.exits.stopwatch.get_or_insert_with(Stopwatch::start);
        }
        let mut figures = watch.figures();
        figures.outline = self.outline.clone();
        figures.stopwatches.extend(self.exits.stopwatch.clone().map(|it| (self.environment.seat.index, it)));
    }

    /// Adds a node, after all of the plan's, that emits the [`Outline::analysis`] at the end. One sink must follow.
    pub fn add_report(&mut self) -> NodeId {
        let node = self.add(&[], Work::Source);
        if !self.placements.is_empty() {
            self.placements.extend([0, 1].map(|inputs| Placement {
                home: Home::Leader,
                stage: 0,
                routes: vec![Route::Direct; inputs],
                routers: vec![None; inputs],
                key_fields: Vec::new(),
            }));
        }
        self.watch(&Watch::default(), true);
        self.watched.iter_mut().for_each(|watched| watched.report = Some(node));
        node
    }

    /// Tells a timed job what its worker does from now on, between two steps.
    pub fn spend(&self, activity: Activity) {
        self.exits.switch(activity);
    }

    /// Posts its figures if it is watched, and has not done so lately.
    #[inline]
    pub fn post_if_due(&mut self) {
        if self.watched.as_ref().is_some_and(|watched| watched.posted_at.elapsed() >= POST_INTERVAL) {
            self.post(&[]);
        }
    }

    /// Posts its figures, with those of the other workers if they have sent their last.
    pub(super) fn post(&mut self, shares: &[Share]) {
        let Some(watch) = self.watched.as_ref().map(|watched| watched.watch.clone()) else { return };
        let (nodes, leads) = (self.node_figures(), self.environment.seat.leads());
        let progress = leads.then(|| self.progress());
        let mut figures = watch.figures();
        figures.workers.insert(self.environment.seat.index, nodes);
        figures.workers.extend((1..).zip(shares.iter().map(|share| share.figures.clone())));
        figures.progress = progress.unwrap_or(figures.progress);
        figures.reads_pipe |= self.sources.iter().any(|(_, source)| source.unrepeatable_input().is_some());
        self.watched.iter_mut().for_each(|watched| watched.posted_at = Instant::now());
    }

    pub(super) fn node_figures(&mut self) -> Vec<NodeFigures> {
        for (node, source) in &mut self.sources {
            self.nodes[node.0].intake = source.intake();
        }
        let (stopwatch, leads) = (&self.exits.stopwatch, self.environment.seat.leads());
        let figures = |node: &mut node::Node| {
            let mut drops_late_rows = false;
            node.visit_state(|_, piece| drops_late_rows |= matches!(piece, Piece::Tally(_)));
            NodeFigures {
                rows_in: node.rows_in + node.intake.withheld_rows,
                rows_out: node.rows_out,
                late_rows: match &node.work {
                    Work::Operator(_, cx, _) if drops_late_rows => Some(cx.late_rows.get()),
                    _ => None,
                },
                bad_rows: node.intake.bad_rows,
                watermark: (leads || node.home.is_spread()).then(|| node.clock.watermark()),
                state_bytes: node.state_bytes(),
                peak_bytes: node.peak_bytes,
                nanos: stopwatch.as_ref().map_or(0, |stopwatch| stopwatch.of_node(node.index).as_nanos() as u64),
            }
        };
        self.nodes.iter_mut().map(figures).collect()
    }

    /// Sources weigh by their totals, since the largest takes the longest.
    fn progress(&mut self) -> Option<Fraction> {
        for (node, source) in &mut self.sources {
            self.nodes[node.0].progress = Some(source.progress()?);
        }
        let mut sum = Fraction { done: 0, total: 0 };
        for node in &self.nodes {
            let Some(Fraction { done, total }) = node.progress else { continue };
            sum.done = sum.done.saturating_add(if node.open_inputs == 0 { total } else { done });
            sum.total = sum.total.saturating_add(total);
        }
        (sum.total > 0).then_some(sum)
    }

    /// Once an analysis has run for its time, no operator counts as needing more rows, which ends the sources.
    pub(super) fn cut_off_if_due(&mut self) {
        let cutoff = self.outline.analysis.as_ref().and_then(|analysis| analysis.cutoff);
        let (Some(cutoff), Some(watched)) = (cutoff, &mut self.watched) else { return };
        if watched.started_at.elapsed() >= Duration::from_millis(cutoff) {
            watched.was_cut_off = true;
            self.sources.iter().for_each(|(node, _)| self.nodes[node.0].reluctance = None);
        }
    }

    pub(super) fn refuse_analysis(&self) -> Result<()> {
        let error = || Error::new("EXPLAIN ANALYZE has no snapshots").with_help("run the query itself");
        if self.outline.analysis.is_some() { Err(error()) } else { Ok(()) }
    }

    pub(super) fn report(&self) -> Option<NodeId> {
        self.watched.as_ref()?.report
    }

    pub(super) fn emit_report(&mut self, report: NodeId) -> Result<()> {
        self.post(&[]);
        let (Some(analysis), Some(watched)) = (&self.outline.analysis, &self.watched) else { return Ok(()) };
        let lines = analysis.render(&watched.watch.figures(), watched.started_at.elapsed(), watched.was_cut_off);
        let (layout, mut batch) = (Layout::new([Repr::Bytes]), Batch::default());
        for line in lines {
            batch.begin(layout.fixed_size()).set_field(layout.slots()[0], Some(line.as_bytes()));
            batch.commit(RowKind::Insert)?;
        }
        node::deliver(&mut self.nodes[report.0..], 0, &batch, &mut self.exits)
    }

    pub(super) fn note_checkpoint(&self, number: u64, outcome: &Result<CheckpointCost>) {
        if let Ok(CheckpointCost { duration, bytes, .. }) = outcome {
            let (job, millis) = (self.name(), duration.as_millis() as u64);
            tracing::info!(target: LOG_TARGET, job, number, millis, bytes, "checkpoint completed");
        }
        let Some(watched) = &self.watched else { return };
        let checkpoints = &mut watched.watch.figures().checkpoints;
        match outcome {
            Ok(cost) => (checkpoints.completed, checkpoints.last) = (checkpoints.completed + 1, Some(*cost)),
            Err(_) => checkpoints.failed += 1,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.outline.name
    }

    /// The failure of one of several workers need not be the job's, which is for their team to tell.
    #[cold]
    pub(super) fn fail(&mut self, error: &Error) {
        if self.failure.replace(error.clone()).is_none() && self.environment.seat.is_alone() {
            log_failure(self.name(), error);
        }
    }

    /// What it has been told of itself.
    pub fn outline(&self) -> &Arc<Outline> {
        &self.outline
    }
}

/// Logs the end of a job that has an error.
pub fn log_failure(job: &str, error: &Error) {
    match error.is_closed_output() {
        true => tracing::info!(target: LOG_TARGET, job, "job cancelled"),
        false => tracing::error!(target: LOG_TARGET, job, error = &*printable(error.message()), "job failed"),
    }
}
