//! Writes a table's files, and decides when they become visible.
//!
//! With checkpoints that is in two phases. A snapshot lists the complete files and the length of each open one. Only
//! then are the complete ones renamed, and a restore does that again, cuts the open ones back, and removes the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Barrier, Occasion, Prepared, Sink, Start, Transaction};
use flinkc_core::row::{self, Layout};
use flinkc_core::value::write_row;
use flinkc_core::{Batch, Context, Environment, Error, Result};

use super::commit::{Changes, Commit};
use super::containers::Containers;
use super::partition_commit::PartitionCommit;
use super::parts::{Part, Parts, Stem};
use super::records::{Records, StandardOutput};
use super::{Settings, cannot, listing};
use crate::format::{Encoder, charset};
use crate::{Insert, Table};

pub fn open(
    table: &Table,
    insert: &Insert,
    settings: Settings,
    encoder: Box<dyn Encoder>,
    environment: &Environment,
) -> Result<Box<dyn Sink>> {
    let encoding = settings.encoding.filter(|_| encoder.is_text()).unwrap_or(UTF_8);
    let mut header = [charset::byte_order_mark(encoding), encoder.header()].concat();
    charset::convert(encoding, &mut header, charset::byte_order_mark(encoding).len())?;
    let size_limit = settings.rolling.file_size();
    let containers = encoder.container().transpose()?.map(|_| Containers::new(size_limit));
    let records = Records { encoder, encoding, environment: environment.clone() };
    if ["-", "/dev/stdout"].iter().any(|name| settings.path == Path::new(name)) {
        if containers.is_some() {
            return Err(Error::new("this format cannot be written to standard output").with_help("name a folder"));
        }
        if !settings.partitioning.keys.is_empty() {
            return Err(
                Error::new("standard output has no partitions").with_help("remove PARTITIONED BY, or name a folder")
            );
        }
        return Ok(Box::new(StandardOutput { records, buffer: header }));
    }
    if settings.path.exists() && !settings.path.is_dir() {
        let error = Error::new(format!("cannot write to {}: it is not a folder", settings.path.display()));
        return Err(error.with_help("a table is written as a folder of files; name one, or '-' for standard output"));
    }
    environment.files.create_folder(&settings.path)?;
    let now = (environment.clock)().millis();
    let size_limit = if containers.is_some() { u64::MAX } else { size_limit };
    Ok(Box::new(FileSink {
        containers,
        parts: Parts::new(settings.path.clone(), now, header, size_limit, environment.files.clone()),
        layout: Layout::new(table.columns.iter().map(|column| column.ty.repr())),
        written: static_folder(insert, &settings)?.map(|folder| (folder, now)).into_iter().collect(),
        pending: Changes::default(),
        holds_back: false,
        overwrite: insert.overwrite,
        waiting: None,
        folder: Vec::new(),
        stored_row: Vec::new(),
        records,
        settings,
    }))
}

/// The one folder that the statement writes to, if its rows do not choose it.
fn static_folder(insert: &Insert, settings: &Settings) -> Result<Option<PathBuf>> {
    let (partitioning, mut folder) = (&settings.partitioning, Vec::new());
    for key in &partitioning.keys {
        let Some((_, text)) = insert.static_partition.iter().find(|(column, _)| *column == key.column) else {
            return Ok(None);
        };
        partitioning.write_folder(&mut folder, key, partitioning.parse_value(key, text.as_bytes())?.as_deref());
    }
    Ok(Some(String::from_utf8_lossy(&folder).into_owned().into()))
}

struct FileSink {
    settings: Settings,
    records: Records,
    parts: Parts,
    /// In a format that has those, no file stays open across a commit.
    containers: Option<Containers>,
    layout: Layout,
    /// An overwrite takes effect as a whole, at the end.
    overwrite: bool,
    /// The folders that are still to be marked as complete or overwritten, each with the time of its first row.
    written: BTreeMap<PathBuf, i64>,
    /// What the next commit does.
    pending: Changes,
    /// Whether the latest transaction has left that for a later one.
    holds_back: bool,
    /// Without checkpoints: when the first and the last row that is still invisible arrived, in milliseconds.
    waiting: Option<(i64, i64)>,
    folder: Vec<u8>,
    stored_row: Vec<u8>,
}

/// What a snapshot has of a sink.
struct Saved {
    stem: Stem,
    open: Vec<Part>,
    written: BTreeMap<PathBuf, i64>,
    /// To be committed once the snapshot is complete.
    pending: Changes,
    /// The files of an overwrite, which wait for the end.
    held: Vec<PathBuf>,
}

flinkc_core::stored_structs!(Saved { stem, open, written, pending, held });

impl FileSink {
    fn now(&self) -> i64 {
        (self.records.environment.clock)().millis()
    }

    /// Decides what the next commit does.
    fn plan_commit(&mut self, Barrier { occasion, watermark }: Barrier) -> Result<()> {
        let (Settings { partition_commit, partitioning, rolling, .. }, now) = (&self.settings, self.now());
        let tracks_folders = self.overwrite || partition_commit.is_some();
        for part in self.parts.open.iter().filter(|_| tracks_folders) {
            self.written.entry(part.folder.clone()).or_insert(part.opened_at);
        }
        let commits_early = self.parts.are_checkpointed && !self.overwrite && !partitioning.keys.is_empty();
        let commit = partition_commit.as_ref().filter(|_| commits_early);
        let (cx, mut complete) = (Context::new(self.records.environment.clone()), BTreeSet::new());
        for (folder, &since) in &self.written {
            let is_due = |commit: &PartitionCommit| commit.is_due(partitioning, folder, since, &cx, watermark);
            if occasion == Occasion::End || commit.map_or(Ok(false), is_due)? {
                complete.insert(folder.clone());
            }
        }
        self.containers.iter_mut().try_for_each(|containers| containers.finish(&mut self.parts, now))?;
        let shown = self.parts.roll(|part| {
            occasion != Occasion::Checkpoint
                || self.containers.is_some()
                || complete.contains(&part.folder)
                || rolling.is_due_at_checkpoint(part.opened_at, part.written_at, now) && !self.overwrite
        })?;
        self.pending.shown.extend(shown);
        for folder in complete {
            if self.overwrite && self.parts.root.join(&folder).is_dir() {
                let path = self.parts.root.join(&folder);
                let older = listing::visible_entries(&path, &self.settings).map_err(cannot("list", &path))?;
                self.pending.removed.extend(older.iter().filter_map(|entry| Some(folder.join(entry.file_name()?))));
            }
            self.pending.markers.extend(partition_commit.iter().map(|commit| folder.join(&commit.marker)));
            self.written.remove(&folder);
        }
        Ok(())
    }

    /// Shows all rows so far, in a job without checkpoints.
    fn publish(&mut self, occasion: Occasion) -> Result<()> {
        self.plan_commit(Barrier { occasion, watermark: i64::MIN })?;
        self.waiting = None;
        std::mem::take(&mut self.pending).apply(&self.parts.root, &self.records.environment.files)
    }

    fn publish_if_due(&mut self, is_idle: bool) -> Result<()> {
        let waiting = self.waiting.filter(|_| !self.overwrite && !self.parts.are_checkpointed);
        let is_due =
            waiting.is_some_and(|(first, last)| self.settings.rolling.is_due(first, last, self.now(), is_idle));
        if is_due { self.publish(Occasion::Savepoint) } else { Ok(()) }
    }

    fn commit_of(&self, changes: Changes, open: Vec<PathBuf>) -> Commit {
        Commit { root: self.parts.root.clone(), files: self.records.environment.files.clone(), changes, open }
    }
}

impl Sink for FileSink {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let (Settings { partitioning, stored, schema, .. }, now) = (&self.settings, self.now());
        for (kind, mut row) in batch.iter() {
            if !partitioning.keys.is_empty() {
                let field = |column: usize| row::field(row, self.layout.slot(column));
                self.folder.clear();
                partitioning
                    .keys
                    .iter()
                    .for_each(|key| partitioning.write_folder(&mut self.folder, key, field(key.column)));
                self.stored_row.clear();
                write_row(&mut self.stored_row, &schema.fields, stored.iter().map(|&column| field(column)));
                row = &self.stored_row;
            }
            match &mut self.containers {
                Some(containers) => containers.add(&*self.records.encoder, &self.folder, row, &mut self.parts, now)?,
                None => self.parts.append(&self.folder, now, |out| self.records.write(kind, row, out))?,
            }
        }
        self.containers.iter_mut().try_for_each(|containers| containers.tidy(&mut self.parts, now))?;
        self.records.pass_on_warning();
        if !batch.is_empty() {
            self.waiting = Some((self.waiting.map_or(now, |(first, _)| first), now));
        }
        self.publish_if_due(false)
    }

    fn flush(&mut self) -> Result<()> {
        self.publish_if_due(true)
    }

    fn finish(&mut self) -> Result<()> {
        if self.parts.are_checkpointed { Ok(()) } else { self.publish(Occasion::End) }
    }

    fn begin(&mut self, Start { saved, is_resumed, is_checkpointed }: Start<'_>) -> Result<()> {
        self.parts.are_checkpointed = is_checkpointed;
        let Some(Saved { stem, open, written, pending, held }) = saved.map(codec::decode).transpose()? else {
            return Ok(());
        };
        self.commit_of(pending, Vec::new()).commit()?;
        self.parts.reopen(open, is_resumed)?;
        self.parts.stem.millis = self.parts.stem.millis.max(stem.millis + 1);
        (self.written, self.pending.shown) = (written, held);
        if is_resumed {
            self.parts.stem.owner = stem.owner;
            self.parts.remove_strays(&self.pending.shown)?;
        }
        Ok(())
    }

    fn prepare(&mut self, barrier: Barrier) -> Result<Prepared> {
        self.plan_commit(barrier)?;
        let (mut pending, mut held) = (self.pending.clone(), Vec::new());
        self.holds_back = self.overwrite && barrier.occasion != Occasion::End;
        if self.holds_back {
            held = std::mem::take(&mut pending.shown);
        }
        let open = self.parts.open.iter().filter_map(Part::file).chain(held.clone()).collect();
        let transaction = Some(Box::new(self.commit_of(pending.clone(), open)) as Box<dyn Transaction>);
        let (stem, open, written) = (self.parts.stem, self.parts.open.clone(), self.written.clone());
        Ok(Prepared { state: codec::encode(&Saved { stem, open, written, pending, held }), transaction })
    }

    fn confirm(&mut self) {
        if !self.holds_back {
            self.pending = Changes::default();
        }
    }
}
