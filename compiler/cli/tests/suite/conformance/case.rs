//! Reads case files, whose form `tests/README.md` describes.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::support::{Scratch, case_id};

/// The settings under which Flink's answers were recorded.
const PRELUDE: &str = "SET 'parallelism.default' = '1';
SET 'pipeline.auto-watermark-interval' = '0';
SET 'table.local-time-zone' = 'UTC';
";

/// A script with its input files and its answer.
#[derive(Clone, Default)]
pub struct Case {
    pub id: String,
    pub expect: Expect,
    /// The answer, in the `strings` format.
    pub answer: String,
    files: BTreeMap<String, String>,
    sql: String,
}

/// What must agree with the answer.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Expect {
    /// Every change, in order.
    #[default]
    Changes,
    /// Every change, in any order.
    Rows,
    /// The table after all changes.
    Final,
    /// That the script is refused or fails.
    Error,
}

impl Case {
    /// The same script in batch mode, where it must give the same final rows, unless it sets a mode or must fail.
    pub fn in_batch_mode(self) -> Option<Self> {
        let applies = self.expect != Expect::Error && !self.sql.contains("execution.runtime-mode");
        let sql = format!("SET 'execution.runtime-mode' = 'batch';\n{}", self.sql);
        applies.then_some(Self { expect: Expect::Final, sql, ..self })
    }

    /// Whether it may write a table.
    pub fn writes(&self) -> bool {
        ["INSERT", "AS SELECT", "AS\nSELECT"].iter().any(|words| self.sql.contains(words))
    }

    /// The same script with another answer.
    pub fn answering(self, answer: String) -> Self {
        Self { answer, ..self }
    }

    /// The same script with a disk backend whose cache is too small for any page to stay in it between batches.
    pub fn on_disk(self) -> Self {
        let settings =
            "SET 'state.backend.type' = 'rocksdb'; SET 'state.backend.rocksdb.memory.fixed-per-slot' = '1 b';";
        Self { sql: format!("{settings}\n{}", self.sql), ..self }
    }

    /// Writes the input files into `folder`, and returns the whole script.
    pub fn lay_out(&self, folder: &Scratch) -> String {
        for (name, text) in &self.files {
            let text = text.trim_end_matches('\n');
            folder.write(name, if text.is_empty() { String::new() } else { format!("{text}\n") });
        }
        format!("{PRELUDE}{}\n", self.sql.trim().replace("${DIR}", folder.path().to_str().unwrap()))
    }
}

/// The cases of one file, each with the setup before it.
pub fn load(path: &Path) -> Vec<Case> {
    let text = std::fs::read_to_string(path).unwrap();
    let (mut cases, mut setup, mut names) = (Vec::new(), Case::default(), HashSet::new());
    let mut open: Option<Case> = None;
    let assert_closed = |open: &Option<Case>| {
        assert!(open.is_none(), "{} has no @expect", open.as_ref().map_or("", |case| &case.id));
    };
    for (directive, argument, body) in sections(&text) {
        match directive {
            "@setup" => {
                assert_closed(&open);
                setup = Case::default();
            }
            "@case" => {
                assert_closed(&open);
                assert!(names.insert(argument), "{}: two cases are named {argument}", path.display());
                open = Some(Case { id: case_id(path, argument), sql: setup.sql.clone() + &body, ..setup.clone() });
            }
            "@file" => _ = open.as_mut().unwrap_or(&mut setup).files.insert(argument.to_owned(), body),
            "@sql" => open.as_mut().unwrap_or(&mut setup).sql += &body,
            // The script that Flink ran in place of one that it gets wrong.
            "@reference" => {}
            _ => {
                let case = open.take().unwrap_or_else(|| panic!("{}: @expect outside a case", path.display()));
                let expect = match argument {
                    "changes" => Expect::Changes,
                    "rows" => Expect::Rows,
                    "final" => Expect::Final,
                    "error" => Expect::Error,
                    _ => panic!("{}: @expect takes changes, rows, final or error", case.id),
                };
                cases.push(Case { expect, answer: body, ..case });
            }
        }
    }
    assert_closed(&open);
    cases
}

/// Each directive, with the rest of its line and the lines under it. What precedes the first is a comment.
fn sections(text: &str) -> Vec<(&str, &str, String)> {
    let mut sections: Vec<(&str, &str, String)> = Vec::new();
    for line in text.lines() {
        let (word, argument) = line.split_once(' ').unwrap_or((line, ""));
        if matches!(word, "@setup" | "@case" | "@file" | "@sql" | "@reference" | "@expect") {
            sections.push((word, argument.trim(), String::new()));
        } else if let Some((.., body)) = sections.last_mut() {
            body.extend([line, "\n"]);
        }
    }
    sections
}
