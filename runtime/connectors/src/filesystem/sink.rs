//! Writes a table's files, and decides when they become visible.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use flinkc_core::connector::Sink;
use flinkc_core::row::{self, Layout};
use flinkc_core::value::write_row;
use flinkc_core::{Batch, Environment, Error, Result, RowKind};

use super::parts::Parts;
use super::{Settings, cannot, listing};
use crate::format::{Encoder, charset};
use crate::stdout::write_lines;
use crate::{Insert, Table};

/// How long rows stay invisible at most, when the table does not say: in a job that is idle, and in a busy one.
const IDLE_ROLLOVER: Duration = Duration::from_secs(1);
const BUSY_ROLLOVER: Duration = Duration::from_secs(30 * 60);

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
    let records = Records { encoder, encoding, environment: environment.clone() };
    if ["-", "/dev/stdout"].iter().any(|name| settings.path == Path::new(name)) {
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
    fs::create_dir_all(&settings.path).map_err(cannot("create the folder", &settings.path))?;
    Ok(Box::new(FileSink {
        parts: Parts::new(settings.path.clone(), (environment.clock)().millis(), header, settings.file_size),
        layout: Layout::new(table.columns.iter().map(|column| column.ty.repr())),
        written_folders: static_folder(insert, &settings)?.into_iter().collect(),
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
    Ok(Some(settings.path.join(&*String::from_utf8_lossy(&folder))))
}

/// Turns changes into the bytes of a file.
struct Records {
    encoder: Box<dyn Encoder>,
    encoding: &'static Encoding,
    environment: Environment,
}

impl Records {
    fn write(&mut self, kind: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.encoder.encode(kind, row, out)?;
        out.push(b'\n');
        charset::convert(self.encoding, out, start)
    }

    fn pass_on_warning(&mut self) {
        self.encoder.take_warning().into_iter().for_each(|warning| self.environment.warn(warning));
    }
}

struct StandardOutput {
    records: Records,
    buffer: Vec<u8>,
}

impl Sink for StandardOutput {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        batch.iter().try_for_each(|(kind, row)| self.records.write(kind, row, &mut self.buffer))?;
        self.records.pass_on_warning();
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        write_lines(std::io::stdout().lock(), &self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

struct FileSink {
    settings: Settings,
    records: Records,
    parts: Parts,
    layout: Layout,
    overwrite: bool,
    /// When the first and the last row that is still invisible arrived, in milliseconds.
    waiting: Option<(i64, i64)>,
    written_folders: BTreeSet<PathBuf>,
    folder: Vec<u8>,
    stored_row: Vec<u8>,
}

impl FileSink {
    fn publish(&mut self) -> Result<Vec<PathBuf>> {
        let files = self.parts.publish()?;
        self.written_folders.extend(files.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        self.waiting = None;
        Ok(files)
    }

    /// Publishes if rows have waited for the rollover interval, or none has come for the inactivity interval.
    fn publish_if_due(&mut self, default_rollover: Duration) -> Result<()> {
        // An overwrite takes effect as a whole, at the end.
        let Some((first, last)) = self.waiting.filter(|_| !self.overwrite) else { return Ok(()) };
        let now = (self.records.environment.clock)().millis();
        let has_passed = |since: i64, interval: Duration| u128::from(now.abs_diff(since)) >= interval.as_millis();
        let Settings { rollover_interval, inactivity_interval, .. } = self.settings;
        let default_rollover = if inactivity_interval.is_some() { BUSY_ROLLOVER } else { default_rollover };
        if has_passed(first, rollover_interval.unwrap_or(default_rollover))
            || inactivity_interval.is_some_and(|interval| has_passed(last, interval))
        {
            self.publish()?;
        }
        Ok(())
    }

    fn remove_older_files(&self, folder: &Path, new_files: &HashSet<PathBuf>) -> Result<()> {
        for path in listing::visible_entries(folder, &self.settings).map_err(cannot("list", folder))? {
            if !new_files.contains(&path) {
                let is_folder = path.is_dir() && !path.is_symlink();
                if is_folder { fs::remove_dir_all(&path) } else { fs::remove_file(&path) }
                    .map_err(cannot("remove", &path))?;
            }
        }
        Ok(())
    }
}

impl Sink for FileSink {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let Settings { partitioning, stored, schema, .. } = &self.settings;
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
            self.parts.append(&self.folder, |out| self.records.write(kind, row, out))?;
        }
        self.records.pass_on_warning();
        if !batch.is_empty() {
            let now = (self.records.environment.clock)().millis();
            self.waiting = Some((self.waiting.map_or(now, |(first, _)| first), now));
        }
        self.publish_if_due(BUSY_ROLLOVER)
    }

    fn flush(&mut self) -> Result<()> {
        self.publish_if_due(IDLE_ROLLOVER)
    }

    fn finish(&mut self) -> Result<()> {
        let new_files = HashSet::from_iter(self.publish()?);
        for folder in self.written_folders.iter().filter(|folder| folder.is_dir()) {
            if self.overwrite {
                self.remove_older_files(folder, &new_files)?;
            }
            if let Some(marker) = self.settings.success_file.as_ref().map(|name| folder.join(name)) {
                fs::write(&marker, "").map_err(cannot("write", &marker))?;
            }
        }
        Ok(())
    }
}
