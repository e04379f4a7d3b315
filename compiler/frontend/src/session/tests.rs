use flinkc_plan::{Result, Span};

use super::{Options, Session};
use crate::sql;

fn apply(session: &mut Session, script: &str) -> Result<()> {
    sql::parse(script, Span::of(script))?.into_iter().try_for_each(|statement| session.apply(statement))
}

fn after(script: &str) -> Session {
    let mut session = Session::new(Options::default());
    apply(&mut session, script).unwrap();
    session
}

#[test]
fn a_refused_reset_keeps_every_option() {
    let mut session = after("SET 'execution.runtime-mode' = 'batch'");
    apply(&mut session, "RESET 'no.such.option'").unwrap_err();
    assert_eq!(session.option("execution.runtime-mode"), Some("batch"));
    assert!(session.config.settings.batch);
}

#[test]
fn a_refused_view_leaves_the_older_one() {
    for circular in ["ALTER VIEW v", "CREATE OR REPLACE VIEW v", "CREATE TEMPORARY VIEW v"] {
        let mut session = after("CREATE VIEW v AS SELECT 1 AS x");
        let error = apply(&mut session, &format!("{circular} AS SELECT x FROM v")).unwrap_err();
        assert_eq!(error.message, "the view `v` has no end", "{circular}");
        apply(&mut session, "SELECT x FROM v").unwrap();
    }
}

#[test]
fn ignore_nulls_lets_no_other_clause_of_an_aggregate_pass() {
    let query = |call| format!("SELECT {call} IGNORE NULLS OVER (ORDER BY x) FROM (VALUES (1)) AS t (x)");
    let mut session = after(&query("LAG(x)"));
    let error = apply(&mut session, &query("LAG(x) FILTER (WHERE x > 1)")).unwrap_err();
    assert_eq!(error.message, "LAG is not an aggregate, so it takes no FILTER");
}

#[test]
fn a_table_that_cannot_be_filled_is_not_defined() {
    let create = |connector| format!("CREATE TABLE t WITH ('connector' = '{connector}') AS SELECT 1 AS x");
    let mut session = after("");
    apply(&mut session, &create("datagen")).unwrap_err();
    apply(&mut session, &create("blackhole")).unwrap();
}

#[test]
fn no_part_of_a_call_or_a_pattern_is_passed_over() {
    let mut session = after("CREATE TABLE t (x INT, p AS PROCTIME()) WITH ('connector' = 'datagen')");
    let matching = |measure, pattern| {
        format!(
            "SELECT * FROM t MATCH_RECOGNIZE (ORDER BY p MEASURES {measure} AS m PATTERN ({pattern} B) DEFINE A AS x > 0)"
        )
    };
    for (query, complaint) in [
        ("SELECT GROUPING(DISTINCT x) FROM t GROUP BY x".into(), "takes no DISTINCT"),
        (matching("LAST(A.x) FILTER (WHERE A.x > 1)", "A"), "takes no FILTER"),
        (matching("A.x", "A{}"), "a number of repetitions"),
    ] {
        let error = apply(&mut session, &query).unwrap_err();
        assert!(error.message.contains(complaint), "{}", error.message);
    }
}
