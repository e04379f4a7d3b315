//! The sink that prints a query's result.

mod final_table;
mod grid;
mod lines;
mod row_bag;
mod statement;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::str::FromStr;

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Barrier, Prepared, Sink, Start};
use flinkc_core::error::{nearest, quoted};
use flinkc_core::types::Zone;
use flinkc_core::value::Row;
use flinkc_core::{Batch, Environment, Error, Field, Kind, Result, RowKind, RowType};

pub use self::final_table::FinalTable;
pub use self::statement::STATEMENT_COLUMN;

/// How a result is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Aligned columns, for people.
    #[default]
    Table,
    /// Each change with its kind, as in `+I[Alice, 1]`.
    Changelog,
    /// RFC 4180, with a header.
    Csv,
    /// One JSON object a line.
    Json,
    /// A JSON header, then each change as a JSON array of its kind and its values as text.
    Strings,
}

impl Format {
    /// The name of each format.
    pub const NAMES: [&str; 5] = ["table", "changelog", "csv", "json", "strings"];
    const ALL: [Self; 5] = [Self::Table, Self::Changelog, Self::Csv, Self::Json, Self::Strings];

    /// Whether it shows only the final rows of a result that ends.
    pub fn shows_final_rows(self) -> bool {
        !matches!(self, Self::Changelog | Self::Strings)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        found.map(|index| Self::ALL[index]).ok_or_else(|| {
            let guess = nearest(name, Self::NAMES).map_or(String::new(), |near| format!("did you mean '{near}'? "));
            Error::new(format!("{} is not an output format", quoted(name)))
                .with_help(format!("{guess}the formats are {}", Self::NAMES.join(", ")))
        })
    }
}

/// What is known of a result before its first row.
#[derive(Clone, Debug)]
pub struct ResultTable {
    /// The columns.
    pub fields: Vec<Field>,
    /// The type of each column, as the header of [`Format::Strings`] prints it.
    pub type_names: Vec<String>,
    /// Whether it holds updates and deletes. A `-U` must then precede each `+U`.
    pub updating: bool,
    /// Whether it ends.
    pub bounded: bool,
}

impl ResultTable {
    /// That of `EXPLAIN ANALYZE`, which has a row for each line.
    pub fn of_text() -> Self {
        let fields = vec![Field::new("result", Kind::STRING.not_null())];
        Self { fields, type_names: vec!["STRING NOT NULL".into()], updating: false, bounded: true }
    }
}

/// A sink that prints `result` to `out`.
///
/// As a table, CSV or JSON, an updating result shows its final rows if it ends, and otherwise each change.
pub fn open(
    format: Format,
    result: ResultTable,
    out: Box<dyn Write + Send>,
    environment: &Environment,
) -> Box<dyn Sink> {
    let (zone, with_kinds) = (environment.zone.clone(), result.updating && !result.bounded);
    let printer: Box<dyn Printer> = match format {
        Format::Table if statement::is_statement(&result.fields) => {
            Box::new(statement::Statement(lines::Cells::new(zone)))
        }
        Format::Table => Box::new(grid::Grid::new(&result.fields, with_kinds, zone)),
        Format::Changelog => Box::new(lines::Changelog::new(zone)),
        Format::Csv => Box::new(lines::Csv::new(with_kinds, zone)),
        Format::Json => Box::new(lines::Json::new(with_kinds)),
        Format::Strings => Box::new(lines::Strings::new(zone)),
    };
    let mut buffer = Vec::new();
    printer.header(&mut buffer, &result);
    let shows_final_rows = result.updating && result.bounded && format.shows_final_rows();
    Box::new(Console {
        final_table: shows_final_rows.then(|| FinalTable::new(environment)),
        ty: RowType::new(result.fields),
        type_names: result.type_names,
        has_rows: false,
        printer,
        buffer,
        out,
    })
}

/// These rows as [`Format::Table`] prints them.
pub fn aligned<'a>(ty: &RowType, rows: impl IntoIterator<Item = &'a [u8]>, zone: Zone) -> Result<String> {
    let (mut grid, mut text) = (grid::Grid::new(ty.fields(), false, zone), Vec::new());
    rows.into_iter().try_for_each(|row| grid.row(&mut text, RowKind::Insert, Row::new(ty, row)))?;
    grid.footer(&mut text);
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Turns rows into the text of one format.
trait Printer: Send {
    fn header(&self, _out: &mut Vec<u8>, _result: &ResultTable) {}

    fn row(&mut self, out: &mut Vec<u8>, kind: RowKind, row: Row<'_>) -> Result<()>;

    /// Prints any rows that it held back.
    fn release(&mut self, _out: &mut Vec<u8>) {}

    /// Marks the result as complete.
    fn footer(&mut self, _out: &mut Vec<u8>) {}
}

struct Console {
    ty: RowType,
    type_names: Vec<String>,
    final_table: Option<FinalTable>,
    has_rows: bool,
    printer: Box<dyn Printer>,
    buffer: Vec<u8>,
    out: Box<dyn Write + Send>,
}

impl Console {
    const BUFFER_BYTES: usize = 64 << 10;

    fn print(&mut self, kind: RowKind, row: &[u8]) -> Result<()> {
        self.has_rows = true;
        self.printer.row(&mut self.buffer, kind, Row::new(&self.ty, row))?;
        if self.buffer.len() < Self::BUFFER_BYTES { Ok(()) } else { self.drain() }
    }

    fn drain(&mut self) -> Result<()> {
        let written = self.out.write_all(&self.buffer).and_then(|()| self.out.flush());
        self.buffer.clear();
        written.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Error::closed_output(),
            _ => Error::new(format!("cannot write the result: {error}")),
        })
    }
}

impl Sink for Console {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        for (kind, row) in batch.iter() {
            match &mut self.final_table {
                Some(table) => table.apply(kind, row),
                None => self.print(kind, row)?,
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.printer.release(&mut self.buffer);
        self.drain()
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(table) = self.final_table.take() {
            table.rows().try_for_each(|row| self.print(RowKind::Insert, row))?;
        }
        self.printer.footer(&mut self.buffer);
        self.drain()
    }

    fn begin(&mut self, start: Start<'_>) -> Result<()> {
        let (Some(table), Some(saved)) = (&mut self.final_table, start.saved) else { return Ok(()) };
        let (types, rows): (Vec<String>, Vec<Vec<u8>>) = codec::decode(saved)?;
        if types != self.type_names {
            return Err(Error::new("the snapshot has the result so far, with other columns than the query")
                .with_help("print the changes from here on, with `--format changelog`"));
        }
        rows.iter().for_each(|row| table.apply(RowKind::Insert, row));
        Ok(())
    }

    fn prepare(&mut self, _: Barrier) -> Result<Prepared> {
        let Some(table) = &self.final_table else { return self.flush().map(|()| Prepared::default()) };
        let rows: Vec<Vec<u8>> = table.rows().map(Into::into).collect();
        Ok(Prepared { state: codec::encode(&(self.type_names.clone(), rows)), transaction: None })
    }
}

/// A failed job still shows the rows that it produced, but no footer, lone header or unfinished final table,
/// each of which would pass for a complete result.
impl Drop for Console {
    fn drop(&mut self) {
        if self.has_rows {
            // The job's own error is the one to report.
            _ = self.flush();
        }
    }
}
