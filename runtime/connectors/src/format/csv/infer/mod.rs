//! Finds the delimiter, the header and the columns of samples of CSV.

mod delimiter;

use flinkc_core::RowType;
use flinkc_core::error::quoted;
use flinkc_core::types::quote_identifier;

use super::diagnose::is_word_for_null;
use super::header::column_names;
use super::split::{is_blank, split};
use super::{Dialect, Symbol};
use crate::TableError;
use crate::format::guess::{Guess, Habit, Members, Sample};
use crate::options::{Checked, Options};

/// How many records decide on the delimiter and the header.
const OPENING_RECORDS: usize = 200;

/// What the samples have shown.
pub struct Findings {
    pub columns: Members,
    /// The values of `csv.field-delimiter` and `csv.header` that read them.
    pub delimiter: String,
    pub header: &'static str,
    pub notes: Vec<String>,
}

struct Record {
    /// Where it is in its sample.
    start: usize,
    cells: Vec<Vec<u8>>,
    is_flawed: bool,
}

impl Record {
    fn has_width(&self, width: usize) -> bool {
        let ends_with_delimiter = self.cells.len() == width + 1 && is_blank(&self.cells[width]);
        !self.is_flawed && (self.cells.len() == width || ends_with_delimiter)
    }
}

/// Whether a sample has a record that is no header.
pub fn has_row(options: &mut Options, sample: &Sample) -> bool {
    // A bad option or an unclear delimiter is for `infer` to report.
    let Ok(dialect) = dialect_of(options, std::slice::from_ref(sample)) else { return true };
    let records = dialect.records(sample, 2);
    records.len() == 2 || records.len() == 1 && dialect.header.or(dialect.starts_with_header(&records)) == Some(false)
}

/// The columns of all samples, by their names if they have headers.
pub fn infer(options: &mut Options, samples: &[Sample]) -> Checked<Findings> {
    let dialect = dialect_of(options, samples)?;
    let files = samples.iter().map(|sample| (&*sample.name, dialect.records(sample, usize::MAX)));
    let files = Vec::from_iter(files.filter(|(_, records)| !records.is_empty()));
    let Some((first_name, first_records)) = files.first() else {
        let message = format!("{} has no row to take the columns from", samples[0].name);
        return Err(TableError::of_table(
            message,
            "look for a quote that is never closed, or for too many skipped lines",
        ));
    };
    let (has_header, note) = dialect.header.map_or_else(|| dialect.find_header(&files), |given| Ok((given, None)))?;
    let mut columns = Members::default();
    for (name, records) in &files {
        let names = match has_header {
            true => names_in(name, records)?,
            false => column_names(&vec![String::new(); first_records[0].cells.len()]),
        };
        let is_stranger = !columns.list.is_empty() && columns.list.iter().all(|(known, _)| !names.contains(known));
        if is_stranger {
            let off = dialect.setting("header", false);
            return Err(TableError::of_table(
                format!("{first_name} and {name} have no column in common"),
                format!("narrow the path to the files of one table; if they have no headers, set {off}"),
            ));
        }
        let guesses = dialect.guess_columns(&records[usize::from(has_header)..], names.len());
        names.iter().zip(guesses).for_each(|(name, guess)| columns.named(name).merge(guess));
    }
    let header = if has_header { "by-name" } else { "false" };
    let may_group = dialect.delimiter == Symbol::new(';') && !options.is_set("decimal-separator");
    let notes = note.into_iter().chain(may_group.then(|| note_on_points(&dialect, &columns)).flatten()).collect();
    Ok(Findings { columns, delimiter: dialect.delimiter.spelling(), header, notes })
}

/// Those who part fields with semicolons often write a thousand as `1.000`.
fn note_on_points(dialect: &Dialect, columns: &Members) -> Option<String> {
    let (name, _) =
        columns.list.iter().find(|(_, guess)| matches!(guess, Guess::Number(digits) if digits.places == 3))?;
    let (comma, point) = (dialect.setting("decimal-separator", ','), dialect.setting("thousands-separator", '.'));
    let name = quote_identifier(name);
    Some(format!("the column {name} is read with decimal points; if they group thousands, set {comma} and {point}"))
}

fn dialect_of(options: &mut Options, samples: &[Sample]) -> Checked<Dialect> {
    let mut dialect = Dialect::new(options, &RowType::new(Vec::new()))?;
    let given = options.is_set("field-delimiter").then_some(dialect.delimiter);
    let mut found: Option<(&str, Symbol)> = None;
    for sample in samples {
        match (found, delimiter::find(&dialect, given, sample)?) {
            (Some((name, one)), Some(other)) if one != other => {
                let (one, other) = (quoted(one.bytes()), quoted(other.bytes()));
                let message = format!("{name} has the delimiter {one}, and {} has {other}", sample.name);
                return Err(TableError::of_table(message, "read each kind by itself, and put UNION ALL between them"));
            }
            (None, Some(delimiter)) => found = Some((&sample.name, delimiter)),
            _ => {}
        }
    }
    dialect.delimiter = found.map_or(dialect.delimiter, |(_, delimiter)| delimiter);
    Ok(dialect)
}

/// The names in the first record, without that of a last column which only a trailing delimiter makes.
fn names_in(file: &str, records: &[Record]) -> Checked<Vec<String>> {
    let text = |cell: &Vec<u8>| {
        String::from_utf8(cell.clone()).map_err(|_| {
            let message = format!("{file}: the name {} in the header is not UTF-8", quoted(cell));
            TableError::of_table(message, "name the file's encoding, as in 'encoding' = 'windows-1252'")
        })
    };
    let mut names = column_names(&records[0].cells.iter().map(text).collect::<Checked<Vec<_>>>()?);
    let last = names.len() - 1;
    if last > 0 && records.iter().all(|record| record.cells.get(last).is_none_or(|cell| is_blank(cell))) {
        names.pop();
    }
    Ok(names)
}

impl Dialect {
    /// The first whole records of a sample.
    fn records(&self, sample: &Sample, most: usize) -> Vec<Record> {
        let (bytes, mut records) = (&sample.bytes[..], Vec::new());
        let (mut next, mut lines, mut spans, mut scratch) = (0, 0, Vec::new(), Vec::new());
        while next < bytes.len() && records.len() < most {
            let (start, is_comment) = self.start_of_record(bytes, next);
            let end = if is_comment || lines < self.skip_lines {
                lines += 1;
                memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |length| start + length)
            } else {
                let Some((end, flaw)) = split(self, (bytes, sample.is_whole), start, &mut spans) else { break };
                if spans.len() > 1 || !is_blank(&bytes[start..end]) {
                    let cells = spans.iter().map(|span| span.text(self, bytes, &mut scratch).to_vec()).collect();
                    records.push(Record { start, cells, is_flawed: flaw.is_some() });
                }
                end
            };
            next = end + 1 + usize::from(bytes[end..].starts_with(b"\r\n"));
        }
        records
    }

    /// A row that the job will refuse has no say.
    fn guess_columns(&self, rows: &[Record], width: usize) -> Vec<Guess> {
        let is_read = |row: &&Record| match row.cells.len() {
            count if count < width => self.fail_on_missing_fields == Some(false),
            _ => self.allow_extra_fields || row.has_width(width),
        };
        let rows = Vec::from_iter(rows.iter().filter(is_read));
        (0..width).map(|column| self.guess_column(rows.iter().filter_map(|row| row.cells.get(column)))).collect()
    }

    fn guess_column<'c>(&self, cells: impl Iterator<Item = &'c Vec<u8>>) -> Guess {
        let (mut guess, mut word) = (Guess::Nothing, None);
        for cell in cells.filter(|cell| !self.is_null(cell)) {
            match guess {
                Guess::Text => break,
                _ if is_word_for_null(cell) => word = Some(cell),
                _ => guess.merge(self.notation.guess(cell)),
            }
        }
        match (word, guess) {
            (None, guess) => guess,
            (Some(_), Guess::Nothing | Guess::Text) => Guess::Text,
            (Some(word), _) => Guess::Foreign(Habit::WordForNull(String::from_utf8_lossy(word).into())),
        }
    }

    /// Whether the files have headers, and a note unless that is plain to see.
    fn find_header(&self, files: &[(&str, Vec<Record>)]) -> Checked<(bool, Option<String>)> {
        let with = |verdict| files.iter().find(|(_, records)| self.starts_with_header(records) == Some(verdict));
        let [on, off] = [true, false].map(|value| self.setting("header", value));
        let doubt = |name| Some(format!("the first row of {name} is taken for its header; if it is data, set {off}"));
        match (with(true), with(false)) {
            (Some((one, _)), Some((other, _))) => Err(TableError::of_table(
                format!("{one} seems to have a header, and {other} seems to have none"),
                format!("set {on} or {off} for all of them, or read each kind by itself"),
            )),
            (Some((name, records)), None) => {
                Ok((true, doubt(name).filter(|_| records[0].cells.iter().any(|cell| self.is_value(cell)))))
            }
            (None, Some((name, _))) => {
                let note = format!("{name} seems to have no header, so its columns are f0, f1 and so on; or set {on}");
                Ok((false, Some(note)))
            }
            (None, None) => Ok((true, doubt(&files[0].0))),
        }
    }

    /// A word above a column of values is a name. Text alone does not tell.
    fn starts_with_header(&self, records: &[Record]) -> Option<bool> {
        let (first, rows) = records[..records.len().min(OPENING_RECORDS)].split_first()?;
        let is_absent = |cell: &[u8]| is_blank(cell) || self.is_null(cell) || is_word_for_null(cell.trim_ascii());
        let is_name = |(column, cell): (usize, &Vec<u8>)| {
            let below = rows.iter().filter(|row| row.has_width(first.cells.len())).map(|row| &row.cells[column]);
            let mut below = below.filter(|cell| !is_absent(cell)).peekable();
            !is_absent(cell) && !self.is_value(cell) && below.peek().is_some() && below.all(|cell| self.is_value(cell))
        };
        match first.cells.iter().enumerate().any(is_name) {
            true => Some(true),
            false => first.cells.iter().any(|cell| self.is_value(cell)).then_some(false),
        }
    }

    /// Whether a cell is unlike a name, even if it stays text.
    fn is_value(&self, cell: &[u8]) -> bool {
        let is_numeral =
            cell.iter().any(u8::is_ascii_digit) && cell.iter().all(|it| it.is_ascii() && !it.is_ascii_alphabetic());
        is_numeral || !matches!(self.notation.guess(cell), Guess::Text | Guess::Nothing)
    }
}
