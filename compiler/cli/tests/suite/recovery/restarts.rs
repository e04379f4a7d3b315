//! Restart strategies, in a real process. Their arithmetic is tested beside them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::support::Run;

/// A job whose last row is bad.
fn failing(settings: &str) -> World {
    let world = World::new();
    world.folder.write("events.csv", events(20_000, 50) + "x,0,0,9999\n");
    let checkpoints = format!("{CHECKPOINTS} SET 'execution.checkpointing.interval' = '5 ms';");
    let settings: String =
        settings.split(' ').map(|pair| format!("SET 'restart-strategy.{}';", pair.replace('=', "' = '"))).collect();
    world.folder.write(
        "job.sql",
        world.fill_in(&format!("{checkpoints} {settings} {EVENTS} {}", into_files("SELECT id FROM events", ""))),
    );
    world
}

#[test]
fn each_strategy_gives_up_when_its_options_say_so() {
    for (settings, pauses) in [
        ("type=disable", &[][..]),
        ("type=fixed-delay fixed-delay.attempts=2 fixed-delay.delay=3ms", &[3, 3]),
        (
            "type=failure-rate failure-rate.max-failures-per-interval=3 failure-rate.failure-rate-interval=1h failure-rate.delay=2ms",
            &[2, 2, 2],
        ),
        (
            "type=exponential-delay exponential-delay.initial-backoff=2ms exponential-delay.backoff-multiplier=3 \
            exponential-delay.jitter-factor=0 exponential-delay.max-backoff=10ms exponential-delay.attempts-before-reset-backoff=3",
            &[2, 6, 10],
        ),
    ] {
        let said = failing(settings).folder.flinkc(&["run", "job.sql"]).run().failure(1);
        let announced =
            said.lines().filter_map(|line| line.split_once(" follows in ")?.1.strip_suffix(" ms")?.parse().ok());
        assert_eq!(announced.collect::<Vec<u64>>(), pauses, "{said}");
        assert_has(said, &["error: ", "line 20001"]);
    }
}

#[test]
fn a_job_that_restarts_past_its_fault_commits_each_row_once() {
    let world = failing("type=fixed-delay fixed-delay.attempts=1000 fixed-delay.delay=50ms");
    let mut child = world.folder.flinkc(&["run", "job.sql"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(|line| line.unwrap());
    assert!(said.any(|line| line.contains("restart 1 follows")));
    fs::rename(world.folder.write("mended.csv", events(20_000, 50) + "20000,0,0,9999\n"), world.path("events.csv"))
        .unwrap();
    assert_has(said.collect::<String>(), &["resuming from"]);
    assert!(child.wait().unwrap().success());
    let table = net(&world.output());
    assert!(table.len() == 20_001 && table.values().all(|&copies| copies == 1));
}
