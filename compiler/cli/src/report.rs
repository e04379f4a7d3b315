//! What the command says, and the status that it ends with.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::AnsiColor;
use flinkc_connectors::write_lines;
use flinkc_core::Error;
use flinkc_core::error::printable;

/// The result of a command or of one of its steps.
pub type Result<T> = std::result::Result<T, Failure>;

/// Why a command stopped.
pub enum Failure {
    /// A mistake in the script, rendered with its place.
    Script(String),
    /// Anything else.
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// Whether standard error takes colour: it is a terminal, and the environment does not say otherwise.
pub fn is_colored() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

/// Writes a result to standard output.
pub fn print(text: &str) -> Result<()> {
    Ok(write_lines(io::stdout(), text.as_bytes())?)
}

/// Makes a remark on standard error.
pub fn note(text: &str) {
    labelled("note", AnsiColor::BrightGreen, printable(text));
}

/// Reports any failure, and gives the exit status.
pub fn conclude(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Other(error)) if error.is_closed_output() => return ExitCode::SUCCESS,
        Err(failure) => fail(failure),
    }
    ExitCode::FAILURE
}

/// Reports a failure on standard error.
pub fn fail(failure: Failure) {
    match failure {
        Failure::Other(error) => labelled("error", AnsiColor::BrightRed, error),
        Failure::Script(rendered) => say(rendered),
    }
}

fn labelled(label: &str, color: AnsiColor, text: impl Display) {
    let style = color.on_default().bold();
    say(format_args!("{style}{label}{style:#}: {text}"));
}

/// Writes a line to standard error, without its styles unless [`is_colored`].
pub fn say(text: impl Display) {
    // A closed standard error is no reason to stop, and there is nowhere left to report it.
    _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}
