use flinkc_core::Batch;
use flinkc_functions::json::MAX_DEPTH;
use proptest::prelude::*;

use super::*;
use crate::format::{Assembler, Format, Input, Origin};
use crate::testing::{Pairs, World, assert_has, full_scan, row_type, shown, table};

type Columns<'a> = &'a [(&'a str, Kind)];

const IGNORE: Pairs<'_> = &[("json.ignore-parse-errors", "true")];

fn id_and_name() -> [(&'static str, Kind); 2] {
    [("id", Kind::Int), ("name", Kind::STRING)]
}

fn every_kind() -> [(&'static str, Kind); 8] {
    [
        ("b", Kind::Boolean),
        ("m", Kind::Decimal(6, 2)),
        ("d", Kind::Double),
        ("s", Kind::STRING),
        ("y", Kind::BYTES),
        ("t", Kind::TimestampLtz(6)),
        ("a", array_of_rows(&id_and_name())),
        ("k", Kind::map(Kind::Int.nullable(), Kind::Date.nullable())),
    ]
}

fn array_of_rows(fields: Columns<'_>) -> Kind {
    Kind::array(Kind::Row(row_type(&table(fields, &[])).into()).nullable())
}

const EVERY_KIND: &str = concat!(
    r#"{"b":true,"m":1.2E+3,"d":1.0E10,"s":"é\"\u001F\uD83D\uDE00","y":"AQL/","t":"2024-02-29 13:14:15.6Z","#,
    r#""a":[{"id":-1,"name":null},null],"k":{"7":"1969-12-31"}}"#
);

fn format(name: &str, given: Pairs<'_>) -> (&'static Format, Options) {
    let mut options = Options::for_checking(&table(&[], &[&[("format", name)], given].concat())).unwrap();
    (Format::chosen(&mut options, crate::format::Medium::Files).unwrap().unwrap(), options)
}

/// The rows and the warnings, when the input arrives `step` bytes at a time.
fn decode(columns: Columns<'_>, options: Pairs<'_>, bytes: &[u8], step: usize) -> Result<(Batch, String)> {
    let (world, table, (format, mut options)) = (World::new(), table(columns, &[]), format("json", options));
    let (mut decoder, bad_rows) = format.decoder(&mut options, &row_type(&table).into()).map_err(|it| it.error)?;
    let origins: Vec<_> = (0..columns.len()).map(Origin::Field).collect();
    let mut assembler = Assembler::new(&table, &origins, full_scan(&table), bad_rows, &world.environment);
    assembler.restart("f.json", crate::format::Unit::Line);
    let (mut start, mut end, mut batch) = (0, 0usize, Batch::default());
    while start < bytes.len() {
        end = end.saturating_add(step).min(bytes.len());
        let input = Input { bytes: &bytes[start..end], is_last: end == bytes.len() };
        let used = decoder.decode(input, &mut assembler.output(input.bytes, false, &mut batch))?;
        assert!(used > 0 || !input.is_last);
        assembler.advance(&input.bytes[..used]);
        start += used;
    }
    assembler.report();
    Ok((batch, world.warnings()))
}

/// The rows as text and the warnings, which must not depend on how the input arrives.
fn read(columns: Columns<'_>, options: Pairs<'_>, text: impl AsRef<[u8]>) -> Result<(String, String)> {
    let [whole, in_pieces] = [usize::MAX, 1].map(|step| {
        let (batch, warnings) = decode(columns, options, text.as_ref(), step)?;
        Ok((shown(&table(columns, &[]), &batch).concat(), warnings))
    });
    assert_eq!(whole, in_pieces);
    whole
}

fn failure(columns: Columns<'_>, text: &str) -> String {
    read(columns, &[], text).unwrap_err().message().into()
}

#[test]
fn a_long_top_level_array_streams_from_a_file_in_utf_16() {
    let (world, records) = (World::new(), (0..30_000).map(|id| format!(r#"{{"id":{id},"name":"é"}}"#)));
    let text = format!("\u{feff}[{}]", records.collect::<Vec<_>>().join(","));
    let table = world.table("a.json", &id_and_name(), &[("format", "json")]);
    world.save("a.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(world.read(&table).unwrap(), (0..30_000).map(|id| format!("({id}, é)")).collect::<String>());
    world.save("a.json", text.trim_end_matches(']'));
    assert_has(&world.read(&table).unwrap_err(), &["a.json", "ends inside a JSON array"]);
}

#[test]
fn long_runs_of_like_records_leave_no_trace_in_others() {
    let columns = [("a", array_of_rows(&id_and_name())), ("id", Kind::Int)];
    let forms = [
        (r#"{"a":[{"id":$,"name":"x$"},{"name":$}],"id":1}"#, "([($, x$), (NULL, $)], 1)"),
        (r#"{"id":$,"a":[{"name":"$","id":2}]}"#, "([(2, $)], $)"),
        (r#"{"a":[{"name":$,"di":"x$"},{"id":$}],"di":1}"#, "([(NULL, $), ($, NULL)], NULL)"),
        (r#"{"a":null,"id":"$"}"#, "(NULL, $)"),
    ];
    let (mut text, mut expected) = (String::new(), String::new());
    for number in 0..2400 {
        let (record, row) = forms[(number / 600 + usize::from(number % 50 == 49)) % forms.len()];
        text += &record.replace('$', &number.to_string());
        expected += &row.replace('$', &number.to_string());
    }
    assert_eq!(read(&columns, &[], text).unwrap().0, expected);
}

#[test]
fn every_layout_of_a_file_gives_the_same_rows() {
    for text in [
        "{\"id\":1,\"name\":\"a\"}\n{\"id\":2}\n",
        "\r\n{\"name\":\"a\",\"id\":1}\r\n \r\n{\"x\":[{\"id\":9}],\"\\u0069d\":2}",
        "{\n  \"id\": 1,\n  \"name\": \"a\"\n}\n{\n  \"id\": 2\n}\n",
        "[\n  {\n    \"id\": 1,\n    \"name\": \"a\"\n  },\n  {\"id\": 2}\n]\n",
        "[{\"id\":1,\"name\":\"a\"}]\n[]\n[{\"id\":2}]",
        "{\"id\":1,\"name\":\"a\"},\n{\"id\":0,\"id\":2}",
        "{\"id\":1,\"name\":\"a\"}{\"id\":\" 2 \",\"name\":null}",
    ] {
        assert_eq!(read(&id_and_name(), &[], text), Ok(("(1, a)(2, NULL)".into(), String::new())), "{text}");
    }
}

#[test]
fn a_raw_tab_and_half_a_surrogate_pair_are_read_as_in_flink() {
    assert_eq!(read(&id_and_name(), &[], "{\"name\":\"a\tb\\ud83d\"}").unwrap().0, "(NULL, a\tb?)");
}

#[test]
fn a_bad_row_names_its_file_line_column_and_value() {
    let nested = "\n\n{\"a\":[{\"id\":\"many\"}]}";
    assert_eq!(failure(&every_kind(), nested), "f.json, line 3, column `a`: field `id`: 'many' is not a valid INT");
    for (text, expected) in [
        ("{}\n{\"id\":3000000000}", "line 2, column `id`: '3000000000' is out of range for INT"),
        ("{\"id\":[1]}", "line 1, column `id`: '[1]' is not a valid INT"),
        ("{}\nnull", "line 2: 'null' is not a JSON object"),
        ("{\"id\":1\n{}", "line 1: malformed JSON: expected ',' or '}' after '{\"id\":1', but found the end"),
        ("{\n \"id\":1,\n id:2\n}", "but found 'id:2\\n}', on line 3 of the record that starts here"),
        ("[\n{},\n{}", "line 3: the input ends inside a JSON array, so it may have been cut short"),
    ] {
        let message = failure(&id_and_name(), text);
        assert!(message.ends_with(expected), "{message}");
    }
}

#[test]
fn ignoring_errors_loses_only_the_bad_records_and_counts_them() {
    let text = "{\"id\":\n{\"id\":1}\n[INFO] up\n{\"name\":\"cut\n{\"id\":\"x\",\"name\":\"b\"}\n[{\"id\":3},5]\n\
                {\n  \"id\": oops,\n  \"all\": [\n    {\"id\": 9}\n  ]\n}\n{\"id\":4}";
    let (rows, warnings) = read(&id_and_name(), IGNORE, text).unwrap();
    assert_eq!(rows, "(1, NULL)(NULL, b)(3, NULL)(4, NULL)");
    assert!(warnings.contains("5 rows were bad") && warnings.contains("1 row was read with NULL"), "{warnings}");
}

#[test]
fn an_answer_that_loses_data_comes_with_one_warning() {
    for (record, row, warning) in [
        (r#"{"id":7.9}"#, "(7, NULL)", "column `id`: '7.9' is read as the INT 7"),
        (r#"{"ID":7}"#, "(NULL, NULL)", "column `id`: the key 'id' is missing and is read as NULL; to read 'ID'"),
        (r#"{"id":7.0,"ID":8} // new"#, "(7, NULL)", "line 1: '// new' follows the record"),
    ] {
        let (rows, warnings) = read(&id_and_name(), &[], format!("{record}\n{record}\n")).unwrap();
        assert_eq!(rows, row.repeat(2));
        assert!(warnings.contains(warning) && warnings.lines().count() == 1, "{warnings}");
    }
}

#[test]
fn a_missing_key_fails_on_request() {
    let (fail, text) = (("json.fail-on-missing-field", "true"), "{\"id\":1,\"name\":null}\n{\"id\":1}");
    let message = |options| read(&id_and_name(), options, text).unwrap_err().message().to_owned();
    let (alone, with_ignore) = ([fail], [fail, IGNORE[0]]);
    assert_eq!(message(&alone), "f.json, line 2, column `name`: the key 'name' is missing");
    assert!(message(&with_ignore).contains("cannot both be true"));
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth: usize| format!("{}1{}", "{\"name\":".repeat(depth), "}".repeat(depth));
    assert_eq!(read(&id_and_name(), &[], nested(MAX_DEPTH)).unwrap().0, format!("(NULL, {})", nested(MAX_DEPTH - 1)));
    let error = decode(&id_and_name(), &[], nested(100_000).as_bytes(), usize::MAX).unwrap_err();
    assert!(error.message().contains("nested deeper than the limit of 1000"));
}

#[test]
fn a_short_record_cannot_grow_past_the_row_limit() {
    let names: Vec<_> = (0..1000).map(|index| format!("f{index}")).collect();
    let wide: Vec<_> = names.iter().map(|name| (name.as_str(), Kind::Decimal(38, 0))).collect();
    let text = format!("{{\"a\":[{}{{}}]}}", "{},".repeat(1_000_000));
    let error = decode(&[("a", array_of_rows(&wide))], &[], text.as_bytes(), usize::MAX).unwrap_err();
    assert!(error.message().contains("over the limit"));
}

fn written(name: &str, options: Pairs<'_>, columns: Columns<'_>, kind: RowKind, row: &[u8]) -> Result<String> {
    let ((format, mut options), mut out) = (format(name, options), Vec::new());
    format.encoder(&mut options, &row_type(&table(columns, &[])).into()).unwrap().encode(kind, row, &mut out)?;
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn what_flink_writes_is_written_back_unchanged() {
    let (rows, _) = decode(&every_kind(), &[], EVERY_KIND.as_bytes(), 1).unwrap();
    assert_eq!(written("json", &[], &every_kind(), RowKind::Insert, rows.row(0)).unwrap(), EVERY_KIND);
}

#[test]
fn a_null_map_key_follows_its_option() {
    let (key, value, mut map, mut row) = (Kind::STRING.nullable(), Kind::STRING.nullable(), Vec::new(), Vec::new());
    flinkc_core::value::write_map(&mut map, &key, &value, &[(None, Some("x")), (Some("a"), None)]);
    let columns = [("m", Kind::map(key, value))];
    flinkc_core::value::write_row(&mut row, &row_type(&table(&columns, &[])), [Some(map)]);
    let write = |mode| {
        let options = [("json.map-null-key.mode", mode), ("json.map-null-key.literal", "none")];
        written("json", &options, &columns, RowKind::Insert, &row)
    };
    assert_eq!(write("DROP").unwrap(), r#"{"m":{"a":null}}"#);
    assert_eq!(write("LITERAL").unwrap(), r#"{"m":{"none":"x","a":null}}"#);
    assert_eq!(write("FAIL").unwrap_err().help(), Some("set 'json.map-null-key.mode' to 'DROP' or 'LITERAL'"));
}

#[test]
fn debezium_wraps_each_change() {
    let (rows, _) = decode(&id_and_name(), &[], br#"{"id":1}"#, 1).unwrap();
    let write = |options, kind| written("debezium-json", options, &id_and_name(), kind, rows.row(0)).unwrap();
    assert_eq!(write(&[], RowKind::UpdateAfter), r#"{"before":null,"after":{"id":1,"name":null},"op":"c"}"#);
    assert_eq!(write(&[], RowKind::UpdateBefore), r#"{"before":{"id":1,"name":null},"after":null,"op":"d"}"#);
    let sparse = &[("debezium-json.encode.ignore-null-fields", "true")];
    assert_eq!(write(sparse, RowKind::Delete), r#"{"before":{"id":1},"op":"d"}"#);
}

fn stray_byte() -> impl Strategy<Value = Option<u8>> {
    prop::option::weighted(0.1, any::<u8>())
}

proptest! {
    #[test]
    fn brief_values_are_written_as_any_others(
        (number, shift) in (any::<i64>(), 0..64u32),
        text in r#"[ -~]{0,70}|[a"\\\n\x7fé😀]{0,20}"#,
        nulls: u8,
        flags: [bool; 3],
    ) {
        let (narrow, wide) = (number >> shift, i128::from(number >> shift) * 1000);
        let columns = [
            ("i", Kind::Int, narrow.to_le_bytes()[..4].to_vec()),
            ("b", Kind::BigInt, narrow.to_le_bytes().into()),
            ("😀", Kind::STRING, text.into_bytes()),
            ("t", Kind::Timestamp(3), (narrow >> 14).to_le_bytes().into()),
            ("narrow", Kind::Decimal(18, 2), (narrow >> 4).to_le_bytes().into()),
            ("d", Kind::Double, narrow.to_le_bytes().into()),
            ("wide", Kind::Decimal(30, 5), wide.to_le_bytes().into()),
        ];
        let ty = row_type(&table(&columns.clone().map(|(name, kind, _)| (name, kind)), &[]));
        let (mut row, mut expected, mut found) = (Vec::new(), Vec::new(), Vec::new());
        let values = columns.iter().enumerate().map(|(at, (.., bytes))| (nulls >> at & 1 == 0).then_some(&bytes[..]));
        flinkc_core::value::write_row(&mut row, &ty, values);
        let mut settings = Settings::new(&mut format("json", &[]).1, "json", &ty).map_err(|it| it.error).unwrap();
        [settings.style.iso_timestamps, settings.style.plain_decimals, settings.style.skip_null_fields] = flags;
        settings.write_row(&mut expected, Row::new(&ty, &row)).unwrap();
        JsonEncoder::new(settings, &ty).encode(RowKind::Insert, &row, &mut found).unwrap();
        prop_assert_eq!(String::from_utf8(found), String::from_utf8(expected));
    }

    #[test]
    fn mutated_json_never_panics_and_reads_the_same_in_pieces(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..4usize, r#"[\[\]{}",:\\\n ue.0-9-]{0,3}"#, stray_byte()),
            1..6,
        ),
        ignores: bool,
    ) {
        let pretty = EVERY_KIND.replace(",", ",
   ");
        let mut bytes = format!("{EVERY_KIND}
[
  {pretty}
]
{{\"s\":{EVERY_KIND}}}").into_bytes();
        for (at, removed, text, byte) in edits {
            let at = at.index(bytes.len() - removed);
            bytes.splice(at..at + removed, text.bytes().chain(byte));
        }
        let options = if ignores { IGNORE } else { &[] };
        if let Err(error) = read(&every_kind(), options, bytes) {
            prop_assert!(!ignores && error.message().starts_with("f.json, line "), "{error}");
        }
    }
}
