//! Runs programs and collects what they say.

use std::io::{Read, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

/// The command under test.
pub fn flinkc(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flinkc"));
    command.args(arguments).env_remove("CLICOLOR_FORCE");
    command.env("FLINKC_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/build-cache"));
    if !super::is_full() {
        // Optimizing the runtime would take most of a quick run's time.
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    }
    command
}

/// How a process ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status, or `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, once it is certain that the process succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Standard error, once it is certain that the process ended with this status.
    #[track_caller]
    pub fn failure(self, status: i32) -> String {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self.stderr
    }
}

/// Runs a command to its end.
pub trait Run {
    /// Runs it with these bytes as its standard input.
    fn run_with_input(&mut self, input: impl AsRef<[u8]>) -> Outcome;

    /// Runs it with an empty standard input.
    fn run(&mut self) -> Outcome {
        self.run_with_input([])
    }

    /// Runs a compiler, for as long as it takes.
    fn run_compiler(&mut self) -> Outcome;
}

impl Run for Command {
    fn run_compiler(&mut self) -> Outcome {
        let output = self.output().unwrap_or_else(|error| panic!("cannot start {self:?}: {error}"));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome { status: output.status.code(), stdout, stderr }
    }

    fn run_with_input(&mut self, input: impl AsRef<[u8]>) -> Outcome {
        // Only a job that hangs takes this long. It is killed so that the other cases are still reported.
        const PATIENCE: Duration = Duration::from_secs(120);
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).unwrap();
        self.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = self.spawn().unwrap_or_else(|error| panic!("cannot start {self:?}: {error}"));
        let start = Instant::now();
        let status = loop {
            match child.try_wait().unwrap() {
                Some(status) => break status.code(),
                None if start.elapsed() > PATIENCE => child.kill().unwrap(),
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        };
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Outcome { status, stdout, stderr }
    }
}
