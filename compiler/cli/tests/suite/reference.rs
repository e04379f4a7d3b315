//! Keeps `docs/functions.md`, and the list of missing functions in `docs/flink-compatibility.md`, true.

use std::collections::BTreeSet;
use std::fs;

use flinkc_functions::GROUPS;
use flinkc_functions::declaration::name_of;
use flinkc_plan::aggregate::{AggregateFunction, SAMPLE_ROWS};

use crate::support::{Run, assert_all_pass, data_files, flinkc, is_on, repository};

const REFERENCE: &str = "docs/functions.md";
const MARKER: &str = "<!-- The rest is generated from the declarations of the functions, by UPDATE_EXPECT=1. -->\n";
const HEADER: &str = "| call | result | example |\n| --- | --- | --- |\n";
const AGGREGATES: &str = "\n## Aggregate functions\n";
const EMPTY_TEXT: &str = "the empty string";

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The reference as it should be.
fn reference() -> String {
    let written = read(REFERENCE);
    let sections = GROUPS.iter().map(|group| {
        let rows: String =
            group.functions.iter().map(|it| row(it.signatures, it.syntax, it.doc, it.examples)).collect();
        format!("\n## {}\n\n{HEADER}{rows}", group.title)
    });
    let aggregates = AggregateFunction::BUILT_IN.iter().map(AggregateFunction::declaration);
    let aggregates: String = aggregates.map(|it| row(it.signatures, it.syntax, it.doc, it.examples)).collect();
    format!(
        "{}{MARKER}{}{AGGREGATES}\n[Aggregates](aggregates.md) covers their clauses. Each example is over these rows:\n\n\
         ```sql\n{SAMPLE_ROWS}\n```\n\n{HEADER}{aggregates}",
        written.split_once(MARKER).unwrap().0,
        sections.collect::<String>(),
    )
}

fn row(signatures: &[&str], syntax: Option<&str>, doc: &str, examples: &[(&str, &str)]) -> String {
    assert!(!doc.is_empty() && !examples.is_empty(), "{signatures:?} needs a comment and an example");
    let calls = syntax.as_ref().map_or(signatures, std::slice::from_ref);
    let calls: Vec<_> = calls.iter().map(|call| format!("`{call}`")).collect();
    let example = |(sql, printed): &(&str, &str)| match *printed {
        "" => format!("`{sql}` → {EMPTY_TEXT}"),
        _ => format!("`{sql}` → `{printed}`"),
    };
    let examples: Vec<_> = examples.iter().map(example).collect();
    let cells = [calls.join("<br>"), doc.into(), examples.join("<br>")];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "))
}

/// The values of a script's result, with `NULL` for NULL.
fn values_of(script: &str) -> Result<Vec<String>, String> {
    let run =
        flinkc(&["run", "--format", "strings", "-e", &format!("SET 'table.local-time-zone' = 'UTC'; {script}")]).run();
    let value = |line| serde_json::from_str::<(String, Option<String>)>(line).unwrap().1.unwrap_or("NULL".into());
    if run.status == Some(0) { Ok(run.stdout.lines().skip(1).map(value).collect()) } else { Err(run.stderr) }
}

fn function_names() -> BTreeSet<String> {
    values_of("SHOW FUNCTIONS").unwrap().iter().map(|name| name.to_uppercase()).collect()
}

#[test]
fn the_reference_is_current() {
    let reference = reference();
    if is_on("UPDATE_EXPECT") {
        fs::write(repository().join(REFERENCE), &reference).unwrap();
    }
    assert!(read(REFERENCE) == reference, "{REFERENCE} is out of date; UPDATE_EXPECT=1 rewrites it");
}

#[test]
fn every_function_is_in_the_manual() {
    let pages = data_files("docs", "md").into_iter().map(|path| fs::read_to_string(path).unwrap());
    let manual = pages.collect::<String>();
    let declared = flinkc_functions::signatures().map(|(_, signature)| name_of(signature));
    let words: BTreeSet<_> = manual.split(|c: char| !c.is_alphanumeric() && c != '_').chain(declared).collect();
    let absent: Vec<_> = function_names().into_iter().filter(|name| !words.contains(&**name)).collect();
    assert!(absent.is_empty(), "no page under docs names {absent:?}");
}

#[test]
fn every_example_gives_its_result() {
    let reference = reference();
    let (scalars, aggregates) = reference.split_once(AGGREGATES).unwrap();
    check_examples(scalars, "");
    check_examples(aggregates, &format!("FROM {SAMPLE_ROWS}"));
}

/// An aggregate's result is its last change.
fn check_examples(reference: &str, from: &str) {
    let last_cells = reference.lines().filter_map(|line| Some(line.strip_suffix(" |")?.rsplit_once(" | ")?.1));
    let examples = last_cells.flat_map(|cell| cell.split("<br>")).filter_map(|example| example.split_once(" → "));
    let code =
        |span: &str| if span == EMPTY_TEXT { String::new() } else { span[1..span.len() - 1].replace(r"\|", "|") };
    assert_all_pass(examples.map(|(sql, printed)| {
        let verdict = values_of(&format!("SELECT {} {from}", code(sql))).and_then(|values| {
            if values.last() == Some(&code(printed)) && (values.len() == 1 || !from.is_empty()) {
                Ok(())
            } else {
                Err(format!("gives {values:?}"))
            }
        });
        (sql, verdict)
    }));
}

#[test]
fn the_list_of_missing_functions_is_true() {
    let (ours, flinks, page) =
        (function_names(), read("tests/flink_functions.txt"), read("docs/flink-compatibility.md"));
    let lines = flinks.lines().filter(|line| !line.starts_with('#'));
    let missing = lines.filter_map(|line| match line.split_once(" = ") {
        Some((name, sql)) => values_of(&format!("SELECT {sql} FROM (VALUES (1)) AS t (x)")).is_err().then_some(name),
        None => (!ours.contains(&screaming_snake_case(line))).then_some(line),
    });
    let section = page.split("\n## ").find(|section| section.starts_with("Missing functions")).unwrap();
    let table = section.lines().filter(|line| line.starts_with('|'));
    let (missing, listed): (BTreeSet<_>, BTreeSet<_>) =
        (missing.collect(), table.flat_map(|line| line.split('`').skip(1).step_by(2)).collect());
    let [unlisted, present] = [&missing - &listed, &listed - &missing];
    assert!(unlisted.is_empty() && present.is_empty(), "add {unlisted:?} to the list, and remove {present:?}");
}

/// `CHAR_LENGTH` for `charLength`.
fn screaming_snake_case(name: &str) -> String {
    let is_camel_case = name.starts_with(char::is_lowercase);
    let part = |c: char| (is_camel_case && c.is_uppercase()).then_some('_').into_iter().chain(c.to_uppercase());
    name.chars().flat_map(part).collect()
}
