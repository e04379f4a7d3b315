//! Scalar functions in Rust, named in the macro and given to the JIT. Both run `functions.sql`.

use std::collections::HashMap;
use std::num::ParseIntError;
use std::sync::atomic::{AtomicI32, Ordering};

use flinkc::jit::{Compiler, Value};
use flinkc::{Decimal, flink_sql};

flink_sql!(mod calls from "tests/rust/functions.sql");

fn first_word(text: &str) -> Option<&str> {
    text.split_whitespace().next()
}

fn describe_int(value: i64) -> String {
    format!("integer {value}")
}

fn describe_double(value: f64) -> String {
    format!("double {value}")
}

fn describe_text(value: Option<String>) -> &'static str {
    if value.is_some() { "text" } else { "no text" }
}

fn parse(text: &str) -> Result<i32, ParseIntError> {
    assert_ne!(text, "boom", "the fuse is lit");
    first_word(text).unwrap_or_default().parse()
}

fn tally(words: Vec<&str>, (weight, _): (i32, bool)) -> HashMap<&str, i32> {
    words.into_iter().map(|word| (word, weight)).collect()
}

mod money {
    use flinkc::Decimal;

    pub fn with_tax(net: Decimal) -> Option<Decimal> {
        net.checked_mul(Decimal::new(1075, 3))
    }
}

fn compiler() -> Compiler {
    Compiler::new()
        .function("first_word", first_word)
        .function("describe_int", describe_int)
        .function("describe_double", describe_double)
        .function("self::describe_text", describe_text)
        .function("crate::functions::parse", parse)
        .function("tally", tally)
        .function("money::with_tax", money::with_tax)
        .function("i32::abs", i32::abs)
}

/// The one column of the result for a row, or the error, which both back ends must agree on.
fn outcome(text: Option<&str>, number: Option<i32>) -> String {
    let message = |error: flinkc::Error| error.message().to_owned();
    let mut compiled = calls::Query::new().unwrap();
    let changes = compiled.insert(calls::T { text: text.map(Into::into), n: number });
    let expected = changes.map_or_else(message, |mut changes| changes.next().unwrap().row.results().into());
    let mut jitted = compiler().compile(include_str!("functions.sql")).unwrap().start().unwrap();
    let changes = jitted.insert("t", [text.into(), number.into()]);
    assert_eq!(
        changes.map_or_else(message, |mut changes| changes.next().unwrap().row.get(0).unwrap().to_string()),
        expected
    );
    expected
}

#[test]
fn overloads_go_by_the_types_of_the_arguments() {
    assert_eq!(outcome(Some("12 eggs"), Some(-3)), "(12, integer -3, double 1.5, text, 12, {a=2, x=2}, -3.23, 3)");
}

#[test]
fn null_skips_a_call_unless_the_function_takes_an_option() {
    assert_eq!(outcome(None, None), "(NULL, NULL, double 1.5, no text, NULL, {a=2, x=2}, NULL, NULL)");
}

#[test]
fn errors_and_panics_name_the_call() {
    assert_eq!(outcome(Some("many"), None), "invalid digit found in string in `parse(text)`");
    let panicked = outcome(Some("boom"), None);
    assert!(
        panicked.starts_with("a function panicked with 'assertion") && panicked.ends_with("in `parse(text)`"),
        "{panicked}"
    );
}

#[test]
fn a_null_inside_an_argument_needs_an_option() {
    let error = outcome(Some("0"), Some(0));
    assert!(error.starts_with("an argument of type ARRAY<STRING> holds a NULL in `tally("), "{error}");
}

#[test]
fn a_call_is_never_folded_and_a_nondeterministic_one_never_shared() {
    static CALLS: AtomicI32 = AtomicI32::new(0);
    let script = "CREATE FUNCTION steady(INT) RETURNS INT AS 'count';
                  CREATE FUNCTION restless(INT) RETURNS INT NOT DETERMINISTIC AS 'count';
                  SELECT steady(1), restless(1), restless(1)";
    let job = Compiler::new().function("count", |step: i32| CALLS.fetch_add(step, Ordering::Relaxed)).compile(script);
    assert_eq!(CALLS.load(Ordering::Relaxed), 0);
    let mut query = job.unwrap().start().unwrap();
    assert_eq!(query.finish().unwrap().owned().next().unwrap().row, [0, 1, 2].map(Value::from));
}

#[test]
fn a_result_must_fit_its_declaration() {
    let compiler = Compiler::new().function("none", || None::<i32>).function("big", || Decimal::from(100));
    for (declaration, expected) in [
        ("INT NOT NULL AS 'none'", "NULL does not fit INT NOT NULL in `f()`"),
        ("DECIMAL(3, 1) AS 'big'", "100 does not fit DECIMAL(3, 1) in `f()`"),
    ] {
        let job = compiler.compile(&format!("CREATE FUNCTION f() RETURNS {declaration}; SELECT f()")).unwrap();
        assert_eq!(job.start().and_then(|query| query.run(|_| Ok(()))).unwrap_err().message(), expected);
    }
}

#[test]
fn the_jit_checks_a_function_against_its_declaration() {
    let refusal = |declaration: &str| {
        let error = compiler().compile(&format!("CREATE FUNCTION f{declaration}; SELECT f('a')")).unwrap_err();
        format!("{} / {}", error.message(), error.help().unwrap())
    };
    assert_eq!(
        refusal("(STRING) RETURNS INT AS 'first_word'"),
        "this declaration does not have the types of the Rust function 'first_word' / that takes (STRING) and gives STRING"
    );
    assert_eq!(
        refusal("(STRING) RETURNS INT AS 'missing'"),
        "the compiler has been given no scalar function 'missing' / add it with `Compiler::function`, under that path"
    );
}
