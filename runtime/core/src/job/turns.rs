//! The turns of the sources in a job with several workers. The leader either reads a chunk itself, or passes the turn
//! to the worker that has decoded it.

use super::node::{self, Work};
use super::{Job, NodeId};
use crate::connector::{Chunks, Progress};
use crate::error::Result;
use crate::operator::{News, Operator, Output};
use crate::parallel::Home;
use crate::row::Batch;
use crate::state::Piece;
use crate::watch::Activity;

/// The rows of a chunk that waits for its turn.
pub struct Decoded {
    /// The node that takes them: the one that makes their watermarks, or else their source.
    gate: usize,
    batches: Vec<Batch>,
    /// The nodes before that, each with the rows that it has passed on. They count only if the turn comes.
    passed: Vec<(usize, u64)>,
}

/// What the leader needs to know of a decoded chunk.
#[derive(Clone, Default)]
pub struct Survey {
    receipt: Vec<u8>,
    rows: u64,
    /// Each watermark that is the highest so far in the chunk.
    peaks: Vec<i64>,
}

/// The state of a table's watermark at the start of a chunk.
#[derive(Clone)]
pub struct Cue(Vec<i64>);

crate::stored_structs! {
    Survey { receipt, rows, peaks }
    Cue { 0 }
}

/// What the tags of a round start with: the leader's own work, a chunk, and what the leader does about that.
const CHUNK: u32 = 1;
const AFTER_CHUNK: u32 = 2;

impl Job {
    /// Sees to the state and the clock, and puts the sources in the order of their turns.
    pub fn prepare_turn(&mut self) -> Result<()> {
        self.guarded(Self::prepare_step)
    }

    /// The sources that have not ended, from the one whose turn it is.
    pub fn sources(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.sources.iter().map(|(node, _)| *node)
    }

    /// The chunks of the source whose turn it is, from that of this turn.
    pub fn upcoming_chunks(&mut self, most: usize) -> Result<Vec<Vec<u8>>> {
        let is_shared =
            |node: &NodeId| self.nodes[node.0].home == Home::Reader && self.nodes[node.0].reluctance.is_some();
        let source = self.sources.front_mut().filter(|(node, source)| is_shared(node) && !source.is_within_chunk());
        source.and_then(|(_, source)| source.chunks()).map_or(Ok(Vec::new()), |chunks| chunks.upcoming(most))
    }

    /// Has the leader read a turn, and tells whether that came to anything. After an error the job can still
    /// process the rows before it, and go on if [`Job::needs_turn`] is then false.
    pub fn take_turn(&mut self) -> Result<bool> {
        let mut has_news = false;
        let outcome = self.guarded(|job| {
            has_news = job.read_next()?;
            while job.is_within_chunk() {
                job.keep_up_now()?;
                node::weigh_demands(&mut job.nodes);
                job.read_next()?;
            }
            Ok(())
        });
        self.failure = None;
        outcome.map(|()| has_news)
    }

    /// Whether any operator has use for more rows of a source.
    pub fn needs_turn(&mut self, source: NodeId) -> bool {
        node::weigh_demands(&mut self.nodes);
        self.nodes[source.0].reluctance.is_some() || self.sources().next() != Some(source)
    }

    /// Decodes a chunk ahead of its turn, unless anything is amiss with it.
    pub fn decode(&mut self, source: NodeId, chunk: &[u8]) -> Option<(Decoded, Survey)> {
        let outer = self.exits.switch(Activity::Node(source.0));
        let decoded = self.decode_untimed(source, chunk);
        self.spend(outer);
        decoded
    }

    fn decode_untimed(&mut self, source: NodeId, chunk: &[u8]) -> Option<(Decoded, Survey)> {
        let (chain, outbox, stopwatch) = (self.chain(source), &mut self.exits.outbox, &self.exits.stopwatch);
        let charge = |index: usize| stopwatch.iter().for_each(|stopwatch| _ = stopwatch.switch(Activity::Node(index)));
        let mut passed = Vec::from_iter(chain[..chain.len() - 1].iter().map(|&index| (index, 0)));
        let chunks = self.sources.iter_mut().find(|(node, _)| *node == source)?.1.chunks()?;
        let (mut batches, mut survey, mut batch) = (Vec::new(), Survey::default(), outbox.spare());
        let mut take = |batch: &mut Batch| {
            for (&index, (_, rows)) in chain[1..].iter().zip(&mut passed) {
                *rows += batch.len() as u64;
                charge(index);
                let Work::Operator(operator, cx, pending) = &mut self.nodes[index].work else { continue };
                cx.reset();
                if let Some(watermarker) = operator.watermarker() {
                    watermarker.survey(batch, cx, &mut survey.peaks)?;
                    continue;
                }
                // Only filters and projections come before, and those leave all that they make in `pending`.
                pending.clear();
                let made = operator.process(0, batch, cx, &mut Output::new(pending, &mut |_: &Batch| Ok(())));
                std::mem::swap(batch, pending);
                pending.clear();
                made?;
            }
            charge(source.0);
            survey.rows += batch.len() as u64;
            batches.extend((!batch.is_empty()).then(|| std::mem::replace(batch, outbox.spare())));
            Ok(())
        };
        survey.receipt = chunks.decode(chunk, &mut batch, &mut take)?;
        outbox.recycle(batch);
        Some((Decoded { gate: *chain.last()?, batches, passed }, survey))
    }

    /// Gives the turn to a chunk that has been decoded, unless that turns out to be wrong. The rows are at hand, or
    /// else their worker must get the cue.
    pub fn pass_turn(&mut self, survey: &Survey, at_hand: Option<Decoded>) -> Result<Option<Cue>> {
        self.guarded(|job| {
            let Some((node, mut source)) = job.sources.pop_front() else { return Ok(None) };
            let skip = |chunks: &mut dyn Chunks| chunks.skip(&survey.receipt);
            let Some(progress): Option<Progress> = source.chunks().map_or(Ok(None), skip)? else {
                job.sources.push_front((node, source));
                return Ok(None);
            };
            node::tell(&mut job.nodes[node.0..], News::Part(source.part()), &mut job.exits)?;
            let (gate, mut cue) = (job.chain(node).pop().unwrap_or(node.0), Vec::new());
            job.visit_numbers(gate, |number| cue.push(*number));
            match at_hand {
                Some(decoded) => job.deliver_chunk(decoded)?,
                None if survey.rows == 0 => job.exits.outbox.set_cause(vec![AFTER_CHUNK]),
                None => {
                    job.exits.outbox.set_cause(vec![AFTER_CHUNK]);
                    node::act(&mut job.nodes[gate..], &mut job.exits, |operator, _, output| {
                        operator.watermarker().map_or(Ok(()), |it| it.skim(survey.rows, &survey.peaks, output))
                    })?;
                }
            }
            job.requeue(node, source, progress).map(|()| Some(Cue(cue)))
        })
    }

    /// Sends the rows of a chunk whose turn has come through the first stage, and returns what that sends on.
    pub fn play(&mut self, decoded: Decoded, cue: &Cue) -> Result<Vec<crate::parallel::Parcel>> {
        self.guarded(|job| {
            let mut numbers = cue.0.iter();
            job.visit_numbers(decoded.gate, |number| *number = numbers.next().copied().unwrap_or_default());
            job.exits.outbox.set_cause(vec![CHUNK]);
            if !decoded.batches.is_empty() {
                node::act(&mut job.nodes[decoded.gate..], &mut job.exits, |operator, _, output| {
                    operator.watermarker().map_or(Ok(()), |watermarker| watermarker.repeat(output))
                })?;
            }
            job.deliver_chunk(decoded).map(|()| job.exits.outbox.take())
        })
    }

    fn deliver_chunk(&mut self, Decoded { gate, batches, passed }: Decoded) -> Result<()> {
        let mut rows_in = None;
        for (index, rows_out) in passed {
            self.nodes[index].rows_in += rows_in.replace(rows_out).unwrap_or(rows_out);
            self.nodes[index].rows_out += rows_out;
        }
        for batch in batches {
            node::deliver(&mut self.nodes[gate..], 0, &batch, &mut self.exits)?;
            self.exits.outbox.recycle(batch);
        }
        Ok(())
    }

    /// A source, followed by the nodes up to the one that makes its watermarks, if there is one.
    fn chain(&mut self, source: NodeId) -> Vec<usize> {
        let (mut chain, mut last) = (vec![source.0], source.0);
        while let [consumer] = self.nodes[last].consumers[..]
            && consumer.exchange.is_none()
        {
            last = *chain.push_mut(last + 1 + consumer.offset);
            if self.nodes[last].operator().and_then(Operator::watermarker).is_some() {
                return chain;
            }
        }
        vec![source.0]
    }

    fn visit_numbers(&mut self, index: usize, mut visit: impl FnMut(&mut i64)) {
        self.nodes[index].visit_state(|_, piece| {
            if let Piece::Number(number) = piece {
                visit(number);
            }
        });
    }
}
