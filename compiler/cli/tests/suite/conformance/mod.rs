//! Runs the scripts in `tests/conformance` through both back ends, and compares with the answers that Flink gave.

pub mod case;
mod judge;
mod restored;

use flinkc_driver::Sampling;
use xxhash_rust::xxh3::xxh3_64;

use self::case::{Case, Expect};
use self::judge::judge;
use crate::support::{
    Executable, Run, Scratch, assert_all_pass, data_files, is_filtered, is_full, is_selected, run_script_on,
};

/// Parts of the names of the cases whose answer shows what only streaming has.
const ONLY_STREAMING: &[&str] = &[
    // No row is late in batch mode.
    "late_rows",
    "rows_late",
    "timestamps_late",
    "time_edges/",
    // There an aggregate without `GROUP BY` has a row even over no rows.
    "/global_aggregate_over_no_rows_emits_nothing",
    "/global_aggregate_deletes_its_row",
];

/// The same for those that show single changes, and not what they add up to.
const SINGLE_CHANGES: &[&str] =
    &["_as_written", "/debezium_written", "/debezium_with_a_primary_key", "/maxwell_update_with_empty_old"];

/// The cases whose answer may depend on the workers if their inputs are taken to be large.
const TIES: &[&str] = &[];

pub fn cases() -> impl Iterator<Item = Case> {
    data_files("tests/conformance", "cases")
        .into_iter()
        .flat_map(|path| case::load(&path))
        .filter(|case| is_selected(&case.id))
}

#[test]
fn jit() {
    check_with_jit(cases().collect());
}

#[test]
fn batch_mode() {
    let cases = cases().filter(|case| is_full() || is_filtered() || is_in_quick_slice(case));
    let cases: Vec<Case> = cases
        .filter(|case| !ONLY_STREAMING.iter().chain(SINGLE_CHANGES).any(|part| case.id.contains(part)))
        .filter_map(Case::in_batch_mode)
        .collect();
    if !(is_filtered() && cases.is_empty()) {
        check_with_jit(cases);
    }
}

#[test]
fn disk_backend() {
    check_with_jit(
        cases().filter(|case| is_full() || is_filtered() || is_in_quick_slice(case)).map(Case::on_disk).collect(),
    );
}

#[test]
fn restored_after_each_row() {
    let cases: Vec<Case> = cases().collect();
    assert_all_pass(cases.iter().map(|case| {
        (&*case.id, {
            let folder = Scratch::new();
            judge(case, &restored::run(&case.lay_out(&folder)))
        })
    }));
}

/// The order of the changes of different keys is all that may differ.
#[test]
fn four_workers() {
    let cases: Vec<Case> = cases().map(in_any_order).collect();
    assert_all_pass(cases.iter().map(|case| {
        let folder = Scratch::new();
        (&*case.id, judge(case, &run_script_on(4, &case.lay_out(&folder), Sampling::ToChoose)))
    }));
}

/// With chunks of a line or two, every worker decodes rows. The plan takes the inputs to be large.
#[test]
fn workers_and_chunks_change_no_answer() {
    let cases = cases().filter(|case| is_full() || is_filtered() || is_in_quick_slice(case));
    let cases: Vec<Case> = cases.filter(|case| case.expect != Expect::Error && !TIES.contains(&&*case.id)).collect();
    assert_all_pass(cases.iter().map(|case| {
        let hash = xxh3_64(case.id.as_bytes()) >> 8;
        let [alone, spread] = [1, 2 + hash as usize % 4].map(|workers| {
            let folder = Scratch::new();
            let script = format!("SET 'flinkc.source.chunk-size' = '{} b';\n{}", 8 + hash % 61, case.lay_out(&folder));
            run_script_on(workers, &script, Sampling::Never)
        });
        (&*case.id, judge(&in_any_order(case.clone().answering(alone.stdout)), &spread))
    }));
}

fn in_any_order(mut case: Case) -> Case {
    case.expect = match case.expect {
        Expect::Error => Expect::Error,
        _ if SINGLE_CHANGES.iter().any(|part| case.id.contains(part)) => Expect::Rows,
        _ => Expect::Final,
    };
    case
}

fn check_with_jit(cases: Vec<Case>) {
    assert_all_pass(cases.iter().map(|case| {
        let folder = Scratch::new();
        folder.write("case.sql", case.lay_out(&folder));
        (&*case.id, judge(case, &folder.flinkc(&["run", "case.sql", "--format", "strings"]).run()))
    }));
}

#[test]
fn generated_rust() {
    // A bound on rustc's memory.
    const CASES_PER_CRATE: usize = 100;
    let cases: Vec<Case> = cases().filter(|case| is_full() || is_filtered() || is_in_quick_slice(case)).collect();
    let verdicts = cases.chunks(CASES_PER_CRATE).flat_map(|cases| {
        let folders: Vec<Scratch> = cases.iter().map(|_| Scratch::new()).collect();
        let executable =
            Executable::build(cases.iter().zip(&folders).map(|(case, folder)| (&case.id, case.lay_out(folder))));
        let runs = cases.iter().zip(folders).enumerate();
        runs.map(move |(index, (case, folder))| {
            let verdict = judge(case, &executable.run(index, folder.path()));
            // A second run would find the files that the first has written.
            let is_spread = !case.writes() && !TIES.contains(&&*case.id);
            let spread = || {
                judge(&in_any_order(case.clone()), &executable.run_with(index, folder.path(), &["--parallelism", "3"]))
            };
            (&*case.id, verdict.and_then(|()| if is_spread { spread() } else { Ok(()) }))
        })
    });
    assert_all_pass(verdicts);
}

/// The basics, and a sample of the rest that adding a case does not reshuffle.
fn is_in_quick_slice(case: &Case) -> bool {
    case.id.starts_with("basics/") || xxh3_64(case.id.as_bytes()).is_multiple_of(5)
}
