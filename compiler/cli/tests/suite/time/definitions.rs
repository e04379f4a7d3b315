//! Each operator against its definition in plain SQL, which SQLite works out by brute force.
//!
//! The rows are shuffled within the watermark's delay, so none is late, and are pushed in batches of random sizes.

use fastrand::Rng;
use flinkc_core::row::{Layout, Repr};
use flinkc_core::value::Row;
use flinkc_core::{Batch, Environment, RowKind, RowType};
use flinkc_driver::Options;
use rusqlite::Connection;

use crate::support::{assert_all_pass, is_full};

const DELAY: i64 = 3000;
const TABLES: [&str; 2] = ["a", "b"];

/// `ticks` holds the starts of windows, `sessions` each row of `a` with its session, and `numbered` with its place.
const HELPERS: &str = "
    CREATE TABLE a (k, v, ts); CREATE TABLE b (k, v, ts);
    CREATE TABLE ticks AS WITH t (t) AS (SELECT -60000 UNION ALL SELECT t + 1000 FROM t WHERE t < 120000) SELECT t FROM t;
    CREATE VIEW numbered AS SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts, v) AS n FROM a;
    CREATE VIEW sessions AS SELECT k, v, MIN(ts) OVER s AS start, MAX(ts) OVER s + 2000 AS stop
      FROM (SELECT *, (SELECT COUNT(DISTINCT ts) FROM a x WHERE x.k IS a.k AND x.ts <= a.ts
        AND NOT EXISTS (SELECT 1 FROM a y WHERE y.k IS x.k AND y.ts < x.ts AND y.ts >= x.ts - 2000)) AS number FROM a)
      WINDOW s AS (PARTITION BY k, number);
    CREATE VIEW hop_a AS SELECT *, t AS window_start, t + 6000 AS window_end FROM a, ticks WHERE t % 2000 = 0 AND ts >= t AND ts < t + 6000;
    CREATE VIEW hop_b AS SELECT *, t AS window_start, t + 6000 AS window_end FROM b, ticks WHERE t % 2000 = 0 AND ts >= t AND ts < t + 6000;";

const VIEWS: &str = "
    CREATE VIEW hop_a AS SELECT * FROM HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '6' SECOND);
    CREATE VIEW hop_b AS SELECT * FROM HOP(TABLE b, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '6' SECOND);
    CREATE VIEW sessions AS SELECT k, v, window_start AS `start`, window_end AS stop
      FROM SESSION(TABLE a PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND);";

/// The operator that must be in the streaming plan, the query, and its definition if that is not the same text.
/// `<n>` stands for so many seconds.
const CASES: &[(&str, &str, &str)] = &[
    ("Windows", "SELECT k, v, window_start, window_end FROM hop_a", ""),
    ("SliceAggregate", "SELECT k, window_end, SUM(v), COUNT(DISTINCT v % 3), MIN(v) FROM hop_a GROUP BY k, window_start, window_end", ""),
    (
        "SliceAggregate",
        "SELECT window_start, window_time, COUNT(*) FROM TUMBLE(TABLE a, DESCRIPTOR(ts), <5>, <-2>) GROUP BY window_start, window_end, window_time",
        "SELECT t, t + 4999, COUNT(*) FROM a, ticks WHERE (t + 2000) % 5000 = 0 AND ts >= t AND ts < t + 5000 GROUP BY t",
    ),
    (
        "SliceAggregate",
        "SELECT k, window_start, window_end, MAX(v), AVG(v) FROM CUMULATE(TABLE a, DESCRIPTOR(ts), <2>, <10>) GROUP BY k, window_start, window_end",
        "SELECT k, s.t, e.t, MAX(v), SUM(v) / COUNT(v) FROM a, ticks s, ticks e
        WHERE s.t % 10000 = 0 AND e.t % 2000 = 0 AND ts >= s.t AND ts < e.t AND e.t <= s.t + 10000 GROUP BY k, s.t, e.t",
    ),
    (
        "WindowAggregate",
        "SELECT HOP_START(ts, <3>, <7>), SUM(v) FROM a GROUP BY HOP(ts, <3>, <7>)",
        "SELECT t, SUM(v) FROM a, ticks WHERE t % 3000 = 0 AND ts >= t AND ts < t + 7000 GROUP BY t",
    ),
    (
        "WindowAggregate",
        "SELECT window_end, MAX(n) FROM (SELECT window_start, window_end, COUNT(*) AS n FROM hop_a GROUP BY k, window_start, window_end) GROUP BY window_start, window_end",
        "",
    ),
    ("Windows", "SELECT * FROM sessions", ""),
    ("SessionAggregate", "SELECT k, `start`, stop, COUNT(*), SUM(v), COUNT(DISTINCT v % 3) FROM sessions GROUP BY k, `start`, stop", ""),
    (
        "WindowTopN",
        "SELECT window_end, v, place FROM (SELECT *, RANK() OVER (PARTITION BY window_start, window_end ORDER BY v % 4 DESC) AS place FROM hop_a) WHERE place <= 3",
        "",
    ),
    (
        "WindowJoin",
        "SELECT x.v, y.v, x.window_end, y.window_end FROM hop_a x FULL JOIN hop_b y ON x.k = y.k AND x.window_start = y.window_start AND x.window_end = y.window_end AND x.v < y.v",
        "",
    ),
    ("IntervalJoin", "SELECT a.v, b.v FROM a, b WHERE a.k = b.k AND b.ts BETWEEN a.ts - <1> AND a.ts + <4>", ""),
    ("IntervalJoin", "SELECT a.v, b.v FROM a FULL JOIN b ON a.k = b.k AND b.ts > a.ts + <1> AND b.ts < a.ts + <4> AND a.v % 2 = b.v % 2", ""),
    ("IntervalJoin", "SELECT v FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE a.k = b.k AND b.ts >= a.ts - <2> AND b.ts <= a.ts)", ""),
    ("IntervalJoin", "SELECT v FROM a WHERE EXISTS (SELECT 1 FROM b WHERE a.k = b.k AND b.ts >= a.ts AND b.ts <= a.ts + <2>)", ""),
    (
        "TemporalJoin",
        "SELECT a.v, version.ts FROM a LEFT JOIN versions FOR SYSTEM_TIME AS OF a.ts AS version ON a.v = version.v",
        "SELECT v, (SELECT MAX(ts) FROM b WHERE b.v = a.v AND b.ts <= a.ts) FROM a",
    ),
    (
        "Frame",
        "SELECT v, SUM(v) OVER w, RANK() OVER w, DENSE_RANK() OVER w, MAX(v) OVER (w RANGE BETWEEN <3> PRECEDING AND CURRENT ROW),
        COUNT(*) OVER (w RANGE BETWEEN <2> PRECEDING AND <2> FOLLOWING) FROM a WINDOW w AS (PARTITION BY k ORDER BY ts)",
        "",
    ),
    (
        "Frame",
        "SELECT v, ROW_NUMBER() OVER w, LAG(v) OVER w, LEAD(v, 2, -1) OVER w, MIN(v) OVER (w ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING)
        FROM a WINDOW w AS (PARTITION BY k ORDER BY ts, v)",
        "",
    ),
    (
        "SortByTime",
        "SELECT k, ts FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1",
        "SELECT k, MIN(ts) FROM a GROUP BY k",
    ),
    (
        "Match",
        "SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts, v MEASURES S.v AS s, COUNT(U.v) AS rises, SUM(U.v) AS total, E.v AS e
        PATTERN (S U+ E) WITHIN <9> DEFINE U AS U.v > PREV(U.v))",
        "SELECT s.k, s.v, e.n - s.n - 1, (SELECT SUM(v) FROM numbered u WHERE u.k IS s.k AND u.n > s.n AND u.n < e.n), e.v
        FROM numbered s JOIN numbered e ON e.k IS s.k AND e.n > s.n + 1 AND e.ts < s.ts + 9000 AND e.n = (
          SELECT MIN(y.n) FROM numbered x JOIN numbered y ON x.k IS y.k AND y.n = x.n + 1 WHERE x.k IS s.k AND x.n >= s.n AND y.v <= x.v)",
    ),
];

#[test]
fn each_operator_agrees_with_its_definition() {
    let seeds = if is_full() { 0..40 } else { 0..2 };
    let verdict = |&(operator, query, definition): &(&str, &str, &str)| {
        let definition = if definition.is_empty() { query } else { definition };
        seeds.clone().try_for_each(|seed| {
            check(operator, query, definition, seed).map_err(|fault| format!("seed {seed}: {fault}"))
        })
    };
    assert_all_pass(CASES.iter().map(|case| (case.1, verdict(case))));
}

fn check(operator: &str, query: &str, definition: &str, seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    // The view of versions drops a row that is out of order, as in Flink.
    let tables = [events(&mut rng, DELAY), events(&mut rng, if operator == "TemporalJoin" { 1 } else { DELAY })];
    let expected = by_definition(&with_seconds(definition, |seconds| format!("{seconds}000")), &tables);
    let query = with_seconds(query, |seconds| format!("INTERVAL '{seconds}' SECOND"));
    let is_batch = seed % 2 == 1;
    for mode in ["streaming"].into_iter().chain(is_batch.then_some("batch")) {
        let table = |name| {
            format!(
                "CREATE TABLE {name} (k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND) WITH ('changelog-mode' = 'I');"
            )
        };
        let script = format!(
            "SET 'execution.runtime-mode' = '{mode}'; SET 'pipeline.auto-watermark-interval' = '{} ms'; SET 'flinkc.late-rows' = 'error';
            {} {VIEWS} CREATE VIEW versions AS SELECT * FROM b QUALIFY ROW_NUMBER() OVER (PARTITION BY v ORDER BY ts DESC) = 1; {query}",
            [0, 200, 7000][rng.usize(..3)],
            TABLES.map(table).concat()
        );
        let (plan, got) = run(&script, &tables, &mut rng)?;
        if mode == "streaming" && !plan.contains(&format!(" {operator} ")) {
            return Err(format!("there is no {operator} in\n{plan}"));
        }
        if got != expected || expected.is_empty() {
            return Err(format!("{mode}\n{plan}got {got:?}\nnot {expected:?}\nover {tables:?}"));
        }
    }
    Ok(())
}

type Event = [Option<i64>; 3];
type Rows = Vec<Vec<Option<i64>>>;

/// Rows around 1970, many of them at the same time or on the edge of a window. Each is less than `disorder` behind.
fn events(rng: &mut Rng, disorder: i64) -> Vec<Event> {
    let mut time = -10_000;
    let event = |_| {
        time += [0, 0, 1, 499, 500, 1000, 2500][rng.usize(..7)];
        (time + rng.i64(0..disorder), [(rng.u8(..8) > 0).then(|| rng.i64(0..3)), Some(rng.i64(0..12)), Some(time)])
    };
    let mut events: Vec<_> = (0..50).map(event).collect();
    events.sort_by_key(|(arrival, _)| *arrival);
    events.into_iter().map(|(_, event)| event).collect()
}

fn with_seconds(sql: &str, spell: impl Fn(&str) -> String) -> String {
    (-2..=10).fold(sql.to_owned(), |sql, seconds| sql.replace(&format!("<{seconds}>"), &spell(&seconds.to_string())))
}

fn by_definition(definition: &str, tables: &[Vec<Event>; 2]) -> Rows {
    let sqlite = Connection::open_in_memory().unwrap();
    sqlite.execute_batch(HELPERS).unwrap();
    for (name, events) in TABLES.iter().zip(tables) {
        events
            .iter()
            .for_each(|event| _ = sqlite.execute(&format!("INSERT INTO {name} VALUES (?, ?, ?)"), *event).unwrap());
    }
    let mut statement = sqlite.prepare(definition).unwrap();
    let width = statement.column_count();
    let mut rows: Rows = statement
        .query_map([], |row| (0..width).map(|column| row.get(column)).collect())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    rows.sort();
    rows
}

/// The plan, and the rows of a query that must only insert.
fn run(script: &str, tables: &[Vec<Event>; 2], rng: &mut Rng) -> Result<(String, Rows), String> {
    let compiled = flinkc_driver::compile(script, &Options::hosted())
        .map_err(|error| error.render("query", script, false))?
        .jobs
        .remove(0);
    let mut instance = flinkc_jit::start(&compiled.description, Environment::new(Some("UTC")).unwrap()).unwrap();
    let (node, result) = instance.result.take().unwrap();
    instance.job.add_host_output(node);
    let mut rest = tables.each_ref().map(Vec::as_slice);
    while rest.iter().any(|events| !events.is_empty()) {
        let index = rng.usize(..2);
        let events = rest[index].split_off(..rng.usize(1..12).min(rest[index].len())).unwrap();
        let table = compiled.host_tables.iter().find(|table| table.source.table.name == TABLES[index]).unwrap();
        for (input, columns) in &table.scans {
            let batch = pack(events, &columns.iter().map(|&column| table.used[column]).collect::<Vec<_>>());
            instance.job.push(instance.inputs[*input], &batch).map_err(|error| error.to_string())?;
        }
    }
    instance.job.finish().map_err(|error| error.to_string())?;
    let ty = RowType::new(result.fields);
    let values = |(kind, row)| {
        assert_eq!(kind, RowKind::Insert, "{}", compiled.plan);
        Row::new(&ty, row).iter().map(|value| value.map(|value| value.integer() as i64)).collect()
    };
    let mut rows: Rows = instance.job.host_output().iter().map(values).collect();
    rows.sort();
    Ok((compiled.plan.to_string(), rows))
}

fn pack(events: &[Event], columns: &[usize]) -> Batch {
    let (layout, mut batch) = (Layout::new(columns.iter().map(|_| Repr::I64)), Batch::default());
    for event in events {
        let mut writer = batch.begin(layout.fixed_size());
        for (slot, &column) in layout.slots().iter().zip(columns) {
            writer.set_null(slot.index, event[column].is_none());
            writer.set(slot.offset, event[column].unwrap_or(0));
        }
        batch.commit(RowKind::Insert).unwrap();
    }
    batch
}
