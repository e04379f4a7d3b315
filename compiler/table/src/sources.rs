//! Where the pieces of a program come from.
//!
//! The compiler points into one script. So the SQL that an environment is given is appended to one text, and so is a
//! blank for each call of the API.

use std::fmt::{self, Write};
use std::panic::Location;
use std::sync::Arc;

use flinkc_core::error::printable;
use flinkc_driver::Report;
use flinkc_plan::{Diagnostic, Span};

/// The place of a call in a user's program.
#[derive(Clone, Debug)]
pub enum Origin {
    /// In Rust that runs.
    Caller(&'static Location<'static>),
    /// In Rust that is read: the number of a token.
    Token(usize),
    /// Anywhere else.
    Named(Arc<str>),
}

impl Origin {
    #[track_caller]
    pub(crate) fn here() -> Self {
        Self::Caller(Location::caller())
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Caller(location) => location.fmt(f),
            Self::Token(_) => f.write_str("this text"),
            Self::Named(name) => f.write_str(name),
        }
    }
}

#[derive(Default)]
pub struct Sources {
    pub text: String,
    pieces: Vec<Piece>,
}

struct Piece {
    span: Span,
    origin: Origin,
    is_sql: bool,
}

impl Sources {
    /// A span of its own for a call.
    pub fn call(&mut self, origin: Origin) -> Span {
        self.push(" ", origin, false)
    }

    /// The span that some SQL has from now on.
    pub fn sql(&mut self, text: &str, origin: Origin) -> Span {
        self.push(text, origin, true)
    }

    fn push(&mut self, text: &str, origin: Origin, is_sql: bool) -> Span {
        let span = Span { start: self.text.len(), end: self.text.len() + text.len() };
        // An error at the very end of a piece must not belong to the next.
        self.text.extend([text, "\n"]);
        self.pieces.push_mut(Piece { span, origin, is_sql }).span
    }

    fn piece(&self, span: Span) -> &Piece {
        &self.pieces[self.pieces.partition_point(|piece| piece.span.start <= span.start).saturating_sub(1)]
    }

    /// The call that a span belongs to, and whether it is within SQL that was given there.
    #[cfg(feature = "syntax")]
    pub fn origin(&self, span: Span) -> (&Origin, bool) {
        (&self.piece(span).origin, self.piece(span).is_sql)
    }

    /// The start of each piece, and its call.
    #[cfg(feature = "syntax")]
    pub fn origins(&self) -> impl Iterator<Item = (usize, &Origin)> {
        self.pieces.iter().map(|piece| (piece.span.start, &piece.origin))
    }

    /// The diagnostic as its user sees it. SQL is shown, and other places are named.
    pub fn report(&self, original: Diagnostic, colored: bool) -> Report {
        let mut diagnostic = original.clone();
        let Piece { span: whole, origin, is_sql } = self.piece(diagnostic.span);
        let within = |span: Span| {
            let [start, end] = [span.start, span.end].map(|at| at.clamp(whole.start, whole.end) - whole.start);
            if *is_sql { Span { start, end } } else { Span::default() }
        };
        let is_shown = |(span, _): &(Span, String)| *is_sql && self.piece(*span).span == *whole;
        let (shown, others): (Vec<_>, Vec<_>) = std::mem::take(&mut diagnostic.labels).into_iter().partition(is_shown);
        diagnostic.labels = shown.into_iter().map(|(span, label)| (within(span), label)).collect();
        diagnostic.span = within(diagnostic.span);
        let mut text = match is_sql {
            true => diagnostic.render(&format!("SQL at {origin}"), &self.text[whole.start..whole.end], colored),
            false => format!("error: {}\n --> {}", printable(&diagnostic.message), printable(&origin.to_string())),
        };
        for (span, label) in others.iter().filter(|(span, _)| !matches!(self.piece(*span).origin, Origin::Token(_))) {
            _ = write!(text, "\n  = note: {}", printable(&format!("{}: {label}", self.piece(*span).origin)));
        }
        if let (Some(help), false) = (&diagnostic.help, is_sql) {
            _ = write!(text, "\n  = help: {}", printable(help));
        }
        Report::rendered(diagnostic.span, original, text)
    }
}
