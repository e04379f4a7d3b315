//! Jobs within another program: it cancels them, subscribes to their events, and takes their analysis as rows.

use std::sync::atomic::{AtomicBool, Ordering};

use flinkc_cluster::launch::Launcher;
use flinkc_connectors::Instance;
use flinkc_connectors::console::Format;
use flinkc_core::{Environment, Result};
use flinkc_driver::Sampling;

use super::ENDLESS;
use crate::support::{Tap, compile_to_spread, interpreted, wait_until};

/// Runs a script on another thread, and cancels it once it has printed or logged `cue`. It returns both together.
fn run_until_it_says(script: &str, cue: Option<&str>) -> (Result<()>, String) {
    let (program, cancel) = (compile_to_spread(script, Sampling::Never).unwrap(), AtomicBool::new(false));
    let (job, tap) = (&program.jobs[0].description, Tap::default());
    let open = |seat| {
        let instance = interpreted(job, Environment::new(None)?.seated(seat))?;
        Ok(Instance { job: instance.printing(Format::Csv, Box::new(tap.clone())), inputs: Vec::new(), result: None })
    };
    let log = tap.clone();
    let subscriber = tracing_subscriber::fmt().with_writer(move || log.clone()).finish();
    let run = || Launcher::embedded().run_until(&[(job.state.clone(), open)], &cancel);
    let outcome = std::thread::scope(|scope| {
        let running = scope.spawn(|| tracing::subscriber::with_default(subscriber, run));
        if let Some(cue) = cue {
            wait_until(cue, || tap.text().contains(cue));
            cancel.store(true, Ordering::Relaxed);
        }
        running.join().unwrap()
    });
    (outcome, tap.text())
}

#[test]
fn a_host_cancels_an_endless_job() {
    for workers in [1, 2] {
        let script = format!("SET 'parallelism.default' = '{workers}'; {ENDLESS} SELECT 'a row' FROM endless");
        let (outcome, said) = run_until_it_says(&script, Some("\na row\n"));
        assert!(outcome.unwrap_err().is_closed_output());
        assert!(said.contains("job started") && said.contains("job cancelled"), "{said}");
    }
}

#[test]
fn a_host_cancels_the_pause_before_a_restart() {
    let settings = "SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.delay' = '1 h';";
    let script = format!("{settings} {ENDLESS} SELECT CAST('x' || CAST(n AS STRING) AS INT) FROM endless");
    assert!(run_until_it_says(&script, Some("restart 1 follows")).0.unwrap_err().is_closed_output());
}

#[test]
fn a_host_gets_an_analysis_in_its_own_sink() {
    let (outcome, said) = run_until_it_says("EXPLAIN ANALYZE SELECT n + 1 FROM (VALUES (1), (2)) AS t (n)", None);
    assert!(outcome.is_ok() && said.contains("rows in  rows out") && said.contains("job finished"), "{said}");
}
