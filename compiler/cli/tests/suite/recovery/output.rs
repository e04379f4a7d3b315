//! When the file sink's rows become visible, and when a partition is marked as complete.

use super::*;

fn script(partitioning: &str, options: &str) -> String {
    format!(
        "{CHECKPOINTS} {EVERY_HOUR} SET 'table.local-time-zone' = 'UTC';
        CREATE TABLE input (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/in', 'format' = 'csv', 'source.monitor-interval' = '1 ms');
        CREATE TABLE output (n INT, d STRING, h STRING) {partitioning}
        WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/out', 'format' = 'csv' {options});
        INSERT INTO output SELECT n, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH') FROM input;"
    )
}

struct Writing {
    world: World,
    script: String,
    job: Option<Job>,
    rows: u32,
}

impl Writing {
    fn start(script: String) -> Self {
        let world = World::new();
        fs::create_dir(world.path("in")).unwrap();
        Self { job: world.start(&script).unwrap().into(), world, script, rows: 0 }
    }

    fn row(&mut self, time: &str) -> &mut Self {
        self.rows += 1;
        self.world.folder.write(&format!("in/{}.csv", self.rows), format!("{},2024-03-01 {time}:00\n", self.rows));
        catch_up(&self.world, self.job.as_mut().unwrap());
        self
    }

    fn restart(&mut self) -> &mut Self {
        self.job = None;
        self.job = self.world.start(&self.script).unwrap().into();
        self
    }

    /// Lets so many seconds pass, takes a checkpoint, and gives the first column of each visible row.
    fn visible_after(&mut self, seconds: i64) -> String {
        self.world.pass(1000 * seconds);
        self.job.as_mut().unwrap().checkpoint().unwrap();
        self.world.output().lines().map(|line| &line[..1]).collect()
    }

    fn complete_hours(&self) -> Vec<String> {
        let markers = files_below(&self.world.path("out")).into_iter().filter(|file| name_of(file) == "_SUCCESS");
        markers.map(|marker| name_of(marker.parent().unwrap()).into()).collect()
    }
}

#[test]
fn rows_appear_only_with_a_checkpoint() {
    let mut writing = Writing::start(script("", ""));
    writing.row("10:00").world.pass(3_600_000);
    assert_eq!(writing.row("10:01").world.output(), "");
    assert_eq!(writing.visible_after(0), "12");
}

#[test]
fn a_file_stays_open_across_checkpoints_and_restarts_until_its_policy_ends_it() {
    let options =
        ", 'sink.rolling-policy.rollover-interval' = '60 s', 'sink.rolling-policy.inactivity-interval' = '40 s'";
    let mut writing = Writing::start(script("", options));
    assert_eq!(writing.row("10:00").visible_after(30), "");
    assert_eq!(writing.restart().row("10:01").visible_after(20), "");
    assert_eq!(writing.row("10:02").visible_after(10), "123");
    assert_eq!(files_below(&writing.world.path("out")).len(), 1);
    assert_eq!(writing.row("10:03").visible_after(39), "123");
    assert_eq!(writing.visible_after(1), "1234");
}

#[test]
fn an_open_file_that_has_vanished_stops_the_job() {
    let mut writing = Writing::start(script("", ", 'sink.rolling-policy.file-size' = '1 mb'"));
    writing.row("10:00").visible_after(0);
    writing.job = None;
    fs::remove_dir_all(writing.world.path("out")).unwrap();
    assert_has(writing.world.start(&writing.script).err().unwrap(), &[".inprogress is missing or cut short"]);
}

const BY_HOUR: &str = "PARTITIONED BY (d, h)";
const MARKED: &str =
    ", 'sink.partition-commit.policy.kind' = 'success-file', 'sink.rolling-policy.rollover-interval' = '1 d'";

#[test]
fn the_watermark_completes_a_partition() {
    let trigger = "'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 h'";
    let options = format!("{MARKED}, {trigger}, 'partition.time-extractor.timestamp-pattern' = '$d $h:00:00'");
    let mut writing = Writing::start(script(BY_HOUR, &options));
    assert_eq!(writing.row("10:30").row("11:00").visible_after(0), "");
    assert_eq!(writing.complete_hours(), [""; 0]);
    assert_eq!(writing.restart().row("11:01").visible_after(0), "1");
    assert_eq!(writing.complete_hours(), ["h=10"]);
    // A late row is committed again.
    assert_eq!(writing.row("10:59").visible_after(0), "14");

    let mut writing = Writing::start(script(BY_HOUR, &options.replace("$d $h:00:00", "$h")));
    let error = writing.row("10:30").job.as_mut().unwrap().checkpoint().unwrap_err();
    assert_has(error, &["the partition d=2024-03-01/h=10/ gives '10', which is no time", "timestamp-pattern"]);
}

#[test]
fn or_else_the_wall_clock_does() {
    let mut writing = Writing::start(script(BY_HOUR, &format!("{MARKED}, 'sink.partition-commit.delay' = '60 s'")));
    assert_eq!(writing.row("10:30").visible_after(40), "");
    assert_eq!(writing.restart().row("09:30").visible_after(21), "1");
    assert_eq!(writing.complete_hours(), ["h=10"]);
}

#[test]
fn an_overwrite_takes_effect_once_at_the_end() {
    let world = World::with_events(100, 5);
    world.folder.write("out/old.csv", "old\n");
    let script = format!(
        "{CHECKPOINTS} {EVERY_HOUR} {EVENTS}
        CREATE TABLE output (id BIGINT) WITH ('connector' = 'filesystem', 'path' = '${{DIR}}/out', 'format' = 'csv',
            'sink.rolling-policy.file-size' = '50 b');
        INSERT OVERWRITE output SELECT id FROM events"
    );
    world.crash_after(&script, 2, 30);
    assert_eq!(world.output(), "old\n");
    world.run(&script).unwrap();
    world.folder.write("out/written-later.csv", "100\n");
    world.run(&script).unwrap();
    assert_eq!(world.output(), (0..=100).map(|id| format!("{id}\n")).collect::<String>());
}
