//! A query stays on its caller's thread, unless its script asks for workers.

use std::collections::BTreeSet;

use flinkc::flink_sql;
use flinkc::jit::Compiler;

flink_sql!(mod alone = "
    CREATE FUNCTION thread_name(BIGINT) RETURNS STRING AS 'thread_name';
    CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000000',
        'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '200');
    SELECT thread_name(n) AS thread FROM numbers GROUP BY n");

flink_sql!(mod spread = "
    SET 'parallelism.default' = '3';
    CREATE FUNCTION thread_name(BIGINT) RETURNS STRING AS 'thread_name';
    CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000000',
        'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '200');
    SELECT thread_name(n) AS thread FROM numbers GROUP BY n");

fn thread_name(_: i64) -> String {
    std::thread::current().name().unwrap_or_default().into()
}

#[test]
fn only_a_script_that_asks_has_workers() -> flinkc::Result<()> {
    let threads: BTreeSet<String> = alone::Query::new()?.finish()?.map(|it| it.row.thread().unwrap().into()).collect();
    assert_eq!(Vec::from_iter(threads), [thread_name(0)]);
    let threads: Vec<String> = spread::Query::new()?.finish()?.map(|it| it.row.thread().unwrap().into()).collect();
    assert_eq!(threads.len(), 200);
    assert_eq!(Vec::from_iter(BTreeSet::from_iter(threads)), ["flinkc-0", "flinkc-1", "flinkc-2"]);
    Ok(())
}

#[test]
fn workers_report_errors_and_end_with_their_query() -> flinkc::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let start = |query: &str| {
        let script = format!(
            "SET 'parallelism.default' = '2'; SET 'execution.checkpointing.interval' = '1 h';
            SET 'execution.checkpointing.dir' = '{}';
            CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.min' = '0', 'fields.n.max' = '3'); {query}",
            folder.path().display()
        );
        Compiler::new().compile(&script).unwrap().start()
    };
    let mut endless = start("SELECT n FROM numbers GROUP BY n")?;
    assert!(endless.snapshot().unwrap_err().message().contains("needs a query on the caller's thread"));
    assert!(start("SELECT n FROM numbers").unwrap_err().message().contains("another job is running"));
    drop(endless);
    let error = start("SELECT 6 / n FROM numbers GROUP BY n")?.run(|_| Ok(())).unwrap_err();
    assert!(error.message().contains("by zero"), "{error}");
    Ok(())
}
