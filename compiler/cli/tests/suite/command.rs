//! The command's contract: where a script comes from, what goes to which stream, and the exit status.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Run, Scratch, flinkc};

const COUNT: &str = "SELECT name, COUNT(*) AS n FROM (VALUES ('é'), ('é')) AS t (name) GROUP BY name";
const COUNT_AS_CSV: &str = "name,n\né,2\n";

#[test]
fn a_script_comes_from_a_file_the_command_line_or_standard_input() {
    let folder = Scratch::new();
    folder.write("job.sql", COUNT);
    assert_eq!(folder.flinkc(&["run", "job.sql", "--format", "csv"]).run().success(), COUNT_AS_CSV);
    assert_eq!(flinkc(&["run", "--format=csv", "-e", &format!("-- a comment\n{COUNT}")]).run().success(), COUNT_AS_CSV);
    assert_eq!(flinkc(&["run", "-", "--format", "csv"]).run_with_input(COUNT).success(), COUNT_AS_CSV);
}

#[test]
fn standard_input_holds_the_script_or_the_data_but_not_both() {
    let script =
        "CREATE TABLE t (x INT) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv'); SELECT x FROM t";
    assert_eq!(flinkc(&["run", "--format", "csv", "-e", script]).run_with_input("7\n").success(), "x\n7\n");
    assert!(flinkc(&["run", "-"]).run_with_input(script).failure(1).contains("give the script as a file"));
}

#[test]
fn a_table_shows_the_final_rows_and_a_changelog_each_change() {
    let printed = |flags: &[&str]| flinkc(&["run", "-e", COUNT]).args(flags).run().success();
    let table = printed(&[]);
    assert!(table.contains("name") && table.matches('é').count() == 1, "{table}");
    assert_eq!(printed(&["--format", "changelog"]), "+I[é, 1]\n-U[é, 1]\n+U[é, 2]\n");
    assert_eq!(printed(&["--format", "json"]), "{\"name\":\"é\",\"n\":2}\n");
}

#[test]
fn a_script_may_have_a_byte_order_mark_crlf_or_utf_16() {
    let script = format!("-- count\r\n{COUNT};\r\n");
    let marked = format!("\u{feff}{script}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for bytes in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&script, u16::to_le_bytes),
    ] {
        assert_eq!(flinkc(&["run", "-", "--format", "csv"]).run_with_input(bytes).success(), COUNT_AS_CSV);
    }
}

#[test]
fn a_script_that_cannot_be_read_is_named_with_the_fix() {
    let folder = Scratch::new();
    folder.write("latin1.sql", b"SELECT 1;\nSELECT 'caf\xe9';");
    folder.write("utf32.sql", b"\xff\xfe\0\0S\0\0\0");
    folder.write("huge.sql", vec![b' '; (8 << 20) + 1]);
    folder.write("jobs/daily.sql", COUNT);
    for (path, wanted) in [
        ("latin1.sql", ["not valid UTF-8", "latin1.sql:2:12"]),
        ("utf32.sql", ["UTF-32", "save it as UTF-8"]),
        ("huge.sql", ["'huge.sql'", "over the limit of 8 MiB"]),
        ("jobs/dialy.sql", ["cannot read the script 'jobs/dialy.sql'", "did you mean 'jobs/daily.sql'?"]),
        ("jobs", ["cannot read the script 'jobs'", "error: "]),
        ("SELECT 1 + 1", ["cannot read the script", "put -e before it"]),
    ] {
        let message = folder.flinkc(&["run", path]).run().failure(1);
        assert!(wanted.iter().all(|part| message.contains(part)), "{path}: {message}");
    }
}

#[test]
fn bad_usage_exits_with_2() {
    for arguments in [
        &[][..],
        &["walk"],
        &["run"],
        &["run", "job.sql", "-e", COUNT],
        &["run", "-e", COUNT, "--format", "xml"],
        &["check", "-e", COUNT, "--format", "csv"],
    ] {
        let run = flinkc(arguments).run();
        assert_eq!(run.stdout, "");
        assert!(run.failure(2).contains("--help"), "{arguments:?}");
    }
}

#[test]
fn a_mistake_anywhere_in_a_script_stops_it_before_its_first_job() {
    let run = flinkc(&["run", "-e", "SELECT 1;\nSELECT nothing"]).run();
    assert_eq!(run.stdout, "");
    assert!(run.failure(1).contains("<command line>:2:8"));
}

#[test]
fn a_job_that_fails_stops_the_script() {
    let script = "SELECT 1 AS a; SELECT 1 / x AS b FROM (VALUES (0), (1)) AS t (x); SELECT 3 AS c";
    let run = flinkc(&["run", "--format", "csv", "-e", script]).run();
    assert_eq!(run.stdout, "a\n1\n");
    assert!(run.failure(1).contains("by zero"));
}

#[test]
fn notes_go_to_standard_error() {
    let run =
        flinkc(&["run", "--format", "csv", "-e", &format!("SET 'pipeline.object-reuse' = 'true'; {COUNT}")]).run();
    assert!(run.stderr.starts_with("note: ") && run.stderr.contains("pipeline.object-reuse"), "{run:?}");
    assert_eq!(run.success(), COUNT_AS_CSV);
    assert!(flinkc(&["run", "-e", "-- nothing"]).run().failure(0).contains("nothing to run"));
}

#[test]
fn check_and_explain_touch_no_data() {
    let folder = Scratch::new();
    let script = "CREATE TABLE a (x INT) WITH ('connector' = 'filesystem', 'path' = 'absent.csv', 'format' = 'csv');
        CREATE TABLE b WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv') AS SELECT x + 1 AS y FROM a";
    let checked = folder.flinkc(&["check", "-e", script]).run();
    assert_eq!((checked.status, &*checked.stdout, &*checked.stderr), (Some(0), "", ""));
    let plan = folder.flinkc(&["explain", "-e", script]).run().success();
    let with_kernels = folder.flinkc(&["explain", "--ir", "-e", script]).run().success();
    assert!(plan.contains("Scan") && with_kernels.starts_with(&plan) && with_kernels != plan, "{with_kernels}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_pipe_gets_color_only_when_it_is_forced() {
    for arguments in [["check", "-e", "SELECT nothing"], ["check", "--", "absent.sql"]] {
        assert!(!flinkc(&arguments).run().failure(1).contains('\x1b'));
        assert!(flinkc(&arguments).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").run().failure(1).contains('\x1b'));
    }
}

#[test]
fn a_closed_pipe_ends_an_endless_run_quietly() {
    let endless = "CREATE TABLE t (x INT) WITH ('connector' = 'datagen'); SELECT x FROM t";
    let mut command = flinkc(&["run", "--format", "csv", "-e", endless]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "x");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[test]
fn closed_streams_cause_no_panic() {
    let status_of = |arguments: &[&str]| {
        let (_, writer) = std::io::pipe().unwrap();
        flinkc(arguments).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
    };
    assert_eq!(status_of(&["explain", "-e", COUNT]), Some(0));
    assert_eq!(status_of(&["--help"]), Some(0));
    assert_eq!(status_of(&["run", "-e", ""]), Some(0));
    assert_eq!(status_of(&["run", "-e", "SELECT nothing"]), Some(1));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    for subcommand in ["run", "explain"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = flinkc(&[subcommand, "-e", COUNT]).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"));
    }
}
