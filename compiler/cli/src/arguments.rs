//! The command line. Its doc comments are the help text.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser};
use flinkc_cluster::launch::{FLAGS, Launcher};

use crate::explain::View;
use crate::help;

/// Compiles Flink SQL to native code
#[derive(Parser)]
#[command(name = "flinkc", version, after_help = help::FLINKC)]
pub enum Command {
    /// Run a script's statements in order, each to its end
    #[command(after_help = help::RUN)]
    Run {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Type statements, and watch their results
    #[command(after_help = help::SHELL)]
    Shell {
        /// The statements to run first, in place of those in ~/.config/flinkc/init.sql
        #[arg(short, long, value_name = "FILE")]
        init: Option<PathBuf>,
    },
    /// Run the unit tests of scripts, without their sources and sinks
    #[command(after_help = help::TEST)]
    Test {
        /// Test files, or folders to search for .sqltest files; by default the current folder
        paths: Vec<PathBuf>,
        /// Record the answers in the test files, where they differ
        #[arg(long)]
        update: bool,
    },
    /// Write a script as a Rust module
    #[command(after_help = help::COMPILE)]
    Compile {
        #[command(flatten)]
        source: Source,
        /// The file to write, in place of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Build a script into a standalone executable, with the installed Rust toolchain
    #[command(after_help = help::BUILD)]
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
    #[command(after_help = help::EXPLAIN)]
    Explain {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        view: View,
    },
    /// Validate a script without running it
    #[command(after_help = help::CHECK)]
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
    #[command(after_help = help::SAVEPOINT)]
    Savepoint {
        /// The job's checkpoint folder
        folder: PathBuf,
        /// The folder to write it to, in place of the job's own for savepoints
        target: Option<PathBuf>,
    },
    /// Check a checkpoint or a savepoint, and list its operators with their sizes
    #[command(after_help = help::STATE)]
    State {
        /// Its file, or a folder for the newest in that
        path: PathBuf,
    },
    /// Print the script that completes this command in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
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
