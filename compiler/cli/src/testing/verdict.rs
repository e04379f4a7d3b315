//! Judges an expectation, and shows or records what there is in its place.

use std::ops::Range;

use clap::builder::styling::{AnsiColor, Style};
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use super::file::{Step, View};
use super::grid::render;
use super::output::Comparison;

/// Bytes of a file, and the text that takes their place.
pub type Edit = (Range<usize>, String);

/// The rows with a mark on each that only one side has, unless there is none such.
pub fn difference(comparison: &Comparison, view: View) -> Option<String> {
    let [expected, actual] = [&comparison.expected, &comparison.actual].map(|rows| {
        let mut rows = Vec::from_iter(rows);
        if let (View::Table, [_header, rest @ ..]) = (view, &mut rows[..]) {
            rest.sort();
        }
        rows
    });
    if expected == actual {
        return None;
    }
    let stretches = capture_diff_slices(Algorithm::Myers, &expected, &actual);
    let changes = Vec::from_iter(stretches.iter().flat_map(|it| it.iter_changes(&expected, &actual)));
    let lines = render(changes.iter().map(|change| change.value())).into_iter().zip(&changes).map(|(line, change)| {
        let style = match change.tag() {
            ChangeTag::Equal => Style::new(),
            ChangeTag::Delete => AnsiColor::Red.on_default(),
            ChangeTag::Insert => AnsiColor::Green.on_default(),
        };
        format!("  {style}{} {line}{style:#}\n", change.tag())
    });
    Some(lines.collect())
}

/// The edits that give a step the actual rows. Comments, the indentation and the kind of line end stay.
pub fn record(file: &str, step: &Step<'_>, comparison: &Comparison) -> Vec<Edit> {
    let line_start = |at: usize| file[..at].rfind('\n').map_or(0, |end| end + 1);
    let indentation = |at| &file[line_start(at)..at];
    // An expectation is never the first line.
    let line_end = if file[..line_start(step.span.start)].ends_with("\r\n") { "\r\n" } else { "\n" };
    let rows = render(&comparison.actual);
    let Some((header, old_rows)) = step.lines.split_first() else {
        let end = file[step.span.end..].find(['\r', '\n']).map_or(file.len(), |rest| step.span.end + rest);
        let indented = rows.iter().map(|row| format!("{line_end}{}  {row}", indentation(step.span.start)));
        return vec![(end..end, indented.collect())];
    };
    // Each row takes the place of an old one, so that a comment stays where it was.
    let spans = Vec::from_iter([header].into_iter().chain(old_rows).map(|line| line.span));
    let edit = |(index, span): (usize, &flinkc_plan::Span)| match rows.get(index..) {
        Some(rest @ [_, ..]) if index + 1 == spans.len() => {
            (span.start..span.end, rest.join(&format!("{line_end}{}", indentation(span.start))))
        }
        Some([row, ..]) => (span.start..span.end, row.clone()),
        _ => {
            let previous = &file[..line_start(span.start) - 1];
            (previous.strip_suffix('\r').unwrap_or(previous).len()..span.end, String::new())
        }
    };
    spans.iter().enumerate().map(edit).collect()
}
