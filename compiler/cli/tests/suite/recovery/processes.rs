//! Real processes that read a folder which the test fills, and that it stops, kills and freezes.

use std::process::{Child, Command};

use super::*;
use crate::support::{Run, free_ports, wait_until};

pub const SECRET: (&str, &str) = ("FLINKC_SECRET", "a secret that only these tests know");
/// A window, a join by another key, and an aggregation by a third.
pub const QUERY: &str = "
    SELECT e.v, COUNT(*) AS n, SUM(w.total) AS total FROM events e
    JOIN (SELECT k, window_end, SUM(v) AS total FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY k, window_start, window_end) w
    ON e.id = w.total GROUP BY e.v";
const ROWS: u64 = 12_000;
pub const PARTS: usize = 6;

/// It is killed when it is dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(world: &World, command: &mut Command) -> Self {
        let log = world.path(&format!("log-{}", fastrand::u64(..)));
        Self { child: command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap(), log }
    }

    pub fn said(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", "kill -s \"$0\" \"$1\"", name, &self.child.id().to_string()]).run().success();
    }

    /// Waits for it to end with a status, and returns what it said.
    #[track_caller]
    pub fn ended(mut self, status: i32) -> String {
        wait_until("the process ends", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(status), "{}", self.said());
        self.said()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            eprintln!("process {} said:\n{}", self.child.id(), self.said());
        }
    }
}

/// A job over [`EVENTS`] that come in [`PARTS`] files. It also copies their ids, which tells how far it has committed.
pub struct Feed {
    pub world: World,
    parts: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
}

impl Feed {
    pub fn new(settings: &str, query: &str) -> Self {
        let (world, events) = (World::new(), events(ROWS, 40));
        let lines: Vec<&str> = events.split_inclusive('\n').collect();
        let table = EVENTS.replace("events.csv'", "in', 'source.monitor-interval' = '5 ms'");
        let sink = |name: &str, query: &str| {
            format!(
                "CREATE VIEW {name}_rows AS {query};\n{}",
                into_files(&format!("SELECT * FROM {name}_rows WHERE FALSE"), "")
            )
            .replace("TABLE output", &format!("TABLE {name}"))
            .replace("/out'", &format!("/{name}'"))
        };
        let (out, seen) = (
            sink("out_", query).replace("/out_'", "/out'"),
            sink("seen", "SELECT id FROM events WHERE id % 2000 = 1999"),
        );
        let script = format!(
            "SET 'flinkc.source.chunk-size' = '4 kb'; SET 'pipeline.auto-watermark-interval' = '0'; {table} {out} {seen} {settings}
            EXECUTE STATEMENT SET BEGIN INSERT INTO out_ SELECT * FROM out__rows; INSERT INTO seen SELECT * FROM seen_rows; END;"
        );
        world.folder.write("job.sql", world.fill_in(&script));
        fs::create_dir(world.path("in")).unwrap();
        let variables = vec![(SECRET.0, SECRET.1.into())];
        Self { world, parts: lines.chunks(lines.len() / PARTS).map(<[&str]>::concat).collect(), variables }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.folder.flinkc(arguments);
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn start(&self, flags: &[&str]) -> Process {
        Process::start(&self.world, self.command(&["run", "job.sql"]).args(flags))
    }

    pub fn add(&self, part: usize) {
        fs::rename(self.world.folder.write("next", &self.parts[part]), self.world.path(&format!("in/{part}.csv")))
            .unwrap();
    }

    /// Adds a part, and waits until that is committed.
    #[track_caller]
    pub fn commit(&self, part: usize) {
        self.add(part);
        self.await_commit(part);
    }

    #[track_caller]
    pub fn await_commit(&self, part: usize) {
        wait_until("the part is committed", || committed(&self.world.path("seen")).lines().count() > part);
    }

    /// The committed output of a run on so many workers to which nothing happens.
    pub fn undisturbed(settings: &str, query: &str, workers: &str) -> String {
        let feed = Self::new(settings, query);
        let job = feed.start(&["--parallelism", workers]);
        (0..PARTS).for_each(|part| feed.commit(part));
        job.signal("TERM");
        job.ended(0);
        assert!(feed.world.output().len() > 1000, "{query}");
        feed.world.output()
    }
}

/// The value of `--peers` for so many processes.
pub fn addresses<const N: usize>() -> String {
    free_ports::<N>().map(|port| port.to_string()).join(",")
}
