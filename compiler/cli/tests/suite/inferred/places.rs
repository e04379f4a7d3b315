//! Folders, globs, packed files, Parquet and pipes.

use std::io::Write;
use std::process::Command;

use super::*;
use crate::files::{Running, ZSTD};

#[test]
fn the_files_of_a_glob_are_matched_by_their_columns() {
    // Enough rows for the reader to take many at once.
    let many = format!("c,a\n{}", "x,3.5\n".repeat(50));
    let folder = folder_with(&[("d/1.csv", "a,b\n1,2\n"), ("d/2.csv", ""), ("d/3.csv", &many), ("d/4.txt", "other")]);
    let rows = [&["1.0, 2, NULL"][..], &["3.5, NULL, x"; 50]].concat();
    assert_reads(&folder, "'d/*.csv'", "a DECIMAL(18, 1), b BIGINT, c STRING", &rows);
    assert_has(&run(&folder, "SELECT b FROM 'd/*.csv'").stderr, &["d/3.csv, line 1: the file has no column `b`"]);
    let folder = folder_with(&[("1.json", "{\"a\": 1}"), ("2.json", "{\"b\": true}")]);
    assert_reads(&folder, "'*.json'", "a BIGINT, b BOOLEAN", &["1, NULL", "NULL, TRUE"]);
}

#[test]
fn files_that_are_no_one_table_are_refused() {
    for (name, content, complaint) in [
        ("d/b.csv", "a;b\n1;2\n", "has the delimiter ','"),
        ("d/b.csv", "1,2\n", "d/b.csv seems to have none"),
        ("d/b.csv", "c,d\n1,2\n", "no column in common"),
        ("d/b.json", "{\"a\": 1}", "d/b.json is json"),
    ] {
        let folder = folder_with(&[("d/a.csv", "a,b\n1,2\n"), (name, content)]);
        assert_has(&run(&folder, "SELECT * FROM 'd'").failure(1), &["d/a.csv", complaint, "help"]);
    }
}

#[test]
fn wildcards_match_names_and_not_their_parts() {
    let names = ["a1.csv", "a2.csv", "a22.csv", "axcsv", "b[1].csv", "x/a3.csv", "x/y/a4.csv", "_hidden.csv"];
    let folder = Scratch::new();
    names.iter().enumerate().for_each(|(index, name)| _ = folder.write(name, format!("n\n{index}\n")));
    for (glob, expected) in [
        ("*.csv", "0124"),
        ("a?.csv", "01"),
        ("a[!1].csv", "1"),
        ("./a{1,22}.csv", "02"),
        ("b[1].csv", "4"),
        ("*/*.csv", "5"),
        ("**/a[2-4].csv", "156"),
        ("x/**", "56"),
        ("?", "56"),
    ] {
        let rows = run(&folder, &format!("SELECT * FROM '{glob}'")).success();
        assert_eq!(String::from_iter(rows.chars().filter(char::is_ascii_digit)), expected, "{glob}");
    }
    assert_has(&run(&folder, "SELECT * FROM 'x/*.tsv'").failure(1), &["no file matches x/*.tsv"]);
    assert_has(&run(&folder, "SELECT * FROM 'a1.cvs'").failure(1), &["no such file", "did you mean 'a1.csv'?"]);
    let letters = run(&folder, "SELECT * FROM '*.csv' /*+ OPTIONS('dead-letter.path' = 'bad.csv') */");
    assert_has(&letters.failure(1), &["would be read as part of the table"]);
}

#[test]
fn partition_folders_add_columns() {
    let folder = folder_with(&[
        ("sales/year=2024/shop=01/a.csv", "n\n1\n"),
        ("sales/year=__DEFAULT_PARTITION__/shop=a%2Fb/a.csv", "n\n2\n"),
        ("sales/_SUCCESS", "done"),
    ]);
    for path in ["'sales'", "'sales/**/*.csv'"] {
        assert_reads(&folder, path, "n BIGINT, year BIGINT, shop STRING", &["1, 2024, 01", "2, NULL, a/b"]);
    }
    assert_eq!(run(&folder, "SELECT n FROM 'sales/*/*/*.csv' WHERE `year` = 1 AND shop = ''").success(), "");
}

#[test]
fn packed_files_are_read() {
    let folder = folder_with(&[("a.tsv", "a\tb\n1\tx\n"), ("b.ndjson", "{\"a\": 1, \"b\": \"x\"}\n")]);
    Command::new("gzip").args(["a.tsv", "b.ndjson"]).current_dir(folder.path()).run().success();
    for file in ["'a.tsv.gz'", "'b.ndjson.gz'"] {
        assert_reads(&folder, file, "a BIGINT, b STRING", &["1, x"]);
    }
    folder.write("c.csv.zst", ZSTD);
    assert_reads(&folder, "'c.csv.zst'", "f0 STRING, f1 BIGINT", &["tea, 3"]);
    let packed = std::fs::read(folder.path().join("a.tsv.gz")).unwrap();
    let mut command = folder.flinkc(&["run", "--format", "changelog", "-e", "SELECT * FROM '-'"]);
    assert_eq!(command.run_with_input(packed).success(), "+I[1, x]\n");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_files_state_their_types() {
    let folder = Scratch::new();
    let write = |path: &str, values: &str| {
        let options = format!("'connector' = 'filesystem', 'path' = '{path}', 'format' = 'parquet'");
        run(&folder, &format!("CREATE TABLE t WITH ({options}) AS SELECT {values}")).success();
    };
    write("p/1", "1 AS a, 2.50 AS b, ARRAY[CAST(NULL AS DATE), DATE '2024-01-02'] AS c");
    write("p/2", "2 AS a, TRUE AS d");
    let rows = ["1, 2.50, [NULL, 2024-01-02], NULL", "2, NULL, NULL, TRUE"];
    assert_reads(&folder, "'p'", "a INT, b DECIMAL(3, 2), c ARRAY<DATE>, d BOOLEAN", &rows);

    write("p/3", "5000000000 AS a");
    let hint = "/*+ OPTIONS('type.a' = 'BIGINT') */";
    assert_has(&run(&folder, "SELECT a FROM 'p'").failure(1), &["`a` is INT in p/1/", "BIGINT in p/3/", hint]);
    assert_eq!(run(&folder, &format!("SELECT a FROM 'p' {hint}")).success(), "+I[1]\n+I[2]\n+I[5000000000]\n");

    let bytes = std::fs::read(folder.path().join("p/1").read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    assert_has(&select_all(&bytes[..bytes.len() / 2], "").failure(1), &["cannot read in", "a whole Parquet file"]);
    assert_has(&folder.flinkc(&["run", "-e", "TABLE '-'"]).run_with_input(bytes).failure(1), &["from a pipe"]);
}

#[test]
fn the_sample_of_standard_input_loses_no_row() {
    let (folder, count) = (Scratch::new(), 3000);
    let input = String::from("n,pad\n") + &String::from_iter((1..=count).map(|n| format!("{n},{:x<700}\n", "")));
    for script in [
        "SELECT COUNT(*) AS c, SUM(n) AS s FROM '-'",
        "CREATE VIEW v AS TABLE '/dev/stdin'; SET 'execution.runtime-mode' = 'batch'; SELECT COUNT(*) AS c, SUM(n) AS s FROM v",
        "SELECT COUNT(*) AS c, SUM(a.n) AS s FROM '-' a JOIN '-' b ON a.n = b.n",
    ] {
        let sums = folder.flinkc(&["run", "--format", "csv", "-e", script]).run_with_input(&input).success();
        assert_eq!(sums, format!("c,s\n{count},{}\n", count * (count + 1) / 2));
    }
    assert_has(&run(&folder, "SELECT * FROM '-'").failure(1), &["standard input is empty"]);
    let script_itself = folder.flinkc(&["run", "-"]).run_with_input("SELECT * FROM '-'");
    assert_has(&script_itself.failure(1), &["give the script as a file or with -e"]);
}

#[test]
fn a_slow_pipe_is_read_as_its_rows_come() {
    for (opening, rest, next) in
        [("n,s\n", "1,a\n2,", "b\n"), ("{\"n\":", "1}\n{\"n\":", "2}\n"), ("", "1,a\n", "2,b\n")]
    {
        let folder = Scratch::new();
        let (mut job, mut lines) =
            Running::start(&folder, &format!("SELECT {} * 2 FROM '-'", if opening.is_empty() { "f0" } else { "n" }));
        let mut pipe = job.0.stdin.take().unwrap();
        pipe.write_all(opening.as_bytes()).unwrap();
        // Longer than a sample waits once it has a row.
        std::thread::sleep(std::time::Duration::from_millis(500));
        for (bytes, row) in [(rest, "+I[2]"), (next, "+I[4]")] {
            pipe.write_all(bytes.as_bytes()).unwrap();
            assert_eq!(lines.next().as_deref(), Some(row));
        }
    }
}
