//! Savepoints of a running process, and snapshots that move between the back ends.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::*;
use crate::support::{Executable, Run};

const SAVEPOINTS: &str = "SET 'execution.checkpointing.savepoint-dir' = '${DIR}/savepoints';";

/// A process that keeps a running sum of the numbers in the folder `in`.
struct Summing {
    world: World,
    child: Option<Child>,
}

impl Summing {
    fn new(settings: &str) -> Self {
        let world = World::new();
        let input = "CREATE TABLE input (n INT)
            WITH ('connector' = 'filesystem', 'path' = '${DIR}/in', 'format' = 'csv', 'source.monitor-interval' = '5 ms');";
        world.folder.write(
            "job.sql",
            world.fill_in(&format!("{settings} {input} {}", into_files("SELECT SUM(n) AS total FROM input", ""))),
        );
        fs::create_dir(world.path("in")).unwrap();
        Self { world, child: None }
    }

    fn start(&mut self, flags: &[&str]) -> &mut Self {
        self.child =
            self.world.folder.flinkc(&["run", "job.sql"]).args(flags).stderr(Stdio::piped()).spawn().unwrap().into();
        self
    }

    /// Adds a number, and waits until the committed output has this total.
    fn add(&mut self, number: i32, total: i32) -> &mut Self {
        fs::rename(
            self.world.folder.write("next", format!("{number}\n")),
            self.world.path(&format!("in/{number}.csv")),
        )
        .unwrap();
        let start = Instant::now();
        while !self.world.output().contains(&format!("\"after\":{{\"total\":{total}}}")) {
            assert!(start.elapsed() < Duration::from_secs(60), "no total of {total} in {}", self.world.output());
            std::thread::sleep(Duration::from_millis(5));
        }
        self
    }

    /// The exit status, and what the process said.
    fn signal(&mut self, name: &str) -> (Option<i32>, String) {
        let child = self.child.take().unwrap();
        Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).run().success();
        let ended = child.wait_with_output().unwrap();
        (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
    }

    fn totals(&self) -> Vec<String> {
        net(&self.world.output()).into_iter().map(|(row, copies)| format!("{copies} {row}")).collect()
    }
}

impl Drop for Summing {
    fn drop(&mut self) {
        self.child.iter_mut().for_each(|child| _ = child.kill().and_then(|()| child.wait()));
    }
}

fn often() -> String {
    format!("{CHECKPOINTS} SET 'execution.checkpointing.interval' = '20 ms';")
}

#[test]
fn a_signal_stops_with_a_savepoint_that_restores() {
    for (signal, settings) in [("TERM", SAVEPOINTS.into()), ("INT", often())] {
        let mut job = Summing::new(&settings);
        let (status, said) = job.start(&[]).add(1, 1).add(2, 3).signal(signal);
        assert_eq!(status, Some(0), "{said}");
        let (note, summary) = said.split_once('\n').unwrap();
        assert!(summary.starts_with("summary: 2 rows in, ") && summary.lines().count() == 1, "{said}");
        let savepoint = note.strip_prefix("note: stopped with the savepoint ").unwrap();
        // It needs no other file.
        fs::rename(savepoint, job.world.path("moved")).unwrap();
        _ = fs::remove_dir_all(job.world.path("checkpoints"));
        assert_has(job.start(&["--from-savepoint", "moved"]).add(4, 7).signal(signal).1, &["note: restoring moved"]);
        assert_eq!(job.totals(), [r#"1 {"total":7}"#]);
    }
}

#[test]
fn without_a_folder_for_it_a_signal_just_ends_the_job() {
    assert_eq!(Summing::new("").start(&[]).add(1, 1).signal("TERM"), (None, String::new()));
}

#[test]
fn the_command_takes_one_from_a_job_that_goes_on() {
    let mut job = Summing::new(&often());
    let ask = |job: &Summing, target: &str| job.world.folder.flinkc(&["savepoint", "checkpoints", target]).run();
    assert_has(ask(&job, "kept").failure(1), &["no job is running with the checkpoint folder"]);
    job.start(&[]).add(1, 1);
    assert_has(ask(&job, "job.sql/no").failure(1), &["the job could not take the savepoint", "job.sql/no"]);
    let savepoint = ask(&job, "kept").success();
    assert!(Path::new(savepoint.trim()).is_file() && savepoint.contains("/kept/savepoint-"));
    let listing = job.world.folder.flinkc(&["state", "kept"]).run().success();
    assert_has(&listing, &["format 1", "           1      256 B  GroupAggregate", "Scan input", "in all"]);

    job.add(2, 3).signal("KILL");
    job.start(&["--from-savepoint", "kept"]).add(4, 7);
    ask(&job, "kept").success();
    let said = job.add(16, 23).signal("KILL").1;
    assert_has(said, &["note: restoring", "warning: the job committed output after", "will write that again"]);
    // A supervisor starts it again with the same flags.
    let before = job.world.output();
    assert_has(job.start(&["--from-savepoint", "kept"]).add(8, 31).signal("KILL").1, &["note: resuming from"]);
    assert_eq!(job.world.output().strip_prefix(&before).unwrap().lines().count(), 2);
}

/// One back end gets as far as a bad row, and the other goes on when that is mended.
#[test]
fn a_checkpoint_moves_between_the_jit_and_an_executable() {
    let checkpoints =
        "SET 'execution.checkpointing.dir' = '${DIR}/checkpoints'; SET 'execution.checkpointing.interval' = '1 ms';";
    let query = "SELECT a.k, COUNT(DISTINCT b.v) AS kinds, AVG(b.v) AS mean FROM events a JOIN events b ON a.id = b.id + 1 GROUP BY a.k";
    let script = format!("{checkpoints} {EVENTS} {}", into_files(query, ""));
    let executable = Executable::build([("job", script.replace("${DIR}", "."))]);
    let rows = events(20_000, 50);
    let plain = World::new();
    plain.folder.write("events.csv", rows.clone() + "20000,0,0,9999\n");
    plain.run(&script).unwrap();
    for jit_first in [true, false] {
        let world = World::new();
        let run = |is_jit: bool| match is_jit {
            true => world.folder.flinkc(&["run", "-e", &script.replace("${DIR}", ".")]).run(),
            false => executable.run(0, world.folder.path()),
        };
        world.folder.write("events.csv", rows.clone() + "2000x,0,0,9999\n");
        run(jit_first).failure(1);
        assert!(!world.output().is_empty());
        world.folder.write("events.csv", rows.clone() + "20000,0,0,9999\n");
        let second = run(!jit_first);
        assert_has(&second.stderr, &["resuming from"]);
        second.success();
        assert!(world.output() == plain.output());
    }
}
