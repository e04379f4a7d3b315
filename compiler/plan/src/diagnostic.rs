//! Errors and notes that point into a script.

use std::fmt::Display;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use flinkc_core::error::{nearest, printable};

/// The result of a stage of the compiler.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A range of bytes in the script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// All of a text.
    pub fn of(text: &str) -> Self {
        Self { start: 0, end: text.len() }
    }

    /// The least span that covers both.
    #[must_use]
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// What is wrong with a script, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// The cause.
    pub span: Span,
    /// Places with a word on the part that each plays. One may be `span` itself.
    pub labels: Vec<(Span, String)>,
    /// The fix.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { message: message.into(), span, labels: Vec::new(), help: None }
    }

    /// Valid SQL that is still missing. `what` is the subject of the sentence, in the singular.
    pub fn unsupported(span: Span, what: impl Display) -> Self {
        Self::new(span, format!("{what} is not supported yet"))
    }

    /// A runtime error that the compiler found ahead of time.
    pub fn from_error(span: Span, error: &flinkc_core::Error) -> Self {
        Self { help: error.help().map(Into::into), ..Self::new(span, error.message()) }
    }

    /// Adds the fix.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Marks a place.
    #[must_use]
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Offers the candidate nearest to a misspelt name, or else lists the candidates if they are few.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        const MOST_LISTED: usize = 12;
        let candidates: Vec<S> = candidates.into_iter().collect();
        let list = || candidates.iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ");
        match nearest(name, &candidates).map(AsRef::as_ref) {
            Some(found) if found.eq_ignore_ascii_case(name) => {
                self.help(format!("did you mean `{found}`? Names are case-sensitive"))
            }
            Some(found) => self.help(format!("did you mean `{found}`?")),
            None if (1..=MOST_LISTED).contains(&candidates.len()) => self.help(format!("the choices are {}", list())),
            None => self,
        }
    }

    /// The message as rustc would print it. `origin` names the script.
    pub fn render(&self, origin: &str, script: &str, colored: bool) -> String {
        self.render_as(Level::ERROR, origin, script, colored)
    }

    /// Like [`Diagnostic::render`], for what stops nothing.
    pub fn render_warning(&self, origin: &str, script: &str, colored: bool) -> String {
        self.render_as(Level::WARNING, origin, script, colored)
    }

    fn render_as(&self, level: Level<'_>, origin: &str, script: &str, colored: bool) -> String {
        let range = |span: Span| script.floor_char_boundary(span.start)..script.ceil_char_boundary(span.end);
        let mut snippet = Snippet::source(flinkc_connectors::secrets::mask_script(script)).path(printable(origin));
        for (span, text) in &self.labels {
            let kind = if *span == self.span { AnnotationKind::Primary } else { AnnotationKind::Context };
            snippet = snippet.annotation(kind.span(range(*span)).label(printable(text)));
        }
        if self.labels.iter().all(|(span, _)| *span != self.span) {
            snippet = snippet.annotation(AnnotationKind::Primary.span(range(self.span)));
        }
        let group = Group::with_title(level.primary_title(printable(&self.message)))
            .element(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(printable(help))));
        if colored { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}
