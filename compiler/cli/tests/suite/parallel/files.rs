//! All workers decode a file, and none can tell where a record starts.

use std::fmt::Write;

use fastrand::Rng;
use flinkc_core::{Batch, Environment};
use flinkc_driver::Sampling;

use super::run;
use crate::support::{Run, Scratch, compile_to_spread, is_full, seeded_rng};

/// Fields that mislead a reader which starts in the middle: some lines within quotes are sound records.
const CSV_TEXTS: &[&str] = &[
    "tea",
    "\"a,b\"",
    "\"two\nlines\"",
    "\"x\n7,inner\n8,\"\"\n\"",
    "5\" nail",
    "\"\"\"\"",
    "é",
    "\"\r\n\"",
    "\"\n\n9,y\"",
];
const BAD_LINES: &[&str] = &["x,y", "1", "2,\"a\"b", "1,2,3"];

fn table(folder: &Scratch, format: &str, options: &str) -> String {
    let path = folder.path().join("in").display().to_string();
    format!(
        "CREATE TABLE t (n INT, s STRING, name STRING METADATA FROM 'file.name')
        WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = '{format}' {options});"
    )
}

fn csv(rng: &mut Rng, bad_in: u32) -> String {
    let (line_end, header) = (["\n", "\r\n"][rng.usize(..2)], ["", "\u{feff}", "n,s\n"][rng.usize(..3)]);
    let mut text = (0..rng.usize(..300)).fold(header.to_owned(), |mut text, number| {
        _ = match rng.u32(..bad_in) {
            1 => write!(text, "{}{line_end}", rng.choice(BAD_LINES).unwrap()),
            _ => write!(text, "{number},{}{line_end}", rng.choice(CSV_TEXTS).unwrap()),
        };
        text
    });
    text.truncate(text.len() - if text.ends_with(line_end) && rng.bool() { line_end.len() } else { 0 });
    text
}

fn json(rng: &mut Rng, bad_in: u32) -> String {
    let (start, between, end) = [("", "\n", "\n"), ("[\n", ",\n", "\n]"), ("[", ",", "]\n")][rng.usize(..3)];
    let record = |number: usize| match rng.u32(..bad_in) {
        1 => r#"{"n": "x"}"#.into(),
        _ if number.is_multiple_of(7) => format!("{{\n  \"n\": {number},\n  \"other\": [\n{{\"n\": 0}}\n]\n}}"),
        _ => format!(r#"{{"n": {number}, "s": "a\nb"}}"#),
    };
    format!("{start}{}{end}", (0..200).map(record).collect::<Vec<_>>().join(between))
}

#[test]
fn rows_errors_and_warnings_are_those_of_one_reader() {
    let (mut rng, mut seen) = (seeded_rng(), [0; 3]);
    for round in 0..if is_full() { 3000 } else { 150 } {
        let (folder, format, bad_in) =
            (Scratch::new(), ["csv", "csv", "json"][round % 3], [1, 1, 60, 400][rng.usize(..4)]);
        for file in 0..rng.usize(1..4) {
            folder.write(
                &format!("in/{file}"),
                if format == "csv" { csv(&mut rng, bad_in) } else { json(&mut rng, bad_in) },
            );
        }
        let options = if rng.bool() { format!(", '{format}.ignore-parse-errors' = 'true'") } else { String::new() };
        let script = format!("{} SELECT * FROM t WHERE n % 5 <> 0", table(&folder, format, &options));
        let (workers, chunk_bytes) = (rng.usize(2..=5), rng.usize(1..=45).pow(2));
        let (alone, spread) = (run(1, 1 << 20, &script), run(workers, chunk_bytes, &script));
        let context = format!("round {round}: {workers} workers, chunks of {chunk_bytes}");
        assert_eq!((&alone.stderr, alone.status), (&spread.stderr, spread.status), "{context}");
        assert!(alone.stdout == spread.stdout, "{context}");
        seen[if alone.status == Some(0) { usize::from(alone.stderr.contains("skipped")) } else { 2 }] += 1;
    }
    assert!(seen.iter().all(|&rounds| rounds > 5), "clean, with warnings, with an error: {seen:?}");
}

/// Otherwise the test above would pass with the leader reading all.
#[test]
fn most_guesses_are_right_even_if_every_record_has_several_lines() {
    let folder = Scratch::new();
    folder.write(
        "in",
        (0..5000).map(|number| format!("{number},\"first\nsecond, with a comma\nthird\"\n")).collect::<String>(),
    );
    let script = format!("{} SELECT * FROM t", table(&folder, "csv", ""));
    let job = compile_to_spread(&script, Sampling::Never).unwrap().jobs.remove(0).description;
    let flinkc_kernel::job::Work::Scan { source, columns, .. } = &job.nodes[0].work else { panic!("a scan is first") };
    let mut environment = Environment::new(Some("UTC")).unwrap();
    environment.seat.chunk_bytes = 4000;
    let scan = flinkc_connectors::Scan { columns: columns.clone(), filter: None };
    let mut source = flinkc_connectors::open_source(&source.table, scan, &environment).unwrap();
    let (chunks, mut rows) = (source.chunks().unwrap(), 0);
    while let Some(chunk) = chunks.upcoming(1).unwrap().pop() {
        let mut count = |batch: &mut Batch| {
            rows += std::mem::take(batch).len();
            Ok(())
        };
        let receipt = chunks.decode(&chunk, &mut Batch::default(), &mut count).unwrap();
        assert!(chunks.skip(&receipt).unwrap().is_some(), "after {rows} rows");
    }
    assert_eq!(rows, 5000);
}

#[test]
fn a_limit_ends_the_job_before_a_bad_row_or_an_endless_input() {
    let folder = Scratch::new();
    folder.write("in", (0..3000).map(|number| format!("{number},a\n")).collect::<String>() + "bad,row\n");
    let ran = run(3, 1 << 20, &format!("{} SELECT n FROM t LIMIT 2", table(&folder, "csv", "")));
    assert_eq!(ran.success().lines().count(), 3);
    let endless = "CREATE TABLE g (n INT) WITH ('connector' = 'datagen'); SELECT n FROM g LIMIT 5";
    assert_eq!(run(3, 1 << 20, endless).success().lines().count(), 6);
}

#[test]
fn a_pipe_is_read_once_and_its_keys_are_spread() {
    let script = "CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv');
        SET 'execution.runtime-mode' = 'batch'; SELECT n % 3 AS k, SUM(n) AS total FROM t GROUP BY n % 3 ORDER BY k";
    let mut command = Scratch::new().flinkc(&["run", "--parallelism", "3", "--format", "changelog", "-e", script]);
    assert_eq!(command.current_dir(".").run_with_input("1\n2\n3\n4\n").success(), "+I[0, 3]\n+I[1, 5]\n+I[2, 2]\n");
}
