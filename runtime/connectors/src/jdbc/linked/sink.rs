//! Writes a table: in batches as they fill, or in a transaction after each checkpoint.

use std::sync::Arc;
use std::time::Instant;

use flinkc_core::checkpoint::codec;
use flinkc_core::connector::{Barrier, Prepared, Sink, Start};
use flinkc_core::value::Row;
use flinkc_core::{Batch, Environment, Result, RowType};

use super::changes::{self, Shape};
use super::connection::{Connection, Session};
use super::parameters::Parameter;
use crate::Table;
use crate::jdbc::Settings;
use crate::ledger::{self, Destination, Entry, Ledger};

/// A buffer of this size is sent, however few its rows.
const MOST_BYTES: usize = 16 << 20;

struct Batched {
    connection: Connection,
    shape: Shape,
    fields: RowType,
    records: Vec<u8>,
    rows: usize,
    /// When the first of those came.
    since: Option<Instant>,
    scratch: Vec<u8>,
}

/// The table `flinkc_progress`, with a row for each sink. Its epoch rises with each run.
struct Progress {
    connection: Connection,
    shape: Shape,
    owner: String,
    epoch: i64,
}

pub fn open(table: &Table, settings: Settings, environment: &Environment) -> Box<dyn Sink> {
    let (shape, fields) =
        (Shape::new(table, &settings.table_name), table.row_of(&Vec::from_iter(0..table.columns.len())));
    let (connection, mut scratch) = (Connection::new(settings, environment), Vec::new());
    if !connection.settings.is_exactly_once {
        return Box::new(Batched { connection, shape, fields, records: Vec::new(), rows: 0, since: None, scratch });
    }
    let (place, progress) = (codec::encode(&shape), Progress { connection, shape, owner: String::new(), epoch: 0 });
    let zone = environment.zone.clone();
    Box::new(Ledger::new(progress, environment, move |batch, entry| {
        for (kind, row) in batch.iter() {
            changes::write(kind, Row::new(&fields, row), &zone, &mut scratch, entry.records_for(&place));
        }
        Ok(())
    }))
}

fn in_transaction(session: &mut Session, work: impl FnOnce(&mut Session) -> Result<()>) -> Result<()> {
    // A frozen run must not keep its locks from the one that takes its place.
    const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '1min'";
    session.execute(BEGIN).and_then(|()| work(session)).and_then(|()| session.execute("COMMIT"))
}

impl Batched {
    fn send(&mut self) -> Result<()> {
        let Self { connection, shape, records, .. } = self;
        if !records.is_empty() {
            let retries = connection.settings.sink_retries;
            connection.run(retries, |session| in_transaction(session, |session| shape.apply(records, session)))?;
        }
        records.clear();
        (self.rows, self.since) = (0, None);
        Ok(())
    }
}

impl Sink for Batched {
    fn begin(&mut self, start: Start<'_>) -> Result<()> {
        ledger::check_settled(start)?;
        self.connection.run(0, |session| self.shape.names(session).map(drop))
    }

    /// All rows that are at hand go in one transaction, even if that has more than the limit.
    fn write(&mut self, batch: &Batch) -> Result<()> {
        for (kind, row) in batch.iter() {
            let zone = &self.connection.environment.zone;
            changes::write(kind, Row::new(&self.fields, row), zone, &mut self.scratch, &mut self.records);
        }
        self.rows += batch.len();
        self.since.get_or_insert_with(Instant::now);
        if self.rows >= self.connection.settings.flush_rows || self.records.len() >= MOST_BYTES {
            self.send()
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> Result<()> {
        let waited = self.since.zip(self.connection.settings.flush_interval);
        if waited.is_some_and(|(since, interval)| since.elapsed() >= interval) { self.send() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        self.send()
    }

    fn prepare(&mut self, _: Barrier) -> Result<Prepared> {
        self.send().map(|()| Prepared::default())
    }
}

impl Progress {
    /// A user who may not create tables can have this one made for them.
    fn create(session: &mut Session) -> Result<()> {
        const CREATE: &str = "BEGIN; SELECT pg_advisory_xact_lock(hashtext('flinkc_progress')); \
            CREATE TABLE IF NOT EXISTS flinkc_progress (owner text PRIMARY KEY, epoch int8 NOT NULL, sequence int8 NOT NULL); COMMIT";
        let exists = session.query("SELECT to_regclass('flinkc_progress') IS NOT NULL", &[])?[0].get(0);
        if exists { Ok(()) } else { session.execute(CREATE) }
    }
}

impl Destination for Progress {
    fn owner(&self, former: Option<&str>) -> String {
        former.map_or_else(|| format!("{}-{:016x}", self.connection.settings.table_name, fastrand::u64(..)), Into::into)
    }

    fn progress(&mut self, owner: &str, _: &[u8]) -> Result<Option<u64>> {
        self.connection.run(0, |session| {
            Self::create(session)?;
            let rows =
                session.query("SELECT sequence FROM flinkc_progress WHERE owner = $1", &[Parameter::text(owner)])?;
            Ok(rows.first().map(|row| row.get::<_, i64>(0) as u64))
        })
    }

    fn take_over(&mut self, owner: &str) -> Result<()> {
        const TAKE: &str = "INSERT INTO flinkc_progress VALUES ($1, 1, 0) \
            ON CONFLICT (owner) DO UPDATE SET epoch = flinkc_progress.epoch + 1 RETURNING epoch";
        self.owner = owner.into();
        self.epoch = self.connection.run(0, |session| {
            self.shape.names(session).and_then(|_| Self::create(session))?;
            Ok(session.query(TAKE, &[Parameter::text(owner)])?[0].get(0))
        })?;
        Ok(())
    }

    /// It reads the sequence again, since a try whose answer was lost may have gone through.
    fn commit(&mut self, entries: &[Arc<Entry>]) -> Result<()> {
        let (Self { connection, owner, epoch, .. }, last) =
            (self, entries.last().map_or(0, |entry| entry.sequence).to_string());
        let write = |session: &mut Session| {
            let rows = session.query(
                "SELECT epoch, sequence FROM flinkc_progress WHERE owner = $1 FOR UPDATE",
                &[Parameter::text(owner)],
            )?;
            let row =
                rows.first().filter(|row| row.get::<_, i64>(0) == *epoch).ok_or_else(|| ledger::superseded(owner))?;
            for entry in entries.iter().filter(|entry| entry.sequence > row.get::<_, i64>(1) as u64) {
                codec::decode::<Shape>(&entry.place)?.apply(&entry.records, session)?;
            }
            let advance = "UPDATE flinkc_progress SET sequence = $2 WHERE owner = $1";
            session.query(advance, &[Parameter::text(owner), Parameter::text(&last)]).map(drop)
        };
        connection.run(connection.settings.sink_retries, |session| in_transaction(session, write))
    }
}
