//! A job goes on at another parallelism.

use super::processes::{Feed, QUERY};
use super::*;
use crate::support::{Run, is_full};

const OFTEN: &str = "SET 'execution.checkpointing.interval' = '20 ms';";
const MINI_BATCH: &str = "SET 'table.exec.mini-batch.enabled' = 'true'; SET 'table.exec.mini-batch.size' = '5000';
    SET 'table.exec.mini-batch.allow-latency' = '1 h';";

#[test]
fn from_one_worker_to_four_to_two_in_mid_stream() {
    let settings = [String::new(), format!("{ON_DISK} {MINI_BATCH}")];
    for (settings, ends_by) in settings.iter().zip(["KILL", "TERM"]) {
        let settings = format!("{CHECKPOINTS} {OFTEN} {settings}");
        let feed = Feed::new(&settings, QUERY);
        for (turn, workers) in ["1", "4", "2"].into_iter().enumerate() {
            let job = feed.start(&["--parallelism", workers]);
            feed.commit(2 * turn);
            // The job is in the middle of this part, or may as well be.
            if turn < 2 {
                feed.add(2 * turn + 1)
            } else {
                feed.commit(2 * turn + 1)
            }
            job.signal(ends_by);
            assert_eq!(job.said().contains("resuming from"), turn > 0, "{}", job.said());
            if ends_by == "TERM" {
                assert_has(job.ended(0), &["stopped with the savepoint"]);
            }
        }
        assert_eq!(net(&feed.world.output()), net(&Feed::undisturbed(&settings, QUERY, "1")));
    }
}

/// The job of the stored format has every operator that a stream can have.
#[test]
fn the_state_of_every_operator_is_divided_and_merged() {
    let fixture = crate::support::repository().join("tests/checkpoints/version-1");
    let script = fs::read_to_string(fixture.join("job.sql")).unwrap();
    let lay_out = |parts: &[&str]| {
        let folder = Scratch::new();
        super::fixtures::copy(&fixture, &folder, &[&["in"], parts].concat());
        folder.write("job.sql", &script);
        folder
    };
    let finish = |folder: &Scratch, workers: &str| {
        folder.flinkc(&["run", "job.sql", "--parallelism", workers]).run().success();
        net(&committed(&folder.path().join("out")))
    };
    let expected = finish(&lay_out(&[]), "1");
    for (first, second) in [(4, "2"), (3, "1"), (2, "5")].into_iter().take(if is_full() { 3 } else { 2 }) {
        let folder = lay_out(&["checkpoints", "out"]);
        stop_at_once(&folder, &script, first);
        assert_eq!(finish(&folder, second), expected, "by way of {first} workers");
    }
}

/// Has so many workers restore the checkpoint in a folder, and take one of their own.
fn stop_at_once(folder: &Scratch, script: &str, workers: usize) {
    let compile = |script: &str| {
        crate::support::compile_to_spread(script, Default::default()).unwrap().jobs.pop().unwrap().description
    };
    let whole_paths = script.replace("'./", &format!("'{}/", folder.path().display()));
    let job = JobDescription { identities: compile(script).identities, ..compile(&whole_paths) };
    let open = |seat| Ok(interpreted(&job, Environment { seat, ..World::new().environment })?.job);
    let team = flinkc_cluster::Team {
        options: &job.state,
        open: &open,
        stop: &true.into(),
        cancel: &false.into(),
        may_restart: &false.into(),
    };
    assert_eq!(team.run(Some(workers)), Ok(false));
    let saved = flinkc_core::checkpoint::Saved::open(&folder.path().join("checkpoints")).unwrap();
    let is_divided = |node: &&flinkc_core::checkpoint::SavedNode| {
        node.tables.iter().filter(|table| table.name == node.tables[0].name && table.shape.keys > 0).count() > 1
    };
    assert!(saved.manifest.nodes.iter().filter(is_divided).count() >= 5);
}

#[test]
fn a_savepoint_of_several_workers_is_one_file() {
    let settings = format!("{CHECKPOINTS} {OFTEN}");
    let feed = Feed::new(&settings, TOTALS);
    let job = feed.start(&["--parallelism", "3"]);
    (0..2).for_each(|part| feed.commit(part));
    let path = feed.command(&["savepoint", "checkpoints", "kept"]).run().success();
    drop(job);
    fs::remove_dir_all(feed.world.path("checkpoints")).unwrap();
    assert_eq!(files_below(&feed.world.path("kept")), [Path::new(path.trim())]);
    let listed = feed.command(&["state", path.trim()]).run().success();
    assert!(listed.lines().any(|line| line.trim().starts_with("40 ") && line.contains("GroupAggregate")), "{listed}");
    let _job = feed.start(&["--parallelism", "2", "--from-savepoint", "kept"]);
    (2..super::processes::PARTS).for_each(|part| feed.commit(part));
    assert_eq!(net(&feed.world.output()), net(&Feed::undisturbed(&settings, TOTALS, "1")));
}
