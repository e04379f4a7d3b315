//! One job in several processes.

use std::io::Write;
use std::net::TcpStream;

use super::processes::{Feed, Process, QUERY, SECRET, addresses};
use super::*;
use crate::support::{Run, wait_until};

const SETTINGS: &str =
    "SET 'execution.checkpointing.dir' = '${DIR}/checkpoints'; SET 'execution.checkpointing.interval' = '50 ms';
    SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.attempts' = '100';
    SET 'restart-strategy.fixed-delay.delay' = '50 ms'; SET 'heartbeat.timeout' = '2 s';";
const SUM: &str = "SELECT n % 2 AS k, SUM(n) AS total FROM (VALUES (1), (2), (3)) AS t (n) GROUP BY n % 2";

/// Runs three processes, and has `disturb` do its work while each of three parts is on its way.
fn survives(disturb: impl Fn(&mut [Process; 3], usize, &dyn Fn(usize) -> Process)) {
    let (feed, peers) = (Feed::new(SETTINGS, QUERY), addresses::<3>());
    let start = |index: usize| feed.start(&["--peers", &peers, "--index", &index.to_string(), "--parallelism", "3"]);
    let mut processes = [0, 1, 2].map(start);
    for (part, victim) in [2, 0, 1].into_iter().enumerate() {
        feed.commit(2 * part);
        feed.add(2 * part + 1);
        disturb(&mut processes, victim, &start);
        feed.await_commit(2 * part + 1);
    }
    // Any of them can stop the job.
    processes[1].signal("TERM");
    let [leader, ..] = processes.map(|process| process.ended(0));
    assert_has(leader, &["resuming from", "stopped with the savepoint"]);
    assert!(feed.world.output() == Feed::undisturbed(SETTINGS, QUERY, "3"));
    assert!(files_below(&feed.world.path("out")).iter().all(|file| name_of(file).starts_with("part-")));
}

#[test]
fn committed_output_survives_a_killed_peer() {
    survives(|processes, victim, start| {
        processes[victim].signal("KILL");
        let witness = &processes[(victim + 1) % 3];
        wait_until("it is missed", || witness.said().contains(&format!("peer {victim} at 127.0.0.1:")));
        processes[victim] = start(victim);
    });
}

#[test]
fn committed_output_survives_a_frozen_peer() {
    survives(|processes, victim, _| {
        processes[victim].signal("STOP");
        let is_about_it =
            |line: &str| line.contains(&format!("peer {victim} at")) && line.contains("has been silent for 2000 ms");
        wait_until("its silence is noticed", || processes[(victim + 1) % 3].said().lines().any(is_about_it));
        processes[victim].signal("CONT");
    });
}

struct Pair {
    world: World,
    peers: String,
}

impl Pair {
    fn new() -> Self {
        Self { world: World::new(), peers: addresses::<2>() }
    }

    fn start(&self, index: &str, secret: &str, script: &str) -> Process {
        let mut command = self.world.folder.flinkc(&[
            "run",
            "--peers",
            &self.peers,
            "--index",
            index,
            "--format",
            "changelog",
            "-e",
            script,
        ]);
        let printed = fs::File::create(self.world.path(&format!("printed-{index}"))).unwrap();
        Process::start(&self.world, command.env(SECRET.0, secret).stdout(printed))
    }

    fn printed(&self, index: &str) -> String {
        fs::read_to_string(self.world.path(&format!("printed-{index}"))).unwrap()
    }
}

#[test]
fn only_a_peer_with_the_secret_gets_in_and_the_leader_prints() {
    let (pair, script) =
        (Pair::new(), format!("SET 'execution.runtime-mode' = 'batch'; {SUM} ORDER BY k; SELECT 'second job'"));
    let leader = pair.start("0", SECRET.1, &script);
    assert_has(
        pair.start("1", "another secret, just as long", &script).ended(1),
        &["peer 0 at 127.0.0.1:", "has another secret"],
    );
    let port: u16 = pair.peers.split(',').next().unwrap().parse().unwrap();
    TcpStream::connect(("127.0.0.1", port)).unwrap().write_all(&[0xff; 100]).unwrap();
    pair.start("1", SECRET.1, &script).ended(0);
    assert_has(leader.ended(0), &["which lacks the secret", "peer 0 has sent"]);
    assert_eq!([pair.printed("0"), pair.printed("1")], ["+I[0, 2]\n+I[1, 4]\n+I[second job]\n", ""]);
}

#[test]
fn another_plan_is_refused_by_both() {
    let pair = Pair::new();
    let [leader, other] = [("0", SUM.into()), ("1", SUM.replace("SUM(", "MAX("))]
        .map(|(index, script): (_, String)| pair.start(index, SECRET.1, &script));
    assert_has(leader.ended(1), &["peer 1 at", "has another plan"]);
    assert_has(other.ended(1), &["peer 0 at", "has another plan"]);
    assert_eq!(pair.printed("0"), "");
}

#[test]
fn a_peer_that_never_shows_up_is_named() {
    let (pair, script) = (Pair::new(), format!("SET 'slot.request.timeout' = '300 ms'; {SUM}"));
    for (index, (missing, port)) in ["1", "0"].into_iter().zip(pair.peers.split(',').enumerate()) {
        assert_has(
            pair.start(index, SECRET.1, &script).ended(1),
            &[&format!("peer {missing} at 127.0.0.1:{port}"), "did not show up"],
        );
    }
}

#[test]
fn an_error_on_one_peer_is_told_by_all() {
    let pair = Pair::new();
    let script = "SELECT n, SUM(10 / (n - 2)) FROM (VALUES (1), (2), (3)) AS t (n) GROUP BY n";
    let said = ["0", "1"].map(|index| pair.start(index, SECRET.1, script)).map(|process| process.ended(1));
    assert!(
        said.iter().all(|said| said.contains("by zero")) && said.concat().matches(" failed: ").count() == 1,
        "{said:?}"
    );
}

#[test]
fn peers_need_a_secret_and_a_parallelism_that_they_can_share() {
    let (folder, peers) = (Scratch::new(), addresses::<2>());
    let command = || folder.flinkc(&["run", "--peers", &peers, "--index", "0", "--parallelism", "3", "-e", SUM]);
    assert_has(command().env_remove(SECRET.0).run().failure(1), &["shared secret of at least 16 bytes"]);
    let secret = folder.write("secret", format!("{}\n", SECRET.1));
    assert_has(
        command().arg("--secret-file").arg(secret).run().failure(1),
        &["cannot be divided among 2 peers", "--parallelism 4"],
    );
}

#[test]
fn a_checkpoint_folder_that_is_not_shared_is_an_error() {
    let (peers, worlds) = (addresses::<2>(), [World::new(), World::new()]);
    let script = "SET 'execution.checkpointing.dir' = 'checkpoints'; SET 'execution.checkpointing.interval' = '10 ms';
        CREATE TABLE t (n INT) WITH ('connector' = 'datagen'); CREATE TABLE nowhere WITH ('connector' = 'blackhole') AS SELECT n FROM t GROUP BY n";
    let start = |index: usize| {
        let mut command = worlds[index].folder.flinkc(&[
            "run",
            "--peers",
            &peers,
            "--index",
            &index.to_string(),
            "--parallelism",
            "2",
            "-e",
            script,
        ]);
        Process::start(&worlds[index], command.env(SECRET.0, SECRET.1))
    };
    for process in [0, 1].map(start) {
        assert_has(process.ended(1), &["what worker 1 wrote to checkpoints is not there", "that all machines share"]);
    }
}
