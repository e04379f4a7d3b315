//! The snapshots in `tests/checkpoints`, which every release must restore whole.
//!
//! A version's folder has a script, its input, and what a job left that crashed half way: checkpoints, output, and a
//! savepoint of the same moment. `UPDATE_EXPECT=1` writes those for a folder that has none, and never changes any.

use std::collections::BTreeSet;

use flinkc_core::checkpoint::FORMAT_VERSION;
use flinkc_kernel::job::Work;

use super::*;
use crate::support::{Run, is_on, repository};

fn fixture(version: u32) -> PathBuf {
    repository().join(format!("tests/checkpoints/version-{version}"))
}

pub fn copy(from: &Path, to: &Scratch, parts: &[&str]) {
    for file in parts.iter().flat_map(|part| files_below(&from.join(part))) {
        to.write(file.strip_prefix(from).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
}

/// Its paths are relative, so the job runs by a copy with whole ones, under the identities of the script.
fn record(fixture: &Path) {
    let (world, script) = (World::new(), fs::read_to_string(fixture.join("job.sql")).unwrap());
    copy(fixture, &world.folder, &["in"]);
    let identities = world.compile(&script).identities;
    let description = JobDescription { identities, ..world.compile(&script.replace("'./", "'${DIR}/")) };
    let mut job = world.begin(&description).unwrap();
    job.limit_reads(4);
    for _ in 0..13 {
        job.step().and_then(|_| job.checkpoint()).unwrap();
    }
    let save = |part: &str, name: &str| {
        for file in files_below(&world.path(part)).into_iter().filter(|file| name_of(file) != "lock") {
            fs::create_dir_all(fixture.join(name)).unwrap();
            fs::copy(&file, fixture.join(name).join(name_of(&file))).unwrap();
        }
    };
    save("checkpoints", "checkpoints");
    save("out", "out");
    fs::write(fixture.join("savepoint"), job.snapshot().unwrap()).unwrap();
    save("out", "out-at-savepoint");
}

#[test]
fn every_version_restores_whole() {
    for fixture in (1..=FORMAT_VERSION).map(fixture) {
        if is_on("UPDATE_EXPECT") && !fixture.join("savepoint").exists() {
            record(&fixture);
        }
        let finish = |parts: &[&str], flags: &[&str]| {
            let folder = Scratch::new();
            copy(&fixture, &folder, &[&["job.sql", "in"], parts].concat());
            _ = fs::rename(folder.path().join("out-at-savepoint"), folder.path().join("out"));
            let run = folder.flinkc(&["run", "job.sql"]).args(flags).run();
            assert!(run.status == Some(0) && !run.stderr.contains(" state: "), "{}", run.stderr);
            (run.stderr, net(&committed(&folder.path().join("out"))))
        };
        let (_, expected) = finish(&[], &[]);
        let (said, resumed) = finish(&["checkpoints", "out"], &[]);
        assert_has(said, &["resuming from"]);
        assert_eq!(resumed, expected);
        assert_eq!(finish(&["savepoint", "out-at-savepoint"], &["--from-savepoint", "savepoint"]).1, expected);
    }
}

#[test]
fn the_newest_has_state_of_every_operator_that_a_stream_can_have() {
    macro_rules! names {
        ($($operator:ident $parameters:tt)*) => { BTreeSet::from([$(stringify!($operator)),*]) };
    }
    let mut missing = flinkc_kernel::with_operators!(names);
    let fixture = fixture(FORMAT_VERSION);
    let description = World::new().compile(&fs::read_to_string(fixture.join("job.sql")).unwrap());
    let saved = flinkc_core::checkpoint::Saved::open(&fixture.join("savepoint")).unwrap().manifest.nodes;
    for (node, identity) in description.nodes.iter().zip(&description.identities) {
        let has_state = |tables: &[flinkc_core::checkpoint::SavedTable]| {
            tables.is_empty() || tables.iter().any(|table| table.shape.keys > 0)
        };
        if let Work::Operator(blueprint) = &node.work
            && saved.iter().any(|saved| saved.identity.meaning == identity.meaning && has_state(&saved.tables))
        {
            missing.remove(format!("{blueprint:?}").split(' ').next().unwrap());
        }
    }
    let only_in_batch_mode = ["HashAggregate", "HashJoin", "MergeJoin", "SortAggregate"];
    // No SQL has a `Process`. The `flinkc` crate's tests restore its own snapshot, `process`.
    let (stateless, elsewhere) = (["CallInBatches", "RemoteJoin"], ["Process"]);
    assert_eq!(missing, only_in_batch_mode.into_iter().chain(stateless).chain(elsewhere).collect());
}
