//! Files as people save them.

use std::fs;

use flinkc_core::row::MAX_ROW_BYTES;

use super::*;
use crate::Insert;
use crate::testing::{assert_has, batch_of};

const CLEAN: &str = "thé,3,1.50\njam,,1200.00\n";
const ROWS: &str = "(thé, 3, 1.50)(jam, NULL, 1200.00)";
const IGNORE: Pairs<'_> = &[("csv.ignore-parse-errors", "true")];

#[test]
fn harmless_differences_give_the_same_rows() {
    for text in [
        CLEAN,
        "\u{feff}thé,3,1.50\njam,,1200.00\n",
        "thé,3,1.50\r\njam,,1200.00\r\n",
        "thé,3,1.50\rjam,,1200.00\r",
        "thé,3,1.50\njam,,1200.00",
        "\nthé,3,1.50\n \r\n\njam,,1200.00\n\n",
        "thé, 3 ,\t1.5\njam, ,1.2e3\n",
        "\"thé\",\"+3\" ,\"1.50\"\n\"jam\",\"\",\"1200\"",
        "thé,3,1.50,\njam,,1200.00,\n",
    ] {
        assert_eq!(rows(STOCK, &[], text), ROWS, "{text:?}");
    }
}

#[test]
fn utf_16_is_recognized_with_or_without_its_mark() {
    for (mark, order) in
        ["\u{feff}", ""].into_iter().flat_map(|mark| [u16::to_le_bytes, u16::to_be_bytes].map(|order| (mark, order)))
    {
        let bytes: Vec<_> = [mark, CLEAN].concat().encode_utf16().flat_map(order).collect();
        assert_eq!(rows(STOCK, &[], &bytes), ROWS);
        assert_has(&failure(STOCK, &[], &bytes[..bytes.len() - 1]), &["in.csv, line 2"]);
    }
}

#[test]
fn booleans_and_timestamps_have_several_spellings() {
    let columns = [("b", Kind::Boolean), ("t", Kind::Timestamp(3)), ("l", Kind::TimestampLtz(3))];
    for text in [
        "true,2024-02-29 13:14:00,2024-02-29 13:14:00Z",
        "TRUE,2024-02-29T13:14:00.000,2024-02-29T15:14:00+02:00",
        " True , 2024/2/29 13:14 ,2024-02-29 13:14:00",
    ] {
        assert_eq!(rows(&columns, &[], text), "(TRUE, 2024-02-29 13:14:00.000, 2024-02-29 13:14:00.000)");
    }
}

#[test]
fn a_blank_line_is_a_row_of_a_table_with_one_column() {
    assert_eq!(rows(&[("s", Kind::STRING)], &[], "a\r\n\r\nb\r\n"), "(a)()(b)");
    assert_eq!(rows(&[("n", Kind::Int)], &[], "1\n\n2\n"), "(1)(NULL)(2)");
}

#[test]
fn a_header_matches_columns_by_name() {
    for text in [
        "item,units,unit_price\nthé,3,1.50\njam,,1200\n",
        "\u{feff}\" Unit Price \",ITEM, Units\n1.50,thé,3\n1200,jam,\n",
        "\n,item,note,units,unit_price\n0,thé,x,3,1.50\n1,jam,y,,1200\n",
        "item,units,unit_price,\nthé,3,1.50,\njam,,1200\n",
    ] {
        assert_eq!(rows(STOCK, &[], text), ROWS, "{text:?}");
    }
    assert_eq!(rows(&[("a", Kind::Int), ("A", Kind::Int)], &[], "A,a\n1,2"), "(2, 1)");
    assert_has(&failure(STOCK, &[], "item,units,unit_price,units"), &["`units` twice"]);
}

#[test]
fn a_header_can_be_forced_on_or_off() {
    let (on, off, texts) =
        ([("csv.header", "true")], [("csv.header", "false")], [("a", Kind::STRING), ("b", Kind::STRING)]);
    assert_eq!(rows(STOCK, &on, format!("Artikel,Menge,Preis\n{CLEAN}")), ROWS);
    assert_eq!(rows(&texts, &off, "a,b\nb,a"), "(a, b)(b, a)");
    assert_has(&failure(STOCK, &on, "unit_price,item,unitz\n"), &["no column `units`", "'unitz'"]);
    let (read, warnings) = read_with_warnings(&texts, &[], "a,bee\nx,y");
    assert_eq!(read.unwrap(), "(a, bee)(x, y)");
    assert_has(&warnings, &["line 1: this looks like a header, but lacks the column `b`"]);
}

/// Each file fails with a message that names the options, and reads with them.
#[test]
fn an_ambiguous_file_names_the_option_that_reads_it() {
    let files: &[(&[u8], Pairs<'_>)] = &[
        ("thé;3;1.50\njam;;1200".as_bytes(), &[("csv.field-delimiter", ";")]),
        ("\"thé\"\t3\t1.50\njam\t\t1200".as_bytes(), &[("csv.field-delimiter", "\\t")]),
        ("x|item|units|unit_price\n|thé|3|1.50\n|jam||1200".as_bytes(), &[("csv.field-delimiter", "|")]),
        ("sep=;\nthé;3;1.50\njam;;1200".as_bytes(), &[("csv.field-delimiter", ";"), ("csv.skip-lines", "1")]),
        ("thé,3,\"1,50\"\njam,,1200".as_bytes(), &[("csv.decimal-separator", ",")]),
        ("thé,3,1.50\njam,,\"1,200.00\"".as_bytes(), &[("csv.thousands-separator", ",")]),
        ("thé,3,\"1,5\"\njam,,\"1.200,00\"".as_bytes(), &[("csv.decimal-separator", ",")]),
        ("Stock in May\nthé,3,1.50\njam,,1200".as_bytes(), &[("csv.skip-lines", "1")]),
        ("Stock,,\n\nitem,units,unit_price\nthé,3,1.50\njam,,1200".as_bytes(), &[("csv.skip-lines", "2")]),
        ("Artikel,Menge,Preis\nthé,3,1.50\njam,,1200".as_bytes(), &[("csv.header", "true")]),
        ("# exported\nthé,3,1.50\njam,,1200".as_bytes(), &[("csv.allow-comments", "true")]),
        ("thé,3,1.50\njam,NULL,1200".as_bytes(), &[("csv.null-literal", "NULL")]),
        ("thé,3,1.50,x\njam,,1200".as_bytes(), &[("csv.ignore-trailing-unmappable", "true")]),
        (b"th\xe9,3,1.50\njam,,1200", &[("encoding", "windows-1252")]),
    ];
    for &(text, options) in files {
        let message = failure(STOCK, &[], text);
        options.iter().for_each(|(key, value)| assert_has(&message, &[&format!("'{key}' = '{value}'")]));
        let grouping: Pairs<'_> = if text.ends_with(b",00\"") { &[("csv.thousands-separator", ".")] } else { &[] };
        assert_eq!(rows(STOCK, &[options, grouping].concat(), text), ROWS);
    }
}

#[test]
fn a_point_is_never_taken_for_a_decimal_comma_or_a_group() {
    assert_has(&failure(STOCK, &[("csv.decimal-separator", ",")], "a,1,1.200"), &["'csv.thousands-separator' = '.'"]);
    assert_has(
        &failure(STOCK, &[("csv.thousands-separator", ",")], "a,1,\"0,125\""),
        &["'csv.decimal-separator' = ','"],
    );
    assert_has(&failure(STOCK, &[("csv.thousands-separator", ",")], "a,1,\"1,5\""), &["'csv.decimal-separator' = ','"]);
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    let columns = [("d", Kind::Date), ("t", Kind::Timestamp(0))];
    let text = "01/02/2024,3.4.2024 5:06";
    assert_has(&failure(&columns, &[], text), &["'01/02/2024'", "'csv.date-order' = 'DMY' or 'MDY'"]);
    assert_eq!(rows(&columns, &[("csv.date-order", "DMY")], text), "(2024-02-01, 2024-04-03 05:06:00)");
    assert_eq!(rows(&columns, &[("csv.date-order", "MDY")], text), "(2024-01-02, 2024-03-04 05:06:00)");
}

#[test]
fn a_value_that_loses_something_warns_once() {
    for (kind, text, value, warning) in [
        (Kind::Boolean, "yes", "FALSE", "neither true nor false"),
        (Kind::Decimal(4, 2), "1.005", "1.01", "is rounded to 1.01"),
        (Kind::Decimal(4, 2), "100", "NULL", "does not fit DECIMAL(4, 2)"),
        (Kind::Timestamp(0), "2024-01-01 00:00:00.5", "2024-01-01 00:00:00", "more digits than TIMESTAMP(0) keeps"),
    ] {
        let (read, warnings) = read_with_warnings(&[("v", kind)], &[], format!("{text}\n{text}\n"));
        assert_eq!(read.unwrap(), format!("({value})({value})"));
        assert_has(&warnings, &["in.csv, line 1, column `v`", warning]);
        assert_eq!(warnings.lines().count(), 1);
    }
    let (_, warnings) = read_with_warnings(&[("item", Kind::STRING), ("price", Kind::Double)], &[], "tea;1,5");
    assert_has(&warnings, &["'csv.field-delimiter' = ';'"]);
}

#[test]
fn a_bad_row_names_its_file_line_column_and_value() {
    for line_end in ["\n", "\r\n", "\r"] {
        let text = ["\"two\nlines\",1,1\n".repeat(30_000), "jam,many,1\n".into()].concat().replace('\n', line_end);
        assert_has(&failure(STOCK, &[], text), &["in.csv, line 60001, column `units`: 'many' is not a valid INT"]);
    }
    assert_has(&failure(STOCK, &[], "a,3000000000,1"), &["'3000000000' is out of range for INT"]);
    assert_has(&failure(STOCK, &[], "a,1,1\nb,2"), &["line 2: the row 'b,2' has 2 fields, but the table has 3"]);
    assert_has(&failure(STOCK, &[], "a,1,1\n\"b,2,2\nc,3,3"), &["line 2", "never closed"]);
    assert_has(&failure(&[("d", Kind::Date)], &[], "2023-02-29"), &["not a valid DATE"]);
}

#[test]
fn null_in_a_not_null_column_is_a_bad_row() {
    let world = World::new();
    world.save("in.csv", "a,1,1\nb,,1\nc,x,1\nd\n");
    let [mut strict, mut lenient] = [&[], IGNORE].map(|options| world.table("in.csv", STOCK, options));
    (strict.columns[1].ty.nullable, lenient.columns[1].ty.nullable) = (false, false);
    assert_has(&world.read(&strict).unwrap_err(), &["line 2, column `units`", "NOT NULL"]);
    assert_eq!(world.read(&lenient).unwrap(), "(a, 1, 1.00)");
    assert_has(&world.warnings(), &["3 rows were bad, and skipped"]);
}

#[test]
fn ignored_errors_are_counted() {
    let (read, warnings) = read_with_warnings(STOCK, IGNORE, b"a,x,y\nb,2\nc,3,3,3\n\xff,4,4\ne,5,5\n");
    assert_eq!(read.unwrap(), "(a, NULL, NULL)(b, 2, NULL)(e, 5, 5.00)");
    assert_has(&warnings, &["2 rows were bad, and skipped; the first is in.csv, line 3", "2 rows were read with NULL"]);
}

#[test]
fn bad_rows_go_to_the_dead_letter_file() {
    let world = World::new();
    world.save("in/a.csv", b"a,1,1\nb,\"x\",2\n\xff,3,3\n");
    let table = |name| world.table("in", STOCK, &[("dead-letter.path", world.path(name).to_str().unwrap())]);
    assert_eq!(world.read(&table("bad/rows.json")).unwrap(), "(a, 1, 1.00)");
    assert_has(&world.warnings(), &["2 rows were bad, and sent to bad/rows.json"]);
    let letters = world.relative(fs::read_to_string(world.path("bad/rows.json")).unwrap());
    let [first, second] = letters.lines().collect::<Vec<_>>()[..] else { panic!("{letters}") };
    let expected =
        r#""line":2,"column":"units","reason":"'x' is not a valid INT","text":"b,\"x\",2","bytes":"YiwieCIsMg=="}"#;
    assert_eq!(first, format!(r#"{{"file":"in/a.csv",{expected}"#));
    assert_has(second, &[r#""line":3,"column":null"#, r#""bytes":"/ywzLDM=""#]);
    assert_has(&world.read(&table("in/bad.json")).unwrap_err(), &["would be read as part of the table"]);
    assert_has(&world.read(&table("bad")).unwrap_err(), &["cannot write the dead-letter file bad"]);
}

#[test]
fn a_record_has_a_size_limit() {
    let columns = [("s", Kind::STRING)];
    assert_eq!(rows(&columns, &[], "x".repeat(1 << 20)).len(), (1 << 20) + 2);
    let world = World::new();
    world.save("in", "a\n");
    fs::File::options().append(true).open(world.path("in")).unwrap().set_len(MAX_ROW_BYTES as u64 + 10).unwrap();
    assert_has(
        &world.read(&world.table("in", &columns, &[("format", "raw")])).unwrap_err(),
        &["line 2", "limit of 64 MiB"],
    );
    assert_has(&failure(&columns, &[], ",".repeat(200_000)), &["at least 100000 fields"]);
}

#[test]
fn a_table_may_have_a_thousand_columns() {
    let names: Vec<_> = (0..1000).map(|index| format!("c{index}")).collect();
    let columns: Vec<_> = names.iter().map(|name| (name.as_str(), Kind::Int)).collect();
    let values: Vec<_> = (0..1000).map(|index| index.to_string()).collect();
    let reversed = |cells: &[String]| cells.iter().rev().cloned().collect::<Vec<_>>().join(",");
    assert_eq!(
        rows(&columns, &[], [reversed(&names), reversed(&values)].join("\n")),
        format!("({})", values.join(", "))
    );
}

#[test]
fn a_field_that_will_not_read_back_warns() {
    let (world, columns) = (World::new(), [("a", Kind::STRING), ("b", Kind::STRING)]);
    let table = world.table("out", &columns, &[("csv.disable-quote-character", "true")]);
    world.write(&table, &Insert::default(), &batch_of(&table, &[[Some("a,b"), Some("c,d")]])).unwrap();
    assert_eq!(world.contents("out"), b"a,b,c,d\n");
    assert_eq!(
        world.warnings(),
        "'a,b' will not read back as one field; allow quotes or set 'csv.escape-character' = '\\'\n"
    );
}

#[test]
fn an_element_that_will_not_read_back_warns() {
    let (world, columns) = (World::new(), [("a", Kind::array(Kind::STRING.nullable()))]);
    world.save("in", "a;b|c");
    let batch = world.batch(&world.table("in", &columns, &[("csv.array-element-delimiter", "|")])).unwrap();
    world.write(&world.table("out", &columns, &[]), &Insert::default(), &batch).unwrap();
    assert_has(&world.warnings(), &["'a;b;c' will not read back as 2 parts"]);
}

#[test]
fn spaces_after_delimiters_and_empty_rows_warn() {
    let columns = [("id", Kind::Int), ("item", Kind::STRING)];
    let (read, warnings) = read_with_warnings(&columns, &[], "id, item\n1, tea\n,\n");
    assert_eq!(read.unwrap(), "(1,  tea)(NULL, )");
    assert_has(&warnings, &["line 1: the space after each delimiter", "'csv.trim-spaces'", "line 3: a line of only"]);
    assert_eq!(rows(&columns, &[("csv.trim-spaces", "true")], "1, tea"), "(1, tea)");
}

#[test]
fn a_bad_row_far_into_a_file_has_its_line() {
    for (row, lines) in [("tea,1,2\n", 1), ("tea,1,2\r\n", 1), ("\"t\nea\",1,2\n", 2)] {
        let line = format!("line {}, column `units`", 20_000 * lines + 1);
        assert_has(&failure(STOCK, &[], row.repeat(20_000) + "tea,x,2\n" + &row.repeat(20)), &[&line]);
    }
}
