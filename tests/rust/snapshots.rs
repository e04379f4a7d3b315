//! Snapshots to bytes, between the macro and the JIT, and across versions of a query.

use flinkc::jit::{Compiler, Value};
use flinkc::{Aggregate, flink_sql};

use crate::shown;

flink_sql!(mod totals from "tests/rust/snapshots.sql");

flink_sql!(mod counts = "
    CREATE TABLE orders (customer STRING NOT NULL, amount INT NOT NULL) WITH ('changelog-mode' = 'I');
    SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer");

/// The digits of all values, in order.
#[derive(Default)]
struct Digits(String);

impl Aggregate for Digits {
    type Input<'a> = i32;
    type Output = String;

    fn accumulate(&mut self, value: i32) {
        self.0 += &value.to_string();
    }

    fn merge(&mut self, other: Self) {
        self.0 += &other.0;
    }

    fn result(&self) -> String {
        self.0.clone()
    }

    fn save(&self) -> Vec<u8> {
        self.0.clone().into()
    }

    fn load(bytes: &[u8]) -> Option<Self> {
        String::from_utf8(bytes.into()).ok().map(Self)
    }
}

fn order(query: &mut totals::Query, amount: i32) -> Vec<String> {
    let changes = query.insert(totals::Orders { customer: "ann".into(), amount }).unwrap();
    shown(changes, |row| format!("{} {}", row.n(), row.digits()))
}

#[test]
fn a_snapshot_moves_between_the_macro_and_the_jit() {
    let mut query = totals::Query::new().unwrap();
    order(&mut query, 1);
    let snapshot = query.snapshot().unwrap();
    // The query goes on, and the snapshot stays as it was.
    assert_eq!(order(&mut query, 9), ["-U 1 1", "+U 2 19"]);

    let script = format!("SET 'state.backend.type' = 'rocksdb'; {}", include_str!("snapshots.sql"));
    let job = Compiler::new().aggregate::<Digits>("Digits").compile(&script).unwrap();
    let mut dynamic = job.restore(&snapshot).unwrap();
    assert_eq!(dynamic.insert("orders", [Value::from("ann"), Value::from(2)]).unwrap().len(), 2);

    let mut query = totals::Query::restore(&dynamic.snapshot().unwrap()).unwrap();
    assert_eq!(order(&mut query, 3), ["-U 2 12", "+U 3 123"]);
}

#[test]
fn a_changed_query_keeps_what_it_has_a_place_for() {
    let mut old = counts::Query::new().unwrap();
    old.insert(counts::Orders { customer: "ann".into(), amount: 1 }).unwrap();
    let mut new = totals::Query::restore(&old.snapshot().unwrap()).unwrap();
    assert_eq!(order(&mut new, 2), ["-U 1 ", "+U 2 2"]);

    let snapshot = new.snapshot().unwrap();
    assert!(counts::Query::restore(&snapshot).unwrap_err().message().contains("would lose digits(amount)"));
    let mut old = counts::Query::restore_allowing_loss(&snapshot).unwrap();
    let changes = old.insert(counts::Orders { customer: "ann".into(), amount: 3 }).unwrap();
    assert_eq!(shown(changes, |row| row.n().to_string()), ["-U 2", "+U 3"]);
    assert!(counts::Query::restore(b"not a snapshot").unwrap_err().message().contains("is no checkpoint or savepoint"));
}

flink_sql!(mod numbers from "tests/rust/checkpointed.sql");

#[test]
fn a_checkpoint_folder_moves_between_the_macro_and_the_jit() {
    let job = Compiler::new().compile(include_str!("checkpointed.sql")).unwrap();
    _ = std::fs::remove_dir_all("target/tmp/macro-checkpoints");
    // With a checkpoint folder, a snapshot comes with a checkpoint.
    let mut dynamic = job.start().unwrap();
    dynamic.insert("numbers", [Value::from(1)]).map(drop).and_then(|()| dynamic.snapshot()).unwrap();
    assert!(numbers::Query::new().unwrap_err().message().contains("another job is running"));
    drop(dynamic);

    let mut query = numbers::Query::new().unwrap();
    assert_eq!(query.insert(numbers::Numbers { n: 2 }).unwrap().last().unwrap().row.total(), Some(3));
    query.snapshot().unwrap();
    drop(query);

    let mut dynamic = job.start().unwrap();
    let last = dynamic.insert("numbers", [Value::from(4)]).unwrap().last().unwrap();
    assert_eq!(last.row.get(0), Some(Value::from(7)));
}
