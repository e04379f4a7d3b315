use flinkc_core::Kind;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::testing::{Pairs, World, assert_has, drain, shown};
use crate::{Column, Table, check_source, metadata};

const CREATE: &str = r#"{"after":{"id":1,"s":"a"},"op":"c"}"#;
const UPSERT: Pairs<'_> = &[("debezium-json.changelog-mode", "upsert")];

fn events(world: &World, format: &str, options: Pairs<'_>, lines: &[&str]) -> Table {
    world.save("in", lines.join("\n"));
    let columns = [("id", Kind::Int), ("s", Kind::STRING)];
    Table { primary_key: vec![0], ..world.table("in", &columns, &[&[("format", format)], options].concat()) }
}

fn changes(world: &World, table: &Table) -> Result<String, String> {
    let batch = world.batch(table).map_err(|error| world.relative(error))?;
    Ok(batch.iter().zip(shown(table, &batch)).map(|((kind, _), row)| format!("{kind}{row}")).collect())
}

fn read(format: &str, options: Pairs<'_>, lines: &[&str]) -> Result<String, String> {
    let world = World::new();
    changes(&world, &events(&world, format, options, lines))
}

#[test]
fn an_event_that_cannot_be_read_says_what_to_do() {
    let schema = [("debezium-json.schema-include", "true")];
    let cases: [(&str, Pairs<'_>, &str, &[&str]); 8] = [
        ("debezium", &[], r#"{"after":{},"op":"u"}"#, &["no row in 'before'", "REPLICA IDENTITY FULL", "= 'upsert'"]),
        ("debezium", &[], r#"{"op":"t"}"#, &["'op' is 't', and not one of c, r, u, d", "ignore-parse-errors"]),
        ("debezium", &[], r#"{"payload":{}}"#, &["set 'debezium-json.schema-include' = 'true'"]),
        ("debezium", &schema, CREATE, &["remove 'debezium-json.schema-include'"]),
        ("debezium", &[], r#"{"after":"{}","op":"c"}"#, &["'after' holds '\"{}\"', not an object"]),
        ("maxwell", &[], r#"{"id":1}"#, &["has no 'type'", "plain rows are 'json'"]),
        ("canal", &[], r#"{"data":[{},{}],"old":[{}],"type":"UPDATE"}"#, &["no row in 'old'", "binlog_row_image"]),
        ("ogg", &[], r#"{"after":{"id":"x"},"op_type":"I"}"#, &["column `id`: 'x' is not a valid INT"]),
    ];
    for (tool, options, line, parts) in cases {
        assert_has(
            &read(&format!("{tool}-json"), options, &["", line]).unwrap_err(),
            &[&["in, line 2"], parts].concat(),
        );
    }
}

#[test]
fn a_bad_event_gives_none_of_its_changes() {
    let (world, half_bad) = (World::new(), r#"{"before":{"id":1,"s":"a"},"after":{"id":"x"},"op":"u"}"#);
    let dead_letters = world.path("bad.json");
    let options = [("dead-letter.path", dead_letters.to_str().unwrap())];
    assert_eq!(changes(&world, &events(&world, "debezium-json", &options, &[CREATE, half_bad])).unwrap(), "+I(1, a)");
    assert_has(&world.warnings(), &["1 row was bad, and sent to bad.json"]);
    assert_has(&String::from_utf8(world.contents("bad.json")).unwrap(), &[r#""line":2,"column":"id""#]);

    let mut source = world.source(&events(&world, "debezium-json", &[], &[CREATE, half_bad])).unwrap();
    let mut batch = flinkc_core::Batch::default();
    assert!(source.read(&mut batch).is_err() && batch.len() == 1);
}

#[test]
fn tombstones_and_bootstrap_marks_change_nothing() {
    assert_eq!(read("debezium-json", &[], &["null", CREATE, "null"]).unwrap(), "+I(1, a)");
    assert_eq!(
        read("debezium-json", &[("debezium-json.schema-include", "true")], &[r#"{"payload":null}"#]).unwrap(),
        ""
    );
    let bootstrap =
        ["start", "insert", "complete"].map(|it| format!(r#"{{"type":"bootstrap-{it}","data":{{"id":1}}}}"#));
    assert_eq!(read("maxwell-json", &[], &bootstrap.each_ref().map(String::as_str)).unwrap(), "+I(1, NULL)");
}

#[test]
fn each_row_of_a_canal_event_has_its_own_old_fields() {
    let update = r#"{"data":[{"id":1,"s":"a"},{"id":2,"s":"b"}],"old":[{"id":0},{"s":null}],"type":"UPDATE"}"#;
    assert_eq!(read("canal-json", &[], &[update]).unwrap(), "-U(0, a)+U(1, a)-U(2, NULL)+U(2, b)");
}

#[test]
fn upserts_need_only_the_key_of_an_old_row() {
    let lines = [
        CREATE,
        r#"{"after":{"id":1,"s":"b"},"op":"u"}"#,
        r#"{"before":{"id":1},"after":{"id":1,"s":"c"},"op":"u"}"#,
        r#"{"before":{"id":1},"after":{"id":2,"s":"c"},"op":"u"}"#,
        r#"{"before":{"id":2},"op":"d"}"#,
    ];
    let world = World::new();
    let mut table = events(&world, "debezium-json", UPSERT, &lines);
    table.columns[1].ty.nullable = false;
    assert_eq!(changes(&world, &table).unwrap(), "+I(1, a)+U(1, b)+U(1, c)-D(1, )+U(2, c)-D(2, )");
    let traits = check_source(&table, &mut Vec::new()).unwrap();
    assert!(traits.updating && traits.upserts && !traits.takes_filter);
    table.primary_key.clear();
    assert_has(&check_source(&table, &mut Vec::new()).unwrap_err().error.to_string(), &["PRIMARY KEY"]);
}

#[test]
fn metadata_columns_read_the_envelope() {
    let all_metadata = |format, options, line| {
        let world = World::new();
        let mut table = events(&world, format, options, &[line]);
        let keys = metadata(&table).unwrap().into_iter().filter(|(key, _)| !key.starts_with("file."));
        table.columns.splice(1..1, keys.map(|(key, ty)| Column { name: key.clone(), ty, metadata: Some(key) }));
        changes(&world, &table).unwrap()
    };
    let debezium = r#"{"schema":{"a": 1},"payload":{"op":"c","after":{"s":"z"},"ts_ms":5,"source":{"db":"shop"}}}"#;
    assert_eq!(
        all_metadata("debezium-json", &[("debezium-json.schema-include", "true")], debezium),
        r#"+I(NULL, {"a":1}, 1970-01-01 00:00:00.005, NULL, shop, NULL, NULL, {db=shop}, z)"#
    );
    let canal = r#"{"type":"INSERT","data":[{"id":1}],"table":"t","sqlType":{"id":4},"pkNames":["id"],"es":7}"#;
    assert_eq!(
        all_metadata("canal-json", &[], canal),
        "+I(1, NULL, t, {id=4}, [id], NULL, 1970-01-01 00:00:00.007, NULL)"
    );
    let maxwell = r#"{"type":"delete","data":{"id":1},"database":"d","ts":61}"#;
    assert_eq!(all_metadata("maxwell-json", &[], maxwell), "-D(1, d, NULL, NULL, 1970-01-01 00:01:01.000, NULL)");
    let ogg = r#"{"op_type":"I","after":{"id":1},"op_ts":"2024-02-29 01:02:03.000004"}"#;
    assert_eq!(all_metadata("ogg-json", &[], ogg), "+I(1, NULL, NULL, NULL, 2024-02-29 01:02:03.000004, NULL)");
}

proptest! {
    #[test]
    fn mutated_events_never_panic_and_keep_each_update_whole(
        (format, event) in select(&[
            ("debezium-json", r#"{"before":{"id":1,"s":"a"},"after":{"id":1,"s":"b"},"op":"u"}"#),
            ("canal-json", r#"{"data":[{"id":1},{"id":2}],"old":[{"s":"a"},{"id":3}],"type":"UPDATE"}"#),
            ("maxwell-json", r#"{"data":{"id":1,"s":"b"},"old":{"s":"a"},"type":"update"}"#),
        ][..]),
        edits in prop::collection::vec((any::<Index>(), 0..9usize, r#"[\[\]{}",:x\n]{0,2}|null"#), 1..4),
    ) {
        let (world, mut text) = (World::new(), [event; 3].join("\n"));
        for (at, removed, piece) in edits {
            let at = at.index(text.len() - removed);
            text.replace_range(at..at + removed, &piece);
        }
        let dead_letters = world.path("bad.json");
        let table = events(&world, format, &[("dead-letter.path", dead_letters.to_str().unwrap())], &[&text]);
        let (batch, _) = drain(&mut *world.source(&table).unwrap()).unwrap();
        let kinds: String = batch.iter().map(|(kind, _)| kind.symbol()).collect();
        prop_assert_eq!(kinds.replace("-U+U", ""), "");
    }
}
