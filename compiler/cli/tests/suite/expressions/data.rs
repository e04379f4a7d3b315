//! A table with a column of each type, filled with the values at which back ends tend to part ways.

use fastrand::Rng;

/// Each column's declaration, and its values as JSON with `|` between them.
const STORED: &[(&str, &str)] = &[
    ("flag BOOLEAN", "true|false"),
    ("sure BOOLEAN NOT NULL", "true|false"),
    ("tiny TINYINT", "0|1|-1|2|3|127|-128"),
    ("small SMALLINT", "0|-1|5|256|32767|-32768"),
    ("whole INT", "0|1|-1|2|7|-40|2147483647|-2147483648"),
    ("known INT NOT NULL", "0|1|-1|3|2147483647|-2147483648"),
    ("big BIGINT", "0|1|-1|4|4294967296|1716000000123|9007199254740993|9223372036854775807|-9223372036854775808"),
    ("single FLOAT", r#"0.0|-0.0|0.1|-2.5|16777217|3.4028235e38|1.4e-45|"NaN"|"Infinity""#),
    ("wide DOUBLE", r#"0.0|-0.0|0.5|-1.005|3e9|1e19|1.7976931348623157e308|4.9e-324|"NaN"|"-Infinity""#),
    ("price DECIMAL(5, 2)", "0|0.01|-0.5|2.5|999.99|-999.99"),
    ("narrow DECIMAL(18, 4) NOT NULL", "0|1|-0.0001|99999999999999.9999|-99999999999999.9999"),
    ("fine DECIMAL(38, 18)", r#"0|1.5|"-0.000000000000000001"|"99999999999999999999.999999999999999999""#),
    ("huge DECIMAL(38, 0)", r#"0|-1|"18446744073709551616"|"-99999999999999999999999999999999999999""#),
    ("words STRING", r#"""|" a b "|"a,b=c"|"Straße"|"😀é"|"%_\\"|"\u0000\n"|"http://a.b/c?d=e#f"|"10.0.0.1""#),
    ("numeral STRING NOT NULL", r#""0"|"-12"|"1.50"|"1e400"|"true"|"ff"|"2024-02-29"|"2024-03-31 02:30:00""#),
    ("doc STRING", r#""{\"a\": [1, 2.5, null], \"b\": \"x\"}"|"[]"|"\"a\""|"{""#),
    ("code CHAR(3)", r#""abc"|"a  "|"ééé""#),
    ("blob BYTES", r#"""|"AA=="|"/w=="|"YWJj""#),
    ("birthday DATE", r#""1970-01-01"|"1969-12-31"|"2024-02-29"|"0001-01-01"|"9999-12-31""#),
    ("clock TIME(3)", r#""00:00:00"|"12:30:01.5"|"23:59:59.999""#),
    (
        "milli TIMESTAMP(3)",
        r#""1970-01-01 00:00:00"|"1969-12-31 23:59:59.999"|"2024-03-31 02:30:00"|"9999-12-31 23:59:59""#,
    ),
    ("nano TIMESTAMP(9)", r#""1970-01-01 00:00:00"|"1969-12-31 23:59:59.999999999"|"2024-01-31 12:00:00.000000001""#),
    ("instant TIMESTAMP_LTZ(3)", r#""1970-01-01 00:00:00Z"|"2024-10-27 00:30:00Z"|"2024-10-27 01:30:00Z""#),
    ("micro TIMESTAMP_LTZ(6)", r#""0001-01-01 00:00:00Z"|"2024-03-31 00:59:59.999999Z""#),
    ("ints ARRAY<INT>", "[]|[null]|[7]|[3, 1, null, 3]"),
    ("floats ARRAY<DOUBLE>", r#"[0.0, -0.0]|["NaN", 1]"#),
    ("texts ARRAY<STRING>", r#"[]|[""]|["b", null, "abc"]"#),
    ("dict MAP<STRING, INT>", r#"{}|{"abc": 1}|{"": null, "0": 2}"#),
    ("bag MULTISET<STRING>", r#"{}|{"abc": 1}|{"": 2, "0": 1}"#),
    ("pair ROW<n INT, s STRING>", r#"{}|{"n": 1, "s": "a"}|{"n": -1}"#),
];

/// No format holds an interval.
const COMPUTED: [&str; 2] = ["span AS CAST(big AS INTERVAL SECOND)", "months_ AS CAST(whole AS INTERVAL MONTH)"];

/// The file that the table reads.
pub const FILE: &str = "edges.json";

/// The statements that declare the table `edges`, whose file is in `folder`.
pub fn declaration(folder: &std::path::Path) -> String {
    format!(
        "SET 'table.local-time-zone' = 'Europe/Berlin';
        CREATE TABLE edges (id INT NOT NULL, {}) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'json');\n",
        columns().collect::<Vec<_>>().join(", "),
        folder.join(FILE).display(),
    )
}

pub fn column_names() -> impl Iterator<Item = &'static str> {
    columns().map(name_of)
}

/// Lines of JSON, numbered from 0 in the column `id`.
pub fn rows(rng: &mut Rng) -> Vec<String> {
    const ROWS: usize = 32;
    let mut rows: Vec<String> = (0..ROWS).map(|id| format!("{{\"id\": {id}")).collect();
    for (column, values) in STORED {
        let null = (!column.ends_with("NOT NULL")).then_some("null");
        let mut values: Vec<_> = values.split('|').chain(null).cycle().take(ROWS).collect();
        rng.shuffle(&mut values);
        rows.iter_mut().zip(values).for_each(|(row, value)| *row += &format!(", \"{}\": {value}", name_of(column)));
    }
    rows.into_iter().map(|row| row + "}\n").collect()
}

fn columns() -> impl Iterator<Item = &'static str> {
    STORED.iter().map(|(column, _)| *column).chain(COMPUTED)
}

fn name_of(column: &str) -> &str {
    column.split(' ').next().unwrap()
}
