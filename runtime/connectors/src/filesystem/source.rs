//! Reads a table's files one after another.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use flinkc_core::connector::{Progress, Source};
use flinkc_core::types::Timestamp;
use flinkc_core::value::Fixed;
use flinkc_core::{Batch, Environment, Error, Result};

use super::listing::{self, absolute};
use super::stream::{self, Content, Pipe, STANDARD_INPUT, Stream};
use super::{Settings, cannot};
use crate::format::{Assembler, BadRows, Decoder, Origin, StreamReader};
use crate::{Scan, Table};

pub struct FileSource {
    settings: Settings,
    environment: Environment,
    /// The position and the key of each metadata column.
    metadata: Vec<(usize, String)>,
    reader: StreamReader,
    current: Option<Stream>,
    pending: VecDeque<PathBuf>,
    /// With `source.monitor-interval`, every file found so far.
    found: HashSet<PathBuf>,
    listed_at: Timestamp,
}

impl FileSource {
    pub fn open(
        table: &Table,
        mut settings: Settings,
        (decoder, bad_rows): (Box<dyn Decoder>, BadRows),
        scan: Scan,
        environment: &Environment,
    ) -> Result<Self> {
        if ["-", "/dev/fd/0"].iter().any(|name| settings.path == Path::new(name)) {
            settings.path = STANDARD_INPUT.into();
        }
        bad_rows.dead_letter_path().map_or(Ok(()), |path| check_outside(path, &settings.path))?;
        let origin = |column| settings.stored.binary_search(&column).map_or(Origin::Connector, Origin::Field);
        let origins: Vec<_> = (0..table.columns.len()).map(origin).collect();
        let keys =
            table.columns.iter().enumerate().filter_map(|(index, column)| Some((index, column.metadata.clone()?)));
        let mut source = Self {
            reader: StreamReader::new(decoder, Assembler::new(table, &origins, scan, bad_rows, environment)),
            settings,
            environment: environment.clone(),
            metadata: keys.collect(),
            current: None,
            pending: VecDeque::new(),
            found: HashSet::new(),
            listed_at: (environment.clock)(),
        };
        source.list()?;
        // Opening the first file now finds a second reader of a pipe before any row is read.
        source.open_next()?;
        Ok(source)
    }

    fn list(&mut self) -> Result<()> {
        let is_standard_input = self.settings.path == Path::new(STANDARD_INPUT);
        let mut files = if is_standard_input { vec![STANDARD_INPUT.into()] } else { listing::list(&self.settings)? };
        if self.settings.monitor_interval.is_some() {
            files.retain(|file| self.found.insert(file.clone()));
        }
        self.pending.extend(files);
        Ok(())
    }

    /// Opens the next pending file that may have rows for the job, if there is one.
    fn open_next(&mut self) -> Result<()> {
        let content = Content { is_text: self.reader.reads_text(), encoding: self.settings.encoding };
        while let Some(path) = self.pending.pop_front() {
            let is_standard_input = path == Path::new(STANDARD_INPUT);
            let metadata = if is_standard_input { None } else { Some(fs::metadata(&path)) };
            let metadata = match metadata.transpose().map_err(cannot("read", &path)) {
                Err(error) if self.settings.monitor_interval.is_some() => {
                    self.environment.warn(error.message());
                    continue;
                }
                metadata => metadata?.filter(fs::Metadata::is_file),
            };
            self.reader.restart(&if is_standard_input { "standard input".into() } else { path.to_string_lossy() });
            self.set_constants(&path, metadata.as_ref())?;
            if self.reader.assembler.excludes_input() {
                continue;
            }
            let pipe = || Pipe::open(&path, content).map(|pipe| Box::new(pipe) as Stream);
            let stream = if metadata.is_some() { stream::open_file(&path, content) } else { pipe() };
            self.current = Some(stream.map_err(cannot("read", &path))?);
            break;
        }
        Ok(())
    }

    /// A pipe has no `metadata`: its size is 0, and its time is now.
    fn set_constants(&mut self, path: &Path, metadata: Option<&fs::Metadata>) -> Result<()> {
        let (partitioning, assembler) = (&self.settings.partitioning, &mut self.reader.assembler);
        for key in &partitioning.keys {
            assembler.set_constant(key.column, partitioning.value_in_path(key, path)?);
        }
        for (column, key) in &self.metadata {
            let value = match key.as_str() {
                "file.path" => absolute(path).to_string_lossy().as_bytes().to_vec(),
                "file.name" => path.file_name().unwrap_or_default().to_string_lossy().as_bytes().to_vec(),
                "file.size" => Fixed::new(metadata.map_or(0, fs::Metadata::len)).to_vec(),
                _ => {
                    let age = metadata.and_then(|metadata| metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok());
                    Fixed::new(age.map_or_else(|| (self.environment.clock)().millis(), |age| age.as_millis() as i64))
                        .to_vec()
                }
            };
            assembler.set_constant(*column, Some(value));
        }
        Ok(())
    }

    /// Every file that was found has been read.
    fn look_again(&mut self) -> Result<Progress> {
        self.reader.assembler.report();
        let Some(interval) = self.settings.monitor_interval else { return Ok(Progress::End) };
        let now = (self.environment.clock)();
        if u128::from(now.millis().abs_diff(self.listed_at.millis())) >= interval.as_millis() {
            self.listed_at = now;
            self.list()?;
        }
        Ok(if self.pending.is_empty() { Progress::Idle } else { Progress::More })
    }
}

impl Source for FileSource {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        if self.current.is_none() {
            self.open_next()?;
        }
        let Some(stream) = &mut self.current else { return self.look_again() };
        match self.reader.read(stream, output)? {
            Progress::End => {
                self.current = None;
                if self.pending.is_empty() { self.look_again() } else { Ok(Progress::More) }
            }
            progress => Ok(progress),
        }
    }
}

impl Drop for FileSource {
    /// A job that stops early still tells of the rows that it skipped.
    fn drop(&mut self) {
        self.reader.assembler.report();
    }
}

/// Refuses a dead-letter file that the table would read.
fn check_outside(dead_letters: &Path, table: &Path) -> Result<()> {
    let resolved = |path: &Path| {
        let path = absolute(path);
        let in_resolved_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_resolved_folder).unwrap_or(path)
    };
    let is_read = |inside: &Path| !inside.iter().any(|name| listing::is_hidden(&name.to_string_lossy()));
    if resolved(dead_letters).strip_prefix(resolved(table)).is_ok_and(is_read) {
        let error =
            Error::new(format!("the dead-letter file {} would be read as part of the table", dead_letters.display()));
        return Err(error.with_help("put it outside the table's path, or start its name with _"));
    }
    Ok(())
}
