//! Compares what the command prints with the snapshots in `tests/diagnostics` and `tests/plans`.
//!
//! A snapshot is `=== name`, a script, `---` and the expected text. The command runs in the folder of the file.

use std::fs;
use std::path::Path;

use crate::support::{Outcome, Run, assert_all_pass, case_id, data_files, flinkc, is_on, is_selected};

#[test]
fn diagnostics() {
    check_folder("tests/diagnostics", "check", |run| {
        let is_refusal = run.stderr.lines().any(|line| line.starts_with("error"));
        let is_sound = run.status == Some(is_refusal.into()) && !run.stderr.is_empty();
        if is_sound { Ok(run.stderr) } else { Err(format!("expected a message and its exit status, got {run:#?}")) }
    });
}

#[test]
fn plans() {
    check_folder("tests/plans", "explain", |run| if run.status == Some(0) { Ok(run.stdout) } else { Err(run.stderr) });
}

struct Snapshot {
    name: String,
    script: String,
    expected: String,
}

fn check_folder(folder: &str, subcommand: &str, text_of: fn(Outcome) -> Result<String, String>) {
    let mut verdicts = Vec::new();
    for path in data_files(folder, "txt") {
        let (preamble, mut snapshots) = load(&path);
        let mut is_changed = false;
        for snapshot in &mut snapshots {
            let id = case_id(&path, &snapshot.name);
            if !is_selected(&id) {
                continue;
            }
            let flags = snapshot.script.lines().filter_map(|line| line.strip_prefix("-- flags:"));
            let mut command = flinkc(&[subcommand, "-"]);
            command.args(flags.flat_map(str::split_whitespace)).current_dir(path.parent().unwrap());
            let verdict = match text_of(command.run_with_input(&snapshot.script)).map(|text| tidy(&text)) {
                Ok(text) if text == snapshot.expected => Ok(()),
                Ok(text) if is_on("UPDATE_EXPECT") => {
                    (snapshot.expected, is_changed) = (text, true);
                    Ok(())
                }
                Ok(text) => {
                    Err(format!("(UPDATE_EXPECT=1 rewrites it)\n-- expected\n{}\n-- got\n{text}", snapshot.expected))
                }
                Err(fault) => Err(fault),
            };
            verdicts.push((id, verdict));
        }
        if is_changed {
            store(&path, &preamble, &snapshots);
        }
    }
    assert_all_pass(verdicts.iter().map(|(id, verdict)| (&**id, verdict.clone())));
}

/// Drops the white space at the ends of lines and of the text, as editors do.
fn tidy(text: &str) -> String {
    text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// The comment that precedes the first snapshot, and the snapshots.
fn load(path: &Path) -> (String, Vec<Snapshot>) {
    let text = format!("\n{}\n", fs::read_to_string(path).unwrap());
    let mut parts = text.split("\n=== ");
    let preamble = parts.next().unwrap().trim().to_owned();
    let snapshots = parts.map(|part| {
        let part = format!("{part}\n");
        let (head, expected) = part.split_once("\n---\n").unwrap_or((&part, ""));
        let (name, script) = head.split_once('\n').unwrap_or((head, ""));
        Snapshot { name: name.trim().to_owned(), script: script.trim_end().to_owned(), expected: tidy(expected) }
    });
    (preamble, snapshots.collect())
}

fn store(path: &Path, preamble: &str, snapshots: &[Snapshot]) {
    let parts = snapshots
        .iter()
        .map(|Snapshot { name, script, expected }| format!("\n=== {name}\n{script}\n---\n{expected}\n"));
    fs::write(path, format!("{preamble}\n{}", parts.collect::<String>()).trim_start()).unwrap();
}
