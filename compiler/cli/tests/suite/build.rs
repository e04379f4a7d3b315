//! `flinkc compile` and `flinkc build`.

use std::fs;
use std::process::Command;

use crate::support::{Run, Scratch, compile_rust};

const TOTALS: &str = "CREATE TABLE orders (name STRING, amount INT)
WITH ('connector' = 'filesystem', 'path' = '${ORDERS}', 'format' = 'csv');
SELECT name, SUM(amount) AS total FROM orders GROUP BY name";

fn job(folder: &Scratch) -> Command {
    let mut command = Command::new(folder.path().join("job"));
    command.current_dir(folder.path());
    command
}

#[test]
fn compile_writes_a_module_that_a_program_can_feed() {
    let folder = Scratch::new();
    let script = "CREATE TABLE orders (name STRING NOT NULL, amount INT NOT NULL);
        SELECT name, SUM(amount) AS total FROM orders GROUP BY name";
    assert_eq!(folder.flinkc(&["compile", "-e", script, "-o", "totals.rs"]).run().success(), "");
    let printed = folder.flinkc(&["compile", "-e", script]).run().success();
    assert_eq!(fs::read_to_string(folder.path().join("totals.rs")).unwrap(), printed);
    let main = r#"mod totals;
        fn main() -> flinkc::Result<()> {
            let orders = [10, 5].map(|amount| totals::Orders { name: "Alice".into(), amount });
            totals::Query::new()?.insert_all(orders)?.for_each(|change| print!("{} {};", change.kind, change.row.total()));
            Ok(())
        }"#;
    assert_eq!(Command::new(compile_rust(&folder.write("main.rs", main))).run().success(), "+I 10;-U 10;+U 15;");
}

#[test]
fn an_executable_behaves_as_run_does_and_reads_the_environment_when_it_starts() {
    let folder = Scratch::new();
    folder.write("orders.csv", "Alice,10\nAlice,5\n");
    folder.write("bad.csv", "Alice,ten\n");
    let secret = "a value known only while building";
    let built = folder.flinkc(&["build", "-e", TOTALS, "-o", "job"]).env("ORDERS", secret).run_compiler();
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    assert_eq!(built.success(), "");
    assert!(!String::from_utf8_lossy(&fs::read(folder.path().join("job")).unwrap()).contains(secret));

    for (orders, flags, status) in
        [("orders.csv", &[][..], 0), ("orders.csv", &["--format=changelog"], 0), ("bad.csv", &[], 1)]
    {
        let built = job(&folder).args(flags).env("ORDERS", orders).run();
        let ran = folder.flinkc(&["run", "-e", TOTALS]).args(flags).env("ORDERS", orders).run();
        assert_eq!((built.status, built.stdout, built.stderr), (Some(status), ran.stdout, ran.stderr));
    }
    assert!(job(&folder).env_remove("ORDERS").run().failure(1).contains("ORDERS"));
    assert!(job(&folder).args(["--format", "xml"]).run().failure(2).contains("'xml' is not an output format"));
    assert!(job(&folder).arg("--help").run().success().contains("--format <FORMAT>"));
}

#[test]
fn builds_at_the_same_time_each_get_their_own_job() {
    std::thread::scope(|scope| {
        for number in 1..=2 {
            scope.spawn(move || {
                let folder = Scratch::new();
                folder.flinkc(&["build", "-e", &format!("SELECT {number} AS n"), "-o", "job"]).run_compiler().success();
                assert_eq!(job(&folder).args(["--format", "csv"]).run().success(), format!("n\n{number}\n"));
            });
        }
    });
}

#[test]
fn functions_come_from_a_rust_file_and_a_panic_names_its_line() {
    let folder = Scratch::new();
    let functions = "//! My functions.
        fn twice(x: i32) -> i32 { x.checked_mul(2).expect(\"too large\") }
        mod text { pub fn shout(s: &str) -> String { s.to_uppercase() } }
        fn unused() {} // and no final newline";
    folder.write("mine.rs", functions);
    let script = "CREATE FUNCTION twice(INT) RETURNS INT AS 'twice';
        CREATE FUNCTION shout(STRING) RETURNS STRING AS 'crate::text::shout';
        SELECT twice(21), shout('hi'); SELECT twice(2000000000)";
    let built = folder.flinkc(&["build", "-e", script, "--functions", "mine.rs", "-o", "job"]).run_compiler();
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    built.success();
    let run = job(&folder).args(["--format", "changelog"]).run();
    assert_eq!(run.stdout, "+I[42, HI]\n");
    let message = run.failure(1);
    assert!(["twice", "too large", "mine.rs:2"].iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_rust_function_without_its_file_is_refused_before_any_job_runs() {
    let script = "SELECT 1;\nCREATE FUNCTION twice(INT) RETURNS INT AS 'twice'; SELECT twice(21)";
    for arguments in [&["run"][..], &["build", "-o", "job"]] {
        let run = Scratch::new().flinkc(arguments).args(["-e", script]).run();
        assert_eq!(run.stdout, "");
        let message = run.failure(1);
        assert!(message.contains("<command line>:2:17") && message.contains("--functions"), "{message}");
    }
}

#[test]
fn a_mistake_in_the_functions_file_is_shown_there() {
    let folder = Scratch::new();
    folder.write("rust/mine.rs", "//! My functions.\n\nfn twice(x: i32) -> i32 {\n    x * \"2\"\n}\n");
    let mut build = folder.flinkc(&["build", "-e", "SELECT 1", "--functions", "rust/mine.rs", "-o", "job"]);
    let message = build.run_compiler().failure(1);
    assert!(message.contains("--> rust/mine.rs:4:7") && message.contains("x * \"2\""), "{message}");
    assert!(!folder.path().join("job").exists());
}

#[test]
fn a_build_that_cannot_start_says_what_it_lacks() {
    let folder = Scratch::new();
    let build = || folder.flinkc(&["build", "-e", "SELECT 1", "-o", "job"]);
    let message = build().env("PATH", folder.path()).run().failure(1);
    assert!(message.contains("needs a Rust toolchain") && message.contains("flinkc run"), "{message}");
    let message = build().env("FLINKC_CACHE_DIR", folder.write("a file", "")).run().failure(1);
    assert!(message.contains("cannot use the build cache") && message.contains("FLINKC_CACHE_DIR"), "{message}");
    assert!(build().args(["--functions", "absent.rs"]).run().failure(1).contains("'absent.rs'"));
}

#[test]
fn a_bad_output_or_a_bad_script_overwrites_nothing() {
    let folder = Scratch::new();
    let (script, earlier) = (folder.write("job.sql", "SELECT 1"), folder.write("earlier", "kept"));
    for subcommand in ["compile", "build"] {
        for (output, cause) in [("./job.sql", "it is an input"), (".", "it is a folder"), ("no/job", "does not exist")]
        {
            let message = folder.flinkc(&[subcommand, "job.sql", "-o", output]).run().failure(1);
            assert!(message.contains(cause), "{message}");
        }
        folder.flinkc(&[subcommand, "-e", "SELECT nothing", "-o", "earlier"]).run().failure(1);
    }
    assert_eq!([script, earlier].map(|path| fs::read_to_string(path).unwrap()), ["SELECT 1", "kept"]);
}
