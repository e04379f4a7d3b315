//! Where rows come from and go to: folders, partitions, packed files, standard input and `datagen`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use super::*;

/// `tea,3` as the commands `gzip` and `zstd` pack it.
const GZIP: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\x03+IM\xd41\xe6\x02\0\x85\xb5\xd0\xd6\x06\0\0\0";
pub const ZSTD: &[u8] = b"(\xb5/\xfd$\x061\0\0tea,3\n\x9b\xe2\xaf\xd1";

const SALES: &str = "CREATE TABLE t (units INT, region STRING) PARTITIONED BY (region)
    WITH ('connector' = 'filesystem', 'path' = 'data/sales', 'format' = 'csv');";

/// A job that is still running, and that ends with the test.
pub struct Running(pub Child);

impl Running {
    /// Starts a script, and returns the lines that it prints.
    pub fn start(folder: &Scratch, script: &str) -> (Self, impl Iterator<Item = String> + use<>) {
        let mut command = folder.flinkc(&["run", "--format", "changelog", "-e", script]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        (Self(child), lines)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn packed_input_is_read_from_files_and_standard_input() {
    let from_standard_input = format!("{} SELECT * FROM t", table(STOCK, "-", "'csv'"));
    for bytes in [b"tea,3", GZIP, ZSTD] {
        assert_eq!(read(STOCK, "'csv'", bytes).success(), "+I[tea, 3]\n");
        let mut command = crate::support::flinkc(&["run", "--format", "changelog", "-e", &from_standard_input]);
        assert_eq!(command.run_with_input(bytes).success(), "+I[tea, 3]\n");
    }
}

#[test]
fn standard_input_is_answered_row_by_row() {
    let script = format!("{} SELECT units * 2 FROM t", table(STOCK, "-", "'csv'"));
    let (mut job, mut lines) = Running::start(&Scratch::new(), &script);
    for units in 1..4 {
        writeln!(job.0.stdin.as_ref().unwrap(), "tea,{units}").unwrap();
        assert_eq!(lines.next().unwrap(), format!("+I[{}]", units * 2));
    }
    drop(job.0.stdin.take());
    assert!(lines.next().is_none() && job.0.wait().unwrap().success());
}

#[test]
fn a_monitored_folder_yields_files_as_they_arrive() {
    let folder = Scratch::new();
    folder.write("in/b", "tea,1");
    let script = format!("{} SELECT units FROM t", table(STOCK, "in", "'csv', 'source.monitor-interval' = '10 ms'"));
    let (_job, mut lines) = Running::start(&folder, &script);
    assert_eq!(lines.next().unwrap(), "+I[1]");
    fs::rename(folder.write("in/.a", "jam,2"), folder.path().join("in/a")).unwrap();
    assert_eq!(lines.next().unwrap(), "+I[2]");
}

#[test]
fn partitions_are_written_overwritten_and_read_back_inside_the_folder() {
    let folder = Scratch::new();
    let script = format!(
        "{SALES} INSERT INTO t VALUES (1, 'north'), (2, '../../up'), (3, '/'), (4, 'south');
        INSERT OVERWRITE t PARTITION (region = 'south') VALUES (5);
        INSERT OVERWRITE t SELECT units * 10, region FROM t WHERE region = 'north';
        SELECT * FROM t"
    );
    assert_eq!(run(&folder, &script).success(), "+I[3, /]\n+I[2, ../../up]\n+I[10, north]\n+I[5, south]\n");
    let entries = |path| folder.path().join(path).read_dir().unwrap().count();
    assert_eq!([entries("."), entries("data"), entries("data/sales")], [1, 1, 4]);
}

#[test]
fn a_condition_on_partitions_opens_no_other_file() {
    let folder = Scratch::new();
    folder.write("data/sales/region=north/f", "1\n2\n");
    folder.write("data/sales/region=south/f", &GZIP[..12]);
    assert_has(&run(&folder, &format!("{SALES} SELECT * FROM t")).failure(1), &["region=south"]);
    for query in ["units FROM t WHERE units > 1 AND region = 'north'", "COUNT(*) FROM t WHERE UPPER(region) < 'S'"] {
        assert!(run(&folder, &format!("{SALES} SELECT {query}")).success().ends_with("[2]\n"), "{query}");
    }
}

#[test]
fn unused_fields_of_a_row_are_not_decoded() {
    let folder = Scratch::new();
    folder.write("in", r#"{"bid": {"price": 7, "placed": "never"}}"#);
    let table = table("bid ROW<placed DATE, price INT>", "in", "'json'");
    assert_eq!(run(&folder, &format!("{table} SELECT bid.price FROM t")).success(), "+I[7]\n");
    assert_has(&run(&folder, &format!("{table} SELECT bid FROM t")).failure(1), &["field `placed`: 'never'"]);
}

#[test]
fn events_without_old_rows_are_read_as_upserts() {
    let events = r#"{"op": "c", "after": {"item": "tea", "units": 1}}
        {"op": "u", "after": {"item": "tea", "units": 2}}
        {"op": "d", "before": {"item": "tea"}}"#;
    let (columns, option) =
        ("item STRING PRIMARY KEY NOT ENFORCED, units INT NOT NULL", "'debezium-json.changelog-mode' = 'upsert'");
    assert_has(&read(columns, "'debezium-json'", events).failure(1), &["in, line 2", option]);
    let changes = read(columns, &format!("'debezium-json', {option}"), events).success();
    assert_eq!(changes, "+I[tea, 1]\n-U[tea, 1]\n+U[tea, 2]\n-D[tea, 2]\n");
}

#[test]
fn generated_rows_survive_every_format() {
    let source = "CREATE TABLE made (units INT, item STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
        'fields.units.kind' = 'sequence', 'fields.units.start' = '1', 'fields.units.end' = '2000', 'fields.item.length' = '9');";
    for format in ["'csv'", "'json'", "'debezium-json'", "'canal-json'", "'maxwell-json'", "'ogg-json'"] {
        let (copy, sums) = (table(STOCK, "out", format), "SELECT SUM(units), SUM(CHAR_LENGTH(item)) FROM t");
        let script = format!("{source} {copy} INSERT INTO t SELECT item, units FROM made; {sums}");
        assert!(run(&Scratch::new(), &script).success().ends_with("+U[2001000, 18000]\n"), "{format}");
    }
}
