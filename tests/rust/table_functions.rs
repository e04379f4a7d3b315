//! Table functions in Rust, named in the macro and given to the JIT. Both run `table_functions.sql`.

use std::num::ParseIntError;

use flinkc::jit::{Compiler, Value};
use flinkc::{RowKind, flink_sql};

use crate::shown;

flink_sql!(mod calls from "tests/rust/table_functions.sql");

fn words(text: &str) -> impl Iterator<Item = (&str, i32)> {
    text.split_whitespace().zip(1..)
}

fn numbers(text: &str) -> Result<Vec<i32>, ParseIntError> {
    text.split_terminator(',').map(str::parse).collect()
}

/// The changes that a row causes in the script's first or second query, or the error. Both back ends must agree.
fn outcome(job: usize, kind: RowKind, text: Option<&str>) -> Result<Vec<String>, String> {
    use calls::{query_1, query_2};
    let (change, owned) = (flinkc::Change { kind, row: () }, text.map(String::from));
    let compiled = match job {
        0 => (query_1::Query::new().unwrap().apply([change.map(|()| query_1::T { text: owned })]))
            .map(|changes| shown(changes, |row| row.result().into())),
        _ => (query_2::Query::new().unwrap().apply([change.map(|()| query_2::T { text: owned })]))
            .map(|changes| shown(changes, |row| row.result().into())),
    };
    let compiler = Compiler::new().table_function("words", words).table_function("numbers", numbers);
    let mut query = compiler.compile_all(include_str!("table_functions.sql")).unwrap()[job].start().unwrap();
    let jitted = query.apply("t", [change.map(|()| [Value::from(text)])]);
    assert_eq!(jitted.map(|changes| shown(changes, |row| row.get(0).unwrap().to_string())), compiled);
    compiled.map_err(|error| error.message().into())
}

#[test]
fn each_row_of_the_iterator_is_joined() {
    assert_eq!(outcome(0, RowKind::Insert, Some("to be")).unwrap(), ["+I (to be, to, 1)", "+I (to be, be, 2)"]);
    assert_eq!(outcome(0, RowKind::Delete, Some("be")).unwrap(), ["-D (be, be, 1)"]);
    assert_eq!(outcome(0, RowKind::Insert, None), Ok(Vec::new()));
}

#[test]
fn a_left_join_keeps_a_row_without_any() {
    assert_eq!(outcome(1, RowKind::Insert, Some("4,2")).unwrap(), ["+I (4,2, 4)", "+I (4,2, 2)"]);
    assert_eq!(outcome(1, RowKind::Insert, Some("")).unwrap(), ["+I (, NULL)"]);
    assert_eq!(outcome(1, RowKind::Insert, None).unwrap(), ["+I (NULL, NULL)"]);
}

#[test]
fn an_error_is_not_taken_for_no_rows() {
    assert_eq!(
        outcome(1, RowKind::Insert, Some("4,x")).unwrap_err(),
        "invalid digit found in string in `numbers(text)`"
    );
}

#[test]
fn an_endless_iterator_meets_the_size_limit() {
    let script = "CREATE FUNCTION forever() RETURNS TABLE(s STRING) AS 'forever'; SELECT * FROM TABLE(forever())";
    let compiler = Compiler::new().table_function("forever", || std::iter::repeat("x".repeat(1 << 20)));
    let error = compiler.compile(script).unwrap().start().and_then(|query| query.run(|_| Ok(()))).unwrap_err();
    assert!(error.message().ends_with("over the limit of 64 MiB in `forever()`"), "{error}");
}
