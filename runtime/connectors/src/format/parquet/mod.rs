//! The format `parquet`, by way of Arrow's arrays.

#[cfg(feature = "parquet")]
mod guard;
#[cfg(feature = "parquet")]
mod pruning;
#[cfg(feature = "parquet")]
mod read;
#[cfg(feature = "parquet")]
mod write;

use std::path::Path;

use flinkc_core::{Field, Result, RowType};

use super::{Decoder, Encoder, Schema};
use crate::features::if_linked;
use crate::options::{Checked, Options};

#[derive(Clone, Copy)]
enum Codec {
    None,
    Snappy,
    Gzip,
    Brotli,
    Lz4,
    Zstd,
}

#[derive(Clone)]
struct Settings {
    fields: RowType,
    /// Whether an `INT96` is the time of day itself, and not that instant in the machine's zone.
    is_utc: bool,
    codec: Codec,
    row_group_bytes: usize,
    page_bytes: Option<usize>,
    has_dictionaries: bool,
    /// The nanoseconds in the unit of every timestamp, in place of that which its precision needs.
    unit: Option<i64>,
}

impl Settings {
    fn new(options: &mut Options, schema: &Schema) -> Checked<Self> {
        let codecs = [
            ("UNCOMPRESSED", Codec::None),
            ("SNAPPY", Codec::Snappy),
            ("GZIP", Codec::Gzip),
            ("BROTLI", Codec::Brotli),
            ("LZ4", Codec::Lz4),
            ("LZ4_RAW", Codec::Lz4),
            ("ZSTD", Codec::Zstd),
        ];
        let mut size = |key| Ok(options.size(key)?.map(|bytes| bytes.clamp(1, 1 << 30) as usize));
        let (row_group_bytes, page_bytes) = (size("block.size")?.unwrap_or(128 << 20), size("page.size")?);
        options.flag("write.int64.timestamp")?;
        options.ignore(&[
            "batch-size",
            "dictionary.page.size",
            "max.padding",
            "validation",
            "writer.max-padding",
            "writer.version",
        ]);
        Ok(Self {
            fields: schema.fields.clone(),
            is_utc: options.flag("utc-timezone")?,
            codec: options.choice("compression", &codecs)?.unwrap_or(Codec::Snappy),
            row_group_bytes,
            page_bytes,
            has_dictionaries: options.boolean("enable.dictionary")?.unwrap_or(true),
            unit: options.choice("timestamp.time.unit", &[("millis", 1_000_000), ("micros", 1000), ("nanos", 1)])?,
        })
    }
}

pub fn decoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Decoder>> {
    let settings = Settings::new(options, schema)?;
    Ok(Box::new(if_linked!("parquet" => read::ParquetDecoder::new(settings), super::Unlinked)))
}

/// The columns that a file says it has.
pub fn columns(path: &Path) -> Result<Vec<Field>> {
    if_linked!("parquet" => read::columns(path), {
        let error = flinkc_core::Error::new("this program was built without the feature `parquet`");
        Err(error.with_help("add it to the features of flinkc, and build again"))
    })
}

pub fn encoder(options: &mut Options, schema: &Schema) -> Checked<Box<dyn Encoder>> {
    let settings = Settings::new(options, schema)?;
    Ok(Box::new(if_linked!("parquet" => write::ParquetEncoder(settings), super::Unlinked)))
}
