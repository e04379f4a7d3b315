//! Runs jobs on several threads of the test's own process, with the interpreter.

use std::io::{self, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use flinkc_cluster::Team;
use flinkc_connectors::Instance;
use flinkc_connectors::console::Format;
use flinkc_core::job::Job;
use flinkc_core::{Environment, Result};
use flinkc_driver::{Options, Program, Sampling};
use flinkc_kernel::job::JobDescription;
use flinkc_plan::limits::with_deep_stack;

use super::{Outcome, interpreted};

/// Collects what is written to any of its clones.
#[derive(Clone, Default)]
pub struct Tap(Arc<Mutex<Vec<u8>>>);

impl Tap {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap()).into()
    }
}

impl Write for Tap {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Compiles for the command line. Without `sampling`, the plan takes its inputs to be large.
pub fn compile_to_spread(script: &str, sampling: Sampling) -> Result<Program, String> {
    let options = Options { may_spread: true, sampling, ..Options::default() };
    flinkc_driver::compile(script, &options).map_err(|error| error.render("script", script, false))
}

/// Runs a job on so many workers. `complete` gives each copy its sink, and `warnings` gets those of all.
pub fn run_on(
    workers: usize,
    job: &JobDescription,
    warnings: &Tap,
    complete: impl Fn(Instance) -> Job + Sync,
) -> Result<()> {
    let open = |seat| {
        let tap = warnings.clone();
        let warnings = Arc::new(move |text: &str| tap.clone().write_all(format!("{text}\n").as_bytes()).unwrap());
        interpreted(job, Environment { warnings, seat, ..Environment::new(job.zone.as_deref())? }).map(&complete)
    };
    let team = Team {
        options: &job.state,
        open: &open,
        stop: &false.into(),
        cancel: &false.into(),
        may_restart: &false.into(),
    };
    with_deep_stack(|| team.run(Some(workers))).map(|has_finished| assert!(has_finished))
}

/// The outcome that `flinkc run --format strings` should have with so many workers.
pub fn run_script_on(workers: usize, script: &str, sampling: Sampling) -> Outcome {
    let (stdout, stderr) = (Tap::default(), Tap::default());
    let print = |instance: Instance| instance.printing(Format::Strings, Box::new(stdout.clone()));
    let outcome = compile_to_spread(script, sampling).and_then(|program| {
        let run = |job: &flinkc_driver::CompiledJob| run_on(workers, &job.description, &stderr, print);
        program.jobs.iter().try_for_each(run).map_err(|error| error.to_string())
    });
    Outcome {
        status: Some(outcome.is_err().into()),
        stdout: stdout.text(),
        stderr: stderr.text() + &outcome.err().unwrap_or_default(),
    }
}

/// Ports on loopback that nothing uses. They are below those that the system gives to outgoing connections.
pub fn free_ports<const N: usize>() -> [u16; N] {
    static NEXT: Mutex<u16> = Mutex::new(0);
    let mut next = NEXT.lock().unwrap();
    let base = 10_000 + (std::process::id() % 20) as u16 * 1000;
    [(); N].map(|()| {
        loop {
            *next = (*next + 1) % 1000;
            if TcpListener::bind(("127.0.0.1", base + *next)).is_ok() {
                break base + *next;
            }
        }
    })
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "it never came to this: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
