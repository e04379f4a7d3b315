//! The Rust programs in examples/.

use std::path::Path;

use crate::rustc::{Crate, REPOSITORY, stdout};

fn run(example: &str, arguments: &[&str]) -> String {
    let folder = Crate::new(&[]);
    stdout(
        folder.program(&Path::new(REPOSITORY).join("examples").join(example)).args(arguments).current_dir(REPOSITORY),
    )
}

#[test]
fn embedded() {
    let expected =
        "+I Bob 18.00\n+U Alice 21.00\n-U Bob 18.00\n+U Bob 22.50\n[Row { customer: \"Alice\", spent: 21.00 }]\n";
    assert_eq!(run("embedded.rs", &[]), expected);
}

#[test]
fn fraud() {
    assert_eq!(run("fraud.rs", &[]), "SQL suspects anna\nthe pattern API suspects anna\n");
}

#[test]
fn jit() {
    let expected = "product = green tea, orders = 3, revenue = 31.50\n\
                    product = coffee, orders = 3, revenue = 48.00\n\
                    product = oat biscuits, orders = 2, revenue = 9.00\n";
    assert_eq!(run("jit.rs", &["examples/run/revenue.sql"]), expected);
}

/// The command's and Python's tests hold the other forms of the pipeline to the same two files.
#[test]
fn revenue_has_one_plan_and_one_changelog() {
    let expected = |name| std::fs::read_to_string(Path::new(REPOSITORY).join("examples/revenue").join(name)).unwrap();
    assert_eq!(run("revenue_table.rs", &[]), expected("changelog.txt"));
    assert_eq!(run("revenue_macro.rs", &[]), expected("changelog.txt"));
    assert_eq!(
        run("revenue_table.rs", &["explain"]).split_once("== Physical plan ==\n").unwrap().1,
        expected("plan.txt")
    );

    // The macro has no plan to print. Its program is that of the `.table` file, whose plan the command prints.
    let words = |text: &str| text.split_whitespace().collect::<String>();
    let file = expected("revenue.table");
    assert!(words(&expected("../revenue_macro.rs")).contains(&words(file.split_once("\n\n").unwrap().1)));
}
