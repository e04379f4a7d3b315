//! What is wrong with a script.

use std::fmt;
use std::ops::Range;

/// What is wrong with a script, and where. It prints as the command prints it, with a caret under the cause.
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostic(Box<(flinkc_driver::Diagnostic, String)>);

impl Diagnostic {
    /// `origin` names the script.
    pub(crate) fn new(diagnostic: flinkc_driver::Diagnostic, origin: &str, script: &str) -> Self {
        let rendered = diagnostic.render(origin, script, false);
        Self(Box::new((diagnostic, rendered)))
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.0.help.as_deref()
    }

    /// The bytes of the script that cause it.
    pub fn span(&self) -> Range<usize> {
        self.0.0.span.start..self.0.0.span.end
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` show the caret too.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
