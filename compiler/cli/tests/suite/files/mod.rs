//! Tables in files, through the command. The connectors' own tests go into the details.

mod forms;
mod places;

pub use self::places::{Running, ZSTD};
use crate::support::{Outcome, Run, Scratch};

const STOCK: &str = "item STRING, units INT";

/// The definition of a table `t` in files. `rest` is the format's name in quotes, and any further options.
fn table(columns: &str, path: &str, rest: &str) -> String {
    format!("CREATE TABLE t ({columns}) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = {rest});")
}

/// Runs a script in a folder, and prints its changes.
pub fn run(folder: &Scratch, script: &str) -> Outcome {
    folder.flinkc(&["run", "--quiet", "--format", "changelog", "-e", script]).run()
}

/// Reads all of one file.
fn read(columns: &str, rest: &str, content: impl AsRef<[u8]>) -> Outcome {
    let folder = Scratch::new();
    folder.write("in", content);
    run(&folder, &format!("{} SELECT * FROM t", table(columns, "in", rest)))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in: {text}");
}
