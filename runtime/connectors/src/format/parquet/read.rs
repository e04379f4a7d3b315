//! Reads the wanted columns of the wanted row groups.

use std::collections::VecDeque;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType as Arrow, Field, FieldRef, Schema, TimeUnit};
use flinkc_core::checkpoint::codec;
use flinkc_core::connector::Progress;
use flinkc_core::types::{Zone, quote_identifier};
use flinkc_core::{Error, Kind, Result, RowKind};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as Physical;

use super::guard::guarded;
use super::{Settings, pruning};
use crate::Bound;
use crate::format::arrow::columns::{Column, INT96_ZONE, position};
use crate::format::datum::entry_types;
use crate::format::{Decoder, Input, Output, Seeker, Unit};

const BATCH_ROWS: usize = 1024;
const SAMPLED_GROUPS: usize = 4;

pub struct ParquetDecoder {
    settings: Settings,
    zone: Option<Zone>,
    open: Option<OpenFile>,
}

struct OpenFile {
    file: File,
    metadata: ArrowReaderMetadata,
    /// The row groups that are still to be started.
    groups: VecDeque<usize>,
    /// How many rows of each are read.
    limit: usize,
    reader: Option<ParquetRecordBatchReader>,
    /// How many rows of the file have been read or passed over.
    passed: u64,
}

impl ParquetDecoder {
    pub fn new(settings: Settings) -> Self {
        Self { zone: (!settings.is_utc).then(Zone::system), settings, open: None }
    }
}

/// Without the writer's own Arrow types, each type of Parquet comes as just one of Arrow.
fn plain_metadata(file: &File) -> parquet::errors::Result<ArrowReaderMetadata> {
    ArrowReaderMetadata::load(file, ArrowReaderOptions::new().with_skip_arrow_metadata(true))
}

pub fn columns(path: &Path) -> Result<Vec<flinkc_core::Field>> {
    let file = File::open(path).map_err(|cause| Error::new(cause.to_string()))?;
    let columns = crate::format::arrow::columns_of(guarded(|| plain_metadata(&file))?.schema().fields());
    columns.map_err(|error| error.with_help("declare the other columns with CREATE TABLE"))
}

impl Seeker for ParquetDecoder {
    fn open_file(&mut self, path: &Path, bounds: Vec<Bound>) -> Result<()> {
        let file = File::open(path).map_err(|cause| Error::new(cause.to_string()))?;
        let is_finest = |kind: &Kind| matches!(kind, Kind::Timestamp(7..) | Kind::TimestampLtz(7..));
        let has_nanos = self.settings.fields.fields().iter().any(|field| field.ty.kind.contains(&is_finest));
        self.open = Some(guarded(|| -> parquet::errors::Result<_> {
            let plain = plain_metadata(&file)?;
            let metadata = with_int96(plain, if has_nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond })?;
            let groups = pruning::row_groups(&metadata, &self.settings.fields, &bounds).into();
            Ok(OpenFile { file, metadata, groups, limit: usize::MAX, reader: None, passed: 0 })
        })?);
        Ok(())
    }

    fn rows(&self) -> u64 {
        self.open.as_ref().map_or(0, |open| open.metadata.metadata().file_metadata().num_rows() as u64)
    }

    fn sample(&mut self, rows: usize) {
        if let Some(OpenFile { groups, limit, .. }) = &mut self.open {
            *groups = groups.iter().copied().step_by(groups.len().div_ceil(SAMPLED_GROUPS).max(1)).collect();
            *limit = rows / groups.len().max(1);
        }
    }

    fn read(&mut self, output: &mut Output<'_>) -> Result<Progress> {
        let (Some(open), fields) = (&mut self.open, self.settings.fields.fields()) else { return Ok(Progress::End) };
        let wanted = Vec::from_iter(output.wanted_fields().map(|field| &fields[field]));
        let next = open.next_batch(&wanted);
        output.count_row(open.passed + 1);
        let Some(batch) = next.map_err(|error| output.locate(0, &error))? else { return Ok(Progress::End) };
        let column = |field: &flinkc_core::Field| match position(batch.schema_ref().fields(), &field.name) {
            Some(index) => Column::new(batch.column(index), &field.ty.kind, self.zone.as_ref()),
            None => Column::ABSENT,
        };
        let columns = Vec::from_iter(fields.iter().map(column));
        if let Some(field) = wanted.iter().find(|field| position(batch.schema_ref().fields(), &field.name).is_none()) {
            output.warn(0, "no column", || {
                format!("the file has no column {}, so that is NULL", quote_identifier(&field.name))
            });
        }
        for index in 0..batch.num_rows() {
            open.passed += 1;
            output.count_row(open.passed);
            output.push(RowKind::Insert, 0..0, |target, row, remarks| {
                columns[target.field].read(index, &target.ty.kind, row, target.slot, remarks)
            })?;
        }
        Ok(Progress::More)
    }
}

impl OpenFile {
    fn next_batch(&mut self, wanted: &[&flinkc_core::Field]) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(batch) = guarded(|| self.reader.as_mut().and_then(Iterator::next).transpose())? {
                return Ok(Some(batch));
            }
            let Some(group) = self.groups.pop_front() else { return Ok(None) };
            let sizes = self.metadata.metadata().row_groups()[..=group].iter().map(|group| group.num_rows() as u64);
            let (start, end) = sizes.fold((0, 0u64), |(_, end), rows| (end, end.saturating_add(rows)));
            if end <= self.passed {
                continue;
            }
            let (mut leaves, all) = (Leaves::default(), self.metadata.schema().fields());
            for (index, field) in all.iter().enumerate() {
                let column = wanted.iter().find(|column| position(all, &column.name) == Some(index));
                leaves.visit(field.data_type(), column.map(|column| &column.ty.kind));
            }
            self.passed = self.passed.max(start);
            let file = self.file.try_clone().map_err(|cause| Error::new(cause.to_string()))?;
            self.reader = Some(guarded(|| {
                ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
                    .with_projection(ProjectionMask::leaves(self.metadata.parquet_schema(), leaves.wanted))
                    .with_row_groups(vec![group])
                    .with_offset((self.passed - start) as usize)
                    .with_limit(self.limit.min((end - self.passed) as usize))
                    .with_batch_size(BATCH_ROWS)
                    .build()
            })?);
        }
    }

    /// What tells it from a file that has taken its place.
    fn fingerprint(&self) -> u64 {
        let groups = self.metadata.metadata().row_groups().iter();
        let sizes = Vec::from_iter(groups.map(|group| (group.num_rows(), group.compressed_size())));
        xxhash_rust::xxh3::xxh3_64(&codec::encode(&sizes))
    }
}

/// Counts the file's columns, and notes those that a SQL type needs.
#[derive(Default)]
struct Leaves {
    seen: usize,
    wanted: Vec<usize>,
}

impl Leaves {
    fn visit(&mut self, ty: &Arrow, kind: Option<&Kind>) {
        let (first, found) = (self.seen, self.wanted.len());
        match (ty, kind) {
            (Arrow::List(item), Some(Kind::Array(element))) => self.visit(item.data_type(), Some(&element.kind)),
            (Arrow::List(item), _) => self.visit(item.data_type(), kind),
            (Arrow::Map(entries, _), _) if let Arrow::Struct(halves) = entries.data_type() => {
                let kinds =
                    kind.and_then(entry_types).map_or([kind; 2], |(key, value)| [Some(&key.kind), Some(&value.kind)]);
                halves.iter().zip(kinds).for_each(|(half, kind)| self.visit(half.data_type(), kind));
            }
            (Arrow::Struct(fields), _) => {
                for (index, field) in fields.iter().enumerate() {
                    let inner = match kind {
                        Some(Kind::Row(row)) => row
                            .fields()
                            .iter()
                            .find(|it| position(fields, &it.name) == Some(index))
                            .map(|it| &it.ty.kind),
                        other => other,
                    };
                    self.visit(field.data_type(), inner);
                }
            }
            _ => self.seen += 1,
        }
        // Even a group with no wanted field must tell whether it is NULL.
        self.wanted.extend((kind.is_some() && self.wanted.len() == found && self.seen > first).then_some(first));
    }
}

/// Marks each `INT96`, and reads it in this unit. Nanoseconds would not reach the years 1 and 9999.
fn with_int96(plain: ArrowReaderMetadata, unit: TimeUnit) -> parquet::errors::Result<ArrowReaderMetadata> {
    fn mark(field: &FieldRef, are_int96: &mut dyn Iterator<Item = bool>, unit: TimeUnit) -> FieldRef {
        let ty = match field.data_type() {
            Arrow::List(item) => Arrow::List(mark(item, are_int96, unit)),
            Arrow::Map(entries, is_sorted) => Arrow::Map(mark(entries, are_int96, unit), *is_sorted),
            Arrow::Struct(fields) => Arrow::Struct(fields.iter().map(|field| mark(field, are_int96, unit)).collect()),
            _ if are_int96.next() == Some(true) => Arrow::Timestamp(unit, Some(INT96_ZONE.into())),
            other => other.clone(),
        };
        Arc::new(Field::clone(field).with_data_type(ty))
    }
    let mut are_int96 = plain.parquet_schema().columns().iter().map(|leaf| leaf.physical_type() == Physical::INT96);
    if !are_int96.clone().any(|is_int96| is_int96) {
        return Ok(plain);
    }
    let fields = Vec::from_iter(plain.schema().fields().iter().map(|field| mark(field, &mut are_int96, unit)));
    ArrowReaderMetadata::try_new(
        plain.metadata().clone(),
        ArrowReaderOptions::new().with_schema(Schema::new(fields).into()),
    )
}

impl Decoder for ParquetDecoder {
    fn decode(&mut self, _: Input<'_>, _: &mut Output<'_>) -> Result<usize> {
        unreachable!("a seeker gets no stream")
    }

    fn seeker(&mut self) -> Option<&mut dyn Seeker> {
        Some(self)
    }

    fn unit(&self) -> Unit {
        Unit::Row
    }

    fn restart(&mut self) {
        self.open = None;
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.open.as_ref().map(|open| (open.passed, open.fingerprint())))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        match (codec::decode::<Option<(u64, u64)>>(saved)?, &mut self.open) {
            (Some((passed, fingerprint)), Some(open)) if fingerprint == open.fingerprint() => open.passed = passed,
            (Some(_), Some(_)) => return Err(Error::new("it has been replaced since it was read up to here")),
            _ => {}
        }
        Ok(())
    }

    fn is_text(&self) -> bool {
        false
    }
}
