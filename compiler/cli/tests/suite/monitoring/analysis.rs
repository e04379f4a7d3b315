//! `EXPLAIN ANALYZE` and `flinkc explain --analyze`.

use std::fs;

use super::*;

const OUT: &str = "CREATE TABLE out (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');";

fn analyze(folder: &Scratch, statements: &str) -> String {
    folder.flinkc(&["explain", "--analyze", "-e", &format!("{EVENTS} {statements}")]).run().success()
}

/// The rows in, rows out, time and state of the first operator of this kind.
#[track_caller]
fn figures<'a>(text: &'a str, operator: &str) -> [&'a str; 4] {
    let is_its = |(_, rest): &(&str, &str)| rest.split(' ').nth(1) == Some(operator);
    let (cells, _) = text.lines().filter_map(|line| line.split_once('#')).find(is_its).expect(text);
    let cells: Vec<_> = cells.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
    cells.try_into().expect(text)
}

#[test]
fn rows_time_and_state_are_summed_over_the_workers() {
    for (workers, ending) in
        [(1, "on 1 worker, 3 late rows, 2 bad rows\n"), (3, "on 3 workers, 3 late rows, 2 bad rows\n")]
    {
        let text = analyze(&folder(), &format!("SET 'parallelism.default' = '{workers}'; {WINDOWS}"));
        assert_eq!(figures(&text, "Scan")[..2], ["2005", "2003"], "{text}");
        let [rows_in, rows_out, time, state] = figures(&text, "SliceAggregate");
        assert_eq!([rows_in, rows_out], ["2003", "80"], "{text}");
        assert!(time.strip_suffix(" ms").unwrap().parse::<f64>().unwrap() > 0.0 && state.ends_with('B'), "{text}");
        assert_eq!(figures(&text, "Result")[..2], ["80", "-"], "{text}");
        assert!(text.ends_with(ending), "{text}");
    }
}

#[test]
fn batch_operators_show_the_memory_that_they_have_given_back() {
    let script =
        "SET 'execution.runtime-mode' = 'batch'; SELECT second, COUNT(*) FROM plain GROUP BY second ORDER BY 2, 1";
    let text = analyze(&folder(), script);
    for operator in ["HashAggregate", "Sort"] {
        let [_, rows_out, _, state] = figures(&text, operator);
        assert!(rows_out == "2000" && state.ends_with("iB"), "{text}");
    }
}

#[test]
fn the_statement_has_the_lines_as_its_result_and_leaves_other_jobs_alone() {
    let script = "EXPLAIN ANALYZE SELECT second FROM plain WHERE k = 3; SELECT 6 * 7 AS answer";
    let printed = run(&folder(), &["--format", "json"], script).success();
    let rows: Vec<serde_json::Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (answer, lines) = rows.split_last().unwrap();
    let text: String = lines.iter().map(|row| format!("{}\n", row["result"].as_str().unwrap())).collect();
    assert_eq!(figures(&text, "Scan")[..2], ["2005", "500"]);
    assert_eq!(answer["answer"], 42);
}

#[test]
fn an_insert_writes_its_table_and_no_checkpoint() {
    let checkpoints = "SET 'execution.checkpointing.dir' = 'saved'; SET 'execution.checkpointing.interval' = '1 ms';";
    let folder = folder();
    let text = analyze(&folder, &format!("{checkpoints} {OUT} INSERT INTO out SELECT k FROM plain"));
    assert_eq!(figures(&text, "Sink")[0], "2003");
    let parts = folder.path().join("out").read_dir().unwrap().map(|part| fs::read_to_string(part.unwrap().path()));
    assert_eq!(parts.map(|part| part.unwrap().lines().count()).sum::<usize>(), 2003);
    assert!(!folder.path().join("saved").exists());
}

#[test]
fn an_endless_input_is_cut_off_and_reaches_no_table() {
    for workers in [1, 2] {
        let settings = format!("SET 'parallelism.default' = '{workers}'; SET 'flinkc.analyze.duration' = '1 s';");
        let folder = folder();
        let text = analyze(&folder, &format!("{settings} {ENDLESS} {OUT} INSERT INTO out SELECT n FROM endless"));
        assert!(text.contains("cut off after 1000 ms") && text.contains("No table was written"), "{text}");
        let read = figures(&text, "Scan")[1];
        assert!(read != "0" && read == figures(&text, "Sink")[0], "{text}");
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn a_statement_without_a_plan_is_refused() {
    assert!(run(&folder(), &[], "EXPLAIN ANALYZE SHOW TABLES").failure(1).contains("no plan to explain"));
}
