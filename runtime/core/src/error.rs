//! The error of a running job, and the helpers that keep its messages safe to print.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::Given;

/// The result of anything that can fail while a job runs.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job stopped: what went wrong, where, and what to do about it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    message: String,
    help: Option<String>,
    outlook: Outlook,
    cause: Option<Given<dyn Any + Send + Sync>>,
}

/// What starting the job again would come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// That is worth trying if the job had begun.
    Unknown,
    /// A server is away, and may come back. That is worth trying even at the start.
    Passing,
    /// It would do harm, as when another run has taken the job's place.
    Lasting,
    /// Nobody wants the results.
    ClosedOutput,
}

impl Error {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), help: None, outlook: Outlook::Unknown, cause: None }))
    }

    /// The reader of the results went away, which ends a run quietly.
    #[doc(hidden)]
    pub fn closed_output() -> Self {
        Self::new("the output was closed").with_outlook(Outlook::ClosedOutput)
    }

    /// Says what a restart would come to.
    #[doc(hidden)]
    #[must_use]
    pub fn with_outlook(mut self, outlook: Outlook) -> Self {
        self.0.outlook = outlook;
        self
    }

    /// See [`Error::with_outlook`].
    #[doc(hidden)]
    pub fn outlook(&self) -> Outlook {
        self.0.outlook
    }

    /// Takes along what a user's function threw, for the host that it came from.
    #[doc(hidden)]
    #[must_use]
    pub fn with_cause(mut self, cause: impl Any + Send + Sync) -> Self {
        self.0.cause = Some(Given(Arc::new(cause)));
        self
    }

    /// See [`Error::with_cause`].
    #[doc(hidden)]
    pub fn thrown<T: Any>(&self) -> Option<&T> {
        self.0.cause.as_ref()?.downcast_ref()
    }

    /// Adds the advice that is shown below the message.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Names the SQL expression that failed.
    #[doc(hidden)]
    #[cold]
    #[must_use]
    pub fn within(mut self, expression: &str) -> Self {
        self.0.message = format!("{} in `{expression}`", self.0.message);
        self
    }

    /// Stops the job from code that has no way to return an error, such as a lookup in state. It unwinds without a
    /// word, and the job returns the error.
    #[doc(hidden)]
    #[cold]
    pub fn throw(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }

    /// Puts the place or the circumstances before the message.
    #[doc(hidden)]
    #[cold]
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// What went wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Whether this is [`Error::closed_output`].
    #[doc(hidden)]
    pub fn is_closed_output(&self) -> bool {
        self.0.outlook == Outlook::ClosedOutput
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(self.message()))?;
        self.help().map_or(Ok(()), |help| write!(f, "\n  help: {}", printable(help)))
    }
}

/// The same as `Display`, since this is what `unwrap` and `?` in `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

// Nothing can change the cause.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

/// Escapes the characters that would steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if steers(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}

/// A user's value as a message quotes it, cut short if it is long.
pub fn quoted(value: impl AsRef<[u8]>) -> String {
    const SHOWN_BYTES: usize = 120;
    let value = value.as_ref();
    let shown = String::from_utf8_lossy(&value[..value.len().min(SHOWN_BYTES)]);
    let rest = if value.len() > SHOWN_BYTES { "..." } else { "" };
    format!("'{}{rest}'", printable(&shown))
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_NAME: usize = 200;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let name = name.to_lowercase();
    let tolerance = name.chars().count().div_ceil(3);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped_when_printed() {
        assert_eq!(Error::new("a\u{1b}[2Jb").to_string(), "a\\u{1b}[2Jb");
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        assert_eq!(nearest("amout", ["account", "amount"]), Some("amount"));
        assert_eq!(nearest("price", ["account", "amount"]), None);
    }
}
