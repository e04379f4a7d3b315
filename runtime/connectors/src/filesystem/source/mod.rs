//! Reads a table's files one after another.

mod chunks;
mod progress;

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Chunks, Fraction, Intake, Part, Progress, Source};
use flinkc_core::types::Timestamp;
use flinkc_core::{Batch, Environment, Error, Result};

use super::file_reader::FileReader;
use super::glob::Glob;
use super::listing::{self, absolute};
use super::pipe::Pipe;
use super::stream::{self, STANDARD_INPUT, Stream};
use super::{Settings, cannot};
use crate::format::{BadRows, Bookmark, Decoder};
use crate::{Scan, Table};

pub struct FileSource {
    settings: Settings,
    environment: Environment,
    reader: FileReader,
    current: Option<(PathBuf, Cursor)>,
    reads_pipe: bool,
    /// The files that it is done with, by their paths below the table's.
    done: Vec<PathBuf>,
    pending: VecDeque<PathBuf>,
    /// Every file found so far.
    found: HashSet<PathBuf>,
    listed_at: Timestamp,
    /// The file that was opened last.
    part: Part,
    /// The size of the last 0, 1, 2 and more files, once the progress has been asked for.
    last_sizes: Vec<u64>,
}

/// How far the current file has been read.
enum Cursor {
    Open(Stream),
    /// The reader has been put to other use, or other workers have read up to here.
    Parked(Bookmark),
}

/// What a checkpoint has of a source.
struct Position {
    done: Vec<PathBuf>,
    current: Option<(PathBuf, Bookmark)>,
    part: u64,
    is_last_part: bool,
}

flinkc_core::stored_structs!(Position { done, current, part, is_last_part });

impl FileSource {
    pub fn open(
        table: &Table,
        mut settings: Settings,
        (decoder, bad_rows): (Box<dyn Decoder>, BadRows),
        scan: Scan,
        environment: &Environment,
    ) -> Result<Self> {
        if settings.is_standard_input() {
            settings.path = STANDARD_INPUT.into();
        }
        bad_rows.dead_letter_path().map_or(Ok(()), |path| check_outside(path, &settings.path))?;
        let mut source = Self {
            reader: FileReader::new(table, &settings, (decoder, bad_rows), scan, environment),
            settings,
            environment: environment.clone(),
            current: None,
            reads_pipe: false,
            done: Vec::new(),
            pending: VecDeque::new(),
            found: HashSet::new(),
            listed_at: (environment.clock)(),
            part: Part { number: 0, is_last: true },
            last_sizes: Vec::new(),
        };
        // Any other worker only decodes what the leader asks for.
        if environment.seat.leads() {
            source.list()?;
            // Opening the first file now finds a second reader of a pipe before any row is read.
            source.open_next()?;
        }
        Ok(source)
    }

    fn list(&mut self) -> Result<()> {
        let mut files = match self.settings.is_standard_input() {
            true => vec![STANDARD_INPUT.into()],
            false => listing::list(&self.settings, |folder| self.reader.excludes_folder(&self.settings, folder))?,
        };
        files.retain(|file| self.found.insert(file.clone()));
        self.pending.extend(files);
        self.last_sizes.clear();
        Ok(())
    }

    /// Opens the next pending file that may have rows for the job, if there is one.
    fn open_next(&mut self) -> Result<()> {
        let content = self.reader.content;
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
            if !self.reader.start(&self.settings, &path, metadata.as_ref())? {
                continue;
            }
            let pipe = || Pipe::open(&path, content).map(|pipe| Box::new(pipe) as Stream);
            let stream = if metadata.is_some() { stream::open_file(&path, content) } else { pipe() };
            let stream = stream.map_err(cannot("read", &path))?;
            (self.current, self.reads_pipe) = (Some((path, Cursor::Open(stream))), metadata.is_none());
            self.part = Part { number: self.part.number + 1, is_last: self.pending.is_empty() };
            break;
        }
        Ok(())
    }

    fn below_table(&self, file: &Path) -> PathBuf {
        file.strip_prefix(&self.settings.path).unwrap_or(file).into()
    }

    fn in_table(&self, below: &Path) -> PathBuf {
        // No file is below a glob, so those of one are saved with their whole paths.
        if Glob::of(&self.settings.path).is_some() {
            return below.into();
        }
        // Joining an empty path would add a slash.
        if below.as_os_str().is_empty() { self.settings.path.clone() } else { self.settings.path.join(below) }
    }

    fn bookmark(&self) -> Option<Bookmark> {
        self.current.as_ref().filter(|_| !self.reads_pipe).map(|(_, cursor)| match cursor {
            Cursor::Open(_) => self.reader.records.bookmark(),
            Cursor::Parked(bookmark) => bookmark.clone(),
        })
    }

    /// Opens the current file again, if it is parked.
    fn unpark(&mut self) -> Result<()> {
        let Some((path, Cursor::Parked(bookmark))) = self.current.take_if(|(_, it)| matches!(it, Cursor::Parked(_)))
        else {
            return Ok(());
        };
        let stream = self.reopen(&path, &bookmark).map_err(|error| {
            error.at(format_args!("cannot go on reading {}", path.display())).with_help("put the file back as it was")
        })?;
        self.current = Some((path, Cursor::Open(stream)));
        Ok(())
    }

    fn close_file(&mut self) -> Result<Progress> {
        let file = self.current.take().map(|(file, _)| self.below_table(&file));
        self.done.extend(file);
        if self.pending.is_empty() { self.look_again() } else { Ok(Progress::More) }
    }

    fn reopen(&mut self, path: &Path, bookmark: &Bookmark) -> Result<Stream> {
        let (content, unreadable) = (self.reader.content, |cause: std::io::Error| Error::new(cause.to_string()));
        self.reader.start(&self.settings, path, Some(&fs::metadata(path).map_err(unreadable)?))?;
        let mut whole = stream::open_file(path, content).map_err(unreadable)?;
        let mut rest = stream::open_file_at(path, content, bookmark.offset).map_err(unreadable)?;
        self.reader.records.resume(bookmark, &mut whole, &mut rest).map(|()| rest)
    }

    /// Every file that was found has been read.
    fn look_again(&mut self) -> Result<Progress> {
        self.reader.records.assembler.report();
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
        self.unpark()?;
        let Some((_, Cursor::Open(stream))) = &mut self.current else { return self.look_again() };
        match self.reader.records.read(stream, output)? {
            Progress::End => self.close_file(),
            progress => Ok(progress),
        }
    }

    fn save(&self) -> Vec<u8> {
        let current = self.current.as_ref().map(|(file, _)| self.below_table(file)).zip(self.bookmark());
        codec::encode(&Position {
            done: self.done.clone(),
            current,
            part: self.part.number,
            is_last_part: self.part.is_last,
        })
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let Position { done, current, part, is_last_part } = codec::decode(saved)?;
        if self.reads_pipe {
            return Ok(());
        }
        self.found = done.iter().chain(current.iter().map(|(file, _)| file)).map(|file| self.in_table(file)).collect();
        (self.done, self.current, self.part) = (done, None, Part { number: part, is_last: is_last_part });
        self.pending.clear();
        self.list()?;
        self.current = current.map(|(file, bookmark)| (self.in_table(&file), Cursor::Parked(bookmark)));
        self.unpark()
    }

    fn unrepeatable_input(&self) -> Option<String> {
        self.reads_pipe.then(|| self.reader.records.assembler.input_name().into())
    }

    fn part(&self) -> Part {
        self.part
    }

    fn is_within_chunk(&self) -> bool {
        matches!(self.current, Some((_, Cursor::Open(_)))) && self.reader.records.is_within_chunk()
    }

    fn is_large(&self) -> bool {
        const LEAST_CHUNKS: u64 = 2;
        let files = self.current.iter().map(|(file, _)| file).chain(&self.pending);
        let (mut sizes, mut total) = (files.filter_map(|file| fs::metadata(file).ok()), 0);
        sizes.any(|metadata| {
            total += metadata.len();
            total / LEAST_CHUNKS >= self.environment.seat.chunk_bytes
        })
    }

    fn intake(&mut self) -> Intake {
        self.reader.records.assembler.intake()
    }

    fn progress(&mut self) -> Option<Fraction> {
        self.fraction_read()
    }

    fn chunks(&mut self) -> Option<&mut dyn Chunks> {
        Some(self)
    }
}

impl Drop for FileSource {
    /// A job that stops early still tells of the rows that it skipped.
    fn drop(&mut self) {
        self.reader.records.assembler.report();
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
    let glob = Glob::of(table);
    let matches = |inside: &Path| is_read(inside) && glob.as_ref().is_none_or(|glob| glob.admits(inside, false));
    if resolved(dead_letters).strip_prefix(resolved(glob.as_ref().map_or(table, |glob| &glob.root))).is_ok_and(matches)
    {
        let error =
            Error::new(format!("the dead-letter file {} would be read as part of the table", dead_letters.display()));
        return Err(error.with_help("put it outside the table's path, or start its name with _"));
    }
    Ok(())
}
