//! Files as people save them, bad rows and limits.

use super::*;

const ORDERS: &str = "item STRING, units INT, paid BOOLEAN, placed TIMESTAMP(0)";
const CSV: &str = "thé,3,true,2024-02-01 13:14:15\njam,,false,\n";
const JSON: &str = r#"{"item": "thé", "units": 3, "paid": true, "placed": "2024-02-01 13:14:15"}
{"item": "jam", "paid": false}
"#;

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_harmless_form_reads_like_a_clean_file() {
    let clean = read(ORDERS, "'csv'", CSV).success();
    assert_has(&clean, &["+I[thé, 3, ", "13:14:15]\n+I[jam, "]);
    let of_any_format = |text: &str| {
        let texts =
            [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.trim_end().into(), text.replace('\n', "\n\n")];
        texts.map(String::into_bytes).into_iter().chain([utf_16(text), text.replace("01 13", "01T13").into()])
    };
    let csv = [
        CSV.replace(",3,", ", 3 ,"),
        CSV.replace("true", "TRUE"),
        "Placed, PAID ,units,item\n2024-02-01 13:14:15,true,3,thé\n,false,,jam".into(),
    ];
    let json = [JSON.replace(", ", ",\n  "), format!("[{}]", JSON.replacen('\n', ",", 1))];
    let csv = of_any_format(CSV).chain(csv.map(Vec::from)).map(|file| ("'csv'", file));
    for (format, file) in csv.chain(of_any_format(JSON).chain(json.map(Vec::from)).map(|file| ("'json'", file))) {
        let Outcome { stdout, stderr, .. } = read(ORDERS, format, &file);
        assert_eq!((&*stdout, &*stderr), (&*clean, ""), "{}", file.escape_ascii());
    }
}

#[test]
fn an_ambiguous_file_is_read_by_the_option_that_its_error_names() {
    const COLUMNS: &str = "item STRING, price DECIMAL(4, 1), sold DATE";
    let files: [(&[u8], &str); 5] = [
        ("thé;1.5;2024-02-01".as_bytes(), "'csv.field-delimiter' = ';'"),
        ("thé,\"1,5\",2024-02-01".as_bytes(), "'csv.decimal-separator' = ','"),
        ("thé,1.5,01/02/2024".as_bytes(), "'csv.date-order' = 'DMY'"),
        ("Prices\nthé,1.5,2024-02-01".as_bytes(), "'csv.skip-lines' = '1'"),
        (b"th\xe9,1.5,2024-02-01", "'encoding' = 'windows-1252'"),
    ];
    for (file, option) in files {
        assert_has(&read(COLUMNS, "'csv'", file).failure(1), &["in, line 1", option]);
        assert_eq!(read(COLUMNS, &format!("'csv', {option}"), file).success(), "+I[thé, 1.5, 2024-02-01]\n");
    }
}

#[test]
fn an_answer_that_loses_data_comes_with_a_warning() {
    let outcome = read(STOCK, "'json'", r#"{"Item": "tea", "units": 7.9}"#);
    assert_has(&outcome.stderr, &["warning: in, line 1, column `item`", "'Item'", "'7.9' is read as the INT 7"]);
    assert_has(&outcome.success(), &[", 7]"]);
}

#[test]
fn a_bad_row_fails_or_is_counted_or_is_set_aside() {
    for (format, file) in [
        ("csv", "tea,3\njam,many\n"),
        ("json", "{\"item\":\"tea\",\"units\":3}\n{\"item\":\"jam\",\"units\":\"many\"}"),
        (
            "maxwell-json",
            "{\"type\":\"insert\",\"data\":{\"item\":\"tea\",\"units\":3}}\n{\"type\":\"insert\",\"data\":{\"units\":\"many\"}}",
        ),
    ] {
        let place = "in, line 2, column `units`: 'many' is not a valid INT";
        assert_has(&read(STOCK, &format!("'{format}'"), file).failure(1), &[place]);

        let ignored = read(STOCK, &format!("'{format}', '{format}.ignore-parse-errors' = 'true'"), file);
        assert_has(&ignored.stderr, &["1 row was read with NULL", place]);
        assert_eq!(ignored.success().lines().count(), 2);

        let (folder, options) = (Scratch::new(), format!("'{format}', 'dead-letter.path' = 'bad.json'"));
        folder.write("in", file);
        let set_aside = run(&folder, &format!("{} SELECT * FROM t", table(STOCK, "in", &options)));
        assert_has(&set_aside.stderr, &["1 row was bad, and sent to bad.json"]);
        assert_eq!(set_aside.success(), "+I[tea, 3]\n");
        let letters = table("line INT, reason STRING, bytes BYTES", "bad.json", "'json'");
        let letter = run(&folder, &format!("{letters} SELECT line, reason, DECODE(bytes, 'UTF-8') FROM t")).success();
        assert_eq!(letter, format!("+I[2, 'many' is not a valid INT, {}]\n", file.lines().nth(1).unwrap()));
    }
}

#[test]
fn a_record_past_a_limit_is_refused() {
    let deep = format!("{{\"item\":{}", "[".repeat(100_000));
    assert_has(&read(STOCK, "'json'", deep).failure(1), &["in, line 1", "the limit of 1000 levels"]);
    assert_has(&read("line STRING", "'raw'", vec![b'x'; 65 << 20]).failure(1), &["in, line 1", "the limit of 64 MiB"]);
}

#[test]
fn a_table_may_have_a_thousand_columns() {
    let columns: Vec<_> = (0..1000).map(|n| format!("c{n} {}", ["INT", "STRING"][n % 2])).collect();
    let values: Vec<_> = (0..1000).map(|n| n.to_string()).collect();
    let rows = read(&columns.join(", "), "'csv'", (values.join(",") + "\n").repeat(20)).success();
    assert_eq!(rows, format!("+I[{}]\n", values.join(", ")).repeat(20));
}
