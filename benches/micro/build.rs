//! Turns each entry of `operators.sql` into a script, and a `flink_sql!` call on it.

use std::fmt::Write;
use std::path::Path;

fn main() {
    let (tables, operators) = (include_str!("tables.sql"), include_str!("operators.sql"));
    let (mut modules, mut scripts, mut generated) = (String::new(), String::new(), String::new());
    for entry in operators.split("\n-- name: ").skip(1) {
        let (name, statements) = entry.split_once('\n').expect("statements follow a name");
        let script = format!("{tables}{statements}");
        _ = writeln!(modules, "flinkc::flink_sql!(#[allow(dead_code)] mod {name} = {script:?});");
        _ = write!(scripts, "({name:?}, {script:?}),");
        _ = write!(generated, "|| {name}::JOBS[0].1(Default::default()),");
    }
    let out = std::env::var_os("OUT_DIR").expect("cargo sets it");
    let write = |name, text| std::fs::write(Path::new(&out).join(name), text).expect("OUT_DIR is writable");
    write("scripts.rs", format!("&[{scripts}]"));
    write("generated.rs", format!("{modules}const GENERATED: &[fn() -> Result<Instance>] = &[{generated}];"));
    println!("cargo::rerun-if-changed=build.rs");
}
