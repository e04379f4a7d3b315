//! Chooses the delimiter that gives the most rows as many fields as the first.

use flinkc_core::error::quoted;

use super::{OPENING_RECORDS, Record};
use crate::TableError;
use crate::format::csv::split::is_blank;
use crate::format::csv::{Dialect, Symbol};
use crate::format::guess::Sample;
use crate::options::Checked;

/// Spaces and colons are too common in values.
const CANDIDATES: [char; 5] = ['\t', ',', ';', '|', '\u{1}'];
/// How many rows a title may have.
const LONGEST_TITLE: usize = 10;

/// The delimiter of a sample, unless it has only one column. It refuses a title, which would pass for a header.
pub fn find(dialect: &Dialect, given: Option<Symbol>, sample: &Sample) -> Checked<Option<Symbol>> {
    let free = CANDIDATES.map(Symbol::new).into_iter().filter(|it| ![dialect.quote, dialect.escape].contains(it));
    let read = |delimiter| (delimiter, Dialect { delimiter, ..dialect.clone() }.records(sample, OPENING_RECORDS));
    let readings = Vec::from_iter(given.map_or_else(|| free.collect(), |it| vec![it]).into_iter().map(read));
    let most = readings.iter().map(|(_, records)| agreement(records)).max().unwrap_or(0);
    if dialect.header.is_none() && !dialect.allow_extra_fields {
        let title = readings.iter().find_map(|(_, records)| after_title(dialect, records, most));
        title.map_or(Ok(()), |header| Err(refuse_title(dialect, sample, header)))?;
    }
    let best = readings.iter().filter(|(_, records)| most > 0 && agreement(records) == most);
    match Vec::from_iter(best.map(|&(delimiter, _)| delimiter))[..] {
        // Values seldom hold tabs.
        [one, other, ..] if one != Symbol::new('\t') => Err(TableError::of_table(
            format!("the delimiter of {} may be {} or {}", sample.name, quoted(one.bytes()), quoted(other.bytes())),
            format!("say which, as in {}", dialect.setting("field-delimiter", other.spelling())),
        )),
        ref best => Ok(best.first().copied().or(given)),
    }
}

/// How many records have the width of the first, if that has several fields.
fn agreement(records: &[Record]) -> usize {
    let Some(first) = records.first().filter(|first| first.cells.len() > 1 && !first.is_flawed) else { return 0 };
    records.iter().filter(|record| record.has_width(first.cells.len())).count()
}

/// The record where the table starts, if a title seems to come before it. `best` is the highest [`agreement`].
fn after_title<'r>(dialect: &Dialect, records: &'r [Record], best: usize) -> Option<&'r Record> {
    let filled = |record: &Record| record.cells.iter().filter(|cell| !is_blank(cell)).count();
    let first = records.first()?;
    let is_start = |&start: &usize| {
        let (record, agreeing) = (&records[start], agreement(&records[start..]));
        let is_wider =
            record.cells.len() > first.cells.len() && agreeing > best && 2 * agreeing > records.len() - start;
        // A spreadsheet fills the rows of a title with delimiters.
        let is_padded = agreeing >= best.saturating_sub(start).max(2)
            && records[..start]
                .iter()
                .all(|row| row.cells.len() > 1 && filled(row) == usize::from(!is_blank(&row.cells[0])))
            && filled(record) == record.cells.len()
            && dialect.starts_with_header(&records[start..]) == Some(true);
        is_wider || is_padded
    };
    (1..records.len().min(LONGEST_TITLE + 1)).find(is_start).map(|start| &records[start])
}

fn refuse_title(dialect: &Dialect, sample: &Sample, header: &Record) -> TableError {
    let count = |end| memchr::memchr_iter(end, &sample.bytes[..header.start]).count();
    let lines = count(b'\n').max(count(b'\r'));
    let (skip, keep) = (dialect.setting("skip-lines", lines), dialect.setting("header", true));
    TableError::of_table(
        format!("{}, line {}: the table seems to start here, below other rows", sample.name, lines + 1),
        format!("if they are a title, set {skip}; if the first is the header, set {keep}"),
    )
}
