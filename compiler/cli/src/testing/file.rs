//! The grammar of a test file.

use flinkc_connectors::quantity;
use flinkc_core::{Kind, Value};
use flinkc_plan::{Diagnostic, Result, Span};

use super::grid::{Cell, Line};
use super::values::encode;

/// Each word that can start a line, with the whole form of that line.
const FORMS: [(&str, &str); 8] = [
    ("job", "`job SCRIPT`"),
    ("test", "`test NAME`"),
    ("input", "`input TABLE`"),
    ("watermark", "`watermark TABLE = 2026-03-01 10:15:00`"),
    ("clock", "`clock = 2026-03-01 10:15:00` or `clock + 5 s`"),
    ("function", "`function NAME`"),
    ("end", "`end`"),
    ("expect", "`expect changes` or `expect table`, and the name of a sink if there are several"),
];

/// The tests of one script.
pub struct TestFile<'a> {
    /// The path of the script, from the folder of the file.
    pub job: Words<'a>,
    /// The steps before the first test, with which every test starts.
    pub setup: Vec<Step<'a>>,
    /// The name and the steps of each test.
    pub tests: Vec<(Words<'a>, Vec<Step<'a>>)>,
}

/// A part of a line.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    /// Its characters.
    pub text: &'a str,
    /// Its place.
    pub span: Span,
}

/// A line that does something, and the rows below it.
pub struct Step<'a> {
    /// That line.
    pub span: Span,
    /// What it does.
    pub action: Action<'a>,
    /// The header and the rows, all of one width. Only an expectation may have none.
    pub lines: Vec<Line>,
}

/// What a step does. Times are milliseconds.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Gives rows to a table.
    Input(Words<'a>),
    /// Raises the watermark of a table.
    Watermark(Words<'a>, i64),
    /// Sets the clock.
    Clock(i64),
    /// Moves the clock on.
    Wait(i64),
    /// Lists the answers of a function.
    Function(Words<'a>),
    /// Ends every input.
    End,
    /// Compares an output, whose name may be empty.
    Expect(View, Words<'a>),
}

/// What is compared of an output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The changes since they were last compared.
    Changes,
    /// The rows that all changes so far leave.
    Table,
}

impl<'a> Words<'a> {
    fn part(self, start: usize, end: usize) -> Self {
        let rest = self.text[start..end].trim_start();
        let (text, start) = (rest.trim_end(), self.span.start + end - rest.len());
        Self { text, span: Span { start, end: start + text.len() } }
    }

    /// The first word or sign, and the rest.
    fn split_first(self) -> (Self, Self) {
        let end = self.text.find(|it: char| it.is_whitespace() || matches!(it, '=' | '+')).unwrap_or(self.text.len());
        let end = end.max(usize::from(!self.text.is_empty()));
        (self.part(0, end), self.part(end, self.text.len()))
    }

    /// A name may have backticks, as in SQL.
    fn as_name(self) -> Self {
        Self { text: self.text.strip_prefix('`').and_then(|it| it.strip_suffix('`')).unwrap_or(self.text), ..self }
    }

    fn as_time(self) -> Result<i64> {
        let (cell, ty) = (Cell { span: self.span, value: Some(self.text.into()) }, Kind::TimestampLtz(3).not_null());
        Ok(encode(&cell, &ty)?.map_or(0, |bytes| Value::new(&ty, &bytes).timestamp().millis()))
    }
}

/// Reads a file, and checks all that does not depend on its script.
pub fn parse(text: &str) -> Result<TestFile<'_>> {
    let (whole, mut job, mut setup) = (Words { text, span: Span::of(text) }, None, Vec::new());
    let mut tests: Vec<(Words<'_>, Vec<Step<'_>>)> = Vec::new();
    let mut end = text.len() - text.trim_start_matches('\u{feff}').len();
    for raw in text[end..].split_inclusive('\n') {
        let line = whole.part(end, end + raw.len());
        end += raw.len();
        let (steps, (word, rest)) = (tests.last_mut().map_or(&mut setup, |(_, steps)| steps), line.split_first());
        match word.text {
            _ if line.text.is_empty() || line.text.starts_with("--") => {}
            _ if line.text.starts_with('|') => add_line(steps.last_mut(), Line::parse(text, line.span)?)?,
            "job" if !rest.text.is_empty() => {
                if let Some(first) = job.replace(rest) {
                    let error = Diagnostic::new(line.span, "a file tests one script").label(first.span, "this one");
                    return Err(error.help("move the tests of the other to a file of their own"));
                }
            }
            "test" if !rest.text.is_empty() => tests.push((rest, Vec::new())),
            _ => steps.push(Step { span: line.span, action: action(line)?, lines: Vec::new() }),
        }
    }
    let lacks = |what| Diagnostic::new(Span::default(), format!("the file has no {what}"));
    let job = job.ok_or_else(|| lacks("script").help("start it with a line such as `job revenue.sql`"))?;
    if tests.is_empty() {
        return Err(lacks("test").help("start one with a line such as `test sums each minute`"));
    }
    if let Some(step) = setup.iter().find(|step| matches!(step.action, Action::Expect(..) | Action::End)) {
        return Err(Diagnostic::new(step.span, "this belongs to no test").help("put a line `test NAME` before it"));
    }
    tests.iter().try_for_each(|(name, steps)| check(*name, setup.iter().chain(steps)))?;
    Ok(TestFile { job, setup, tests })
}

fn action(line: Words<'_>) -> Result<Action<'_>> {
    let (word, rest) = line.split_first();
    let Some((_, form)) = FORMS.iter().find(|(known, _)| *known == word.text) else {
        let error = Diagnostic::new(word.span, format!("no line starts with `{}`", word.text));
        return Err(match FORMS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word.text)) {
            Some((known, _)) => error.help(format!("write `{known}` in lower case")),
            None => error.suggest(word.text, FORMS.map(|(known, _)| known)),
        });
    };
    let (second, tail) = rest.split_first();
    Ok(match (word.text, second.text) {
        ("input", _) if !rest.text.is_empty() => Action::Input(rest.as_name()),
        ("function", _) if !rest.text.is_empty() => Action::Function(rest.as_name()),
        ("watermark", _) if let Some(sign @ 1..) = rest.text.rfind('=') => {
            Action::Watermark(rest.part(0, sign).as_name(), rest.part(sign + 1, rest.text.len()).as_time()?)
        }
        ("clock", "=") => Action::Clock(tail.as_time()?),
        ("clock", "+") if let Some(length) = quantity::duration(tail.text) => {
            Action::Wait(length.as_millis().try_into().unwrap_or(i64::MAX))
        }
        ("end", "") => Action::End,
        ("expect", "changes") => Action::Expect(View::Changes, tail.as_name()),
        ("expect", "table") => Action::Expect(View::Table, tail.as_name()),
        _ => return Err(Diagnostic::new(line.span, "this line cannot be read").help(format!("write {form}"))),
    })
}

fn add_line(step: Option<&mut Step<'_>>, line: Line) -> Result<()> {
    let takes_rows =
        |step: &&mut Step<'_>| matches!(step.action, Action::Input(_) | Action::Function(_) | Action::Expect(..));
    let Some(step) = step.filter(takes_rows) else {
        let error = Diagnostic::new(line.span, "this row belongs to nothing");
        return Err(error.help("put it below `input`, `function` or `expect`"));
    };
    if let Some(header) = step.lines.first().filter(|header| header.cells.len() != line.cells.len()) {
        let (found, wanted) = (line.cells.len(), header.cells.len());
        let error = Diagnostic::new(line.span, format!("the header has {wanted} cells, and this row has {found}"));
        return Err(error.label(header.span, "the header").help("give each column a value; quote a text that has `|`"));
    }
    step.lines.push(line);
    Ok(())
}

fn check<'a>(name: Words<'_>, steps: impl Iterator<Item = &'a Step<'a>>) -> Result<()> {
    let (mut end, mut expects) = (None, false);
    for step in steps {
        match (step.action, end) {
            (Action::Expect(..), _) => expects = true,
            (_, Some(end)) => {
                let error = Diagnostic::new(step.span, "only `expect` can follow `end`");
                return Err(error.label(end, "the input ends here").help("move this step up"));
            }
            (Action::End, None) => end = Some(step.span),
            (Action::Input(_) | Action::Function(_), None) if step.lines.is_empty() => {
                let error = Diagnostic::new(step.span, "this step has no rows");
                return Err(error.help("below it, write a header such as `| id | name |`, and the rows"));
            }
            _ => {}
        }
    }
    let error = || Diagnostic::new(name.span, "this test expects nothing");
    expects.then_some(()).ok_or_else(|| error().help("add `expect changes` or `expect table`, and run with --update"))
}
