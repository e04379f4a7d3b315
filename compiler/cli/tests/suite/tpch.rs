//! Runs the queries of `benches/tpch` at scale factor 0.01, and compares with the answers in `tests/tpch`.
//!
//! After `UPDATE_EXPECT=1`, check the new answers against DuckDB with `benches/tpch/run --data target/tmp/tpch`.

use std::fs;
use std::path::Path;

use tpchgen::csv::*;
use tpchgen::distribution::Distributions;
use tpchgen::generators::*;
use tpchgen::text::TextPool;

use crate::support::{Run, assert_all_pass, flinkc, is_full, is_on, repository};

const SCALE: f64 = 0.01;

/// The standard data, apart from the comments, whose full pool of text takes long to make.
fn generate(folder: &Path) {
    let distributions = Distributions::static_default();
    let text = TextPool::new(1 << 20, distributions);
    fs::create_dir_all(folder).unwrap();
    macro_rules! tables {
        ($($table:literal: $generator:ident($($size:expr),*) as $csv:ident,)*) => {$(
            let rows = $generator::new_with_distributions_and_text_pool($($size,)* distributions, &text);
            let lines: String = rows.iter().map(|row| format!("{}\n", $csv::new(row))).collect();
            fs::write(folder.join(concat!($table, ".csv")), format!("{}\n{lines}", $csv::header())).unwrap();
        )*};
    }
    tables! {
        "region": RegionGenerator() as RegionCsv,
        "nation": NationGenerator() as NationCsv,
        "supplier": SupplierGenerator(SCALE, 1, 1) as SupplierCsv,
        "customer": CustomerGenerator(SCALE, 1, 1) as CustomerCsv,
        "part": PartGenerator(SCALE, 1, 1) as PartCsv,
        "orders": OrderGenerator(SCALE, 1, 1) as OrderCsv,
        "lineitem": LineItemGenerator(SCALE, 1, 1) as LineItemCsv,
    }
    let offers = PartSuppGenerator::new_with_text_pool(SCALE, 1, 1, &text);
    let lines: String = offers.iter().map(|row| format!("{}\n", PartSuppCsv::new(row))).collect();
    fs::write(folder.join("partsupp.csv"), format!("{}\n{lines}", PartSuppCsv::header())).unwrap();
}

#[test]
fn answers_do_not_depend_on_the_budget() {
    let data = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tpch");
    generate(&data);
    let read =
        |path: &str| fs::read_to_string(repository().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
    let budgets = if is_full() { &["256 kb", "1 gb"][..] } else { &["256 kb"] };
    let (mut verdicts, mut spilling) = (Vec::new(), 0);
    for (budget, number) in budgets.iter().flat_map(|budget| (1..=22).map(move |number| (budget, number))) {
        let [schema, query] =
            ["schema".into(), format!("queries/q{number}")].map(|name| read(&format!("benches/tpch/{name}.sql")));
        let script = format!("SET 'taskmanager.memory.managed.size' = '{budget}';\n{schema}{query}");
        let run = flinkc(&["run", "-", "--format", "csv"]).env("TPCH_DATA", &data).run_with_input(script);
        let answer = format!("tests/tpch/q{number}.csv");
        if is_on("UPDATE_EXPECT") {
            fs::write(repository().join(&answer), &run.stdout).unwrap();
        }
        spilling += usize::from(run.stderr.contains("spills to disk"));
        let is_right = run.status == Some(0) && run.stdout == read(&answer);
        let verdict = if is_right { Ok(()) } else { Err(format!("not {answer}\n{}{}", run.stderr, run.stdout)) };
        verdicts.push((format!("q{number} in {budget}"), verdict));
    }
    assert_all_pass(verdicts.iter().map(|(id, verdict)| (&**id, verdict.clone())));
    assert!(spilling >= 5, "only {spilling} queries spilled");
}
