//! What the tests of all connectors share: a folder, a clock that they move, and tables as text.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use flate2::write::GzEncoder;
use flinkc_core::connector::{Progress, Sink, Source};
use flinkc_core::types::{Timestamp, Zone};
use flinkc_core::value::{BytesAs, write_row};
use flinkc_core::{Batch, Environment, Field, Kind, Result, RowKind, RowType, Value};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use tempfile::TempDir;

use crate::{Column, Insert, Scan, Table, open_sink, open_source};

pub type Pairs<'a> = &'a [(&'a str, &'a str)];

/// A table of nullable columns.
pub fn table(columns: &[(&str, Kind)], options: Pairs<'_>) -> Table {
    let column =
        |(name, kind): &(&str, Kind)| Column { name: (*name).into(), ty: kind.clone().nullable(), metadata: None };
    let options = options.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    Table {
        name: "t".into(),
        columns: columns.iter().map(column).collect(),
        partition_keys: vec![],
        primary_key: vec![],
        event_time: None,
        options,
    }
}

pub fn row_type(table: &Table) -> RowType {
    RowType::new(table.columns.iter().map(|column| Field::new(&column.name, column.ty.clone())).collect())
}

pub fn full_scan(table: &Table) -> Scan {
    Scan { columns: (0..table.columns.len()).collect(), filter: None }
}

/// Each row as in `(1, tea)`.
pub fn shown(table: &Table, batch: &Batch) -> Vec<String> {
    let ty = Kind::Row(row_type(table).into()).not_null();
    batch.iter().map(|(_, row)| Value::new(&ty, row).display(&Zone::UTC, BytesAs::Hex).to_string()).collect()
}

/// Inserts into a table whose columns are all strings.
pub fn batch_of<const N: usize>(table: &Table, rows: &[[Option<&str>; N]]) -> Batch {
    let (ty, mut batch) = (row_type(table), Batch::default());
    for fields in rows {
        let mut row = Vec::new();
        write_row(&mut row, &ty, *fields);
        batch.push(RowKind::Insert, &row);
    }
    batch
}

/// Reads until the source is idle or has ended.
pub fn drain(source: &mut dyn Source) -> Result<(Batch, Progress)> {
    let mut all = Batch::default();
    loop {
        let mut batch = Batch::default();
        let progress = source.read(&mut batch)?;
        all.append(&batch);
        if progress != Progress::More {
            return Ok((all, progress));
        }
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

pub struct World {
    folder: TempDir,
    millis: Arc<AtomicI64>,
    warnings: Arc<Mutex<String>>,
    pub environment: Environment,
}

impl World {
    pub fn new() -> Self {
        let (millis, warnings) = (Arc::new(AtomicI64::new(1_700_000_000_000)), Arc::new(Mutex::new(String::new())));
        let (clock, log) = (millis.clone(), warnings.clone());
        let environment = Environment {
            clock: Arc::new(move || Timestamp::from_millis(clock.load(Ordering::Relaxed))),
            warnings: Arc::new(move |text| log.lock().unwrap().extend([text, "\n"])),
            ..Environment::new(Some("UTC")).unwrap()
        };
        Self { folder: TempDir::new().unwrap(), millis, warnings, environment }
    }

    pub fn pass(&self, millis: i64) {
        self.millis.fetch_add(millis, Ordering::Relaxed);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The text without the path of the folder.
    pub fn relative(&self, text: impl ToString) -> String {
        text.to_string().replace(self.path("").to_str().unwrap(), "")
    }

    /// The warnings since the last call.
    pub fn warnings(&self) -> String {
        self.relative(std::mem::take(&mut *self.warnings.lock().unwrap()))
    }

    pub fn save(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// A table at `name` in the folder, in CSV unless the options name a format.
    pub fn table(&self, name: &str, columns: &[(&str, Kind)], options: Pairs<'_>) -> Table {
        let path = self.path(name);
        table(
            columns,
            &[&[("connector", "filesystem"), ("path", path.to_str().unwrap()), ("format", "csv")], options].concat(),
        )
    }

    pub fn source(&self, table: &Table) -> Result<Box<dyn Source>> {
        open_source(table, full_scan(table), &self.environment)
    }

    pub fn sink(&self, table: &Table, insert: &Insert) -> Box<dyn Sink> {
        open_sink(table, insert, &self.environment).unwrap()
    }

    pub fn batch(&self, table: &Table) -> Result<Batch> {
        Ok(drain(&mut *self.source(table)?)?.0)
    }

    /// All rows one after another, or the error with its help.
    pub fn read(&self, table: &Table) -> Result<String, String> {
        self.batch(table).map(|batch| shown(table, &batch).concat()).map_err(|error| self.relative(error))
    }

    pub fn write(&self, table: &Table, insert: &Insert, batch: &Batch) -> Result<()> {
        self.pass(1);
        let mut sink = self.sink(table, insert);
        sink.write(batch)?;
        sink.finish()
    }

    /// Every file below `name`, hidden ones too, in order.
    pub fn files(&self, name: &str) -> Vec<PathBuf> {
        let (mut files, mut pending) = (Vec::new(), vec![self.path(name)]);
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => files.push(path),
            }
        }
        files.sort();
        files
    }

    /// The bytes of every file below `name`.
    pub fn contents(&self, name: &str) -> Vec<u8> {
        self.files(name).into_iter().flat_map(|file| fs::read(file).unwrap()).collect()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in: {text}");
}
