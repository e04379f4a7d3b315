//! The flags that are read when a script runs, and not when it is compiled.

use std::ffi::OsString;

use flinkc_core::error::{nearest, printable, quoted};
use flinkc_core::{Error, Result};

use super::Launcher;
use crate::filesystem::local_path;

/// One of the [`FLAGS`].
pub struct Flag {
    /// Its name, without the dashes.
    pub name: &'static str,
    /// What the help calls its value, if it takes one.
    pub value_name: Option<&'static str>,
    /// Its line in the help.
    pub help: &'static str,
    /// Checks a value and applies it.
    pub set: fn(&mut Launcher, &str) -> Result<()>,
}

/// Every run-time flag.
pub const FLAGS: &[Flag] = &[
    Flag {
        name: "format",
        value_name: Some("FORMAT"),
        help: "How to print results: table (the default), changelog, csv, json or strings",
        set: |launcher, value| value.parse().map(|format| launcher.format = format),
    },
    Flag {
        name: "from-savepoint",
        value_name: Some("PATH"),
        help: "Restore a savepoint or a checkpoint, or the newest in a folder",
        set: |launcher, path| local_path(path).map(|path| launcher.savepoint = Some(path.into())),
    },
    Flag {
        name: "allow-state-loss",
        value_name: None,
        help: "Restore even if the script has no place for some of the saved state",
        set: |launcher, _| {
            launcher.allows_loss = true;
            Ok(())
        },
    },
];

impl Launcher {
    /// Reads `--flag value` and `--flag=value`. It gives `None` if help is asked for.
    pub(super) fn from_arguments(arguments: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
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
            let value = match (flag.value_name, value) {
                (None, Some(_)) => return Err(Error::new(format!("'{name}' takes no value"))),
                (None, None) => Some(String::new()),
                (Some(_), value) => value.map(str::to_owned).or_else(|| arguments.next()),
            };
            let value = value.ok_or_else(|| Error::new(format!("'{name}' needs a value")).with_help(flag.help))?;
            (flag.set)(&mut launcher, &value)?;
        }
        Ok(Some(launcher))
    }
}

fn unexpected(argument: &str) -> Error {
    let help = match nearest(argument, FLAGS.iter().map(|flag| format!("--{}", flag.name))) {
        Some(flag) => format!("did you mean '{flag}'?"),
        None => "'--help' lists the flags".to_owned(),
    };
    Error::new(format!("unexpected argument {}", quoted(argument))).with_help(help)
}

pub(super) fn help(program: &str) -> String {
    let value = |flag: &Flag| flag.value_name.map(|name| format!(" <{name}>")).unwrap_or_default();
    let flags = FLAGS.iter().map(|flag| (format!("    --{}{}", flag.name, value(flag)), flag.help));
    let flags: Vec<_> = flags.chain([("-h, --help".to_owned(), "Print help")]).collect();
    let width = flags.iter().map(|(usage, _)| usage.len()).max().unwrap_or(0);
    let lines: String = flags.iter().map(|(usage, help)| format!("  {usage:width$}  {help}\n")).collect();
    format!("Runs a SQL script that flinkc compiled\n\nUsage: {} [OPTIONS]\n\nOptions:\n{lines}", printable(program))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::console::Format;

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
            ("--allow-state-loss=no", "'--allow-state-loss' takes no value"),
            ("--format xml", "'xml' is not an output format"),
            ("--format csv --format json", "'--format' is given more than once"),
        ] {
            let error = parse(line).unwrap_err().to_string();
            assert!(error.starts_with(message), "{line}: {error}");
        }
    }
}
