//! `flinkc test`.

mod file;
mod function;
mod grid;
mod input;
mod output;
mod search;
mod subject;
mod trial;
mod values;
mod verdict;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use clap::builder::styling::AnsiColor;
use flinkc_core::Error;
use flinkc_core::error::{printable, quoted};
use flinkc_plan::limits::{MAX_SCRIPT_BYTES, with_deep_stack};
use flinkc_plan::{Diagnostic, Span};

use self::file::{Action, Step};
use self::search::cannot;
use self::subject::Subject;
use self::verdict::Edit;
use crate::report::{self, Failure, Result};
use crate::script::Script;

/// How many tests came to each end, and how many files could not be used.
#[derive(Default)]
struct Tally {
    passed: usize,
    updated: usize,
    failed: usize,
    broken: usize,
}

/// An expectation that is not met.
struct Mismatch {
    explanation: String,
    edits: Vec<Edit>,
}

/// Runs every test at these paths. If it `updates`, answers that differ are recorded and are no failure.
pub fn run(paths: &[PathBuf], updates: bool) -> Result<()> {
    let mut tally = Tally::default();
    for path in search::test_files(paths)? {
        if let Err(failure) = with_deep_stack(|| run_file(&path, updates, &mut tally)) {
            report::fail(failure);
            tally.broken += 1;
        }
    }
    let Tally { passed, updated, failed, broken } = tally;
    let others =
        [(updated, "updated"), (failed, "failed"), (broken, if broken == 1 { "bad file" } else { "bad files" })];
    let others = others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}"));
    print(&format!("{passed} passed{}\n", String::from_iter(others)));
    if failed + broken == 0 { Ok(()) } else { Err(Error::new("not all tests passed").into()) }
}

fn run_file(path: &Path, updates: bool, tally: &mut Tally) -> Result<()> {
    let (text, origin) = (read(path)?, printable(&path.to_string_lossy()).into_owned());
    let refuse = |error: Diagnostic| Failure::Script(error.render(&origin, &text, report::is_colored()));
    let file = file::parse(&text).map_err(refuse)?;
    // A script named `-` is a file, and not standard input.
    let script = path.with_file_name(Path::new(if file.job.text == "-" { "./-" } else { file.job.text }));
    let script = Script::open(script).map_err(|failure| match failure {
        Failure::Other(error) => refuse(Diagnostic::from_error(file.job.span, &error)),
        in_script => in_script,
    })?;
    let (mut subject, mut edits) = (Subject::compile(&script)?, Vec::new());
    for (name, steps) in &file.tests {
        let steps = Vec::from_iter(file.setup.iter().chain(steps));
        let outcome = run_test(&mut subject, name.span, &steps, (&origin, &text));
        let (count, label, color) = match &outcome {
            Ok(mismatches) if mismatches.is_empty() => (&mut tally.passed, "ok", AnsiColor::Green),
            Ok(_) if updates => (&mut tally.updated, "updated", AnsiColor::Yellow),
            _ => (&mut tally.failed, "FAILED", AnsiColor::Red),
        };
        *count += 1;
        let style = color.on_default().bold();
        print(&format!("{style}{label:7}{style:#} {origin}: {}\n", printable(name.text)));
        match outcome {
            Ok(mismatches) if updates => edits.extend(mismatches.into_iter().flat_map(|it| it.edits)),
            Ok(mismatches) => mismatches.iter().for_each(|mismatch| print(&mismatch.explanation)),
            Err(error) => report::fail(refuse(error)),
        }
    }
    if edits.is_empty() {
        return Ok(());
    }
    let mut updated = text.clone();
    edits.into_iter().rev().for_each(|(range, rows)| updated.replace_range(range, &rows));
    Ok(fs::write(path, updated).map_err(|cause| cannot("write", path, &cause))?)
}

fn run_test(
    subject: &mut Subject,
    name: Span,
    steps: &[&Step<'_>],
    (origin, text): (&str, &str),
) -> flinkc_plan::Result<Vec<Mismatch>> {
    let (mut trial, mut mismatches) = (subject.start(name, steps)?, Vec::new());
    for step in steps {
        let (Some(comparison), Action::Expect(view, _)) = (trial.take(step)?, step.action) else { continue };
        let Some(difference) = verdict::difference(&comparison, view) else { continue };
        let mut remarks = trial.take_messages();
        if step.lines.is_empty() {
            remarks.push("help: --update records the answer".into());
        } else if comparison.actual.len() < comparison.expected.len() && !trial.has_ended() {
            remarks.push("help: rows may still wait for a `watermark`, the `clock` or the `end` of the input".into());
        }
        let remarks = String::from_iter(remarks.iter().map(|remark| format!("  {}\n", printable(remark))));
        let line = text[..step.span.start].matches('\n').count() + 1;
        let explanation = format!("\n  {origin}:{line}: - expected, + actual\n{difference}{remarks}\n");
        mismatches.push(Mismatch { explanation, edits: verdict::record(text, step, &comparison) });
    }
    Ok(mismatches)
}

/// The text with any byte order mark, which an update must keep.
fn read(path: &Path) -> Result<String> {
    let (mut bytes, name) = (Vec::new(), quoted(path.display().to_string()));
    let read = File::open(path).and_then(|file| file.take(MAX_SCRIPT_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| cannot("read", path, &cause))? > MAX_SCRIPT_BYTES {
        let error = Error::new(format!("{name} is over the limit of {} MiB", MAX_SCRIPT_BYTES >> 20));
        return Err(error.with_help("split it").into());
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::new(format!("line {line} of {name} is not valid UTF-8")).with_help("save it as UTF-8").into()
    })
}

/// The exit status must tell of a failure even if nobody reads on.
fn print(text: &str) {
    _ = anstream::stdout().write_all(text.as_bytes());
}
