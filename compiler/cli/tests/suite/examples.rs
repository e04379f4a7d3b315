//! The scripts in examples/, run as their comments say. The `flinkc` crate's tests run the Rust programs there.

use std::process::Command;

use crate::support::{Run, Scratch, flinkc, repository};

#[test]
fn the_jit_example_prints_the_revenue() {
    let output = flinkc(&["run", "examples/run/revenue.sql", "--format", "csv"]).current_dir(repository()).run();
    assert_eq!(output.success(), "product,orders,revenue\ngreen tea,3,31.50\ncoffee,3,48.00\noat biscuits,2,9.00\n");
}

#[test]
fn the_built_example_calls_its_rust_function() {
    let folder = Scratch::new();
    let executable = folder.path().join("labels");
    let mut build = flinkc(&["build", "examples/build/labels.sql", "--functions", "examples/build/functions.rs", "-o"]);
    build.arg(&executable).current_dir(repository()).run_compiler().success();
    let output = Command::new(executable)
        .args(["--format", "csv"])
        .env("ORDERS", repository().join("examples/orders.csv"))
        .run();
    assert_eq!(output.success(), "customer,label\nAlice,GT-0301\nChandra,OB-0301\nBob,GT-0302\nDana,C-0302\n");
}

#[test]
fn the_jit_explains_that_it_cannot_call_rust() {
    let message = flinkc(&["run", "examples/build/labels.sql"]).current_dir(repository()).run().failure(1);
    assert!(message.contains("`initials`") && message.contains("--functions"), "{message}");
}

#[test]
fn revenue_has_one_plan_and_one_changelog() {
    let expected = |name| std::fs::read_to_string(repository().join("examples/revenue").join(name)).unwrap();
    let run = |arguments: &[&str]| flinkc(arguments).current_dir(repository()).run().success();
    let scripts = ["examples/revenue/revenue.sql", "examples/revenue/revenue.table"];
    // `explain` samples the file, which changes only the estimates.
    let operators =
        |plan: &str| Vec::from_iter(plan.split(' ').filter(|word| !word.starts_with('~')).map(String::from));
    for script in scripts {
        assert_eq!(run(&["run", script, "--format", "changelog"]), expected("changelog.txt"));
        assert_eq!(operators(&run(&["explain", "--physical", script])), operators(&expected("plan.txt")));
    }
    assert_eq!(run(&["compile", scripts[0]]), run(&["compile", scripts[1]]));
}

#[test]
fn a_mistake_in_a_table_file_is_shown_at_its_token() {
    let folder = Scratch::new();
    let start = "let t = env.from_values([(1, \"a\")]).alias([\"id\", \"name\"]);\n";
    for (program, words) in [
        ("t.select([col(\"nmae\")])", &["job.table:2:15", "did you mean `name`?"][..]),
        ("t.selct([1])", &["job.table:2:3", "did you mean `select`?"]),
        ("t.filter(col(\"id\") == 1)", &["job.table:2:20", "write `a.eq(b)`"]),
        ("t.filter(col(\"name\").sum())", &["job.table:2:22", "SUM"]),
        ("t.fetch(\"ten\")", &["job.table:2:9", "a whole number"]),
        ("t.select([1]);", &["never used"]),
        ("t.group_by([col(\"id\")])", &["only a table or a statement set can run"]),
        ("for row in t {}", &["not a part of the Table API"]),
        ("t.select([", &["this is not Rust"]),
        ("env.sql_query(\"SELECT idd FROM (VALUES (1)) AS v (id)\")", &["job.table:2:5", "did you mean `id`?"]),
        (&format!("t.select([{}1])", "-".repeat(100_000)), &["over the limit"]),
        (&format!("t.select([{}1])", "|a, b| ".repeat(100_000)), &["over the limit"]),
        (&format!("{}{}", "(".repeat(100_000), ")".repeat(100_000)), &["over the limit"]),
    ] {
        folder.write("job.table", format!("{start}{program}"));
        let message = folder.flinkc(&["run", "job.table"]).run().failure(1);
        assert!(words.iter().all(|word| message.contains(word)), "{}", &message[..message.len().min(2000)]);
    }
}

#[test]
fn every_script_has_tests_that_pass() {
    let output = flinkc(&["test", "examples"]).env_clear().current_dir(repository()).run().success();
    let folders = repository().join("examples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = folders.flat_map(|path| match path.read_dir() {
        Ok(entries) => entries.map(|entry| entry.unwrap().path()).collect(),
        Err(_) => vec![path],
    });
    let scripts = Vec::from_iter(files.filter(|path| path.extension().is_some_and(|extension| extension == "sql")));
    assert!(!scripts.is_empty());
    for script in scripts {
        let tests = script.strip_prefix(repository()).unwrap().with_extension("sqltest");
        assert!(output.contains(&format!("ok      {}: ", tests.display())), "{script:?}: {output}");
    }
}
