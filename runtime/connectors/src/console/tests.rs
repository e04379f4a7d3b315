use std::sync::{Arc, Mutex};

use flinkc_core::Kind;
use flinkc_core::RowKind::*;
use flinkc_core::value::write_row;

use super::*;

#[derive(Clone, Default)]
struct Screen(Arc<Mutex<Vec<u8>>>);

impl Screen {
    fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

type Change<'a> = (RowKind, Option<&'a str>, i32);

const UPDATES: &[Change<'_>] = &[
    (Insert, Some("a"), 1),
    (Insert, Some("b"), 1),
    (Insert, Some("c"), 1),
    (UpdateBefore, Some("a"), 1),
    (UpdateAfter, Some("a"), 2),
    (Delete, Some("b"), 1),
];

fn result(updating: bool, bounded: bool) -> ResultTable {
    let fields = vec![Field::new("name", Kind::STRING.nullable()), Field::new("n", Kind::Int.not_null())];
    ResultTable { type_names: fields.iter().map(|field| field.ty.to_string()).collect(), fields, updating, bounded }
}

fn batch(changes: &[Change<'_>]) -> Batch {
    let (ty, mut batch) = (RowType::new(result(false, false).fields), Batch::default());
    for &(kind, name, n) in changes {
        let mut row = Vec::new();
        write_row(&mut row, &ty, [name.map(str::as_bytes), Some(&n.to_le_bytes())]);
        batch.push(kind, &row);
    }
    batch
}

/// A console that has taken `changes`, and the screen that gets its output and its warnings.
fn fed(format: Format, result: ResultTable, changes: &[Change<'_>]) -> (Box<dyn Sink>, Screen) {
    let (screen, mut environment) = (Screen::default(), Environment::new(Some("UTC")).unwrap());
    let warnings = screen.clone();
    environment.warnings = Arc::new(move |text| writeln!(warnings.clone(), "warning: {text}").unwrap());
    let mut sink = open(format, result, Box::new(screen.clone()), &environment);
    sink.write(&batch(changes)).unwrap();
    (sink, screen)
}

fn printed(format: Format, result: ResultTable, changes: &[Change<'_>]) -> String {
    let (mut sink, screen) = fed(format, result, changes);
    sink.finish().unwrap();
    drop(sink);
    screen.text()
}

#[test]
fn each_format_keeps_awkward_values_apart() {
    let changes =
        [(Insert, Some("東京"), 5), (Insert, None, -120), (Insert, Some("\"\n\u{1b}"), 0), (Insert, Some(""), 7)];
    let table = r#"+-----------+------+
| name      |    n |
+-----------+------+
| 東京      |    5 |
| <NULL>    | -120 |
| "\n\u{1b} |    0 |
|           |    7 |
+-----------+------+
4 rows
"#;
    let json = r#"{"name":"東京","n":5}
{"name":null,"n":-120}
{"name":"\"\n\u001B","n":0}
{"name":"","n":7}
"#;
    let strings = r#"{"columns": [["name", "STRING"], ["n", "INT NOT NULL"]]}
["+I", "東京", "5"]
["+I", null, "-120"]
["+I", "\"\n\u001B", "0"]
["+I", "", "7"]
"#;
    let changelog = "+I[東京, 5]\n+I[NULL, -120]\n+I[\"\\n\\u{1b}, 0]\n+I[, 7]\n";
    let csv = "name,n\n東京,5\n,-120\n\"\"\"\n\u{1b}\",0\n\"\",7\n";
    for (name, expected) in Format::NAMES.into_iter().zip([table, changelog, csv, json, strings]) {
        assert_eq!(printed(name.parse().unwrap(), result(false, true), &changes), expected);
    }
}

#[test]
fn an_empty_result_has_its_header() {
    assert_eq!(printed(Format::Strings, result(false, true), &[]).lines().count(), 1);
    assert_eq!(printed(Format::Table, result(true, true), &[]), "+------+---+\n| name | n |\n+------+---+\n0 rows\n");
}

#[test]
fn an_updated_row_keeps_its_place_in_the_final_table() {
    assert_eq!(printed(Format::Csv, result(true, true), UPDATES), "name,n\na,2\nc,1\n");
    let copies = [(Insert, None, 1), (Insert, None, 2), (Insert, None, 1), (Insert, None, 1), (Delete, None, 1)];
    assert_eq!(printed(Format::Csv, result(true, true), &copies), "name,n\n,1\n,2\n,1\n");
}

#[test]
fn taking_back_an_unknown_row_warns_once() {
    let text = printed(Format::Csv, result(true, true), &[(Delete, None, 1), (Delete, None, 2)]);
    assert_eq!(text.matches("warning: the result took back a row").count(), 1);
}

#[test]
fn an_endless_updating_result_shows_each_change_on_flush() {
    for (format, last) in [
        (Format::Table, "| -D | b    | 1 |"),
        (Format::Csv, "-D,b,1"),
        (Format::Json, r#"{"op":"-D","row":{"name":"b","n":1}}"#),
    ] {
        let (mut sink, screen) = fed(format, result(true, false), UPDATES);
        assert_eq!(screen.text(), "");
        sink.flush().unwrap();
        assert_eq!(screen.text().lines().last(), Some(last));
    }
}

#[test]
fn a_long_table_streams_and_cuts_no_value() {
    let (mut sink, screen) = fed(Format::Table, result(false, true), &vec![(Insert, Some("a"), 1); 10_000]);
    assert!(screen.text().lines().count() > 1000);
    let long = "x".repeat(500);
    sink.write(&batch(&[(Insert, Some(&long), 1)])).unwrap();
    sink.finish().unwrap();
    assert!(screen.text().contains(&long) && screen.text().ends_with("+\n10001 rows\n"));
}

#[test]
fn a_failed_job_shows_its_rows_but_nothing_that_looks_complete() {
    let after_failure = |format, result, changes| {
        let (sink, screen) = fed(format, result, changes);
        drop(sink);
        screen.text()
    };
    assert!(after_failure(Format::Table, result(false, true), &UPDATES[..1]).ends_with("| a    | 1 |\n"));
    assert_eq!(after_failure(Format::Csv, result(true, true), UPDATES), "");
    assert_eq!(after_failure(Format::Csv, result(false, true), &[]), "");
}

#[test]
fn a_closed_pipe_is_told_from_other_errors() {
    let environment = Environment::new(Some("UTC")).unwrap();
    let error = |out| open(Format::Csv, result(false, true), out, &environment).finish().unwrap_err();
    let (_, closed) = io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
    assert!(error(Box::new(closed)).is_closed_output());
    assert!(!error(Box::new(io::Cursor::new([0; 2]))).is_closed_output());
}

#[test]
fn a_misspelt_format_gets_a_suggestion() {
    assert!("tabel".parse::<Format>().unwrap_err().help().unwrap().starts_with("did you mean 'table'?"));
}
