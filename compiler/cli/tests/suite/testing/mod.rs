//! `flinkc test`: its verdicts, and the files that it finds and updates.

mod mistakes;
mod steps;

use std::fs;

use crate::support::{Outcome, Run, Scratch, repository};

const KAFKA: &str = "'connector' = 'kafka', 'topic' = 't', 'properties.bootstrap.servers' = '${BROKERS}',
    'scan.startup.mode' = 'earliest-offset'";

fn totals() -> String {
    format!(
        "CREATE TABLE orders (name STRING NOT NULL, amount INT) WITH ({KAFKA}, 'format' = 'json');
        SELECT name, SUM(amount) AS total FROM orders GROUP BY name"
    )
}

fn folder(script: &str, tests: impl AsRef<[u8]>) -> Scratch {
    let folder = Scratch::new();
    folder.write("job.sql", script);
    folder.write("job.sqltest", tests);
    folder
}

/// Runs one test with these steps, and no variable.
fn run(script: &str, steps: &str) -> Outcome {
    folder(script, format!("job job.sql\ntest it\n{steps}")).flinkc(&["test"]).env_clear().run()
}

#[track_caller]
fn assert_passes(script: &str, steps: &str) {
    let Outcome { stdout, stderr, status } = run(script, steps);
    assert!(status == Some(0) && stdout.ends_with("\n1 passed\n"), "{stdout}{stderr}");
}

const INPUT: &str = "input orders\n|name|amount|\n|a|1|\n|b|2|\n|a|3|\n";

#[test]
fn a_failure_shows_a_diff_and_the_other_tests_still_run() {
    let steps = format!("{INPUT}expect table\n|name|total|\n|b|2|\n|a|5|\ntest next\nexpect table\n|name|total|");
    let outcome = run(&totals(), &steps);
    let expected = "FAILED  job.sqltest: it

  job.sqltest:8: - expected, + actual
    | name | total |
  - | a    | 5     |
  + | a    | 4     |
    | b    | 2     |

ok      job.sqltest: next
1 passed, 1 failed
";
    assert_eq!(outcome.stdout, expected);
    outcome.failure(1);
}

#[test]
fn the_order_of_changes_the_number_of_copies_and_the_header_count() {
    assert_passes(
        &totals(),
        &format!("{INPUT}expect changes\n|op|name|total|\n|+I|a|1|\n|+I|b|2|\n|-U|a|1|\n|+U|a|4|"),
    );
    for wrong in [
        "changes\n|op|name|total|\n|+I|b|2|\n|+I|a|1|\n|-U|a|1|\n|+U|a|4|",
        "table\n|name|total|\n|a|4|\n|b|2|\n|b|2|",
        "table\n|name|sum|\n|a|4|\n|b|2|",
        "table\n|name|total|\n|a|4.4|\n|b|2|",
        "table",
    ] {
        let outcome = run(&totals(), &format!("{INPUT}expect {wrong}"));
        assert!(outcome.stdout.contains("- expected, + actual"), "{outcome:?}");
        outcome.failure(1);
    }
}

#[test]
fn an_update_changes_only_the_rows_that_are_wrong() {
    let file = |[first, second, third, last]: [&str; 4]| {
        let text = format!(
            "\u{feff}-- é\njob  job.sql\n\ntest it\n{INPUT}expect table\n|name|total|\n|b|2|\n|a|04|\n\
             \texpect changes  {first}\n\n-- stays\nexpect changes\n{second}\nexpect table\n{third}\nexpect table{last}"
        );
        text.replace('\n', "\r\n")
    };
    let before = file(["", " |op|name|total|\n -- why\n |+I|x|0|", "|name|total|\n -- why\n|a|0|", ""]);
    let after = file([
        "\n\t  | op | name | total |\n\t  | +I | a    | 1     |\n\t  | +I | b    | 2     |\n\
         \t  | -U | a    | 1     |\n\t  | +U | a    | 4     |",
        " | op | name | total |\n -- why",
        "| name | total |\n -- why\n| a    | 4     |\n| b    | 2     |",
        "\n  | name | total |\n  | a    | 4     |\n  | b    | 2     |",
    ]);
    let folder = folder(&totals(), &before);
    let content = || fs::read_to_string(folder.path().join("job.sqltest")).unwrap();
    folder.flinkc(&["test"]).run().failure(1);
    assert_eq!(content(), before);
    assert!(folder.flinkc(&["test", "--update"]).run().success().ends_with("0 passed, 1 updated\n"));
    assert_eq!(content(), after);
    folder.flinkc(&["test"]).run().success();
}

#[test]
fn every_value_is_recorded_as_it_is_read() {
    let script = format!(
        "SET 'table.local-time-zone' = 'Asia/Tokyo';
        CREATE TABLE t (op STRING, b BYTES, `at` TIMESTAMP_LTZ(3), r ROW<n DECIMAL(4, 2), l ARRAY<STRING>>, m MAP<STRING, INT>)
        WITH ({KAFKA}, 'format' = 'json'); SELECT * FROM t"
    );
    let rows = r#"
  | op                   | b    | at                      | r                            | m       |
  | NULL                 | AAE= | 2026-03-01 10:15:00.250 | {"n":1.50,"l":["a",null]}    | {"k":1} |
  | "NULL"               | ""   | NULL                    | "{\"n\":null,\"l\":[\"|\"]}" | NULL    |
  | " \u001b[2J\u009b\n" | NULL | NULL                    | NULL                         | {}      |
  | 5" 茶                | NULL | NULL                    | NULL                         | NULL    |"#;
    let start = format!("job job.sql\ntest it\ninput t{rows}\nexpect table");
    let folder = folder(&script, &start);
    folder.flinkc(&["test", "--update"]).run().success();
    assert_eq!(fs::read_to_string(folder.path().join("job.sqltest")).unwrap(), start + rows);
    folder.flinkc(&["test"]).run().success();
}

#[test]
fn tests_are_found_in_folders_and_beside_a_script_and_none_is_an_error() {
    let folder = Scratch::new();
    folder.write("jobs/job.sql", totals());
    for arguments in [&["test"][..], &["test", "jobs"], &["test", "jobs/job.sql"]] {
        assert!(folder.flinkc(arguments).run().failure(1).contains("there is no test"));
    }
    assert!(folder.flinkc(&["test", "absent"]).run().failure(1).contains("cannot read 'absent'"));
    folder.write("jobs/job.sqltest", "job job.sql\ntest it\nexpect table\n|name|total|");
    folder.write(".hidden/bad.sqltest", "");
    for arguments in [&["test"][..], &["test", "jobs/job.sqltest"], &["test", "jobs/job.sql"]] {
        assert!(folder.flinkc(arguments).run().success().ends_with("\n1 passed\n"));
    }
    folder.write("bad.sqltest", "");
    let outcome = folder.flinkc(&["test", "--update"]).run();
    assert!(outcome.stdout.ends_with("1 passed, 1 bad file\n"), "{outcome:?}");
    outcome.failure(1);
}

#[test]
fn the_example_of_the_manual_passes() {
    let page = fs::read_to_string(repository().join("docs/testing.md")).unwrap();
    let example = page.split_once("```text\n").unwrap().1.split_once("```").unwrap().0;
    let folder = Scratch::new();
    folder.write("revenue.sql", fs::read(repository().join("examples/kafka/revenue.sql")).unwrap());
    folder.write("revenue.sqltest", example);
    folder.flinkc(&["test"]).run().success();
}
