//! Large scripts work in both back ends, and past each limit in `docs/limits.md` comes a refusal that names it.

use flinkc_core::row::MAX_ROW_BYTES;
use flinkc_plan::limits::*;

use crate::support::{Executable, Run, Scratch, assert_all_pass, is_full};

const ONE_ROW: &str = "CREATE TABLE t (x INT) WITH ('connector' = 'filesystem', 'path' = 'one.csv', 'format' = 'csv');";

/// The items that `item` makes of 0, 1 and so on, joined.
fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn nested(depth: usize, before: &str, inner: &str, after: &str) -> String {
    format!("{}{inner}{}", before.repeat(depth), after.repeat(depth))
}

fn select(expression: impl AsRef<str>) -> String {
    format!("{ONE_ROW} SELECT {} FROM t", expression.as_ref())
}

fn folder() -> Scratch {
    let folder = Scratch::new();
    folder.write("one.csv", "7\n");
    folder
}

/// Runs each script in both back ends. It must print these values, with commas between them, as its last row.
fn assert_all_work(folder: &Scratch, scripts: &[(&str, String, String)]) {
    let executable = Executable::build(scripts.iter().map(|(name, script, _)| (name, script)));
    assert_all_pass(scripts.iter().enumerate().flat_map(|(index, (name, script, values))| {
        let jit = folder.flinkc(&["run", "-", "--format", "strings"]).run_with_input(script);
        [jit, executable.run(index, folder.path())].map(|run| {
            let row: Vec<String> = serde_json::from_str(run.stdout.lines().last().unwrap_or("")).unwrap_or_default();
            let works = run.status == Some(0) && row.get(1..).is_some_and(|row| row.join(",") == *values);
            (*name, if works { Ok(()) } else { Err(format!("{:?} {row:.20?} {:.500}", run.status, run.stderr)) })
        })
    }));
}

#[test]
fn a_list_of_10_000_values_works() {
    let is_in = |value: &str, item: fn(usize) -> String| select(format!("{value} IN ({})", list(10_000, ", ", item)));
    let rows = format!("SELECT SUM(x) FROM (VALUES {}) AS t (x)", list(10_000, ", ", |n| format!("({n})")));
    assert_all_work(
        &folder(),
        &[
            ("integers", is_in("x", |n| (n * 7).to_string()), "TRUE".into()),
            ("absent", is_in("x", |n| (n * 2).to_string()), "FALSE".into()),
            ("strings", is_in("'key ' || CAST(x AS STRING)", |n| format!("'key {n}'")), "TRUE".into()),
            ("doubles", is_in("x / 2e0", |n| format!("{n}.5")), "TRUE".into()),
            ("decimals", is_in("x * 0.5", |n| format!("{n}.50")), "TRUE".into()),
            (
                "dates",
                is_in("TIMESTAMPADD(YEAR, x, DATE '2000-01-01')", |n| format!("'{:04}-01-01'", n.max(1))),
                "TRUE".into(),
            ),
            ("pairs", is_in("(x, x + 1)", |n| format!("({n}, {})", n + 1)), "TRUE".into()),
            (
                "open pairs",
                is_in("(x, NULLIF(x, 7))", |n| format!("({n}, 0)")).replace(" FROM t", " IS NULL FROM t"),
                "TRUE".into(),
            ),
            ("values", rows, "49995000".into()),
        ],
    );
}

#[test]
fn a_table_of_1_000_columns_works() {
    let folder = folder();
    folder.write("wide.csv", list(1000, ",", |n| n.to_string()));
    let table = format!(
        "CREATE TABLE wide ({}) WITH ('connector' = 'filesystem', 'path' = 'wide.csv', 'format' = 'csv');",
        list(1000, ", ", |n| format!("c{n} {}", ["INT", "STRING"][n % 2])),
    );
    let changed = list(1000, ", ", |n| format!("c{n} {}", ["+ 1", "|| '!'"][n % 2]));
    let expected = list(1000, ",", |n| if n % 2 == 0 { (n + 1).to_string() } else { format!("{n}!") });
    assert_all_work(
        &folder,
        &[
            ("computed", format!("{table} SELECT {changed} FROM wide"), expected),
            ("distinct", format!("{table} SELECT DISTINCT * FROM wide"), list(1000, ",", |n| n.to_string())),
        ],
    );
}

#[test]
fn deep_and_long_expressions_work() {
    let branches = list(500, " ", |n| format!("WHEN {n} THEN {}", n * n));
    assert_all_work(
        &folder(),
        &[
            (
                "sum",
                select(list(MAX_EXPRESSION_DEPTH - 1, " + ", |_| "x".into())),
                (7 * (MAX_EXPRESSION_DEPTH - 1)).to_string(),
            ),
            ("alternatives", select(list(500, " OR ", |n| format!("x + {n} = 400"))), "TRUE".into()),
            ("branches", select(format!("CASE x {branches} END")), "49".into()),
            ("calls", select(nested(MAX_NESTING, "ABS(", "x", ")")), "7".into()),
            (
                "conditions",
                select(nested(MAX_NESTING - 1, "IF(x > 0, 1 + ", "x", ", x / 0)")),
                (MAX_NESTING + 6).to_string(),
            ),
            (
                "subqueries",
                format!("{ONE_ROW} {}", nested(MAX_NESTING - 1, "SELECT x + 1 AS x FROM (", "SELECT x FROM t", ")")),
                (MAX_NESTING + 6).to_string(),
            ),
        ],
    );
}

#[test]
fn past_a_limit_comes_a_refusal_that_names_it() {
    let far = if is_full() { 100_000 } else { 12_000 };
    let doubling =
        list(20, "", |n| format!("CREATE VIEW v{} AS SELECT * FROM v{n} UNION ALL SELECT * FROM v{n};", n + 1));
    let json = |depth| format!("JSON_QUERY('{}', 'strict $' ERROR ON ERROR)", nested(depth, "[", "", "]"));
    let scripts = [
        ("script", " ".repeat(MAX_SCRIPT_BYTES + 1), format!("{} MiB", MAX_SCRIPT_BYTES >> 20)),
        (
            "tokens",
            select(format!("x IN ({})", list(MAX_STATEMENT_TOKENS / 2, ",", |_| "1".into()))),
            MAX_STATEMENT_TOKENS.to_string(),
        ),
        ("parentheses", select(nested(MAX_NESTING + 1, "(", "x", ")")), MAX_NESTING.to_string()),
        ("negations", select(nested(far, "NOT ", "TRUE", "")), MAX_NESTING.to_string()),
        ("signs", select(nested(far, "- ", "x", "")), MAX_NESTING.to_string()),
        ("cases", select(nested(far / 2, "CASE WHEN TRUE THEN ", "x", " END")), MAX_NESTING.to_string()),
        ("intervals", select(nested(far, "INTERVAL ", "x", " DAY")), MAX_NESTING.to_string()),
        ("type", select(format!("CAST(NULL AS {})", nested(far, "ARRAY<", "INT", ">"))), MAX_NESTING.to_string()),
        (
            "type suffixes",
            select(format!("CAST(NULL AS {})", nested(far, "", "INT", " ARRAY"))),
            MAX_NESTING.to_string(),
        ),
        ("sum", select(nested(far, "", "x", " + x")), MAX_EXPRESSION_DEPTH.to_string()),
        ("tests", select(nested(far, "", "x", " IS NULL")), MAX_EXPRESSION_DEPTH.to_string()),
        ("special tests", select(nested(far, "", "x", " IS JSON")), MAX_EXPRESSION_DEPTH.to_string()),
        (
            "sums in casts",
            select(nested(50, "CAST(", "x", &format!("{} AS INT)", " + x".repeat(1000)))),
            MAX_EXPRESSION_DEPTH.to_string(),
        ),
        (
            "sums in subqueries",
            select(nested(50, "(SELECT ", "x", &format!("{})", " + x".repeat(1000)))),
            MAX_EXPRESSION_DEPTH.to_string(),
        ),
        ("subscripts", select(nested(far, "", "x", "[1]")), MAX_EXPRESSION_DEPTH.to_string()),
        ("repeated operand", select(nested(40, "NULLIF(", "x", ", 1)")), MAX_EXPRESSION_SIZE.to_string()),
        (
            "repeated subject",
            select(nested(40, "CASE ", "x", " WHEN 1 THEN 1 WHEN 2 THEN 2 END")),
            MAX_EXPRESSION_SIZE.to_string(),
        ),
        ("unions", list(far, " UNION ALL ", |_| "SELECT 1".into()), MAX_PLAN_SIZE.to_string()),
        ("joins", format!("{ONE_ROW} SELECT 1 FROM {}", list(far / 2, ", ", |n| format!("t t{n}"))), "limit".into()),
        ("views", format!("CREATE VIEW v0 AS SELECT 1 AS a; {doubling} SELECT * FROM v20"), MAX_PLAN_SIZE.to_string()),
        ("selected columns", select(list(MAX_COLUMNS + 1, ", ", |_| "x".into())), MAX_COLUMNS.to_string()),
        (
            "declared columns",
            format!("CREATE TABLE w ({})", list(MAX_COLUMNS + 1, ", ", |n| format!("c{n} INT"))),
            MAX_COLUMNS.to_string(),
        ),
        ("value", select("REPEAT('ab', x * 100000000)"), format!("{} MiB", MAX_ROW_BYTES >> 20)),
        ("JSON", select(json(1001)), "1000".into()),
    ];
    let folder = folder();
    assert_all_pass(scripts.iter().map(|(name, script, limit)| {
        let run = folder.flinkc(&["run", "-"]).run_with_input(script);
        let message = run.stderr.lines().next().unwrap_or_default();
        let is_clear = run.status == Some(1) && message.contains(limit) && run.stderr.len() < 2000;
        (*name, if is_clear { Ok(()) } else { Err(format!("{:?} {:.500}", run.status, run.stderr)) })
    }));
}
