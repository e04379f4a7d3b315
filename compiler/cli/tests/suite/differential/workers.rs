//! The same queries over files of changes, on a random number of workers and with chunks of a random size.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use flinkc_core::connector::Sink;
use flinkc_core::{Batch, RowKind};
use flinkc_driver::Options;
use rusqlite::Connection;

use super::input::{TABLES, Tables};
use super::ledger::Ledger;
use super::query::Query;
use super::subject::Mode;
use super::{Row, answer};
use crate::support::{Scratch, Tap, is_full, run_on};

struct Collect(Arc<Mutex<Batch>>);

impl Sink for Collect {
    fn write(&mut self, batch: &Batch) -> flinkc_core::Result<()> {
        self.0.lock().unwrap().append(batch);
        Ok(())
    }
}

#[test]
fn results_equal_sqlites_at_any_parallelism_and_chunk_size() {
    let only = std::env::var("FLINKC_SEED").ok().map(|seed| seed.parse::<u64>().unwrap());
    let (mut routes, mut faults) = (BTreeSet::new(), Vec::new());
    for seed in only.map_or(0..if is_full() { 4000 } else { 100 }, |seed| seed..seed + 1) {
        let mut rng = Rng::with_seed(seed);
        let query = Query::random(&mut rng);
        faults.extend(
            check(&query, &mut rng, &mut routes).err().map(|fault| format!("seed {seed}: {}\n{fault}", query.flink())),
        );
    }
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} queries failed. The shortest:\n\n{}",
        faults.len(),
        faults[..faults.len().min(4)].join("\n\n")
    );
    let all = ["Broadcast", "ByKey", "Combine", "Direct", "Gather", "Settle", "Stay"];
    assert!(only.is_some() || routes.iter().eq(all), "the plans had only {routes:?}");
}

fn check(query: &Query, rng: &mut Rng, routes: &mut BTreeSet<String>) -> Result<(), String> {
    let (sqlite, folder, mut files) =
        (Connection::open_in_memory().unwrap(), Scratch::new(), TABLES.map(|_| String::new()));
    let mut tables = Tables::create(&sqlite);
    // Upserts need an option that a table without a key refuses. Otherwise they are spelled out.
    let (has_upserts, mut latest) = (!query.flink().contains("retracts"), BTreeMap::new());
    for _ in 0..30 {
        let (table, mut changes) = tables.random_batch(rng);
        if table == "upserts" && !has_upserts {
            changes = changes.into_iter().flat_map(|change| spell_out(change, &mut latest)).collect();
        }
        write_events(&mut files[TABLES.iter().position(|other| *other == table).unwrap()], table, &changes);
    }
    let define = |(table, events): (&&str, &String)| {
        let (key, format) = match *table {
            "appends" => ("", "json"),
            "retracts" => ("", "debezium-json"),
            _ => ("PRIMARY KEY NOT ENFORCED", "debezium-json"),
        };
        let path = folder.write(table, events).display().to_string();
        format!(
            "CREATE TABLE {table} (x INT {key}, y INT, z INT) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = '{format}');"
        )
    };
    let definitions: String = TABLES.iter().zip(&files).map(define).collect();
    for mode in Mode::ALL {
        let (workers, chunk_bytes) = (rng.usize(2..=5), rng.usize(1..=40).pow(2));
        let script = format!(
            "SET 'parallelism.default' = '{workers}'; SET 'flinkc.source.chunk-size' = '{chunk_bytes} b';
            SET 'table.exec.source.cdc-events-duplicate' = '{has_upserts}'; {definitions} {}",
            mode.script(&query.flink(), rng)
        );
        let (mut ledger, changes) =
            (Ledger::compile(&script, mode, &Options::default())?, Arc::<Mutex<Batch>>::default());
        let job = &ledger.compiled.description;
        routes.extend(job.placements.iter().flat_map(|placement| &placement.routes).map(|route| format!("{route:?}")));
        let ran = run_on(workers, job, &Tap::default(), |mut instance| {
            instance.job.add_sink(instance.result.unwrap().0, Box::new(Collect(changes.clone())));
            instance.job
        });
        ran.map_err(|error| ledger.fault(&error.to_string()))?;
        let checked = ledger
            .absorb(&changes.lock().unwrap())
            .and_then(|()| ledger.compare(&answer(query, &sqlite, mode == Mode::Batch)));
        checked.map_err(|fault| {
            format!("{fault}\non {workers} workers with chunks of {chunk_bytes} bytes, over {tables}")
        })?;
    }
    Ok(())
}

fn spell_out((kind, row): (RowKind, Row), latest: &mut BTreeMap<Option<i64>, Row>) -> Vec<(RowKind, Row)> {
    match if kind.adds() { latest.insert(row[0], row) } else { latest.remove(&row[0]) } {
        Some(former) if kind.adds() => vec![(RowKind::UpdateBefore, former), (RowKind::UpdateAfter, row)],
        Some(former) => vec![(RowKind::Delete, former)],
        None => Vec::from_iter(kind.adds().then_some((RowKind::Insert, row))),
    }
}

fn write_events(file: &mut String, table: &str, changes: &[(RowKind, Row)]) {
    let json = |[x, y, z]: &Row| serde_json::json!({ "x": x, "y": y, "z": z });
    for (position, (kind, row)) in changes.iter().enumerate() {
        _ = match (table, kind) {
            ("appends", _) => writeln!(file, "{}", json(row)),
            (_, RowKind::UpdateBefore) => continue,
            (_, RowKind::Delete) => writeln!(file, r#"{{"op": "d", "before": {}}}"#, json(row)),
            (_, RowKind::UpdateAfter)
                if changes[..position].last().is_some_and(|(kind, _)| *kind == RowKind::UpdateBefore) =>
            {
                writeln!(file, r#"{{"op": "u", "before": {}, "after": {}}}"#, json(&changes[position - 1].1), json(row))
            }
            _ => writeln!(file, r#"{{"op": "c", "after": {}}}"#, json(row)),
        };
    }
}
