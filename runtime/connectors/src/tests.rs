use flinkc_core::Kind;

use super::*;
use crate::testing::{Pairs, World, assert_has, table};

fn file_table(options: Pairs<'_>) -> Table {
    let base = [("connector", "filesystem"), ("path", "in.csv"), ("format", "csv")];
    table(&[("id", Kind::Int)], &[&base, options].concat())
}

fn refusal(table: &Table) -> (Place, String) {
    let TableError { place, error } = check_source(table, &mut Vec::new()).unwrap_err();
    (place, error.to_string())
}

#[test]
fn an_unknown_option_suggests_the_nearest_name() {
    for (given, meant) in [
        ("csv.field-delimeter", "csv.field-delimiter"),
        ("field-delimiter", "csv.field-delimiter"),
        ("csv.encoding", "encoding"),
        ("json.ignore-parse-errors", "csv.ignore-parse-errors"),
    ] {
        let (place, message) = refusal(&file_table(&[(given, ";")]));
        assert_eq!(place, Place::OptionKey(given.into()));
        assert_has(&message, &[&format!("did you mean '{meant}'?")]);
    }
    assert_has(&refusal(&file_table(&[("colour", "red")])).1, &["this table takes:", "csv.header"]);
    assert_has(&refusal(&table(&[], &[("conector", "print")])).1, &["did you mean 'connector'?"]);
}

#[test]
fn a_wrong_value_is_pointed_at() {
    for (key, value, expected) in [
        ("csv.ignore-parse-errors", "maybe", "must be 'true' or 'false', not 'maybe'"),
        ("csv.field-delimiter", "||", "one character"),
        ("csv.field-delimiter", "\"", "also the quote"),
        ("source.monitor-interval", "10 parsecs", "a length of time"),
        ("source.monitor-interval", "0s", "longer than 0"),
        ("source.path.regex-pattern", "a)|(b", "a regular expression"),
        ("sink.rolling-policy.file-size", "99999999999999 tb", "a size"),
        ("sink.partition-commit.success-file.name", "../done", "a file name"),
        ("encoding", "klingon", "an encoding"),
        ("format", "cvs", "did you mean 'csv'?"),
        ("connector", "filesytem", "did you mean 'filesystem'?"),
        ("connector", "print", "can only be written"),
        ("connector", "${WHICH}", "cannot come from the environment"),
    ] {
        let (place, message) = refusal(&file_table(&[(key, value)]));
        assert_eq!(place, Place::OptionValue(key.into()));
        assert_has(&message, &[expected]);
        assert!(!message.contains("not supported yet"), "{message}");
    }
}

#[test]
fn what_flink_has_and_we_lack_is_not_supported_yet() {
    for option in [("connector", "kinesis"), ("format", "orc"), ("path", "s3://b/k")] {
        assert_has(&refusal(&file_table(&[option])).1, &["not supported yet"]);
    }
}

#[test]
fn an_option_of_flinks_engine_gets_a_note() {
    let mut notes = Vec::new();
    check_sink(&file_table(&[("sink.parallelism", "4")]), &Insert::default(), &mut notes).unwrap();
    assert_eq!(notes, ["'sink.parallelism' only tunes Flink's engine, and has no effect here"]);
}

#[test]
fn a_variable_is_read_when_the_job_starts() {
    let (world, unset) = (World::new(), "${FLINKC_NEVER_SET}");
    for key in ["path", "format", "csv.field-delimiter", "csv.header", "source.monitor-interval"] {
        let table = file_table(&[(key, unset)]);
        assert_eq!(check_source(&table, &mut Vec::new()).unwrap().bounded, key != "source.monitor-interval");
        assert_has(&world.read(&table).unwrap_err(), &[key, "FLINKC_NEVER_SET is not set"]);
    }
    // Cargo sets this variable for every test.
    world.save("flinkc-connectors${x}", "7\n");
    assert_eq!(world.read(&world.table("${CARGO_PKG_NAME}$${x}", &[("id", Kind::Int)], &[])).unwrap(), "(7)");
    let wrong = file_table(&[("csv.header", "${CARGO_PKG_NAME}")]);
    assert_has(&world.read(&wrong).unwrap_err(), &["table `t`: 'csv.header' must be"]);
}

#[test]
fn each_sink_says_which_changes_it_needs() {
    let accepts = |table: Table| check_sink(&table, &Insert::default(), &mut Vec::new()).unwrap();
    assert_eq!(accepts(table(&[], &[("connector", "blackhole")])), Accepts::Upserts);
    assert_eq!(accepts(table(&[], &[("connector", "print")])), Accepts::Retractions);
    assert_eq!(accepts(file_table(&[])), Accepts::Inserts);
}

#[test]
fn print_shows_values_as_java_does() {
    let world = World::new();
    let columns = [
        ("a", Kind::array(Kind::STRING.nullable())),
        ("b", Kind::BYTES),
        ("t", Kind::Time(3)),
        ("s", Kind::Timestamp(3)),
        ("l", Kind::TimestampLtz(6)),
        ("m", Kind::Decimal(30, 10)),
        ("o", Kind::Boolean),
    ];
    world.save("in", "x;N,+/8B,04:05:00.12,2024-01-02 03:04:00,2024-01-02 03:04:00Z,0.00000001,TRUE");
    let table = world.table("in", &columns, &[("csv.null-literal", "N")]);
    let (ty, batch, mut out) =
        (Kind::Row(testing::row_type(&table).into()).not_null(), world.batch(&table).unwrap(), Vec::new());
    print::java_text(&mut out, Some(flinkc_core::Value::new(&ty, batch.row(0))));
    let expected = "+I[[x, null], [-5, -1, 1], 04:05:00.120, 2024-01-02T03:04, 2024-01-02T03:04:00Z, 1.00E-8, true]";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}
