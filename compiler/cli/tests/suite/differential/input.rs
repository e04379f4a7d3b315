//! Three small tables that change at random, mirrored in SQLite.

use std::fmt;

use fastrand::Rng;
use flinkc_core::RowKind;
use rusqlite::Connection;

use super::Row;

pub const TABLES: [&str; 3] = ["appends", "retracts", "upserts"];
pub const DEFINITIONS: &str = "CREATE TABLE appends (x INT, y INT, z INT) WITH ('changelog-mode' = 'I');
    CREATE TABLE retracts (x INT, y INT, z INT);
    CREATE TABLE upserts (x INT PRIMARY KEY NOT ENFORCED, y INT, z INT);";
const MOST_ROWS: usize = 9;

pub struct Tables<'a> {
    sqlite: &'a Connection,
    rows: [Vec<Row>; 3],
}

impl<'a> Tables<'a> {
    pub fn create(sqlite: &'a Connection) -> Self {
        TABLES.iter().for_each(|table| sqlite.execute_batch(&format!("CREATE TABLE {table} (x, y, z)")).unwrap());
        Self { sqlite, rows: Default::default() }
    }

    /// Changes one table, and returns its name and the changes.
    pub fn random_batch(&mut self, rng: &mut Rng) -> (&'static str, Vec<(RowKind, Row)>) {
        let index = rng.usize(usize::from(self.rows[0].len() >= MOST_ROWS)..TABLES.len());
        let (table, rows) = (TABLES[index], &mut self.rows[index]);
        let size = if index == 0 { rng.usize(1..=2) } else { [1, 1, 2, 5, 16][rng.usize(..5)] };
        let change = [append, retract, upsert][index];
        let changes = (0..size).flat_map(|_| change(rows, rng)).collect();
        self.sqlite.execute_batch(&format!("DELETE FROM {table}")).unwrap();
        let mut insert = self.sqlite.prepare_cached(&format!("INSERT INTO {table} VALUES (?, ?, ?)")).unwrap();
        rows.iter().for_each(|row| assert_eq!(insert.execute(*row), Ok(1)));
        (table, changes)
    }
}

fn random_row(rng: &mut Rng) -> Row {
    [(); 3].map(|()| (rng.u8(..6) > 0).then(|| rng.i64(0..4)))
}

fn append(rows: &mut Vec<Row>, rng: &mut Rng) -> Vec<(RowKind, Row)> {
    let copy = rng.choice(rows.iter().copied()).filter(|_| rng.u8(..5) == 0);
    vec![(RowKind::Insert, *rows.push_mut(copy.unwrap_or_else(|| random_row(rng))))]
}

fn retract(rows: &mut Vec<Row>, rng: &mut Rng) -> Vec<(RowKind, Row)> {
    if rows.is_empty() || rows.len() < MOST_ROWS && rng.u8(..5) < 2 {
        return append(rows, rng);
    }
    let before = rows.swap_remove(rng.usize(..rows.len()));
    if rng.bool() {
        return vec![(RowKind::Delete, before)];
    }
    let (mut after, column) = (before, rng.usize(..3));
    after[column] = random_row(rng)[column];
    vec![(RowKind::UpdateBefore, before), (RowKind::UpdateAfter, *rows.push_mut(after))]
}

/// A delete names only its key, which may be absent.
fn upsert(rows: &mut Vec<Row>, rng: &mut Rng) -> Vec<(RowKind, Row)> {
    let [_, y, z] = random_row(rng);
    let key = Some(rng.i64(0..5));
    rows.retain(|row| row[0] != key);
    vec![if rng.u8(..3) == 0 {
        (RowKind::Delete, [key, None, None])
    } else {
        (RowKind::UpdateAfter, *rows.push_mut([key, y, z]))
    }]
}

impl fmt::Display for Tables<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        TABLES.iter().zip(&self.rows).try_for_each(|(table, rows)| write!(f, "{table} {} ", show(rows)))
    }
}

pub fn show<'r>(rows: impl IntoIterator<Item = &'r Row>) -> String {
    let show_row = |row: &Row| row.map(|value| value.map_or("NULL".into(), |value| value.to_string())).join(", ");
    format!("[{}]", rows.into_iter().map(|row| format!("({})", show_row(row))).collect::<Vec<_>>().join(", "))
}
