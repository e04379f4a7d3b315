//! The flags that are read when a script runs, and not when it is compiled.

use std::ffi::OsString;
use std::ops::RangeInclusive;

use flinkc_connectors::snapshot_path;
use flinkc_core::error::{nearest, printable, quoted};
use flinkc_core::parallel::KEY_GROUPS;
use flinkc_core::{Error, Result};

use super::{Launcher, watching};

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
        set: |launcher, path| snapshot_path(path).map(|path| launcher.savepoint = Some(path.into())),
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
    Flag {
        name: "parallelism",
        value_name: Some("WORKERS"),
        help: "How many workers each job has in all, whatever the script says; by default large inputs get all cores",
        set: |launcher, value| number(value, 1..=KEY_GROUPS).map(|workers| launcher.parallelism = Some(workers)),
    },
    Flag {
        name: "peers",
        value_name: Some("ADDRESSES"),
        help: "HOST:PORT of every process of the job, with commas between; a port alone is on loopback",
        set: |launcher, list| list.split(',').map(address).collect::<Result<_>>().map(|peers| launcher.peers = peers),
    },
    Flag {
        name: "index",
        value_name: Some("NUMBER"),
        help: "The place of this process among the peers, from 0",
        set: |launcher, value| number(value, 0..=KEY_GROUPS - 1).map(|index| launcher.index = Some(index)),
    },
    Flag {
        name: "listen",
        value_name: Some("ADDRESS"),
        help: "Where this process listens, if not on its own address among the peers",
        set: |launcher, value| address(value).map(|address| launcher.listen = Some(address)),
    },
    Flag {
        name: "secret-file",
        value_name: Some("PATH"),
        help: "The file with the secret that the peers share, in place of the variable FLINKC_SECRET",
        set: |launcher, path| {
            launcher.secret_file = Some(path.into());
            Ok(())
        },
    },
    Flag {
        name: "quiet",
        value_name: None,
        help: "Show no progress bar and no summary",
        set: |launcher, _| {
            launcher.is_quiet = true;
            Ok(())
        },
    },
    Flag {
        name: "metrics",
        value_name: Some("ADDRESS"),
        help: "Serve metrics to Prometheus on HOST:PORT; a port alone is on loopback",
        set: |launcher, value| address(value).map(|address| launcher.metrics = Some(address)),
    },
    Flag {
        name: "log",
        value_name: Some("LEVEL"),
        help: "Log what happens to jobs: off, error, warn or info, in place of the variable FLINKC_LOG",
        set: |launcher, name| watching::level(name).map(|level| launcher.log = Some(level)),
    },
];

fn number(value: &str, range: RangeInclusive<usize>) -> Result<usize> {
    let error =
        || Error::new(format!("{} is no whole number from {} to {}", quoted(value), range.start(), range.end()));
    value.parse().ok().filter(|number| range.contains(number)).ok_or_else(error)
}

fn address(text: &str) -> Result<String> {
    match text.trim().rsplit_once(':').unwrap_or(("", text.trim())) {
        ("", port) if port.parse::<u16>().is_ok() => Ok(format!("127.0.0.1:{port}")),
        (host, port) if port.parse::<u16>().is_ok() => Ok(format!("{host}:{port}")),
        _ => {
            Err(Error::new(format!("{} is no address", quoted(text)))
                .with_help("write HOST:PORT, or a port on loopback"))
        }
    }
}

impl Launcher {
    /// Checks the flags that go together.
    pub fn check(&self) -> Result<()> {
        let is_repeated = |(at, address): &(usize, &String)| self.peers[..*at].contains(address);
        let problem = match (self.peers.len(), self.index) {
            (0, None) if self.listen.is_none() && self.secret_file.is_none() => return Ok(()),
            (0, _) => "'--index', '--listen' and '--secret-file' need '--peers'".into(),
            (_, None) => "'--peers' needs '--index'".into(),
            (peers, _) if peers > KEY_GROUPS => format!("a job has at most {KEY_GROUPS} peers"),
            (peers, Some(index)) if index >= peers => {
                format!("'--index' is {index}, and must be from 0 to {}", peers - 1)
            }
            _ => match self.peers.iter().enumerate().find(is_repeated) {
                Some((_, address)) => format!("'--peers' has {} twice", quoted(address)),
                None => return Ok(()),
            },
        };
        Err(Error::new(problem))
    }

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
        launcher.check().map(|()| Some(launcher))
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
    use flinkc_connectors::console::Format;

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
            ("--parallelism 0", "'0' is no whole number from 1 to 4096"),
            ("--metrics 70000", "'70000' is no address"),
            ("--log loud", "'loud' is no level of logging"),
            ("--peers 7001,host", "'host' is no address"),
            ("--peers 7001,7002", "'--peers' needs '--index'"),
            ("--peers 7001,7002 --index 2", "'--index' is 2, and must be from 0 to 1"),
            ("--peers 7001,127.0.0.1:7001 --index 0", "'--peers' has '127.0.0.1:7001' twice"),
            ("--index 0", "'--index', '--listen' and '--secret-file' need '--peers'"),
            ("--format csv --format json", "'--format' is given more than once"),
        ] {
            let error = parse(line).unwrap_err().to_string();
            assert!(error.starts_with(message), "{line}: {error}");
        }
    }
}
