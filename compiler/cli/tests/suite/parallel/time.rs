//! Watermarks across workers. Many of these rows are late, and they must be the same rows.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::process::Stdio;

use fastrand::Rng;

use super::run;
use crate::support::{Outcome, Scratch, is_full, seeded_rng, wait_until};

const TENS: &str = "TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '10' SECOND)";
const QUERIES: &[&str] = &[
    "SELECT k, window_end, COUNT(*), MAX(v) FROM ${TENS} GROUP BY k, window_start, window_end",
    "SELECT window_end, SUM(v) FROM HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '20' SECOND) GROUP BY window_start, window_end",
    "SELECT k, window_start, LISTAGG(CAST(v AS STRING)) FROM SESSION(TABLE a PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND)
    GROUP BY k, window_start, window_end",
    "SELECT n, COUNT(*), window_end FROM (SELECT k, window_start, window_end, COUNT(*) AS n FROM ${TENS} GROUP BY k, window_start, window_end)
    GROUP BY n, window_start, window_end",
    "SELECT * FROM (SELECT k, v, window_end, ROW_NUMBER() OVER (PARTITION BY k, window_start, window_end ORDER BY v) AS r FROM ${TENS}) WHERE r <= 2",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '1' SECOND AND a.ts + INTERVAL '1' SECOND",
    "SELECT v, window_end, COUNT(*) FROM TUMBLE((SELECT a.ts, b.v FROM a JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND),
    DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY v, window_start, window_end",
    "SELECT l.id, r.id FROM (SELECT * FROM ${TENS}) l JOIN (SELECT * FROM TUMBLE(TABLE b, DESCRIPTOR(ts), INTERVAL '10' SECOND)) r
    ON l.k = r.k AND l.v = r.v AND l.window_start = r.window_start AND l.window_end = r.window_end",
    "SELECT k, window_end, COUNT(*) FROM TUMBLE((SELECT * FROM a UNION ALL SELECT * FROM b), DESCRIPTOR(ts), INTERVAL '10' SECOND)
    GROUP BY k, window_start, window_end",
    "SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 3 PRECEDING), COUNT(*) OVER (PARTITION BY v ORDER BY ts) FROM a",
    "SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES A.id AS a, B.id AS b PATTERN (A B) DEFINE B AS v > A.v)",
    "SELECT a.id, r.v FROM a JOIN (SELECT k, v, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS n FROM b) WHERE n = 1)
    FOR SYSTEM_TIME AS OF a.ts AS r ON a.k = r.k",
    "SELECT id, CURRENT_WATERMARK(ts) FROM a",
    "SELECT id FROM a ORDER BY ts",
];

fn table(name: &str, path: &str, options: &str) -> String {
    format!(
        "CREATE TABLE {name} (id INT, k INT, v INT, millis BIGINT, ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
        WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv' {options});"
    )
}

fn events(rng: &mut Rng, ids: std::ops::Range<u64>) -> String {
    ids.fold(String::new(), |mut text, id| {
        let delay = if rng.u8(..8) == 0 { rng.u64(..15_000) } else { rng.u64(..900) };
        _ = writeln!(text, "{id},{},{},{}", rng.u8(..9), rng.u8(..6), 20_000 + id * 100 - delay);
        text
    })
}

/// The final table, and the total of the late rows for each clause.
fn summary(outcome: Outcome) -> (BTreeMap<String, i64>, BTreeMap<String, u64>) {
    let (mut table, mut late) = (BTreeMap::new(), BTreeMap::new());
    for line in outcome.stderr.lines().filter(|line| line.ends_with(" late rows")) {
        let (clause, count) = line.trim_end_matches(" late rows").split_once(" has dropped ").unwrap();
        late.insert(clause.into(), count.parse().unwrap());
    }
    for line in outcome.success().lines().skip(1) {
        *table.entry(line[5..].to_owned()).or_default() += if line.starts_with("[\"+") { 1 } else { -1 };
    }
    table.retain(|_, copies| *copies != 0);
    (table, late)
}

#[test]
fn the_same_rows_are_late_at_any_parallelism() {
    let (mut rng, mut late_rows) = (seeded_rng(), 0);
    for query in QUERIES.iter().cycle().take(QUERIES.len() * if is_full() { 60 } else { 4 }) {
        let folder = Scratch::new();
        folder.write("a/1", events(&mut rng, 0..200));
        folder.write("a/2", events(&mut rng, 200..900));
        folder.write("b", events(&mut rng, 0..800));
        let [a, b] = ["a", "b"].map(|name| table(name, folder.path().join(name).to_str().unwrap(), ""));
        let interval = [0, 200, 3000][rng.usize(..3)];
        let script = format!(
            "SET 'pipeline.auto-watermark-interval' = '{interval} ms'; {a} {b} {}",
            query.replace("${TENS}", TENS)
        );
        let (workers, chunk_bytes) = (rng.usize(2..=5), rng.usize(4..=70).pow(2));
        // With two tables, the size of a chunk decides how they take turns.
        let (alone, spread) = (summary(run(1, chunk_bytes, &script)), summary(run(workers, chunk_bytes, &script)));
        assert!(alone.0.len() > 10, "{query}");
        assert!(alone.0 == spread.0, "{workers} workers, chunks of {chunk_bytes}, every {interval} ms: {query}");
        if alone.1.len() == 1 && !query.contains("ROWS 3") {
            assert_eq!(alone.1, spread.1, "{query}");
        }
        late_rows += alone.1.values().sum::<u64>();
    }
    assert!(late_rows > 500, "{late_rows}");
}

#[test]
fn an_idle_table_holds_no_worker_back() {
    let folder = Scratch::new();
    folder.write("a/1", "1,1,0,1000\n2,2,0,2000\n3,3,0,3000\n4,1,0,60000\n");
    fs::create_dir(folder.path().join("b")).unwrap();
    let [a, b] = ["a", "b"].map(|name| table(name, name, ", 'source.monitor-interval' = '10 ms'"));
    let script = format!(
        "SET 'table.exec.source.idle-timeout' = '100 ms'; {a} {b}
        SELECT n, COUNT(*) FROM (
            SELECT window_start, window_end, COUNT(*) AS n
            FROM TUMBLE((SELECT * FROM a UNION ALL SELECT * FROM b), DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY k, window_start, window_end
        ) GROUP BY n, window_start, window_end"
    );
    let printed = folder.path().join("printed");
    let mut command = folder.flinkc(&["run", "--parallelism", "4", "--format", "changelog", "-e", &script]);
    let mut job = command.stdout(fs::File::create(&printed).unwrap()).stderr(Stdio::null()).spawn().unwrap();
    let waited = std::panic::catch_unwind(|| {
        wait_until("the window closes", || fs::read_to_string(&printed).unwrap() == "+I[1, 3]\n")
    });
    job.kill().and_then(|()| job.wait()).unwrap();
    waited.unwrap();
}
