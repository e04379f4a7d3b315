//! How long each script of `operators.sql`, and each Nexmark query, takes to compile.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use flinkc_driver::Options;
use flinkc_jit::MachineCode;

const SECOND: Duration = Duration::from_secs(1);
const SCRIPTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

fn compile(criterion: &mut Criterion) {
    for (name, script) in SCRIPTS {
        let plan = || flinkc_driver::compile(script, &Options::hosted()).unwrap();
        let mut group = criterion.benchmark_group(format!("compile/{name}"));
        // Each starts from the text, so the last two include the first.
        group.bench_function("plan", |bencher| bencher.iter(plan));
        group.bench_function("jit", |bencher| {
            bencher.iter(|| MachineCode::compile(&plan().jobs[0].description).unwrap())
        });
        group.bench_function("rust", |bencher| bencher.iter(|| flinkc_rustgen::module(&plan())));
    }
}

fn nexmark(criterion: &mut Criterion) {
    let (tables, queries) = (include_str!("../nexmark/tables.sql"), include_str!("../nexmark/queries.sql"));
    for query in queries.split("-- q").skip(1).filter_map(|entry| entry.split(';').next()) {
        let (name, script) = (query.split(':').next().unwrap_or_default(), format!("{tables}-- {query}"));
        let plan = || flinkc_driver::compile(&script, &Options::default()).unwrap();
        criterion.bench_function(&format!("compile/nexmark/q{name}"), |bencher| {
            bencher.iter(|| MachineCode::compile(&plan().jobs[0].description).unwrap())
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(SECOND / 4).measurement_time(SECOND).sample_size(30);
    targets = compile, nexmark
}
criterion_main!(benches);
