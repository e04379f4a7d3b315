//! SQL that is known only at run time.

use flinkc::jit::{Compiler, Query, RowRef, Value};
use flinkc::{Date, Decimal, Materialized};

use crate::shown;

fn start(script: &str) -> Query {
    Compiler::new().compile(script).unwrap().start().unwrap()
}

const TOTALS: &str = "CREATE TABLE orders (name STRING NOT NULL, twice AS amount * 2, amount BIGINT);
                      SELECT name, SUM(twice) AS total FROM orders GROUP BY name";

#[test]
fn a_job_describes_its_tables_and_its_result() {
    let job = Compiler::new().compile(&format!("SET 'taskmanager.numberOfTaskSlots' = '4'; {TOTALS}")).unwrap();
    let describe = |columns: Vec<flinkc::jit::Column>| {
        Vec::from_iter(columns.iter().map(|column| format!("{} {} {}", column.name, column.sql_type, column.nullable)))
    };
    assert_eq!(describe(job.columns()), ["name STRING false", "total BIGINT true"]);
    let (table, columns) = job.tables().next().unwrap();
    assert_eq!((table, describe(columns)), ("orders", vec!["name STRING false".into(), "amount BIGINT true".into()]));
    assert!(job.notes()[0].contains("taskmanager.numberOfTaskSlots"));
}

#[test]
fn a_query_takes_and_gives_values() {
    let order = |name: &str, amount: i32| [name.into(), amount.into()];
    let show = |row: RowRef<'_>| Value::Row(row.into()).to_string();
    let mut query = start(TOTALS);
    assert_eq!(shown(query.insert("orders", order("a", 1)).unwrap(), show), ["+I (a, 2)"]);
    assert_eq!(shown(query.update("orders", order("a", 1), order("b", 2)).unwrap(), show), ["-D (a, 2)", "+I (b, 4)"]);
    let worker = std::thread::spawn(move || query.retract("orders", order("b", 2)).unwrap().len());
    assert_eq!(worker.join().unwrap(), 1);
}

#[test]
fn an_analysis_comes_when_the_query_is_finished_and_has_no_snapshots() {
    let job = Compiler::new().compile(&TOTALS.replace("SELECT", "EXPLAIN ANALYZE SELECT")).unwrap();
    assert_eq!(job.columns()[0].name, "result");
    let mut query = job.start().unwrap();
    assert_eq!(query.insert_all("orders", [1, 2].map(|amount| ["a".into(), Value::from(amount)])).unwrap().len(), 0);
    for refusal in [query.snapshot().err(), job.restore(&start(TOTALS).snapshot().unwrap()).err()] {
        assert_eq!(refusal.unwrap().message(), "EXPLAIN ANALYZE has no snapshots");
    }
    let lines = shown(query.finish().unwrap(), |row: RowRef<'_>| Value::Row(row.into()).to_string());
    let aggregate = lines.iter().find(|line| line.contains("GroupAggregate")).unwrap();
    assert!(aggregate.split_whitespace().skip(2).take(2).eq(["2", "3"]), "{lines:#?}");
}

#[test]
fn every_type_comes_back_as_it_went_in() {
    let script = include_str!("all_types.sql");
    let mut query = Compiler::new().compile_all(script).unwrap()[0].start().unwrap();
    let address = Value::Row(vec!["Oslo".into(), Value::Array(vec![1.into(), Value::Null])]);
    let row = [
        true.into(),
        (-8).into(),
        (-16).into(),
        (-32).into(),
        i64::MIN.into(),
        0.5f32.into(),
        Value::Null,
        Decimal::new(-1234, 2).into(),
        Decimal::new(1 << 100, 10).into(),
        "äö".into(),
        vec![0u8, 255].into(),
        Date::from_days(-1).into(),
        flinkc::Time::from_millis(125).into(),
        flinkc::Timestamp::from_millis(-250).into(),
        flinkc::Timestamp::from_millis(0).with_nanosecond(1).into(),
        flinkc::TimestampLtz::from_millis(1).into(),
        flinkc::YearMonthInterval::from_months(-14).into(),
        flinkc::DayTimeInterval::from_millis(5).into(),
        Value::Array(vec!["a".into()]),
        Value::Map(vec![("b".into(), Value::Null), (Value::Null, 1.into())]),
        Value::Map(vec![(1.5.into(), true.into())]),
        Value::Map(vec![(Decimal::from(7).into(), 2.into())]),
        address.clone(),
        Value::Array(vec![Value::Null, address]),
    ];
    let mut table = Materialized::new();
    table.apply(query.insert("everything", &row).unwrap()).unwrap();
    assert_eq!(table.into_vec(), [row]);
}

#[test]
fn a_wrong_row_is_refused_and_the_query_goes_on() {
    let mut query =
        start("CREATE TABLE t (a TINYINT NOT NULL, b FLOAT) WITH ('changelog-mode' = 'I'); SELECT * FROM t");
    let mut refusal = |table, row: &[Value]| query.insert(table, row).unwrap_err().to_string();
    assert_eq!(refusal("t", &[1.into()]), "a row of `t`: it needs a value for each of 2 columns, and has 1");
    assert_eq!(refusal("t", &[Value::Null, 1.into()]), "a row of `t`: `a`: NULL does not fit TINYINT NOT NULL");
    assert_eq!(refusal("t", &[128.into(), 1.into()]), "a row of `t`: `a`: Integer(128) does not fit TINYINT");
    assert_eq!(refusal("t", &["1".into(), 1.into()]), "a row of `t`: `a`: the string '1' does not fit TINYINT");
    assert_eq!(refusal("t", &[1.into(), 16_777_217.into()]), "a row of `t`: `b`: Integer(16777217) does not fit FLOAT");
    assert_eq!(refusal("T", &[]), "there is no table `T` that the program feeds\n  help: did you mean `t`?");
    assert!(query.retract("t", [1.into(), 1.into()]).unwrap_err().message().ends_with("takes only inserts"));
    assert_eq!(query.insert("t", [1.into(), 1.into()]).unwrap().len(), 1);
}

#[test]
fn an_insert_is_committed_when_the_query_finishes() {
    let folder = tempfile::tempdir().unwrap();
    let table = format!(
        "CREATE TABLE saved (n INT) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'csv');",
        folder.path().display()
    );
    let mut writer = start(&format!(
        "{table} CREATE TABLE t (n INT) WITH ('changelog-mode' = 'I'); INSERT INTO saved SELECT n FROM t"
    ));
    assert!(writer.insert_all("t", [[1.into()], [2.into()]]).unwrap().is_empty());
    writer.finish().unwrap();
    let mut reader = start(&format!("{table} SELECT n FROM saved"));
    assert_eq!(shown(reader.finish().unwrap(), |row| row.get(0).unwrap().to_string()), ["+I 1", "+I 2"]);
}

#[test]
fn a_wrong_script_gets_a_diagnostic() {
    let refusal = |script| Compiler::new().compile(script).unwrap_err();
    let script = "CREATE TABLE t (amount INT); SELECT amout FROM t";
    let error = refusal(script);
    assert_eq!((&script[error.span()], error.help()), ("amout", Some("did you mean `amount`?")));
    assert!(error.to_string().contains("^^^^^"), "{error}");
    for (script, message) in [
        ("CREATE TABLE t (a INT)", "the script ends without a query or an INSERT"),
        ("SELECT 1; SELECT 2", "this is the script's second job"),
        ("CREATE TABLE t (a INT) WITH ('changelog-mode' = 'X'); SELECT 1", "'X' is no changelog mode"),
        (
            "CREATE TABLE t (a INT) WITH ('changelog-mode' = 'I,UA,D'); SELECT 1",
            "a table of upserts needs a PRIMARY KEY",
        ),
        (
            "CREATE DATABASE d; CREATE TABLE t (a INT); CREATE TABLE d.t (a INT); SELECT 1",
            "two tables without a connector are named `t`",
        ),
    ] {
        assert_eq!(refusal(script).message(), message);
    }
}

#[test]
fn batch_mode_joins_rows_that_come_in_any_order() {
    let mut query = start(
        "SET 'execution.runtime-mode' = 'batch';
         CREATE TABLE a (k INT); CREATE TABLE b (k INT);
         SELECT a.k, COUNT(b.k) FROM a LEFT JOIN b ON a.k = b.k GROUP BY a.k ORDER BY a.k",
    );
    for (table, key) in [("a", 2), ("b", 2), ("a", 1), ("b", 2)] {
        assert!(query.insert(table, [key.into()]).unwrap().is_empty());
    }
    assert_eq!(shown(query.finish().unwrap(), |row| Value::Row(row.into()).to_string()), ["+I (1, 0)", "+I (2, 2)"]);
}
