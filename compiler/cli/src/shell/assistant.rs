//! What the line editor knows of SQL: completion, colours, and when an entry is whole.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use clap::builder::styling::AnsiColor;
use flinkc_core::error::printable;
use flinkc_core::types::quote_identifier;
use rustyline::completion::Completer;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper, Result};

use super::lexer::{Class, is_word_part, tokens};
use super::statements::is_complete;

static KEYWORDS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| include_str!("keywords.txt").split_whitespace().collect());

/// The editor's helper.
pub struct Assistant {
    /// The tables, views, columns and functions that a query can use.
    pub names: BTreeSet<String>,
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> Result<ValidationResult> {
        Ok(if is_complete(context.input()) { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<String>)> {
        let last = tokens(&line[..cursor]).last().filter(|token| token.range.end == cursor);
        let (start, typed, is_quoted) = match last {
            Some(token) if token.class == Class::Word => (token.range.start, token.text, false),
            Some(token) if token.class == Class::QuotedName && token.is_open => {
                (token.range.start, &token.text[1..], true)
            }
            _ => return Ok((cursor, Vec::new())),
        };
        let lower = typed.to_lowercase();
        let fits = |word: &&str| word.to_lowercase().starts_with(&lower);
        // The names of columns may come from a file.
        let names = self.names.iter().map(String::as_str).filter(fits).filter(|name| printable(name) == *name);
        let spell = |name: &str| match is_quoted || !name.chars().all(is_word_part) {
            true => quote_identifier(name),
            false => name.into(),
        };
        let mut found = BTreeSet::from_iter(names.map(spell));
        for keyword in KEYWORDS.iter().copied().filter(fits).filter(|it| !is_quoted && !self.names.contains(*it)) {
            found.insert(if typed == lower { keyword.to_lowercase() } else { keyword.into() });
        }
        Ok((start, found.into_iter().collect()))
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let (mut colored, mut done) = (String::new(), 0);
        for token in tokens(line) {
            let style = match token.class {
                Class::Word if KEYWORDS.contains(&*token.text.to_uppercase()) => AnsiColor::Blue.on_default().bold(),
                Class::Text => AnsiColor::Green.on_default(),
                Class::Number => AnsiColor::Magenta.on_default(),
                Class::Comment => AnsiColor::BrightBlack.on_default(),
                _ => continue,
            };
            colored += &format!("{}{style}{}{style:#}", &line[done..token.range.start], token.text);
            done = token.range.end;
        }
        (colored + &line[done..]).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}
