//! The optimizer on inputs that are too large, or too tied to files, for a snapshot.

use crate::support::{Run, Scratch};

const BATCH: &str = "SET 'execution.runtime-mode' = 'batch';";

fn csv_table(name: &str, columns: &str) -> String {
    format!(
        "CREATE TABLE {name} ({columns}) WITH ('connector' = 'filesystem', 'path' = '{name}.csv', 'format' = 'csv');"
    )
}

fn plan(folder: &Scratch, script: &str) -> String {
    folder.flinkc(&["explain", "--physical", "-"]).run_with_input(script).success()
}

fn lines(rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).map(|row| line(row) + "\n").collect()
}

/// The tables `t0`, `t1`, .. of which each but the first joins the one that `parent` names, listed in a scattered order.
fn many_joins(tables: usize, parent: fn(usize) -> usize) -> String {
    let columns = (0..tables).map(|table| format!("c{table} INT")).collect::<Vec<_>>().join(", ");
    let definitions = lines(tables, |table| csv_table(&format!("t{table}"), &columns));
    let from = (0..tables).map(|table| format!("t{}", table * 7 % tables)).collect::<Vec<_>>().join(", ");
    let links: Vec<_> = (1..tables).map(|table| format!("t{table}.c{table} = t{}.c{table}", parent(table))).collect();
    format!("{definitions} SELECT t0.c0 FROM {from} WHERE {};", links.join(" AND "))
}

#[test]
fn joins_past_the_budget_are_ordered_without_a_cross_join() {
    let folder = Scratch::new();
    let (chain, star, tree) = (|table| table - 1, |_| 0, |table| table / 3);
    for parent in [chain, star, tree] {
        (0..20).for_each(|table| {
            _ = folder.write(&format!("t{table}.csv"), lines(3, |row| vec![row.to_string(); 20].join(",")))
        });
        for mode in [BATCH, ""] {
            let script = format!("{mode} {}", many_joins(20, parent));
            let plan = plan(&folder, &script);
            assert_eq!(plan.matches("Join ").count(), 19, "{plan}");
            assert!(!plan.contains("on []"), "{plan}");
        }
    }
}

#[test]
fn analyze_finds_the_values_that_a_sample_misses() {
    let folder = Scratch::new();
    // A sample takes the start of each 64th of a file, and these values lie in the middle of each.
    folder.write("t.csv", lines(64 * 1000, |row| format!("{:07}", if row % 1000 / 10 == 70 { row } else { 0 })));
    let groups = |statement: &str| {
        let plan = plan(&folder, &format!("{BATCH} {} {statement} SELECT DISTINCT k FROM t;", csv_table("t", "k INT")));
        plan.lines().next().unwrap().to_owned()
    };
    assert!(groups("").contains("~1 row)"), "{}", groups(""));
    assert!(groups("ANALYZE TABLE t COMPUTE STATISTICS FOR ALL COLUMNS;").contains("~641 rows)"));
}

#[test]
fn only_a_job_that_runs_at_once_depends_on_its_data() {
    let folder = Scratch::new();
    let script =
        format!("{BATCH} {} {} SELECT * FROM a JOIN b ON k = j;", csv_table("a", "k INT"), csv_table("b", "j INT"));
    let outputs = |a: usize, b: usize| {
        folder.write("a.csv", lines(a, |row| row.to_string()));
        folder.write("b.csv", lines(b, |row| row.to_string()));
        (plan(&folder, &script), folder.flinkc(&["compile", "-e", &script]).run().success())
    };
    let ((small_left, code), (small_right, same_code)) = (outputs(2, 100), outputs(100, 2));
    assert!(
        small_left.contains("building left") && small_right.contains("building right"),
        "{small_left}{small_right}"
    );
    assert_eq!(code, same_code);
}

#[test]
fn a_file_is_read_twice_only_if_that_beats_holding_its_rows_back() {
    let folder = Scratch::new();
    let scans = |padding: usize| {
        folder.write("t.csv", lines(500, |row| format!("{row},{}", "x".repeat(padding))));
        let query = "SELECT COUNT(*) FROM t AS a JOIN t AS b ON a.k = b.k + 1;";
        plan(&folder, &format!("{BATCH} {} {query}", csv_table("t", "k INT, unused STRING"))).matches("Scan t").count()
    };
    assert_eq!((scans(0), scans(100)), (2, 1));
}

#[test]
fn two_phases_pay_for_neighbouring_rows_whose_groups_spill() {
    let folder = Scratch::new();
    folder.write("t.csv", lines(4000, |row| (row / 20).to_string()));
    let statistics = "'statistics.row-count' = '1000000000', 'statistics.k.distinct-count' = '50000000'";
    let is_split = |budget: &str| {
        let query = format!("SELECT k, COUNT(*) FROM t /*+ OPTIONS({statistics}) */ GROUP BY k;");
        let budget = format!("SET 'taskmanager.memory.managed.size' = '{budget}';");
        plan(&folder, &format!("{BATCH} {budget} {} {query}", csv_table("t", "k INT"))).contains("PartialAggregate")
    };
    assert!(is_split("64mb"));
    folder.write("t.csv", lines(4000, |row| (row % 200).to_string()));
    assert!(!is_split("64mb"));
}

#[test]
fn folders_and_fields_that_a_query_rules_out_are_not_read() {
    let folder = Scratch::new();
    folder.write("t/day=1/part", r#"{"r": {"unused": "no number", "inner": {"x": 1, "y": 2}}}"#);
    folder.write("t/day=2/part", "no JSON at all");
    let script = "CREATE TABLE t (r ROW<unused INT, `inner` ROW<x INT, y INT>>, `day` INT) PARTITIONED BY (`day`)
                  WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'json');
                  SELECT t.r.`inner`.y * 1111 FROM t WHERE t.r.`inner`.y > 0 AND `day` = 1;";
    assert!(folder.flinkc(&["run", "-e", script]).run().success().contains("2222"));
}

#[test]
fn the_statement_explain_prints_what_the_command_does() {
    let (folder, query) = (Scratch::new(), "SELECT k, COUNT(*) FROM (VALUES (1), (2)) AS t (k) GROUP BY k");
    let printed = folder.flinkc(&["run", "-e", &format!("EXPLAIN {query}")]).run().success();
    let explained = folder.flinkc(&["explain", "-e", query]).run().success();
    assert!(explained.contains("GroupAggregate") && explained.lines().all(|line| printed.contains(line)), "{printed}");
}
