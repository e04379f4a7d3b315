//! `flinkc shell`. These tests pipe statements in, and those of `typed` use a terminal.

#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod typed;

use crate::support::{Outcome, Run, Scratch};

const COUNT: &str = "SELECT name, COUNT(*) AS n FROM (VALUES ('tea'), ('tea')) AS t (name) GROUP BY name;";

fn piped(folder: &Scratch, flags: &[&str], statements: &str) -> Outcome {
    let mut command = folder.flinkc(&["shell"]);
    command.args(flags).env("XDG_CONFIG_HOME", folder.path()).env("XDG_STATE_HOME", folder.path().join("state"));
    command.run_with_input(statements)
}

#[test]
fn piped_statements_print_what_run_prints_and_leave_no_history() {
    let (folder, script) =
        (Scratch::new(), format!("\u{feff}SELECT 'a;b' AS `c;d`; -- it's\r\n{COUNT} /* ; */ SELECT E'\\';' AS e"));
    let outcome = piped(&folder, &[], &script);
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.success(), folder.flinkc(&["run", "-"]).run_with_input(&script).success());
    assert!(!folder.path().join("state").exists());
}

#[test]
fn piped_statements_stop_at_an_error_or_at_quit() {
    let outcome = piped(&Scratch::new(), &[], "SELECT 'first';\n\nSELECT nothing;\nSELECT 'third';");
    assert!(outcome.stdout.contains("first") && !outcome.stdout.contains("third"), "{outcome:?}");
    assert!(outcome.failure(1).contains("line 3 of <stdin>"));
    assert_eq!(piped(&Scratch::new(), &[], "quit; SELECT nothing;").success(), "");
}

#[test]
fn the_result_mode_chooses_how_changes_show() {
    let in_mode =
        |mode| piped(&Scratch::new(), &[], &format!("SET 'sql-client.execution.result-mode' = '{mode}';{COUNT}"));
    let changelog = in_mode("changelog");
    assert_eq!(changelog.stderr, "");
    assert_eq!(changelog.success(), "+I[tea, 1]\n-U[tea, 1]\n+U[tea, 2]\n");
    assert!(in_mode("TABLEAU").success().contains("| -U | tea  | 1 |\n| +U | tea  | 2 |"));
    assert!(in_mode("table").success().contains("+\n| tea  | 2 |\n+"));
    assert!(in_mode("chart").failure(1).contains("'table' or 'changelog' or 'tableau'"));
}

#[test]
fn an_init_file_takes_the_place_of_the_usual_one() {
    let folder = Scratch::new();
    folder.write("flinkc/init.sql", "CREATE VIEW v AS SELECT 'usual' AS origin");
    folder.write("named.sql", "CREATE VIEW v AS SELECT 'named' AS origin;");
    folder.write("bad.sql", "SET 'pipeline.name' = 'x';\nCREATE VIEW v AS SELECT nothing;");
    assert!(piped(&folder, &[], "SELECT * FROM v").success().contains("usual"));
    assert!(piped(&folder, &["-i", "named.sql"], "SELECT * FROM v").success().contains("named"));
    assert!(piped(&folder, &["-i", "bad.sql"], "").failure(1).contains("line 2 of bad.sql"));
    assert!(piped(&folder, &["-i", "nmaed.sql"], "").failure(1).contains("did you mean 'named.sql'"));
}

#[test]
fn standard_input_and_functions_in_rust_are_refused() {
    let reads =
        "CREATE TABLE t (a INT) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv'); SELECT * FROM t";
    assert!(piped(&Scratch::new(), &[], reads).failure(1).contains("reads standard input"));
    let calls = "CREATE FUNCTION twice(INT) RETURNS INT AS 'twice'; SELECT twice(1)";
    assert!(piped(&Scratch::new(), &[], calls).failure(1).contains("--functions"));
}
