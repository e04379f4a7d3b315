//! Writes Parquet files.

use arrow_array::RecordBatch;
use flinkc_core::{Batch, Error, Kind, Result, RowKind, Value};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::{DEFAULT_PAGE_SIZE, WriterProperties};

use super::{Codec, Settings};
use crate::format::arrow::arrays;
use crate::format::{Container, Encoder};

pub struct ParquetEncoder(pub Settings);

struct FileWriter {
    settings: Settings,
    writer: ArrowWriter<Vec<u8>>,
    /// The rows that the writer has not had yet.
    rows: Batch,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot write Parquet: {cause}"))
}

impl Encoder for ParquetEncoder {
    fn encode(&mut self, _: RowKind, _: &[u8], _: &mut Vec<u8>) -> Result<()> {
        unreachable!("its files are containers")
    }

    fn container(&self) -> Option<Result<Box<dyn Container>>> {
        Some(FileWriter::new(self.0.clone()).map(|writer| Box::new(writer) as Box<dyn Container>))
    }

    fn is_text(&self) -> bool {
        false
    }
}

impl FileWriter {
    fn new(settings: Settings) -> Result<Self> {
        let compression = match settings.codec {
            Codec::None => Compression::UNCOMPRESSED,
            Codec::Snappy => Compression::SNAPPY,
            Codec::Gzip => Compression::GZIP(Default::default()),
            Codec::Brotli => Compression::BROTLI(Default::default()),
            Codec::Lz4 => Compression::LZ4_RAW,
            Codec::Zstd => Compression::ZSTD(Default::default()),
        };
        let properties = WriterProperties::builder()
            .set_compression(compression)
            .set_max_row_group_bytes(Some(settings.row_group_bytes))
            .set_data_page_size_limit(settings.page_bytes.unwrap_or(DEFAULT_PAGE_SIZE))
            .set_dictionary_enabled(settings.has_dictionaries);
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let schema = RecordBatch::from(arrays::of_rows(&settings.fields, &[], settings.unit)?).schema();
        let writer = ArrowWriter::try_new_with_options(Vec::new(), schema, options).map_err(failed)?;
        Ok(Self { settings, writer, rows: Batch::default() })
    }

    fn convert(&mut self) -> Result<()> {
        let (Settings { fields, unit, .. }, rows) = (&self.settings, self.rows.iter());
        let ty = Kind::Row(fields.clone().into()).not_null();
        let rows = arrays::of_rows(fields, &Vec::from_iter(rows.map(|(_, row)| Some(Value::new(&ty, row)))), *unit)?;
        self.rows.clear();
        self.writer.write(&rows.into()).map_err(failed)
    }
}

impl Container for FileWriter {
    fn add(&mut self, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.rows.push(RowKind::Insert, row);
        if self.rows.is_full() {
            self.convert()?;
            out.append(self.writer.inner_mut());
        }
        Ok(())
    }

    fn held_bytes(&self) -> usize {
        self.writer.in_progress_size() + self.rows.bytes()
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.convert()?;
        self.writer.flush().map(|()| out.append(self.writer.inner_mut())).map_err(failed)
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.convert()?;
        self.writer.finish().map(|_| out.append(self.writer.inner_mut())).map_err(failed)
    }
}
