//! Every aggregate function against brute force, after each of a random run of changes.

mod merging;
mod oracle;

use std::io::{Read, Seek};

use fastrand::Rng;
use flinkc_connectors::console::Format;
use flinkc_core::Environment;
use flinkc_functions::declaration::name_of;
use flinkc_kernel::dynamic::instantiate;
use flinkc_plan::aggregate::AggregateFunction;

use self::merging::Merging;
use self::oracle::{Call, Change, Row};
use crate::support::{Run, Scratch, flinkc, is_full, seeded_rng};

const CHANGES: usize = 28;

#[test]
fn the_oracle_knows_every_function() {
    let calls = oracle::calls();
    let is_known = |name: &&str| calls.iter().any(|call| call.sql.starts_with(&format!("{name}(")));
    let unknown: Vec<_> =
        AggregateFunction::BUILT_IN.iter().map(|function| function.name()).filter(|name| !is_known(name)).collect();
    assert!(unknown.is_empty(), "{unknown:?}");
}

#[test]
fn results_are_those_of_brute_force() {
    check(|folder, script, _| folder.flinkc(&["run", "-", "--format", "strings"]).run_with_input(script).success());
}

#[test]
fn merged_parts_give_the_result_of_the_whole() {
    check(|_, script, rng| {
        let job = flinkc_driver::compile(script, &Default::default()).unwrap().jobs.remove(0).description;
        let seed = rng.u64(..);
        let instance = instantiate(&job, Environment::new(None).unwrap(), |id| Merging::new(&job, id, seed)).unwrap();
        let (mut file, mut printed) = (tempfile::tempfile().unwrap(), String::new());
        instance.printing(Format::Strings, Box::new(file.try_clone().unwrap())).run(&false.into()).unwrap();
        file.rewind().and_then(|()| file.read_to_string(&mut printed)).unwrap();
        printed
    });
}

#[test]
fn two_phases_give_the_result_of_one() {
    const SPLIT: [&str; 9] = ["COUNT", "SUM", "SUM0", "AVG", "MIN", "MAX", "BOOL_AND", "BOOL_OR", "ANY_VALUE"];
    let (folder, changes, mut calls) = (Scratch::new(), random_changes(&mut seeded_rng(), false), oracle::calls());
    calls.retain(|call| !call.sql.contains("DISTINCT") && SPLIT.contains(&name_of(&call.sql)));
    let settings = "SET 'execution.runtime-mode' = 'batch'; SET 'table.optimizer.agg-phase-strategy' = 'TWO_PHASE';";
    let script = format!("{settings} {}", script(&folder, &calls, &changes, false));
    let plan = folder.flinkc(&["explain", "-"]).run_with_input(&script).success();
    assert!(plan.to_lowercase().contains("partial"), "{plan}");
    let printed = folder.flinkc(&["run", "-", "--format", "strings"]).run_with_input(script).success();
    assert_result(&calls, &results(&printed)[0], &changes);
}

#[test]
fn a_result_past_the_limit_of_a_row_is_an_error() {
    for (size, function) in [("CHAR_LENGTH", "LISTAGG"), ("CARDINALITY", "ARRAY_AGG"), ("CARDINALITY", "COLLECT")] {
        let script =
            format!("SELECT {size}({function}(REPEAT(REPEAT(s, 6000), 6000))) FROM (VALUES ('a'), ('b')) AS t (s)");
        let message = flinkc(&["run", "-e", &script]).run().failure(1);
        assert!(
            message.contains("over a row's limit of 64 MiB") && message.contains(&format!("{function}(")),
            "{message}"
        );
    }
}

#[test]
fn a_sum_that_overflows_and_cannot_be_null_is_an_error() {
    let huge = format!("(1, CAST('{}' AS DECIMAL(38, 0)))", "9".repeat(38));
    let script = format!("SELECT SUM(COALESCE(n, 0)) FROM (VALUES {huge}, {huge}) AS t (g, n) GROUP BY g");
    let message = flinkc(&["run", "-e", &script]).run().failure(1);
    assert!(message.contains("the result of an aggregate does not fit DECIMAL(38, 0) NOT NULL"), "{message}");
}

/// Has `run` print the changes of one query with all calls, which so share their states, and checks each.
fn check(run: impl Fn(&Scratch, &str, &mut Rng) -> String) {
    let (mut rng, calls) = (seeded_rng(), oracle::calls());
    for round in 0..if is_full() { 200 } else { 2 } {
        let (folder, retracts) = (Scratch::new(), round % 2 == 1);
        let changes = random_changes(&mut rng, retracts);
        let printed = run(&folder, &script(&folder, &calls, &changes, retracts), &mut rng);
        let results = results(&printed);
        assert_eq!(results.len(), changes.len(), "COUNT(*) changes with every row");
        results.iter().enumerate().for_each(|(last, result)| assert_result(&calls, result, &changes[..=last]));
    }
}

/// The values of the calls in each row that is added.
fn results(printed: &str) -> Vec<Vec<Option<String>>> {
    let lines = printed.lines().skip(1).map(|line| serde_json::from_str::<Vec<Option<String>>>(line).unwrap());
    lines.filter(|line| line[0].as_deref() != Some("-U")).map(|line| line[2..].to_vec()).collect()
}

fn assert_result(calls: &[Call], result: &[Option<String>], changes: &[Change]) {
    assert_eq!(result.len(), calls.len());
    for (call, got) in calls.iter().zip(result) {
        let wanted = call.expected(changes);
        assert!(is_close(got, &wanted), "{} is {got:?}, not {wanted:?}, after {changes:?}", call.sql);
    }
}

/// The first row stays, since a query's last aggregate shows nothing without rows.
fn random_changes(rng: &mut Rng, retracts: bool) -> Vec<Change> {
    let (mut changes, mut removable) = (Vec::new(), Vec::new());
    while changes.len() < CHANGES {
        if retracts && !removable.is_empty() && rng.u8(..5) < 2 {
            changes.push(Change::Remove(removable.swap_remove(rng.usize(..removable.len()))));
            continue;
        }
        let mut number = |limit| (rng.u8(..6) > 0).then(|| rng.i64(0..limit));
        let row = Row { n: number(8), k: number(3), passes: number(2) == Some(1) };
        removable.extend((!changes.is_empty()).then_some(row));
        changes.push(Change::Add(row));
    }
    changes
}

fn script(folder: &Scratch, calls: &[Call], changes: &[Change], retracts: bool) -> String {
    let json = |row: &Row| serde_json::json!({ "n": row.n, "k": row.k, "passes": row.passes });
    let line = |change: &Change| match change {
        Change::Add(row) if !retracts => format!("{}\n", json(row)),
        Change::Add(row) => format!("{{\"op\": \"c\", \"after\": {}}}\n", json(row)),
        Change::Remove(row) => format!("{{\"op\": \"d\", \"before\": {}}}\n", json(row)),
    };
    folder.write("rows.json", changes.iter().map(line).collect::<String>());
    let (path, format) = (folder.path().join("rows.json"), if retracts { "debezium-json" } else { "json" });
    let calls: Vec<_> = calls.iter().map(|call| call.sql.as_str()).collect();
    format!(
        "CREATE TABLE t (n INT, k INT, passes BOOLEAN, {})
         WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = '{format}');
         SELECT COUNT(*), {} FROM t",
        oracle::COMPUTED_COLUMNS,
        path.display(),
        calls.join(", "),
    )
}

/// Floats may differ by rounding.
fn is_close(got: &Option<String>, wanted: &Option<String>) -> bool {
    let float = |text: &Option<String>| text.as_ref().filter(|text| text.contains('.'))?.parse::<f64>().ok();
    got == wanted || float(got).zip(float(wanted)).is_some_and(|(got, wanted)| (got - wanted).abs() < 1e-6)
}
