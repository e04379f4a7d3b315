//! `EXPLAIN ANALYZE`: a job that runs its plan, and has the figures of that as its result.

use std::sync::Arc;

use flinkc_core::checkpoint::StateOptions;
use flinkc_core::watch::Analysis;
use flinkc_kernel::job::{JobDescription, Work};
use flinkc_plan::job::{Settings, Sink};
use flinkc_plan::physical::PhysicalPlan;

/// For how many milliseconds an input without an end is read, by default.
const CUTOFF: u64 = 10_000;

/// It runs once from the start and saves nothing, so that it neither resumes the real job nor passes for that.
pub fn lower(plan: &PhysicalPlan, settings: &Settings) -> JobDescription {
    let disk = settings.state_options(1, 1).disk;
    let state = StateOptions { disk, restart: Default::default(), ..settings.state_options(0, 0) };
    let mut job = flinkc_kernel::lower(plan, settings, state);
    let never_ends =
        |work: &Work| matches!(work, Work::Scan { source, .. } if !source.is_host && !source.traits.bounded);
    let is_endless = job.nodes.iter().any(|node| never_ends(&node.work));
    let mut skips_writes = false;
    // The cutoff closes every window early, and such rows must not reach a table.
    for node in job.nodes.iter_mut().filter(|_| is_endless) {
        if let Work::Sink(sink) = &mut node.work {
            (*sink, skips_writes) = (Arc::new(discarding(sink)), true);
        }
    }
    job.outline.analysis = Some(Analysis {
        lines: plan.lines(),
        inputs: plan.nodes.iter().map(|node| node.inputs.clone()).collect(),
        cutoff: is_endless.then(|| settings.analysis_millis.unwrap_or(CUTOFF)),
        skips_writes,
    });
    job
}

fn discarding(sink: &Sink) -> Sink {
    let mut table = sink.table.clone();
    table.options = vec![("connector".into(), "blackhole".into())];
    Sink { table, insert: sink.insert.clone(), stand_in: None, ..*sink }
}
