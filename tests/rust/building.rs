//! What happens while a user's crate is built: its errors, its dependencies, and its build script.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::rustc::{Crate, REPOSITORY, stdout};

const LIBRARY: &[&str] = &["--crate-type=lib", "--emit=metadata,dep-info"];

/// `compile_errors.txt` has each case as `=== name`, a crate, `---`, and rustc's messages. `UPDATE_EXPECT=1` rewrites it.
#[test]
fn mistakes_are_compile_errors_that_say_what_to_do() {
    let path = Path::new(REPOSITORY).join("tests/rust/compile_errors.txt");
    let expected = fs::read_to_string(&path).unwrap();
    let redo = |case: &str| {
        let (name, source) = case.split_once("---\n").unwrap().0.split_once('\n').unwrap();
        let messages = Crate::new(&[("lib.rs", source)]).compile("lib.rs".as_ref(), LIBRARY).expect_err(name);
        format!("=== {name}\n{source}---\n{}\n", our_part(&messages))
    };
    let actual: String = expected.split("=== ").skip(1).map(redo).collect();
    if std::env::var("UPDATE_EXPECT").is_ok_and(|value| value == "1") {
        return fs::write(path, actual).unwrap();
    }
    assert!(actual == expected, "the messages are now:\n{actual}");
}

/// Each error's headline and our notes, without rustc's excerpts and advice, which change between its versions.
fn our_part(messages: &str) -> String {
    let mut kept = String::new();
    for error in format!("\n{messages}").split("\nerror").skip(1).filter(|error| !error.starts_with(": aborting")) {
        let (headline, details) = error.split_once("--> lib.rs").unwrap_or((error, ""));
        kept += &format!("error{}\n", headline.trim_end());
        let notes = details.lines().filter_map(|line| line.trim_start().strip_prefix("= note: "));
        kept.extend(
            notes
                .filter(|note| !note.starts_with("this error") && !note.starts_with("required"))
                .map(|note| format!("note: {note}\n")),
        );
    }
    kept
}

#[test]
fn the_macro_gives_the_message_of_the_compiler_and_depends_on_its_file() {
    let source = "//! A library.\nflinkc::flink_sql!(pub mod query from \"query.sql\");";
    let wrong = "CREATE TABLE t (amount INT);\nSELECT amout FROM t";
    let folder = Crate::new(&[("lib.rs", source), ("query.sql", wrong)]);
    let messages = folder.compile("lib.rs".as_ref(), LIBRARY).unwrap_err();
    let diagnostic = flinkc::build::to_rust(wrong, "query.sql").unwrap_err().to_string();
    assert!(
        diagnostic.lines().map(str::trim).eq(messages.lines().map(str::trim).take(diagnostic.lines().count())),
        "{messages}"
    );

    // Editors on Windows write the byte order mark.
    fs::write(folder.path().join("query.sql"), format!("\u{feff}{}", wrong.replace("amout", "amount"))).unwrap();
    assert_eq!(folder.compile("lib.rs".as_ref(), LIBRARY), Ok(()));
    assert!(fs::read_to_string(folder.path().join("program.d")).unwrap().contains("query.sql"));
}

#[test]
fn the_macro_takes_scripts_at_the_limits() {
    let sum = vec!["a"; 1_900].join(" + ");
    let nested = (0..90).fold("a".to_owned(), |inner, index| format!("CASE WHEN a > {index} THEN {inner} END"));
    let columns = (0..1_000).map(|index| format!("c{index} INT")).collect::<Vec<_>>().join(", ");
    let script = format!("CREATE TABLE t (a INT, {columns}); SELECT {sum} AS s, {nested} AS n FROM t");
    let folder = Crate::new(&[("lib.rs", &format!("//! A library.\nflinkc::flink_sql!(pub mod query = {script:?});"))]);
    assert_eq!(folder.compile("lib.rs".as_ref(), LIBRARY), Ok(()));
}

#[test]
fn a_program_that_uses_only_the_macro_links_no_compiler() {
    let arguments = "tree --package flinkc --edges normal,no-proc-macro --prefix none --offline".split(' ');
    let linked = stdout(Command::new(env!("CARGO")).args(arguments).current_dir(REPOSITORY));
    let mut ours: Vec<_> = linked.lines().filter_map(|line| line.split(' ').next()?.strip_prefix("flinkc-")).collect();
    ours.sort_unstable();
    ours.dedup();
    assert_eq!(ours, ["connectors", "core", "functions"]);
    assert!(!linked.contains("sqlparser") && !linked.contains("cranelift"), "{linked}");
}

#[test]
fn a_build_script_writes_a_module() {
    let build = r#"//! A build script.
        fn main() -> Result<(), flinkc::build::Error> { flinkc::build::compile("loud.sql").map(drop) }"#;
    let script = "SET 'taskmanager.numberOfTaskSlots' = '4';
        CREATE FUNCTION shout(STRING) RETURNS STRING AS 'shout';
        CREATE TABLE words (word STRING, origin ROW<line INT>);
        SELECT shout(word) AS word, origin FROM words";
    let main = r#"//! A program.
        mod loud { include!(concat!(env!("OUT_DIR"), "/loud.rs")); }
        fn shout(word: &str) -> String { word.to_uppercase() }
        fn main() -> flinkc::Result<()> {
            let word = loud::Words { word: Some("hi".into()), origin: Some(loud::WordsOrigin { line: Some(1) }) };
            print!("{:?}", loud::Query::new()?.insert(word)?.next().unwrap().row);
            Ok(())
        }"#;
    let folder = Crate::new(&[("build.rs", build), ("loud.sql", script), ("main.rs", main)]);
    let mut build_script = folder.program("build.rs".as_ref());
    let told = stdout(&mut build_script);
    assert!(told.starts_with("cargo::rerun-if-changed=loud.sql\ncargo::warning=loud.sql: "), "{told}");
    fs::remove_file(folder.path().join("loud.sql")).unwrap();
    assert!(String::from_utf8(build_script.output().unwrap().stderr).unwrap().contains("cannot read loud.sql"));
    let printed = stdout(&mut folder.program("main.rs".as_ref()));
    assert_eq!(printed, r#"Row { word: Some("HI"), origin: Some(WordsOrigin { line: Some(1) }) }"#);
}

#[test]
fn a_mistake_in_a_table_is_shown_at_its_token() {
    let source =
        "flinkc::flink_table!(mod totals = |env| {\nenv.from_values([1])\n.select([col(\"f0\") + col(\"f1\")])\n});";
    let messages = Crate::new(&[("lib.rs", source)]).compile("lib.rs".as_ref(), LIBRARY).unwrap_err();
    assert!(messages.contains("there is no column `f1`") && messages.contains("lib.rs:3:26"), "{messages}");
}
