//! What is wrong with a program, as its author sees it.

use std::fmt;
use std::ops::Range;

use flinkc_plan::{Diagnostic, Span};

/// What is wrong with a script or a table, and where. It prints as the command prints it, with the place of the cause.
#[derive(Clone, PartialEq, Eq)]
pub struct Report(Box<(Diagnostic, String, Span)>);

impl Report {
    /// `origin` names the script.
    #[doc(hidden)]
    pub fn new(diagnostic: Diagnostic, origin: &str, script: &str) -> Self {
        let rendered = diagnostic.render(origin, script, false);
        Self::rendered(diagnostic.span, diagnostic, rendered)
    }

    /// `span` is that of the cause within its own piece of SQL.
    #[doc(hidden)]
    pub fn rendered(span: Span, diagnostic: Diagnostic, text: String) -> Self {
        Self(Box::new((diagnostic, text, span)))
    }

    #[doc(hidden)]
    pub fn into_diagnostic(self) -> Diagnostic {
        self.0.0
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.0.help.as_deref()
    }

    /// The bytes of the SQL that cause it. There are none if a call of the Table API does.
    pub fn span(&self) -> Range<usize> {
        self.0.2.start..self.0.2.end
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` show the place too.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}
