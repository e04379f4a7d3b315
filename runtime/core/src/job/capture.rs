//! Takes a snapshot of a job between two batches. This is the only part of a checkpoint that the job waits for.

use std::path::Path;

use super::Job;
use super::node::Work;
use crate::checkpoint::{Header, Manifest, SavedNode, SavedTable, Snapshot, unique_number};
use crate::connector::{Barrier, Occasion, Transaction};
use crate::error::{Error, Result};
use crate::state::{Extent, Piece};

/// What the sinks have prepared.
pub struct Transactions(Vec<Box<dyn Transaction>>);

impl Transactions {
    pub fn make_durable(&self) -> Result<()> {
        self.0.iter().try_for_each(|transaction| transaction.make_durable())
    }

    pub fn commit(&self) -> Result<()> {
        self.0.iter().try_for_each(|transaction| transaction.commit())
    }
}

impl Job {
    /// The bytes of a savepoint. What the sinks have had so far is committed.
    pub fn snapshot(&mut self) -> Result<Vec<u8>> {
        if self.options.is_batch {
            return Err(Error::new("a job in batch mode has no snapshots").with_help("run it in streaming mode"));
        }
        self.refuse_analysis()?;
        if self.nodes.iter_mut().any(|node| node.is_opaque()) {
            return Err(Error::new("this query sorts its input at the end, in memory that no snapshot holds")
                .with_help("SET 'execution.checkpointing.savepoint-dir', which makes it keep that input as state"));
        }
        if !self.can_save() {
            return Err(Error::new("the query is in the middle of a database's table, where it could not go on")
                .with_help("take the snapshot once that table has been read"));
        }
        self.guarded(|job| {
            let (manifest, transactions) = job.checkpoint_now(Occasion::Savepoint, &mut [])?;
            let mut bytes = Vec::new();
            let written = job.capture_state(manifest, Extent::Copy)?.write_whole(&mut bytes, Path::new(""));
            written.map_err(|cause| Error::new(format!("cannot take a snapshot: {cause}")))?;
            job.commit(&transactions).map(|()| bytes)
        })
    }

    /// Whether every source has a position to save.
    pub fn can_save(&self) -> bool {
        self.sources.iter().all(|(_, source)| source.can_save())
    }

    /// Has the sinks prepare, and notes all but the operators' state.
    pub(super) fn capture_graph(&mut self, occasion: Occasion, number: u64) -> Result<(Manifest, Transactions)> {
        let (mut manifest, mut transactions) = (Manifest::default(), Vec::new());
        for (node, identity) in self.nodes.iter_mut().zip(&self.identities) {
            let saved = SavedNode { identity: identity.clone(), watermarks: node.clock.save(), ..SavedNode::default() };
            let saved = manifest.nodes.push_mut(saved);
            if let Work::Sink(sink) = &mut node.work {
                let prepared = sink.prepare(Barrier { occasion, watermark: node.clock.watermark() })?;
                saved.connector = prepared.state;
                transactions.extend(prepared.transaction);
            }
        }
        for (turn, (node, source)) in self.sources.iter().enumerate() {
            (manifest.nodes[node.0].turn, manifest.nodes[node.0].connector) = (Some(turn), source.save());
        }
        transactions.extend(self.sources.iter().filter_map(|(_, source)| source.acknowledgement()));
        transactions.append(&mut self.last_acknowledgements);
        manifest.header = Header {
            id: unique_number(),
            number,
            taken_at: (self.environment.clock)().millis(),
            is_finished: self.has_finished,
            has_output: transactions.iter().any(|transaction| transaction.has_output()),
            ..self.lineage.clone()
        };
        Ok((manifest, Transactions(transactions)))
    }

    /// Adds the operators' state, unless nothing will need that any more. What all workers have is the leader's to add.
    pub(super) fn capture_state(&mut self, mut manifest: Manifest, extent: Extent) -> Result<Snapshot> {
        let (mut arenas, is_finished, leads) = (Vec::new(), manifest.header.is_finished, self.environment.seat.leads());
        let nodes = self.nodes.iter_mut().zip(&mut manifest.nodes).enumerate();
        for (index, (node, saved)) in nodes.filter(|(_, (node, _))| leads || node.home.is_spread()) {
            if let Work::Operator(_, cx, _) = &mut node.work {
                saved.sequences =
                    cx.sequences.get_mut().iter().map(|sequence| (sequence.seed, sequence.state)).collect();
            }
            let has_copy = !leads && self.placements[index].copies_keys();
            node.try_visit_state(|name, mut piece| {
                match &piece {
                    Piece::Tally(tally) => saved.numbers.push((name.into(), tally.cast_signed())),
                    Piece::Number(number) if leads => saved.numbers.push((name.into(), **number)),
                    Piece::Numbers(all) if leads => saved.numbers.extend(all.iter().map(|&it| (name.into(), it))),
                    Piece::Keyed(..) if has_copy => {}
                    _ if is_finished => {}
                    _ => {
                        let Some((shape, pages)) = piece.capture(extent)? else { return Ok(()) };
                        saved.tables.push(SavedTable { name: name.into(), shape, arena: arenas.len() });
                        arenas.extend(pages);
                    }
                }
                Ok(())
            })?;
        }
        Ok(Snapshot { manifest, arenas, shares: Vec::new() })
    }
}
