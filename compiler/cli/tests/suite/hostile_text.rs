//! Names, literals and comments stay text in generated Rust, whatever they look like.

use flinkc_core::types::quote_identifier;
use serde_json::{Value, json};

use crate::support::{Executable, Run, Scratch};

/// Ways out of a string, a comment or a format, and names that Rust or the generated code already uses.
const TEXTS: &[&str] = &[
    r#""); compile_error!("escaped"); (""#,
    r##""#; compile_error!("escaped"); r#""##,
    "*/ compile_error!(\"escaped\"); /*",
    "line\ncompile_error!(\"escaped\");\n//",
    "return\rcompile_error!(\"escaped\");",
    "ends in \\",
    "{} {0} {x:?} }",
    "it's `quoted`",
    "\u{202e}reversed\u{2066}",
    "\0\u{1b}[31m\u{2028}",
    "名前 😀",
    "1st",
    "_",
    "fn",
    "self",
    "Self",
    "r#type",
    "cx",
    "row",
    "output",
    "Some",
    "None",
    "a b",
    "a_b",
    "A_B",
];

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A query whose names, literals and comments are all hostile, and which has kernels of each common kind.
fn script() -> String {
    let each = |item: &dyn Fn(String, &str) -> String| {
        TEXTS.iter().map(|text| item(quote_identifier(text), text)).collect::<Vec<_>>().join(",\n")
    };
    let table = quote_identifier(&TEXTS.concat());
    format!(
        "CREATE TABLE {table} ({}) COMMENT {} WITH ('connector' = 'filesystem', 'path' = 'in.json', 'format' = 'json');
        -- */ \"); compile_error!(\"escaped\");
        SELECT {} /* \"\n compile_error!(\"escaped\"); */ FROM {table} WHERE fn <> {} GROUP BY fn",
        each(&|name, text| format!("{name} INT NOT NULL COMMENT {}", literal(text))),
        literal(TEXTS[0]),
        each(&|name, text| format!("MAX({} || CAST(6 / {name} AS STRING)) AS {name}", literal(text))),
        format_args!("CHAR_LENGTH({})", literal(TEXTS[1])),
    )
}

#[test]
fn hostile_text_stays_text() {
    let (folder, script) = (Scratch::new(), script());
    let executable = Executable::build([("hostile", &script)]);
    let run_both = |divisor: i32| {
        folder.write("in.json", Value::from_iter(TEXTS.iter().map(|text| (*text, divisor))).to_string());
        let jit = folder.flinkc(&["run", "-", "--format", "strings"]).run_with_input(&script);
        [jit, executable.run(0, folder.path())]
    };
    for run in run_both(2) {
        let lines: Vec<Value> = run.success().split_terminator('\n').map(|line| line.parse().unwrap()).collect();
        for (index, text) in TEXTS.iter().enumerate() {
            assert_eq!(
                (&lines[0]["columns"][index][0], &lines[1][index + 1]),
                (&json!(text), &json!(format!("{text}3")))
            );
        }
    }
    // The message of an error quotes its expression.
    for run in run_both(0) {
        assert!(run.failure(1).contains("compile_error!"));
    }
}
