//! Compares a run with the answer of its case.

use std::fmt::Debug;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde_json::Value;

use super::case::{Case, Expect};
use crate::support::Outcome;

/// A row kind, and then the row's values.
type Change = Vec<Option<String>>;

/// Says how a run differs from what the case expects.
pub fn judge(case: &Case, run: &Outcome) -> Result<(), String> {
    let Outcome { status, stdout, stderr } = run;
    if stderr.contains("panicked at") {
        return Err(format!("a panic\n{stderr}"));
    }
    match (case.expect, status) {
        (Expect::Error, Some(1)) if stderr.to_lowercase().contains("not supported yet") => {
            Err(format!("refused as unsupported, not as wrong\n{stderr}"))
        }
        (Expect::Error, Some(1)) if !stderr.trim().is_empty() => Ok(()),
        (Expect::Error, _) => Err(format!("expected exit status 1 and a message, got {status:?}\n{stderr}")),
        (expect, Some(0)) => compare(expect, &case.answer, stdout),
        _ => Err(format!("exit status {status:?}\n{stderr}")),
    }
}

fn compare(expect: Expect, answer: &str, output: &str) -> Result<(), String> {
    let (wanted, got) = (Printed::last_in(answer)?.normalize(expect)?, Printed::last_in(output)?.normalize(expect)?);
    same("column", &wanted.columns, &got.columns)?;
    same("row", &wanted.changes, &got.changes)
}

fn same<T: PartialEq + Debug>(noun: &str, wanted: &[T], got: &[T]) -> Result<(), String> {
    match wanted.iter().zip(got).position(|(wanted, got)| wanted != got) {
        Some(at) => Err(format!("{noun} {}\n  expected {:?}\n       got {:?}", at + 1, wanted[at], got[at])),
        None if wanted.len() != got.len() => Err(format!("expected {} {noun}s, got {}", wanted.len(), got.len())),
        None => Ok(()),
    }
}

/// A result in the `strings` format.
struct Printed {
    columns: Vec<(String, String)>,
    changes: Vec<Change>,
}

impl Printed {
    fn last_in(text: &str) -> Result<Self, String> {
        let lines: Vec<&str> = text.split('\n').filter(|line| !line.trim().is_empty()).collect();
        let start = lines.iter().rposition(|line| line.starts_with('{')).ok_or("no result was printed")?;
        let read = || -> serde_json::Result<Self> {
            let mut header: Value = serde_json::from_str(lines[start])?;
            let changes = lines[start + 1..].iter().map(|line| serde_json::from_str(line)).collect::<Result<_, _>>()?;
            Ok(Self { columns: serde_json::from_value(header["columns"].take())?, changes })
        };
        read().map_err(|error| format!("not in the `strings` format: {error}\n{text}"))
    }

    /// Leaves only what is compared.
    fn normalize(mut self, expect: Expect) -> Result<Self, String> {
        self.columns.iter_mut().for_each(|(_, ty)| *ty = plain_type(ty));
        if expect == Expect::Final {
            self.changes = materialize(self.changes)?;
        }
        if expect != Expect::Changes {
            self.changes.sort();
        }
        Ok(self)
    }
}

/// The rows that are left after all changes, without their kinds.
fn materialize(changes: Vec<Change>) -> Result<Vec<Change>, String> {
    let mut table = Vec::new();
    for change in &changes {
        match change.split_first().map(|(kind, row)| (kind.as_deref(), row)) {
            Some((Some("+I" | "+U"), row)) => table.push(row.to_vec()),
            Some((Some("-U" | "-D"), row)) => {
                let at = table.iter().position(|present| present == row);
                table.swap_remove(at.ok_or_else(|| format!("{change:?} retracts a row that is not in the table"))?);
            }
            _ => return Err(format!("{change:?} has no row kind")),
        }
    }
    Ok(table)
}

/// A type's name without nullability, time markers, quoting, string lengths and interval units.
fn plain_type(name: &str) -> String {
    const REWRITES: [(&str, &str); 4] = [
        (r" NOT NULL| \*(ROW|PROC)TIME\*|`", ""),
        (r"\b(VAR)?CHAR\(\d+\)", "STRING"),
        (r"\b(VAR)?BINARY\(\d+\)", "BYTES"),
        (r"\bINTERVAL (YEAR|MONTH|DAY|HOUR|MINUTE|SECOND)[A-Z ()\d]*", "INTERVAL"),
    ];
    static PATTERNS: LazyLock<[(Regex, &str); 4]> =
        LazyLock::new(|| REWRITES.map(|(pattern, plain)| (Regex::new(pattern).unwrap(), plain)));
    PATTERNS.iter().fold(name.to_owned(), |name, (pattern, plain)| {
        pattern.split(&name).map(|kept| &name[kept.range()]).collect::<Vec<_>>().join(plain)
    })
}

#[test]
fn each_mode_tells_its_differences() {
    let printed = |ty: &str, changes: &str| {
        let lines = changes.split(' ').map(|change| format!("\n[{:?}, {:?}]", &change[..2], &change[2..]));
        format!(r#"{{"columns": [["x", "{ty}"]]}}{}"#, lines.collect::<String>())
    };
    let answer = printed("STRING", "+Ia +Ib");
    for (ty, changes, passes) in [
        ("VARCHAR(3) NOT NULL", "+Ia +Ib", [true, true, true]),
        ("STRING", "+Ib +Ia", [false, true, true]),
        ("STRING", "+Ia +Ic -Uc +Ub", [false, false, true]),
        ("STRING", "+Ia -Dc +Ic +Ib", [false, false, false]),
        ("STRING", "+Ia", [false, false, false]),
        ("INT", "+Ia +Ib", [false, false, false]),
    ] {
        let modes = [Expect::Changes, Expect::Rows, Expect::Final];
        assert_eq!(modes.map(|mode| compare(mode, &answer, &printed(ty, changes)).is_ok()), passes, "{ty} {changes}");
    }
}
