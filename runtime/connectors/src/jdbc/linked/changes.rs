//! Changes on their way to a table: how they are kept, and the statements that apply them.

use std::collections::HashMap;

use flinkc_core::checkpoint::codec::{self, Codec};
use flinkc_core::types::Zone;
use flinkc_core::value::Row;
use flinkc_core::{Error, Result, RowKind};

use super::connection::Session;
use super::parameters::{self, Parameter};
use crate::Table;

/// The protocol counts a statement's parameters in 16 bits.
const MOST_PARAMETERS: usize = 30_000;
const MOST_ROWS: usize = 256;

/// All that it takes to apply kept changes, even after the script has changed.
#[derive(Clone)]
pub struct Shape {
    table_name: String,
    columns: Vec<String>,
    key: Vec<usize>,
}

flinkc_core::stored_structs!(Shape { table_name, columns, key });

/// Appends the stored form of a change: whether it adds, then the text of each value as optional bytes.
pub fn write(kind: RowKind, row: Row<'_>, zone: &Zone, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    kind.adds().write(out);
    for value in row.iter() {
        scratch.clear();
        value.inspect(|&value| parameters::write(value, zone, scratch));
        codec::write_optional_bytes(value.and(Some(scratch)), out);
    }
}

impl Shape {
    pub fn new(table: &Table, table_name: &str) -> Self {
        let columns = table.columns.iter().map(|column| column.name.clone()).collect();
        Self { table_name: table_name.into(), columns, key: table.primary_key.clone() }
    }

    fn read<'a>(&self, input: &mut &'a [u8]) -> Option<(bool, Vec<Parameter<'a>>)> {
        let adds = bool::read(input)?;
        let value = |_| codec::read_optional_bytes(input).map(Parameter);
        Some((adds, self.columns.iter().map(value).collect::<Option<_>>()?))
    }

    /// The quoted names of the table and of its columns.
    pub fn names(&self, session: &mut Session) -> Result<(String, Vec<String>)> {
        let relation = session.relation(&self.table_name)?;
        let columns = self.columns.iter().map(|name| Ok(relation.column(name)?.0)).collect::<Result<_>>()?;
        Ok((relation.name, columns))
    }

    /// Of the changes to one key, only the last counts.
    pub fn apply(&self, mut records: &[u8], session: &mut Session) -> Result<()> {
        let (mut changes, mut positions) = (Vec::new(), HashMap::new());
        while !records.is_empty() {
            let (adds, row) = self.read(&mut records).ok_or_else(|| Error::new("the saved output is malformed"))?;
            let key = Vec::from_iter(self.key.iter().map(|&column| row[column]));
            let position =
                if key.is_empty() { changes.len() } else { *positions.entry(key.clone()).or_insert(changes.len()) };
            changes.resize(changes.len().max(position + 1), Default::default());
            changes[position] = (adds, if adds { row } else { key });
        }
        let (table, columns) = self.names(session)?;
        let key = Vec::from_iter(self.key.iter().map(|&column| columns[column].as_str())).join(", ");
        let others = (0..columns.len()).filter(|column| !self.key.contains(column));
        let updates = Vec::from_iter(others.map(|column| format!("{0} = EXCLUDED.{0}", columns[column]))).join(", ");
        let conflict = match (key.is_empty(), updates.is_empty()) {
            (true, _) => String::new(),
            (false, true) => format!(" ON CONFLICT ({key}) DO NOTHING"),
            (false, false) => format!(" ON CONFLICT ({key}) DO UPDATE SET {updates}"),
        };
        let rows = |adding| Vec::from_iter(changes.iter().filter(|(adds, _)| *adds == adding).map(|(_, row)| &row[..]));
        send(session, &rows(false), |list| format!("DELETE FROM {table} WHERE ({key}) IN ({list})"))?;
        send(session, &rows(true), |list| {
            format!("INSERT INTO {table} ({}) VALUES {list}{conflict}", columns.join(", "))
        })
    }
}

/// Sends rows in lists whose lengths are powers of two, so that there are few statements to prepare.
fn send(session: &mut Session, mut rows: &[&[Parameter<'_>]], statement: impl Fn(&str) -> String) -> Result<()> {
    while let Some(width) = rows.first().map(|row| row.len()) {
        let count = 1 << rows.len().min(MOST_ROWS).min(MOST_PARAMETERS / width).max(1).ilog2();
        let places = |row| Vec::from_iter((1..=width).map(|column| format!("${}", row * width + column))).join(", ");
        let list = Vec::from_iter((0..count).map(|row| format!("({})", places(row)))).join(", ");
        session.query(&statement(&list), &rows[..count].concat())?;
        rows = &rows[count..];
    }
    Ok(())
}
