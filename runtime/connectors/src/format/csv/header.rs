//! Recognizes a header, and matches a table's columns with it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use flinkc_core::error::{nearest, quoted};
use flinkc_core::types::quote_identifier;
use flinkc_core::{Error, Result, RowType};

use super::decode::Reader;
use crate::format::Output;

/// Where an input has the table's columns.
pub struct Columns {
    names: Vec<String>,
    pub are_text: Vec<bool>,
    /// For each column, the position of its field in a record.
    pub positions: Vec<usize>,
    /// The number of fields in a record.
    pub width: usize,
    /// The cells of the header, if the input has one.
    pub header: Option<Vec<String>>,
}

impl Columns {
    /// The position of a column that the input lacks.
    pub const ABSENT: usize = usize::MAX;

    pub fn new(fields: &RowType) -> Self {
        let names = fields.fields().iter().map(|field| field.name.clone()).collect();
        let are_text = fields.fields().iter().map(|field| field.ty.kind.is_text()).collect();
        let mut columns = Self { names, are_text, positions: Vec::new(), width: 0, header: None };
        columns.match_by_position();
        columns
    }

    pub fn match_by_position(&mut self) {
        (self.positions, self.width, self.header) = ((0..self.names.len()).collect(), self.names.len(), None);
    }

    /// Goes by the [`column_names`] of a header, which may lack some columns.
    pub fn match_by_name(&mut self, cells: Vec<String>) {
        let found: HashMap<String, usize> = column_names(&cells).into_iter().zip(0..).collect();
        self.positions = self.names.iter().map(|name| found.get(name).copied().unwrap_or(Self::ABSENT)).collect();
        (self.width, self.header) = (self.width_of(&cells), Some(cells));
    }

    /// A delimiter at the end of the header need not be at the end of every row.
    fn width_of(&self, cells: &[String]) -> usize {
        let last = cells.iter().rposition(|cell| !cell.trim().is_empty()).unwrap_or(0);
        cells.len() - usize::from(last + 2 == cells.len() && !self.positions.contains(&(last + 1)))
    }

    /// Goes by a header that an earlier run has read, whose table may have had other columns.
    pub fn match_again(&mut self, cells: Vec<String>, width: usize) -> Result<()> {
        let found = self.find(&cells);
        match found.iter().position(Vec::is_empty) {
            None => self.positions = found.iter().map(|cells| cells[0]).collect(),
            Some(_) if width == self.names.len() => {}
            Some(column) => {
                return Err(Error::new(format!("the header has no column {}", quote_identifier(&self.names[column]))));
            }
        }
        (self.width, self.header) = (width, Some(cells));
        Ok(())
    }

    /// For each column, the cells that name it: those with its very name, or else with a name like it.
    fn find(&self, cells: &[String]) -> Vec<Vec<usize>> {
        let mut alike = HashMap::<_, Vec<_>>::new();
        cells.iter().enumerate().for_each(|(position, cell)| alike.entry(fold(cell)).or_default().push(position));
        let cells_of = |name: &String| {
            let alike = alike.get(&fold(name)).cloned().unwrap_or_default();
            let exact: Vec<_> = alike.iter().copied().filter(|&position| cells[position].trim() == name).collect();
            if exact.is_empty() { alike } else { exact }
        };
        self.names.iter().map(cells_of).collect()
    }
}

/// A name of its own for each cell of a header, on one line. An empty cell is named by its position.
pub fn column_names(cells: &[String]) -> Vec<String> {
    let tidy = |(position, cell): (usize, &String)| {
        let lines = Vec::from_iter(cell.split(char::is_control).map(str::trim).filter(|line| !line.is_empty()));
        if lines.is_empty() { format!("f{position}") } else { lines.join(" ") }
    };
    let mut names = Vec::from_iter(cells.iter().enumerate().map(tidy));
    let (mut taken, mut counts): (HashSet<_>, HashMap<_, usize>) = (names.iter().cloned().collect(), HashMap::new());
    for name in &mut names {
        let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            let free = (count..).map(|number| format!("{name}_{number}")).find(|other| taken.insert(other.clone()));
            *name = free.unwrap_or_default();
        }
    }
    names
}

/// A name without case, spaces or the marks that stand for spaces, so that `Unit Price` names `unit_price`.
fn fold(name: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '_' | '-');
    let folded: String = name.chars().filter(|&c| !is_gap(c)).flat_map(char::to_lowercase).collect();
    if folded.is_empty() { name.into() } else { folded }
}

impl Reader {
    /// Looks at one of the first records, and returns whether it is a header and so no row.
    pub(super) fn take_header(&mut self, bytes: &[u8], record: &Range<usize>, output: &mut Output<'_>) -> Result<bool> {
        let (is_first, names) = (self.records == 1, &self.columns.names);
        if self.dialect.header == Some(false) || !is_first && (self.columns.header.is_some() || names.len() == 1) {
            return Ok(false);
        }
        let mut scratch = Vec::new();
        let text = |span: &super::split::Span| {
            String::from_utf8_lossy(span.text(&self.dialect, bytes, &mut scratch)).into_owned()
        };
        let cells: Vec<String> = self.fields.iter().map(text).collect();
        if self.dialect.by_name {
            self.columns.match_by_name(cells);
            let Columns { names, positions, .. } = &self.columns;
            let absent = output.wanted_fields().find(|&field| positions[field] == Columns::ABSENT);
            if let Some(name) = absent.map(|field| quote_identifier(&names[field])) {
                output.warn(record.start, "no column", || format!("the file has no column {name}, so that is NULL"));
            }
            return Ok(true);
        }
        let found = self.columns.find(&cells);
        let missing = found.iter().position(Vec::is_empty);
        let forced = is_first && self.dialect.header == Some(true);
        let in_place = found.iter().enumerate().all(|(column, cells)| cells.is_empty() || cells.contains(&column));
        match missing {
            None if !is_first => {
                let skip = self.dialect.setting("skip-lines", output.line(record.start) - 1);
                let error = Error::new("this row is the header, but other rows come before it");
                output.reject(record.clone(), &error.with_help(format!("skip the title with {skip}")))?;
                return Ok(true);
            }
            None => {
                if let Some(column) = found.iter().position(|cells| cells.len() > 1) {
                    let error =
                        Error::new(format!("the header names the column {} twice", quote_identifier(&names[column])));
                    return Err(output.locate(record.start, &error.with_help(self.by_position_help())));
                }
                self.columns.positions = found.iter().map(|cells| cells[0]).collect();
                self.columns.width = self.columns.width_of(&cells);
            }
            Some(_) if forced && in_place && cells.len() == names.len() => {}
            Some(column) if forced => {
                let error = Error::new(format!("the header has no column {}", quote_identifier(&names[column])));
                let help = match (self.delimiter_help(&bytes[record.clone()]), nearest(&names[column], &cells)) {
                    (Some(help), _) => help,
                    (None, Some(near)) => format!("it has {}; give the column that name", quoted(near)),
                    (None, None) => self.by_position_help(),
                };
                return Err(output.locate(record.start, &error.with_help(help)));
            }
            Some(column) => {
                let named = found.iter().filter(|cells| !cells.is_empty()).count();
                if is_first && 2 * named >= names.len() && (in_place || named > 1) {
                    let (name, force) = (quote_identifier(&names[column]), self.dialect.setting("header", true));
                    let message = format!("this looks like a header, but lacks the column {name} and is read as a row");
                    output.warn(record.start, "header", || format!("{message}; if it is one, set {force}"));
                }
                return Ok(false);
            }
        }
        self.columns.header = Some(cells);
        Ok(true)
    }

    fn by_position_help(&self) -> String {
        let (off, skip) =
            (self.dialect.setting("header", false), self.dialect.setting("skip-lines", self.dialect.skip_lines + 1));
        format!("to skip this line and read the columns by position, set {off} and {skip}")
    }
}
