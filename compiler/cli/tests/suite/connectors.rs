//! Runs `tests/connectors`. Those are in Python, since the independent readers and writers of each format are.

use std::path::Path;
use std::process::Command;

use crate::support::repository;

#[track_caller]
fn run(command: &mut Command) {
    let output = command.current_dir(repository().join("tests/connectors")).output().expect("the tests need Python 3");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn against_real_servers_and_independent_libraries() {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("connectors");
    let python = cache.join("python/bin/python");
    if !python.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(cache.join("python")));
    }
    run(Command::new(&python).args(["-m", "pip", "install", "--quiet", "--requirement", "requirements.txt"]));
    run(Command::new(&python)
        .args(["-m", "pytest", "--quiet"])
        .env("FLINKC", env!("CARGO_BIN_EXE_flinkc"))
        .env("FLINKC_SERVERS", cache));
}
