//! Paths with wildcards.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use regex_automata::meta::Regex;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

pub struct Glob {
    /// The folder before the first wildcard.
    pub root: PathBuf,
    steps: Vec<Step>,
}

enum Step {
    Name(Regex),
    /// `**`.
    AnyFolders,
}

impl Glob {
    /// The pattern that a path is, unless it has no wildcards or a file has that very name.
    pub fn of(path: &Path) -> Option<Self> {
        let start =
            path.iter().position(|name| name.to_string_lossy().contains(WILDCARDS)).filter(|_| !path.exists())?;
        let step = |name: Cow<'_, str>| match &*name {
            "**" => Some(Step::AnyFolders),
            name => Regex::new(&expression(name)).ok().map(Step::Name),
        };
        let steps = path.iter().skip(start).map(|name| step(name.to_string_lossy())).collect::<Option<_>>()?;
        Some(Self { root: if start == 0 { ".".into() } else { path.iter().take(start).collect() }, steps })
    }

    /// Whether a path below the root matches, or is in a folder that does. For a folder, whether anything in it may.
    pub fn admits(&self, below_root: &Path, is_folder: bool) -> bool {
        // Each step that the names so far can lead to.
        let mut reached = vec![false; self.steps.len() + 1];
        reached[0] = true;
        for name in below_root {
            let (name, mut next) = (name.to_string_lossy(), vec![false; reached.len()]);
            for (index, step) in self.steps.iter().enumerate() {
                match step {
                    _ if !reached[index] => {}
                    Step::AnyFolders => (next[index], reached[index + 1]) = (true, true),
                    Step::Name(pattern) => next[index + 1] |= pattern.is_match(&*name),
                }
            }
            next[self.steps.len()] |= reached[self.steps.len()];
            reached = next;
        }
        reached[self.steps.len()] || is_folder && reached.contains(&true)
    }
}

/// The regular expression for one name.
fn expression(name: &str) -> String {
    let (mut expression, mut in_class, mut braces) = (String::from("(?s)^"), false, 0);
    for character in name.chars() {
        match character {
            '!' if in_class && expression.ends_with('[') => expression.push('^'),
            '-' if in_class => expression.push('-'),
            '[' | ']' if in_class == (character == ']') => {
                in_class = !in_class;
                expression.push(character);
            }
            '*' if !in_class => expression += ".*",
            '?' if !in_class => expression += ".",
            '{' if !in_class => (braces, expression) = (braces + 1, expression + "(?:"),
            ',' if !in_class && braces > 0 => expression += "|",
            '}' if !in_class && braces > 0 => (braces, expression) = (braces - 1, expression + ")"),
            _ => expression += &format!("\\x{{{:x}}}", u32::from(character)),
        }
    }
    expression + "$"
}
