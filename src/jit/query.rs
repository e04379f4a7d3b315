//! A running query whose tables are known only at run time.

use std::fmt;

use flinkc_core::error::nearest;
use flinkc_core::types::quote_identifier;
use flinkc_driver::HostTable;

use super::value::check_width;
use super::{Row, Value};
use crate::engine::Engine;
use crate::{Change, Changes, Error, Result, RowKind, Timestamp, TimestampLtz};

/// A running query. It works as [`crate::Query`] does, but a call names its table and a row is a list of values:
/// one for each column that is not computed.
pub struct Query {
    pub(super) engine: Engine,
    pub(super) tables: Vec<HostTable>,
}

impl Query {
    /// Adds a row to a table without a connector.
    pub fn insert(&mut self, table: &str, row: impl AsRef<[Value]>) -> Result<Changes<'_, Row>> {
        self.insert_all(table, [row])
    }

    /// Adds rows, which is faster than one by one.
    pub fn insert_all(
        &mut self,
        table: &str,
        rows: impl IntoIterator<Item: AsRef<[Value]>>,
    ) -> Result<Changes<'_, Row>> {
        self.apply(table, rows.into_iter().map(|row| Change { kind: RowKind::Insert, row }))
    }

    /// Takes back a row that is in the table.
    pub fn retract(&mut self, table: &str, row: impl AsRef<[Value]>) -> Result<Changes<'_, Row>> {
        self.apply(table, [Change { kind: RowKind::Delete, row }])
    }

    /// Replaces a row that is in the table.
    pub fn update<T: AsRef<[Value]>>(&mut self, table: &str, old: T, new: T) -> Result<Changes<'_, Row>> {
        let changes = [(RowKind::UpdateBefore, old), (RowKind::UpdateAfter, new)];
        self.apply(table, changes.map(|(kind, row)| Change { kind, row }))
    }

    /// Applies changes of any kind, in order.
    pub fn apply<T: AsRef<[Value]>>(
        &mut self,
        table: &str,
        changes: impl IntoIterator<Item = Change<T>>,
    ) -> Result<Changes<'_, Row>> {
        let position = self.position(table)?;
        let HostTable { source, used, .. } = &self.tables[position];
        let changes = changes.into_iter().map(|change| (change.kind, change));
        self.engine.push(position, None, changes, |Change { kind, row }, fields| {
            if kind != RowKind::Insert && !source.traits.updating {
                return Err(Error::new("the table takes only inserts")
                    .with_help("remove its option 'changelog-mode' = 'I' to retract or update rows"));
            }
            check_width(row.as_ref(), source.table.columns.len())?;
            used.iter().try_for_each(|&column| fields.push(&row.as_ref()[column]))
        })
    }

    /// See [`crate::Query::advance_watermark`].
    pub fn advance_watermark(&mut self, table: &str, time: Timestamp) -> Result<Changes<'_, Row>> {
        self.engine.advance_watermark(self.position(table)?, time)
    }

    /// See [`crate::Query::set_clock`].
    pub fn set_clock(&mut self, now: TimestampLtz) -> Result<Changes<'_, Row>> {
        self.engine.set_clock(now)
    }

    /// See [`crate::Query::snapshot`].
    pub fn snapshot(&mut self) -> Result<Vec<u8>> {
        self.engine.snapshot()
    }

    /// See [`crate::Query::poll`].
    pub fn poll(&mut self) -> Result<Option<Changes<'_, Row>>> {
        self.engine.poll()
    }

    /// See [`crate::Query::finish`].
    pub fn finish(&mut self) -> Result<Changes<'_, Row>> {
        self.engine.finish()
    }

    /// See [`crate::Query::run`].
    pub fn run(mut self, receive: impl FnMut(Changes<'_, Row>) -> Result<()>) -> Result<()> {
        self.engine.run(receive)
    }

    fn position(&self, name: &str) -> Result<usize> {
        let names = self.tables.iter().map(|table| &table.source.table.name);
        names.clone().position(|other| other == name).ok_or_else(|| {
            let error = Error::new(format!("there is no table {} that the program feeds", quote_identifier(name)));
            error.with_help(match nearest(name, names) {
                Some(found) => format!("did you mean {}?", quote_identifier(found)),
                None => "declare it with CREATE TABLE, without a connector".into(),
            })
        })
    }
}

impl fmt::Debug for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}
