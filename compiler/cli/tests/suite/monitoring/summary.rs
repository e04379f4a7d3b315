//! The line that closes a job.

use std::process::Stdio;

use super::*;
use crate::support::{Executable, free_ports};

const OF_WINDOWS: &str = "2005 rows in, 80 rows out, 3 late, 2 bad";

#[test]
fn the_counts_are_the_same_on_any_number_of_workers() {
    let script =
        format!("{WINDOWS}; SELECT 1; SELECT second FROM plain WHERE k = 3; SELECT k FROM plain WHERE second = 9");
    for workers in ["1", "3"] {
        assert_eq!(
            summaries(run(&folder(), &["--parallelism", workers], &script)),
            [OF_WINDOWS, "2005 rows in, 500 rows out, 0 late, 2 bad", "2005 rows in, 1 row out, 0 late, 2 bad"],
            "on {workers}"
        );
    }
}

#[test]
fn the_first_of_two_processes_counts_for_both() {
    let (folder, [first, second]) = (folder(), free_ports());
    let start = |index: &str| {
        let mut command = folder.flinkc(&["run", "-e", &format!("{EVENTS} {WINDOWS}"), "--parallelism", "2"]);
        command.args(["--peers", &format!("{first},{second}"), "--index", index]);
        command.env("FLINKC_SECRET", "a secret that only this test has");
        command
    };
    let follower = start("1").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(summaries(start("0").run()), [OF_WINDOWS]);
    assert!(!String::from_utf8_lossy(&follower.wait_with_output().unwrap().stderr).contains("summary"));
}

#[test]
fn a_job_that_only_writes_a_table_has_one() {
    let script = "CREATE TABLE out (n INT) WITH ('connector' = 'blackhole'); INSERT INTO out VALUES (1), (2)";
    assert_eq!(summaries(run(&folder(), &[], script)), ["0 rows in, 2 rows out, 0 late, 0 bad"]);
}

#[test]
fn quiet_leaves_only_the_warnings_and_a_failure_only_its_error() {
    let said = run(&folder(), &["--quiet"], WINDOWS).failure(0);
    assert!(!said.is_empty() && said.lines().all(|line| line.starts_with("warning: ")), "{said}");
    assert!(!run(&folder(), &[], "SELECT 1 / k FROM plain").failure(1).contains("summary"));
}

#[test]
fn generated_code_sums_up_logs_and_analyzes() {
    let executable = Executable::build([("job", format!("{EVENTS} {WINDOWS}; EXPLAIN ANALYZE {WINDOWS}"))]);
    let outcome = executable.run_with(0, folder().path(), &["--log", "info", "--parallelism", "2"]);
    assert!(outcome.stdout.contains("on 2 workers, 3 late rows, 2 bad rows"), "{outcome:?}");
    assert!(outcome.stderr.contains("job finished"), "{outcome:?}");
    assert_eq!(summaries(outcome), [OF_WINDOWS; 2]);
}
