//! Finds where each statement ends.

use std::ops::Range;

use super::lexer::{Class, tokens};

/// A statement that the shell itself carries out.
pub enum Command {
    /// `HELP`.
    Help,
    /// `QUIT` or `EXIT`.
    Quit,
}

impl Command {
    /// The command that a statement is, if any.
    pub fn of(statement: &str) -> Option<Self> {
        let mut words = tokens(statement).filter(|token| token.class != Class::Comment && !token.is(";"));
        match (words.next()?, words.next()) {
            (word, None) if word.is("HELP") => Some(Self::Help),
            (word, None) if word.is("QUIT") || word.is("EXIT") => Some(Self::Quit),
            _ => None,
        }
    }
}

/// The statements of a text, and then any that has not been ended.
pub fn split(text: &str) -> (Vec<Range<usize>>, Option<Range<usize>>) {
    let (mut ended, mut start, mut previous) = (Vec::new(), None, "");
    // `END` closes a statement set, unless it closes a `CASE` in that.
    let (mut is_in_set, mut open_cases) = (false, 0);
    for token in tokens(text).filter(|token| token.class != Class::Comment || token.is_open) {
        if token.is(";") && !is_in_set {
            ended.extend(start.take().map(|start| start..token.range.end));
        } else {
            start.get_or_insert(token.range.start);
        }
        match () {
            () if token.is(";") => open_cases = 0,
            () if token.is("SET") && previous.eq_ignore_ascii_case("STATEMENT") => is_in_set = true,
            () if token.is("CASE") => open_cases += 1,
            () if token.is("END") && open_cases > 0 => open_cases -= 1,
            () if token.is("END") => is_in_set = false,
            () => {}
        }
        previous = token.text;
    }
    (ended, start.map(|start| start..text.len()))
}

/// Whether a text needs no more lines. A command needs no `;`.
pub fn is_complete(text: &str) -> bool {
    split(text).1.is_none_or(|rest| Command::of(&text[rest]).is_some())
}
