//! Delimiters, headers and types.

use super::*;

#[track_caller]
fn assert_content(content: &str, columns: &str, rows: &[&str]) {
    assert_reads(&folder_with(&[("in", content)]), "'in'", columns, rows);
}

#[test]
fn a_type_is_chosen_only_if_it_loses_nothing() {
    let digits = "1".repeat(39);
    let cases = [
        (["1", "-9223372036854775808"], "BIGINT", ["1", "-9223372036854775808"]),
        (["1", "9223372036854775808"], "DECIMAL(38, 0)", ["1", "9223372036854775808"]),
        (["1", &digits], "STRING", ["1", &digits]),
        (["2", "0.25"], "DECIMAL(18, 2)", ["2.00", "0.25"]),
        (["1.00000000000000000001", ""], "DECIMAL(38, 20)", ["1.00000000000000000001", "NULL"]),
        (["0.30000000000000004", "1e-2"], "DOUBLE", ["0.30000000000000004", "0.01"]),
        (["9007199254740993", "1e3"], "STRING", ["9007199254740993", "1e3"]),
        (["12", "007"], "STRING", ["12", "007"]),
        (["12", "+4930"], "STRING", ["12", "+4930"]),
        (["TRUE", "false"], "BOOLEAN", ["TRUE", "FALSE"]),
        (["true", "yes"], "STRING", ["true", "yes"]),
        (["2024-02-29", "2024/03/01"], "DATE", ["2024-02-29", "2024-03-01"]),
        (["2024-02-29", "2023-02-29"], "STRING", ["2024-02-29", "2023-02-29"]),
        (["01/02/2024", "13/02/2024"], "STRING", ["01/02/2024", "13/02/2024"]),
        (["2024.1.2", "12:30"], "STRING", ["2024.1.2", "12:30"]),
        (["10:20:30", ""], "TIME(0)", ["10:20:30", "NULL"]),
        (["2024-01-02T03:04:05.1234", ""], "TIMESTAMP(6)", ["2024-01-02 03:04:05.123400", "NULL"]),
        (["2024-01-02 03:04:05+01:00", ""], "TIMESTAMP_LTZ(3)", ["2024-01-02 02:04:05.000", "NULL"]),
        (["2024-01-02 03:04:05Z", "2024-01-02 03:04:05"], "STRING", ["2024-01-02 03:04:05Z", "2024-01-02 03:04:05"]),
        (["", ""], "STRING", ["", ""]),
    ];
    let line = |cells: Vec<&str>| cells.join(",") + "\n";
    let names = Vec::from_iter((0..cases.len()).map(|index| format!("c{index}")));
    let rows = [0, 1].map(|row| line(cases.iter().map(|case| case.0[row]).collect()));
    let columns = Vec::from_iter(names.iter().zip(&cases).map(|(name, case)| format!("{name} {}", case.1)));
    let [first, second] = [0, 1].map(|row| Vec::from_iter(cases.iter().map(|case| case.2[row])).join(", "));
    assert_content(&(names.join(",") + "\n" + &rows.concat()), &columns.join(", "), &[&first, &second]);
}

#[test]
fn what_has_two_readings_brings_a_note_whose_option_reads_it() {
    for (cell, option, value) in [
        ("01/02/2024", "'csv.date-order' = 'DMY'", "2024-02-01"),
        ("1,5", "'csv.decimal-separator' = ','", "1.5"),
        ("1.234", "'csv.decimal-separator' = ','", "1234"),
        ("NA\n1;7", "'csv.null-literal' = 'NA'", "NULL"),
    ] {
        let content = format!("n;v\n1;{cell}\n");
        assert_has(&select_all(&content, "").stderr, &["note: the column `v`", option]);
        let grouping = if cell == "1.234" { ", 'csv.thousands-separator' = '.'" } else { "" };
        let outcome = select_all(&content, &format!("/*+ OPTIONS({option}{grouping}) */"));
        assert_eq!((&*outcome.stderr, outcome.stdout.lines().next()), ("", Some(&*format!("+I[1, {value}]"))));
    }
}

#[test]
fn the_delimiter_is_found_or_asked_for() {
    for delimiter in [",", "\t", ";", "|", "\u{1}"] {
        let content = "item#units\n\"a,b;c\"#1\ntea#2".replace('#', delimiter);
        assert_content(&content, "item STRING, units BIGINT", &["a,b;c, 1", "tea, 2"]);
    }
    assert_content("id,tags\n1,a;b;c\n2,d;e;f\n", "id BIGINT, tags STRING", &["1, a;b;c", "2, d;e;f"]);
    assert_content("n\n1\n2\n", "n BIGINT", &["1", "2"]);
    let unclear = "tea;1,5\ncake;2,5\n";
    assert_has(&select_all(unclear, "").failure(1), &["may be ',' or ';'", "'csv.field-delimiter' = ';'"]);
    assert_eq!(
        select_all(unclear, "/*+ OPTIONS('csv.field-delimiter' = ';') */").success(),
        "+I[tea, 1,5]\n+I[cake, 2,5]\n"
    );
}

#[test]
fn a_header_is_told_from_data_and_any_doubt_is_noted() {
    assert_eq!(select_all(ORDERS, "").stderr, "");
    assert_content("tea,1\ncake,2\n", "f0 STRING, f1 BIGINT", &["tea, 1", "cake, 2"]);
    assert_content("NA,1\n5,2\n", "f0 STRING, f1 BIGINT", &["NA, 1", "5, 2"]);
    assert_has(&select_all("tea,1\n", "").stderr, &["seems to have no header", "'csv.header' = 'true'"]);
    assert_content("a,b\nc,d\n", "a STRING, b STRING", &["c, d"]);
    assert_has(&select_all("a,b\nc,d\n", "").stderr, &["taken for its header", "'csv.header' = 'false'"]);
    assert_eq!(select_all("a,b\nc,d\n", "/*+ OPTIONS('csv.header' = 'false') */").success(), "+I[a, b]\n+I[c, d]\n");
    assert_eq!(select_all("item,2024\ntea,1\n", "/*+ OPTIONS('csv.header' = 'true') */").success(), "+I[tea, 1]\n");
    assert_content("a,b\n", "a STRING, b STRING", &[]);
}

#[test]
fn a_title_is_refused_with_the_option_that_skips_it() {
    for content in ["Report\r\n\r\na;b\r\n1;2\r\n", "Report,\n,\na,b\n1,2\n"] {
        assert_has(&select_all(content, "").failure(1), &["in, line 3", "'csv.skip-lines' = '2'"]);
        assert_eq!(select_all(content, "/*+ OPTIONS('csv.skip-lines' = '2') */").success(), "+I[1, 2]\n");
    }
}

#[test]
fn files_are_read_as_people_save_them() {
    let saved = "\u{feff}\r\nid,\"long\r\nname\"\r\n1,\"two\nlines\"\r\n\r\n,\r\n";
    let folder = folder_with(&[("in", saved)]);
    assert_eq!(read(&folder, "'in'").0, "id BIGINT, long name STRING");
    let rows = folder.flinkc(&["run", "--format", "json", "-e", "SELECT * FROM 'in'"]).run().success();
    assert_eq!(rows, "{\"id\":1,\"long name\":\"two\\nlines\"}\n{\"id\":null,\"long name\":\"\"}\n");

    assert_content(
        ",a,a,a_2,A\n0,1,2,3,4\n",
        "f0 BIGINT, a BIGINT, a_3 BIGINT, a_2 BIGINT, A BIGINT",
        &["0, 1, 2, 3, 4"],
    );
    assert_content("a,b,\n1,2,\n3,4\n", "a BIGINT, b BIGINT", &["1, 2", "3, 4"]);
    assert_content("\n\nn\n1\n", "n BIGINT", &["1"]);
    let utf16 = Vec::from_iter("\u{feff}é\tn\nà\t1\n".encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(select_all(utf16, "").success(), "+I[à, 1]\n");
    assert_has(&select_all(b"caf\xe9,n\na,1\n", "").failure(1), &["not UTF-8", "'encoding' = 'windows-1252'"]);
    for empty in ["", "\u{feff}\r\n"] {
        assert_has(&select_all(empty, "").failure(1), &["in is empty", "CREATE TABLE"]);
    }
}

#[test]
fn names_stay_text_in_the_printed_statement() {
    let folder = folder_with(&[("it's `a`.csv", "x` INT); DROP TABLE t; --,select,\u{1b}[31m'${HOME}\n1,2,3\n")]);
    let file = "'it''s `a`.csv'";
    assert_eq!(read(&folder, file).1, "+I[1, 2, 3]\n");
    assert_has(&describe(&folder, file), &["`x`` INT); DROP TABLE t; --` BIGINT", "`[31m'${HOME}` BIGINT"]);
    folder.write("keys.json", r#"{"\u001b[31m": 1}"#);
    assert!(!describe(&folder, "'keys.json'").contains('\u{1b}'));
}

#[test]
fn json_has_nested_types() {
    let lines = r#"{"id": 1, "who": {"name": "Al", "tags": []}, "at": "2024-01-02", "zip": "123", "any": 1}
        {"id": 2, "who": {"tags": ["a"], "age": 1.5}, "legs": [{"km": 3}, {"by": "bus"}], "any": {"a": 1}, "no": null}"#;
    let columns = "id BIGINT, who ROW<name STRING, tags ARRAY<STRING>, age DECIMAL(18, 1)>, at DATE, zip STRING, \
        any STRING, legs ARRAY<ROW<km BIGINT, by STRING>>, no STRING";
    let rows = [
        "1, (Al, [], NULL), 2024-01-02, 123, 1, NULL, NULL",
        r#"2, (NULL, [a], 1.5), NULL, NULL, {"a":1}, [(3, NULL), (NULL, bus)], NULL"#,
    ];
    assert_content(lines, columns, &rows);
    assert_content(&format!("[\n{}\n]", lines.replace('\n', ",\n")), columns, &rows);

    let counts = String::from_iter((0..201).map(|key| format!("{{\"by\": {{\"k{key}\": 1}}}}\n")));
    assert_eq!(read(&folder_with(&[("in", &counts)]), "'in'").0, "by MAP<STRING, BIGINT>");
    let deep = format!("{}1{}", "{\"a\":".repeat(900), "}".repeat(900));
    assert_has(&read(&folder_with(&[("in", &deep)]), "'in'").0, &["ROW<a STRING>"]);
    assert_has(&select_all("{\"a\": }\n", "").failure(1), &["in: ", "must be an object"]);
}

/// More rows than a sample has, and then one more.
fn after_sample(header: &str, row: &str, last: &str) -> (String, usize) {
    let count = (1 << 20) / row.len() + 100;
    (format!("{header}{}{last}", row.repeat(count)), header.lines().count() + count + 1)
}

#[test]
fn a_later_value_that_does_not_fit_is_an_error_whose_hint_reads_it() {
    let padding = "x".repeat(1000);
    let csv = |value: &str| format!("{padding},{value}\n");
    let json = |value: &str| format!("{{\"pad\": \"{padding}\", \"v\": {value}}}\n");
    let in_csv = [
        ("1", "many"),
        ("1", "007"),
        ("1", "1.5"),
        ("1", "9223372036854775808"),
        ("1.5", "1.25"),
        ("1.5", "01.5"),
        ("1.5", "1234567890123456789"),
        ("1e3", "9007199254740993"),
        ("true", "yes"),
        ("2024-01-02", "2024-01-02 03:04:05"),
        ("2024-01-02 03:04:05", "2024-01-02 03:04:05.6789"),
    ];
    let in_csv = in_csv.map(|(usual, odd)| (after_sample("pad,v\n", &csv(usual), &csv(odd)), odd));
    let in_json =
        [("1", "7.9"), ("1", "\"007\"")].map(|(usual, odd)| (after_sample("", &json(usual), &json(odd)), odd));
    for ((content, line), odd) in in_csv.into_iter().chain(in_json) {
        let (folder, hint) = (folder_with(&[("in", &content)]), "/*+ OPTIONS('type.v' = 'STRING') */");
        let odd = odd.trim_matches('"');
        let error = run(&folder, "SELECT v FROM 'in'").failure(1);
        assert_has(&error, &[&format!("in, line {line}, column `v`: '{odd}'"), hint]);
        assert!(run(&folder, &format!("SELECT v FROM 'in' {hint}")).success().ends_with(&format!("+I[{odd}]\n")));
    }
}

#[test]
fn several_workers_refuse_a_loss_too() {
    let (content, line) = after_sample("pad,v\n", &format!("{},1\n", "x".repeat(200)), "x,007\nx,1\n");
    let folder = folder_with(&[("in", &content)]);
    let sum = |hint| {
        let script = format!("SET 'flinkc.source.chunk-size' = '64 kb'; SELECT MAX(v) FROM 'in' {hint}");
        folder.flinkc(&["run", "--parallelism", "2", "--format", "csv", "-e", &script]).run()
    };
    assert_has(&sum("").failure(1), &[&format!("line {line}, column `v`"), "'exact-values' = 'false'"]);
    assert!(sum("/*+ OPTIONS('exact-values' = 'false') */").success().ends_with("\n7\n"));
}

#[test]
fn a_later_key_brings_a_warning_whose_hint_reads_it() {
    let (content, line) = after_sample("", &format!("{{\"a\": 1{}}}\n", " ".repeat(1000)), "{\"a\": 2, \"b\": 3}");
    let hint = "/*+ OPTIONS('type.b' = 'STRING') */";
    assert_has(&select_all(&content, "").stderr, &[&format!("line {line}: the key 'b' is no column"), hint]);
    assert!(select_all(&content, hint).success().ends_with("+I[2, 3]\n"));
}

#[test]
fn a_later_key_of_a_nested_object_brings_a_warning() {
    let usual = format!("{{\"a\": [{{\"b\": 1}}]{}}}\n", " ".repeat(1000));
    let (content, line) = after_sample("", &usual, "{\"a\": [{\"b\": 2, \"c\": 3}]}");
    assert_has(&select_all(&content, "").stderr, &[&format!("line {line}, column `a`: the key 'c' is no field")]);
    let widened = select_all(&content, "/*+ OPTIONS('type.a' = 'ARRAY<ROW<b INT, c INT>>') */");
    assert!(!widened.stderr.contains("warning") && widened.success().ends_with("+I[[(2, 3)]]\n"));
}

#[test]
fn a_wrong_hint_is_refused_in_its_place() {
    for (option, parts) in [
        ("'type.prize' = 'DOUBLE'", ["no column `prize`", "did you mean 'type.price'?"]),
        ("'type.price' = 'MONEY'", ["'MONEY' is no type", "as in CREATE TABLE"]),
        ("'csv.heder' = 'true'", ["unknown option", "did you mean 'csv.header'?"]),
        ("'path' = 'other'", ["takes no option 'path'", "remove it"]),
        ("'format' = 'raw'", ["cannot be inferred", "CREATE TABLE"]),
    ] {
        assert_has(&select_all(ORDERS, &format!("/*+ OPTIONS({option}) */")).failure(1), &parts);
    }
}
