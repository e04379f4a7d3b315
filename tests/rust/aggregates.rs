//! Aggregate functions in Rust, named in the macro and given to the JIT. Both run `aggregates.sql`.

use flinkc::jit::{Compiler, Value};
use flinkc::{Aggregate, Change, Materialized, Retract, RowKind, flink_sql};

flink_sql!(mod reports from "tests/rust/aggregates.sql");

/// A weighted mean, in which a missing weight counts 1.
#[derive(Default)]
struct Weighted {
    sum: f64,
    weight: f64,
}

impl Aggregate for Weighted {
    type Input<'a> = (f64, Option<i32>);
    type Output = Option<f64>;

    fn accumulate(&mut self, (value, weight): Self::Input<'_>) {
        let weight = f64::from(weight.unwrap_or(1));
        self.merge(Self { sum: value * weight, weight });
    }

    fn merge(&mut self, other: Self) {
        (self.sum, self.weight) = (self.sum + other.sum, self.weight + other.weight);
    }

    fn result(&self) -> Option<f64> {
        (self.weight != 0.0).then(|| self.sum / self.weight)
    }

    fn save(&self) -> Vec<u8> {
        [self.sum, self.weight].map(f64::to_le_bytes).concat()
    }

    fn load(bytes: &[u8]) -> Option<Self> {
        let (&[sum, weight], []) = bytes.as_chunks() else { return None };
        Some(Self { sum: f64::from_le_bytes(sum), weight: f64::from_le_bytes(weight) })
    }
}

impl Retract for Weighted {
    fn retract(&mut self, (value, weight): Self::Input<'_>) {
        self.accumulate((value, Some(-weight.unwrap_or(1))));
    }
}

/// The first letter of each value, in order of arrival.
#[derive(Default)]
struct Letters(String);

impl Aggregate for Letters {
    type Input<'a> = &'a str;
    type Output = String;

    fn accumulate(&mut self, text: &str) {
        self.0.push(text.chars().next().expect("no letter"));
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

impl Retract for Letters {
    fn retract(&mut self, text: &str) {
        self.0 = self.0.replacen(&text[..1], "", 1);
    }
}

type Mark = (RowKind, &'static str, Option<i32>, Option<i32>, Option<&'static str>);

fn compiler() -> Compiler {
    Compiler::new().retractable_aggregate::<Weighted>("Weighted").retractable_aggregate::<Letters>("Letters")
}

/// The result after these changes, or the error. Both back ends must agree.
fn outcome(marks: &[Mark]) -> flinkc::Result<Vec<String>> {
    let typed = marks.iter().map(|&(kind, pupil, mark, weight, subject)| Change {
        kind,
        row: reports::Marks { pupil: pupil.into(), mark, weight, subject: subject.map(Into::into) },
    });
    let mut table = Materialized::new();
    let applied = reports::Query::new()?.apply(typed).and_then(|changes| table.apply(changes));
    let compiled = applied.map(|()| Vec::from_iter(table.into_vec().into_iter().map(|row| row.result)));

    let dynamic = marks.iter().map(|&(kind, pupil, mark, weight, subject)| Change {
        kind,
        row: [Value::from(pupil), mark.into(), weight.into(), subject.into()],
    });
    let mut table = Materialized::new();
    let mut query = compiler().compile(include_str!("aggregates.sql")).unwrap().start()?;
    let applied = query.apply("marks", dynamic).and_then(|changes| table.apply(changes));
    assert_eq!(applied.map(|()| Vec::from_iter(table.iter().map(|row| row[0].to_string()))), compiled);
    compiled
}

#[test]
fn each_group_accumulates_and_retracts() {
    use RowKind::{Delete, Insert};
    let marks = [
        (Insert, "Al", Some(1), Some(3), Some("art")),
        (Insert, "Bo", None, Some(9), None),
        (Insert, "Al", Some(5), None, Some("math")),
        (Insert, "Al", Some(2), Some(4), Some("math")),
        (Delete, "Al", Some(2), Some(4), Some("math")),
        (Delete, "Al", Some(1), Some(3), Some("art")),
        (Delete, "Al", Some(5), None, Some("math")),
        (Insert, "Al", Some(4), None, Some("gym")),
    ];
    assert_eq!(outcome(&marks[..4]).unwrap(), ["(Al, 2.0, amm, m)", "(Bo, NULL, , )"]);
    assert_eq!(outcome(&marks[..6]).unwrap(), ["(Al, 5.0, m, m)", "(Bo, NULL, , )"]);
    assert_eq!(outcome(&marks).unwrap(), ["(Bo, NULL, , )", "(Al, 4.0, g, g)"]);
}

#[test]
fn a_panic_names_the_function() {
    let error = outcome(&[(RowKind::Insert, "Al", None, None, Some(""))]).unwrap_err();
    assert_eq!(error.message(), "a function panicked with 'no letter' in `letters`");
}

#[test]
fn only_an_updating_input_needs_retraction() {
    let compiler = Compiler::new().aggregate::<Letters>("Letters");
    let script = |options| {
        format!(
            "CREATE AGGREGATE FUNCTION letters(STRING) RETURNS STRING AS 'Letters';
             CREATE TABLE t (word STRING) {options}; SELECT letters(word) FROM t"
        )
    };
    assert!(compiler.compile(&script("WITH ('changelog-mode' = 'I')")).is_ok());
    assert!(compiler.compile(&script("")).unwrap_err().message().starts_with("`letters` cannot take rows back"));
}

#[test]
fn batch_mode_gives_the_results_at_the_finish() {
    let script =
        include_str!("aggregates.sql").replace("subject STRING)", "subject STRING) WITH ('changelog-mode' = 'I')");
    let job = compiler().compile(&format!("SET 'execution.runtime-mode' = 'batch'; {script}")).unwrap();
    let mut query = job.start().unwrap();
    let marks =
        [(1, "art"), (5, "math")].map(|(mark, subject)| ["Al".into(), mark.into(), Value::Null, subject.into()]);
    assert!(query.insert_all("marks", marks).unwrap().is_empty());
    assert_eq!(crate::shown(query.finish().unwrap(), |row| row.get(0).unwrap().to_string()), ["+I (Al, 3.0, am, m)"]);
}
