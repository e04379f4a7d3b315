//! Runs the scripts in `tests/conformance` through both back ends, and compares with the answers that Flink gave.

pub mod case;
mod judge;
mod restored;

use xxhash_rust::xxh3::xxh3_64;

use self::case::Case;
use self::judge::judge;
use crate::support::{Executable, Run, Scratch, assert_all_pass, data_files, is_filtered, is_full, is_selected};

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
    // These show single changes, and not what they add up to.
    "_as_written",
    "/debezium_written",
    "/debezium_with_a_primary_key",
    "/maxwell_update_with_empty_old",
];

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
        .filter(|case| !ONLY_STREAMING.iter().any(|part| case.id.contains(part)))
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
        runs.map(move |(index, (case, folder))| (&*case.id, judge(case, &executable.run(index, folder.path()))))
    });
    assert_all_pass(verdicts);
}

/// The basics, and a sample of the rest that adding a case does not reshuffle.
fn is_in_quick_slice(case: &Case) -> bool {
    case.id.starts_with("basics/") || xxh3_64(case.id.as_bytes()).is_multiple_of(5)
}
