//! Runs the scripts in `tests/conformance` through both back ends, and compares with the answers that Flink gave.

mod case;
mod judge;

use self::case::Case;
use self::judge::judge;
use crate::support::{Run, Scratch, assert_all_pass, data_files, is_selected};

fn cases() -> impl Iterator<Item = Case> {
    data_files("tests/conformance", "cases")
        .into_iter()
        .flat_map(|path| case::load(&path))
        .filter(|case| is_selected(&case.id))
}

#[test]
fn jit() {
    let cases: Vec<Case> = cases().collect();
    assert_all_pass(cases.iter().map(|case| {
        let folder = Scratch::new();
        folder.write("case.sql", case.lay_out(&folder));
        (&*case.id, judge(case, &folder.flinkc(&["run", "case.sql", "--format", "strings"]).run()))
    }));
}
