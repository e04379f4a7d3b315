//! The throughput of each script of `operators.sql`, in both back ends.
//!
//! Both get the same packed rows, made beforehand, so that no parsing or conversion is measured.

use std::time::Duration;

use criterion::{BatchSize, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use flinkc_connectors::Instance;
use flinkc_core::connector::Progress;
use flinkc_core::{Batch, Environment, Result};
use flinkc_driver::Options;
use flinkc_kernel::job::{JobDescription, Work};

const SECOND: Duration = Duration::from_secs(1);
const SCRIPTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scripts.rs"));
include!(concat!(env!("OUT_DIR"), "/generated.rs"));

fn operators(criterion: &mut Criterion) {
    for ((name, script), generated) in SCRIPTS.iter().zip(GENERATED) {
        let job = describe(script);
        let (jit, inputs) = (|| start(&job), inputs(&job));
        let output = output_of(jit().unwrap(), &inputs);
        assert!(!output.is_empty(), "{name} gives no rows");
        assert!(output.iter().eq(output_of(generated().unwrap(), &inputs).iter()), "the back ends differ on {name}");

        let mut group = criterion.benchmark_group(format!("operator/{name}"));
        group.throughput(Throughput::Elements(inputs.iter().flatten().map(|batch| batch.len() as u64).sum()));
        group.sampling_mode(SamplingMode::Flat);
        for (back_end, start) in [("jit", &jit as &dyn Fn() -> Result<Instance>), ("rust", generated)] {
            group.bench_function(back_end, |bencher| {
                let run = |instance| run(instance, &inputs, |changes| _ = std::hint::black_box(changes)).unwrap();
                bencher.iter_batched(|| start().unwrap(), run, BatchSize::PerIteration);
            });
        }
    }
}

fn describe(script: &str) -> JobDescription {
    let program = flinkc_driver::compile(script, &Options::hosted());
    program.unwrap_or_else(|error| panic!("{}", error.render("script", script, false))).jobs.remove(0).description
}

fn start(job: &JobDescription) -> Result<Instance> {
    flinkc_jit::start(job, Environment::new(Some("UTC"))?)
}

/// For each scan of the job, the columns that it reads of the rows in `rows.sql`.
fn inputs(job: &JobDescription) -> Vec<Vec<Batch>> {
    let scans = job.nodes.iter().filter_map(|node| match &node.work {
        Work::Scan { source, columns, .. } => Some((&source.table, columns)),
        _ => None,
    });
    let batches = scans.map(|(table, columns)| {
        let columns: Vec<&str> = columns.iter().map(|&column| &*table.columns[column].name).collect();
        let script = format!("{}SELECT {} FROM {}", include_str!("rows.sql"), columns.join(", "), table.name);
        let mut batches: Vec<Batch> = Vec::new();
        for (kind, row) in output_of(start(&describe(&script)).unwrap(), &[]).iter() {
            match batches.last_mut().filter(|batch| !batch.is_full()) {
                Some(batch) => batch.push(kind, row),
                None => batches.push_mut(Batch::default()).push(kind, row),
            }
        }
        batches
    });
    batches.collect()
}

fn output_of(instance: Instance, inputs: &[Vec<Batch>]) -> Batch {
    let mut output = Batch::default();
    run(instance, inputs, |changes| changes.iter().for_each(|(kind, row)| output.push(kind, row))).unwrap();
    output
}

/// Feeds the inputs by turns, and finishes the job.
fn run(instance: Instance, inputs: &[Vec<Batch>], mut receive: impl FnMut(&Batch)) -> Result<()> {
    let Instance { mut job, inputs: nodes, result, .. } = instance;
    job.add_host_output(result.expect("the script is a query").0);
    for turn in 0..inputs.iter().map(Vec::len).max().unwrap_or(0) {
        for (node, batch) in nodes.iter().zip(inputs).filter_map(|(node, batches)| Some((node, batches.get(turn)?))) {
            job.push(*node, batch)?;
            receive(job.host_output());
            job.host_output().clear();
        }
    }
    while job.step()? != Progress::End {}
    job.finish()?;
    receive(job.host_output());
    Ok(())
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(SECOND / 2).measurement_time(2 * SECOND).sample_size(20);
    targets = operators
}
criterion_main!(benches);
