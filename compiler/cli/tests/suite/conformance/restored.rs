//! Runs a script so that after each input row the job is dropped, and a new one is restored from its snapshot.

use std::io::{Read, Seek};

use flinkc_connectors::console::Format;
use flinkc_core::checkpoint::StateOptions;
use flinkc_core::connector::Progress;
use flinkc_core::operator::MemoryOptions;
use flinkc_core::{Environment, Result};
use flinkc_kernel::job::JobDescription;
use flinkc_plan::limits::with_deep_stack;

use crate::support::{Outcome, interpreted};

/// The outcome that `flinkc run --format strings` should have.
pub fn run(script: &str) -> Outcome {
    let mut stdout = String::new();
    let program =
        flinkc_driver::compile(script, &Default::default()).map_err(|error| error.render("case", script, false));
    let outcome = program.and_then(|program| {
        let run_all = || program.jobs.iter().try_for_each(|job| run_job(&job.description, &mut stdout));
        with_deep_stack(run_all).map_err(|error| error.to_string())
    });
    Outcome { status: Some(outcome.is_err().into()), stdout, stderr: outcome.err().unwrap_or_default() }
}

fn run_job(description: &JobDescription, stdout: &mut String) -> Result<()> {
    let mut snapshot = None;
    for life in 0.. {
        let mut printed = tempfile::tempfile().unwrap();
        let environment =
            Environment { warnings: std::sync::Arc::new(|_| ()), ..Environment::new(description.zone.as_deref())? };
        let mut job =
            interpreted(description, environment)?.printing(Format::Strings, Box::new(printed.try_clone().unwrap()));
        // The state moves between the backends, in both directions.
        let disk = (life % 3 == 1).then(|| MemoryOptions { budget: 1, folders: Vec::new() });
        job.begin(
            &StateOptions { disk, savepoint_folder: Some("unused".into()), ..description.state.clone() },
            snapshot.as_deref(),
        )?;
        job.limit_reads(1);
        let has_ended = description.state.is_batch || job.step()? == Progress::End;
        if has_ended {
            job.run(&false.into())?
        } else {
            snapshot = Some(job.snapshot()?)
        }

        let mut text = String::new();
        printed.rewind().and_then(|()| printed.read_to_string(&mut text)).unwrap();
        stdout.extend(text.split_inclusive('\n').skip(usize::from(life > 0)));
        if has_ended {
            break;
        }
    }
    Ok(())
}
