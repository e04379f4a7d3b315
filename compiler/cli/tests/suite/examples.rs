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
