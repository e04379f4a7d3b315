//! Runs a script's jobs from a command line. `flinkc run` and built executables share it, and so take the same flags.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use flinkc_core::error::{nearest, printable, quoted};
use flinkc_core::{Error, Result};

use crate::Instance;
use crate::console::Format;
use crate::stdout::write_lines;

/// A flag that is read when a script runs, and not when it is compiled.
pub struct Flag {
    /// Its name, without the dashes.
    pub name: &'static str,
    /// What the help calls its value.
    pub value_name: &'static str,
    /// Its line in the help.
    pub help: &'static str,
    /// Checks a value and applies it.
    pub set: fn(&mut Launcher, &str) -> Result<()>,
}

/// Every run-time flag.
pub const FLAGS: &[Flag] = &[Flag {
    name: "format",
    value_name: "FORMAT",
    help: "How to print results: table (the default), changelog, csv, json or strings",
    set: |launcher, value| value.parse().map(|format| launcher.format = format),
}];

/// Runs jobs as the [`FLAGS`] ask.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launcher {
    format: Format,
}

impl Launcher {
    /// Runs each job to its end before it starts the next, which may read what it wrote.
    pub fn run(&self, jobs: impl IntoIterator<Item = impl FnOnce() -> Result<Instance>>) -> Result<()> {
        jobs.into_iter().try_for_each(|start| start()?.run(self.format, Box::new(io::stdout())))
    }

    /// Reads `--flag value` and `--flag=value`. It gives `None` if help is asked for.
    fn from_arguments(arguments: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
        let mut arguments = arguments.map(|argument| argument.to_string_lossy().into_owned());
        let (mut launcher, mut seen) = (Self::default(), Vec::new());
        while let Some(argument) = arguments.next() {
            if matches!(argument.as_str(), "-h" | "--help") {
                return Ok(None);
            }
            let (name, value) = argument.split_once('=').map_or((&*argument, None), |(name, rest)| (name, Some(rest)));
            let flag = FLAGS.iter().find(|flag| name.strip_prefix("--") == Some(flag.name));
            let flag = flag.ok_or_else(|| unexpected(name))?;
            if seen.contains(&flag.name) {
                return Err(Error::new(format!("'{name}' is given more than once")));
            }
            seen.push(flag.name);
            let value = value.map(str::to_owned).or_else(|| arguments.next());
            let value = value.ok_or_else(|| Error::new(format!("'{name}' needs a value")).with_help(flag.help))?;
            (flag.set)(&mut launcher, &value)?;
        }
        Ok(Some(launcher))
    }
}

/// The `main` of a built executable.
pub fn main(jobs: &[fn() -> Result<Instance>]) -> ExitCode {
    const BAD_USAGE: u8 = 2;
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let (outcome, failure) = match Launcher::from_arguments(arguments) {
        Ok(Some(launcher)) => (launcher.run(jobs), ExitCode::FAILURE),
        Ok(None) => (write_lines(io::stdout(), help(&program.to_string_lossy()).as_bytes()), ExitCode::FAILURE),
        Err(error) => (Err(error), BAD_USAGE.into()),
    };
    match outcome {
        Err(error) if !error.is_closed_output() => {
            // If standard error is closed too, the status is all that is left to say it with.
            _ = writeln!(io::stderr(), "error: {error}");
            failure
        }
        _ => ExitCode::SUCCESS,
    }
}

fn unexpected(argument: &str) -> Error {
    let help = match nearest(argument, FLAGS.iter().map(|flag| format!("--{}", flag.name))) {
        Some(flag) => format!("did you mean '{flag}'?"),
        None => "'--help' lists the flags".to_owned(),
    };
    Error::new(format!("unexpected argument {}", quoted(argument))).with_help(help)
}

fn help(program: &str) -> String {
    let flags = FLAGS.iter().map(|flag| (format!("    --{} <{}>", flag.name, flag.value_name), flag.help));
    let flags: Vec<_> = flags.chain([("-h, --help".to_owned(), "Print help")]).collect();
    let width = flags.iter().map(|(usage, _)| usage.len()).max().unwrap_or(0);
    let lines: String = flags.iter().map(|(usage, help)| format!("  {usage:width$}  {help}\n")).collect();
    format!("Runs a SQL script that flinkc compiled\n\nUsage: {} [OPTIONS]\n\nOptions:\n{lines}", printable(program))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Option<Launcher>> {
        Launcher::from_arguments(line.split_whitespace().map(Into::into))
    }

    #[test]
    fn a_value_follows_a_space_or_an_equals_sign() {
        assert_eq!(parse(""), Ok(Some(Launcher::default())));
        for line in ["--format csv", "--format=csv"] {
            assert_eq!(parse(line).unwrap().unwrap().format, Format::Csv);
        }
        assert_eq!(parse("--format csv -h"), Ok(None));
    }

    #[test]
    fn bad_usage_names_the_argument() {
        for (line, message) in [
            ("--fromat csv", "unexpected argument '--fromat'\n  help: did you mean '--format'?"),
            ("job.sql", "unexpected argument 'job.sql'"),
            ("--format", "'--format' needs a value"),
            ("--format xml", "'xml' is not an output format"),
            ("--format csv --format json", "'--format' is given more than once"),
        ] {
            let error = parse(line).unwrap_err().to_string();
            assert!(error.starts_with(message), "{line}: {error}");
        }
    }
}
