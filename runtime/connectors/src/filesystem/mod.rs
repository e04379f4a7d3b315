//! The `filesystem` connector: a file, a folder of files, a named pipe or standard input.

mod commit;
mod compression;
mod containers;
mod file_reader;
mod glob;
pub mod infer;
mod listing;
mod partition;
pub mod partition_commit;
mod parts;
mod pipe;
mod records;
mod rolling;
mod sink;
mod source;
mod statistics;
mod stream;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs::Encoding;
use flinkc_core::checkpoint::cannot;
use flinkc_core::error::quoted;
use flinkc_core::{DataType, Error, Kind};
use regex_automata::meta::Regex;

use crate::format::{BadRows, Decoder, EXACT_VALUES, Format, Medium, Schema, charset};
use crate::options::{Checked, Options};
use crate::{Accepts, Connector, Insert, SinkPlan, SourcePlan, SourceTraits, Table, TableError};
use partition::Partitioning;
use partition_commit::PartitionCommit;
use rolling::Rolling;

pub const CONNECTOR: Connector = Connector {
    name: "filesystem",
    metadata: |options| {
        let of_format = Format::chosen(options, Medium::Files)?.map_or(Vec::new(), Format::metadata);
        Ok(METADATA.iter().cloned().chain(of_format).map(|(key, ty)| (key.into(), ty)).collect())
    },
    source: Some(plan_source),
    sink: Some(plan_sink),
    statistics: Some(statistics::gather),
};

const METADATA: &[(&str, DataType)] = &[
    ("file.path", Kind::STRING.not_null()),
    ("file.name", Kind::STRING.not_null()),
    ("file.size", Kind::BigInt.not_null()),
    ("file.modification-time", Kind::TimestampLtz(3).not_null()),
];

const ENGINE_OPTIONS: &[&str] = &[
    "auto-compaction",
    "compaction.file-size",
    "compaction.parallelism",
    "scan.parallelism",
    "sink.parallelism",
    "sink.rolling-policy.check-interval",
    "sink.shuffle-by-partition.enable",
];

/// The connector's options, for reading and writing alike, and what follows from the table's columns.
struct Settings {
    path: PathBuf,
    format: Option<&'static Format>,
    /// The column of the table that each of the schema's fields is, with those of its metadata last.
    stored: Vec<usize>,
    schema: Schema,
    partitioning: Partitioning,
    encoding: Option<&'static Encoding>,
    path_pattern: Option<Regex>,
    monitor_interval: Option<Duration>,
    reports_statistics: bool,
    is_exact: bool,
    rolling: Rolling,
    partition_commit: Option<PartitionCommit>,
}

impl Settings {
    fn new(table: &Table, options: &mut Options) -> Checked<Self> {
        options.ignore(ENGINE_OPTIONS);
        if table.is_inferred() {
            options.is_set(crate::INFERRED_OPTION);
        }
        let is_stored =
            |&column: &usize| table.columns[column].metadata.is_none() && !table.partition_keys.contains(&column);
        let mut stored: Vec<_> = (0..table.columns.len()).filter(is_stored).collect();
        if stored.is_empty() {
            let help = "add one that is neither metadata nor a partition key";
            return Err(TableError::of_table("the table has no column for its files to hold", help));
        }
        let mut schema = Schema::from(table.row_of(&stored));
        schema.key = table.primary_key.iter().filter_map(|column| stored.binary_search(column).ok()).collect();
        for (index, column) in table.columns.iter().enumerate() {
            if let Some(key) = column.metadata.as_ref().filter(|_| !table.is_constant_per_file(index)) {
                schema.metadata.push(key.clone());
                stored.push(index);
            }
        }
        let path = path(options)?;
        let format = Format::chosen(options, Medium::Files)?;
        let is_raw = format.is_some_and(|format| format.name == "raw");
        let raw_charset = if is_raw { charset::option(options, "raw.charset")? } else { None };
        let monitor_interval = options.duration("source.monitor-interval")?;
        if monitor_interval == Some(Duration::ZERO) {
            let message = "'source.monitor-interval' must be longer than 0";
            return options.refuse("source.monitor-interval", message, "leave it out to read the files once");
        }
        Ok(Self {
            path,
            format,
            schema,
            stored,
            partitioning: Partitioning::new(table, options)?,
            encoding: charset::option(options, "encoding")?.or(raw_charset),
            path_pattern: options.pattern("source.path.regex-pattern")?,
            monitor_interval,
            reports_statistics: options
                .choice("source.report-statistics", &[("ALL", true), ("NONE", false)])?
                .unwrap_or(true),
            is_exact: options.flag(EXACT_VALUES)?,
            rolling: Rolling::new(options)?,
            partition_commit: PartitionCommit::new(options)?,
        })
    }

    fn is_changelog(&self) -> bool {
        self.format.is_some_and(|format| format.is_changelog)
    }

    fn is_standard_input(&self) -> bool {
        ["-", "/dev/fd/0", stream::STANDARD_INPUT].iter().any(|name| self.path == Path::new(name))
    }

    /// The format's decoder, if the format is known yet.
    fn decoder(&self, options: &mut Options) -> Checked<Option<(Box<dyn Decoder>, BadRows)>> {
        let decoder = self.format.map(|format| format.decoder(options, &self.schema)).transpose()?;
        Ok(decoder.map(|(decoder, bad_rows)| (decoder, bad_rows.exact(self.is_exact))))
    }
}

fn path(options: &mut Options) -> Checked<PathBuf> {
    let Some(path) = options.required("path", "orders.csv")? else { return Ok(PathBuf::new()) };
    let error = match local_path(&path) {
        Ok("") => Error::new("the path is empty").with_help("name a file or folder, or '-' for standard input"),
        Ok(local) => return Ok(local.into()),
        Err(error) => error,
    };
    Err(options.invalid("path", error))
}

/// A path or a `file:` URL as a path.
pub fn local_path(path: &str) -> flinkc_core::Result<&str> {
    let local =
        ["file://localhost", "file://", "file:"].iter().find_map(|scheme| path.strip_prefix(scheme)).unwrap_or(path);
    match local.split_once("://") {
        Some((scheme, _)) if scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
            Err(Error::new(format!("the file system {} is not supported yet", quoted(scheme)))
                .with_help("use a local path"))
        }
        _ => Ok(local),
    }
}

fn plan_source<'t>(table: &'t Table, options: &mut Options) -> Checked<SourcePlan<'t>> {
    let settings = Settings::new(table, options)?;
    let decoder = settings.decoder(options)?;
    // The plan was made for inserts.
    if settings.is_changelog() && options.is_variable("format") {
        let message = "a changelog format cannot come from the environment, since the plan depends on it";
        return options.refuse("format", message, "write its name in the table's options");
    }
    let upserts = decoder.as_ref().is_some_and(|(decoder, _)| decoder.gives_upserts());
    let traits = SourceTraits {
        bounded: !options.is_set("source.monitor-interval"),
        updating: settings.is_changelog(),
        upserts,
        // An upsert that fails a filter must still replace its row.
        takes_filter: !upserts,
        prunes_fields: settings.format.is_some_and(|format| format.finds_fields_by_name || format.name == "avro"),
        takes_bounds: settings.format.is_some_and(|format| format.name == "parquet"),
        finds_keys: false,
    };
    Ok(SourcePlan {
        traits,
        open: Box::new(move |scan, environment| {
            let decoder = decoder.expect("a running job knows its format");
            Ok(Box::new(source::FileSource::open(table, settings, decoder, scan, environment)?))
        }),
    })
}

fn plan_sink<'t>(table: &'t Table, insert: &'t Insert, options: &mut Options) -> Checked<SinkPlan<'t>> {
    if let Some(column) = table.columns.iter().find(|column| column.metadata.is_some()) {
        let help = "declare the column as METADATA VIRTUAL";
        return Err(TableError::of_column(&column.name, "the metadata of a file cannot be written", help));
    }
    let settings = Settings::new(table, options)?;
    let encoder = settings.format.map(|format| format.encoder(options, &settings.schema)).transpose()?;
    Ok(SinkPlan {
        accepts: if settings.is_changelog() { Accepts::Retractions } else { Accepts::Inserts },
        open: Box::new(move |environment| {
            let encoder = encoder.expect("a running job knows its format");
            sink::open(table, insert, settings, encoder, environment)
        }),
    })
}
