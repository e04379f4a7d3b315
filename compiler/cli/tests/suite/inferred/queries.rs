//! Where a path can stand, and where it cannot.

use flinkc_table::api::TableEnvironment;

use super::*;

fn shop() -> Scratch {
    folder_with(&[("orders.csv", ORDERS), ("items.jsonl", "{\"item\": \"cake\", \"kind\": \"food\"}")])
}

#[test]
fn a_path_stands_wherever_a_table_is_read() {
    let folder = shop();
    for (script, expected) in [
        ("SELECT o.id, kind FROM 'orders.csv' AS o JOIN 'items.jsonl' i USING (item)", "+I[2, food]\n"),
        ("SELECT orders.id FROM 'orders.csv', 'items.jsonl' WHERE orders.item = items.item", "+I[2]\n"),
        ("SELECT b FROM 'items.jsonl' AS t (a, b)", "+I[food]\n"),
        ("SELECT id || '!' FROM 'orders.csv' o /*+ OPTIONS('type.id' = 'STRING') */ LIMIT 1", "+I[1!]\n"),
        ("CREATE VIEW v AS SELECT id FROM 'orders.csv' WHERE price > 10; TABLE v", "+I[2]\n"),
        (
            "CREATE TABLE t (id BIGINT) WITH ('connector' = 'print');
            INSERT INTO t SELECT id FROM 'orders.csv' WHERE item IN (SELECT item FROM 'items.jsonl')",
            "+I[2]\n",
        ),
    ] {
        assert_eq!(run(&folder, script).success(), expected, "{script}");
    }
}

#[test]
fn windows_take_an_inferred_timestamp() {
    let folder = shop();
    for (function, intervals, expected) in [
        ("TUMBLE", "INTERVAL '1' HOUR", "+I[11:00, 2]\n+I[12:00, 1]\n"),
        ("HOP", "INTERVAL '1' HOUR, INTERVAL '2' HOUR", "+I[11:00, 2]\n+I[12:00, 3]\n+I[13:00, 1]\n"),
        ("CUMULATE", "INTERVAL '1' HOUR, INTERVAL '2' HOUR", "+I[11:00, 2]\n+I[12:00, 3]\n"),
        ("SESSION", "INTERVAL '30' MINUTE", "+I[10:50, 2]\n+I[11:30, 1]\n"),
    ] {
        let query = format!(
            "SELECT DATE_FORMAT(window_end, 'HH:mm'), COUNT(*)
            FROM TABLE({function}(TABLE 'orders.csv', DESCRIPTOR(placed), {intervals})) GROUP BY window_start, window_end"
        );
        assert_eq!(run(&folder, &query).success(), expected, "{function}");
    }
}

#[test]
fn generated_code_and_checkpoints_need_a_declared_table() {
    let (folder, fix) = (shop(), "run DESCRIBE 'orders.csv'");
    folder.write("job.sql", "SELECT * FROM 'orders.csv'");
    assert_has(&folder.flinkc(&["compile", "job.sql"]).run().failure(1), &["generated code cannot", fix]);
    let checkpoints = "SET 'execution.checkpointing.interval' = '1 s'; SET 'execution.checkpointing.dir' = 'saved';";
    let through_view = format!("CREATE VIEW v AS TABLE 'orders.csv'; {checkpoints} TABLE v");
    assert_has(&run(&folder, &through_view).failure(1), &["a job with checkpoints", fix]);
    let declared = format!("{checkpoints} {} SELECT id FROM orders", describe(&folder, "'orders.csv'"));
    assert_eq!(run(&folder, &declared).success(), "+I[1]\n+I[2]\n+I[3]\n");
}

#[test]
fn the_table_api_reads_a_file_as_sql_does() {
    let folder = folder_with(&[("it's.txt", "a:b\n1:x\n")]);
    let (path, environment) = (folder.path().join("it's.txt").display().to_string(), TableEnvironment::new());
    let built = environment.from_file(&path, [("format", "csv"), ("csv.field-delimiter", ":"), ("type.a", "INT")]);
    let hint = "/*+ OPTIONS('format' = 'csv', 'csv.field-delimiter' = ':', 'type.a' = 'INT') */";
    let written = environment.sql_query(&format!("SELECT * FROM '{}' {hint}", path.replace('\'', "''")));
    assert_eq!(built.explain().unwrap(), written.explain().unwrap());
    assert_has(&built.explain().unwrap(), &["[a, b]"]);
    assert_has(
        &environment.from_file(&path, [("type.c", "INT")]).explain().unwrap_err().to_string(),
        &["no column `c`"],
    );

    folder.write("job.table", r#"env.from_file("it's.txt", [("csv.field-delimiter", ":")])"#);
    assert_eq!(folder.flinkc(&["run", "--format", "changelog", "job.table"]).run().success(), "+I[1, x]\n");
}

#[test]
fn an_aggregate_whose_changes_nobody_sees_has_the_plan_of_batch_mode() {
    let (folder, query) = (shop(), "SELECT item, COUNT(*) FROM 'orders.csv' GROUP BY item");
    let in_mode = |mode: &str| format!("SET 'execution.runtime-mode' = '{mode}'; {query}");
    let plan = |script: &str| folder.flinkc(&["explain", "--physical", "-e", script]).run().success();
    assert_eq!(plan(query), plan(&in_mode("batch")));
    assert_ne!(plan(query), plan(&in_mode("streaming")));

    let count = "SELECT COUNT(*) AS n FROM 'orders.csv' WHERE id <= 2";
    let shown = |format: &str| folder.flinkc(&["run", "--format", format, "-e", count]).run();
    assert!(shown("csv").stderr.contains(" 1 row out"));
    assert_eq!(shown("changelog").success(), "+I[1]\n-U[1]\n+U[2]\n");

    let hinted = "SELECT /*+ BROADCAST(a) */ COUNT(*) FROM 'orders.csv' a JOIN 'orders.csv' b ON a.id = b.id";
    let is_noted =
        |format| folder.flinkc(&["run", "--format", format, "-e", hinted]).run().stderr.contains("BROADCAST");
    assert_eq!((is_noted("csv"), is_noted("changelog")), (false, true));

    let total = "SELECT COUNT(*) AS n FROM 'orders.csv' WHERE id < 0 GROUP BY ROLLUP (item)";
    assert_eq!(folder.flinkc(&["run", "--format", "csv", "-e", total]).run().success(), "n\n0\n");
}
