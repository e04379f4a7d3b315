//! The command line. Its doc comments are the help text.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser};
use flinkc_cluster::launch::{FLAGS, Launcher};

use crate::explain::View;

/// Compiles Flink SQL to native code
#[derive(Parser)]
#[command(name = "flinkc", version)]
pub enum Command {
    /// Run a script's statements in order, each to its end
    Run {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Write a script as a Rust module
    Compile {
        #[command(flatten)]
        source: Source,
        /// The file to write, in place of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Build a script into a standalone executable, with the installed Rust toolchain
    Build {
        #[command(flatten)]
        source: Source,
        /// The executable to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// The Rust file that defines the functions that the script declares
        #[arg(long, value_name = "FILE")]
        functions: Option<PathBuf>,
    },
    /// Print the plan of each job
    Explain {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        view: View,
    },
    /// Validate a script without running it
    Check {
        #[command(flatten)]
        source: Source,
        /// List the state of this savepoint that the script keeps and loses, and that which starts empty
        #[arg(long, value_name = "PATH")]
        from_savepoint: Option<PathBuf>,
        /// Succeed even if state would be lost
        #[arg(long, requires = "from_savepoint")]
        allow_state_loss: bool,
    },
    /// Have a running job take a savepoint, and print its path
    Savepoint {
        /// The job's checkpoint folder
        folder: PathBuf,
        /// The folder to write it to, in place of the job's own for savepoints
        target: Option<PathBuf>,
    },
    /// Check a checkpoint or a savepoint, and list its operators with their sizes
    State {
        /// Its file, or a folder for the newest in that
        path: PathBuf,
    },
}

/// Where the script comes from.
#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Source {
    /// A file of SQL statements, a .table file of the Table API, or - for standard input
    #[arg(value_name = "SCRIPT")]
    pub path: Option<PathBuf>,
    /// The statements themselves
    // A script may start with a comment, which looks like a flag.
    #[arg(short = 'e', long = "execute", value_name = "SQL", allow_hyphen_values = true)]
    pub text: Option<String>,
}

/// The run-time flags, which the runtime defines because a built executable takes them too.
pub struct RunFlags(pub Launcher);

impl Args for RunFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(FLAGS.iter().map(|flag| {
            let argument = Arg::new(flag.name).long(flag.name).help(flag.help);
            match flag.value_name {
                Some(name) => argument.value_name(name),
                None => argument.action(ArgAction::Set).num_args(0).default_missing_value(""),
            }
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RunFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(Launcher::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let mut given = FLAGS.iter().filter_map(|flag| Some((flag, matches.get_one::<String>(flag.name)?)));
        given
            .try_for_each(|(flag, value)| (flag.set)(&mut self.0, value))
            .and_then(|()| self.0.check())
            .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
    }
}
