//! SIGKILL at random moments, against a real process.

use std::process::Stdio;
use std::time::Instant;

use super::*;
use crate::support::{Run, is_full, seeded_rng};

const ROWS: u64 = 30_000;
const OTHERS: &str = "CREATE TABLE others (id BIGINT, k INT, v INT, second BIGINT)
    WITH ('connector' = 'filesystem', 'path' = '${DIR}/others.csv', 'format' = 'csv');";
const QUERIES: [&str; 4] = [
    TOTALS,
    // The order of its changes depends on how the two inputs take turns.
    "SELECT e.id, e.v, o.k FROM events e FULL JOIN others o ON e.id = o.id * 3 - o.v",
    "SELECT k, window_start, COUNT(*) AS n, MAX(v) AS most
    FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND) GROUP BY k, window_start, window_end",
    "SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES A.id AS a, SUM(B.v) AS b, C.id AS c
    PATTERN (A B+ C) DEFINE A AS v > 25, B AS v < A.v, C AS v >= A.v)",
];

#[test]
fn committed_output_survives_sigkill() {
    let (mut random, mut kills, mut resumptions) = (seeded_rng(), 0, 0);
    for (round, query) in QUERIES.iter().cycle().enumerate() {
        if round >= QUERIES.len() && kills >= if is_full() { 200 } else { 8 } {
            break;
        }
        let (plain, world) = (World::with_events(ROWS, 300), World::with_events(ROWS, 300));
        let backend = ["", ON_DISK][(round + round / 4) % 2];
        // With a policy, files stay open across checkpoints.
        let sink = into_files(query, ["", ", 'sink.rolling-policy.file-size' = '200 kb'"][(round / 2 + round / 8) % 2]);
        let prepare = |world: &World, settings: &str| {
            world.folder.write("others.csv", events(ROWS / 2, 300));
            world.folder.write("job.sql", world.fill_in(&format!("{settings} {backend} {EVENTS} {OTHERS} {sink}")));
        };
        prepare(&plain, "");
        prepare(&world, &format!("{CHECKPOINTS} SET 'execution.checkpointing.interval' = '10 ms';"));
        let start = Instant::now();
        plain.folder.flinkc(&["run", "job.sql"]).run().success();
        let (expected, mut patience) = (plain.output(), start.elapsed() / 2);
        loop {
            let mut child = world.folder.flinkc(&["run", "job.sql"]).stderr(Stdio::piped()).spawn().unwrap();
            std::thread::sleep(patience.mul_f64(random.f64()));
            child.kill().unwrap();
            let ended = child.wait_with_output().unwrap();
            let said = String::from_utf8_lossy(&ended.stderr);
            resumptions += usize::from(said.contains("resuming from"));
            assert!(expected.starts_with(&world.output()), "round {round}: what is visible is no start of the answer");
            if let Some(status) = ended.status.code() {
                assert_eq!(status, 0, "{said}");
                break;
            }
            // However slow the machine is, the job gets through in the end.
            (kills, patience) = (kills + 1, patience.mul_f64(1.1));
        }
        assert!(expected.len() > 10_000 && world.output() == expected, "round {round} differs: {query}");
        assert!(files_below(&world.path("out")).iter().all(|file| name_of(file).starts_with("part-")));
    }
    println!("{kills} kills, {resumptions} resumptions");
    assert!(resumptions >= QUERIES.len());
}
