//! Batch mode past its memory budget, as a user sees it.

use crate::support::{Outcome, Run, Scratch};

/// Runs a query of 6,000 rows with distinct ids and texts, after these settings.
fn run(settings: &str, query: &str) -> Outcome {
    let folder = Scratch::new();
    let row = |id: u32| format!("{id},{},{},text {}\n", id * 7 % 2000, id % 3, id * 7919 % 6000);
    folder.write("t.csv", (0..6000).map(row).collect::<String>());
    let script = format!(
        "SET 'execution.runtime-mode' = 'batch'; {settings}
        CREATE TABLE t (id INT, k INT, g INT, s STRING)
        WITH ('connector' = 'filesystem', 'path' = 't.csv', 'format' = 'csv');
        {query}"
    );
    folder.flinkc(&["run", "-e", &script, "--format", "csv", "--quiet"]).run()
}

const TIGHT: &str = "SET 'taskmanager.memory.managed.size' = '64 kb';";

#[test]
fn each_operator_says_that_it_spills_and_gives_the_same_answer() {
    for (operator, query) in [
        ("a sort", "SELECT g, s FROM t ORDER BY g DESC"),
        ("an aggregation", "SELECT k, MAX(s), COUNT(DISTINCT g), LISTAGG(s) FROM t GROUP BY k ORDER BY 2"),
        ("a join", "SELECT a.id, b.s FROM t a FULL JOIN t b ON a.k = b.id AND a.g <> b.g ORDER BY 1, 2"),
        ("a join", "SELECT /*+ SHUFFLE_MERGE(a) */ a.id, b.s FROM t a JOIN t b ON a.k = b.id ORDER BY 1, 2"),
        (
            "a window",
            "SELECT id, LAG(s, 500) OVER w, MIN(s) OVER (w ROWS BETWEEN 9 PRECEDING AND 99 FOLLOWING)
            FROM t WINDOW w AS (PARTITION BY g ORDER BY id) ORDER BY id",
        ),
    ] {
        let (ample, tight) = (run("", query), run(TIGHT, query));
        assert_eq!(ample.stderr, "", "{query}");
        assert!(tight.stderr.contains(&format!("warning: {operator} spills to disk")), "{query}\n{}", tight.stderr);
        let (ample, tight) = (ample.success(), tight.success());
        assert!(ample.lines().count() >= 2000 && ample == tight, "{query}");
    }
}

#[test]
fn a_missing_folder_is_an_error_only_once_it_is_needed() {
    let (folder, query) = ("SET 'io.tmp.dirs' = 'missing';", "SELECT s FROM t ORDER BY s");
    run(folder, query).success();
    let error = run(&format!("{folder} {TIGHT}"), query).failure(1);
    assert!(error.contains("cannot write a temporary file in 'missing'") && error.contains("io.tmp.dirs"), "{error}");
}

#[test]
fn a_budget_must_be_a_size() {
    let error = run("SET 'taskmanager.memory.managed.size' = 'plenty';", "SELECT 1").failure(1);
    assert!(error.contains("must be a size such as '512 mb', not 'plenty'"), "{error}");
}
