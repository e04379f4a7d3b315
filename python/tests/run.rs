//! Runs pytest on the package, with the native module that cargo has just built.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::Path;
use std::process::Command;

#[track_caller]
fn run(command: &mut Command) {
    let output = command.output().expect("the tests need Python 3");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn the_python_package() {
    let (folder, temporary) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let cache = temporary.join("python");
    let built = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}flinkc_python{DLL_SUFFIX}"));
    let module = folder.join("flinkc/_native.abi3.so");
    // A process that has the old file loaded must keep it.
    _ = fs::remove_file(&module);
    fs::copy(built, module).unwrap();
    let python = cache.join("bin/python");
    if !python.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&cache));
    }
    run(Command::new(&python)
        .args(["-m", "pip", "install", "--quiet", "--requirement"])
        .arg(folder.join("tests/requirements.txt")));
    run(Command::new(&python)
        .args(["-m", "pytest", "--quiet", "tests"])
        .current_dir(folder)
        .env("PYTHONPATH", folder)
        .env("FLINKC_SERVERS", temporary.join("connectors")));
}
