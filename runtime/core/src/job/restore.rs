//! How a job begins: afresh, from its newest checkpoint, or from a savepoint.

use std::path::Path;

use super::Job;
use super::checkpoints::Checkpoints;
use super::node::{self, Work};
use super::shares::Claim;
use crate::checkpoint::{
    Comparison, Fate, Folder, Header, Identity, Origin, Saved, SavedNode, StateOptions, is_folder, unique_number,
};
use crate::connector::Start;
use crate::context::Sequence;
use crate::error::{Error, Result};
use crate::state::Piece;
use crate::types::Timestamp;
use crate::watch::LOG_TARGET;

/// A snapshot to start from.
struct Beginning<'a> {
    saved: Saved<'a>,
    /// Whether it is the job's own newest checkpoint, and not one that the user chose.
    is_resumed: bool,
}

impl Job {
    /// Applies the options to a job that has all of its nodes and has not run, and restores any state. The bytes of a
    /// `snapshot` count before any file.
    pub fn begin(&mut self, options: &StateOptions, snapshot: Option<&[u8]>) -> Result<()> {
        self.options = options.clone();
        self.guarded(|job| {
            job.spread()?;
            let lock = |folder: &str| Folder::lock(Path::new(folder), &job.environment.files);
            let folder = options.checkpoints.as_ref().map(|checkpoints| lock(&checkpoints.folder)).transpose()?;
            let mut beginning = job.choose(folder.as_ref(), snapshot)?;
            let is_fed = job.nodes.iter().any(|node| matches!(node.work, Work::HostInput));
            job.place_state(options, !options.is_batch && (options.is_durable() || is_fed || beginning.is_some()))?;
            job.lineage =
                Header { job_id: unique_number(), job_number: options.number, is_blank: true, ..Header::default() };
            match &mut beginning {
                // Any query may follow one that got nowhere, but the files that it began must go.
                Some(Beginning { saved, is_resumed: true }) if saved.manifest.header.is_blank => {
                    let origins = Comparison::new(&saved.manifest.nodes, &job.identities).origins;
                    let former = |index: usize| origins[index].as_ref().map(|(old, _)| &saved.manifest.nodes[*old]);
                    job.begin_sinks(former, Start { saved: None, is_resumed: true, is_checkpointed: true })?;
                }
                Some(beginning) => job.restore(beginning, folder.as_ref())?,
                None => job.begin_sinks(|_| None, Start { is_checkpointed: folder.is_some(), ..Start::default() })?,
            }
            let workers = job.environment.seat.workers;
            tracing::info!(target: LOG_TARGET, job = job.name(), workers, "job started");
            let is_blank = std::mem::take(&mut job.lineage.is_blank);
            let (Some(folder), Some(checkpoints), false) = (folder, &options.checkpoints, job.has_finished) else {
                return Ok(());
            };
            for input in job.sources.iter().filter_map(|(_, source)| source.unrepeatable_input()) {
                job.environment.warn(format_args!(
                    "{input} cannot be read again, so a restart lacks whatever came from it after the last checkpoint"
                ));
            }
            job.checkpoints = Some(Checkpoints::new(folder, checkpoints, &job.environment)?);
            // Restored state is with all workers, so they take that checkpoint together.
            let is_shared = job.needs_first_checkpoint() && !job.environment.seat.is_alone();
            if is_shared { Ok(()) } else { job.take_first_checkpoint(is_blank) }
        })
    }

    /// The snapshot that the leader has taken its state from.
    pub fn restored_from(&self) -> Option<&Path> {
        self.restored_from.as_deref()
    }

    /// Does as [`Job::begin`] for any other worker, given the snapshot that the leader has chosen and checked.
    pub fn join(&mut self, options: &StateOptions, snapshot: Option<&Path>) -> Result<()> {
        self.options = options.clone();
        self.guarded(|job| {
            job.spread()?;
            job.place_state(options, !options.is_batch && options.is_durable())?;
            let Some(mut saved) = snapshot.map(Saved::open).transpose()? else { return Ok(()) };
            let comparison = Comparison::new(&saved.manifest.nodes, &job.identities);
            job.load_state(&mut saved, &comparison)
        })
    }

    /// A job that is started again with the same savepoint goes on from the checkpoints that it has taken since.
    fn choose<'a>(&self, folder: Option<&Folder>, snapshot: Option<&'a [u8]>) -> Result<Option<Beginning<'a>>> {
        let chosen = |mut saved: Saved<'a>| saved.verify().map(|()| Some(Beginning { saved, is_resumed: false }));
        let resumed = |saved| Beginning { saved, is_resumed: true };
        let newest = || folder.map_or(Ok(None), |folder| folder.newest(&self.environment));
        let path = match (snapshot, &self.options.restore_from) {
            (None, None) => return Ok(newest()?.map(resumed)),
            _ if self.options.is_batch => return Err(Error::new("a job in batch mode has no state to restore")),
            (Some(bytes), _) => return self.refuse_analysis().and_then(|()| chosen(Saved::from_bytes(bytes)?)),
            (None, Some(path)) => Path::new(path),
        };
        let savepoint = Saved::open(path);
        let descends = |checkpoint: &Header| {
            let Some(origin) = &checkpoint.origin else { return false };
            let Ok(savepoint) = savepoint.as_ref().map(|saved| &saved.manifest.header) else {
                return origin.path == path;
            };
            // The newest savepoint in a folder may be one that the job took since, and has gone on from.
            let is_passed = savepoint.job_id == checkpoint.job_id && savepoint.number < checkpoint.number;
            origin.id == savepoint.id || origin.path == path && is_folder(path) && is_passed
        };
        match folder.map_or(Ok(false), |folder| folder.has_checkpoint(descends))? {
            true => Ok(newest()?.map(resumed)),
            false => chosen(savepoint?),
        }
    }

    fn restore(&mut self, Beginning { saved, is_resumed }: &mut Beginning<'_>, folder: Option<&Folder>) -> Result<()> {
        let comparison = Comparison::new(&saved.manifest.nodes, &self.identities);
        self.check_fit(saved, *is_resumed, &comparison)?;
        self.announce(saved, *is_resumed, &comparison, folder)?;
        let header = saved.manifest.header.clone();
        if *is_resumed {
            self.lineage = header.clone();
        } else {
            self.lineage.is_blank = false;
            self.lineage.origin =
                Some(Origin { id: header.id, path: self.options.restore_from.clone().unwrap_or_default().into() });
        }
        // The sinks are about to commit what a crash may have left uncommitted.
        if let Some(folder) = folder.filter(|_| *is_resumed && header.has_output) {
            folder.mark_committed(header.number, &self.environment.files)?;
        }

        self.load_state(saved, &comparison)?;
        self.restored_from = Some(saved.path.clone());
        tracing::info!(target: LOG_TARGET, job = self.name(), path = ?saved.path, number = header.number, "state restored");
        let former = |index: usize| comparison.origins[index].as_ref().map(|(old, _)| &saved.manifest.nodes[*old]);
        self.begin_sinks(former, Start { saved: None, is_resumed: *is_resumed, is_checkpointed: folder.is_some() })?;
        if header.is_finished {
            self.has_finished = true;
            self.sources.clear();
            return Ok(());
        }

        let mut sources = Vec::from(std::mem::take(&mut self.sources));
        sources.sort_by_key(|(node, _)| former(node.0).map(|saved| saved.turn));
        for (node, mut source) in sources {
            match former(node.0) {
                Some(saved) if saved.turn.is_none() => node::end(&mut self.nodes[node.0..], 0, &mut self.exits)?,
                saved => {
                    saved.map_or(Ok(()), |saved| source.restore(&saved.connector))?;
                    self.sources.push_back((node, source));
                }
            }
        }
        Ok(())
    }

    /// Gives the operators the state that is this worker's.
    fn load_state(&mut self, saved: &mut Saved<'_>, comparison: &Comparison) -> Result<()> {
        let (now, (manifest, mut images)) = ((self.environment.clock)().millis(), saved.images());
        let seat = &self.environment.seat;
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let Some((old, upgrade)) = &comparison.origins[index] else { continue };
            let saved = &manifest.nodes[*old];
            node.clock.restore(&saved.watermarks);
            if let Work::Operator(_, cx, _) = &mut node.work {
                cx.watermark = node.clock.watermark();
                let sequence = |&(seed, state)| Sequence { seed, state, owner: None };
                cx.sequences.get_mut().extend(saved.sequences.iter().map(sequence));
            }
            let mut claim = Claim::new(self.placements.get(index), &mut self.exits, (seat.index, seat.workers));
            let wants_tables = claim.is_any();
            node.try_visit_state(|name, mut piece| {
                match (&mut piece, saved.number(name)) {
                    (Piece::Number(number), Some(value)) => **number = value,
                    (Piece::Numbers(all), Some(_)) => {
                        **all = saved.numbers.iter().filter(|(other, _)| other == name).map(|&(_, it)| it).collect();
                    }
                    (Piece::Tally(tally), Some(value)) if seat.leads() => **tally = value.cast_unsigned(),
                    _ => {}
                }
                let mut tables = saved.tables.iter().filter(|table| wants_tables && table.name == name);
                tables.try_for_each(|table| piece.restore((&table.shape, images.of(table)), upgrade, &mut claim, now))
            })?;
        }
        Ok(())
    }

    fn begin_sinks<'a>(&mut self, former: impl Fn(usize) -> Option<&'a SavedNode>, start: Start<'a>) -> Result<()> {
        self.nodes.iter_mut().enumerate().try_for_each(|(index, node)| {
            let Work::Sink(sink) = &mut node.work else { return Ok(()) };
            let saved = former(index).map(|saved| &saved.connector[..]).filter(|state| !state.is_empty());
            sink.begin(Start { saved, ..start })
        })
    }

    /// A job resumes by itself only if its results can go on as they were. More takes a savepoint, and a loss a flag.
    fn check_fit(&self, saved: &Saved<'_>, is_resumed: bool, comparison: &Comparison) -> Result<()> {
        let (path, nodes) = (saved.path.display(), &saved.manifest.nodes);
        let lost = comparison.with_fate(Fate::Lost).collect::<Vec<_>>().join("; ");
        let output = |node: &Identity| node.sinks.contains(&node.meaning).then_some((node.meaning, node.variant));
        let is_same =
            || nodes.iter().filter_map(|node| output(&node.identity)).eq(self.identities.iter().filter_map(output));
        let reason = match comparison.newcomer(nodes, &self.identities) {
            _ if !lost.is_empty() && (is_resumed || !self.options.allows_loss) => format!("this one would lose {lost}"),
            Some(newcomer) if is_resumed => format!("it has nothing for {}", newcomer.label),
            _ if saved.manifest.header.is_finished && !is_same() => "that one has finished, and kept no state".into(),
            _ => return Ok(()),
        };
        let help = match is_resumed {
            true => {
                "give this job a checkpoint folder of its own, or upgrade with --from-savepoint and that checkpoint"
            }
            false => "`flinkc check --from-savepoint` lists what is kept; --allow-state-loss goes on without the rest",
        };
        Err(Error::new(format!("{path} is of another query: {reason}")).with_help(help))
    }

    fn announce(
        &self,
        saved: &Saved<'_>,
        is_resumed: bool,
        comparison: &Comparison,
        folder: Option<&Folder>,
    ) -> Result<()> {
        let (path, header, environment) = (saved.path.display(), &saved.manifest.header, &self.environment);
        let time = Timestamp::from_millis(header.taken_at);
        match (header.is_finished, is_resumed) {
            // A host knows that it restores, and may well do so often.
            _ if !is_resumed && self.options.restore_from.is_none() => return Ok(()),
            (true, _) => environment.note(format_args!(
                "the job finished at {time} UTC and has nothing left to do, says {path}; without that it would run again"
            )),
            (false, true) => environment.note(format_args!("resuming from {path}, taken at {time} UTC")),
            (false, false) => environment.note(format_args!("restoring {path}, taken at {time} UTC")),
        }
        comparison.with_fate(Fate::New).for_each(|what| environment.note(format_args!("new state: {what}")));
        comparison.with_fate(Fate::Lost).for_each(|what| environment.warn(format_args!("lost state: {what}")));
        if let Some(folder) = folder.filter(|_| !is_resumed)
            && folder.last_commit()? > header.number
            && folder.has_checkpoint(|later| later.job_id == header.job_id)?
        {
            environment.warn(format_args!("the job committed output after {path}, and will write that again"));
        }
        Ok(())
    }
}
