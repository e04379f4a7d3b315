//! Snapshots of a job with several workers. Once every stage has finished the same round, each worker freezes its
//! state and writes its own pages. The leader then writes one manifest for all, and commits once.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use super::Job;
use super::node::{self, Exits};
use crate::checkpoint::{Manifest, PageWriter, SavedNode, Shared, Snapshot};
use crate::error::Result;
use crate::parallel::{Home, KeyFields, Outbox, Placement};
use crate::row::RowKind;
use crate::state::{Extent, Owner, Piece};
use crate::watch::NodeFigures;

/// What the leader asks of the other workers. Without a folder, that is only their counts.
#[derive(Clone, Default)]
pub struct Summons {
    pub(super) checkpoint: Option<PathBuf>,
    /// Whether the checkpoint before it is complete, so that this one can build on that.
    pub(super) is_incremental: bool,
    pub(super) savepoint: Option<PathBuf>,
}

/// A worker's answer to a [`Summons`].
#[derive(Clone, Default)]
pub struct Share {
    pub(super) checkpoint: Shared,
    pub(super) savepoint: Shared,
    pub(super) figures: Vec<NodeFigures>,
}

crate::stored_structs! {
    Summons { checkpoint, is_incremental, savepoint }
    Share { checkpoint, savepoint, figures }
}

impl Summons {
    /// Whether it has nothing written.
    pub fn is_empty(&self) -> bool {
        self.checkpoint.is_none() && self.savepoint.is_none()
    }
}

impl Job {
    /// Freezes the state of a worker that does not lead. The result writes that, on any thread.
    pub fn capture_share(&mut self, summons: Summons) -> Result<impl FnOnce() -> Result<Share> + Send + use<>> {
        let (writer, files) = (self.share_writer.clone(), self.environment.files.clone());
        let is_incremental = summons.is_incremental && writer.lock().is_ok_and(|writer| writer.has_base());
        let (savepoint, checkpoint) = self.guarded(|job| {
            let mut capture = |is_wanted: bool, extent| {
                let mut manifest = Manifest::default();
                manifest.nodes.resize_with(job.nodes.len(), SavedNode::default);
                manifest.header.is_finished = !is_wanted;
                job.capture_state(manifest, extent)
            };
            let savepoint = capture(summons.savepoint.is_some(), Extent::Copy)?;
            let extent = if is_incremental { Extent::Changes } else { Extent::Base };
            Ok((savepoint, capture(summons.checkpoint.is_some(), extent)?))
        })?;
        let figures = self.node_figures();
        Ok(move || {
            let write = |snapshot: Snapshot, folder: Option<&Path>, writer: &mut PageWriter| match folder {
                Some(folder) => writer.write_share(snapshot, folder, &files),
                None => Ok(Shared { manifest: snapshot.manifest, file: 0 }),
            };
            let mut writer = writer.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(Share {
                checkpoint: write(checkpoint, summons.checkpoint.as_deref(), &mut writer)?,
                savepoint: write(savepoint, summons.savepoint.as_deref(), &mut PageWriter::default())?,
                figures,
            })
        })
    }

    /// Finishes the leader's job after the last round, given the answers to an empty summons.
    pub fn finish_with(&mut self, shares: &[Share]) -> Result<()> {
        for index in 0..self.nodes.len() {
            let (mut has_tally, shares) = (false, shares.iter().map(|share| &share.checkpoint.manifest.nodes[index]));
            self.nodes[index].visit_state(|name, piece| {
                if let Piece::Tally(tally) = piece {
                    *tally += shares.clone().filter_map(|share| share.number(name)).sum::<i64>().cast_unsigned();
                    has_tally = true;
                }
            });
            // Only now does the operator know the total that it tells of at the last watermark.
            if has_tally && self.nodes[index].home.is_spread() {
                self.count_alone(index);
                let (node, later) = self.nodes[index..].split_at_mut(1);
                node::operate(&mut node[0], later, &mut self.exits, |operator, cx, output| {
                    operator.advance(cx, output)
                })?;
            }
        }
        self.post(shares);
        self.finish()
    }
}

/// Which of a node's saved state one worker takes.
pub(super) struct Claim<'a> {
    placement: Option<&'a Placement>,
    fields: KeyFields,
    outbox: &'a mut Outbox,
    index: usize,
    workers: usize,
}

impl<'a> Claim<'a> {
    pub fn new(placement: Option<&'a Placement>, exits: &'a mut Exits, (index, workers): (usize, usize)) -> Self {
        let placement = placement.filter(|_| workers > 1);
        let fields = KeyFields::new(placement.map_or(&[], |placement| &placement.key_fields));
        Self { placement, fields, outbox: &mut exits.outbox, index, workers }
    }

    /// Whether it may want anything.
    pub fn is_any(&self) -> bool {
        self.index == 0
            || self.placement.is_some_and(|placement| placement.home == Home::Keyed || placement.copies_keys())
    }
}

impl Owner for Claim<'_> {
    fn has_key(&mut self, key: &[u8]) -> bool {
        self.placement.is_none_or(Placement::copies_keys) || self.fields.worker_of(key, self.workers) == self.index
    }

    fn has_row(&mut self, port: usize, row: &[u8]) -> Result<bool> {
        let keyed = self.placement.filter(|placement| placement.home == Home::Keyed);
        let Some(router) = keyed.and_then(|placement| placement.routers[port]) else { return Ok(self.index == 0) };
        let mut batch = self.outbox.spare();
        batch.push(RowKind::Insert, row);
        let worker = self.outbox.worker_of_row(router, &batch);
        self.outbox.recycle(batch);
        Ok(worker? == self.index)
    }
}
