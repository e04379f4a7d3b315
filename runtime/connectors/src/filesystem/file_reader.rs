//! Decodes one file after another, and gives their rows the columns that come from paths and metadata.

use std::fs::Metadata;
use std::path::Path;
use std::time::UNIX_EPOCH;

use flinkc_core::value::Fixed;
use flinkc_core::{Environment, Error, Result};

use super::Settings;
use super::listing::absolute;
use super::stream::{Content, display_name};
use crate::format::{Assembler, BadRows, Decoder, Origin, StreamReader};
use crate::{Bound, Scan, Table};

pub struct FileReader {
    pub records: StreamReader,
    pub content: Content,
    /// The position and the key of each column that describes the file.
    metadata: Vec<(usize, String)>,
    /// Those of the filter that are about fields of the format, by their positions there.
    bounds: Vec<Bound>,
    environment: Environment,
}

impl FileReader {
    pub fn new(
        table: &Table,
        settings: &Settings,
        (decoder, bad_rows): (Box<dyn Decoder>, BadRows),
        scan: Scan,
        environment: &Environment,
    ) -> Self {
        let origin = |column| {
            settings.stored.iter().position(|&stored| stored == column).map_or(Origin::Connector, Origin::Field)
        };
        let origins: Vec<_> = (0..table.columns.len()).map(origin).collect();
        let key = |column: usize| Some((column, table.columns[column].metadata.clone()?));
        let in_format = |bound: &Bound| match origins[bound.column] {
            Origin::Field(column) => Some(Bound { column, ..bound.clone() }),
            Origin::Connector => None,
        };
        Self {
            bounds: scan.filter.iter().flat_map(|filter| &filter.bounds).filter_map(in_format).collect(),
            content: Content { is_text: decoder.is_text(), encoding: settings.encoding },
            records: StreamReader::new(decoder, Assembler::new(table, &origins, scan, bad_rows, environment)),
            metadata: (0..origins.len())
                .filter(|&column| origins[column] == Origin::Connector)
                .filter_map(key)
                .collect(),
            environment: environment.clone(),
        }
    }

    /// Whether the filter rules out everything below a folder, by the partition values in its path.
    pub fn excludes_folder(&mut self, settings: &Settings, folder: &Path) -> bool {
        let (partitioning, assembler) = (&settings.partitioning, &mut self.records.assembler);
        let mut known = Vec::new();
        for key in &partitioning.keys {
            // A bad value is left for the first file below to report.
            if let Some(Ok(value)) = partitioning.value_in_folder(key, folder) {
                assembler.set_constant(key.column, value.as_deref());
                known.push(key.column);
            }
        }
        !known.is_empty() && assembler.excludes(|column| known.contains(&column))
    }

    /// Gets ready for a file, and returns whether the filter may keep any of its rows.
    ///
    /// A pipe has no `metadata`: its size is 0, and its time is now.
    pub fn start(&mut self, settings: &Settings, path: &Path, metadata: Option<&Metadata>) -> Result<bool> {
        self.records.restart(&display_name(path));
        self.records.set_chunks(metadata.map(|_| self.environment.seat.chunk_bytes));
        let (partitioning, assembler) = (&settings.partitioning, &mut self.records.assembler);
        for key in &partitioning.keys {
            assembler.set_constant(key.column, partitioning.value_in_path(key, path)?.as_deref());
        }
        for (column, key) in &self.metadata {
            let value = match key.as_str() {
                "file.path" => absolute(path).to_string_lossy().as_bytes().to_vec(),
                "file.name" => path.file_name().unwrap_or_default().to_string_lossy().as_bytes().to_vec(),
                "file.size" => Fixed::new(metadata.map_or(0, Metadata::len)).to_vec(),
                _ => {
                    let age = metadata.and_then(|metadata| metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok());
                    let now = || (self.environment.clock)().millis();
                    Fixed::new(age.map_or_else(now, |age| age.as_millis() as i64)).to_vec()
                }
            };
            assembler.set_constant(*column, Some(&value));
        }
        if assembler.excludes(|_| true) {
            return Ok(false);
        }
        let Some(seeker) = self.records.seeker() else { return Ok(true) };
        if metadata.is_none() {
            let error = Error::new(format!("this format cannot be read from a pipe, such as {}", path.display()));
            return Err(error.with_help("save it to a file"));
        }
        seeker
            .open_file(path, self.bounds.clone())
            .map_err(|error| error.at(format_args!("cannot read {}", path.display())))?;
        Ok(true)
    }
}
