//! What the steps of a test do to each kind of job.

use super::{KAFKA, assert_passes, folder, run};
use crate::support::Run;

const JDBC: &str = "'connector' = 'jdbc', 'url' = 'jdbc:postgresql://${HOST}/shop', 'table-name' = 't',
    'username' = 'ann', 'password' = '${PASSWORD}'";

#[test]
fn metadata_computed_columns_filters_and_nested_fields_keep_working() {
    let script = format!(
        "CREATE TABLE t (
          r ROW<unused STRING, n INT>, twice AS r.n * 2, place INT METADATA FROM 'offset' VIRTUAL,
          sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR sent AS sent
        ) WITH ({KAFKA}, 'format' = 'json');
        SELECT window_end, SUM(twice) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(sent), INTERVAL '1' SECOND)
        WHERE place > 0 GROUP BY window_start, window_end"
    );
    let steps = r#"input t
        | r                       | place | sent                    |
        | {"unused": "x", "n": 1} | 0     | 2026-01-01 00:00:00.950 |
        | {"unused": "y", "n": 2} | 1     | 2026-01-01 00:00:00.960 |
        expect changes
        | op | window_end | n |
        input t
        | place | sent                |
        | 0     | 2026-01-01 00:00:01 |
        expect changes
        | op | window_end          | n |
        | +I | 2026-01-01 00:00:01 | 4 |"#;
    assert_passes(&script, steps);
}

#[test]
fn a_source_keeps_its_kinds_of_change_and_its_key() {
    let changes =
        format!("CREATE TABLE t (n INT) WITH ({KAFKA}, 'format' = 'debezium-json'); SELECT MAX(n) AS m FROM t");
    assert_passes(&changes, "input t\n|op|n|\n|+I|1|\n|+I|9|\n|+I|8|\n|-U|9|\n|+U|2|\n|-D|8|\nexpect table\n|m|\n|2|");
    let upserts = "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('connector' = 'upsert-kafka',
        'topic' = 't', 'properties.bootstrap.servers' = '${BROKERS}', 'key.format' = 'json', 'value.format' = 'json');
        SELECT * FROM t";
    let steps = "input t\n|op|k|n|\n|+U|1|5|\n|+U|1|6|\n|-D|1|NULL|
        expect changes\n|op|k|n|\n|+I|1|5|\n|-U|1|5|\n|+U|1|6|\n|-D|1|6|";
    assert_passes(upserts, steps);
    assert!(run(upserts, "input t\n|op|k|\n|-U|1|\nexpect table").failure(1).contains("gives no -U"));
}

#[test]
fn a_source_keeps_its_boundedness() {
    let sorted = |options| {
        format!(
            "SET 'execution.runtime-mode' = 'batch'; CREATE TABLE t (n INT) WITH ({options}); SELECT * FROM t ORDER BY n"
        )
    };
    let steps = "input t\n|n|\n|2|\n|1|\nexpect changes\n|op|n|\nend\nexpect changes\n|op|n|\n|+I|1|\n|+I|2|";
    assert_passes(&sorted(JDBC.to_owned()), steps);
    assert!(run(&sorted(format!("{KAFKA}, 'format' = 'json'")), steps).failure(1).contains("--> job.sql:"));
}

#[test]
fn the_clock_moves_only_when_it_is_told() {
    let script = format!(
        "CREATE TABLE t (n INT, p AS PROCTIME()) WITH ({KAFKA}, 'format' = 'json');
        SELECT window_end, SUM(n) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(p), INTERVAL '10' SECOND)
        GROUP BY window_start, window_end"
    );
    let steps = "clock = 2026-01-01 00:00:00\ninput t\n|n|\n|1|\nclock + 9 s\ninput t\n|n|\n|2|
        expect table\n|window_end|n|\nclock + 1 s\nexpect table\n|window_end|n|\n|2026-01-01 00:00:10|3|";
    assert_passes(&script, steps);
}

#[test]
fn the_clock_expires_state() {
    let script = format!("SET 'table.exec.state.ttl' = '1 min'; {}", super::totals());
    let steps = "input orders\n|name|amount|\n|a|1|\nclock + 1 h\ninput orders\n|name|amount|\n|a|2|
        expect changes\n|op|name|total|\n|+I|a|1|\n|+I|a|2|";
    assert_passes(&script, steps);
}

#[test]
fn a_lookup_table_has_its_rows_from_the_start() {
    let script = format!(
        "CREATE TABLE t (k INT, p AS PROCTIME()) WITH ({KAFKA}, 'format' = 'json');
        CREATE TABLE names (k INT, unread INT NOT NULL, name STRING) WITH ({JDBC});
        SELECT t.k, name FROM t LEFT JOIN names FOR SYSTEM_TIME AS OF t.p ON t.k = names.k"
    );
    let (names, rows) = ("input names\n|k|name|\n|1|one|\n", "input t\n|k|\n|1|\n|2|\n");
    assert_passes(&script, &format!("{names}{rows}expect table\n|k|name|\n|1|one|\n|2|NULL|"));
    assert!(run(&script, &format!("{rows}{names}expect table")).failure(1).contains("is a lookup table"));
}

#[test]
fn each_sink_is_compared_and_nothing_is_written() {
    let script = format!(
        "SET 'execution.checkpointing.dir' = 'checkpoints'; SET 'execution.checkpointing.interval' = '1 ms';
        SET 'execution.checkpointing.savepoint-dir' = '${{UNSET}}'; SET 'parallelism.default' = '4';
        CREATE TABLE t (k INT NOT NULL) WITH ({KAFKA}, 'format' = 'json');
        CREATE TABLE pairs (k INT) WITH ('connector' = 'filesystem', 'path' = 'pairs', 'format' = 'csv');
        CREATE TABLE counts (k INT PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ({JDBC});
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO pairs SELECT a.k FROM t a JOIN t b ON a.k = b.k;
          INSERT INTO counts SELECT k, COUNT(*) FROM t GROUP BY k;
        END;
        SELECT k + 1 AS next_k FROM t"
    );
    let tests = "job job.sql\ntest it\ninput t\n|k|\n|7|\n|7|\nend\nexpect table pairs\n|k|\n|7|\n|7|\n|7|\n|7|
        expect changes counts\n|op|k|n|\n|+I|7|1|\n|+U|7|2|\nexpect table counts\n|k|n|\n|7|2|
        expect table query\n|next_k|\n|8|\n|8|";
    let folder = folder(&script, tests);
    let outcome = folder.flinkc(&["test"]).env_clear().run();
    assert_eq!(outcome.status, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    assert!(run(&script, "expect table").failure(1).contains("one of: pairs, counts, query"));
}

#[test]
fn rows_stand_for_a_function_in_rust() {
    let script =
        "CREATE FUNCTION twice(INT) RETURNS INT AS 'twice'; SELECT twice(n) AS m FROM (VALUES (1), (2)) AS t (n)";
    assert_passes(script, "function twice\n|n|m|\n|1|2|\n|2|4|\nexpect table\n|m|\n|2|\n|4|");
    let message = run(script, "function twice\n|n|m|\n|1|2|\nexpect table").failure(1);
    assert!(message.contains("no answer of `twice` for | 2 |"), "{message}");
    assert!(run(script, "function twice\n|n|\nexpect table").failure(1).contains("do not fit twice(INT)"));
}

#[test]
fn an_error_of_the_job_points_at_its_row() {
    let script = format!("CREATE TABLE t (s STRING) WITH ({KAFKA}, 'format' = 'json'); SELECT CAST(s AS INT) FROM t");
    let message = run(&script, "input t\n|s|\n|1|\n|one|\nexpect table").failure(1);
    assert!(message.contains("job.sqltest:6:1") && message.contains("'one'"), "{message}");
}
